// Follows docs/tutorial.md and the README's first screen, with the commands and edits that they
// give.
#include "base/text.h"
#include "support/live.h"
#include "support/search.h"

#include <ctype.h>
#include <stdlib.h>

TestSuite(tutorial, .init = scratch_enter, .fini = scratch_leave);

#define SPELLS "spells/spells.c"

static const char *page; // What is left to read.

// The text of the next fenced block.
static const char *next_block(void)
{
    const char *start = strchr(strstr(page, "```"), '\n') + 1;
    const char *end = strstr(start, "```");
    page = end + 3;
    return formatted("%.*s", (int)(end - start), start);
}

static void open_page(const char *path)
{
    page = read_file(path, NULL);
    char *folder = realpath(".", NULL);
    cr_assert(folder && setenv("REHULL_SOCKET_DIR", folder, true) == 0);
    free(folder);
    cr_assert(setenv("PATH", formatted(BINARY_DIR "/bin:%s", getenv("PATH")), true) == 0);
}

static const char *run_next_block(void)
{
    return must_run("sh", "-ec", next_block());
}

static Live *start_host(const char *path)
{
    Live *host = live_spawn(REHULL_PROGRAM, "run", path);
    await_condition(run_rehull("ctl", "status").status == 0);
    return host;
}

static void stop_host(Live *host)
{
    must_run(REHULL_PROGRAM, "ctl", "quit");
    cr_assert_eq(live_wait(host), 0);
}

static const char *with_numbers_hidden(const char *text)
{
    Text hidden = {0};
    while (*text) {
        size_t digits =
            isdigit((unsigned char)text[*text == '-']) ? strspn(text, "0123456789.e-") : 0;
        text_add_bytes(&hidden, digits ? "N" : text, 1);
        text += digits ? digits : 1;
    }
    const char *result = formatted("%s", text_string(&hidden));
    text_free(&hidden);
    return result;
}

static void await_next_block(Live *host)
{
    const char *block = with_numbers_hidden(next_block());
    await_condition(strstr(with_numbers_hidden(live_log(host)), block));
}

// Runs the lines that start with "$ ", and requires the others as their output.
static void follow_next_session(void)
{
    const char *session = next_block();
    const char *shown = "";
    for (const char *const *command = search_all(session, "^\\$ (.+)$"); *command; command++) {
        Outcome outcome = run_program("sh", "-c", *command);
        shown = formatted("%s$ %s\n%s%s", shown, *command, outcome.out, outcome.err);
    }
    cr_assert_str_eq(with_numbers_hidden(shown), with_numbers_hidden(session), "%s", shown);
}

static void save_with(const char *source, const char *old, const char *new)
{
    write_file("draft", source);
    replace_in_file("draft", old, new);
    cr_assert(rename("draft", SPELLS) == 0);
}

static void save_with_first_line(const char *source, const char *line)
{
    const char *first = "    Charge *charge = rh_write";
    save_with(source, first, formatted("%s\n%s", line, first));
}

static void change_the_code(Live *host, const char *source)
{
    save_with(source, "+=", "-=");
    live_await_log(host, "reloaded");
    save_with(source, "(batch, Charge);", "(batch, Charge)");
    live_await_log(host, "error: expected");
    save_with_first_line(source, *search_all(page, "Put `([^`]+)` in"));
    live_await_log(host, "spells.c:16");
    live_await_log(host, "rolled back");
    write_file(SPELLS, source);
    live_await_log(host, "reloaded");
}

static void rewind_a_mistake(Live *host, const char *source)
{
    save_with_first_line(source, next_block());
    await_condition(run_rehull("ctl", "get", "wand").status == 1);
    follow_next_session();
    live_await_log(host, "rewound");
    live_await_log(host, "the charge is");
    write_file(SPELLS, source);
    run_next_block();
}

static void change_the_layout(Live *host, const char *source)
{
    write_file("wider", source);
    replace_in_file("wider", *search_all(source, "^(RH_COMPONENT.*)$"), next_block());
    const char *wider = read_file("wider", NULL);
    save_with(wider, "RH_MIGRATE(Charge);", "");
    await_next_block(host);
    assert_contains(run_next_block(), "\"rate\": 1.0");

    write_file(SPELLS, wider);
    await_next_block(host);
    const char *line = "charge[i].value += charge[i].rate * batch->dt;";
    save_with(wider, line, formatted("{ %s\n%s}", line, next_block()));
    assert_contains(run_next_block(), "safe: nothing would be lost");
}

Test(tutorial, works_as_the_page_says)
{
    open_page(SOURCE_DIR "/docs/tutorial.md");
    cr_assert_str_eq(next_block(), "rehull new spells\nrehull run spells\n");
    must_run(REHULL_PROGRAM, "new", "spells");
    Live *host = start_host("spells");
    const char *source = read_file(SPELLS, NULL);
    assert_contains(source, next_block());
    assert_contains(run_next_block(), "wand");

    change_the_code(host, source);
    rewind_a_mistake(host, source);
    change_the_layout(host, source);

    const char *script = read_file("spells/spells.rh", NULL);
    write_file("spells/spells.rh", formatted("%s%s", script, next_block()));
    assert_contains(run_next_block(), "1 passed, 0 failed");
    cr_assert_null(strstr(page, "```"));
    stop_host(host);
}

Test(tutorial, the_readmes_plugin_runs_and_its_value_grows)
{
    open_page(SOURCE_DIR "/README.md");
    next_block();
    write_file("mana.c", next_block());
    Live *host = start_host("mana.c");
    assert_contains(must_run(REHULL_PROGRAM, "ctl", "get", "wizard"), "mana:mana");
    await_condition(
        strcmp(must_run(REHULL_PROGRAM, "ctl", "count where mana:mana.value > 20"), "1\n") == 0);
    stop_host(host);
}
