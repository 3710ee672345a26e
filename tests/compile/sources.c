#include "compile/sources.h"

#include "compile/source_scan.h"
#include "os/files.h"
#include "support/inject.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(sources, .init = scratch_enter, .fini = scratch_leave);

#define PLUGIN(name) "RH_PLUGIN(\"" name "\", \"1.0.0\");\n"

// Each origin from the scratch folder, with the names of its sources if there are several.
static const char *describe(const Recipes *recipes)
{
    char *here = getcwd(NULL, 0);
    const char *text = "";
    for (uint32_t i = 0; i < recipes->list.count; i++) {
        const Recipe *recipe = &recipes->list.items[i];
        text = formatted("%s%s%s", text, i ? " " : "", recipe->origin + strlen(here) + 1);
        for (uint32_t k = 0; recipe->source_count > 1 && k < recipe->source_count; k++)
            text = formatted("%s%s%s", text, k ? "+" : "=", path_name(recipe->sources[k]));
    }
    free(here);
    return text;
}

static const char *find(const char *path, SourceMemory *memory)
{
    Recipes recipes = {0};
    Diag diag;
    cr_assert(sources_find(path, memory, &recipes, &diag), "%s", diag.message);
    const char *text = describe(&recipes);
    recipes_free(&recipes);
    return text;
}

static const char *refusal(const char *path)
{
    Recipes recipes = {0};
    Diag diag;
    cr_assert_not(sources_find(path, NULL, &recipes, &diag));
    cr_assert(diag.code == RH_ERROR_BAD_PLUGIN);
    recipes_free(&recipes);
    return formatted("%s", diag.message);
}

Test(sources, finds_the_statement_only_in_code)
{
    static const struct {
        const char *text;
        bool found;
    } cases[] = {
        {"RH_PLUGIN(\"a\", \"1\");", true},
        {"\xef\xbb\xbfRH_PLUGIN /* c */\r\n (\r\n\"a\", \"1\");", true},
        {"char c = '\"'; int n = 1'000; RH_PLUGIN(NAME, V);", true},
        {"char *s = \"\\\\\"; RH_PLUGIN(N, V);", true},
        {"char *s = \"/*\"; RH_PLUGIN(N, V); /* */", true},
        {"#error don't\nRH_PLUGIN(N, V);", true},
        {"#if 0\n#if 1\n#endif\n#else\nRH_PLUGIN(N, V);\n#endif", true},
        {"#if 0 || X\nRH_PLUGIN(N, V);\n#endif", true},
        {"auto s = R\"x(\")\" /* )x\"; RH_PLUGIN(N, V);", true},
        {"// RH_PLUGIN(N, V);", false},
        {"// a \\\r\nRH_PLUGIN(N, V);", false},
        {"/*\nRH_PLUGIN(N, V);\n*/", false},
        {"/* never closed RH_PLUGIN(N, V);", false},
        {"char *s = \"\\\" RH_PLUGIN(N, V)\";", false},
        {"auto s = R\"(\nRH_PLUGIN(N, V);\n)\";", false},
        {"MY_RH_PLUGIN(N); RH_PLUGINS(N); int RH_PLUGIN;", false},
        {"#ifdef RH_PLUGIN\n#define X \\\n RH_PLUGIN(N, V)\n#endif", false},
        {"#if 0 // off\n#ifdef X\n#else\n#endif\nRH_PLUGIN(N, V);\n#endif", false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        size_t length = strlen(cases[i].text);
        cr_assert((source_scan(cases[i].text, length) != 0) == cases[i].found, "%s", cases[i].text);
        // A sanitizer sees any read past the end of a cut text.
        for (size_t cut = 1; cut < length; cut++) {
            char *start = malloc(cut);
            source_scan(memcpy(start, cases[i].text, cut), cut);
            free(start);
        }
    }
}

static void write_tree(void)
{
    write_file("p/b.cpp", PLUGIN("b"));
    write_file("p/a.c", PLUGIN("a"));
    write_file("p/unused.c", "// " PLUGIN("c"));
    write_file("p/z.so", "");
    write_file("p/one/main.c", PLUGIN("one"));
    write_file("p/one/helper.cc", "");
    write_file("p/one/one.h", "");
    write_file("p/none/helper.c", "");
    write_file("p/one/deeper/deep.c", PLUGIN("deep"));
}

#define TREE "p/a.c p/b.cpp p/one/main.c=helper.cc+main.c p/z.so"

Test(sources, judges_each_folder_alone)
{
    write_tree();
    cr_assert_str_eq(find("p", NULL), TREE);
    cr_assert_str_eq(find("./p/one/", NULL), "p/one/deeper/deep.c p/one/main.c=helper.cc+main.c");
    cr_assert_str_eq(find("p/none", NULL), "");
    cr_assert_str_eq(find("p/unused.c", NULL), "p/unused.c");
    cr_assert_str_eq(find("p/one/one.h", NULL), "p/one/one.h");
}

Test(sources, skips_what_tools_leave_behind)
{
    write_tree();
    const char *litter[] = {"one/main.c~",
                            "one/.#main.c",
                            "one/#main.c#",
                            "one/.main.c.swp",
                            "one/main.c.orig",
                            "one/flycheck_main.c",
                            "one/main_flymake.c",
                            ".git/x.c",
                            "build/x.c",
                            "z.so.tmp"};
    for (size_t i = 0; i < LENGTH(litter); i++)
        write_file(formatted("p/%s", litter[i]), PLUGIN("litter"));
    write_file("p/build/CMakeCache.txt", "");
    cr_assert(mkfifo("p/one/pipe.c", 0666) == 0 && symlink("nowhere", "p/dangling.so") == 0);
    cr_assert_str_eq(find("p", NULL), TREE);
    cr_assert_str_eq(find("p/build", NULL), "p/build/x.c");
}

Test(sources, follows_links)
{
    write_file("elsewhere/a.c", PLUGIN("a"));
    write_file("p/readme", "");
    cr_assert(symlink("../elsewhere", "p/sub") == 0 && symlink("../elsewhere/a.c", "p/b.c") == 0);
    cr_assert_str_eq(find("p", NULL), "p/b.c p/sub/a.c");
}

Test(sources, a_half_saved_source_regroups_nothing)
{
    write_tree();
    SourceMemory *memory = source_memory_create();
    cr_assert_str_eq(find("p", memory), TREE);
    write_file("p/a.c", "");
    write_file("p/one/main.c", "#include <reh");
    source_memory_prune(memory);
    cr_assert_str_eq(find("p", memory), TREE);
    cr_assert(unlink("p/a.c") == 0);
    cr_assert_str_eq(find("p", memory), "p/b.cpp p/one/main.c=helper.cc+main.c p/z.so");
    cr_assert_str_eq(find("p", NULL), "p/b.cpp=b.cpp+unused.c p/z.so");
    source_memory_destroy(memory);
}

Test(sources, the_statement_may_move_to_another_source)
{
    write_file("p/a.c", PLUGIN("a"));
    write_file("p/b.c", "");
    SourceMemory *memory = source_memory_create();
    cr_assert_str_eq(find("p", memory), "p/a.c=a.c+b.c");
    write_file("p/b.c", PLUGIN("a"));
    cr_assert_str_eq(find("p", memory), "p/a.c p/b.c");
    write_file("p/a.c", "");
    cr_assert_str_eq(find("p", memory), "p/b.c=a.c+b.c");
    source_memory_destroy(memory);
}

Test(sources, refuses_what_is_no_file)
{
    assert_contains(refusal("missing"), "missing: No such file");
    assert_contains(refusal(""), "No such file");
    cr_assert(mkfifo("pipe.c", 0666) == 0);
    assert_contains(refusal("pipe.c"), "pipe.c: not a regular file");
}

Test(sources, a_source_too_large_to_search_is_left_to_the_compiler)
{
    write_file("p/huge.c", "");
    cr_assert(truncate("p/huge.c", MAX_SOURCE_SIZE + 1) == 0);
    cr_assert_str_eq(find("p", NULL), "p/huge.c");
}

Test(sources, refuses_a_folder_of_too_many)
{
    // Links are quicker to make than files, but a file can have only so many.
    write_file("p/0", "");
    write_file("p/1", "");
    for (int i = 0; i <= MAX_FOLDER_ENTRIES; i++)
        cr_assert(link(i % 2 ? "p/0" : "p/1", formatted("p/%d.so", i)) == 0);
    assert_contains(refusal("p"), "more than 65536");
}

Test(sources, a_failure_never_gives_a_shorter_list)
{
    write_tree();
    for (uint64_t n = 1;; n++) {
        Recipes recipes = {0};
        Diag diag;
        inject_failure(INJECT_ALL, n);
        bool done = sources_find("p", NULL, &recipes, &diag);
        bool injected = inject_stop();
        cr_assert(done != injected, "call %d", (int)n);
        cr_assert_str_eq(describe(&recipes), done ? TREE : "");
        recipes_free(&recipes);
        if (!injected)
            break;
    }
}
