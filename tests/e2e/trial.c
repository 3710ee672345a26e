// Trial loads, through the real program.
#include "image/trial.h"

#include "base/array.h"
#include "os/clock.h"
#include "os/process.h"
#include "support/inject.h"
#include "support/scratch.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define PRELUDE                                                                          \
    "RH_PLUGIN(\"p\", \"1.0.0\");\n#include <assert.h>\n#include <pthread.h>\n#include " \
    "<stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"

TestSuite(trial, .init = scratch_enter, .fini = scratch_leave);

static const TrialOptions patient = {REHULL_PROGRAM, 120 * SECOND, NO_CANCEL};

static Build *copy_of(const char *file)
{
    Diag diag;
    Copies *copies = copies_create(&diag);
    cr_assert(copies, "%s", diag.message);
    Build *build = build_create(copies, (BuildSource){.file = file, .origin = "mine.c"}, &diag);
    copies_release(copies);
    cr_assert(build, "%s", diag.message);
    return build;
}

static const char *outcome_of(const char *file, TrialOptions options)
{
    Build *build = copy_of(file);
    Diag diag;
    bool passed = trial_run(build, options, &diag);
    build_release(build);
    cr_assert(passed || !strstr(diag.message, "rehull-copies"), "%s", diag.message);
    return passed ? "passed" : formatted("%s: %s", error_name(diag.code), diag.message);
}

static const char *compile_hook(const char *kind, const char *body)
{
    return compile_plugin(
        "p",
        formatted(PRELUDE "__attribute__((%s)) static void f(void) { %s }", kind, body));
}

Test(trial, says_what_a_constructor_or_destructor_did)
{
    static const char *const cases[][3] = {
        {"constructor", "puts(\"hello\"); fflush(stdout); close(1);", "passed"},
        {"constructor", "for (int i = 0; i < 99999; i++) fputs(\"chatter\", stderr);", "passed"},
        {"constructor",
         "pthread_t t; pthread_create(&t, 0, (void *(*)(void *))pause, 0);",
         "passed"},
        {"constructor",
         "*(volatile int *)8 = 1;",
         "bad_plugin: mine.c: in a trial load, a constructor crashed with SIGSEGV"},
        {"constructor", "assert(!\"ready\");", "Assertion `!\"ready\"' failed"},
        {"constructor", "exit(0);", "a constructor exited with status 0"},
        {"destructor", "abort();", "a destructor crashed with SIGABRT"},
        {"constructor",
         "void absent(void); absent();",
         "bad_plugin: mine.c: it does not load: undefined symbol: absent"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(outcome_of(compile_hook(cases[i][0], cases[i][1]), patient), cases[i][2]);
}

Test(trial, names_a_missing_library)
{
    compile_plugin("libgone", "");
    const char *file =
        compile_plugin("p", PRELUDE, "-Wl,--no-as-needed", "-L.", "-lgone", "-Wl,-rpath,$ORIGIN");
    cr_assert_str_eq(outcome_of(file, patient), "passed");
    write_file("libgone.so", "spoilt");
    assert_contains(outcome_of(file, patient), "/libgone.so: file too short");
    cr_assert(unlink("libgone.so") == 0);
    assert_contains(outcome_of(file, patient),
                    "mine.c: a library that it needs is missing: libgone.so");
}

Test(trial, ends_a_hang_by_timeout_or_by_cancelling)
{
    const char *file = compile_hook("constructor", "for (;;) pause();");
    // On a busy machine, the process may not even have begun by then.
    TrialOptions options = {REHULL_PROGRAM, 100 * MILLISECOND, NO_CANCEL};
    const char *outcome;
    while (strstr(outcome = outcome_of(file, options), "did not begin") &&
           options.timeout < patient.timeout)
        options.timeout *= 2;
    assert_contains(outcome, "bad_plugin: mine.c: in a trial load, a constructor hung");

    options = patient;
    options.cancel = eventfd(1, EFD_CLOEXEC);
    assert_contains(outcome_of(file, options), "cancelled: ");
}

Test(trial, a_wrong_program_is_not_the_plugins_fault)
{
    const char *file = compile_plugin("p", PRELUDE);
    TrialOptions options = patient;
    options.program = "true";
    assert_contains(outcome_of(file, options), "io: mine.c: `true trial-load` did not begin");
    options.program = "./absent";
    assert_contains(outcome_of(file, options), "io: mine.c: cannot run a trial load");
}

Test(trial, no_failure_of_the_host_passes_or_blames_a_build)
{
    Build *build = copy_of(compile_hook("constructor", "exit(0);"));
    for (uint64_t n = 1;; n++) {
        Diag diag;
        inject_failure(INJECT_ALL, n);
        bool passed = trial_run(build, patient, &diag);
        bool was_spoilt = inject_stop();
        cr_assert(!passed);
        if (diag.code == RH_ERROR_BAD_PLUGIN || !was_spoilt)
            assert_contains(diag.message, "exited with status 0");
        if (!was_spoilt)
            break;
    }
    build_release(build);
}
