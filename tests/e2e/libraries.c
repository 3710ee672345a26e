// A plugin's libraries load as they would in any program.
#include "support/build_fixtures.h"
#include "support/live.h"
#include "support/search.h"
#include "support/story.h"

#include <unistd.h>

TestSuite(libraries, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

static void compile_library(const char *output, const char *source, const char *flag)
{
    write_file("library.c", source);
    write_file(output, "");
    require_success(
        run_program("cc", "-shared", "-fPIC", "-fno-builtin", "library.c", "-o", output, flag));
}

#define BESIDE_IT "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L."

Test(libraries, their_symbols_come_before_those_of_the_hosts_libraries)
{
    // These names are Jansson's, xxHash's and libc's.
    static const char library[] = SOURCE(
        int json_string(void) { return 1; } int XXH32(void) { return 20; } int step(void) {
            return 300;
        } int (*const table[])(void) = {XXH32};
        int inside(void) {
            int (*const volatile *at)(void) = table;
            return (*at)() + step();
        });
    static const char plugin[] = SOURCE(
        RH_PLUGIN("p", "1.0.0"); int json_string(void), inside(void); extern char **environ;
        static int early;
        __attribute__((constructor)) static void construct(void) {
            early = 4000 * json_string();
        } static bool sum(rh_world * w) {
            rh_reply(w, "%d", early + json_string() + inside());
            return environ;
        } RH_COMMAND(sum, "sum", ""););
    compile_library("libmine.so", library, "-Wl,-z,relro,-z,now");
    Live *host =
        live_start("--paused", "--no-watch", compile_plugin("p", plugin, BESIDE_IT, "-lmine"));
    assert_contains(live_do(host, "p:sum"), "4321");
    live_do(host, "load p.so");
    assert_contains(live_do(host, "p:sum"), "4321");
    live_quit(host);
}

// clang-format off
static const char opener[] = "#include <dlfcn.h>\n" SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_STRUCT(Path, (char, text[100]));
    int noise(void);
    static bool listen(rh_world *w) { rh_reply(w, "heard %d", noise()); return true; }
    RH_COMMAND(listen, "listen", "");
    static bool open(rh_world *w, const Path *path)
    {
        void *library = dlopen(path->text, RTLD_NOW);
        if (library)
            rh_reply(w, "gave %d", ((int (*)(void))dlsym(library, "backend"))());
        else
            rh_reply(w, "%s", dlerror());
        return library;
    }
    RH_COMMAND(open, "open", "", Path);
);
// clang-format on

Test(libraries, dlopen_finds_them_by_origin_and_they_may_be_overwritten)
{
    skip_under_sanitizers(); // They call dlopen themselves, which loses the caller's search path.
    static const char noise[] = "#include <stdlib.h>\nint noise(void) { return atoi(\"%d\"); }";
    compile_library("libnoise.so", formatted(noise, 7), "-O0");
    compile_library("libbackend.so", "int backend(void) { return 1; }", "-O0");
    compile_library("more/other.so", "int backend(void) { return 2; }", "-O0");
    Live *host =
        live_start("--paused", "--no-watch", compile_plugin("p", opener, BESIDE_IT, "-lnoise"));
    assert_contains(live_do(host, "p:open \"libbackend.so\""), "gave 1");
    assert_contains(live_do(host, "p:open \"$ORIGIN/more/other.so\""), "gave 2");

    // As cp does it: in place, and with the same bytes.
    size_t size;
    const char *bytes = read_file("libnoise.so", &size);
    cr_assert(truncate("libnoise.so", 0) == 0 && truncate("libbackend.so", 0) == 0);
    assert_contains(live_do(host, "p:listen"), "heard 7");
    assert_contains(live_do(host, "p:open \"libbackend.so\""), "gave 1");
    write_bytes("libnoise.so", bytes, size);
    unlink("libbackend.so");
    live_do(host, "load p.so");
    cr_assert_not(strstr(live_log(host), "loaded earlier"), "%s", live_log(host));

    compile_library("libnoise.so", formatted(noise, 8), "-O0");
    live_do(host, "load p.so");
    live_await_log(host, "uses the libnoise.so that was loaded earlier");
    assert_contains(live_do(host, "p:listen"), "heard 7");
    live_quit(host);
    cr_assert(access("more/other.so", R_OK) == 0);
}

Test(libraries, too_little_static_tls_is_explained_and_the_cure_works)
{
    skip_under_emulation("the cure would also apply to qemu, whose threads have no room for it");
    const char *plugin = compile_plugin("p",
                                        PLUGIN_P "_Thread_local char room[100000];"
                                                 "char *use(void) { return room; }",
                                        "-ftls-model=initial-exec");
    Outcome outcome = run_rehull("run", "--ticks", "1", plugin);
    cr_assert_neq(outcome.status, 0);
    assert_contains(outcome.err, "thread-local variables use the initial-exec model");
    const char *cure = search_all(outcome.err, "(GLIBC_TUNABLES=[a-z_.=0-9]+)")[0];
    cr_assert(cure, "%s", outcome.err);
    outcome = run_program("env", cure, REHULL_PROGRAM, "run", "--ticks", "1", plugin);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}
