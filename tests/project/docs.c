// The docs' code is real, and their links lead somewhere. A C or C++ block is a whole plugin or
// program, or follows a line `<!-- from: PATH -->` and stands in that file, indentation aside.
#include "base/text.h"
#include "os/files.h"
#include "support/search.h"

#include <ctype.h>
#include <unistd.h>

TestSuite(docs, .init = scratch_enter, .fini = scratch_leave);

typedef struct Page {
    const char *root;
    const char *path; // From the root.
    size_t line;
    Text *faults;
} Page;

static void add_fault(const Page *page, const char *what)
{
    text_format(page->faults, "%s:%zu: %s\n", page->path, page->line, what);
}

static const char *take(Text *text)
{
    const char *string = formatted("%s", text_string(text));
    text_free(text);
    return string;
}

static const char *unindented(const char *line)
{
    return line + strspn(line, " \t");
}

static bool is_fence(const char *line)
{
    return strncmp(unindented(line), "```", 3) == 0;
}

// Begins and ends with a newline, so that one such text is found in another only as whole lines.
static const char *without_indentation(const char *code)
{
    Text text = {0};
    text_add(&text, "\n");
    for (const char *const *line = search_lines(code); *line; line++)
        text_format(&text, "%s\n", unindented(*line));
    return take(&text);
}

static void check_excerpt(const Page *page, const char *code, const char *origin)
{
    const char *path = formatted("%s/%s", page->root, origin);
    if (access(path, R_OK) != 0)
        add_fault(page, formatted("there is no %s", origin));
    else if (!strstr(without_indentation(read_file(path, NULL)), without_indentation(code)))
        add_fault(page, formatted("the block is not in %s", origin));
}

static void check_whole(const Page *page, const char *code, bool is_cpp)
{
    bool is_program = search_has(code, "^int main\\(");
    if (!is_program && !search_has(code, "RH_PLUGIN\\(|rh_manifest rh_plugin")) {
        add_fault(page, "the block is no whole plugin or program, and has no `from:` line");
        return;
    }
    const char *source = is_cpp ? "block.cpp" : "block.c";
    write_file(source, code);
    Outcome outcome = run_program(is_cpp ? "c++" : "cc",
                                  is_cpp ? "-std=gnu++17" : "-std=gnu17",
                                  is_program ? "-pie" : "-shared",
                                  "-fPIC",
                                  "-Wall",
                                  "-Werror",
                                  "-Wl,-z,defs",
                                  "-I" SOURCE_DIR "/sdk/include",
                                  "-I" SOURCE_DIR "/sample_plugins",
                                  source,
                                  "-L" BINARY_DIR "/lib",
                                  is_program ? "-lrehull" : "-lc",
                                  "-lm");
    if (outcome.status != 0)
        add_fault(page, formatted("the block does not compile\n%s", outcome.err));
}

// Gives the index of the closing fence.
static size_t check_block(const Page *page, const char *const *lines, size_t opening)
{
    Text text = {0};
    size_t end = opening + 1;
    for (; lines[end] && !is_fence(lines[end]); end++)
        text_format(&text, "%s\n", lines[end]);
    const char *code = take(&text);
    if (!lines[end]) {
        add_fault(page, "the block never ends");
        return end - 1;
    }
    const char *origin = opening ? search_all(lines[opening - 1], "<!-- from: (.+) -->")[0] : NULL;
    const char *language = unindented(lines[opening]) + 3;
    if (origin)
        check_excerpt(page, code, origin);
    else if (search_has(language, "^(c|cpp|c\\+\\+)$"))
        check_whole(page, code, language[1] != '\0');
    return end;
}

// A heading's anchor is its letters, digits, '_' and '-', in lower case, with '-' for each space.
static bool has_anchor(const char *path, const char *anchor)
{
    for (const char *const *title = search_all(read_file(path, NULL), "^#+ (.+)$"); *title;
         title++) {
        Text text = {0};
        for (const unsigned char *at = (const unsigned char *)*title; *at; at++) {
            if (isalnum(*at) || strchr("_- ", *at))
                text_format(&text, "%c", *at == ' ' ? '-' : tolower(*at));
        }
        if (strcmp(take(&text), anchor) == 0)
            return true;
    }
    return false;
}

static void check_link(const Page *page, const char *target)
{
    if (search_has(target, "^[a-z]+:"))
        return;
    int length = (int)strcspn(target, "#");
    int folder = (int)(path_name(page->path) - page->path);
    const char *path =
        length ? formatted("%s/%.*s%.*s", page->root, folder, page->path, length, target)
               : formatted("%s/%s", page->root, page->path);
    bool names_heading = target[length] && search_has(path, "\\.md$");
    if (access(path, F_OK) != 0 || (names_heading && !has_anchor(path, target + length + 1)))
        add_fault(page, formatted("the link to %s leads nowhere", target));
}

static void check_links(const Page *page, const char *line)
{
    Text prose = {0};
    for (bool in_code = false; *line; line++) {
        in_code ^= *line == '`';
        if (!in_code)
            text_add_bytes(&prose, line, 1);
    }
    const char *text = take(&prose);
    const char *const kinds[] = {"]\\(([^) ]+)", "^\\[[^]]+]: +([^ ]+)", " src=\"([^\"]+)", NULL};
    for (const char *const *kind = kinds; *kind; kind++) {
        for (const char *const *target = search_all(text, *kind); *target; target++)
            check_link(page, *target);
    }
}

static const char *faults_of(const char *root)
{
    Text faults = {0};
    for (const char *const *path = search_files(root, "\\.md$"); *path; path++) {
        Page page = {.root = root, .path = *path, .faults = &faults};
        const char *const *lines = search_lines(read_file(formatted("%s/%s", root, *path), NULL));
        for (size_t i = 0; lines[i]; i++) {
            page.line = i + 1;
            if (is_fence(lines[i]))
                i = check_block(&page, lines, i);
            else
                check_links(&page, lines[i]);
        }
    }
    return take(&faults);
}

Test(docs, have_real_code_and_good_links)
{
    cr_assert(search_files(SOURCE_DIR "/docs", "\\.md$")[0]);
    const char *faults = faults_of(SOURCE_DIR);
    cr_assert(!*faults, "%s", faults);
}

Test(docs, each_bad_link_is_found)
{
    write_file("README.md", "[a](docs/a.md#the-cost-of-rh_ref) [b](docs/b.md) `x[0](y)`\n");
    write_file("docs/a.md",
               "# The cost of `rh_ref`\n"
               "[up](../README.md) [here](#the-cost-of-rh_ref) [web](https://example.org/x)\n"
               "![chart](chart.svg) [there](../README.md#gone)\n"
               "```sh\n[not](a-link)\n```\n");
    cr_assert_str_eq(faults_of("."),
                     "README.md:1: the link to docs/b.md leads nowhere\n"
                     "docs/a.md:3: the link to chart.svg leads nowhere\n"
                     "docs/a.md:3: the link to ../README.md#gone leads nowhere\n");
}

Test(docs, each_bad_block_is_found)
{
    write_file("code.c", "void f(void)\n{\n    one();\n    two();\n}\n");
    write_file("README.md",
               "<!-- from: code.c -->\n```c\none();\ntwo();\n```\n"
               "<!-- from: code.c -->\n```c\ntwo();\none();\n```\n"
               "<!-- from: gone.c -->\n```c\none();\n```\n"
               "```c\nint x;\n```\n"
               "```cpp\n#include <rehull/plugin.h>\nRH_PLUGIN(\"a\", \"1.0.0\");\n```\n"
               "```c\nint missing(void);\nint main(void) { return missing(); }\n```\n");
    const char *faults = faults_of(".");
    assert_contains(
        faults,
        "README.md:7: the block is not in code.c\n"
        "README.md:12: there is no gone.c\n"
        "README.md:15: the block is no whole plugin or program, and has no `from:` line\n"
        "README.md:22: the block does not compile\n");
    cr_assert_eq(search_count(search_all(faults, "^README")), 4, "%s", faults);
}
