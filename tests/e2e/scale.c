// One host with 200 plugins, more than 4,096 component types and 100,000 archetypes.
#include "support/host.h"

TestSuite(scale, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

enum {
    PLUGINS = 200,
    TYPES_EACH = 21,
    ARCHETYPES = 100000,
};

// Each plugin's one entity has all of its types, and its system counts ticks in the last.
static const char *compile_pattern(void)
{
    const char *types = "";
    const char *additions = "";
    for (int i = 1; i <= TYPES_EACH; i++) {
        types = formatted("%sRH_COMPONENT(T%d, \"copy-nnn:t%d\", (int, n, %d));", types, i, i, i);
        additions = formatted("%srh_add(w, rh_named(w, \"copy-nnn\"), T%d);", additions, i);
    }
    // clang-format off
    return compile_plugin("pattern", formatted(SOURCE(
        RH_PLUGIN("copy-nnn", "1.0.0");
        %s
        static void count(rh_batch *b) { rh_write(b, T21)->n++; }
        RH_SYSTEM(count, RH_PHASE_TICK, RH_WRITE(T21));
        static bool start(rh_world *w, rh_load_reason reason) { %s return true; }
        RH_ON_LOAD(start);
    ), types, additions));
    // clang-format on
}

// Copies of one build under other names, since 200 compilations would take too long.
static void write_plugins(void)
{
    size_t size;
    const char *pattern = read_file(compile_pattern(), &size);
    char *copy = malloc(size);
    for (int i = 0; i < PLUGINS; i++) {
        const char *name = formatted("copy-%03d", i);
        memcpy(copy, pattern, size);
        for (char *at; (at = memmem(copy, size, "copy-nnn", strlen(name)));)
            memcpy(at, name, strlen(name));
        write_bytes(formatted("plugins/%s.so", name), copy, size);
    }
    free(copy);
}

// Entity i has the bits of i as tags, and so an archetype of its own.
// clang-format off
static const char tree[] = SOURCE(
    RH_PLUGIN("tree", "1.0.0");
    RH_COMPONENT(Leaf, "tree:leaf", (int, ticks));
    RH_QUERY(leaves, RH_READ(Leaf));
    static void age(rh_batch *b) { rh_write(b, Leaf)->ticks++; }
    RH_SYSTEM(age, RH_PHASE_TICK, RH_WRITE(Leaf));
    static bool start(rh_world *w, rh_load_reason reason) {
        static rh_entity all[COUNT];
        all[0] = rh_spawn_with(w, (Leaf));
        for (int i = 1; i < COUNT; i++) {
            int bit = 31 - __builtin_clz(i);
            all[i] = rh_copy(w, all[i - (1 << bit)]);
            rh_set_tag(w, all[i], (char[]){'a' + bit, 0}, true);
        }
        return true;
    }
    RH_ON_LOAD(start);
    static bool tally(rh_batch *b, void *count) {
        *(int *)count += b->count == 1 && rh_read(b, Leaf)->ticks == 2;
        return true;
    }
    static bool aged(rh_world *w) {
        int count = 0;
        rh_each(w, leaves, tally, &count);
        return rh_reply(w, "%d", count);
    }
    RH_COMMAND(aged, "aged", "Counts the archetypes whose one leaf is two ticks old.");
);
// clang-format on

Test(scale, many_plugins_types_and_archetypes_work_together)
{
    write_plugins();
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    test_load(host, "plugins");
    test_load(host, compile_plugin("tree", tree, formatted("-DCOUNT=%d", ARCHETYPES)));
    test_run(host, "tick 2");

    cr_assert_eq(json_array_size(test_run(host, "plugins")), PLUGINS + 1);
    for (int i = 0; i < PLUGINS; i++) {
        const json_t *components = test_run(host, "get copy-%03d", i);
        cr_assert_eq(json_object_size(components), TYPES_EACH);
        assert_json(components,
                    formatted("{'copy-%03d:t1': {'n': 1}, 'copy-%03d:t21': {'n': 23}}", i, i));
    }
    assert_result(host, "tree:aged", formatted("'%d'", ARCHETYPES));
    assert_result(host, "count tree:leaf tag:q", formatted("%d", ARCHETYPES - (1 << 16)));
    test_host_destroy(host);
}
