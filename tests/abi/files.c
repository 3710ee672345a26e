// The save and the recordings that release 1.1.0 wrote, and the hashes that recordings hold. The
// files are never made again.
#include "abi/levels.h"
#include "persist/recording.h"
#include "persist/restore.h"
#include "persist/state_hash.h"
#include "support/live.h"
#include "support/stage.h"

#include <inttypes.h>
#include <rehull/host.h>

#define SAVE LEVEL2 "/world.save"
#define FIRST_SAVE SOURCE_DIR "/tests/persist/format1.save"

// A recording holds machine code.
#if defined(__x86_64__)
#define RECORDING LEVEL2 "/x86_64.replay"
#define FOREIGN_RECORDING LEVEL2 "/aarch64.replay"
#else
#define RECORDING LEVEL2 "/aarch64.replay"
#define FOREIGN_RECORDING LEVEL2 "/x86_64.replay"
#endif

TestSuite(files, .init = scratch_enter, .fini = scratch_leave);

// The world hash, and then the two that a recording holds.
static const char *hashes_of(State *state)
{
    StateHash hash;
    Diag diag;
    cr_assert(state_hash(state, &hash, &diag));
    return formatted("%016" PRIx64 " %016" PRIx64 " %016" PRIx64,
                     world_hash(&state->ecs),
                     hash.world,
                     hash.future);
}

static Stage *opened(const char *path)
{
    Stage *stage = stage_empty();
    cr_assert(restore_file(stage->state, path, &stage->diag), "%s", stage->diag.message);
    return stage;
}

// Between them the two have every kind of field, in arrays, in lists and with padding.
Test(files, saves_have_the_hashes_that_they_had)
{
    Stage *stage = opened(FIRST_SAVE);
    cr_expect_str_eq(hashes_of(stage->state), "022a55fe29c25bbd c5848515a53e2a1f 7fcd288af2b0e963");
    stage_free(stage);
    stage = opened(SAVE);
    cr_expect_str_eq(hashes_of(stage->state), "007e2a69abf18087 184a53858dec0828 8533fb9736d1b259");
    stage_free(stage);
}

Test(files, the_save_gives_its_dump)
{
    must_run("cp", "--no-preserve=mode", SAVE, "save");
    write_file("nothing/empty", "");
    Live *host = live_start("--paused", "--save", "save", "nothing");
    json_t *expected = json_load_file(LEVEL2 "/world.json", 0, NULL);
    json_t *worlds = json_object_get(live_json(host, "dump"), "worlds");
    cr_assert(json_equal(worlds, json_object_get(expected, "worlds")));
    json_decref(expected);
    live_quit(host);
}

// The order of links, the generation of new slots, the random source, and the layouts' hashes.
Test(files, the_save_goes_on_under_its_plugins)
{
    level_build(&levels[1], levels[1].headers, "-g0");
    must_run("cp", "--no-preserve=mode", SAVE, "save");
    Live *host = live_start("--paused", "--save", "save", "--on-layout-change=refuse", "realm.so");
    live_do(host, "expect result [\"@4.1\", \"@3.1\"] sources kay realm:serves");
    live_do(host, "expect result \"@10.2\" spawn");
    live_do(host, "tick");
    live_do(host, "expect singletons realm:ledger {\"luck\": 805, \"rung\": 1}");
    live_do(host, "destroy kay");
    live_do(host, "expect count realm:part_of 0");
    live_do(host, "expect count realm:knight !realm:serves 2");
    live_quit(host);
}

static const char *section_tags(const char *bytes, size_t size)
{
    const char *tags = "";
    for (uint64_t at = 32, length; at < size; at += 24 + length) {
        memcpy(&length, bytes + at + 8, sizeof length);
        tags = formatted("%s%.4s%s ", tags, bytes + at, bytes[at + 4] ? "?" : "");
    }
    return tags;
}

// An older release refuses a section that it does not know, so none may come without need.
Test(files, saving_again_writes_the_same_sections)
{
    const char *const paths[] = {FIRST_SAVE, SAVE};
    const char *const expected[] = {"HOST KEYS WRLD TABS ROWS FREE NAME TIME ",
                                    "HOST LIST KEYS WRLD TABS ROWS BUFS FREE NAME TIME GENS RAND "};
    for (int i = 0; i < 2; i++) {
        Stage *stage = opened(paths[i]);
        Text bytes = {0};
        stage_save(stage, &bytes);
        cr_expect_str_eq(section_tags(bytes.bytes, bytes.length), expected[i]);
        text_free(&bytes);
        stage_free(stage);
    }
}

// Release 1.0.0 would otherwise find the layout's hash wrong, and call the file damaged.
Test(files, a_relation_alone_marks_a_save_as_newer)
{
    const char *plugin = compile_plugin(
        "p",
        SOURCE(RH_PLUGIN("p", "1.0.0"); RH_RELATION(Of, "p:of", RH_REMOVE_WITH_TARGET);));
    must_run(REHULL_PROGRAM, "run", "--ticks=1", "--socket=s", "--save=save", plugin);
    size_t size;
    const char *bytes = read_file("save", &size);
    assert_contains(section_tags(bytes, size), "HOST LIST KEYS ");
}

// It has each kind of input, a suspended plugin and a system that is switched off. level2/embed.c
// made it. Its builds are also the only plugins of level 2 that are kept as binaries.
Test(files, the_recording_replays)
{
    json_t *report = json_loads(must_run(REHULL_PROGRAM, "replay", "--json", RECORDING), 0, NULL);
    cr_expect_eq(json_integer_value(json_object_get(report, "ticks")), 6);
    cr_expect_geq(json_integer_value(json_object_get(report, "hashes")), 4);
    json_decref(report);

    Live *host =
        live_spawn(REHULL_PROGRAM, "replay", "--stop-at=9", "--socket=s", "--web", RECORDING);
    live_connect(host, "s");
    live_do(host, "expect singletons realm:ledger {\"coins\": 230, \"drawn\": 1, \"rung\": 2}");
    live_do(host, "expect singletons faulty:runs {\"count\": 2}");
    live_do(host, "expect kay realm:knight {\"deeds\": [\"slew a wyrm\", \"deed 7\"]}");
    live_do(host, "expect kay realm:place {\"x\": 7}");
    live_quit(host);
}

Test(files, the_other_machines_recording_has_the_same_settings_and_start)
{
    const char *const paths[] = {RECORDING, FOREIGN_RECORDING};
    for (int i = 0; i < 2; i++) {
        Recording recording;
        Diag diag;
        cr_assert(recording_read(&recording, paths[i], &diag), "%s", diag.message);
        const RecordedSettings *settings = &recording.parts.settings;
        cr_expect(recording.parts.from == 3 && recording.parts.to == 9 && settings->dt == 0.25F);
        cr_expect(settings->policy == RH_LAYOUT_MIGRATE && settings->probation == 2);
        cr_expect(settings->budget_ms == 90000 && !settings->draws);
        State *state = recording_open_state(&recording, false, &diag);
        cr_assert(state, "%s", diag.message);
        cr_expect_str_eq(hashes_of(state), "9bb4040308a75dbc ff8dc0485cb9a540 69765a22ed450157");
        state_destroy(state);
        recording_free(&recording);
    }
}
