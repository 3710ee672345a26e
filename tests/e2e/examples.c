// The examples of sdk/examples, each edited while it runs.
#include "support/live.h"
#include "support/search.h"

#include <signal.h>
#include <unistd.h>

TestSuite(examples, .init = scratch_enter, .fini = scratch_leave);

static void copy_here(const char *folder, const char *name)
{
    must_run("cp", "-r", "--no-preserve=mode", formatted("%s/%s", SOURCE_DIR, folder), name);
}

Test(examples, the_cpp_plugin_runs_and_reloads)
{
    skip_under_sanitizers();
    copy_here("sdk/examples/cpp", "cpp");
    Live *host = live_start("--paused", "--no-watch", "cpp");
    live_do(host, "tick 60");
    assert_contains(live_do(host, "race:standings"), "2. hare of the meadow, 60 m");

    replace_in_file("cpp/race.cpp", "speed * seconds", "2 * speed * seconds");
    live_do(host, "load cpp");
    live_do(host, "tick 60");
    assert_contains(live_do(host, "race:standings"), "1. hare of the meadow, 180 m");
    live_do(host, "expect hare race:runner {\"laps\": [50, 80, 105]}");
    live_quit(host);
    cr_assert(!strstr(live_log(host), "warning"), "%s", live_log(host));
}

// Runs the command that the example's first lines give.
static void compile_rust(void)
{
    const char *command = search_all(read_file("odometer.rs", NULL), "^//! +(rustc .*)$")[0];
    cr_assert(command);
    Outcome outcome = run_program("sh", "-c", command);
    cr_assert(outcome.status == 0 && !*outcome.err, "%s", outcome.err);
}

Test(examples, the_rust_plugin_runs_reloads_and_is_contained)
{
    skip_under_emulation("rustc compiles for this machine");
    if (!program_exists("rustc") || run_program("rustc", "--version").status != 0)
        cr_skip_test("there is no rustc");
    copy_here("sdk/examples/rust/.", ".");
    compile_rust();
    Live *host = live_start("--paused", "--no-watch", "odometer.so");
    live_do(host, "tick 30");
    live_do(host, "expect car odometer:odometer {\"metres\": 30, \"speed\": 60}");

    replace_in_file("odometer.rs", "+= odometer.speed", "+= 2.0 * odometer.speed");
    compile_rust();
    assert_contains(live_do(host, "load odometer.so"), "\"keep\"");
    live_do(host, "tick 90");
    live_do(host, "expect car odometer:odometer {\"metres\": 210}");

    live_do(host,
            "expect car odometer:odometer {\"driver\": \"nobody\", \"log\": [\"100 m at tick 65\", "
            "\"200 m at tick 115\"]}");

    live_do(host, "set car odometer:odometer {\"speed\": -1}");
    live_do(host, "tick");
    assert_contains(live_do(host, "plugins"), "suspended");
    assert_contains(live_log(host), "cannot run backwards");
    live_do(host, "expect car odometer:odometer {\"metres\": 210}");
    live_quit(host);
}

// A plugin that looks at the window from inside the program, and types on its keyboard.
// clang-format off
static const char probe[] = "#include \"maze/maze.h\"\n#include <SDL2/SDL.h>\n" SOURCE(
    RH_PLUGIN("probe", "1.0.0");
    static const SDL_Keycode key = SDLK_LEFT;
    static void look(rh_batch *batch)
    {
        static bool done;
        if (done)
            return;
        done = true;
        Uint8 wall[3] = {0};
        SDL_Window *window = SDL_GetWindowFromID(1);
        SDL_Rect corner = {12, 12, 1, 1};
        SDL_RenderReadPixels(SDL_GetRenderer(window), &corner, SDL_PIXELFORMAT_RGB24, wall, 3);
        rh_log(batch->world, RH_LOG_INFO, "wall %d %d %d in %s", wall[0], wall[1], wall[2],
               SDL_GetWindowTitle(window));
        SDL_PushEvent(&(SDL_Event){.key = {.type = SDL_KEYDOWN, .keysym.sym = key}});
    }
    RH_SYSTEM(look, RH_PHASE_DRAW, RH_AFTER("window"));
    static bool hear(rh_world *world, rh_entity target, Press *press)
    {
        rh_log(world, RH_LOG_INFO, "button %d", press->button);
        return true;
    }
    RH_ON_EVENT(hear, Press, RH_PRIORITY(1));
);
// clang-format on

Test(examples, the_window_draws_takes_keys_and_outlives_reloads)
{
    const char *program = BINARY_DIR "/tests/window/window";
    if (access(program, X_OK) != 0)
        cr_skip_test("this build has no window");
    copy_here("sample_plugins", "game");
    write_file("game/probe/probe.c", probe);
    write_file("game/probe/compile_flags.txt", "-lSDL2\n");
    Live *window = live_spawn("env", "SDL_VIDEODRIVER=dummy", program, "game");
    live_await_log(window, "wall 40 52 120 in rehull: level 1");
    live_await_log(window, "button 2");

    replace_in_file("game/motion/motion.c", "SPEED = 1", "SPEED = 2");
    live_await_log(window, "motion: reloaded");
    replace_in_file("game/probe/probe.c", "SDLK_LEFT", "SDLK_f");
    live_await_log(window, "wall 40 52 120 in rehull: level 1");
    live_await_log(window, "button 8");

    live_signal(window, SIGTERM);
    cr_assert_eq(live_wait(window), 0, "%s", live_log(window));
    cr_assert_lt(
        search_count(search_lines(read_file(SOURCE_DIR "/sdk/examples/window/window.c", NULL))),
        200);
}
