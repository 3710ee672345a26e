// Most of these compile plain C, without the SDK's macros, which is several times quicker.
#include "compile/compiler.h"

#include "compile/depfile.h"
#include "compile/flags.h"
#include "os/files.h"
#include "support/live.h"
#include "support/search.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

static void enter(void)
{
    scratch_enter();
    unsetenv("CC");
    unsetenv("CXX");
}

TestSuite(compiler, .init = enter, .fini = scratch_leave);

#define EXPORT "__attribute__((visibility(\"default\"))) "
#define ANSWER(expression) EXPORT "int answer(void) { return " expression "; }\n"
#define MARKED "#define RH_PLUGIN(name)\nRH_PLUGIN(p)\n"

typedef struct Result {
    bool done;
    Diag diag;
    const char *messages;
    const char *inputs; // Each on a line, from the scratch folder.
} Result;

static const char *lines_of(const Strings *words)
{
    char *here = getcwd(NULL, 0);
    const char *text = "\n";
    for (uint32_t i = 0; i < words->list.count; i++) {
        const char *word = words->list.items[i];
        bool inside = strncmp(word, here, strlen(here)) == 0 && word[strlen(here)];
        text = formatted("%s%s\n", text, inside ? word + strlen(here) + 1 : word);
    }
    free(here);
    return text;
}

static Result build_with(const char *path, const char *output, CompilerOptions options, int cancel)
{
    Result result;
    Recipes recipes = {0};
    cr_assert(sources_find(path, NULL, &recipes, &result.diag) && recipes.list.count == 1);
    options.include_folder = SOURCE_DIR "/sdk/include";
    Compiler *compiler = compiler_create(&options);
    Compilation compilation;
    result.done =
        compiler_build(compiler, recipes.list.items, output, cancel, &compilation, &result.diag);
    result.messages = formatted("%s", text_string(&compilation.messages));
    result.inputs = lines_of(&compilation.inputs);
    compilation_free(&compilation);
    compiler_destroy(compiler);
    recipes_free(&recipes);
    return result;
}

static Result build(const char *path)
{
    return build_with(path, "out.so", (CompilerOptions){0}, NO_CANCEL);
}

static int answer_of(Result result)
{
    cr_assert(result.done, "%s\n%s", result.diag.message, result.messages);
    void *handle = dlopen("./out.so", RTLD_NOW);
    cr_assert(handle, "%s", dlerror());
    int answer = ((int (*)(void))dlsym(handle, "answer"))();
    dlclose(handle);
    cr_assert_null(dlopen("./out.so", RTLD_NOW | RTLD_NOLOAD), "it stayed mapped");
    return answer;
}

static const char *errors_of(Result result)
{
    cr_assert(!result.done && result.diag.code == RH_ERROR_BAD_PLUGIN, "%s", result.messages);
    return result.messages;
}

static void require(const char *program)
{
    if (run_program("sh", "-c", "command -v \"$0\"", program).status != 0)
        cr_skip_test("no %s", program);
}

static void assert_no_scratch(void)
{
    cr_assert_null(strstr(run_program("ls", "-A").out, ".rehull"));
}

Test(compiler, reads_depfiles)
{
    Strings paths = {0};
    depfile_parse("object: /a\\ b/c.c \\\n /d$$e\\#f.h g:h.h\\\n i\\j.h k\\\\\\ l.h\nother: m.h\n",
                  &paths);
    cr_assert_str_eq(lines_of(&paths), "\n/a b/c.c\n/d$e#f.h\ng:h.h\ni\\j.h\nk\\ l.h\n");
    strings_free(&paths);
}

Test(compiler, lists_what_it_read)
{
    write_file(
        "game/my $pell #1/a.c",
        "#include <stdio.h>\n#include <own.h>\n#include \"other/b c.h\"\n" ANSWER("OWN + OTHER"));
    write_file("game/my $pell #1/own.h", "#define OWN 1");
    write_file("game/other/b c.h", "#define OTHER 2");
    Result result = build("game/my $pell #1/a.c");
    cr_assert(answer_of(result) == 3);
    assert_contains(result.inputs, "\ngame/my $pell #1/a.c\ngame/my $pell #1/compile_flags.txt\n");
    assert_contains(result.inputs, "\ngame/my $pell #1/own.h\n");
    assert_contains(result.inputs, "\ngame/other/b c.h\n");
    // One that appeared here would be found first.
    assert_contains(result.inputs, "\ngame/my $pell #1/other/b c.h\n");
    cr_assert_null(strstr(result.inputs, "stdio"));
    assert_no_scratch();
}

static void assert_system_headers_come_first(void)
{
    write_file("game/features.h", "#define RAIN 1\n");
    write_file("game/p/time.h", "#define DAWN 20\n");
    write_file("game/sys/types.h", "#error\n");
    write_file("game/other/x.h", "#warning heard\n#define X 300\n");
    write_file(
        "game/p/a.c",
        "#include <stdlib.h>\n#include <time.h>\n#include <other/x.h>\n"
        "#include \"features.h\"\n#include \"time.h\"\n" ANSWER("RAIN + DAWN + X + !time(0)"));
    Result result = build("game/p/a.c");
    cr_assert(answer_of(result) == 321);
    assert_contains(result.messages, "game/other/x.h:1:");
    cr_assert_null(strstr(result.inputs, ".rehull"));
    write_file("game/other/x.h", "#define X 400\n");
    cr_assert(answer_of(build("game/p/a.c")) == 421);
}

Test(compiler, a_file_named_like_a_system_header_is_found_only_in_quotes)
{
    assert_system_headers_come_first();
    require("clang");
    setenv("CC", "clang", true);
    assert_system_headers_come_first();
}

static void assert_missing_header_is_listed(void)
{
    write_file("game/p/a.c", "#include \"lib/there.h\"\n#include <later.h>\n");
    write_file("game/lib/there.h", "#include \"beside.h\"\n");
    Result result = build("game/p/a.c");
    assert_contains(errors_of(result), "beside.h");
    assert_contains(result.inputs, "\ngame/lib/there.h\n");
    assert_contains(result.inputs, "\ngame/lib/beside.h\n");
    assert_contains(result.inputs, "\ngame/p/later.h\n");
    assert_contains(result.inputs, "\ngame/later.h\n");
    cr_assert_null(strstr(result.inputs, "/usr/include"));
}

Test(compiler, lists_where_a_missing_header_could_appear)
{
    assert_missing_header_is_listed();
    require("clang");
    setenv("CC", "clang", true);
    assert_missing_header_is_listed();
}

Test(compiler, reads_flags_as_people_write_them)
{
    write_file("p/config.h", "");
    write_file("p/" FLAGS_FILE,
               "\xef\xbb\xbf-DA=two words\r\n\r\n  -Iinc \t\r\n-I\n../up\n-I "
               "spaced\n-isystem/abs\n# note\n"
               "-include\nconfig.h\n-include\nstdio.h\n-xc\n-std=c11\n-std=c++20\n-D\nB\n-"
               "l\nz\nlibx.a\n-Llib");
    Strings flags = {0};
    Diag diag;
    char *path = path_absolute("p/" FLAGS_FILE);
    cr_assert(flags_read(path, &flags, &diag));
    const char *shared = "\n-DA=two "
                         "words\n-I\np/inc\n-I\np/../up\n-I\np/spaced\n-isystem\n/abs\n-include\np/"
                         "config.h\n-include\nstdio.h\n";
    const char *endings[] = {
        [LANGUAGE_NONE] = "-D\nB\n-l\nz\np/libx.a\n-L\np/lib\n",
        [LANGUAGE_C] = "-std=c11\n-D\nB\n",
        [LANGUAGE_CXX] = "-std=c++20\n-D\nB\n",
    };
    for (Language language = 0; language < LENGTH(endings); language++) {
        Strings selected = {0};
        flags_select(&flags, language, &selected);
        cr_assert_str_eq(lines_of(&selected), formatted("%s%s", shared, endings[language]));
        strings_free(&selected);
    }
    Strings files = {0};
    flags_input_files(&flags, &files);
    cr_assert_str_eq(lines_of(&files), "\np/libx.a\n");
    strings_free(&files);
    write_bytes(path, "\xff\xfe-\0D\0", 6);
    cr_assert_not(flags_read(path, &flags, &diag));
    assert_contains(diag.message, "UTF-16");
    cr_assert(truncate(path, MAX_FLAGS_FILE + 1) == 0);
    cr_assert_not(flags_read(path, &flags, &diag));
    assert_contains(diag.message, "limit");
    strings_free(&flags);
    free(path);
}

Test(compiler, later_flags_win)
{
    write_file("p/a.c", "#include <n.h>\n" ANSWER("N + A + B + C"));
    write_file("p/inc/n.h", "#define N 1000");
    write_file("p/" FLAGS_FILE, "-Iinc\n-UB\n-DB=20\n-DC=0\n");
    setenv("CC", " env cc '-DA=50 + 50' -DB=0", true);
    CompilerOptions options = {.flags = WORDS("-UC", "-DC=3")};
    cr_assert(answer_of(build_with("p/a.c", "out.so", options, NO_CANCEL)) == 1123);
}

static void assert_mixed_sources_build(void)
{
    write_file("p/a.c",
               MARKED "#include <math.h>\nint half(void); volatile double x = 8;\n" ANSWER(
                   "half() + (int)lround(cbrt(x))"));
    // gcc would make this variable a UNIQUE symbol, and the image could not be unloaded.
    write_file("p/b.cpp",
               EXPORT "inline int &shared() { static int n = 40; return n; }\n"
                      "extern \"C\" int half() { if constexpr (true) return shared()++; }\n");
    write_file("p/" FLAGS_FILE, "-std=c17\n-lm\n-Werror\n");
    Result result = build_with("p", "out.so", (CompilerOptions){.native = true}, NO_CANCEL);
    cr_assert(answer_of(result) == 42);
    cr_assert_str_eq(result.messages, "");
}

Test(compiler, mixes_c_and_cxx)
{
    require("c++");
    assert_mixed_sources_build();
    require("clang++");
    setenv("CC", "clang", true);
    setenv("CXX", "clang++", true);
    assert_mixed_sources_build();
}

Test(compiler, a_function_named_like_one_of_libc_is_the_plugins_own)
{
    write_file(
        "a.c",
        EXPORT
        "__attribute__((noinline)) int step(void) { static int n = 7; return n++; }\n" ANSWER(
            "step()"));
    cr_assert(answer_of(build("a.c")) == 7);
}

Test(compiler, likely_crashes_are_errors_and_leave_the_output_alone)
{
    write_file("out.so", "old");
    write_file("a.c", ANSWER("undeclared()"));
    assert_contains(errors_of(build("a.c")), "implicit");
    write_file("a.c", "int f(float *p); int n;\n" ANSWER("f(&n)"));
    assert_contains(errors_of(build("a.c")), "incompatible");
    write_file("a.c", "int nowhere(void);\n" ANSWER("nowhere()"));
    Result result = build("a.c");
    assert_contains(errors_of(result), "nowhere");
    assert_contains(result.diag.message, "a.c: does not link");
    cr_assert_str_eq(read_file("out.so", NULL), "old");
    assert_no_scratch();
}

Test(compiler, a_sanitized_plugin_links)
{
    skip_under_emulation("clang has its sanitizers' libraries for one architecture only");
    require("clang");
    setenv("CC", "clang", true);
    write_file("a.c", "int *p;\n" ANSWER("*p"));
    write_file(FLAGS_FILE, "-fsanitize=address,undefined\n");
    Result result = build("a.c");
    cr_assert(result.done, "%s", result.messages);
}

Test(compiler, a_missing_compiler_is_named)
{
    setenv("CC", "no-such-cc -O1", true);
    write_file("a.c", "");
    Result result = build("a.c");
    cr_assert_not(result.done);
    assert_contains(result.diag.message, "cannot run no-such-cc");
    assert_contains(result.diag.message, "CC");
}

Test(compiler, can_be_cancelled)
{
    write_file("a.c", "");
    Result result = build_with("a.c", "out.so", (CompilerOptions){0}, eventfd(1, EFD_CLOEXEC));
    cr_assert(!result.done && result.diag.code == RH_ERROR_CANCELLED);
    cr_assert(access("out.so", F_OK) != 0);
}

Test(compiler, tells_success_from_failure_when_sigchld_is_ignored)
{
    signal(SIGCHLD, SIG_IGN);
    write_file("a.c", "static int unused;\n" ANSWER("5"));
    Result result = build_with("a.c", "out.so", (CompilerOptions){.native = true}, NO_CANCEL);
    cr_assert(answer_of(result) == 5);
    assert_contains(result.messages, "unused");
    write_file("a.c", "broken");
    assert_contains(errors_of(build("a.c")), "error");
}

Test(compiler, compiles_sources_at_the_same_time)
{
    // Each compiler waits until the other has started.
    write_file(
        "meet",
        "#!/bin/sh\ncase \"$*\" in *' -c '*)\n  : > started.$$\n"
        "  until [ $(ls started.* | wc -l) = 2 ]; do sleep 0.01; done\nesac\nexec cc \"$@\"\n");
    cr_assert(chmod("meet", 0755) == 0);
    setenv("CC", "timeout 100 ./meet", true);
    write_file("p/a.c", MARKED "extern int n;\n" ANSWER("n"));
    write_file("p/b.c", "int n = 2;\n");
    cr_assert(answer_of(build("p")) == 2);
}

Test(compiler, vectorises_plugin_loops)
{
    require("gcc");
    setenv("CC", "gcc", true);
    write_file("a.c",
               "#include <rehull/plugin.h>\n"
               "RH_PLUGIN(\"a\", \"1.0.0\");\n"
               "RH_COMPONENT(Mana, \"a:mana\", (float, value, 20), (float, max, 100));\n"
               "RH_STRUCT(Vec3, (float, x), (float, y), (float, z));\n"
               "RH_COMPONENT(Position, \"a:position\", (Vec3, at));\n"
               "RH_COMPONENT(Velocity, \"a:velocity\", (Vec3, by));\n"
               "static void regenerate(rh_batch *batch) {\n"
               "    Mana *mana = rh_write(batch, Mana);\n"
               "    const float gain = 2 * batch->dt;\n"
               "#line 100\n"
               "    for (uint32_t i = 0; i < batch->count; i++) {\n"
               "        float next = mana[i].value + gain;\n"
               "        mana[i].value = next < mana[i].max ? next : mana[i].max;\n"
               "    }\n"
               "}\n"
               "RH_SYSTEM(regenerate, RH_PHASE_TICK, RH_WRITE(Mana));\n"
               "static void move(rh_batch *batch) {\n"
               "    Position *position = rh_write(batch, Position);\n"
               "    const Velocity *velocity = rh_read(batch, Velocity);\n"
               "#line 200\n"
               "    for (uint32_t i = 0; i < batch->count; i++) {\n"
               "        position[i].at.x += velocity[i].by.x * batch->dt;\n"
               "        position[i].at.y += velocity[i].by.y * batch->dt;\n"
               "        position[i].at.z += velocity[i].by.z * batch->dt;\n"
               "    }\n"
               "}\n"
               "RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity));\n");
    for (int native = 0; native < 2; native++) {
        CompilerOptions options = {.native = native, .flags = WORDS("-fopt-info-vec")};
        Result result = build_with("a.c", "out.so", options, NO_CANCEL);
        cr_assert(result.done, "%s", result.messages);
        assert_contains(result.messages, "a.c:100:28: optimized: loop vectorized");
        assert_contains(result.messages, "a.c:200:28: optimized: loop vectorized");
    }
}

// gcc 12 fuses a rotation's multiplications and additions in spite of -ffp-contract=off.
Test(compiler, native_and_portable_builds_compute_the_same)
{
    write_file(
        "a.c",
        "#include <string.h>\n"
        "typedef struct { float x, y; } V;\n"
        "V a[999], b[999], c[999];\n"
        "__attribute__((noinline)) void turn(V *restrict out, const V *v, const V *w, int n) {\n"
        "    for (int i = 0; i < n; i++) {\n"
        "        out[i].x = v[i].x * w[i].x - v[i].y * w[i].y;\n"
        "        out[i].y = v[i].x * w[i].y + v[i].y * w[i].x;\n"
        "    }\n"
        "}\n"
        "static int mix(void) {\n"
        "    for (int i = 0; i < 999; i++)\n"
        "        a[i] = (V){i * 0.37f + 0.1f, 1.0f / (i + 3)}, b[i] = (V){0.9f / (i + 1), i * "
        "0.7f};\n"
        "    turn(c, a, b, 999);\n"
        "    unsigned bits[1998], hash = 0;\n"
        "    memcpy(bits, c, sizeof bits);\n"
        "    for (int i = 0; i < 1998; i++) hash = hash * 31 + bits[i];\n"
        "    return (int)hash;\n"
        "}\n" ANSWER("mix()"));
    int plain =
        answer_of(build_with("a.c", "out.so", (CompilerOptions){.flags = WORDS("-O0")}, NO_CANCEL));
    cr_assert(answer_of(build("a.c")) == plain);
    cr_assert(
        answer_of(build_with("a.c", "out.so", (CompilerOptions){.native = true}, NO_CANCEL)) ==
        plain);
}

Test(compiler, only_a_native_build_has_this_machines_instructions)
{
#ifdef __x86_64__
    write_file("a.c", "#ifndef __AVX2__\n#define __AVX2__ 0\n#endif\n" ANSWER("__AVX2__"));
    cr_assert(answer_of(build("a.c")) == 0);
    Result native = build_with("a.c", "out.so", (CompilerOptions){.native = true}, NO_CANCEL);
    cr_assert(answer_of(native) == (__builtin_cpu_supports("avx2") != 0));
#else
    cr_skip_test("not x86-64");
#endif
}
