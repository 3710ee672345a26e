// One thread moves bytes from the pipe to the backlog, and another from there to the reader.
#include "supervisor/log_relay.h"

#include "base/array.h"
#include "base/text.h"
#include "os/thread.h"
#include "os/wait.h"
#include "supervisor/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// A reader that has taken nothing for this long has stopped.
#define STALL_TIME (250 * MILLISECOND)
#define LAST_STALL_TIME (2 * SECOND)

struct LogRelay {
    int pipe[2];
    int output;
    int bell; // Ends the collector.
    bool is_json;
    bool has_stderr;
    bool has_stdout;
    pthread_t collector;
    pthread_t writer;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Text backlog;   // The writer takes all of it at once.
    size_t unsent;  // Bytes, with those that the writer has taken.
    int64_t moved;  // When the reader last took something, or had nothing to take.
    bool is_ending; // The writer ends once nothing is unsent.

    // The collector's.
    bool is_in_line; // The backlog's last line lacks its end.
    bool is_dropping;
    uint64_t dropped_lines;
};

bool log_relay_is_needed(void)
{
    struct stat status;
    return fstat(STDERR_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(STDERR_FILENO));
}

// With the lock held. Waits for a change, and is false if the reader has stalled for `limit`.
static bool await_reader(LogRelay *relay, int64_t limit)
{
    struct timespec until = clock_timespec(clock_now() + STALL_TIME);
    if (clock_now() - relay->moved >= limit)
        return false;
    pthread_cond_clockwait(&relay->changed, &relay->lock, CLOCK_MONOTONIC, &until);
    return true;
}

static void append(LogRelay *relay, const char *bytes, size_t size)
{
    if (!size)
        return;
    if (!relay->unsent)
        relay->moved = clock_now();
    size_t before = relay->backlog.length;
    text_add_bytes(&relay->backlog, bytes, size);
    relay->backlog.failed = false;
    relay->unsent += relay->backlog.length - before;
    relay->is_in_line = bytes[size - 1] != '\n';
    pthread_cond_broadcast(&relay->changed);
}

static void end_dropping(LogRelay *relay)
{
    Text note = {0};
    text_add(&note, relay->is_in_line ? "\n" : "");
    text_add(&note, relay->is_json ? "{\"level\": \"warning\", \"message\": \"" : "warning: ");
    text_format(&note,
                "%" PRIu64 " line%s of the log were dropped here, because its reader had stopped",
                relay->dropped_lines,
                plural(relay->dropped_lines));
    text_add(&note, relay->is_json ? "\"}\n" : "\n");
    append(relay, note.bytes, note.length);
    text_free(&note);
    relay->is_dropping = false;
    relay->dropped_lines = 0;
}

static void take_in(LogRelay *relay, const char *bytes, size_t size)
{
    pthread_mutex_lock(&relay->lock);
    while (!relay->is_dropping && relay->unsent > MAX_LOG_BACKLOG &&
           await_reader(relay, STALL_TIME))
        continue;
    for (const char *end = bytes + size, *next; bytes < end; bytes = next) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        next = newline ? newline + 1 : end;
        bool has_stalled = clock_now() - relay->moved >= STALL_TIME;
        // A line that has begun is finished, unless it seems to have no end.
        size_t limit = MAX_LOG_BACKLOG + (relay->is_in_line ? MAX_LOG_BACKLOG / 8 : 0);
        relay->is_dropping |= relay->unsent > limit && has_stalled;
        if (!relay->is_dropping)
            append(relay, bytes, (size_t)(next - bytes));
        relay->dropped_lines += relay->is_dropping && newline;
        if (relay->is_dropping && newline && relay->unsent <= MAX_LOG_BACKLOG / 2)
            end_dropping(relay);
    }
    pthread_mutex_unlock(&relay->lock);
}

// Gives how many bytes there were.
static size_t collect_some(LogRelay *relay)
{
    char bytes[64 << 10];
    ssize_t got = read(relay->pipe[0], bytes, sizeof bytes);
    if (got > 0)
        take_in(relay, bytes, (size_t)got);
    return got > 0 ? (size_t)got : 0;
}

static void *collect(void *argument)
{
    LogRelay *relay = argument;
    struct pollfd sources[] = {{relay->bell, POLLIN, 0}, {relay->pipe[0], POLLIN, 0}};
    while (wait_until(NEVER, sources, LENGTH(sources)) < 0 || !sources[0].revents)
        collect_some(relay);
    // Not up to the pipe's end, since a program that a plugin started may still hold it.
    int left = 0;
    ioctl(relay->pipe[0], FIONREAD, &left);
    for (size_t got = 1; left > 0 && got; left -= (int)got)
        got = collect_some(relay);
    return NULL;
}

// Whole lines where it can, so that other writers' output falls between them. Gives how many bytes
// are done with: those for a reader that has gone are thrown away.
static size_t write_some(int output, const char *bytes, size_t size)
{
    const char *last = size > PIPE_BUF ? memrchr(bytes, '\n', PIPE_BUF) : NULL;
    size = last ? (size_t)(last + 1 - bytes) : size < PIPE_BUF ? size : PIPE_BUF;
    ssize_t sent = write(output, bytes, size);
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
        return sent > 0 ? (size_t)sent : size;
    poll(&(struct pollfd){.fd = output, .events = POLLOUT}, 1, -1);
    return 0;
}

static void *write_out(void *argument)
{
    LogRelay *relay = argument;
    pthread_mutex_lock(&relay->lock);
    while (relay->unsent || !relay->is_ending) {
        if (!relay->unsent) {
            pthread_cond_wait(&relay->changed, &relay->lock);
            continue;
        }
        Text taken = relay->backlog;
        relay->backlog = (Text){0};
        for (size_t done = 0; done < taken.length;) {
            pthread_mutex_unlock(&relay->lock);
            size_t sent = write_some(relay->output, taken.bytes + done, taken.length - done);
            pthread_mutex_lock(&relay->lock);
            done += sent;
            relay->unsent -= sent;
            relay->moved = clock_now();
            pthread_cond_broadcast(&relay->changed);
        }
        text_free(&taken);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

static bool is_same_file(int one, int other)
{
    struct stat first;
    struct stat second;
    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void point_streams_at(const LogRelay *relay, int descriptor)
{
    if (relay->has_stdout)
        dup2(descriptor, STDOUT_FILENO);
    if (relay->has_stderr)
        dup2(descriptor, STDERR_FILENO);
}

static bool open_descriptors(LogRelay *relay, Diag *diag)
{
    relay->output = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (relay->output < 0 || pipe2(relay->pipe, O_CLOEXEC) != 0 ||
        fcntl(relay->pipe[0], F_SETFL, O_NONBLOCK) != 0)
        return diag_errno(diag, "cannot make a pipe for the log");
    relay->bell = bell_open(diag);
    return relay->bell >= 0;
}

// A process has one standard error. The program ends after a failure here, and a writer that is
// given up on runs until then, so neither frees anything.
LogRelay *log_relay_start(bool is_json, Diag *diag)
{
    static LogRelay relay = {.lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    relay.is_json = is_json;
    relay.has_stderr = !isatty(STDERR_FILENO);
    relay.has_stdout = relay.has_stderr && is_same_file(STDOUT_FILENO, STDERR_FILENO);
    if (!open_descriptors(&relay, diag) ||
        !thread_start(&relay.writer, "rehull-log-out", write_out, &relay, diag) ||
        !thread_start(&relay.collector, "rehull-log-in", collect, &relay, diag))
        return NULL;
    point_streams_at(&relay, relay.pipe[1]);
    return &relay;
}

int log_relay_input(const LogRelay *relay)
{
    return relay->pipe[1];
}

int log_relay_output(const LogRelay *relay)
{
    return relay->output;
}

void log_relay_finish(LogRelay *relay, bool is_patient)
{
    if (!relay)
        return;
    point_streams_at(relay, relay->output);
    bell_ring(relay->bell);
    pthread_join(relay->collector, NULL);
    pthread_mutex_lock(&relay->lock);
    if (relay->is_dropping)
        end_dropping(relay);
    relay->is_ending = true;
    relay->moved = clock_now(); // A reader that stopped long ago still gets its last chance.
    pthread_cond_broadcast(&relay->changed);
    while (relay->unsent &&
           await_reader(relay, is_patient && !stop_is_asked() ? NEVER : LAST_STALL_TIME))
        continue;
    bool is_drained = !relay->unsent;
    pthread_mutex_unlock(&relay->lock);
    if (is_drained)
        pthread_join(relay->writer, NULL);
}
