#include "support/live.h"

#include "os/clock.h"
#include "os/socket.h"
#include "json/write.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE (90 * SECOND)

enum {
    MAX_HOSTS = 1024,
    MAX_ARGUMENTS = 256,
    RUNNING = -1,
};

struct Live {
    pid_t pid;
    int status;
    int output;
    int log;
    int connection;
    const char *socket;
    size_t log_seen;
};

// Here they last until the test ends, as far as a leak checker is concerned too.
static Live hosts[MAX_HOSTS];
static size_t host_count;

int64_t live_deadline(void)
{
    return clock_now() + PATIENCE;
}

bool live_pause(int64_t deadline)
{
    struct timespec moment = clock_timespec(5 * MILLISECOND);
    nanosleep(&moment, NULL);
    return clock_now() < deadline;
}

// A file in memory. Every write goes to its end, whichever thread or child makes it.
static int make_stream(void)
{
    int stream = memfd_create("stream", MFD_CLOEXEC);
    cr_assert(stream >= 0 && fcntl(stream, F_SETFL, O_APPEND) == 0);
    return stream;
}

Live *live_spawn_on(const int streams[3], const char *const *arguments)
{
    cr_assert(host_count < MAX_HOSTS);
    Live *live = &hosts[host_count++];
    *live =
        (Live){.status = RUNNING, .output = make_stream(), .log = make_stream(), .connection = -1};
    const int usual[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), live->output, live->log};
    pid_t parent = getpid();
    live->pid = fork();
    if (live->pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(127);
        for (int i = 0; i < 3; i++)
            dup2(streams[i] >= 0 ? streams[i] : usual[i], i);
        // Criterion's shared memory is among these, and some plugins write to every descriptor.
        for (int other = 3; other < 256; other++)
            fcntl(other, F_SETFD, FD_CLOEXEC);
        if (isatty(STDIN_FILENO) && setsid() >= 0)
            ioctl(STDIN_FILENO, TIOCSCTTY, 0);
        signal(SIGHUP, SIG_DFL);
        signal(SIGINT, SIG_DFL);
        signal(SIGPIPE, SIG_DFL);
        execvp(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(usual[0]);
    cr_assert(live->pid > 0, "fork: %s", strerror(errno));
    return live;
}

Live *live_spawn_arguments(const char *const *arguments)
{
    return live_spawn_on((const int[]){-1, -1, -1}, arguments);
}

bool live_has_ended(Live *live)
{
    int status;
    if (live->status == RUNNING && waitpid(live->pid, &status, WNOHANG) == live->pid)
        live->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return live->status != RUNNING;
}

static void keep_waiting(Live *live, bool had_ended, int64_t deadline, const char *goal)
{
    cr_assert(!had_ended,
              "it ended with status %d before %s:\n%s",
              live->status,
              goal,
              live_log(live));
    cr_assert(live_pause(deadline), "gave up waiting for %s:\n%s", goal, live_log(live));
}

void live_connect(Live *live, const char *socket)
{
    char folder[PATH_MAX];
    cr_assert(getcwd(folder, sizeof folder));
    live->socket = socket[0] == '/' ? formatted("%s", socket) : formatted("%s/%s", folder, socket);
    Diag diag;
    int64_t deadline = live_deadline();
    while ((live->connection = socket_connect(live->socket, &diag)) < 0)
        keep_waiting(live, live_has_ended(live), deadline, "its socket");
}

Live *live_start_arguments(const char *const *arguments)
{
    const char *socket = formatted(".host-%zu.sock", host_count);
    const char *all[MAX_ARGUMENTS] = {REHULL_PROGRAM, "run", "--socket", socket};
    for (size_t count = 4; *arguments; count++) {
        cr_assert(count + 1 < MAX_ARGUMENTS);
        all[count] = *arguments++;
    }
    Live *live = live_spawn_arguments(all);
    live_connect(live, socket);
    return live;
}

pid_t live_pid(const Live *live)
{
    return live->pid;
}

const char *live_socket(const Live *live)
{
    return live->socket;
}

const char *live_receive(int connection)
{
    Text line = {0};
    for (bool is_whole = false; !is_whole;) {
        struct pollfd slot = {.fd = connection, .events = POLLIN};
        char bytes[4096];
        ssize_t got = poll(&slot, 1, PATIENCE / MILLISECOND) > 0
                          ? recv(connection, bytes, sizeof bytes, MSG_PEEK)
                          : -1;
        if (got <= 0) {
            text_free(&line);
            return NULL;
        }
        const char *end = memchr(bytes, '\n', (size_t)got);
        is_whole = end != NULL;
        got = recv(connection, bytes, (size_t)(end ? end + 1 - bytes : got), 0);
        cr_assert(got > 0);
        text_add_bytes(&line, bytes, (size_t)got - is_whole);
    }
    return keep_text(&line);
}

static json_t *ask(Live *live, const char *line)
{
    const char *request = formatted("%s\n", line);
    bool is_sent = socket_send_all(live->connection, request, strlen(request));
    const char *text = is_sent ? live_receive(live->connection) : NULL;
    cr_assert(text, "no answer to: %s\n%s", line, live_log(live));
    json_t *answer = json_loads(text, JSON_ALLOW_NUL, NULL);
    cr_assert(answer, "not JSON: %s", text);
    return keep_memory(answer);
}

// NULL if it succeeded.
static const char *error_of(const json_t *answer)
{
    const json_t *error = json_object_get(answer, "error");
    if (json_is_true(json_object_get(answer, "ok")))
        return NULL;
    return formatted("%s: %s",
                     json_string_value(json_object_get(error, "code")),
                     json_string_value(json_object_get(error, "message")));
}

static json_t *result_of(Live *live, const char *line)
{
    json_t *answer = ask(live, line);
    const char *error = error_of(answer);
    cr_assert(!error, "%s\nfailed with %s\n%s", line, error, live_log(live));
    return json_object_get(answer, "result");
}

json_t *live_json(Live *live, const char *format, ...)
{
    FORMAT_LINE(line, format);
    return result_of(live, line);
}

pid_t live_host_pid(Live *live)
{
    return (pid_t)json_integer_value(json_object_get(result_of(live, "status"), "pid"));
}

// Not Jansson's compact form, which would give 0.1 seventeen digits.
static const char *without_spaces(const json_t *json)
{
    Text text = {0};
    json_text_write(json, 0, &text);
    cr_assert(text.bytes);
    char *to = text.bytes;
    bool in_string = false;
    for (const char *from = text.bytes; *from; from++) {
        in_string ^= *from == '"';
        if (*from == '\\')
            *to++ = *from++;
        if (in_string || *from != ' ')
            *to++ = *from;
    }
    *to = '\0';
    return keep_text(&text);
}

const char *live_do(Live *live, const char *format, ...)
{
    FORMAT_LINE(line, format);
    return without_spaces(result_of(live, line));
}

const char *live_error(Live *live, const char *format, ...)
{
    FORMAT_LINE(line, format);
    const char *error = error_of(ask(live, line));
    cr_assert(error, "%s\nshould have failed\n%s", line, live_log(live));
    return error;
}

void live_await(Live *live, const char *format, ...)
{
    FORMAT_LINE(line, format);
    int64_t deadline = live_deadline();
    for (const char *error; (error = error_of(ask(live, line)));)
        keep_waiting(live, false, deadline, formatted("%s (%s)", line, error));
}

const char *live_log(const Live *live)
{
    return read_descriptor(live->log);
}

const char *live_output(const Live *live)
{
    return read_descriptor(live->output);
}

const char *live_await_log(Live *live, const char *text)
{
    const char *log = "";
    for (int64_t deadline = live_deadline();;) {
        bool had_ended = live_has_ended(live);
        if (lseek(live->log, 0, SEEK_END) > (off_t)strlen(log))
            log = live_log(live);
        const char *found = strstr(log + live->log_seen, text);
        if (found) {
            live->log_seen = (size_t)(found - log) + strlen(text);
            return found;
        }
        keep_waiting(live, had_ended, deadline, formatted("\"%s\" in its log", text));
    }
}

void live_signal(const Live *live, int signal)
{
    cr_assert(live->status == RUNNING && kill(live->pid, signal) == 0);
}

int live_wait(Live *live)
{
    for (int64_t deadline = live_deadline(); !live_has_ended(live);)
        keep_waiting(live, false, deadline, "its end");
    if (live->connection >= 0)
        close(live->connection);
    live->connection = -1;
    return live->status;
}

void live_quit(Live *live)
{
    result_of(live, "quit");
    int status = live_wait(live);
    cr_assert(status == 0, "status %d:\n%s", status, live_log(live));
}
