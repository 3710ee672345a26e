// The program on a terminal: the interactive console, and colour.
#include "base/text.h"
#include "support/counter.h"
#include "support/live.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

static int keyboard;
static int device;
static Text screen;
static size_t seen;

static void enter(void)
{
    scratch_enter();
    keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    cr_assert(keyboard >= 0 && unlockpt(keyboard) == 0);
    device = open(ptsname(keyboard), O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(device >= 0);
    setenv("HOME", getcwd((char[PATH_MAX]){0}, PATH_MAX), 1);
    setenv("TERM", "xterm", 1);
    setenv("LC_ALL", "C", 1);
    unsetenv("XDG_STATE_HOME");
    unsetenv("EDITRC");
    unsetenv("NO_COLOR");
}

TestSuite(terminal, .init = enter, .fini = scratch_leave);

#define start_on_terminal(...) \
    live_spawn_on((int[]){device, device, device}, WORDS(REHULL_PROGRAM, __VA_ARGS__))

static void await_screen(const char *text)
{
    const char *found;
    for (int64_t deadline = live_deadline();
         !(found = strstr(text_string(&screen) + seen, text));) {
        char bytes[4096];
        ssize_t got = read(keyboard, bytes, sizeof bytes);
        if (got > 0)
            text_add_bytes(&screen, bytes, (size_t)got);
        else
            cr_assert(live_pause(deadline), "no \"%s\" on:\n%s", text, text_string(&screen));
    }
    seen = (size_t)(found - text_string(&screen)) + strlen(text);
}

static bool is_cooked(void)
{
    struct termios modes;
    cr_assert(tcgetattr(device, &modes) == 0);
    return modes.c_lflag & ICANON;
}

static void type(const char *keys)
{
    cr_assert(write(keyboard, keys, strlen(keys)) == (ssize_t)strlen(keys));
}

// Waits until the editor sleeps for a key.
static void await_prompt(const Live *console)
{
    await_screen("rehull> ");
    const char *state = formatted("/proc/%d/stat", live_pid(console));
    await_condition(!is_cooked() && strstr(read_file(state, NULL), ") S "));
}

Test(terminal, the_console_completes_remembers_and_survives_mistakes)
{
    Live *host = live_start("--paused", compile_counter(""));
    live_do(host, "spawn \"élan vital\" {\"counter:count\": {\"value\": 41}}");
    Live *console = start_on_terminal("ctl", "--socket", live_socket(host));

    await_prompt(console);
    type("ge\t\"é\tcou\t\n");
    await_screen("41");
    await_prompt(console);
    type("re\t");
    await_screen("remove");
    await_screen("resume");
    await_prompt(console);
    type("\x03");
    await_prompt(console);
    type("tikc\n");
    await_screen("did you mean 'tick'?");
    await_prompt(console);
    type("tick\n");
    await_prompt(console);
    type("\x04");
    cr_assert(live_wait(console) == 0 && is_cooked());

    console = start_on_terminal("ctl", "--socket", live_socket(host));
    await_prompt(console);
    type("\x1b[A\x1b[A\x1b[A\n");
    await_screen("42");
    await_prompt(console);
    type("quit\n");
    cr_assert(live_wait(console) == 0 && live_wait(host) == 0 && is_cooked());
}

Test(terminal, a_console_that_is_killed_restores_the_terminal)
{
    Live *host = live_start("--paused", ".");
    Live *console = start_on_terminal("ctl", "--socket", live_socket(host));
    await_prompt(console);
    live_signal(console, SIGTERM);
    cr_assert(live_wait(console) == 128 + SIGTERM && is_cooked());
    live_quit(host);
}

Test(terminal, colour_unless_it_is_refused)
{
    live_wait(start_on_terminal("rnu"));
    await_screen("\x1b[1;31merror: \x1b[0munknown verb");
    setenv("NO_COLOR", "1", 1);
    live_wait(start_on_terminal("rnu"));
    await_screen("\nerror: unknown verb");
}
