// The short run of each target that CI makes: its seeds, and seeded mutations of them. It needs no
// libFuzzer, and so no build of its own.
#include "fuzz/fuzz.h"
#include "support/scratch.h"

TestSuite(fuzz, .init = scratch_enter, .fini = scratch_leave);

static void splice(Text *text, size_t at, size_t removed, const char *added, size_t length)
{
    Text result = {0};
    text_add_bytes(&result, text->bytes, at);
    text_add_bytes(&result, added, length);
    text_add_bytes(&result, text->bytes + at + removed, text->length - at - removed);
    text_free(text);
    *text = result;
}

// Most keep the length, since a binary file's offsets survive nothing else.
static void mutate(Text *text, const Text *donor, uint64_t *state)
{
    static const char edges[] = {0, 1, 0x7f, (char)0x80, (char)0xff, '0', '9', '-', '"', ' '};
    if (!text->length)
        return;
    size_t at = random_below(state, (uint32_t)text->length);
    size_t from = random_below(state, (uint32_t)donor->length);
    size_t length = 1 + random_below(state, 16);
    size_t room = length < text->length - at ? length : text->length - at;
    size_t offered = length < donor->length - from ? length : donor->length - from;
    switch (random_below(state, 8)) {
    case 0:
        splice(text, at, room, "", 0);
        break;
    case 1:
        splice(text, at, 0, donor->bytes + from, offered);
        break;
    case 2:
        memcpy(text->bytes + at, donor->bytes + from, room < offered ? room : offered);
        break;
    case 3:
    case 4:
        text->bytes[at] = edges[random_below(state, sizeof edges)];
        break;
    default:
        text->bytes[at] = (char)(text->bytes[at] ^ 1 << random_below(state, 8));
    }
}

static void replay(const Target *target, uint32_t mutants)
{
    Seeds seeds = {0};
    target->add_seeds(&seeds);
    for (uint32_t i = 0; i < seeds.count; i++)
        cr_assert(target->run(seeds.items[i].bytes, seeds.items[i].length), "seed %u failed", i);
    uint64_t state = 1;
    uint32_t accepted = 0;
    for (uint32_t i = 0; i < mutants; i++) {
        const Text *seed = &seeds.items[i % seeds.count];
        Text mutant = {0};
        text_add_bytes(&mutant, seed->bytes, seed->length);
        for (uint32_t left = 1 + random_below(&state, 2); left; left--)
            mutate(&mutant, &seeds.items[random_below(&state, seeds.count)], &state);
        accepted += target->run(text_string(&mutant), mutant.length);
        text_free(&mutant);
    }
    cr_assert(accepted > 0 && accepted < mutants, "%u of %u were accepted", accepted, mutants);
    seeds_free(&seeds);
}

Test(fuzz, manifest)
{
    replay(&manifest_target, 1500);
}

Test(fuzz, baseline)
{
    replay(&baseline_target, 1000);
}

Test(fuzz, save)
{
    replay(&save_target, 500);
}

Test(fuzz, scene)
{
    replay(&scene_target, 500);
}

Test(fuzz, console)
{
    replay(&console_target, 500);
}

Test(fuzz, prefabs)
{
    replay(&prefabs_target, 500);
}

Test(fuzz, recording)
{
    replay(&recording_target, 300);
}

Test(fuzz, compile)
{
    replay(&compile_target, 500);
}

Test(fuzz, query)
{
    replay(&query_target, 5000);
}
