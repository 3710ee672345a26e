// What ./dev does about missing packages. Its PATH holds a few real tools and stand-ins for the
// rest, which only note how they were called.
#include "support/search.h"

#include <sys/stat.h>
#include <unistd.h>

static void stand_in(const char *name, const char *body)
{
    const char *path = formatted("tools/%s", name);
    write_file(path, formatted("#!/bin/sh\necho \"%s $*\" >>\"$CALLS\"\n%s\n", name, body));
    cr_assert(chmod(path, 0755) == 0);
}

// A machine that has all that `./dev run` needs but Jansson and ninja.
static void enter_machine(void)
{
    scratch_enter();
    write_file("calls", "");
    stand_in("cc", "");
    stand_in("cmake", "");
    stand_in("pkg-config", "[ \"$2\" != jansson ]");
    stand_in("id", "echo 0");
    const char *const real[] =
        {"bash", "env", "dirname", "readlink", "realpath", "nproc", "grep", "sed", "cat", NULL};
    for (const char *const *name = real; *name; name++) {
        const char *path = search_lines(must_run("sh", "-c", "command -v \"$0\"", *name))[0];
        cr_assert(symlink(path, formatted("tools/%s", *name)) == 0);
    }
    write_file("a checkout/dev", read_file(SOURCE_DIR "/dev", NULL));
    write_file("a checkout/sample_plugins/a.c", "");
    write_file("a checkout/build/bin/rehull", "#!/bin/sh\nprintf '<%s>' \"$@\"\nexit 7\n");
    cr_assert(chmod("a checkout/build/bin/rehull", 0755) == 0);
}

TestSuite(dev, .init = enter_machine, .fini = scratch_leave);

static const char *setting(const char *name, const char *file)
{
    char folder[4096];
    cr_assert(getcwd(folder, sizeof folder));
    return formatted("%s=%s/%s", name, folder, file);
}

#define run_dev(...)                       \
    run_program("env",                     \
                "-i",                      \
                setting("PATH", "tools"),  \
                setting("CALLS", "calls"), \
                "bash",                    \
                "a checkout/dev",          \
                __VA_ARGS__)

static void need_debian(void)
{
    if (run_program("grep", "-qx", "ID=debian", "/etc/os-release").status != 0)
        cr_skip_test("this is not Debian");
}

Test(dev, installs_only_what_is_missing_and_says_so)
{
    need_debian();
    stand_in("apt-get", "");
    Outcome outcome = run_dev("run");
    assert_contains(outcome.err, "installing ninja-build libjansson-dev\n");
    assert_contains(read_file("calls", NULL),
                    "apt-get update\n"
                    "apt-get install --yes --no-install-recommends ninja-build libjansson-dev\n");
    cr_assert_eq(outcome.status, 7, "%s", outcome.err);
}

Test(dev, installs_through_sudo_when_not_root)
{
    need_debian();
    stand_in("apt-get", "");
    stand_in("id", "echo 1000");
    Outcome outcome = run_dev("run");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "as root, run: apt-get install ninja-build libjansson-dev\n");

    stand_in("sudo", "");
    cr_assert_eq(run_dev("run").status, 7);
    assert_contains(read_file("calls", NULL), "sudo apt-get update\nsudo env ");
}

Test(dev, shows_why_an_installation_failed)
{
    need_debian();
    stand_in("apt-get", "echo 'E: no route'; exit 100");
    Outcome outcome = run_dev("run");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "E: no route\ndev: could not install ninja-build libjansson-dev");
}

Test(dev, lists_the_packages_where_there_is_no_apt)
{
    Outcome outcome = run_dev("run");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "try again: ninja-build libjansson-dev\n");
}

Test(dev, run_passes_its_arguments_and_status_on_from_any_folder)
{
    stand_in("ninja", "");
    stand_in("pkg-config", "");
    stand_in("apt-get", "");
    Outcome outcome = run_dev("run", "--save", "my world", "--ticks", "3");
    cr_assert_str_eq(outcome.out, "<run><a checkout/sample_plugins><--save><my world><--ticks><3>");
    cr_assert_eq(outcome.status, 7);
    cr_assert(!strstr(read_file("calls", NULL), "apt-get"));
}

Test(dev, refuses_an_unknown_verb)
{
    Outcome outcome = run_dev("tset");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "no verb 'tset'\nUsage:");
}
