#include "loader/rig.h"

#include "support/inject.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(requests, .init = scratch_enter, .fini = scratch_leave);

#define COUNTS                                                               \
    SOURCE(RH_COMPONENT(Loads, "a:loads", (int, count));                     \
           static bool start(rh_world *world, rh_load_reason reason) {       \
               (void)reason;                                                 \
               Loads *loads = rh_ensure(world, rh_named(world, "e"), Loads); \
               return loads && ++loads->count;                               \
           } RH_ON_LOAD(start);)

#define MARKS_ITS_CONSTRUCTOR                                                             \
    "int creat(const char *, unsigned);\n__attribute__((constructor)) void mark(void) { " \
    "creat(\"ran\", 0600); }\n"

Test(requests, always_reload_and_give_the_report)
{
    const char *file = rig_compile("a", 1, COUNTS);
    Rig *rig = rig_create();
    cr_assert(rig_load(rig, file));
    LoadRequest *abandoned = loader_request(rig->loader, &file, 1, 0, &rig->diag);
    LoadRequest *request = loader_request(rig->loader, &file, 1, 0, &rig->diag);
    loader_abandon(rig->loader, abandoned);
    cr_assert_not(load_request_is_done(request));
    rig_await(rig, load_request_is_done(request));
    json_t *report;
    cr_assert(loader_finish(rig->loader, request, &report, &rig->diag));
    assert_json(report, "{'components': [{'key': 'a:loads', 'verdict': 'keep'}]}");
    json_decref(report);
    assert_result(rig->host, "get e a:loads", "{'count': 3}");

    rig_place(rig_reversion(file, 2), file);
    rig_settle(rig);
    cr_assert(rig_version(rig, "a") == 1, "it was not asked to watch");
    rig_destroy(rig);
}

Test(requests, bad_input_gets_one_message_and_changes_nothing)
{
    const char *good = rig_compile("a", 1, COUNTS);
    const char *next = rig_reversion(good, 2);
    size_t size;
    const char *bytes = read_file(good, &size);
    write_bytes("half.so", bytes, size / 2);
    write_file("empty.so", "");
    write_file("text.so",
               "This is not a shared object, though it is long enough to have the header of one.");
    write_file("broken.c", "int broken = ;");
    write_file("plain.c", "int plain;");
    rig_place(compile_plugin("library", "int plain;"), "libraries/library.so");
    cr_assert(mkfifo("pipe.so", 0666) == 0);
    const struct {
        const char *path;
        rh_error code;
        const char *cause;
    } cases[] = {
        {"missing.so", RH_ERROR_BAD_PLUGIN, "No such file"},
        {"missing/../a.so", RH_ERROR_BAD_PLUGIN, "No such file"},
        {"pipe.so", RH_ERROR_BAD_PLUGIN, "not a regular file"},
        {"empty.so", RH_ERROR_BAD_PLUGIN, "empty"},
        {"half.so", RH_ERROR_BAD_PLUGIN, "half"},
        {"text.so", RH_ERROR_BAD_PLUGIN, "ELF"},
        {"library.so", RH_ERROR_BAD_PLUGIN, "plugin"},
        {"plain.c", RH_ERROR_BAD_PLUGIN, "plugin"},
        {"broken.c", RH_ERROR_BAD_PLUGIN, "broken.c:1:"},
        {good + strlen("./"), RH_ERROR_REFUSED, "one name"},
    };
    Rig *rig = rig_create();
    cr_assert(rig_load(rig, good));
    const char *hash = test_hash(rig->host);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        test_take_log(rig->host);
        cr_assert_not(rig_request(rig, LOAD_WATCH, WORDS(next, cases[i].path)));
        cr_assert(rig->diag.code == cases[i].code, "%s", rig->diag.message);
        assert_contains(rig->diag.message, cases[i].path);
        assert_contains(rig->diag.message, cases[i].cause);
        rig_settle(rig);
        cr_assert(rig_said(rig, "\nerror: ") == 1 && !rig_said(rig, "\ninfo: "),
                  "%s",
                  rig_log(rig));
        cr_assert_str_eq(test_hash(rig->host), hash);
    }
    cr_assert_not(rig_load(rig, "libraries"));
    assert_contains(rig->diag.message, "no plugin there");
    rig_destroy(rig);
}

Test(requests, a_refusal_runs_no_constructor)
{
    Rig *rig = rig_create();
    cr_assert_not(
        rig_load(rig, rig_compile("a", 1, "RH_DEPENDS(\"b\", \"^1.0\");" MARKS_ITS_CONSTRUCTOR)));
    cr_assert(rig->diag.code == RH_ERROR_REFUSED && access("ran", F_OK) != 0);
    cr_assert(rig_load(rig, ".made/1.so", rig_compile("b", 1, "")) && access("ran", F_OK) == 0);
    rig_destroy(rig);
}

Test(requests, without_a_trial_program_it_says_so_once)
{
    const char *file = rig_compile("a", 1, "");
    Rig *rig = rig_create_with((LoaderOptions){0});
    cr_assert(rig_load(rig, file) && rig_load(rig, file));
    cr_assert(rig_said(rig, "no trial program") == 1);
    rig_destroy(rig);
}

Test(requests, work_when_sigchld_is_ignored)
{
    write_file("a.c", rig_source("a", 1, ""));
    const char *crashing =
        rig_compile("a", 2, "__attribute__((constructor)) void f(void) { __builtin_trap(); }");
    signal(SIGCHLD, SIG_IGN);
    Rig *rig = rig_create();
    cr_assert(rig_load(rig, "a.c"), "%s", rig_log(rig));
    cr_assert_not(rig_load(rig, crashing));
    assert_contains(rig->diag.message, "constructor");
    rig_destroy(rig);
}

Test(requests, an_idle_loader_costs_nothing)
{
    rig_place(rig_compile("a", 1, ""), "p/a.so");
    Rig *rig = rig_watching("p");
    rig_settle(rig);
    struct pollfd bell = {.fd = loader_descriptor(rig->loader), .events = POLLIN};
    cr_assert(poll(&bell, 1, 0) == 0 && loader_deadline(rig->loader) == INT64_MAX);
    // The kernel counts this thread's reads and writes. Our own look at the count makes some.
    long reads[3];
    for (int i = 0; i < 3; i++) {
        for (int polls = 0; i == 2 && polls < 100; polls++)
            loader_poll(rig->loader);
        if (access("/proc/thread-self/io", R_OK) != 0)
            break;
        const char *counts = read_file("/proc/thread-self/io", NULL);
        reads[i] = strtol(strstr(counts, "syscr:") + 6, NULL, 10) +
                   strtol(strstr(counts, "syscw:") + 6, NULL, 10);
        cr_assert(i < 2 || reads[2] - reads[1] < 50);
    }
    rig_destroy(rig);
}

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    cr_assert(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

// Loads the two paths by turns, so that a load which survives its fault is seen to have happened.
static void assert_every_failure_is_harmless(const char *const paths[2], LoaderOptions options)
{
    Rig *rig = rig_create_with(options);
    cr_assert(rig_load(rig, paths[0]), "%s", rig_log(rig));
    cr_assert(text_reserve(&rig->host->log, 1 << 16));
    rig_settle(rig);
    int descriptors = count_entries("/proc/self/fd");
    int failures = 0;
    for (uint64_t n = 1;; n++) {
        int before = rig_version(rig, "a");
        const char *hash = test_hash(rig->host);
        text_clear(&rig->host->log);
        inject_failure(INJECT_ALL, n);
        bool loaded = rig_load(rig, paths[before % 2]);
        bool injected = inject_stop();
        rh_error code = rig->diag.code;
        cr_assert(rig_version(rig, "a") == (loaded ? 3 - before : before),
                  "call %d: %s",
                  (int)n,
                  rig_log(rig));
        if (!injected && loaded)
            break;
        cr_assert(injected, "%s", rig_log(rig));
        if (loaded)
            continue;
        failures++;
        cr_assert(code == RH_ERROR_LOAD_FAILED || code == RH_ERROR_BAD_PLUGIN, "%s", rig_log(rig));
        cr_assert(rig_said(rig, "\nerror: ") == 1, "call %d: %s", (int)n, rig_log(rig));
        cr_assert_str_eq(test_hash(rig->host), hash, "call %d", (int)n);
    }
    cr_assert(failures > 20);
    rig_settle(rig);
    rig_await(rig, count_entries("/proc/self/fd") == descriptors);
    rig_destroy(rig);
}

Test(requests, any_call_may_fail_for_a_shared_object)
{
    const char *first = rig_compile("a", 1, COUNTS);
    rig_place(first, "one/a.so");
    rig_place(rig_reversion(first, 2), "two/a.so");
    assert_every_failure_is_harmless(WORDS("one", "two"),
                                     (LoaderOptions){.trial_program = REHULL_PROGRAM});
}

Test(requests, any_call_may_fail_for_sources)
{
    // A real compiler, some hundreds of times, would take too long. This one hands over a build
    // that was made before, as a compiler cache does.
    write_file("cache",
               "#!/bin/sh\n"
               "for word; do\n"
               "  case $last in -MF) echo \"object: cache\" > \"$word\" ;; -o) out=$word ;; esac\n"
               "  case $word in *.c) made=${word%/*}/made ;; esac\n"
               "  last=$word\n"
               "done\n"
               "case $out in *.o) echo \"$made\" > \"$out\" ;; *.so) read -r made < "
               "\"${out%.so}.o\"; exec cp \"$made\" \"$out\" ;; esac\n");
    cr_assert(chmod("cache", 0755) == 0);
    setenv("CC", "./cache", true);
    const char *first = rig_compile("a", 1, COUNTS);
    for (int version = 1; version <= 2; version++) {
        rig_place(rig_reversion(first, version), formatted("%d/made", version));
        write_file(formatted("%d/a.c", version), rig_source("a", version, ""));
        write_file(formatted("%d/compile_flags.txt", version), "-Iinclude\n");
    }
    assert_every_failure_is_harmless(WORDS("1", "2"), (LoaderOptions){0});
}

Test(requests, the_watcher_outlives_any_failure)
{
    const char *first = rig_compile("a", 1, COUNTS);
    const char *builds[] = {first,
                            rig_reversion(first, 2),
                            rig_reversion(first, 3),
                            rig_reversion(first, 4)};
    rig_place(first, "p/a.so");
    Rig *rig = rig_create_with((LoaderOptions){0});
    cr_assert(rig_start(rig, "p") && text_reserve(&rig->host->log, 1 << 16));
    bool injected = true;
    for (uint64_t n = 1, turn = 0; injected; n++) {
        text_clear(&rig->host->log);
        rig_place(builds[++turn % 4], "next");
        inject_failure(INJECT_ALL, n);
        cr_assert(renameat(AT_FDCWD, "next", AT_FDCWD, "p/a.so") == 0);
        rig_await(rig, rig_version(rig, "a") == (int)(turn % 4) + 1 || inject_count() >= n);
        injected = inject_stop();
        rig_place(builds[++turn % 4], "p/a.so");
        rig_settle(rig);
        cr_assert(rig_version(rig, "a") == (int)(turn % 4) + 1,
                  "call %d: %s",
                  (int)n,
                  rig_log(rig));
    }
    rig_destroy(rig);
}
