// What a save holds, and that no bytes at all can harm the host that opens them.
#include "support/stage.h"

#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/table.h"
#include "persist/dump.h"
#include "persist/restore.h"
#include "persist/summary.h"
#include "support/inject.h"
#include "json/write.h"

TestSuite(format, .init = scratch_enter, .fini = scratch_leave);

static Stage *reopened(const Stage *stage)
{
    Text bytes = {0};
    stage_save(stage, &bytes);
    Stage *opened = stage_empty();
    cr_assert(restore_bytes(opened->state, bytes.bytes, bytes.length, &opened->diag),
              "%s",
              opened->diag.message);
    text_free(&bytes);
    stage_check(opened);
    return opened;
}

static void assert_same_saves(const Stage *first, const Stage *second)
{
    Text a = {0};
    Text b = {0};
    stage_save(first, &a);
    stage_save(second, &b);
    cr_assert(a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0);
    text_free(&a);
    text_free(&b);
}

static void assert_refused(const void *bytes, size_t size, const char *cause)
{
    Stage *stage = stage_empty();
    bool opened = restore_bytes(stage->state, bytes, size, &stage->diag);
    cr_assert(!opened && stage->diag.code == RH_ERROR_BAD_SAVE &&
                  strstr(stage->diag.message, cause),
              "expected \"%s\", but got \"%s\"",
              cause,
              stage->diag.message);
    stage_free(stage);
}

// The offset of a section's contents.
static size_t find_section(const Text *save, const char *tag)
{
    size_t at = 32;
    while (memcmp(save->bytes + at, tag, 4) != 0) {
        uint64_t size;
        memcpy(&size, save->bytes + at + 8, sizeof size);
        at += 24 + size;
    }
    return at + 16;
}

// Equal saves have equal row order, free slots and timers, which the hash leaves out.
Test(format, random_worlds_keep_their_hash_and_go_on_as_if_never_stopped)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        Stage *unbroken = stage_random(seed, seed * 25);
        Stage *resumed = reopened(unbroken);
        cr_assert_eq(world_hash(resumed->ecs), world_hash(unbroken->ecs));
        cr_assert_eq(resumed->state->tick, unbroken->state->tick);
        stage_stir(unbroken, ~seed, 200);
        stage_stir(resumed, ~seed, 200);
        cr_assert_eq(world_hash(resumed->ecs), world_hash(unbroken->ecs));
        assert_same_saves(unbroken, resumed);
        stage_free(unbroken);
        stage_free(resumed);
    }
}

Test(format, rows_and_timers_keep_their_order)
{
    Stage *stage = stage_random(3, 600);
    Stage *opened = reopened(stage);
    for (uint32_t at = 0; at < stage->ecs->index.count; at++)
        cr_assert_eq(opened->ecs->index.slots[at].row, stage->ecs->index.slots[at].row);
    TimerList before = {0};
    TimerList after = {0};
    cr_assert(timers_list(&stage->state->timers, stage->ecs, &before));
    cr_assert(timers_list(&opened->state->timers, opened->ecs, &after));
    cr_assert(before.count > 5 && after.count == before.count);
    for (uint32_t i = 0; i < before.count; i++) {
        const Timer *a = before.items[i];
        const Timer *b = after.items[i];
        cr_assert(a->entity == b->entity && a->due == b->due && a->period == b->period);
        cr_assert_str_eq(a->kind->label, b->kind->label);
        cr_assert_str_eq(a->world->name, b->world->name);
    }
    array_free(&before);
    array_free(&after);
    stage_free(stage);
    stage_free(opened);
}

Test(format, components_open_as_orphans_and_the_host_knows_it_was_restored)
{
    Stage *stage = stage_defined();
    stage_scene(stage,
                "{'entities': [{'game:pet': {}, 'tags': ['boss']}], 'worlds': {'empty': []}}");
    known_plugins_get(&stage->state->known_plugins, "game")->reason = RH_LOAD_RELOAD;
    known_plugins_get(&stage->state->known_plugins, "failed");
    Stage *opened = reopened(stage);
    cr_assert(stage_component(opened, "game:pet")->options.orphan);
    cr_assert(!stage_component(opened, "tag:boss")->options.orphan);
    const Position *defaults = stage_component(opened, "game:position")->layout->defaults;
    cr_assert_eq(defaults->y, 7);
    cr_assert(world_find(opened->ecs, "empty")->announced && opened->state->restored);
    KnownPlugins *met = &opened->state->known_plugins;
    cr_assert_eq(known_plugins_get(met, "game")->reason, RH_LOAD_RESTORED);
    cr_assert_eq(known_plugins_get(met, "failed")->reason, RH_LOAD_FIRST);
    stage_free(stage);
    stage_free(opened);
}

Test(format, tables_that_differ_only_in_transient_components_merge)
{
    Stage *stage = stage_defined();
    stage_scene(stage,
                "[{'name': 'a', 'game:position': {'x': 1}, 'game:cache': {}},"
                " {'name': 'b', 'game:position': {'x': 2}}, {'game:cache': {}}]");
    Stage *opened = reopened(stage);
    cr_assert_null(component_find(opened->ecs, "game:cache"));
    cr_assert_eq(stage_component(opened, "game:position")->tables.count, 1);
    cr_assert_eq(((const Position *)stage_get(opened, "a", "game:position"))->x, 1);
    cr_assert_eq(world_hash(opened->ecs), world_hash(stage->ecs));
    stage_free(stage);
    stage_free(opened);
}

Test(format, a_worn_out_slot_stays_out_of_use)
{
    Stage *stage = stage_defined();
    stage_scene(stage, "[{'handle': '@0.4294967294'}]");
    cr_assert(entity_destroy(stage->ecs, stage->ecs->main, entity_make(0, LAST_GENERATION - 1)));
    Stage *opened = reopened(stage);
    cr_assert_eq(entity_spawn(opened->ecs, opened->ecs->main, NULL, 0), entity_make(1, 1));
    stage_free(stage);
    stage_free(opened);
}

Test(format, padding_is_not_written)
{
    Stage *stage = stage_defined();
    Pet pets[300];
    memset(pets, 0xee, sizeof pets);
    for (size_t i = 0; i < LENGTH(pets); i++) {
        Pet *pet = &pets[i];
        pet->mood = pet->collars[0].size = pet->collars[1].size = 1;
        pet->owner = pet->collars[0].price = pet->collars[1].price = 2;
        memcpy(pet->title, "abcd", sizeof pet->title);
    }
    Initial initial = {stage_component(stage, "game:pet"), pets};
    cr_assert(entity_spawn_many(stage->ecs, stage->ecs->main, &initial, 1, LENGTH(pets), NULL));
    Text save = {0};
    stage_save(stage, &save);
    const char *values =
        save.bytes + find_section(&save, "ROWS") + LENGTH(pets) * sizeof(rh_entity);
    cr_assert_str_eq(values + offsetof(Pet, title), "abcd");
    cr_assert_null(memchr(values, 0xee, sizeof pets));
    text_free(&save);
    stage_free(stage);
}

Test(format, a_large_file_opens_as_its_bytes_do)
{
    Stage *stage = stage_random(1, 2000);
    Initial initial = {stage_component(stage, "game:position"), NULL};
    cr_assert(entity_spawn_many(stage->ecs, stage->ecs->main, &initial, 1, 100000, NULL));
    Text save = {0};
    stage_save(stage, &save);
    write_bytes("large", save.bytes, save.length);
    cr_assert_eq(saved_hash("large"), world_hash(stage->ecs));
    text_free(&save);
    stage_free(stage);
}

static Text small_save(void)
{
    Stage *stage = stage_random(6, 150);
    Ecs *ecs = stage->ecs;
    entity_destroy(ecs, ecs->main, entity_spawn(ecs, ecs->main, NULL, 0));
    Text save = {0};
    stage_save(stage, &save);
    cr_assert(stage->state->timers.heap.count && ecs->names.count);
    stage_free(stage);
    return save;
}

Test(format, every_truncation_and_flipped_byte_is_refused)
{
    Text save = small_save();
    for (size_t at = 0; at < save.length; at++) {
        assert_refused(save.bytes, at, "truncated");
        char flip = (char)(1 << at % 8);
        save.bytes[at] ^= flip;
        assert_refused(save.bytes, save.length, "damaged");
        save.bytes[at] ^= flip;
    }
    assert_refused(save.bytes, save.length + 1, "damaged");
    text_free(&save);
}

static void use_everything(Stage *stage)
{
    stage_check(stage);
    Stage *again = reopened(stage);
    cr_assert_eq(world_hash(again->ecs), world_hash(stage->ecs));
    stage_free(again);
    json_t *dump = dump_worlds(stage->ecs);
    cr_assert(dump);
    json_decref(dump);
}

Test(format, no_byte_breaks_the_world_even_under_right_checksums)
{
    Text save = small_save();
    uint64_t seed = 1;
    size_t accepted = 0;
    size_t tables = find_section(&save, "WRLD");
    for (size_t i = 0; i < 1500; i++) {
        size_t first = i % 3 ? tables : 0;
        char *byte = save.bytes + first + random_below(&seed, save.length - first);
        char before = *byte;
        *byte = (char)(i % 2 ? random_next(&seed) : random_below(&seed, 4));
        container_reseal(save.bytes, save.length);
        Stage *stage = stage_empty();
        if (!restore_bytes(stage->state, save.bytes, save.length, &stage->diag))
            cr_assert_eq(stage->diag.code, RH_ERROR_BAD_SAVE, "%s", stage->diag.message);
        else if (*byte != before && ++accepted)
            use_everything(stage);
        stage_free(stage);
        *byte = before;
    }
    cr_assert(accepted > 50 && accepted < 1000, "%zu", accepted);
    text_free(&save);
}

static void assert_edit_refused(const char *tag, size_t offset, uint32_t number, const char *cause)
{
    Stage *stage = stage_defined();
    stage_scene(stage, "[{'name': 'a', 'game:frozen': {}}, {'name': 'b', 'game:frozen': {}}]");
    Text save = {0};
    stage_save(stage, &save);
    memcpy(save.bytes + (tag ? find_section(&save, tag) : 0) + offset, &number, sizeof number);
    container_reseal(save.bytes, save.length);
    assert_refused(save.bytes, save.length, cause);
    text_free(&save);
    stage_free(stage);
}

Test(format, no_count_is_believed_beyond_the_file)
{
    assert_edit_refused("TABS", 4, 1000000000, "more rows than the file could hold");
    assert_edit_refused("TABS", 4, 3, "not that of the tables' rows");
    assert_edit_refused("TABS", 4, 0, "no rows");
    assert_edit_refused("TABS", 8, 1000000000, "cut short");
    assert_edit_refused("ROWS", 0, 1000000000, "@1000000000.1 is out of range");
    assert_edit_refused("ROWS", 0, 1, "shares its slot");
    assert_edit_refused("NAME", 0, 1, "has a name");
    assert_edit_refused("HOST", 4, UINT32_MAX, "tick count");
    assert_edit_refused(NULL, 32 + 12, 1, "runs past its end");
}

Test(format, a_layout_cannot_be_larger_than_the_bytes_that_follow_it)
{
    Text save = small_save();
    char *size = memmem(save.bytes, save.length, "\"size\": 40", 10);
    cr_assert(size);
    size[8] = '8';
    container_reseal(save.bytes, save.length);
    assert_refused(save.bytes, save.length, "game:pet: its size is not that of its default value");
    text_free(&save);
}

Test(format, a_newer_format_is_named_as_such)
{
    assert_edit_refused(NULL, 8, 2, "format 2, which is newer than this rehull's format 1");
}

Test(format, an_unknown_section_is_skipped_only_if_it_is_optional)
{
    static const char section[24 + 3] = "XTRA\1\0\0\0\3\0\0\0\0\0\0\0abc";
    Text save = small_save();
    size_t places[] = {32, find_section(&save, "FREE") - 16, save.length};
    for (size_t i = 0; i < LENGTH(places); i++) {
        Text longer = {0};
        text_add_bytes(&longer, save.bytes, places[i]);
        text_add_bytes(&longer, section, sizeof section);
        text_add_bytes(&longer, save.bytes + places[i], save.length - places[i]);
        container_reseal(longer.bytes, longer.length);
        write_bytes("longer", longer.bytes, longer.length);
        write_bytes("plain", save.bytes, save.length);
        cr_assert_eq(saved_hash("longer"), saved_hash("plain"));
        longer.bytes[places[i] + 4] = 0;
        container_reseal(longer.bytes, longer.length);
        assert_refused(longer.bytes,
                       longer.length,
                       "newer than this rehull, which expects no section XTRA");
        text_free(&longer);
    }
    text_free(&save);
}

Test(format, opening_survives_the_failure_of_any_call)
{
    Text save = small_save();
    write_bytes("save", save.bytes, save.length);
    text_free(&save);
    uint64_t hash = saved_hash("save");
    for (uint64_t n = 1, failed = true; failed; n++) {
        Stage *stage = stage_empty();
        inject_failure(INJECT_ALL, n);
        bool opened = restore_file(stage->state, "save", &stage->diag);
        failed = inject_stop();
        cr_assert(opened ? world_hash(stage->ecs) == hash : failed);
        // A sound file must never be called damaged.
        cr_assert(opened || stage->diag.code != RH_ERROR_BAD_SAVE, "%s", stage->diag.message);
        stage_free(stage);
    }
}

// These two files are the promise that format 1 never changes. Never make them again.
#define FROZEN_SAVE SOURCE_DIR "/tests/persist/format1.save"
#define FROZEN_DUMP SOURCE_DIR "/tests/persist/format1.json"

// Later releases may add members to a layout.
static void assert_holds(const json_t *actual, json_t *expected)
{
    const char *key;
    json_t *member;
    if (!json_is_object(expected) && !json_is_array(expected))
        cr_assert(json_equal(actual, expected));
    cr_assert_eq(json_array_size(actual), json_array_size(expected));
    for (size_t i = 0; i < json_array_size(expected); i++)
        assert_holds(json_array_get(actual, i), json_array_get(expected, i));
    json_object_foreach (expected, key, member)
        assert_holds(json_object_get(actual, key), member);
}

Test(format, the_frozen_save_gives_its_dump)
{
    Stage *stage = stage_empty();
    cr_assert(restore_file(stage->state, FROZEN_SAVE, &stage->diag), "%s", stage->diag.message);
    json_t *dump = dump_worlds(stage->ecs);
    json_t *expected = json_load_file(FROZEN_DUMP, 0, NULL);
    cr_assert(json_equal(json_object_get(dump, "worlds"), json_object_get(expected, "worlds")));
    assert_holds(dump, expected);
    json_decref(dump);
    json_decref(expected);

    Stage *typed = stage_empty();
    cr_assert(scene_apply_file(typed->ecs,
                               NULL,
                               typed->ecs->main,
                               FROZEN_DUMP,
                               &typed->counts,
                               &typed->diag));
    cr_assert_eq(world_hash(typed->ecs), world_hash(stage->ecs));
    stage_free(typed);
    stage_free(stage);
}

Test(format, the_frozen_save_gives_what_a_dump_leaves_out)
{
    Stage *stage = stage_empty();
    Ecs *ecs = stage->ecs;
    Timers *timers = &stage->state->timers;
    cr_assert(restore_file(stage->state, FROZEN_SAVE, &stage->diag), "%s", stage->diag.message);
    cr_assert_eq(stage->state->tick, 0x100000001);
    cr_assert_eq(known_plugins_get(&stage->state->known_plugins, "game")->reason, RH_LOAD_RESTORED);
    const Timer *timer = timers_find(timers,
                                     timers_kind(timers, "game:feed"),
                                     ecs->main,
                                     name_find(ecs, ecs->main, "rex"));
    cr_assert(timer && timer->due == 0x100000005 && timer->period == 30);
    timer = timers_find(timers, timers_kind(timers, "other:wake"), world_find(ecs, "arena"), 0);
    cr_assert(timer && timer->due == 0x100000002 && timer->period == 0);
    cr_assert_eq(entity_spawn(ecs, ecs->main, NULL, 0), entity_make(6, 4));
    cr_assert_eq(entity_spawn(ecs, ecs->main, NULL, 0), entity_make(5, 2));
    cr_assert_eq(entity_spawn(ecs, ecs->main, NULL, 0), entity_make(9, 1));
    stage_free(stage);
}

Test(format, a_summary_needs_no_plugin)
{
    write_file("text", "{}");
    cr_assert(file_is_save(FROZEN_SAVE) && !file_is_save("text") && !file_is_save("."));
    SaveSummary summary;
    Diag diag;
    cr_assert(summary_read(&summary, FROZEN_SAVE, &diag), "%s", diag.message);
    cr_assert_str_eq(summary.keys.items[summary.keys.count - 1].key, "game:position");
    cr_assert_eq(summary_values(&summary, "game:position"), 3);
    cr_assert_eq(summary_values(&summary, "game:unknown"), 0);
    Text text = {0};
    summary_describe(&summary, &text);
    assert_contains(text.bytes, "tick 4294967297");
    assert_contains(text.bytes, "  arena  1 entity\n");
    assert_contains(text.bytes, "  tag:boss  1 entity\n");
    assert_contains(text.bytes, "  game:feed  1 pending\n");
    assert_contains(text.bytes, "component game:position  3 values\n");
    assert_contains(text.bytes, "collars");
    json_t *json = summary_to_json(&summary);
    text_clear(&text);
    json_text_write(json, 0, &text);
    assert_contains(text.bytes, "\"entities\": 6, ");
    assert_contains(text.bytes, "\"plugins\": [\"game\", \"other\"]");
    assert_contains(text.bytes,
                    "{\"key\": \"game:position\", \"values\": 3, \"name\": \"Position\"");
    json_decref(json);
    text_free(&text);
    summary_free(&summary);
}

Test(format, undone_spawns_leave_no_slots_and_their_handles_stay_dead)
{
    Stage *stage = stage_defined();
    Ecs *ecs = stage->ecs;
    EcsMark mark = ecs_begin(ecs);
    rh_entity undone = entity_spawn(ecs, ecs->main, NULL, 0);
    cr_assert(entity_spawn_many(ecs, ecs->main, NULL, 0, 100000, NULL));
    ecs_undo(ecs, mark);
    Stage *opened = reopened(stage);
    cr_assert_eq(opened->ecs->index.count, 0);
    rh_entity next = entity_spawn(opened->ecs, opened->ecs->main, NULL, 0);
    cr_assert(next != undone && next == entity_spawn(ecs, ecs->main, NULL, 0));
    stage_free(opened);
    stage_free(stage);
}
