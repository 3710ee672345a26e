#include "supervisor/stop.h"

#include "os/clock.h"
#include "os/wait.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// timeout(1) and other wrappers signal both the process and its group. That is one request.
#define ECHO_TIME (100 * MILLISECOND)

static int wake = -1;
static int report = -1;
static _Atomic int64_t asked_at;

void stop_ask(void)
{
    int64_t never = 0;
    if (atomic_compare_exchange_strong(&asked_at, &never, clock_now()))
        bell_ring(wake);
}

static void on_stop(int number)
{
    int saved = errno;
    bool is_second = stop_is_asked() && number != SIGHUP && clock_now() - asked_at > ECHO_TIME;
    stop_ask();
    if (is_second && report >= 0) {
        static const char last[] = "error: stopped by a second signal, without a final save\n";
        if (poll(&(struct pollfd){.fd = report, .events = POLLOUT}, 1, 0) > 0)
            (void)!write(report, last, sizeof last - 1);
        stop_die(number);
    }
    errno = saved;
}

// Unlike SIG_IGN, it is not handed down to the programs that a plugin starts.
static void do_nothing(int number)
{
    (void)number;
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    // The budget's signal must not jump out of the middle of a handler.
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    pthread_sigmask(SIG_UNBLOCK, &just_this, NULL);
}

void stop_die(int number)
{
    handle(number, SIG_DFL);
    raise(number);
    _exit(128 + number); // Process 1 cannot be killed by its own signal.
}

bool stop_catch_signals(int last_words, Diag *diag)
{
    report = last_words;
    wake = bell_open(diag);
    if (wake < 0)
        return false;
    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        handle(SIGHUP, on_stop);
    handle(SIGPIPE, do_nothing);
    handle(SIGXFSZ, do_nothing);
    // If the parent ignored it, the statuses of compilers would be lost.
    signal(SIGCHLD, SIG_DFL);
    return true;
}

bool stop_is_asked(void)
{
    return atomic_load_explicit(&asked_at, memory_order_relaxed) != 0;
}

int stop_descriptor(void)
{
    return wake;
}
