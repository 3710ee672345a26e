// Which builds load together, and which wait.
#include "loader/rig.h"

TestSuite(partners, .init = scratch_enter, .fini = scratch_leave);

#define USES "RH_QUERY(casters, RH_READ(Mana));\n"
#define NARROW "RH_COMPONENT(Mana, \"owner:mana\", (float, value));\n" USES
#define WIDE "RH_COMPONENT(Mana, \"owner:mana\", (float, value), (float, max));\n" USES
#define FAILS                                                                                  \
    "static bool start(rh_world *world, rh_load_reason reason) { return !world && reason; }\n" \
    "RH_ON_LOAD(start);\n"

static void write_sharer(const char *name, const char *rest)
{
    const char *format = "#include <rehull/plugin.h>\n#include \"../owner/owner.h\"\n";
    write_file(formatted("p/%s/%s.c", name, name),
               formatted("%sRH_PLUGIN(\"%s\", \"1.0.\" N);\n%s", format, name, rest));
}

static void write_header(int version, const char *rest)
{
    write_file("header", formatted("#define N \"%d\"\n%s", version, rest));
    rig_place("header", "p/owner/owner.h");
}

static void assert_loaded_together(const Rig *rig, size_t count)
{
    json_t *event = rig_last_event(rig);
    cr_assert(json_array_size(json_object_get(event, "plugins")) == count, "%s", json_line(event));
}

Test(partners, a_shared_header_reloads_its_plugins_as_one_group)
{
    write_header(1, NARROW);
    write_sharer("owner", "");
    write_sharer("binder", "");
    write_file("p/other.c", rig_source("other", 1, ""));
    Rig *rig = rig_watching("p");
    assert_loaded_together(rig, 3);
    const char *layouts[] = {NARROW, WIDE};
    for (int i = 0; i < 2; i++) {
        write_header(i + 2, layouts[i]);
        rig_await_version(rig, "owner", i + 2);
        cr_assert(rig_version(rig, "binder") == i + 2);
        assert_loaded_together(rig, 2);
    }
    cr_assert(rig_said(rig, "refused") == 0, "%s", rig_log(rig));
    rig_destroy(rig);
}

static void assert_group_waits_for_a_broken_member(const char *breakage)
{
    write_header(1, NARROW);
    write_sharer("owner", "");
    write_sharer("binder", formatted("#ifdef BREAK\n%s#endif\n", breakage));
    Rig *rig = rig_watching("p");
    write_header(2, NARROW "#define BREAK\n");
    rig_await(rig, rig_said(rig, "waits for"));
    rig_settle(rig);
    cr_assert(rig_version(rig, "owner") == 1 && rig_said(rig, "\nerror: ") == 1,
              "%s",
              rig_log(rig));
    write_sharer("binder", "");
    rig_await_version(rig, "binder", 2);
    assert_loaded_together(rig, 2);
    rig_destroy(rig);
}

Test(partners, a_group_waits_for_a_member_that_does_not_compile)
{
    assert_group_waits_for_a_broken_member("#error broken\n");
}

Test(partners, a_group_waits_for_a_member_whose_hook_fails)
{
    assert_group_waits_for_a_broken_member(FAILS);
}

Test(partners, a_plugin_that_was_broken_already_holds_back_nobody)
{
    write_header(1, NARROW);
    write_sharer("owner", "");
    write_sharer("binder", "#error broken\n");
    Rig *rig = rig_create();
    cr_assert_not(rig_start(rig, "p"));
    write_header(2, WIDE);
    rig_await_version(rig, "owner", 2);
    rig_destroy(rig);
}

Test(partners, a_refused_build_waits_for_each_partner)
{
    const char *names[] = {"owner", "b", "c"};
    const char *wide[3];
    for (int i = 0; i < 3; i++) {
        rig_place(rig_compile(names[i], 1, NARROW), formatted("p/%s.so", names[i]));
        wide[i] = rig_compile(names[i], 2, WIDE);
    }
    const char *other = rig_compile("other", 1, "");
    Rig *rig = rig_watching("p");
    rig_place(wide[1], "p/b.so");
    rig_await(rig, rig_said(rig, "refused"));
    rig_place(other, "p/other.so");
    rig_await_version(rig, "other", 1);
    rig_settle(rig);
    cr_assert(rig_said(rig, "refused") == 1, "%s", rig_log(rig));

    rig_place(wide[0], "p/owner.so");
    rig_await(rig, rig_said(rig, "refused") == 2);
    cr_assert(rig_version(rig, "owner") == 1 && rig_version(rig, "b") == 1);
    rig_place(wide[2], "p/c.so");
    rig_await_version(rig, "owner", 2);
    assert_loaded_together(rig, 3);
    rig_destroy(rig);
}

Test(partners, a_waiting_build_loads_when_its_obstacle_is_unloaded)
{
    const char *narrow = rig_compile("owner", 1, NARROW);
    const char *wide = rig_compile("owner", 2, WIDE);
    rig_place(narrow, "p/owner.so");
    rig_place(rig_compile("binder", 1, NARROW), "p/binder.so");
    Rig *rig = rig_watching("p");
    rig_place(wide, "p/owner.so");
    rig_await(rig, rig_said(rig, "refused"));
    // A build that is withdrawn no longer waits.
    rig_place(narrow, "p/owner.so");
    rig_settle(rig);
    test_run(rig->host, "unload binder");
    rig_settle(rig);
    cr_assert(rig_version(rig, "owner") == 1);

    cr_assert(rig_load(rig, "p/binder.so"));
    rig_place(wide, "p/owner.so");
    rig_await(rig, rig_said(rig, "refused") == 2);
    test_run(rig->host, "unload binder");
    rig_await_version(rig, "owner", 2);
    rig_destroy(rig);
}

Test(partners, a_start_loads_what_it_can)
{
    rig_place(rig_compile("owner", 1, NARROW), "p/owner.so");
    rig_place(rig_compile("binder", 1, NARROW), "p/binder.so");
    rig_place(rig_compile("needy", 1, "RH_DEPENDS(\"late\", \"^1.0\");"), "p/needy.so");
    rig_place(rig_compile("fails", 1, FAILS), "p/fails.so");
    rig_place(rig_compile("crashes",
                          1,
                          "__attribute__((constructor)) void f(void) { __builtin_trap(); }"),
              "p/crashes.so");
    rig_place(rig_reversion("p/owner.so", 2), "p/twin.so");
    write_file("p/junk.so", "junk");
    Rig *rig = rig_create();
    cr_assert_not(rig_start(rig, "p", "missing.so"));
    cr_assert(rig->plugin_set->plugins.count == 2 && rig->plugin_set->changes == 1,
              "%s",
              rig_log(rig));
    cr_assert(rig_version(rig, "owner") == 1 && rig_version(rig, "binder") == 1);
    assert_contains(rig_log(rig), "2 did, and 6 did not");
    rig_settle(rig);
    cr_assert(rig_said(rig, "\nerror: ") == 6, "%s", rig_log(rig));

    rig_place(rig_compile("late", 1, ""), "missing.so");
    rig_await(rig, rig_version(rig, "late") && rig_version(rig, "needy"));
    rig_destroy(rig);
}
