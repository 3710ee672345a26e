// A host's private folder, under the cleaners of temporary files.
#include "os/files.h"
#include "support/live.h"
#include "support/search.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(cleaners, .init = scratch_enter, .fini = scratch_leave);

static const char *use_own_tmpdir(void)
{
    const char *folder = formatted("%s/temporary", (char *)keep_memory(getcwd(NULL, 0)));
    cr_assert(mkdir(folder, S_IRWXU) == 0);
    setenv("TMPDIR", folder, true);
    return folder;
}

static const char *build_version(const char *name, const char *version)
{
    return compile_plugin(name, formatted("RH_PLUGIN(\"p\", \"%s\");", version));
}

Test(cleaners, loads_and_rollbacks_work_after_the_folder_is_removed)
{
    const char *first = build_version("first", "1.0.0");
    const char *second = build_version("second", "2.0.0");
    const char *folder = use_own_tmpdir();
    Live *host = live_start("--paused", "--no-watch", first);
    live_do(host, "load %s", second);
    cr_assert(unlink(first) == 0);
    folder_remove(folder);
    live_do(host, "rollback p");
    assert_contains(live_do(host, "plugins"), "\"version\":\"1.0.0\"");
    folder_remove(folder);
    live_do(host, "load second.c");
    assert_contains(live_do(host, "plugins"), "\"version\":\"2.0.0\"");
    live_quit(host);
    cr_assert(rmdir(folder) == 0, "the new folder was left behind");
}

Test(cleaners, systemd_tmpfiles_leaves_the_folder_alone)
{
    if (run_program("sh", "-c", "command -v systemd-tmpfiles").status)
        cr_skip_test("systemd-tmpfiles is not installed");
    const char *plugin = build_version("first", "1.0.0");
    const char *folder = use_own_tmpdir();
    Live *host = live_start("--paused", "--no-watch", plugin);
    write_file("temporary/old/litter.so", "");
    size_t before = search_count(search_files(folder, "\\.so$"));
    cr_assert_gt(before, 1);
    // An age of zero takes everything.
    Outcome cleaned = run_arguments(formatted("e \"%s\" - - - 0\n", folder),
                                    WORDS("systemd-tmpfiles", "--clean", "-"));
    cr_assert_eq(cleaned.status, 0, "%s", cleaned.err);
    cr_assert_eq(search_count(search_files(folder, "\\.so$")), before - 1);
    live_quit(host);
}
