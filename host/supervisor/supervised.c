#include "supervisor/supervised.h"

#include "guard/watchdog.h"
#include "os/signals.h"
#include "os/wait.h"
#include "supervisor/hang.h"
#include "supervisor/proc.h"
#include "supervisor/stop.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void supervised_die_of_closed_descriptor(void)
{
    signals_say_last((const char *[]){"a descriptor of the host's is gone; a plugin has probably "
                                      "closed or written to one that was not its own",
                                      NULL});
    _exit(EXIT_FAILURE);
}

static void require_link(const Supervised *self)
{
    if (self->link.is_broken)
        supervised_die_of_closed_descriptor();
}

static void tell(Supervised *self, LinkMessage message)
{
    link_send(&self->link, message);
    require_link(self);
}

static void await_message(Supervised *self, LinkMessage *message)
{
    while (!link_receive(&self->link, message)) {
        require_link(self);
        wait_until(NEVER, &(struct pollfd){.fd = self->link.socket, .events = POLLIN}, 1);
    }
}

void supervised_note(Supervised *self, Activity activity)
{
    if (!self)
        return;
    Pulse *pulse = self->pulse;
    uint64_t steps = atomic_load_explicit(&pulse->steps, memory_order_relaxed);
    atomic_store_explicit(&pulse->steps, steps + 1, memory_order_relaxed);
    atomic_store_explicit(&pulse->activity, activity, memory_order_relaxed);
    if (activity == ACTIVITY_ENDING)
        return;
    uint64_t tick = self->executor->console->schedule->state->tick;
    atomic_store_explicit(&pulse->tick, tick, memory_order_relaxed);
}

// Comes before each answer, so that what a client has been told outlives this process.
static void report_changes(Supervised *self)
{
    const Console *console = self->executor->console;
    const PluginSet *set = console->plugin_set;
    while (self->reported_event < set->history.count) {
        const HistoryEvent *event = history_next(&set->history, self->reported_event);
        self->reported_event = event ? event->id : set->history.count;
        if (event)
            tell(self, (LinkMessage){LINK_HISTORY, .bytes = event, .size = event->size});
    }
    for (uint32_t i = 0; self->reported_changes != set->changes && i < set->plugins.count; i++)
        tell(self, (LinkMessage){LINK_BUILD, .number = set->plugins.items[i]->image->build->id});
    self->reported_changes = set->changes;
    if (self->reported_paused != console->paused)
        tell(self, (LinkMessage){LINK_PAUSED, .number = console->paused});
    self->reported_paused = console->paused;
}

// A port that is bound, or a file that is locked, is free only once both processes have closed it.
static bool may_be_wanted_again(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    if (!S_ISSOCK(status.st_mode))
        return (status.st_mode & S_IFMT) && !S_ISFIFO(status.st_mode);
    int is_listening = 0;
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &(socklen_t){sizeof is_listening});
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return is_listening || type != SOCK_STREAM;
}

static void report_fd(void *user, const KeptFd *kept, KeptChange change)
{
    Supervised *self = user;
    KeptFdText text;
    tell(self, handover_describe_fd(kept, change, text));
    self->reported_closes += change == FD_CLOSING;
    if (change != FD_CLOSING || !may_be_wanted_again(kept->fd))
        return;
    for (int64_t end = clock_now() + SECOND;
         self->pulse->closed < self->reported_closes && clock_now() < end;)
        wait_until(clock_now() + 20 * MICROSECOND, NULL, 0);
}

// ---- Commands ----

static void send_answer(Supervised *self, uint32_t index)
{
    NumberedJob done = self->jobs.items[index];
    array_remove(&self->jobs, index);
    const Text *answer = &done.job->answer;
    report_changes(self);
    supervised_note(self, ACTIVITY_COMMAND);
    tell(self,
         (LinkMessage){done.job->was_cut_short ? LINK_CUT_SHORT : LINK_ANSWER,
                       done.number,
                       answer->bytes,
                       .size = answer->failed ? 0 : answer->length});
    self->executor->executor.free(&self->executor->executor, done.job);
}

static void step_job(Supervised *self, uint32_t index)
{
    Executor *executor = &self->executor->executor;
    const NumberedJob *numbered = &self->jobs.items[index];
    supervised_note(self, ACTIVITY_COMMAND);
    if (!numbered->job->is_done)
        executor->step(executor, numbered->job, numbered->client_is_gone);
    if (numbered->job->is_done)
        send_answer(self, index);
}

static void start_job(Supervised *self, const LinkMessage *message)
{
    Executor *executor = &self->executor->executor;
    const char *folder = message->bytes;
    size_t skipped = strlen(folder) + 1;
    self->pulse->last_command = message->number;
    supervised_note(self, ACTIVITY_COMMAND);
    Job *job = NULL;
    if (array_reserve(&self->jobs, 1))
        job = executor->start(executor,
                              folder + skipped,
                              message->size - skipped,
                              *folder ? folder : NULL);
    if (!job) {
        tell(self, (LinkMessage){LINK_ANSWER, .number = message->number});
        return;
    }
    self->jobs.items[self->jobs.count++] = (NumberedJob){job, .number = message->number};
    step_job(self, self->jobs.count - 1);
}

static void obey(Supervised *self, const LinkMessage *message)
{
    self->may_go |= message->kind == LINK_GO;
    self->wants_restart |= message->kind == LINK_RESTART;
    if (message->kind == LINK_STOP)
        stop_ask();
    if (message->kind == LINK_COMMAND)
        start_job(self, message);
    for (uint32_t i = 0; message->kind == LINK_CLIENT_GONE && i < self->jobs.count; i++)
        self->jobs.items[i].client_is_gone |= self->jobs.items[i].number == message->number;
}

// Those that only wait cost nothing, and must not miss the pass in which they are done.
static void step_jobs(Supervised *self, int64_t end)
{
    bool has_time = true;
    for (uint32_t i = self->jobs.count; i-- > 0 && !self->executor->executor.is_stopping;) {
        if (!self->jobs.items[i].job->is_eager)
            step_job(self, i);
    }
    for (uint32_t left = self->jobs.count; left && has_time; left--) {
        self->turn = (self->turn + 1) % self->jobs.count;
        if (self->jobs.items[self->turn].job->is_eager && !self->executor->executor.is_stopping) {
            step_job(self, self->turn);
            has_time = clock_now() < end;
        }
    }
}

// SIGSTOP cannot be passed on, and whoever sends it to the supervisor means the world to stand.
static void wait_while_supervisor_is_stopped(Supervised *self, int64_t now)
{
    if (now - self->pulse->supervisor_time < 2 * LOOK_INTERVAL)
        return;
    supervised_note(self, ACTIVITY_IDLE);
    while (proc_state(getppid()).is_stopped)
        wait_until(clock_now() + LOOK_INTERVAL / 10, NULL, 0);
    self->pulse->supervisor_time = clock_now();
}

static void serve(Server *server, bool is_readable)
{
    Supervised *self = (Supervised *)server;
    int64_t now = clock_now();
    int64_t end = now + SERVER_SLICE;
    wait_while_supervisor_is_stopped(self, now);
    step_jobs(self, end);
    LinkMessage message;
    while (is_readable && !self->executor->executor.is_stopping && !self->wants_restart &&
           link_receive(&self->link, &message)) {
        obey(self, &message);
        is_readable = clock_now() < end;
    }
    require_link(self);
    report_changes(self);
}

static int64_t deadline(Server *server)
{
    const Supervised *self = (Supervised *)server;
    for (uint32_t i = 0; i < self->jobs.count; i++) {
        if (self->jobs.items[i].job->is_eager || self->jobs.items[i].job->is_done)
            return 0;
    }
    const Console *console = self->executor->console;
    return self->reported_event < console->plugin_set->history.count ? 0 : NEVER;
}

static void stop(Server *server)
{
    Supervised *self = (Supervised *)server;
    while (self->jobs.count) {
        job_stop(&self->executor->executor, self->jobs.items[0].job);
        send_answer(self, 0);
    }
    supervised_note(self, ACTIVITY_ENDING);
}

// The link stays open until the process ends, since the supervisor takes its closing for a fault.
static void destroy(Server *server)
{
    Supervised *self = (Supervised *)server;
    array_free(&self->jobs);
    text_free(&self->link.received);
    handover_free(&self->handover);
}

// ---- Starting and ending ----

static bool take_descriptor(Supervised *self, const LinkMessage *message, Diag *diag)
{
    if (message->descriptor < 0)
        return diag_fail(diag, RH_ERROR_LIMIT, "the host has no room for its descriptors");
    if (message->kind == LINK_STORE)
        self->store = message->descriptor;
    if (message->kind == LINK_LOG)
        self->log = message->descriptor;
    if (message->kind != LINK_PULSE)
        return true;
    self->pulse =
        mmap(NULL, sizeof(Pulse), PROT_READ | PROT_WRITE, MAP_SHARED, message->descriptor, 0);
    close(message->descriptor);
    return self->pulse != MAP_FAILED || diag_errno(diag, "cannot share memory with the supervisor");
}

// systemd names the process that its sockets and its watchdog are meant for, and libsystemd ignores
// them in any other. They are meant for the plugins.
static void claim_variable(const char *name)
{
    const char *value = getenv(name);
    if (!value || strtol(value, NULL, 10) != getppid())
        return;
    char own[16];
    snprintf(own, sizeof own, "%d", (int)getpid());
    setenv(name, own, true);
}

bool supervised_open(Supervised *self, int socket, Diag *diag)
{
    *self = (Supervised){
        .server = {socket, deadline, serve, stop, destroy},
        .link.socket = socket,
        .store = NO_DESCRIPTOR,
        .log = NO_DESCRIPTOR,
        .handover.kept_fds = NO_KEPT_FDS,
    };
    struct ucred peer;
    socklen_t size = sizeof peer;
    // The second test finds a supervisor that died before the first call.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != getppid())
        return diag_fail(diag, RH_ERROR_USAGE, "only 'rehull run' starts " HOST_VERB);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_NAME, "rehull-host");
    claim_variable("LISTEN_PID");
    claim_variable("WATCHDOG_PID");
    proc_volunteer_for_memory_kill();
    watchdogs_may_end_process();
    LinkMessage message = {0};
    while (message.kind != LINK_ORDERS) {
        await_message(self, &message);
        if (!message.has_descriptor || message.kind == LINK_KEEP_FD)
            handover_take(&self->handover, &message);
        else if (!take_descriptor(self, &message, diag))
            return false;
    }
    KeptFds *fds = &self->handover.kept_fds;
    fds->tell = report_fd;
    fds->user = self;
    // Without its builds, a plugin's clients wait for it to be loaded again.
    for (uint32_t i = 0; i < fds->sorted.count; i++)
        fds->sorted.items[i]->needs_owner = !self->handover.orders.without_builds;
    return true;
}

// The console's `tick N` runs many ticks between two notes, and a death's recording needs the last.
static void note_tick(void *user)
{
    Supervised *self = user;
    uint64_t tick = self->executor->console->schedule->state->tick;
    atomic_store_explicit(&self->pulse->tick, tick, memory_order_relaxed);
}

void supervised_adopt(Supervised *self, LocalExecutor *executor)
{
    Console *console = executor->console;
    self->executor = executor;
    console->paused = self->reported_paused = self->handover.orders.paused;
    console->before_tick = note_tick;
    console->before_tick_user = self;
    console->restarts = self->handover.orders.restarts;
    // What a resumed host did to get here is told by the supervisor's own event.
    history_free(&console->plugin_set->history);
    console->plugin_set->history = self->handover.history;
    self->handover.history = (History){0};
    self->reported_event = console->plugin_set->history.count;
}

bool supervised_report_ready(Supervised *self)
{
    report_changes(self);
    supervised_note(self, ACTIVITY_IDLE);
    tell(self, (LinkMessage){.kind = LINK_READY});
    while (!self->may_go && !stop_is_asked()) {
        LinkMessage message;
        await_message(self, &message);
        obey(self, &message);
    }
    return self->may_go;
}

void supervised_answer_restart(Supervised *self, uint64_t ticks_left, const Diag *refusal)
{
    self->wants_restart = false;
    report_changes(self);
    // To the unload hooks this is the end, but what they close must stay open for the next host.
    if (!refusal)
        self->executor->console->schedule->kept_fds.tell = NULL;
    if (refusal)
        tell(self,
             (LinkMessage){LINK_RESTART_REFUSED,
                           refusal->code,
                           refusal->message,
                           .size = strlen(refusal->message)});
    else
        tell(self, (LinkMessage){LINK_HANDED_OVER, .number = ticks_left});
}

void supervised_report_ending(Supervised *self, RunEnding ending)
{
    tell(self, (LinkMessage){LINK_ENDING, .number = ending});
}
