// The ways into another project, each tried on a copy of the sources, away from the checkout.
#include "support/search.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "moved prefix"
#define PROGRAM PREFIX "/bin/rehull"

static const char *here(const char *path)
{
    char folder[PATH_MAX];
    cr_assert(getcwd(folder, sizeof folder));
    return formatted("%s/%s", folder, path);
}

// Both tests compile all of rehull, with the same flags and from the same place in their build
// folders. So the second finds the objects in ccache.
static void enter(void)
{
    scratch_enter();
    setenv("CMAKE_C_COMPILER_LAUNCHER", "ccache", 1);
    setenv("CCACHE_DIR", BINARY_DIR "/cache/ccache", 1);
    setenv("CCACHE_MAXSIZE", "50M", 1);
    setenv("CCACHE_BASEDIR", here("."), 1);
    setenv("CCACHE_NOHASHDIR", "1", 1);
    setenv("CCACHE_DEPEND", "1", 1);
    setenv("CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime", 1);
}

TestSuite(install, .init = enter, .fini = scratch_leave);

static void write_script(const char *path, const char *body)
{
    write_file(path, formatted("#!/bin/sh\n%s\n", body));
    cr_assert(chmod(path, 0755) == 0);
}

// The files as they are now, committed or not.
static void copy_sources(void)
{
    must_run("tar",
             "-cf",
             "sources.tar",
             "--exclude=node_modules",
             "-C",
             SOURCE_DIR,
             "CMakeLists.txt",
             "host",
             "sdk",
             "tests");
    cr_assert(mkdir("rehull", 0777) == 0);
    must_run("tar", "-xf", "sources.tar", "--no-same-owner", "-C", "rehull");
}

static void build(const char *folder)
{
    must_run("cmake", "--build", folder);
}

static void make_game(const char *program)
{
    must_run("cp", "-r", "--no-preserve=mode", SOURCE_DIR "/tests/install/game", "game");
    write_file("game/race.cpp", read_file(SOURCE_DIR "/sdk/examples/cpp/race.cpp", NULL));
    must_run(program, "new", "game/spells");
}

static void assert_plays(const char *program, const char *plugin)
{
    assert_contains(must_run(program, plugin), "42");
}

static void build_and_play_game(const char *option)
{
    must_run("cmake", "-GNinja", "-Sgame", "-Bgame/build", option);
    build("game/build");
    assert_plays("game/build/game", "game/build/spells.so");
    assert_plays("game/build/game_static", "game/build/spells.so");
    assert_contains(must_run("ctest", "--test-dir", "game/build"), "0 tests failed out of 1\n");
}

// Without a C++ compiler or Criterion, and unoptimised, to be quick. Only the results are left.
static void build_install_and_package(void)
{
    copy_sources();
    must_run("mkdir", "-p", "build/_deps");
    cr_assert(rename("rehull", "build/_deps/rehull-src") == 0);
    write_script("pkg-config", "case $* in *criterion*) exit 1 ;; esac; exec pkg-config \"$@\"");
    must_run("cmake",
             "-GNinja",
             "-Sbuild/_deps/rehull-src",
             "-Bbuild",
             "-DCMAKE_BUILD_TYPE=None",
             "-DCMAKE_INSTALL_LIBDIR=lib",
             "-DBUILD_TESTING=OFF",
             "-DCMAKE_CXX_COMPILER=/bin/false",
             formatted("-DPKG_CONFIG_EXECUTABLE=%s", here("pkg-config")));
    cr_assert(!strstr(read_file("build/build.ninja", NULL), "-Werror"));
    build("build");
    must_run("cmake", "--install", "build", "--prefix", here("prefix"));
    if (program_exists("dpkg-shlibdeps"))
        must_run("cpack", "--config", "build/CPackConfig.cmake", "-B", here("packages"));
    must_run("rm", "-rf", "build", "packages/_CPack_Packages");
    cr_assert(rename("prefix", PREFIX) == 0);
}

static void assert_defines_only_the_api(const char *option, const char *library)
{
    const char *header = read_file(PREFIX "/include/rehull/host.h", NULL);
    const char *const *symbols =
        search_all(must_run("nm", "--defined-only", option, library), "^[0-9a-f]+ . (.+)$");
    for (const char *const *symbol = symbols; *symbol; symbol++)
        cr_expect(search_has(header, formatted("\\<%s\\(", *symbol)),
                  "%s has %s",
                  library,
                  *symbol);
    cr_expect_eq(search_count(symbols), search_count(search_all(header, "^RH_HOST_API")));
}

static void check_libraries(void)
{
    assert_defines_only_the_api("--dynamic", PREFIX "/lib/librehull.so");
    assert_defines_only_the_api("--extern-only", PREFIX "/lib/librehull.a");
    const char *dynamic = must_run("readelf", "--dynamic", PREFIX "/lib/librehull.so.1");
    assert_contains(dynamic, "[librehull.so.1]");
    assert_contains(dynamic, "NODELETE");
    cr_expect(!search_has(dynamic, "RPATH|RUNPATH|libedit|microhttpd"), "%s", dynamic);
}

static void check_first_minute(void)
{
    must_run(PROGRAM, "new", "spells");
    assert_contains(read_file("spells/compile_flags.txt", NULL), PREFIX "/include\n");
    assert_contains(run_program(PROGRAM, "run", "spells", "--ticks", "2").err, "the charge is");
    const char *prefix = formatted("-DCMAKE_PREFIX_PATH=%s", here(PREFIX));
    must_run("cmake", "-GUnix Makefiles", "-Sspells", "-Bspells/build", prefix);
    build("spells/build");
    must_run("ctest", "--test-dir", "spells/build", "--no-tests=error");
    assert_contains(must_run(PROGRAM, "inspect", "spells/build/spells.so"), "spells:charge");
}

// Writes the answer to a file, which a compiler splits as a shell would.
#define pkg_config(...) (write_file("flags", must_run("pkg-config", __VA_ARGS__)), "@flags")

static void check_pkg_config(void)
{
    must_run("cc",
             "spells/spells.c",
             "-o",
             "spells.so",
             pkg_config("--cflags", "--libs", "rehull-plugin"));
    const char *rpath = formatted("-Wl,-rpath,%s", here(PREFIX "/lib"));
    must_run("cc",
             "game/game.c",
             "-o",
             "shared",
             rpath,
             pkg_config("--cflags", "--libs", "rehull"));
    assert_plays("./shared", "spells.so");

    pkg_config("--static", "--cflags", "--libs", "rehull");
    replace_in_file("flags", "-lrehull", "-l:librehull.a");
    must_run("cc", "game/game.c", "-o", "static", "@flags");
    assert_plays("./static", "spells.so");
}

#define FLAG " (-[fOg][^ \n]*|-Wall|-Werror[^ \n]*|-Wl,-[Bz][^ \n]*|-lm)\\>"

// The flags with which `rehull build` compiles and links a source.
static const char *const *flags_of_build(const char *source)
{
    write_file("commands", "");
    // A run that fails was a probe for a flag that this compiler lacks.
    write_script("spy", "\"$@\" && echo \" $*\" >>commands");
    must_run("env", "CC=./spy cc", "CXX=./spy c++", PROGRAM, "build", source, "-o", "built.so");
    // This one only shortens gcc's messages for the host's log.
    must_run("sed", "-i", "s/ -ftrack-macro-expansion=0//", "commands");
    const char *const *flags = search_all(read_file("commands", NULL), FLAG);
    cr_assert(flags[0]);
    return flags;
}

static void assert_has_each(const char *text, const char *const *words)
{
    for (; *words; words++)
        cr_expect(strstr(text, *words), "no %s in %s", *words, text);
}

static void check_flags(void)
{
    const char *const *c_flags = flags_of_build("spells/spells.c");
    const char *commands = must_run("ninja", "-Cgame/build", "-tcommands", "spells");
    assert_has_each(commands, c_flags);
    assert_has_each(read_file("commands", NULL), search_all(commands, FLAG));
    const char *portable = must_run("pkg-config", "--cflags", "--libs", "rehull-plugin");
    for (const char *const *flag = c_flags; *flag; flag++)
        cr_expect(strstr(portable, *flag) || strstr(*flag, "-Werror="), "no %s", *flag); // C alone.

    write_file("tiny.cpp", "#include <rehull/plugin.h>\nRH_PLUGIN(\"tiny\", \"1.0.0\");\n");
    commands = must_run("ninja", "-Cgame/build", "-tcommands", "race");
    assert_has_each(commands, flags_of_build("tiny.cpp"));
}

static void check_package(void)
{
    glob_t found;
    cr_assert(glob("packages/rehull_" REHULL_VERSION "_*.deb", 0, NULL, &found) == 0);
    const char *package = formatted("%s", found.gl_pathv[0]);
    globfree(&found);
    const char *depends = must_run("dpkg-deb", "--field", package, "Depends");
    const char *const needed[] = {"libc6", "libdw1", "libedit2", "libelf1", "libjansson4", NULL};
    assert_has_each(depends, needed);
    cr_expect(!strstr(depends, "-dev"), "%s", depends);

    must_run("dpkg-deb", "--extract", package, "root");
    cr_expect(access("root/usr/share/man/man1/rehull.1", R_OK) == 0);
    cr_expect(access("root/usr/share/bash-completion/completions/rehull", R_OK) == 0);
    must_run("root/usr/bin/rehull", "new", "packaged");
    must_run("root/usr/bin/rehull", "test", "packaged/packaged.rh");
}

// One build serves all of these steps.
Test(install, a_moved_prefix_and_a_package_work_with_the_build_tree_gone)
{
    build_install_and_package();
    check_libraries();
    // From here on, pkg-config knows of nothing but rehull, as on a machine with no other -dev
    // package.
    setenv("PKG_CONFIG_LIBDIR", here(PREFIX "/lib/pkgconfig"), 1);
    unsetenv("PKG_CONFIG_PATH");
    check_first_minute();
    make_game(PROGRAM);
    build_and_play_game(formatted("-DCMAKE_PREFIX_PATH=%s", here(PREFIX)));
    check_pkg_config();
    check_flags();
    if (program_exists("dpkg-shlibdeps"))
        check_package();
}

#define git(...)                          \
    must_run("git",                       \
             "-C",                        \
             "rehull",                    \
             "-c",                        \
             "user.name=test",            \
             "-c",                        \
             "user.email=test@localhost", \
             __VA_ARGS__)

Test(install, fetch_content_brings_no_tests_flags_or_installed_files)
{
    copy_sources();
    setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
    git("init", "--initial-branch=main");
    git("add", "--all");
    git("commit", "--message", "A release");
    make_game(REHULL_PROGRAM);
    build_and_play_game(formatted("-DREHULL_URL=file://%s", here("rehull")));

    const char *cache = read_file("game/build/CMakeCache.txt", NULL);
    cr_expect(search_has(cache, "^CMAKE_BUILD_TYPE:STRING=$") && !strstr(cache, "CRITERION"));
    const char *command =
        must_run("ninja", "-Cgame/build", "-tcommands", "CMakeFiles/game.dir/game.c.o");
    cr_expect(!search_has(command, " -(W|D|f|g|O|std)|/host"), "%s", command);
    must_run("cmake", "--install", "game/build", "--prefix", here("prefix"));
    cr_expect(access("prefix", F_OK) != 0);
}
