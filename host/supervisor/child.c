#include "supervisor/child.h"

#include "base/array.h"
#include "os/clock.h"
#include "supervisor/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// The rest are stop.h's, or this process's own faults and limits, or stop the whole group.
static void signals_to_read(sigset_t *set)
{
    static const int usual[] = {SIGCHLD,
                                SIGQUIT,
                                SIGUSR1,
                                SIGUSR2,
                                SIGALRM,
                                SIGVTALRM,
                                SIGPROF,
                                SIGWINCH,
                                SIGURG,
                                SIGIO,
                                SIGPWR,
                                SIGTSTP,
                                SIGCONT};
    sigemptyset(set);
    for (size_t i = 0; i < LENGTH(usual); i++)
        sigaddset(set, usual[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(set, number);
}

static bool is_in_foreground(int terminal)
{
    return tcgetpgrp(terminal) == getpgrp();
}

bool parent_init(Parent *parent, Diag *diag)
{
    sigset_t set;
    signals_to_read(&set);
    pthread_sigmask(SIG_BLOCK, &set, &parent->mask);
    // Until the host has its handlers.
    sigaddset(&parent->mask, SIGINT);
    sigaddset(&parent->mask, SIGTERM);
    parent->terminal = -1;
    // From the background it would see the modes of the shell's line editor.
    for (int stream = STDERR_FILENO; stream >= STDIN_FILENO; stream--) {
        if (is_in_foreground(stream) && tcgetattr(stream, &parent->modes) == 0)
            parent->terminal = stream;
    }
    parent->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return parent->signals >= 0 || diag_errno(diag, "cannot receive signals");
}

void parent_restore_terminal(const Parent *parent)
{
    if (parent->terminal >= 0 && is_in_foreground(parent->terminal))
        tcsetattr(parent->terminal, TCSANOW, &parent->modes);
}

// Sealed, since reading a mapping of a file that has shrunk would kill the supervisor.
static bool share_pulse(Child *child, Diag *diag)
{
    int file = memfd_create("rehull-pulse", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    if (file >= 0 && ftruncate(file, sizeof(Pulse)) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        memory = mmap(NULL, sizeof(Pulse), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
        diag_set_errno(diag, "cannot share memory with a host");
    } else {
        child->pulse = memory;
        link_send(&child->link,
                  (LinkMessage){LINK_PULSE, .has_descriptor = true, .descriptor = file});
    }
    if (file >= 0)
        close(file);
    return child->pulse != NULL;
}

// Gives an errno value.
static int spawn(pid_t *pid, char *const *words, int socket, const Parent *parent)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &parent->mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // This clears FD_CLOEXEC. What the supervisor inherited, such as /dev/fd/63, is left as it is.
    int error = posix_spawn_file_actions_adddup2(&actions, socket, socket);
    if (!error)
        error = posix_spawn(pid, parent->program, &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static bool spawn_host(Child *child, const Parent *parent, int socket, Diag *diag)
{
    char *const *arguments = parent->arguments;
    size_t count = 0;
    while (arguments[count])
        count++;
    char **words = calloc(count + 3, sizeof *words);
    if (!words)
        return diag_no_memory(diag);
    char number[16];
    snprintf(number, sizeof number, "%d", socket);
    words[0] = arguments[0];
    words[1] = HOST_VERB;
    words[2] = number;
    memcpy(words + 3, arguments + 1, count * sizeof *words);
    int error = spawn(&child->pid, words, socket, parent);
    free(words);
    errno = error;
    return !error || diag_errno(diag, "cannot start a host");
}

bool child_start(Child *child, const Parent *parent, Diag *diag)
{
    *child = (Child){.link.socket = NO_DESCRIPTOR, .started = clock_now()};
    child->memory_kills = proc_memory_kills();
    sigemptyset(&child->shared);
    int ends[2];
    if (!link_make_sockets(ends, diag))
        return false;
    child->link.socket = ends[0];
    bool has_started = share_pulse(child, diag) && spawn_host(child, parent, ends[1], diag);
    close(ends[1]);
    return has_started;
}

void child_free(Child *child)
{
    link_close(&child->link);
    if (child->pulse)
        munmap(child->pulse, sizeof(Pulse));
    *child = (Child){.link = child->link};
}

static bool is_alive(const Child *child)
{
    return child->pid > 0 && !child->has_ended;
}

static void send_signal(const Child *child, int number)
{
    if (is_alive(child))
        kill(child->pid, number);
}

void child_kill(const Child *child)
{
    send_signal(child, SIGKILL);
}

// The shell waits for the supervisor, so that is the one that it must see stop.
static void stop_until_continued(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void reap(Child *child)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == child->pid) {
            child->has_ended = true;
            child->status = status;
        }
    }
}

// A terminal signals the whole process group. The kernel's other signals, such as that of an alarm
// that was set before this program was started, come to this process alone.
static bool is_from_terminal(const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    return info->ssi_code == SI_KERNEL &&
           (number == SIGQUIT || number == SIGTSTP || number == SIGWINCH);
}

static void pass_on(const Child *child, const struct signalfd_siginfo *info)
{
    union sigval value;
    memcpy(&value, &info->ssi_ptr, sizeof value);
    if (info->ssi_code != SI_QUEUE)
        send_signal(child, (int)info->ssi_signo);
    else if (is_alive(child))
        sigqueue(child->pid, (int)info->ssi_signo, value);
}

void child_handle_signals(Child *child, const Parent *parent)
{
    struct signalfd_siginfo info;
    while (read(parent->signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD) {
            reap(child);
            continue;
        }
        // What a plugin sends us, it has sent to the whole group.
        bool is_from_host = child->pid && info.ssi_pid == (uint32_t)child->pid;
        if (!is_from_terminal(&info) && !is_from_host)
            pass_on(child, &info);
        if (!is_from_host)
            sigaddset(&child->shared, number);
        if (number != SIGTSTP)
            continue;
        stop_until_continued();
        // No SIGCONT comes if the stop was ignored, as it is by process 1.
        send_signal(child, SIGCONT);
    }
}

int child_fatal_signal(const Child *child)
{
    return WIFSIGNALED(child->status) ? WTERMSIG(child->status) : 0;
}

bool child_ran_out_of_memory(const Child *child)
{
    return child_fatal_signal(child) == SIGKILL && proc_memory_kills() != child->memory_kills;
}

void child_describe_end(const Child *child, Text *text)
{
    int number = child_fatal_signal(child);
    if (!number)
        text_format(text, "exited with status %d", WEXITSTATUS(child->status));
    else if (sigabbrev_np(number))
        text_format(text, "died of SIG%s", sigabbrev_np(number));
    else
        text_format(text, "died of signal %d", number);
    if (child_ran_out_of_memory(child))
        text_add(text, " when memory ran out");
}
