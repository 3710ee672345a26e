// `rehull replay`: runs a recording, by itself or beside other builds.
#include "cli/cli.h"

#include "cli/declared.h"
#include "cli/host_options.h"
#include "cli/loop.h"
#include "control/local_executor.h"
#include "replay/comparison.h"
#include "replay/replay.h"
#include "supervisor/stop.h"
#include "json/build.h"

#include <inttypes.h>
#include <unistd.h>

static const char description[] =
    "Runs a recording from the console's 'record', and checks each of its hashes.\n"
    "With PATHs, it also runs those builds in place of the recorded ones, side by\n"
    "side, and names the first tick, callback, entity and field that differ.\n"
    "\n"
    "A recording contains code. Replay only what you would run; 'rehull inspect'\n"
    "describes one without running it.";

static const char epilogue[] =
    "Exit status: 0 if every tick agrees; 1 if not; 2 for bad usage or input.\n"
    "\n"
    "Examples:\n"
    "  gdb --args rehull replay bug.replay\n"
    "  rehull replay bug.replay --stop-at 1200\n"
    "  rehull replay bug.replay combat/";

typedef struct Replaying {
    CommandLine command;
    Recording recording;
    Declared others;
    uint64_t threads;
    bool checked;
    uint64_t stop_at;
    bool stops;
    ServerOptions servers;
    bool opens_others; // Otherwise both rivals have the recorded builds.
} Replaying;

typedef struct Result {
    uint64_t ticks;
    uint64_t hashes;
    Divergence divergence;
} Result;

static Replay *open_replay(Replaying *self, bool with_others, bool logs, Tracer *tracer, Diag *diag)
{
    HostOptions settings = {.threads = self->threads, .checked = self->checked};
    char *sdk = paths_find_sdk(diag);
    char program[PATH_MAX];
    ReplayOptions options = {
        .host = host_options_resolve(&settings),
        .other_builds = self->others.builds.items,
        .other_count = with_others ? self->others.builds.count : 0,
        .tracer = tracer,
    };
    options.host.sdk_include = sdk;
    options.host.trial_program = paths_own_program(program);
    if (logs)
        options.host.log = self->command.json ? output_log_json : output_log;
    Replay *replay = replay_open(&self->recording, options, diag);
    free(sdk);
    return replay;
}

// ---- Checking ----

static Playback *open_rival(void *user, bool is_second, bool is_rerun, Tracer *tracer, Diag *diag)
{
    Replaying *self = user;
    bool with_others = is_second && self->opens_others;
    Replay *replay = open_replay(self, with_others, with_others && !is_rerun, tracer, diag);
    return replay ? &replay->playback : NULL;
}

static void note_wrong_hash(Result *result, uint64_t tick, const Diag *diag)
{
    result->divergence = (Divergence){.is_found = true, .tick = tick, .failure = *diag};
}

// Stops at the end, at a failure, or at the end of the tick `last`.
static Step run_until(Replay *replay, uint64_t last, Diag *diag)
{
    Playback *playback = &replay->playback;
    Step step = STEP_INPUT;
    while (step < STEP_END &&
           (playback_tick(playback) < last ||
            (last == replay->recording->parts.from && replay_has_input_now(replay))))
        step = playback->step(playback, diag);
    return step;
}

static bool check_own(Replaying *self, Result *result, Diag *diag)
{
    Replay *replay = open_replay(self, false, !self->others.builds.count, NULL, diag);
    if (!replay)
        return false;
    Step step = run_until(replay, UINT64_MAX, diag);
    uint64_t tick = playback_tick(&replay->playback);
    result->ticks = (step == STEP_END ? tick : replay->checked_tick) - self->recording.parts.from;
    result->hashes = replay->hashes;
    playback_close(&replay->playback);
    if (step == STEP_END || diag->code != RH_ERROR_DIVERGED)
        return step == STEP_END;
    note_wrong_hash(result, tick, diag);
    // A hash does not say where. If two replays differ from each other too, that does.
    Result closer;
    Diag ignored;
    if (playbacks_compare((Rivals){open_rival, self},
                          &closer.ticks,
                          &closer.divergence,
                          &ignored) &&
        closer.divergence.is_found) {
        result->ticks = closer.ticks;
        result->divergence = closer.divergence;
    } else {
        divergence_free(&closer.divergence);
    }
    return true;
}

static bool check(Replaying *self, Result *result, Diag *diag)
{
    if (!self->others.builds.count)
        return check_own(self, result, diag);
    self->opens_others = true;
    if (playbacks_compare((Rivals){open_rival, self}, &result->ticks, &result->divergence, diag))
        return true;
    // The recorded builds do not give the recorded run, so nothing can be said of the others.
    self->opens_others = false;
    return diag->code == RH_ERROR_DIVERGED && check_own(self, result, diag) &&
           result->divergence.is_found;
}

static int report(const Replaying *self, const Result *result)
{
    const Divergence *divergence = &result->divergence;
    Status status = divergence->is_found ? STATUS_FAILED : STATUS_OK;
    if (self->command.json) {
        json_t *json =
            json_pack("{sbsI}", "ok", !divergence->is_found, "ticks", (json_int_t)result->ticks);
        json_put(&json, "hashes", json_integer((json_int_t)result->hashes));
        json_put(&json, "divergence", divergence_to_json(divergence));
        return output_json(json, 0) ? status : STATUS_USAGE;
    }
    if (!divergence->is_found) {
        output_styled(stdout, STYLE_GOOD, "ok");
        output_text(": ticks %" PRIu64 " to %" PRIu64 " ",
                    self->recording.parts.from,
                    self->recording.parts.to);
        if (self->opens_others)
            output_text("agree under both sets of builds\n");
        else
            output_text("ran, and agree with the %" PRIu64 " recorded hash%s\n",
                        result->hashes,
                        result->hashes == 1 ? "" : "es");
        return status;
    }
    Text text = {0};
    divergence_describe(divergence, &text);
    output_styled(stdout,
                  STYLE_ERROR,
                  self->opens_others ? "the builds differ"
                                     : "the recorded builds are not deterministic");
    output_text(": %s\n", text_string(&text));
    text_free(&text);
    return status;
}

// What plugins print must not spoil a report for programs.
static int check_and_report(Replaying *self)
{
    int output = self->command.json ? dup(STDOUT_FILENO) : -1;
    if (output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    Result result = {0};
    Diag diag;
    bool done = check(self, &result, &diag);
    if (output >= 0) {
        fflush(stdout);
        dup2(output, STDOUT_FILENO);
        close(output);
    }
    int status = done ? report(self, &result) : command_fail(&self->command, STATUS_USAGE, &diag);
    divergence_free(&result.divergence);
    return status;
}

// ---- Stopping at a tick ----

static void give_inputs(void *user)
{
    Replay *replay = user;
    Diag diag;
    while (replay_has_input_now(replay)) {
        if (replay->playback.step(&replay->playback, &diag) == STEP_FAILED)
            log_error(host_log(replay->playback.host), "%s", diag.message);
    }
}

static bool serve(Replaying *self, Replay *replay, Diag *diag)
{
    rh_host *host = replay->playback.host;
    Console *console = host_console(host);
    Loop loop = {.host = host, .tick_limit = UINT64_MAX};
    LocalExecutor executor;
    local_executor_init(&executor, console);
    console->before_tick = give_inputs;
    console->before_tick_user = replay;
    log_info(host_log(host),
             "paused at tick %" PRIu64 "; `rehull ctl tick` goes on with the recorded inputs",
             self->stop_at);
    bool done =
        stop_catch_signals(STDERR_FILENO, diag) &&
        servers_open(&loop.servers, &self->servers, &executor.executor, host_log(host), diag);
    if (done)
        loop_run(&loop);
    if (executor.executor.is_stopping)
        local_executor_answer_quit(&executor, NULL, true);
    servers_stop(&loop.servers);
    servers_destroy(&loop.servers);
    return done;
}

static int stop_and_serve(Replaying *self)
{
    const RecordingParts *parts = &self->recording.parts;
    if (self->stop_at < parts->from || self->stop_at > parts->to)
        return command_misused(&self->command,
                               "--stop-at takes a tick of the recording, from %" PRIu64
                               " to %" PRIu64,
                               parts->from,
                               parts->to);
    Diag diag;
    Replay *replay = open_replay(self, true, true, NULL, &diag);
    bool done = replay && run_until(replay, self->stop_at, &diag) != STEP_FAILED &&
                serve(self, replay, &diag);
    playback_close(replay ? &replay->playback : NULL);
    return done ? STATUS_OK
                : command_fail(&self->command,
                               diag.code == RH_ERROR_DIVERGED ? STATUS_FAILED : STATUS_USAGE,
                               &diag);
}

// ---- The verb ----

static bool read_inputs(Replaying *self, Diag *diag)
{
    const CommandLine *command = &self->command;
    bool done = recording_read(&self->recording, command->arguments[0], diag);
    for (int i = 1; done && i < command->argument_count; i++)
        done = declared_add_runnable(&self->others, command->arguments[i], diag);
    return done;
}

int verb_replay(int count, char **words)
{
    Replaying self = {0};
    uint64_t web_port = 0;
    // clang-format off
    const Option options[] = {
        {.name = "stop-at", .value = "TICK", .read = option_integer, .into = &self.stop_at,
         .most = 1e15, .given = &self.stops,
         .help = "stop after this tick, and stay as a paused host; with PATHs, under those alone"},
        {.name = "socket", .value = "PATH", .read = option_text, .into = &self.servers.socket,
         .help = "where that host listens (where 'rehull ctl' looks from this folder)"},
        {.name = "web", .value = "PORT", .implied = "0", .read = option_integer,
         .into = &web_port, .most = UINT16_MAX, .given = &self.servers.has_web,
         .help = "have that host serve the web inspector (any free port)"},
        {.name = "checked", .read = option_flag, .into = &self.checked,
         .help = "fault at the first use of a stale component pointer; slow"},
        {.name = "threads", .value = "N", .read = option_integer, .into = &self.threads,
         .least = 1, .most = MAX_THREADS, .help = "how many threads share parallel systems (1)"},
    };
    // clang-format on
    self.command = (CommandLine){
        .usage = "FILE [PATH...]",
        .description = description,
        .epilogue = epilogue,
        .options = options,
        .option_count = LENGTH(options),
        .least = 1,
        .most = ANY_NUMBER,
    };
    if (!command_parse(&self.command, count, words))
        return self.command.status;
    self.servers.web_port = (uint16_t)web_port;
    if (!self.stops && (self.servers.socket || self.servers.has_web))
        return command_misused(&self.command, "--socket and --web need --stop-at TICK");
    Diag diag;
    int status = !read_inputs(&self, &diag) ? command_fail(&self.command, STATUS_USAGE, &diag)
                 : self.stops               ? stop_and_serve(&self)
                                            : check_and_report(&self);
    declared_free(&self.others);
    recording_free(&self.recording);
    return status;
}
