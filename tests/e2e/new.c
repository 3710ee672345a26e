#include "support/live.h"
#include "support/search.h"

#include <unistd.h>

TestSuite(new_plugin, .init = scratch_enter, .fini = scratch_leave);

Test(new_plugin, runs_shows_signs_of_life_and_takes_an_edit)
{
    assert_contains(must_run(REHULL_PROGRAM, "new", "spells"), "rehull run spells");
    Live *host = live_start("spells");
    live_await_log(host, "the charge is");
    replace_in_file("spells/spells.c", "the charge is", "it has grown to");
    live_await_log(host, "it has grown to");
    live_quit(host);
    cr_assert(!strstr(live_log(host), "warning"), "%s", live_log(host));
}

Test(new_plugin, passes_its_own_script_whatever_its_name)
{
    const char *const names[] = {"spells", "3d-fx", "test", formatted("%064d", 0), NULL};
    for (const char *const *name = names; *name; name++) {
        must_run(REHULL_PROGRAM, "new", *name);
        must_run(REHULL_PROGRAM, "test", formatted("%s/%s.rh", *name, *name));
    }
    replace_in_file("spells/spells.c", "+=", "-=");
    cr_assert_eq(run_rehull("test", "spells/spells.rh").status, 1);
}

Test(new_plugin, shows_clangd_the_sdk)
{
    skip_under_sanitizers();
    must_run(REHULL_PROGRAM, "new", "spells");
    // It checks what an editor would underline, and then tries its refactorings on the given lines.
    must_run("clangd", "--check=spells/spells.c", "--check-lines=1");
    cr_assert(unlink("spells/compile_flags.txt") == 0);
    if (access("/usr/include/rehull", F_OK) != 0 && access("/usr/local/include/rehull", F_OK) != 0)
        cr_assert_neq(run_program("clangd", "--check=spells/spells.c", "--check-lines=1").status,
                      0);
}

Test(new_plugin, takes_a_path_and_answers_in_json)
{
    write_file("my game/other.c", "");
    const char *answer = must_run(REHULL_PROGRAM, "new", "--json", "my game/spells/");
    cr_assert_str_eq(answer, "{\"name\": \"spells\", \"folder\": \"my game/spells\"}\n");
    assert_contains(read_file("my game/spells/spells.c", NULL), "RH_PLUGIN(\"spells\"");
    cr_assert_eq(search_count(search_files("my game/spells", ".")), 4);
}

Test(new_plugin, refuses_a_bad_name)
{
    const char *const names[] =
        {"Spells", "a b", "a\"b", "", ".", "/", "tag", "\033[2J", formatted("%065d", 0), NULL};
    for (const char *const *name = names; *name; name++) {
        Outcome outcome = run_rehull("new", *name);
        cr_assert_eq(outcome.status, 2, "%s", *name);
        cr_assert(strstr(outcome.err, "plugin") && !strchr(outcome.err, '\033'), "%s", outcome.err);
    }
    cr_assert_str_eq(must_run("ls", "-A"), "");
}

Test(new_plugin, leaves_what_exists_alone)
{
    write_file("spells/spells.c", "mine");
    Outcome outcome = run_rehull("new", "spells");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "spells already exists");
    cr_assert_str_eq(read_file("spells/spells.c", NULL), "mine");
    assert_contains(run_rehull("new", "nowhere/spells").err, "cannot make nowhere/spells");
}

Test(new_plugin, leaves_nothing_when_it_cannot_write)
{
    const char *limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" new spells";
    Outcome outcome = run_program("sh", "-c", limited, REHULL_PROGRAM);
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "cannot write spells/spells.c");
    cr_assert_str_eq(must_run("ls", "-A"), "");
}
