// The state machine. There is at most one host, and only its end leads to WAITING or OVER.
//
//   Phase        The host                     Leaves on                        For
//   WAITING      is not there                 the end of the delay             STARTING
//                                             a signal to stop                 OVER, with a save
//   STARTING     opens its world              READY                            RUNNING
//   RUNNING      ticks, and takes commands    a client's `restart`             RESTARTING
//   RESTARTING   takes a checkpoint           RESTART_REFUSED                  RUNNING
//                                             HANDED_OVER                      HANDED_OVER
//   HANDED_OVER  unloads its plugins          its end                          WAITING
//   STOPPING     saves                        its end                          OVER, with a save
//   ENDING       unloads its plugins          its end                          OVER
//
//   From STARTING, RUNNING and RESTARTING     a signal to stop                 STOPPING
//                                             its end: a death                 WAITING, or OVER
//   From those and STOPPING                   ENDING: `quit`, the last tick    ENDING
//
// A host that hangs for good, breaks the link or has no room to rewind a load is killed, which
// makes that one more way to end. Nothing here waits for the host, and no message of its can do
// more than move along this table.
#include "supervisor/supervisor.h"

#include "os/thread.h"
#include "os/wait.h"
#include "supervisor/hang.h"
#include "supervisor/remote_executor.h"
#include "supervisor/report.h"
#include "supervisor/restart.h"
#include "supervisor/stop.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A process closes its descriptors a moment before it can be reaped, or a core dump before.
#define TIME_TO_DIE (500 * MILLISECOND)
// Between tries to start a host when there is no memory or no process for one.
#define RETRY_DELAY SECOND

enum {
    MESSAGES_PER_PASS = 256
};

typedef enum Phase {
    WAITING,
    STARTING,
    RUNNING,
    RESTARTING,
    HANDED_OVER,
    STOPPING,
    ENDING,
    OVER,
} Phase;

typedef struct Supervisor {
    const SupervisorOptions *options;
    Phase phase;
    Parent parent;
    Restarter restarter;
    RemoteExecutor remote;
    Servers servers;
    bool has_begun;   // A host has been ready, so there is a world to keep.
    int64_t start_at; // While WAITING.
    RunOutcome outcome;
    Diag *failure; // Its code is RH_OK unless the run could not begin.

    // Of the present host.
    Child child;
    HangWatch watch;
    int64_t kill_at;  // Once its link is broken.
    bool has_hung;    // And was killed for it.
    RunEnding ending; // While ENDING.
} Supervisor;

static void enter(Supervisor *self, Phase phase)
{
    self->phase = phase;
    self->watch = (HangWatch){.looked = clock_now()};
    if (phase == RUNNING)
        remote_executor_attach(&self->remote, &self->child.link);
    else
        self->remote.link = NULL;
    self->remote.executor.is_stopping = phase == ENDING || phase == OVER;
}

static void order(Supervisor *self, LinkKind kind, Phase next)
{
    link_post(&self->child.link, (LinkMessage){.kind = kind});
    enter(self, next);
}

static void finish(Supervisor *self, int status, int signal)
{
    self->outcome = (RunOutcome){status, signal};
    enter(self, OVER);
}

// For a stop that no host has seen through.
static void save_and_finish(Supervisor *self, bool is_clean)
{
    bool is_saved = !self->has_begun || restart_save_newest(&self->restarter);
    finish(self, is_saved && is_clean ? EXIT_SUCCESS : EXIT_FAILURE, 0);
}

// ---- Starting ----

static void send_descriptor(Supervisor *self, LinkKind kind, int descriptor)
{
    if (descriptor >= 0)
        link_send(&self->child.link,
                  (LinkMessage){kind, .has_descriptor = true, .descriptor = descriptor});
}

static bool start_host(Supervisor *self, Diag *diag)
{
    int store = store_server_connect(self->restarter.store, diag);
    if (store < 0)
        return false;
    bool has_started = child_start(&self->child, &self->parent, diag);
    if (has_started) {
        send_descriptor(self, LINK_STORE, store);
        send_descriptor(self, LINK_LOG, self->options->log_descriptor);
        handover_post(&self->restarter.handover, &self->child.link);
        self->kill_at = NEVER;
        self->has_hung = false;
        enter(self, STARTING);
    } else {
        child_free(&self->child);
    }
    close(store);
    return has_started;
}

static void try_to_start_host(Supervisor *self)
{
    Diag diag;
    if (start_host(self, &diag))
        return;
    if (!self->has_begun) {
        *self->failure = diag;
        enter(self, OVER);
        return;
    }
    log_error(self->options->log,
              "%s\nthe world is kept, and this will be tried again",
              diag.message);
    self->start_at = clock_now() + RETRY_DELAY;
}

static void on_ready(Supervisor *self)
{
    const SupervisorOptions *options = self->options;
    Diag diag;
    if (!self->has_begun) {
        if (!servers_open(&self->servers,
                          &options->servers,
                          &self->remote.executor,
                          options->log,
                          &diag)) {
            *self->failure = diag;
            order(self, LINK_STOP, STOPPING);
            return;
        }
        restart_note_first_start(&self->restarter);
        self->has_begun = true;
    }
    order(self, LINK_GO, RUNNING);
}

// ---- The host's messages ----

static void on_restart_refused(Supervisor *self, const LinkMessage *message)
{
    Diag diag;
    diag_set(&diag,
             message->number == RH_ERROR_NO_MEMORY ? RH_ERROR_NO_MEMORY : RH_ERROR_IO,
             "the host runs on, because it could not take a checkpoint: %s",
             (const char *)message->bytes);
    remote_executor_answer_restart(&self->remote, &diag);
    enter(self, RUNNING);
}

static void on_message(Supervisor *self, const LinkMessage *message)
{
    Phase phase = self->phase;
    uint32_t kind = message->kind;
    if (kind == LINK_ANSWER || kind == LINK_CUT_SHORT) {
        remote_executor_take_answer(&self->remote, message);
    } else if (kind == LINK_READY && phase == STARTING) {
        on_ready(self);
    } else if (kind == LINK_RESTART_REFUSED && phase == RESTARTING) {
        on_restart_refused(self, message);
    } else if (kind == LINK_HANDED_OVER && phase == RESTARTING) {
        self->restarter.handover.orders.ticks_left = message->number;
        enter(self, HANDED_OVER);
    } else if (kind == LINK_ENDING && phase != HANDED_OVER && phase != ENDING &&
               message->number <= RUN_NOT_STARTED) {
        self->ending = (RunEnding)message->number;
        enter(self, ENDING);
    } else if (kind != LINK_ORDERS) {
        handover_take(&self->restarter.handover, message);
        self->child.pulse->closed += kind == LINK_CLOSE_FD;
        return;
    }
    if (message->descriptor >= 0)
        close(message->descriptor);
}

static void read_messages(Supervisor *self)
{
    LinkMessage message;
    for (int i = 0; i < MESSAGES_PER_PASS && link_receive(&self->child.link, &message); i++)
        on_message(self, &message);
}

// ---- The host's end ----

static Death examine(const Supervisor *self)
{
    const Child *child = &self->child;
    uint32_t activity = child->pulse->activity;
    bool stood_still = child->pulse->steps == self->watch.steps;
    int64_t stuck = stood_still ? self->watch.stuck : 0;
    int64_t time = clock_now() - stuck;
    return (Death){
        .time = time,
        .lifetime = time - child->started,
        .tick = child->pulse->tick,
        .activity = self->phase == STARTING ? ACTIVITY_STARTING
                    : activity < ACTIVITIES ? (Activity)activity
                                            : ACTIVITY_TICK,
        .was_hang = self->has_hung || (self->options->budget && stuck > self->options->budget),
        .was_killed = child_fatal_signal(child) == SIGKILL && !self->has_hung &&
                      clock_now() < self->kill_at && !child_ran_out_of_memory(child),
        .was_rewinding_load =
            remote_executor_was_rewinding(&self->remote, child->pulse->last_command),
    };
}

// As the one process would have ended, except that a death is never a success.
static void finish_as_host_did(Supervisor *self)
{
    int status = WIFEXITED(self->child.status) ? WEXITSTATUS(self->child.status) : 0;
    finish(self,
           status ? status : EXIT_FAILURE,
           self->has_hung ? 0 : child_fatal_signal(&self->child));
}

static void after_ending(Supervisor *self, const char *cause)
{
    bool is_failure = self->child.status != 0 && !self->has_hung;
    if (self->has_hung || child_fatal_signal(&self->child))
        log_warning(self->options->log, "%s", cause);
    if (self->ending == RUN_NOT_STARTED && self->has_begun)
        save_and_finish(self, !is_failure);
    else if (is_failure)
        finish_as_host_did(self);
    else
        finish(self, self->ending == RUN_SAVE_FAILED ? EXIT_FAILURE : EXIT_SUCCESS, 0);
}

static void after_stopping(Supervisor *self, const char *cause)
{
    bool has_save = self->has_begun && self->options->store.save_file;
    if (self->child.status != 0)
        log_warning(self->options->log,
                    "%s%s",
                    cause,
                    has_save ? "\nsaving its last checkpoint" : "");
    save_and_finish(self, self->child.status == 0 || !self->options->death_ends_run);
}

// Ctrl-\, or a signal that was meant for the program and that no plugin handles.
static bool death_was_asked_for(const Supervisor *self)
{
    int signal = child_fatal_signal(&self->child);
    return signal && sigismember(&self->child.shared, signal);
}

static void after_death(Supervisor *self, const char *cause, Death death)
{
    const SupervisorOptions *options = self->options;
    int64_t delay = 0;
    if (options->death_ends_run || (options->must_start && !self->has_begun) ||
        death_was_asked_for(self)) {
        // Otherwise the host has said why, and that stays the last line.
        if (self->has_hung || !self->child.status || child_fatal_signal(&self->child) == SIGKILL)
            log_error(options->log, "%s", cause);
        finish_as_host_did(self);
    } else if (self->has_begun ? restart_after_death(&self->restarter, cause, death, &delay)
                               : restart_from_scratch(&self->restarter, cause)) {
        self->start_at = clock_now() + delay;
        enter(self, WAITING);
    } else {
        log_error(options->log, "%s\nno host can be started, so the save is left as it is", cause);
        finish(self, EXIT_FAILURE, 0);
    }
}

static void answer_clients(Supervisor *self, Phase phase, const char *cause)
{
    Diag diag;
    if (phase == ENDING || phase == HANDED_OVER)
        diag_set(&diag, RH_ERROR_CANCELLED, "the host stopped before the command was done");
    else
        diag_set(&diag,
                 RH_ERROR_FAULT,
                 "%s, before the command was done%s",
                 cause,
                 self->phase == WAITING ? "\na new one takes over; 'history' says from where" : "");
    remote_executor_detach(&self->remote, self->child.pulse->last_command, &diag);
    if (self->phase == WAITING && (phase == RESTARTING || phase == HANDED_OVER))
        remote_executor_answer_restart(&self->remote, NULL);
}

static void on_host_end(Supervisor *self)
{
    Link *link = &self->child.link;
    // A process that the host forked may still hold its end.
    shutdown(link->socket, SHUT_RD);
    while (!link->is_broken)
        read_messages(self);
    store_server_disconnect(self->restarter.store);
    Phase phase = self->phase;
    Death death = examine(self);
    Text text = {0};
    if (self->remote.host_is_exhausted)
        text_add(&text, "the host had too little memory or too few descriptors left to rewind");
    else
        report_death(&self->child, death, &text);
    const char *cause = text_string(&text);
    if (self->child.status != 0 || (phase != ENDING && phase != HANDED_OVER))
        parent_restore_terminal(&self->parent);
    if (phase == ENDING) {
        after_ending(self, cause);
    } else if (phase == STOPPING || stop_is_asked()) {
        after_stopping(self, cause);
    } else if (phase == HANDED_OVER &&
               restart_on_request(&self->restarter, "restarting on request")) {
        self->start_at = 0;
        enter(self, WAITING);
    } else {
        after_death(self, cause, death);
    }
    answer_clients(self, phase, cause);
    text_free(&text);
    child_free(&self->child);
}

// ---- The loop ----

static Demand demand_on_host(const Supervisor *self)
{
    if (self->phase == STOPPING || self->phase == RESTARTING || self->phase == HANDED_OVER)
        return DEMAND_END;
    bool has_unread = self->remote.last_sent > self->child.pulse->last_command;
    return has_unread ? DEMAND_COMMAND : DEMAND_NONE;
}

static void watch_host(Supervisor *self)
{
    Child *child = &self->child;
    int64_t now = clock_now();
    child->pulse->supervisor_time = now;
    if (child->link.is_broken && self->kill_at == NEVER && self->phase != ENDING)
        self->kill_at = now + TIME_TO_DIE;
    int64_t budget = self->options->budget;
    self->has_hung |= hang_is_for_good(&self->watch, child, budget, demand_on_host(self));
    if (self->has_hung || now >= self->kill_at || self->remote.host_is_exhausted)
        child_kill(child);
}

static void advance(Supervisor *self)
{
    Phase phase = self->phase;
    if (phase == WAITING && stop_is_asked())
        save_and_finish(self, true);
    else if (phase == WAITING && clock_now() >= self->start_at)
        try_to_start_host(self);
    else if ((phase == STARTING || phase == RUNNING || phase == RESTARTING) && stop_is_asked())
        order(self, LINK_STOP, STOPPING);
    else if (phase == RUNNING && self->remote.wants_restart)
        order(self, LINK_RESTART, RESTARTING);
}

static void run_pass(Supervisor *self)
{
    enum {
        STOP_SLOT,
        SIGNAL_SLOT,
        LINK_SLOT,
        FIRST_SERVER_SLOT,
    };
    Link *link = &self->child.link;
    struct pollfd slots[FIRST_SERVER_SLOT + MAX_SERVERS] = {
        [STOP_SLOT] = {stop_is_asked() ? -1 : stop_descriptor(), POLLIN, 0},
        [SIGNAL_SLOT] = {self->parent.signals, POLLIN, 0},
        [LINK_SLOT] = {link->is_broken ? -1 : link->socket,
                       link->first ? POLLIN | POLLOUT : POLLIN,
                       0},
    };
    int64_t deadline = self->phase == WAITING ? self->start_at : self->watch.looked + LOOK_INTERVAL;
    deadline = servers_prepare(&self->servers, slots + FIRST_SERVER_SLOT, deadline);
    wait_until(deadline, slots, FIRST_SERVER_SLOT + self->servers.count);

    if (slots[LINK_SLOT].revents) {
        link_flush(link);
        read_messages(self);
    }
    if (slots[SIGNAL_SLOT].revents)
        child_handle_signals(&self->child, &self->parent);
    if (self->child.has_ended)
        on_host_end(self);
    else if (self->phase != WAITING)
        watch_host(self);
    servers_serve(&self->servers, slots + FIRST_SERVER_SLOT);
}

bool supervisor_run(const SupervisorOptions *options, RunOutcome *outcome, Diag *diag)
{
    Supervisor self = {
        .options = options,
        .parent = {options->program, .arguments = options->arguments},
        .restarter = {.log = options->log, .handover.orders = options->orders},
        .child.link = {.socket = NO_DESCRIPTOR, .is_broken = true},
        .failure = diag,
    };
    self.restarter.handover.kept_fds = NO_KEPT_FDS;
    remote_executor_init(&self.remote);
    self.remote.may_replace_host = !options->death_ends_run;
    if (!parent_init(&self.parent, diag) ||
        !(self.restarter.store = store_server_create(options->store, diag)))
        return false;
    diag->code = RH_OK;
    for (advance(&self); self.phase != OVER; advance(&self))
        run_pass(&self);
    servers_stop(&self.servers);
    store_server_destroy(self.restarter.store);
    handover_free(&self.restarter.handover);
    // This answers `quit`, now that the save's lock and the plugins' ports are free.
    servers_destroy(&self.servers);
    remote_executor_free(&self.remote);
    fallback_free(&self.restarter.fallback);
    *outcome = self.outcome;
    return diag->code == RH_OK;
}

bool supervisor_is_possible(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return !debugger_is_attached() && !(preloaded && strstr(preloaded, "/vgpreload_core-"));
}
