#include "loader/rig.h"

#include "os/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(watcher, .init = scratch_enter, .fini = scratch_leave);

#define VERSION_FROM_HEADER(name, header) \
    "#include <rehull/plugin.h>\n#include \"" header "\"\nRH_PLUGIN(\"" name "\", \"1.0.\" N);\n"

#define CRASHES                                 \
    SOURCE(static void crash(rh_batch *batch) { \
        *(volatile int *)(uintptr_t)!batch = 1; \
    } RH_SYSTEM(crash, RH_PHASE_TICK);)

static void assert_nothing_happens(Rig *rig)
{
    uint64_t events = rig->plugin_set->history.count;
    rig_settle(rig);
    cr_assert(rig->plugin_set->history.count == events, "%s", rig_log(rig));
}

Test(watcher, new_plugins_load_and_vanished_ones_stay)
{
    cr_assert(mkdir("p", 0777) == 0);
    Rig *rig = rig_watching("p");
    assert_contains(rig_log(rig), "no plugin yet");
    rig_place(rig_compile("a", 1, ""), "p/a.so");
    write_file("p/new/b.c", rig_source("b", 1, ""));
    rig_await(rig, rig_version(rig, "a") && rig_version(rig, "b"));
    cr_assert(symlink("../later.so", "p/c.so") == 0);
    rig_settle(rig);
    rig_place(rig_compile("c", 1, ""), "later.so");
    rig_await_version(rig, "c", 1);
    run_program("rm", "-r", "p");
    assert_nothing_happens(rig);
    cr_assert(rig->plugin_set->plugins.count == 3);
    rig_destroy(rig);
}

Test(watcher, follows_headers_and_flags)
{
    write_file("game/a/a.c", VERSION_FROM_HEADER("a", "shared/with space.h"));
    write_file("game/shared/with space.h", "#define N \"1\"\n");
    Rig *rig = rig_watching("game/a");
    write_file("game/shared/with space.h", "#include \"later.h\"\n");
    rig_await(rig, rig_said(rig, "does not compile"));
    write_file("game/shared/later.h", "#ifndef N\n#define N \"2\"\n#endif\n");
    rig_await_version(rig, "a", 2);
    write_file("game/a/compile_flags.txt", "-DN=\"3\"\r\n");
    rig_await_version(rig, "a", 3);
    cr_assert(unlink("game/a/compile_flags.txt") == 0);
    rig_await_version(rig, "a", 2);
    // This one is found before the header that has been used so far.
    write_file("game/a/shared/with space.h", "#define N \"4\"\n");
    rig_await_version(rig, "a", 4);
    rig_destroy(rig);
}

Test(watcher, a_compile_error_is_shown_once_and_the_old_build_runs_on)
{
    write_file("p/a.c", rig_source("a", 1, ""));
    Rig *rig = rig_watching("p");
    write_file("p/a.c", rig_source("a", 2, "int broken = ;"));
    rig_await(rig, rig_said(rig, "\nerror: "));
    assert_contains(rig_log(rig), "a.c:3:");
    assert_contains(rig_log(rig), "is still running");
    assert_json(rig_last_event(rig), "{'kind': 'bad_plugin', 'plugins': ['a']}");
    assert_contains(json_line(rig_last_event(rig)), "a.c:3:");
    run_program("touch", "p/a.c");
    assert_nothing_happens(rig);

    write_file("p/a.c", rig_source("a", 1, ""));
    rig_await(rig, rig_said(rig, "back to build"));
    cr_assert(rig->plugin_set->changes == 1);
    write_file("p/a.c", rig_source("a", 3, "static int forgotten;"));
    rig_await_version(rig, "a", 3);
    assert_contains(rig_log(rig), "forgotten");
    cr_assert(rig_said(rig, "\nwarning: ") == 1 && rig_said(rig, "\nerror: ") == 1,
              "%s",
              rig_log(rig));
    rig_destroy(rig);
}

Test(watcher, a_new_source_joins_its_folders_plugin)
{
    write_file("p/a.c", rig_source("a", 1, "extern int n; int get(void) { return n; }"));
    Rig *rig = rig_create();
    cr_assert_not(rig_start(rig, "p"));
    assert_contains(rig->diag.message, "does not link");
    write_file("p/helper.c", "int n;\n");
    rig_await_version(rig, "a", 1);
    rig_destroy(rig);
}

Test(watcher, a_change_during_a_compile_is_not_missed)
{
    rig_spy_on_compiler();
    write_file("p/a.c", rig_source("a", 1, ""));
    Rig *rig = rig_watching("p");
    write_file("stall", "");
    write_file("p/a.c", rig_source("a", 2, ""));
    rig_await(rig, rig_compilations() >= 2);
    // The watcher does not know of this header yet when it changes.
    write_file("p/new.h", "#define N \"3\"\n");
    write_file("p/a.c", VERSION_FROM_HEADER("a", "new.h"));
    rig_await(rig, rig_compilations() >= 3);
    write_file("p/new.h", "#define N \"4\"\n");
    cr_assert(unlink("stall") == 0);
    rig_await_version(rig, "a", 4);
    cr_assert(rig->plugin_set->changes == 2, "%s", rig_log(rig));
    rig_destroy(rig);
}

Test(watcher, a_slow_compiler_holds_back_nobody_and_dies_at_shutdown)
{
    rig_spy_on_compiler();
    const char *other = rig_compile("b", 1, "");
    rig_place(other, "p/b.so");
    Rig *rig = rig_watching("p");
    write_file("stall", "");
    write_file("p/a.c", rig_source("a", 1, ""));
    rig_await(rig, rig_compilations() >= 1);
    rig_place(rig_reversion(other, 2), "p/b.so");
    rig_await_version(rig, "b", 2);
    cr_assert(loader_request(rig->loader, WORDS("p"), 1, 0, &rig->diag));
    rig_await(rig, rig_compilations() >= 2);
    rig_destroy(rig);
    for (char *pid = (char *)read_file("compilations", NULL); *pid; pid++)
        cr_assert(kill((pid_t)strtol(pid, &pid, 10), 0) == -1 && errno == ESRCH);
}

Test(watcher, a_half_saved_source_disturbs_no_other)
{
    rig_spy_on_compiler();
    write_file("p/a.c", rig_source("a", 1, ""));
    write_file("p/b.c", rig_source("b", 1, ""));
    write_file("p/notes.c", "this is no part of either");
    Rig *rig = rig_watching("p");
    write_file("p/a.c", "");
    rig_await(rig, rig_said(rig, "\nerror: "));
    write_file("p/a.c", rig_source("a", 2, ""));
    rig_await_version(rig, "a", 2);
    cr_assert(rig_said(rig, "\nerror: ") == 1 && !rig_said(rig, "notes"), "%s", rig_log(rig));
    cr_assert(rig->plugin_set->changes == 2);
    rig_destroy(rig);
}

Test(watcher, what_was_rejected_stays_out_until_it_changes)
{
    const char *first = rig_compile("a", 1, "");
    const char *second = rig_reversion(first, 2);
    rig_place(first, "p/a.so");
    Rig *rig = rig_watching("p");
    rig_place(first, "p/a.so");
    assert_nothing_happens(rig);
    rig_place(second, "p/a.so");
    rig_await_version(rig, "a", 2);

    test_run(rig->host, "rollback a");
    cr_assert(unlink("p/a.so") == 0);
    assert_nothing_happens(rig);
    rig_place(second, "p/a.so");
    assert_nothing_happens(rig);
    cr_assert(rig_version(rig, "a") == 1);
    cr_assert(rig_load(rig, "p/a.so") && rig_version(rig, "a") == 2);

    test_run(rig->host, "unload a");
    run_program("touch", "p/a.so");
    assert_nothing_happens(rig);
    rig_place(rig_reversion(first, 3), "p/a.so");
    rig_await_version(rig, "a", 3);
    rig_destroy(rig);
}

static bool is_suspended(const Rig *rig, const char *name)
{
    return plugin_set_find(rig->plugin_set, name)->module->suspended;
}

Test(watcher, good_then_crashing_then_good_ends_running)
{
    const char *good = rig_compile("a", 1, "");
    const char *crashing = rig_compile("a", 2, CRASHES);
    rig_place(crashing, "p/a.so");
    Rig *rig = rig_watching("p");
    test_run(rig->host, "tick");
    cr_assert(is_suspended(rig, "a"));
    assert_nothing_happens(rig);

    // A suspended build is not running, so the same bytes load again once the file has changed.
    write_file("p/a.so", "junk");
    rig_await(rig, rig_said(rig, "not reloaded"));
    rig_place(crashing, "p/a.so");
    rig_await(rig, !is_suspended(rig, "a"));

    rig_place(good, "p/a.so");
    rig_await_version(rig, "a", 1);
    rig_place(crashing, "p/a.so");
    rig_await_version(rig, "a", 2);
    test_run(rig->host, "tick");
    assert_nothing_happens(rig);
    rig_place(good, "p/a.so");
    rig_settle(rig);
    cr_assert(rig_version(rig, "a") == 1 && !is_suspended(rig, "a"));
    rig_destroy(rig);
}

Test(watcher, a_file_cannot_take_another_files_plugin)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "p/a.so");
    Rig *rig = rig_watching("p");
    rig_place(rig_reversion(first, 2), "p/copy.so");
    rig_settle(rig);
    cr_assert(rig_said(rig, "\nerror: ") == 1 && rig_version(rig, "a") == 1, "%s", rig_log(rig));
    assert_contains(rig_log(rig), "p/copy.so: also declares the plugin 'a'");
    assert_contains(rig_log(rig), "p/a.so");

    cr_assert(rig_load(rig, "p/copy.so") && rig_version(rig, "a") == 2);
    rig_place(rig_reversion(first, 3), "p/a.so");
    rig_await(rig, rig_said(rig, "p/a.so: also declares"));
    rig_place(rig_reversion(first, 4), "p/copy.so");
    rig_await_version(rig, "a", 4);

    cr_assert(unlink("p/copy.so") == 0);
    rig_place(rig_reversion(first, 5), "p/renamed.so");
    rig_await_version(rig, "a", 5);
    assert_contains(rig_log(rig), "p/copy.so is gone");
    rig_destroy(rig);
}

Test(watcher, one_file_by_two_names_is_one_plugin)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(first, "p/a-1.so");
    cr_assert(symlink("a-1.so", "p/a.so") == 0);
    Rig *rig = rig_watching("p", "p/a.so", "p/../p");
    rig_place(rig_reversion(first, 2), "p/a-1.so");
    rig_settle(rig);
    cr_assert(rig_version(rig, "a") == 2 && rig->plugin_set->changes == 2);
    cr_assert(rig_said(rig, "\nerror: ") == 0, "%s", rig_log(rig));
    rig_destroy(rig);
}

Test(watcher, a_plugin_loads_once_its_library_arrives)
{
    const char *library = compile_plugin("libhelp", "int help(void) { return 1; }");
    const char *source = rig_source("a", 1, "int help(void); int use(void) { return help(); }");
    rig_place(compile_plugin("a", source, "-L.", "-lhelp", "-Wl,-rpath,$ORIGIN"), "p/a.so");
    Rig *rig = rig_create();
    cr_assert_not(rig_start(rig, "p"));
    assert_contains(rig->diag.message, "libhelp.so");
    assert_nothing_happens(rig);
    rig_place(library, "p/libhelp.so");
    rig_await_version(rig, "a", 1);
    cr_assert(rig_said(rig, "\nerror: ") == 1, "%s", rig_log(rig));
    rig_destroy(rig);
}

Test(watcher, follows_data_files)
{
    rig_place(rig_compile("a",
                          1,
                          SOURCE(RH_STRUCT(Tuning, (int, speed));
                                 RH_DATA(tuning, Tuning, "data/tuning.json");
                                 RH_COMPONENT(Speed, "a:speed", (int, value));
                                 static void copy(rh_batch * batch) {
                                     rh_set(batch->world,
                                            rh_named(batch->world, "e"),
                                            Speed,
                                            {rh_data(batch->world, tuning)->speed});
                                 } RH_SYSTEM(copy, RH_PHASE_TICK);)),
              "p/a.so");
    write_file("p/data/tuning.json", "{\"speed\": ");
    Rig *rig = rig_create();
    cr_assert_not(rig_start(rig, "p/a.so"));
    assert_nothing_happens(rig);
    write_file("p/data/tuning.json", "{\"speed\": 1}");
    rig_await_version(rig, "a", 1);

    const char *edits[] = {"{\"speed\": 2}", "{\"speed\": \"fast\"}", "{\"speed\": 3}"};
    const int speeds[] = {2, 2, 3};
    for (size_t i = 0; i < LENGTH(edits); i++) {
        write_file("edit", edits[i]);
        rig_place("edit", "p/data/tuning.json");
        rig_settle(rig);
        test_run(rig->host, "tick");
        test_run(rig->host, "expect e a:speed {\"value\": %d}", speeds[i]);
    }
    cr_assert(rig->plugin_set->changes == 1);
    rig_destroy(rig);
}

// Gives the id of the build that the file makes, having loaded it as a restart does.
static uint64_t load_without_loader(Rig *rig, Copies *copies, const char *file, const char *origin)
{
    char *path = path_absolute(origin);
    Build *build = build_create(copies, (BuildSource){.file = file, .origin = path}, &rig->diag);
    cr_assert(build && plugin_set_load(rig->plugin_set, &build, 1, NULL, &rig->diag));
    uint64_t id = build->id;
    build_release(build);
    free(path);
    return id;
}

Test(watcher, an_earlier_build_that_others_restore_stays_until_its_file_changes)
{
    const char *first = rig_compile("a", 1, "");
    rig_place(rig_reversion(first, 2), "p/a.so");
    Rig *rig = rig_watching("p");
    Copies *copies = copies_create(&rig->diag);
    load_without_loader(rig, copies, first, "p/a.so");
    run_program("touch", "p/a.so");
    assert_nothing_happens(rig);
    cr_assert(rig_version(rig, "a") == 1);
    rig_place(rig_reversion(first, 3), "p/a.so");
    rig_await_version(rig, "a", 3);
    copies_release(copies);
    rig_destroy(rig);
}

Test(watcher, resuming_loads_only_what_neither_runs_nor_is_kept_out)
{
    const char *names[] = {"same", "killer", "edited", "unloaded"};
    const char *first[4];
    uint64_t kept_out[2];
    Rig *rig = rig_create();
    Copies *copies = copies_create(&rig->diag);
    for (int i = 0; i < 4; i++) {
        const char *path = formatted("p/%s.so", names[i]);
        first[i] = rig_compile(names[i], 1, i ? "" : CRASHES);
        rig_place(rig_reversion(first[i], i ? 2 : 1), path);
        if (i % 2)
            kept_out[i / 2] = load_without_loader(rig, copies, path, path);
        load_without_loader(rig, copies, first[i], path);
    }
    test_run(rig->host, "unload unloaded");
    test_run(rig->host, "tick");
    uint64_t changes = rig->plugin_set->changes;
    LoadRequest *request = loader_resume(rig->loader, WORDS("p"), 1, kept_out, 2, &rig->diag);
    cr_assert(loader_finish(rig->loader, request, NULL, &rig->diag), "%s", rig_log(rig));
    assert_nothing_happens(rig);
    cr_assert(rig->plugin_set->changes == changes + 1 && rig_version(rig, "edited") == 2);
    cr_assert(rig_version(rig, "killer") == 1 && !rig_version(rig, "unloaded"));
    cr_assert(is_suspended(rig, "same") && rig_said(rig, "stays out") == 2, "%s", rig_log(rig));

    for (int i = 0; i < 4; i++) {
        rig_place(rig_reversion(first[i], 3), formatted("p/%s.so", names[i]));
        rig_await_version(rig, names[i], 3);
    }
    copies_release(copies);
    rig_destroy(rig);
}
