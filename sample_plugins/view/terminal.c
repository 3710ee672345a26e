#include "terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

enum {
    MIN_LOG_LINES = 4,
    REPAINT_FRAMES = 60, // Now and then all is drawn again, in case something else wrote over it.
    CLOSING_WAIT_MS = 200,
};

// Statics suit this: it belongs to one build, which gives the terminal back before the next starts.
static struct {
    int device; // -1 if closed.
    bool claimed;
    bool has_keys;
    struct termios original;
    struct winsize size;
    int lines;
    unsigned frames;
    char shown[MAX_LINES][LINE_SIZE];
    char unsent[2 * LINE_SIZE];
    size_t unsent_size;
} terminal = {.device = -1};

// True once nothing is left to send.
static bool flush(void)
{
    const ssize_t sent =
        terminal.unsent_size ? write(terminal.device, terminal.unsent, terminal.unsent_size) : 0;
    if (sent > 0) {
        terminal.unsent_size -= sent;
        memmove(terminal.unsent, terminal.unsent + sent, terminal.unsent_size);
    }
    return terminal.unsent_size == 0;
}

// Each text puts the cursor back and goes in one write, so that log lines fall between them.
static void send_text(const char *text)
{
    const size_t size = strlen(text);
    if (size > sizeof terminal.unsent - terminal.unsent_size)
        return;
    memcpy(terminal.unsent + terminal.unsent_size, text, size);
    terminal.unsent_size += size;
    flush();
}

static bool in_foreground(void)
{
    const pid_t owner = tcgetpgrp(terminal.device);
    return owner < 0 || owner == getpgrp(); // It fails where there is no job control.
}

static void take_keys(void)
{
    terminal.has_keys = isatty(STDIN_FILENO) && tcgetattr(terminal.device, &terminal.original) == 0;
    if (!terminal.has_keys)
        return;
    struct termios modes = terminal.original;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE; // See terminal_read.
    tcsetattr(terminal.device, TCSANOW, &modes);
}

static void claim(struct winsize size, int lines)
{
    char text[LINE_SIZE];
    int length = 0;
    for (int i = 0; i < lines; i++) // Scrolls the log up as far as is needed to make room.
        length += snprintf(text + length, sizeof text - length, "\033D");
    snprintf(text + length,
             sizeof text - length,
             "\033[%dA" SAVE_CURSOR "\033[1;%dr" RESTORE_CURSOR,
             lines,
             size.ws_row - lines);
    send_text(text);
    take_keys();
    terminal.claimed = true;
    terminal.size = size;
    terminal.lines = lines;
    terminal.frames = 0;
}

// From the background this only forgets, since the terminal is somebody else's by then.
static void release(void)
{
    if (terminal.claimed && in_foreground()) {
        send_text(SAVE_CURSOR "\033[r" RESTORE_CURSOR "\033[J");
        if (terminal.has_keys)
            tcsetattr(terminal.device, TCSANOW, &terminal.original);
    }
    terminal.claimed = false;
}

// A shell puts its own modes back when a job stops.
static bool lost_keys(void)
{
    struct termios modes;
    return terminal.has_keys && tcgetattr(terminal.device, &modes) == 0 && (modes.c_lflag & ICANON);
}

bool terminal_open(void)
{
    if (terminal.device >= 0)
        return true;
    const char *type = getenv("TERM");
    char path[256];
    if ((type && strcmp(type, "dumb") == 0) || ttyname_r(STDOUT_FILENO, path, sizeof path) != 0)
        return false;
    // A descriptor of its own: O_NONBLOCK on standard output would reach the host and the shell.
    const int flags = O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    terminal.device = open(tcgetpgrp(STDOUT_FILENO) >= 0 ? "/dev/tty" : path, flags);
    return terminal.device >= 0;
}

// Also a destructor, because a build that has faulted gets no unload hook.
__attribute__((destructor)) void terminal_close(void)
{
    if (terminal.device < 0)
        return;
    release();
    struct pollfd room = {.fd = terminal.device, .events = POLLOUT};
    if (in_foreground() && !flush() && poll(&room, 1, CLOSING_WAIT_MS) > 0)
        flush();
    close(terminal.device);
    terminal.device = -1;
    terminal.unsent_size = 0;
}

Area terminal_begin_frame(int lines)
{
    if (!in_foreground()) {
        release();
        return (Area){0};
    }
    if (!flush())
        return (Area){0};
    struct winsize size;
    if (ioctl(terminal.device, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    if (lines > MAX_LINES)
        lines = MAX_LINES;
    if (lines > size.ws_row - MIN_LOG_LINES)
        lines = size.ws_row - MIN_LOG_LINES;
    if (size.ws_row != terminal.size.ws_row || size.ws_col != terminal.size.ws_col || lost_keys())
        release();
    if (lines <= 0)
        return (Area){0};
    if (!terminal.claimed)
        claim(size, lines);
    if (terminal.frames++ % REPAINT_FRAMES == 0)
        memset(terminal.shown, 0, sizeof terminal.shown);
    return (Area){.columns = size.ws_col - 1, .lines = terminal.lines}; // The last column wraps.
}

void terminal_draw(int line, const char *text)
{
    if (terminal.unsent_size > 0 || strcmp(terminal.shown[line], text) == 0)
        return;
    snprintf(terminal.shown[line], LINE_SIZE, "%s", text);
    char command[LINE_SIZE + 32];
    snprintf(command,
             sizeof command,
             SAVE_CURSOR "\033[%d;1H%s\033[m\033[K" RESTORE_CURSOR,
             terminal.size.ws_row - terminal.lines + line + 1,
             text);
    send_text(command);
}

size_t terminal_read(char *bytes, size_t capacity)
{
    if (!terminal.claimed || !terminal.has_keys || !in_foreground())
        return 0;
    const ssize_t size = read(terminal.device, bytes, capacity);
    if (size <= 0)
        return 0;
    // Ctrl-Z comes as a key, so that the shell gets a tidy terminal with no signal handler here.
    const cc_t suspend = terminal.original.c_cc[VSUSP];
    if (suspend != _POSIX_VDISABLE && memchr(bytes, suspend, size)) {
        release();
        kill(0, SIGTSTP);
    }
    return size;
}
