// Scenes as people type them, and dumps.
#include "support/stage.h"

#include "persist/dump.h"
#include "support/inject.h"

TestSuite(scene, .init = scratch_enter, .fini = scratch_leave);

static rh_entity named(const Stage *stage, const char *world, const char *name)
{
    return name_find(stage->ecs, world_find(stage->ecs, world), name);
}

static rh_entity owner_of(Stage *stage, const char *name)
{
    return ((const Pet *)stage_get(stage, name, "game:pet"))->owner;
}

Test(scene, has_defaults_tags_worlds_and_references_in_any_direction)
{
    Stage *stage = stage_defined();
    stage_scene(
        stage,
        "{'entities': ["
        "  {'name': 'rex', 'game:pet': {'owner': 'ann', 'mood': 'CROSS'}, 'tags': ['boss']},"
        "  {'name': 'ann', 'game:position': {'x': 2}, 'game:frozen': {}},"
        "  {'name': 'tom', 'game:pet': {'owner': 'arena/ann'}}, {}],"
        " 'worlds': {'arena': [{'name': 'ann'}]}}");
    cr_assert(stage->counts.spawned == 5 && stage->counts.merged == 0);
    cr_assert_eq(owner_of(stage, "rex"), named(stage, "main", "ann"));
    cr_assert_eq(owner_of(stage, "tom"), named(stage, "arena", "ann"));
    const Position *position = stage_get(stage, "ann", "game:position");
    cr_assert(position->x == 2 && position->y == 7);
    cr_assert(stage_get(stage, "rex", "tag:boss") && stage_get(stage, "ann", "game:frozen"));
    cr_assert(!world_find(stage->ecs, "arena")->announced);
    stage_free(stage);
}

Test(scene, a_named_entity_merges_onto_its_namesake)
{
    Stage *stage = stage_defined();
    stage_scene(stage,
                "[{'name': 'ann', 'game:position': {'x': 2}, 'game:frozen': {}, 'game:pet': {}}]");
    rh_entity ann = named(stage, "main", "ann");
    stage_scene(stage, "[{'name': 'ann', 'game:position': {'y': 3}, 'game:frozen': null}]");
    cr_assert(stage->counts.spawned == 0 && stage->counts.merged == 1);
    const Position *position = stage_get(stage, "ann", "game:position");
    cr_assert(named(stage, "main", "ann") == ann && position->x == 2 && position->y == 3);
    cr_assert(stage_get(stage, "ann", "game:pet") && !stage_get(stage, "ann", "game:frozen"));
    stage_free(stage);
}

Test(scene, a_mistake_is_placed_and_named_and_changes_nothing)
{
    static const char *const cases[][3] = {
        {"[{'name': 'ann', 'game:position': {'x': 9}},\n {'game:postion': {}}]",
         ":2:3:",
         "game:position"},
        {"[{'game:pet':\n {'titel': 'x'}}]", ":2:3:", "'title'"},
        {"[{'game:pet': {'collars': [{},\n {'size': 256}]}}]", ":2:3:", "256"},
        {"[{'name': 'bobby'}, {'game:pet':\n {'owner': 'boby'}}]", ":2:3:", "'bobby'"},
        {"{'worlds': {'a/b': [{},\n {'nmae': 'x'}]}}", ":2:3:", "'name'"},
        {"{\n  'entites': []}", ":2:3:", "'entities'"},
        {"{'ok': true, 'result': {'entities': [\n {'name': 3}]}}", ":2:3:", "a name is a string"},
        {"[{'name': 'x'},\n {'name': 'x'}]", ":2:3:", "named 'x'"},
        {"[{'name': 'ann'},\n {'name': 'ann'}]", ":2:3:", "same name"},
        {"[{'name': '@x'}]", ":1:3:", "@"},
        {"[{'tags': ['a',\n  3]}]", ":2:3:", "a tag is a string"},
        {"[{'tags': 'a'}]", ":1:3:", "array of strings"},
        {"[{'handle': '@0.2'}]", ":1:3:", "in use by another entity, @0.1"},
        {"[{'handle': '@70.1', 'name': 'ann'}]", ":1:22:", "named 'ann'"},
        {"[{'handle': '@9.1'},\n {'handle': '@9.2'}]", ":2:3:", "same index"},
        {"[{'handle': '@1000000000.1'}]", ":1:3:", "at most 33,554,432"},
        {"[{'handle': '@1.0'}]", ":1:3:", "generation 0"},
        {"[{'handle': 1}]", ":1:3:", "@INDEX.GENERATION"},
        {"{'replace': true, 'entities': [{'handle': '@0.2'},\n {'a:b': {}}]}", ":2:3:", "a:b"},
        {"{'replace': 1}", ":1:2:", "true or false"},
        {"{'layouts':\n {'a:b': 3}}", ":2:3:", "layout"},
        {"{'worlds': []}", ":1:2:", "for each world"},
        {"{'entities': {}}", ":1:2:", "array of entities"},
        {"[[]]", ":1:2:", "an entity is an object"},
        {"3", ":1:1:", "a scene is"},
        {"[{},]", ":1:4:", "trailing comma"},
        {"// note\n[]", ":1:1:", "comment"},
    };
    Stage *stage = stage_defined();
    stage_scene(stage, "[{'name': 'ann', 'game:position': {'x': 2}}]");
    uint64_t hash = world_hash(stage->ecs);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        cr_assert(!stage_try_scene(stage, cases[i][0]), "%s", cases[i][0]);
        assert_contains(stage->diag.message, formatted("s.json%s ", cases[i][1]));
        assert_contains(stage->diag.message, cases[i][2]);
        cr_assert_eq(world_hash(stage->ecs), hash);
        stage_check(stage);
    }
    stage_free(stage);
}

Test(scene, reads_the_same_with_other_white_space)
{
    Stage *plain = stage_defined();
    Stage *windows = stage_defined();
    stage_scene(plain, "[{'name': 'ann', 'game:position': {'x': 2}}]");
    stage_scene(windows, "\xef\xbb\xbf\r\n[\t{'name':'ann',\r\n\r\n'game:position':{'x':2}}]\r\n");
    cr_assert_eq(world_hash(plain->ecs), world_hash(windows->ecs));
    stage_free(plain);
    stage_free(windows);
}

static void write_dump(Stage *stage)
{
    uint64_t bytes;
    size_t size;
    cr_assert(dump_to_file(stage->ecs, "dump.json", &bytes, &stage->diag));
    read_file("dump.json", &size);
    cr_assert_eq(bytes, size);
}

static bool try_dump(Stage *stage)
{
    return scene_apply_file(stage->ecs,
                            NULL,
                            stage->ecs->main,
                            "dump.json",
                            &stage->counts,
                            &stage->diag);
}

Test(scene, a_dump_gives_an_equal_world_whatever_the_host_had)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        Stage *source = stage_random(seed, seed * 20);
        write_dump(source);
        // With no plugins; with them; at an earlier point of the same run; and of another run.
        Stage *hosts[] = {stage_empty(),
                          stage_defined(),
                          stage_random(seed, seed * 15),
                          stage_random(~seed, 200)};
        for (size_t i = 0; i < LENGTH(hosts); i++) {
            cr_assert(try_dump(hosts[i]), "%s", hosts[i]->diag.message);
            cr_assert_eq(world_hash(hosts[i]->ecs), world_hash(source->ecs));
            stage_check(hosts[i]);
            stage_free(hosts[i]);
        }
        stage_free(source);
    }
}

Test(scene, a_dump_leaves_transient_components_to_the_host)
{
    Stage *source = stage_defined();
    Stage *host = stage_defined();
    stage_scene(source, "[{'name': 'ann', 'game:cache': {'x': 1}}]");
    stage_scene(host, "[{'name': 'ann', 'game:cache': {'x': 2}, 'game:frozen': {}}, {}]");
    write_dump(source);
    cr_assert(try_dump(host));
    cr_assert(host->counts.merged == 1 && host->counts.destroyed == 1 && !host->counts.spawned);
    cr_assert_eq(((const Position *)stage_get(host, "ann", "game:cache"))->x, 2);
    cr_assert_null(stage_get(host, "ann", "game:frozen"));
    stage_free(source);
    stage_free(host);
}

Test(scene, dead_handles_in_a_dump_stay_dead)
{
    Stage *stage = stage_defined();
    stage_scene(stage,
                "[{'handle': '@2.1', 'name': 'a', 'game:pet': {'owner': '@1.1'}},"
                " {'name': 'b', 'game:pet': {'owner': '@8.2'}},"
                " {'name': 'c', 'game:pet': {'owner': '@4000000000.1'}}]");
    Ecs *ecs = stage->ecs;
    for (int round = 0; round < 4; round++) {
        rh_entity spawned[20];
        cr_assert(entity_spawn_many(ecs, ecs->main, NULL, 0, LENGTH(spawned), spawned));
        cr_assert(!entity_alive(ecs, ecs->main, owner_of(stage, "a")));
        cr_assert(!entity_alive(ecs, ecs->main, owner_of(stage, "b")));
        for (size_t i = 0; i < LENGTH(spawned); i++)
            entity_destroy(ecs, ecs->main, spawned[i]);
    }
    stage_free(stage);
}

Test(scene, a_dump_is_whole_or_nothing_whichever_call_fails)
{
    Stage *source = stage_random(6, 25);
    write_dump(source);
    Stage *stage = stage_random(7, 25);
    uint64_t before = world_hash(stage->ecs);
    for (uint64_t n = 1;; n++) {
        inject_failure(INJECT_ALL, n);
        bool applied = try_dump(stage);
        cr_assert(inject_stop() || applied, "%s", stage->diag.message);
        stage_check(stage);
        cr_assert_eq(world_hash(stage->ecs), applied ? world_hash(source->ecs) : before);
        if (inject_count() < n)
            break;
        if (applied) {
            stage_free(stage);
            stage = stage_random(7, 25);
        }
    }
    stage_free(source);
    stage_free(stage);
}

Test(scene, a_large_one_with_forward_references_applies)
{
    enum {
        ENTITIES = 30000
    };
    Text text = {0};
    for (int i = 0; i < ENTITIES; i++)
        text_format(&text,
                    "%c{\"name\": \"%d\", \"game:pet\": {\"owner\": \"%d\"}}",
                    i ? ',' : '[',
                    i,
                    (i + 1) % ENTITIES);
    text_add(&text, "]");
    Stage *stage = stage_defined();
    Ecs *ecs = stage->ecs;
    cr_assert(scene_apply(ecs,
                          NULL,
                          ecs->main,
                          "s",
                          text.bytes,
                          text.length,
                          &stage->counts,
                          &stage->diag));
    cr_assert_eq(stage->counts.spawned, ENTITIES);
    cr_assert_eq(owner_of(stage, "29998"), named(stage, "main", "29999"));
    text_free(&text);
    stage_free(stage);
}

Test(scene, entities_come_before_worlds_wherever_the_members_stand)
{
    Stage *stage = stage_defined();
    stage_scene(stage,
                "{'result': {'worlds': {'main': [{'name': 'b'}], 'result': [{'name': 'c'}]},"
                "            'entities': [{'name': 'a', 'game:pet': {'owner': 'result/c'}}]},"
                " 'entities': [{'name': 'unused'}], 'ok': true}");
    cr_assert_eq(stage->counts.spawned, 3);
    cr_assert_lt(named(stage, "main", "a"), named(stage, "main", "b"));
    cr_assert_eq(owner_of(stage, "a"), named(stage, "result", "c"));
    stage_free(stage);
}

Test(scene, a_dump_that_fails_leaves_the_old_file)
{
    Stage *stage = stage_random(3, 600);
    write_dump(stage);
    const char *whole = read_file("dump.json", NULL);
    write_file("dump.json", "old");
    for (uint64_t n = 1, failed = true; failed; n += 1 + n / 16) {
        uint64_t bytes;
        inject_failure(INJECT_ALL, n);
        bool written = dump_to_file(stage->ecs, "dump.json", &bytes, &stage->diag);
        failed = inject_stop();
        cr_assert(written || failed);
        cr_assert(strcmp(read_file("dump.json", NULL), written ? whole : "old") == 0);
        write_file("dump.json", "old");
    }
    stage_free(stage);
}
