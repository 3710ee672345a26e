// Whatever still holds an address from a build or its libraries, replacing the build is safe.
#include "support/build_fixtures.h"
#include "support/live.h"
#include "support/search.h"
#include "support/story.h"

#include <unistd.h>

TestSuite(unmapping, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

// clang-format off
static const char beating_library[] = "#include <pthread.h>\n#include <unistd.h>\n" SOURCE(
    static void (*volatile callback)(void);
    static _Atomic int beats;
    static void *loop(void *unused) { for (;; beats++) usleep(500), callback(); }
    void every(void (*function)(void)) { pthread_t t; callback = function; pthread_create(&t, 0, loop, 0); }
    int count_beats(void) { return beats; }
);
static const char beating_plugin[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    void every(void (*)(void));
    int count_beats(void);
    static void beat(void) {}
    static bool start(rh_world *w, rh_load_reason reason)
    {
        if (!count_beats())
            every(beat);
        while (!count_beats())
            usleep(100);
        return access("refuse", F_OK) != 0;
    }
    RH_ON_LOAD(start);
    static bool outlast(rh_world *w)
    {
        for (int until = count_beats() + 3; count_beats() < until;)
            usleep(100);
        return true;
    }
    RH_COMMAND(outlast, "outlast", "");
);
// clang-format on

Test(unmapping, a_librarys_thread_goes_on_calling_a_build_that_failed_or_was_replaced)
{
    write_file("beat.c", beating_library);
    require_success(run_program("cc", "-shared", "-fPIC", "beat.c", "-olibbeat.so"));
    const char *plugin =
        story_plugin("p", beating_plugin, "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lbeat");
    for (int fails = 0; fails < 2; fails++) {
        Live *host = live_start("--paused", "--no-watch", compile_plugin("q", PLUGIN_P));
        if (fails) {
            write_file("refuse", "");
            live_error(host, "load %s", plugin);
            unlink("refuse");
        } else {
            live_do(host, "load %s", plugin);
            live_do(host, "unload p");
        }
        live_await_log(host, "stays mapped: libbeat.so may hold one of its addresses");
        live_do(host, "load %s", plugin);
        live_do(host, "p:outlast");
        live_quit(host);
    }
}

// clang-format off
static const char lender[] = "#include <syslog.h>\n" SOURCE(
    RH_PLUGIN("p", "1.0.0");
    static char buffer[BUFSIZ];
    static bool start(rh_world *w, rh_load_reason reason) { LEND; return true; }
    RH_ON_LOAD(start);
);
static const char borrower[] = SOURCE(
    RH_PLUGIN("p", "2.0.0");
    static bool use(rh_world *w)
    {
        const char *kept = rh_kept(w, "text");
        rh_reply(w, "%s", getenv("GAME_MODE") ? getenv("GAME_MODE") : kept ? kept : "dev");
        return puts("said") >= 0 && fflush(NULL) == 0;
    }
    RH_COMMAND(use, "use", "");
);
// clang-format on

Test(unmapping, an_address_that_libc_or_the_host_keeps_stays_good)
{
    static const char *const loans[] = {
        "putenv(\"GAME_MODE=dev\")",
        "setvbuf(stdout, buffer, _IOFBF, sizeof buffer)",
        "static FILE *file; file = fmemopen(buffer, sizeof buffer, \"w\"); fputs(\"x\", file)",
        "rh_keep(w, \"text\", \"dev\")",
    };
    const char *next = story_plugin("next", borrower);
    for (size_t i = 0; i < LENGTH(loans); i++) {
        const char *first = story_plugin("first", lender, formatted("-DLEND=%s", loans[i]));
        Live *host = live_start("--paused", "--no-watch", first);
        live_do(host, "load %s", next);
        live_await_log(host, "may hold one of its addresses");
        assert_contains(live_do(host, "p:use"), "dev");
        live_quit(host);
    }
}

// The file "way" says what goes wrong. A trial load meets none of it, since nothing has run there.
// clang-format off
static const char destructible[] =
    "#include <rehull/plugin.h>\n#include <fstream>\n#include <mutex>\n#include <unistd.h>\n" SOURCE(
    RH_PLUGIN("p", "1.0.0");
    static std::string read_way() { std::string way; std::ifstream("way") >> way; return way; }
    static std::string way;
    static std::mutex lock;
    static void say(const char *what) { fprintf(stderr, "[%s]\n", what); }
    static struct Cache {
        Cache() { if (read_way() == "construct" && getenv("HOST") == std::to_string(getpid())) abort(); }
        ~Cache()
        {
            std::lock_guard<std::mutex> hold(lock);
            if (way == "crash")
                *(volatile int *)8 = 1;
            while (way == "hang")
                pause();
            if (!way.empty())
                say("destructed");
        }
    } cache;
    struct Local { int n; ~Local() { std::lock_guard<std::mutex> hold(lock); say("local"); } };
    static bool act(rh_world *)
    {
        way = read_way();
        setenv("HOST", std::to_string(getpid()).c_str(), 1);
        if (way == "local") {
            static thread_local Local local;
            local.n++;
        }
        std::lock_guard<std::mutex> hold(lock);
        if (way == "fault" || way == "local")
            *(volatile int *)8 = 1;
        return true;
    }
    RH_COMMAND(act, "act", "");
);
static const char threaded[] =
    "#include <rehull/plugin.h>\n#include <dlfcn.h>\n#include <thread>\n#include <unistd.h>\n" SOURCE(
    RH_PLUGIN("t", "1.0.0");
    static std::thread worker;
    static bool begin(rh_world *) { worker = std::thread([] { for (;;) pause(); }); return true; }
    RH_COMMAND(begin, "begin", "");
    static bool open(rh_world *) { std::thread([] { dlopen("libm.so.6", RTLD_NOW); }).join(); return true; }
    RH_COMMAND(open, "open", "");
);
// clang-format on

static const char *compile_cxx(const char *name, const char *source)
{
    const char *file = formatted("%s.cpp", name);
    const char *output = formatted("./%s.so", name);
    write_file(file, source);
    require_success(
        run_program("c++", SDK_FLAG, "-shared", "-fPIC", "-fno-gnu-unique", file, "-o", output));
    return output;
}

// Gives what the reload logged.
static const char *reload_after(Live *host, const char *way, bool faults)
{
    write_file("way", way);
    size_t logged = strlen(live_log(host));
    if (faults)
        live_error(host, "p:act");
    else
        live_do(host, "p:act");
    live_do(host, "load ./p.so");
    // Another thread can still use the dynamic loader.
    live_do(host, "t:open");
    return live_log(host) + logged;
}

Test(unmapping, no_constructor_or_destructor_hangs_or_ends_the_host)
{
    Live *host = live_start("--paused",
                            "--no-watch",
                            "--budget",
                            "500",
                            "--probation",
                            "0",
                            compile_cxx("p", destructible),
                            compile_cxx("t", threaded));
    cr_assert_eq(count_in(reload_after(host, "well", false), "[destructed]"), 1);
    const char *log = reload_after(host, "fault", true);
    cr_assert(!strstr(log, "[destructed]") && !strstr(log, "a destructor"), "%s", log);
    assert_contains(reload_after(host, "crash", false), "fault in a destructor: bad pointer 0x8");
    assert_contains(reload_after(host, "hang", false),
                    "fault in a destructor: ran past its budget");
    reload_after(host, "local", true);

    write_file("way", "construct");
    assert_contains(live_error(host, "load ./p.so"), "a constructor faulted");
    live_do(host, "t:open");

    // Destroying a thread that can still be joined aborts: in a replaced build, and in the last.
    live_do(host, "t:begin");
    live_do(host, "load ./t.so");
    live_do(host, "t:begin");
    live_quit(host);
    cr_assert_eq(count_in(live_log(host), "t: fault in a destructor"), 1, "%s", live_log(host));
    cr_assert_not(strstr(live_log(host), "[local]"));
}

static size_t count_mappings(void)
{
    return count_in(read_file("/proc/self/maps", NULL), "rehull-copies-");
}

// clang-format off
static const char ordinary[] = "#include <math.h>\n" SOURCE(
    RH_PLUGIN("p", "1.0.0");
    static void end(void) {}
    static bool start(rh_world *w, rh_load_reason reason)
    {
        char *text = malloc(64);
        snprintf(text, 64, "%f", cbrt(rand()));
        free(text);
        return atexit(end) == 0;
    }
    RH_ON_LOAD(start);
    static bool crash(rh_world *w) { abort(); }
    RH_COMMAND(crash, "crash", "");
);
// clang-format on

Test(unmapping, an_ordinary_build_is_unmapped_even_after_a_fault)
{
    TestHost *host = test_host((rh_host_options){.probation_ticks = RH_HOST_NONE});
    const char *plugin = story_plugin("p", ordinary);
    for (int i = 0; i < 50; i++) {
        test_load(host, plugin);
        if (i % 10 == 0)
            test_fail(host, "fault", "p:crash");
    }
    // One image has about five, and each build that is held has one.
    cr_assert_lt(count_mappings(), 15);
    cr_assert_not(strstr(test_take_log(host), "stays mapped"));
    test_host_destroy(host);
}
