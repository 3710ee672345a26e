// The life of one host process: starting, running, and ending with a save or a handover.
#include "cli/run.h"

#include "cli/loop.h"
#include "cli/output.h"
#include "os/files.h"
#include "schedule/posts.h"
#include "supervisor/stop.h"

#include <unistd.h>

typedef struct Hosting {
    const Run *run;
    Orders orders;
    Loop loop;
    LocalExecutor executor;
} Hosting;

static pid_t running_process;

// A library that calls exit(0) has cut the run short, which must not pass for success.
static void fail_early_exit(int status, void *unused)
{
    (void)unused;
    if ((status & 0xff) || running_process != getpid())
        return;
    log_error(&output_errors, "a library that a plugin called has ended the process with exit(0)");
    _exit(STATUS_FAILED);
}

// ---- Starting ----

static bool make_host(Hosting *self, Diag *diag)
{
    const Run *run = self->run;
    Supervised *supervised = self->loop.supervised;
    rh_host_options options = {
        .dt = (float)(1 / (run->rate > 0 ? run->rate : DEFAULT_RATE)),
        .save_file = run->save,
        .autosave_seconds = (float)run->autosave,
    };
    HostLink link = {
        .store = supervised ? supervised->store : NO_DESCRIPTOR,
        .resume = self->orders.checkpoint,
        .without_builds = self->orders.without_builds,
        .kept_fds = supervised ? &supervised->handover.kept_fds : NULL,
    };
    self->loop.host = host_from_options(&run->settings, options, &link, run->command.json, diag);
    if (!self->loop.host)
        return false;
    Console *console = host_console(self->loop.host);
    console->rate = run->rate;
    console->paused = self->orders.paused;
    self->loop.tick_limit = self->orders.ticks_left;
    local_executor_init(&self->executor, console);
    if (supervised)
        supervised_adopt(supervised, &self->executor);
    return true;
}

static bool watch_paths(Hosting *self, Diag *diag)
{
    const CommandLine *command = &self->run->command;
    const Supervised *supervised = self->loop.supervised;
    const BuildIds *old = supervised ? &supervised->handover.builds : &(BuildIds){0};
    return host_start_again(self->loop.host,
                            (const char *const *)command->arguments,
                            (uint32_t)command->argument_count,
                            old->items,
                            old->count,
                            diag);
}

static Status load_plugins(Hosting *self, Diag *diag)
{
    const Run *run = self->run;
    rh_host *host = self->loop.host;
    const char *const *paths = (const char *const *)run->command.arguments;
    uint32_t count = (uint32_t)run->command.argument_count;
    if (!(self->orders.restarts ? watch_paths(self, diag)
                                : host_start(host, paths, count, !run->no_watch, diag)))
        return STATUS_USAGE;
    while (host_start_state(host) == START_PENDING && !stop_is_asked())
        loop_serve(&self->loop, NEVER);
    // Otherwise the next build may mend it.
    if (host_start_state(host) != START_PARTIAL || !(run->no_watch || run->has_ticks))
        return STATUS_OK;
    diag_set(diag, RH_ERROR_LOAD_FAILED, "stopping, because a plugin did not load");
    return STATUS_FAILED;
}

static Status start_afresh(Hosting *self, Diag *diag)
{
    const Run *run = self->run;
    Loop *loop = &self->loop;
    Status status = load_plugins(self, diag);
    if (status != STATUS_OK || stop_is_asked())
        return status;
    supervised_note(loop->supervised, ACTIVITY_STARTING);
    if (run->scene && !host_apply_first_scene(loop->host, run->scene, diag))
        return STATUS_USAGE;
    Executor *executor = &self->executor.executor;
    // From here on there is something to restart from.
    bool is_ready =
        loop->supervised
            ? host_checkpoint(loop->host, CHECKPOINT_PERIODIC, diag)
            : servers_open(&loop->servers, &run->servers, executor, host_log(loop->host), diag);
    return is_ready ? STATUS_OK : STATUS_USAGE;
}

static Status start(Hosting *self, Diag *diag)
{
    if (self->loop.supervised)
        self->loop.servers = (Servers){{&self->loop.supervised->server}, 1};
    if (!make_host(self, diag))
        return STATUS_USAGE;
    if (!self->orders.checkpoint)
        return start_afresh(self, diag);
    if (!self->run->no_watch && !watch_paths(self, diag))
        return STATUS_FAILED;
    host_stop_waiting_for_start(self->loop.host);
    return STATUS_OK;
}

// ---- Ending ----

// The supervisor may give up on a checkpoint that hangs, but not on a disk that is slow.
static void prepare_to_save(Hosting *self)
{
    Diag ignored; // The save meets the same failure.
    supervised_note(self->loop.supervised, ACTIVITY_POLL);
    if (self->loop.supervised && self->run->save)
        host_checkpoint(self->loop.host, CHECKPOINT_MANUAL, &ignored);
    supervised_note(self->loop.supervised, ACTIVITY_SAVING);
}

// After a failed save, the world goes wherever there is room for it.
static bool rescue(rh_host *host, char path[PATH_MAX])
{
    const char *temporary = getenv("TMPDIR");
    const char *folders[] = {".", temporary && *temporary ? temporary : "/var/tmp"};
    for (size_t i = 0; i < LENGTH(folders); i++) {
        if (path_format(path, "%s/rescued-%d.save", folders[i], (int)getpid()) &&
            rh_host_save(host, path)) {
            log_warning(host_log(host), "the world was saved to %s instead", path);
            return true;
        }
    }
    return false;
}

// If the world could be written nowhere, the `quit` is refused, so that the only copy does not end
// with the process.
static bool save_and_answer_quit(Hosting *self)
{
    rh_host *host = self->loop.host;
    prepare_to_save(self);
    if (!self->run->save || rh_host_save(host, NULL)) {
        local_executor_answer_quit(&self->executor, NULL, true);
        return true;
    }
    Diag failure;
    diag_set(&failure,
             rh_host_last_error(host),
             "the final save failed: %s\n",
             rh_host_last_error_text(host));
    char path[PATH_MAX];
    bool is_rescued = rescue(host, path);
    if (is_rescued)
        diag_append(&failure, "the host has ended, and saved the world to %s instead", path);
    else
        diag_append(&failure,
                    "the host runs on, since it has the only copy of the world; mend that and quit "
                    "again, or 'save' to another file and send SIGTERM");
    local_executor_answer_quit(&self->executor, &failure, is_rescued);
    return false;
}

static bool save_or_rescue(Hosting *self)
{
    prepare_to_save(self);
    if (host_save_last(self->loop.host))
        return true;
    char path[PATH_MAX];
    rescue(self->loop.host, path);
    return false;
}

static void report_lost_input(rh_host *host)
{
    uint32_t count = posts_drop(host_console(host)->schedule);
    if (count)
        log_warning(host_log(host),
                    "the restart drops %u posted task%s or enqueued event%s",
                    count,
                    plural(count),
                    plural(count));
}

static bool hand_over(Hosting *self)
{
    Diag diag;
    supervised_note(self->loop.supervised, ACTIVITY_POLL);
    bool is_stored = host_checkpoint(self->loop.host, CHECKPOINT_MANUAL, &diag);
    if (is_stored)
        report_lost_input(self->loop.host);
    uint64_t ticks_left = loop_ticks_left(&self->loop);
    supervised_answer_restart(self->loop.supervised, ticks_left, is_stored ? NULL : &diag);
    return is_stored;
}

static Status run_to_the_end(Hosting *self)
{
    Supervised *supervised = self->loop.supervised;
    for (;;) {
        loop_run(&self->loop);
        bool is_quit = self->executor.executor.is_stopping;
        if (!is_quit && supervised && supervised->wants_restart) {
            if (hand_over(self))
                return STATUS_OK;
            continue;
        }
        bool is_saved = is_quit ? save_and_answer_quit(self) : save_or_rescue(self);
        if (is_quit && !self->executor.executor.is_stopping)
            continue;
        if (supervised)
            supervised_report_ending(supervised, is_saved ? RUN_SAVED : RUN_SAVE_FAILED);
        return is_saved ? STATUS_OK : STATUS_FAILED;
    }
}

// A world that never got going is not saved: its save would keep the scene from the next start.
static Status live(Hosting *self)
{
    Supervised *supervised = self->loop.supervised;
    Diag diag;
    Status status = start(self, &diag);
    if (status == STATUS_OK && !stop_is_asked() &&
        (!supervised || supervised_report_ready(supervised)))
        return run_to_the_end(self);
    // To the supervisor, a host that cannot resume is one more that has died.
    if (status != STATUS_OK && self->orders.checkpoint) {
        Log log = {.write = self->run->command.json ? output_log_json : output_log};
        log_error(&log, "%s", diag.message);
        return status;
    }
    if (supervised)
        supervised_report_ending(supervised, RUN_NOT_STARTED);
    return status == STATUS_OK ? status : (Status)command_fail(&self->run->command, status, &diag);
}

int run_host(const Run *run, Supervised *supervised)
{
    Hosting self = {
        .run = run,
        .orders = {.ticks_left = run->ticks, .paused = run->paused},
        .loop.supervised = supervised,
    };
    if (supervised)
        self.orders = supervised->handover.orders;
    running_process = getpid();
    if (!supervised)
        on_exit(fail_early_exit, NULL);
    Status status = live(&self);
    servers_stop(&self.loop.servers);
    host_discard(self.loop.host);
    servers_destroy(&self.loop.servers);
    running_process = 0;
    return status;
}
