// The traps of dlopen and dlclose.
#include "base/array.h"
#include "base/text.h"
#include "image/image.h"
#include "support/build_fixtures.h"

#include <dlfcn.h>
#include <float.h>
#include <setjmp.h>
#include <unistd.h>

TestSuite(images, .init = builds_enter, .fini = builds_leave);

static const char *logged = "";
static jmp_buf exited;

static void keep_message(void *user, rh_log_level level, const char *message)
{
    (void)user;
    cr_assert_eq(level, RH_LOG_WARNING);
    logged = formatted("%s%s\n", logged, message);
}

static const Log warnings = {.write = keep_message};

static void catch_exit(int status)
{
    longjmp(exited, status);
}

static Image *open_build(Build *build)
{
    Diag diag;
    Image *image = image_open(build, catch_exit, &warnings, &diag);
    cr_assert(image, "%s", diag.message);
    image_construct(image);
    return image;
}

static Image *open_file(const char *file)
{
    Build *build = good_build(file);
    Image *image = open_build(build);
    build_release(build);
    return image;
}

static int call(const Image *image, const char *name)
{
    int (*function)(void) = (int (*)(void))dlsym(image->handle, name);
    cr_assert(function, "%s", name);
    return function();
}

Test(images, the_users_file_may_be_overwritten_and_loaded_again)
{
    Image *old = open_file(compile_plugin("p", PLUGIN_P "int value(void) { return 1; }"));
    size_t size;
    const char *bytes =
        read_file(compile_plugin("q", PLUGIN_P "int value(void) { return 2; }"), &size);
    cr_assert(truncate("p.so", 0) == 0);
    cr_assert_eq(call(old, "value"), 1);
    write_bytes("p.so", bytes, size);
    Image *new = open_file("p.so");
    cr_assert(call(old, "value") == 1 && call(new, "value") == 2);
    uintptr_t function = (uintptr_t)dlsym(new->handle, "value");
    cr_assert(function >= new->code_start &&function < new->code_end);

    const char *maps = read_file("/proc/self/maps", NULL);
    assert_contains(maps, formatted("%s\n", old->build->copy_path)); // Not "(deleted)".
    Build *build = build_retain(old->build);
    cr_assert(image_close(old, &warnings) && image_close(new, &warnings));
    cr_assert_str_eq(build->plugin->version, "1.0.0"); // It is a copy, not the image's.
    build_release(build);
    cr_assert_str_empty(logged);
}

Test(images, a_plugin_reaches_its_own_namesakes_of_libc)
{
    static const char source[] = PLUGIN_P SOURCE(
        int step(void) { return 1; } int index(void) { return 20; } int link(void) {
            return 300;
        } int random(void) { return 4000; } int daylight = 50000;
        int (*const fixed)(void) = link;
        int (*variable)(void) = random;
        int getpid(void);
        int (*changed)(void) = random;
        __attribute__((constructor)) static void change(void) { changed = getpid; } int sum(void) {
            int (*const volatile *through)(void) = &fixed;
            return step() + index() + (*through)() + variable() + daylight;
        } int pid(void) { return changed(); });
    static const char *const bindings[] = {"-Wl,-z,lazy", "-Wl,-z,relro,-z,now", "-fno-plt"};
    for (size_t i = 0; i < LENGTH(bindings); i++) {
        logged = "";
        Image *image = open_file(compile_plugin("p", source, "-fno-builtin", bindings[i]));
        cr_assert_eq(call(image, "sum"), 54321, "%s", bindings[i]);
        cr_assert_eq(call(image, "pid"), getpid());
        assert_contains(logged, "p: libc or the program also defines '");
        assert_contains(logged, "-Bsymbolic");
        cr_assert(image_close(image, &warnings));
    }
    logged = "";
    Image *image = open_file(compile_plugin("p", source, "-fno-builtin", "-Wl,-Bsymbolic"));
    cr_assert_eq(call(image, "sum"), 54321);
    cr_assert(image_close(image, &warnings));
    cr_assert_str_empty(logged);
}

static int status_of(const Image *image, const char *name)
{
    switch (setjmp(exited)) {
    case 0:
        return call(image, name);
    case 3:
        return 3;
    default:
        return -1;
    }
}

Test(images, exit_reaches_the_host)
{
    Image *image = open_file(compile_plugin("p",
                                            PLUGIN_P "#include <stdlib.h>\n"
                                                     "int slow(void) { exit(3); }\n"
                                                     "int quick(void) { quick_exit(3); }\n",
                                            "-Wl,-z,relro,-z,now"));
    cr_assert(status_of(image, "slow") == 3 && status_of(image, "quick") == 3);
    cr_assert(image_close(image, &warnings));
    cr_assert_str_empty(logged);
}

Test(images, fast_math_does_not_change_the_hosts_arithmetic)
{
    // Newer compilers add this start-up file to a library only when told to.
    char *startup = (char *)run_program("gcc", "-print-file-name=crtfastmath.o").out;
    startup[strcspn(startup, "\n")] = '\0';
    Image *image = open_file(compile_plugin("p", PLUGIN_P, startup));
    volatile float tiny = FLT_MIN;
    tiny = tiny / 4;
    cr_assert(tiny * 4 == FLT_MIN);
    image_close(image, &warnings);
}

Test(images, libm_is_there_even_without_lm)
{
    Image *image = open_file(compile_plugin(
        "p",
        PLUGIN_P
        "#include <math.h>\nvolatile double x = 27; int root(void) { return lround(cbrt(x)); }"));
    cr_assert_eq(call(image, "root"), 3);
    image_close(image, &warnings);
}

static const char *compile_counter(const char *compiler, const char *source, const char *flag)
{
    write_file("counter.c", formatted("#include <rehull/plugin.h>\n" PLUGIN_P "%s", source));
    require_success(
        run_program(compiler, SDK_FLAG, "-shared", "-fPIC", flag, "counter.c", "-o", "counter.so"));
    return "counter.so";
}

static void assert_stays_mapped(const char *file, const char *cause, const char *cure)
{
    logged = "";
    Build *build = good_build(file);
    const char *path = formatted("%s", build->copy_path);
    for (int round = 0; round < 3; round++) {
        Image *image = open_build(build);
        cr_assert_eq(call(image, "count"), 1, "%s, round %d", cause, round);
        bool is_gone = image_close(image, &warnings);
        cr_assert(round || !is_gone, "%s", cause);
    }
    assert_contains(logged, formatted("p: build %s stays mapped", build->label));
    assert_contains(logged, cause);
    assert_contains(logged, cure);
    build_release(build);
    assert_contains(read_file("/proc/self/maps", NULL), formatted("%s\n", path));
}

#define COUNTER "static int n; int count(void) { return ++n; }\n"
#define UNIQUE_COUNTER \
    "inline int &n() { static int it; return it; } extern \"C\" int count() { return ++n(); }"

Test(images, one_that_stays_mapped_is_explained_and_reopens_afresh)
{
    assert_stays_mapped(compile_counter("gcc", COUNTER, "-Wl,-z,nodelete"),
                        "-z nodelete",
                        "without");
    assert_stays_mapped(compile_counter("g++", UNIQUE_COUNTER, "-O0"), "UNIQUE", "-fno-gnu-unique");
    assert_stays_mapped(
        compile_counter("g++",
                        "struct N { int n; ~N() { n = 0; } }; static thread_local N local;"
                        "extern \"C\" int count() { return ++local.n; }",
                        "-O0"),
        "thread-local",
        "no destructor");
}

Test(images, the_cure_for_unique_symbols_works)
{
    Image *image = open_file(compile_counter("g++", UNIQUE_COUNTER, "-fno-gnu-unique"));
    cr_assert_eq(call(image, "count"), 1);
    cr_assert(image_close(image, &warnings), "%s", logged);
}

Test(images, one_whose_code_might_still_run_is_left_mapped)
{
    static const char *const imports[][2] = {
        {"pthread_create", "a thread"},
        {"sigaction", "a signal handler"},
        {"pthread_key_create", "a thread key's destructor"},
        {"on_exit", "an exit handler"},
    };
    for (size_t i = 0; i < LENGTH(imports); i++) {
        const char *name = imports[i][0];
        const char *source =
            formatted(COUNTER "void %s(void); void use(void) { %s(); }", name, name);
        assert_stays_mapped(compile_counter("gcc", source, "-O0"),
                            formatted("it uses %s, so %s", name, imports[i][1]),
                            "`restart`");
    }
}

Test(images, atexit_is_no_reason_to_stay)
{
    Image *image = open_file(compile_plugin(
        "p",
        PLUGIN_P
        "#include <stdlib.h>\nstatic void end(void) {} int use(void) { return atexit(end); }"));
    cr_assert_eq(call(image, "use"), 0);
    cr_assert(image_close(image, &warnings), "%s", logged);
}

Test(images, a_refusal_names_the_users_file)
{
    Build *build =
        good_build(compile_plugin("p", PLUGIN_P "void absent(void); void f(void) { absent(); }"));
    Diag diag;
    cr_assert_null(image_open(build, catch_exit, &warnings, &diag));
    cr_assert_eq(diag.code, RH_ERROR_BAD_PLUGIN);
    assert_contains(diag.message, "./p.so: it does not load: undefined symbol: absent");
    build_release(build);
}

Test(images, the_cxx_library_does_not_hold_on_to_the_first_plugin_that_needs_it)
{
    Image *image =
        open_file(compile_counter("g++",
                                  "#include <string>\nextern \"C\" int count() {"
                                  "return (std::string(\"a\") + std::to_string(12)).size(); }",
                                  "-fno-gnu-unique"));
    cr_assert_eq(call(image, "count"), 3);
    cr_assert(image_close(image, &warnings), "%s", logged);
}
