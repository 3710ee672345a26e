// The sample game's view, on a real pseudo-terminal.
#include "base/text.h"
#include "support/live.h"
#include "support/search.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLES SOURCE_DIR "/sample_plugins"
#define WHOLE_SCREEN_SCROLLS "\033[r"

TestSuite(sample_view, .init = scratch_enter, .fini = scratch_leave);

// Stands where the maze would, to tell of each press at a fraction of its time to compile.
static const char BUTTONS[] = "#include \"maze/maze.h\"\n" SOURCE(
    RH_PLUGIN("maze", "1.0.0"); static bool tell(rh_world *world, rh_entity target, Press *press) {
        rh_log(world, RH_LOG_INFO, "button %d", press->button);
        return !target;
    } RH_ON_EVENT(tell, Press););

typedef struct Screen {
    int device;
    pid_t host;
    Text unread;
} Screen;

static Screen start_on_terminal(void)
{
    const char *buttons = compile_plugin("buttons", BUTTONS, "-I" SAMPLES);
    Screen screen = {0};
    screen.host =
        forkpty(&screen.device, NULL, NULL, &(struct winsize){.ws_row = 30, .ws_col = 80});
    cr_assert_geq(screen.host, 0);
    if (screen.host == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("TERM", "xterm", 1);
        const char *const *words = WORDS(REHULL_PROGRAM,
                                         "run",
                                         "--socket",
                                         "socket",
                                         SAMPLES "/motion",
                                         SAMPLES "/view",
                                         buttons);
        execv(words[0], (char *const *)words);
        _exit(127);
    }
    cr_assert_eq(fcntl(screen.device, F_SETFL, O_NONBLOCK), 0);
    return screen;
}

// If the text has been written, forgets all up to its end.
static bool shows(Screen *screen, const char *text)
{
    char bytes[4096];
    for (ssize_t size; (size = read(screen->device, bytes, sizeof bytes)) > 0;)
        text_add_bytes(&screen->unread, bytes, size);
    const char *found = strstr(text_string(&screen->unread), text);
    if (!found)
        return false;
    const char *rest = formatted("%s", found + strlen(text));
    text_free(&screen->unread);
    text_add(&screen->unread, rest);
    return true;
}

static bool echoes(const Screen *screen)
{
    struct termios modes;
    cr_assert_eq(tcgetattr(screen->device, &modes), 0);
    return (modes.c_lflag & ECHO) && (modes.c_lflag & ICANON);
}

static void type(const Screen *screen, const char *keys)
{
    cr_assert_eq(write(screen->device, keys, strlen(keys)), (ssize_t)strlen(keys));
}

static const char *control(const char *line)
{
    return must_run(REHULL_PROGRAM, "ctl", "--socket", "socket", line);
}

static long ticks_run(void)
{
    return strtol(search_all(control("view:status"), "tick ([0-9]+)")[0], NULL, 10);
}

Test(sample_view, shares_the_terminal_and_gives_it_back)
{
    Screen screen = start_on_terminal();
    await_condition(shows(&screen, "\033[1;13r")); // The log keeps the lines above the picture.
    await_condition(shows(&screen, "arrows move"));
    cr_assert_not(echoes(&screen));
    type(&screen, "\033[Dp");
    await_condition(shows(&screen, "button 2"));
    await_condition(shows(&screen, "button 5"));

    cr_assert_eq(ioctl(screen.device, TIOCSWINSZ, &(struct winsize){.ws_row = 9, .ws_col = 20}), 0);
    await_condition(shows(&screen, "\033[1;4r"));

    // Ctrl-S stops the terminal's output, and the world goes on.
    type(&screen, "\023");
    const long stopped_at = ticks_run();
    await_condition(ticks_run() > stopped_at + 20);
    type(&screen, "\021");

    control("load \"" SAMPLES "/view\"");
    await_condition(shows(&screen, WHOLE_SCREEN_SCROLLS));
    await_condition(shows(&screen, "\033[1;4r"));

    type(&screen, "\003");
    await_condition(shows(&screen, WHOLE_SCREEN_SCROLLS));
    int status;
    await_condition(waitpid(screen.host, &status, WNOHANG) == screen.host);
    cr_assert_eq(status, 0);
    cr_assert(echoes(&screen));
    text_free(&screen.unread);
}
