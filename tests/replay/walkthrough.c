// Follows "Finding a bug" in docs/replay.md, and requires the outputs that the page shows.
#include "support/live.h"
#include "support/search.h"

TestSuite(walkthrough, .init = scratch_enter, .fini = scratch_leave);

// The text of the next fenced block.
static const char *next_block(const char **page)
{
    const char *start = strchr(strstr(*page, "```"), '\n') + 1;
    const char *end = strstr(start, "```");
    *page = end + 3;
    return formatted("%.*s", (int)(end - start), start);
}

Test(walkthrough, the_potion_bug_is_found_as_the_page_says)
{
    const char *page = read_file(SOURCE_DIR "/docs/replay.md", NULL);
    write_file("camp.c", next_block(&page));
    Live *host = live_start("--paused", "--no-watch", "camp.c");
    for (const char *const *line = search_lines(next_block(&page)); *line; line++)
        live_do(host, "%s", *line);
    const char *blame =
        must_run(REHULL_PROGRAM, "ctl", "--socket", live_socket(host), "blame hero");
    cr_assert_str_eq(blame, next_block(&page), "%s", blame);

    live_do(host, "record potion.replay");
    replace_in_file("camp.c",
                    "if (health->points < 100)\n        health->points += event->amount;",
                    *search_all(page, "those two lines to `([^`]+)`"));
    cr_assert_str_eq(next_block(&page), "rehull replay potion.replay camp.c\n");
    Outcome outcome = run_rehull("replay", "potion.replay", "camp.c");
    cr_assert_eq(outcome.status, 1);
    assert_contains(formatted("%s%s", outcome.out, outcome.err), next_block(&page));

    live_do(host, "load camp.c");
    live_do(host, "rewind tick 130");
    live_do(host, "expect hero camp:health {\"points\": 98}");
    live_quit(host);
}
