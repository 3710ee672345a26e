// The man page and the bash completion keep up with the program's own --help.
#include "base/text.h"
#include "support/search.h"

TestSuite(manual, .init = scratch_enter, .fini = scratch_leave);

#define MAN_PAGE SOURCE_DIR "/sdk/shell/rehull.1.in"

static const char *const *verbs(void)
{
    const char *const *found = search_all(must_run(REHULL_PROGRAM, "--help"), "^  ([a-z]+) ");
    cr_assert_geq(search_count(found), 7);
    return found;
}

// Of a verb, or with NULL of the program.
static const char *const *options_of(const char *verb)
{
    const char *help = must_run(REHULL_PROGRAM, "help", verb);
    Text lines = {0};
    for (const char *const *line = search_lines(help); *line; line++) {
        if (search_has(*line, "^ {1,6}(-., )?--"))
            text_format(&lines, "%s\n", search_all(*line, "--[a-z-]+")[0]);
    }
    const char *const *found = search_lines(text_string(&lines));
    cr_assert(found[0], "%s", help);
    text_free(&lines);
    return found;
}

// What bash would offer for the last of the words, one a line.
#define completions(...)                                                          \
    must_run("bash",                                                              \
             "-c",                                                                \
             "source \"$0\"; COMP_WORDS=(rehull \"$@\"); COMP_CWORD=$#; _rehull;" \
             "printf '%s\\n' \"${COMPREPLY[@]}\"",                                \
             SOURCE_DIR "/sdk/shell/rehull.bash",                                 \
             __VA_ARGS__)

// The lines under a heading, up to the next.
static const char *section(const char *page, const char *heading)
{
    const char *start = strstr(page, heading);
    cr_assert(start, "the man page has no \"%s\"", heading);
    const char *end = start + 1 + strcspn(start + 1, "\n");
    while (*end && (end[1] == '\n' || strncmp(end + 1, "    ", 4) == 0))
        end += 1 + strcspn(end + 1, "\n");
    return formatted("%.*s", (int)(end - start), start);
}

Test(manual, the_man_page_has_every_verb_and_its_options)
{
    Outcome page = run_program("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", MAN_PAGE);
    cr_assert(page.status == 0 && !*page.err, "%s", page.err);
    const char *common = section(page.out, "\nOPTIONS\n");
    for (const char *const *option = options_of(NULL); *option; option++)
        assert_contains(common, *option);
    for (const char *const *verb = verbs(); *verb; verb++) {
        const char *own = section(page.out, formatted("\n   rehull %s ", *verb));
        for (const char *const *option = options_of(*verb); *option; option++)
            cr_expect(strstr(own, *option) || strstr(common, *option), "%s %s", *verb, *option);
    }
}

Test(manual, completion_offers_every_verb_and_exactly_its_options)
{
    for (const char *const *option = options_of(NULL); *option; option++)
        assert_contains(completions("--"), formatted("%s\n", *option));
    for (const char *const *verb = verbs(); *verb; verb++) {
        assert_contains(completions(""), formatted("%s\n", *verb));
        const char *offered = completions(*verb, "--");
        const char *const *options = options_of(*verb);
        cr_expect_eq(search_count(search_lines(offered)), search_count(options), "%s", *verb);
        for (; *options; options++)
            assert_contains(offered, formatted("%s\n", *options));
    }
}

Test(manual, completion_knows_values_and_leaves_files_to_bash)
{
    cr_assert_str_eq(completions("run", "--on-layout-change", "m"), "migrate\n");
    cr_assert_str_eq(completions("check", "--on-layout-change", "=", "r"), "refuse\n");
    cr_assert_str_eq(completions("ctl", "--socket", "a.sock", "roll"), "rollback\n");
    cr_assert_str_eq(completions("ctl", "load", "s"), "\n");
    cr_assert_str_eq(completions("run", "--save", "-"), "\n");
}
