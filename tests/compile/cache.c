// What is compiled again, and what is not. Each build has a compiler object of its own, as each
// start of a host does, unless a test keeps one. The sources are plain C, which compiles quickly.
#include "compile/cache.h"

#include "compile/compiler.h"
#include "os/files.h"
#include "support/inject.h"
#include "support/search.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define ANSWER(expression) \
    "__attribute__((visibility(\"default\"))) int answer(void) { return " expression "; }\n"
#define MARKED "#define RH_PLUGIN(name)\nRH_PLUGIN(p)\n"

static Compiler *kept_compiler;

// It notes each compile and link, and then runs the file "after" if there is one.
static void write_compiler(const char *flags)
{
    write_file(
        "spy",
        formatted(
            "#!/bin/sh\n[ ! -e broken ] || exit\n"
            "cc %s \"$@\" || exit\n"
            "case \"$*\" in\n"
            "*' -c '*) for word; do case $word in *.c) echo \"${word##*/}\" >> runs ;; esac; done\n"
            "  if [ -e after ]; then . ./after; fi ;;\n"
            "*' -shared '*) echo link >> runs ;;\n"
            "esac\n",
            flags));
    cr_assert(chmod("spy", 0755) == 0);
}

static void enter(void)
{
    scratch_enter();
    setenv("XDG_CACHE_HOME", keep_memory(path_absolute("home/cache")), true);
    unsetenv("REHULL_CACHE_MB");
    setenv("CC", "./spy", true);
    write_compiler("");
}

TestSuite(cache, .init = enter, .fini = scratch_leave);

typedef struct Result {
    bool done;
    int answer;
    const char *runs; // Sorted.
    const char *messages;
    const char *trouble;
} Result;

static Result build(void)
{
    write_file("runs", "");
    Diag diag;
    Recipes recipes = {0};
    cr_assert(sources_find("game/p", NULL, &recipes, &diag) && recipes.list.count == 1);
    Compiler *compiler = kept_compiler ? kept_compiler : compiler_create(&(CompilerOptions){0});
    Compilation compilation;
    Result result = {
        .done =
            compiler_build(compiler, recipes.list.items, "out.so", NO_CANCEL, &compilation, &diag),
        .runs = must_run("sh", "-c", "echo $(sort runs)"),
    };
    result.messages = formatted("%s", text_string(&compilation.messages));
    result.trouble = formatted("%s", text_string(&compilation.cache_trouble));
    if (result.done) {
        void *handle = dlopen("./out.so", RTLD_NOW);
        cr_assert(handle, "%s", dlerror());
        result.answer = ((int (*)(void))dlsym(handle, "answer"))();
        dlclose(handle);
    }
    compilation_free(&compilation);
    if (!kept_compiler)
        compiler_destroy(compiler);
    recipes_free(&recipes);
    return result;
}

#define assert_build(expected, expected_runs)                                 \
    do {                                                                      \
        Result result_ = build();                                             \
        cr_assert(result_.done, "%s", result_.messages);                      \
        cr_assert_eq(result_.answer, expected, "it gave %d", result_.answer); \
        cr_assert_str_eq(result_.runs, expected_runs "\n");                   \
    } while (0)

// The answer is N + 10, and only a.c reads N's header.
static void write_plugin(void)
{
    write_file("game/n.h", "#define N 1\n");
    write_file("game/p/a.c", MARKED "#include \"n.h\"\nextern int b;\n" ANSWER("N + b"));
    write_file("game/p/b.c", "#include <stdio.h>\nint b = 10;\n");
}

static void build_plugin(void)
{
    write_plugin();
    assert_build(11, "a.c b.c link");
}

static const char *const *entries(void)
{
    return search_files("home/cache/rehull", ".");
}

Test(cache, only_what_changed_is_compiled_and_nothing_if_nothing_did)
{
    build_plugin();
    size_t size;
    const char *first = read_file("out.so", &size);
    must_run("touch", "game/n.h", "game/p/a.c");
    assert_build(11, "");
    cr_assert(memcmp(read_file("out.so", NULL), first, size) == 0);
    write_file("game/p/b.c", "int b = 20;\n");
    assert_build(21, "b.c link");
    write_file("game/n.h", "#define N 2\n");
    assert_build(22, "a.c link");
    write_file("game/p/c.c", "int c;\n");
    assert_build(22, "c.c link");
    cr_assert(unlink("game/p/c.c") == 0);
    assert_build(22, "");
    cr_assert(unlink("game/n.h") == 0);
    cr_assert_not(build().done);
}

Test(cache, a_header_that_appears_before_another_is_used)
{
    write_file("game/p/compile_flags.txt", "-I../early\n-I../late\n");
    write_file("game/late/deep/m.h", "#define M 1\n");
    write_file("game/p/a.c",
               MARKED
               "#include \"deep/m.h\"\n#include <iso646.h>\n#ifndef S\n#define S 0\n#endif\n"
               "#if __has_include(\"maybe.h\")\n#define H 100\n#else\n#define H 0\n#endif\n" ANSWER(
                   "M + S + H"));
    assert_build(1, "a.c link");
    write_file("game/early/deep/m.h", "#define M 2\n");
    assert_build(2, "a.c link");
    write_file("game/p/deep/m.h", "#define M 3\n");
    assert_build(3, "a.c link");
    write_file("game/early/iso646.h", "#define S 10\n");
    assert_build(13, "a.c link");
    write_file("game/maybe.h", "");
    assert_build(113, "a.c link");
    cr_assert(unlink("game/p/deep/m.h") == 0 && unlink("game/maybe.h") == 0);
    assert_build(12, "a.c link");
}

Test(cache, a_system_header_or_the_include_path_may_change)
{
    write_file("one/s.h", "#define S 1\n");
    write_file("two/s.h", "#define S 2\n");
    write_file("game/p/a.c", MARKED "#include <s.h>\n" ANSWER("S"));
    setenv("C_INCLUDE_PATH", "one", true);
    assert_build(1, "a.c link");
    write_file("one/s.h", "#define S 3\n");
    assert_build(3, "a.c link");
    setenv("C_INCLUDE_PATH", "two:one", true);
    assert_build(2, "a.c link");
}

Test(cache, changed_flags_and_libraries_count)
{
    write_file("game/p/a.c",
               MARKED "extern int lib __attribute__((weak));\n" ANSWER("F + (&lib ? lib : 0)"));
    write_file("game/p/compile_flags.txt", "-DF=1\n");
    assert_build(1, "a.c link");
    write_file("game/p/compile_flags.txt", "-DF=2\n");
    assert_build(2, "a.c link");
    write_file("game/p/compile_flags.txt", "-DF=2\n-Wl,-u,lib\n-L../..\n-lnumber\n");
    must_run("sh", "-c", "echo 'int lib = 10;' | cc -fPIC -c -xc - -o l.o && ar r libnumber.a l.o");
    assert_build(12, "link");
    must_run("sh", "-c", "echo 'int lib = 20;' | cc -fPIC -c -xc - -o l.o && ar r libnumber.a l.o");
    assert_build(22, "link");
}

Test(cache, what_reads_files_that_the_compiler_does_not_list_is_not_cached)
{
    write_file("game/p/a.c",
               MARKED "__asm__(\".data; byte: .incbin \\\"blob\\\"; .text\");\n"
                      "extern __attribute__((visibility(\"hidden\"))) char byte;\n" ANSWER("byte"));
    write_file("blob", "\1");
    assert_build(1, "a.c link");
    write_file("blob", "\2");
    assert_build(2, "a.c link");

    write_file("game/p/a.c", MARKED ANSWER("F"));
    write_file("game/p/compile_flags.txt", "@more\n");
    write_file("game/p/more", "-DF=3");
    assert_build(3, "a.c link");
    write_file("game/p/more", "-DF=4");
    assert_build(4, "a.c link");
}

Test(cache, an_upgraded_compiler_compiles_again_even_in_a_running_host)
{
    write_file("game/p/a.c", MARKED ANSWER("V"));
    write_compiler("-DV=1");
    assert_build(1, "a.c link");
    write_compiler("-DV=2");
    kept_compiler = compiler_create(&(CompilerOptions){0});
    assert_build(2, "a.c link");
    write_compiler("-DV=3");
    assert_build(3, "a.c link");

    // Here the program that $CC names stays as it is, and the one that it runs changes.
    const char *format = "#!/bin/sh\nexec '%s' \"$@\" -DV=%d\n";
    const char *real = must_run("sh", "-c", "printf %s $(gcc -print-prog-name=cc1)");
    write_file("bin/cc1", formatted(format, real, 4));
    cr_assert(chmod("bin/cc1", 0755) == 0);
    cr_assert(symlink(keep_memory(path_absolute("bin")), "tools") == 0);
    write_compiler("-B/proc/self/cwd/tools/");
    assert_build(4, "a.c link");
    write_file("bin/cc1", formatted(format, real, 5));
    assert_build(5, "a.c link");
    compiler_destroy(kept_compiler);
}

Test(cache, times_decide_nothing)
{
    build_plugin();
    // After a clock has gone back, a new file is older than the entries, which are in the future.
    write_file("game/n.h", "#define N 2\n");
    must_run("touch", "-d", "2001-01-01", "game/n.h");
    must_run("sh", "-c", "touch -d '+1 year' home/cache/rehull/*");
    assert_build(12, "a.c link");
    write_file("game/n.h", "#define N 3\n");
    must_run("touch", "-d", "2001-01-01", "game/n.h");
    assert_build(13, "a.c link");
    assert_build(13, "");
}

Test(cache, an_object_is_not_kept_if_its_files_changed_while_it_was_compiled)
{
    static const char *const changes[] = {
        "echo '#define N 2' > game/n.h",
        "echo '#define N 2' > game/p/n.h",
        "sed -i 's/N + b/2 + b/' game/p/a.c",
    };
    for (size_t i = 0; i < LENGTH(changes); i++) {
        must_run("rm", "-rf", "game", "home");
        write_plugin();
        write_file("after", formatted("case \"$*\" in */a.c*) %s ;; esac", changes[i]));
        assert_build(11, "a.c b.c link");
        cr_assert(unlink("after") == 0);
        assert_build(12, "a.c link");
    }
    assert_build(12, "");
}

Test(cache, a_killed_compile_leaves_nothing_to_reuse)
{
    write_plugin();
    write_file("after", "for last; do :; done; truncate -s 100 \"$last\"; kill -9 $$");
    cr_assert_not(build().done);
    // Here we do not even learn that it was killed.
    signal(SIGCHLD, SIG_IGN);
    Diag diag;
    Recipes recipes = {0};
    Compilation compilation;
    Compiler *compiler = compiler_create(&(CompilerOptions){0});
    cr_assert(sources_find("game/p", NULL, &recipes, &diag));
    cr_assert_not(
        compiler_build(compiler, recipes.list.items, "out.so", NO_CANCEL, &compilation, &diag));
    compilation_free(&compilation);
    compiler_destroy(compiler);
    recipes_free(&recipes);
    signal(SIGCHLD, SIG_DFL);
    cr_assert(unlink("after") == 0);
    assert_build(11, "a.c b.c link");
}

Test(cache, damaged_entries_are_made_again)
{
    static const char *const damages[] = {
        "for f in *; do truncate -s -1 $f; done",
        "for f in *; do : > $f; done",
        "for f in *; do printf odd | dd of=$f bs=1 seek=999 conv=notrunc; done",
        "set -- *; mv $1 x; mv $2 $1; mv $3 $2; mv x $3",
    };
    build_plugin();
    cr_assert_eq(search_count(entries()), 3);
    for (size_t i = 0; i < LENGTH(damages); i++) {
        must_run("sh", "-c", formatted("cd home/cache/rehull && %s", damages[i]));
        assert_build(11, "a.c b.c link");
    }
    assert_build(11, "");
}

Test(cache, warnings_of_a_cached_source_and_link_still_show)
{
    write_file("game/p/a.c",
               MARKED "#include <stdio.h>\nstatic int forgotten;\n" ANSWER("tmpnam(0) != 0"));
    Result first = build();
    assert_contains(first.messages, "forgotten");
    assert_contains(first.messages, "mkstemp");
    Result second = build();
    cr_assert_str_eq(second.runs, "\n");
    cr_assert_str_eq(second.messages, first.messages);
}

static void assert_builds_without_cache(const char *trouble)
{
    kept_compiler = compiler_create(&(CompilerOptions){0});
    Result result = build();
    cr_assert(result.answer == 11 && strcmp(result.runs, "a.c b.c link\n") == 0, "%s", result.runs);
    assert_contains(result.trouble, trouble);
    cr_assert_str_empty(build().trouble);
    compiler_destroy(kept_compiler);
    kept_compiler = NULL;
}

Test(cache, one_that_cannot_be_used_costs_only_time_and_is_mentioned_once)
{
    write_plugin();
    write_file("home/cache", "a file");
    assert_builds_without_cache("Not a directory");
    cr_assert(unlink("home/cache") == 0);
    assert_build(11, "a.c b.c link");
    cr_assert(chmod("home/cache/rehull", 0777) == 0);
    assert_builds_without_cache("others may write");
    cr_assert(chmod("home/cache/rehull", 0700) == 0);
    setenv("REHULL_CACHE_MB", "1G", true);
    assert_builds_without_cache("REHULL_CACHE_MB is '1G'");
    setenv("REHULL_CACHE_MB", "0", true);
    assert_build(11, "a.c b.c link");
}

Test(cache, a_read_only_one_is_still_read_and_never_stale)
{
    // Root may write anywhere.
    bool is_root = geteuid() == 0;
    if (is_root) {
        must_run("chown", "-R", "65534", ".");
        unsetenv("TMPDIR");
        cr_assert(setresuid(65534, 65534, 0) == 0);
    }
    build_plugin();
    must_run("chmod", "-R", "a-w", "home");
    assert_build(11, "");
    write_file("game/n.h", "#define N 2\n");
    Result result = build();
    cr_assert(result.answer == 12 && strcmp(result.runs, "a.c link\n") == 0, "%s", result.runs);
    assert_contains(result.trouble, "Permission denied");
    must_run("chmod", "-R", "u+w", "home");
    // LeakSanitizer cannot look at a process that has changed its user.
    cr_assert(!is_root || (setresuid(0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0));
}

static CacheKey write_entry(Cache *cache, uint64_t number, size_t size)
{
    CacheKey key = cache_key(&(Strings){0}, number);
    key.low = number;
    CacheEntry entry = {.digest = number};
    while (entry.product.length < size)
        text_format(&entry.product, "%1024d", (int)number);
    cache_write(cache, key, &entry);
    cache_entry_free(&entry);
    return key;
}

static bool has_entry(Cache *cache, CacheKey key)
{
    CacheEntry entry;
    bool found = cache_read(cache, key, &entry);
    cr_assert(!found || entry.digest == key.low);
    cache_entry_free(&entry);
    return found;
}

Test(cache, a_full_disk_leaves_no_partial_entry)
{
    Cache *cache = cache_create();
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max});
    CacheKey key = write_entry(cache, 1, 8192);
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_assert(!has_entry(cache, key) && !entries()[0]);
    cache_destroy(cache);
}

Test(cache, it_stays_within_its_limit_and_keeps_what_is_used)
{
    setenv("REHULL_CACHE_MB", "1", true);
    Cache *cache = cache_create();
    CacheKey used = write_entry(cache, 1, 100 << 10);
    CacheKey unused = write_entry(cache, 2, 100 << 10);
    const char *abandoned = "home/cache/rehull/0123456789abcdef0123456789abcdefKILLED";
    write_file(abandoned, "from the future");
    must_run("touch", "-d", "+1 year", abandoned);
    write_file("home/cache/rehull/notes.txt", "");
    for (uint64_t i = 3; i < 30; i++) {
        must_run("sh",
                 "-c",
                 "cd home/cache/rehull; for f in *; do touch -r $f -d '-1 sec' $f; done");
        cr_assert(has_entry(cache, used) && has_entry(cache, write_entry(cache, i, 100 << 10)));
        cr_assert_leq(strtol(must_run("sh", "-c", "cat home/cache/rehull/* | wc -c"), NULL, 10),
                      1 << 20);
    }
    cr_assert(!has_entry(cache, unused) && !has_entry(cache, write_entry(cache, 99, 600 << 10)));
    cr_assert(access(abandoned, F_OK) != 0 && access("home/cache/rehull/notes.txt", F_OK) == 0);
    cache_destroy(cache);
}

Test(cache, several_hosts_may_share_it_at_once)
{
    write_plugin();
    setenv("REHULL_CACHE_MB", "1", true);
    must_run("sh",
             "-c",
             "for n in 1 2 3; do \"$0\" build game/p -o $n.so & set -- \"$@\" $!; done\n"
             "for pid; do wait $pid || exit; done\n"
             "cmp 1.so 2.so && cmp 1.so 3.so && : > runs && \"$0\" build game/p -o 4.so && cmp "
             "1.so 4.so",
             REHULL_PROGRAM);
    cr_assert_str_empty(read_file("runs", NULL));
}

Test(cache, any_call_may_fail_and_leave_nothing_stale)
{
    write_file("game/p/a.c", MARKED "#include \"n.h\"\n" ANSWER("N"));
    write_file("game/n.h", "#define N 1\n");
    kept_compiler = compiler_create(&(CompilerOptions){0});
    assert_build(1, "a.c link");
    Diag diag;
    Recipes recipes = {0};
    cr_assert(sources_find("game/p", NULL, &recipes, &diag));
    // Every place on the way from a cached object to the output. A shadowing header has come, so
    // the compiler must run, and then it fails.
    write_file("game/p/n.h", "#define N 2\n");
    write_file("broken", "");
    for (uint64_t n = 1, injected = true; injected; n++) {
        Compilation compilation;
        inject_failure(INJECT_ALL, n);
        bool done = compiler_build(kept_compiler,
                                   recipes.list.items,
                                   "out.so",
                                   NO_CANCEL,
                                   &compilation,
                                   &diag);
        injected = inject_stop();
        compilation_free(&compilation);
        cr_assert_not(done, "call %d", (int)n);
    }
    recipes_free(&recipes);
    compiler_destroy(kept_compiler);
}
