#include "cli/determinism.h"

#include "cli/lines.h"
#include "replay/comparison.h"
#include "rewind/rewind.h"
#include "schedule/parallel.h"

#include <fcntl.h>
#include <unistd.h>

typedef enum Variation {
    VARY_NOTHING,
    VARY_PROCESS, // As if the host were stopped and started after each tick.
    VARY_THREADS,
} Variation;

typedef struct Trial {
    const char *path;
    const char *folder;
    const HostOptions *settings;
    Variation variation; // Of the second run.
    uint64_t line;       // That ran last.
} Trial;

typedef struct ScriptPlayback {
    Playback playback;
    Trial *trial;
    Variation variation;
    Lines lines;
    Request request;
    bool is_ticking; // The request is pending, and has more ticks to run.
} ScriptPlayback;

// A save holds neither a suspension nor the values that a rollback would restore, and a script may
// test those. So the builds stay while there are any.
static bool can_start_afresh(const PluginSet *plugin_set)
{
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++) {
        const Plugin *plugin = plugin_set->plugins.items[i];
        if (plugin->module->suspended || plugin->losses)
            return false;
    }
    return true;
}

// The second run has the first beside it. The script has passed, so a load is meant to fail only in
// a line that expects it to.
static ExcusedHooks hooks_excused_in(const ScriptPlayback *self)
{
    if (self->variation == VARY_NOTHING)
        return EXCUSE_NONE;
    const char *line = text_string(&self->lines.text);
    return strstr(line, "load_failed") ? EXCUSE_RESUMED : EXCUSE_SERVERS;
}

static bool start_afresh(Console *console, Diag *diag)
{
    bool done = !can_start_afresh(console->plugin_set) || rewind_in_place(console->timeline, diag);
    console->after_work(console->user);
    return done;
}

static Step take_step(Playback *playback, Diag *diag)
{
    ScriptPlayback *self = (ScriptPlayback *)playback;
    Console *console = host_console(playback->host);
    Request *request = &self->request;
    uint64_t ticks = console->times.count;
    if (!self->is_ticking) {
        if (console->quitting || !lines_next(&self->lines, diag))
            return STEP_END;
        self->trial->line = self->lines.number;
        tracer_switch(console->schedule->tracer, "console");
        console->schedule->excused_hooks = hooks_excused_in(self);
        request_free(request);
        request_start(request,
                      console,
                      self->lines.text.bytes,
                      self->lines.text.length,
                      self->trial->folder);
    }
    if (request_is_eager(request))
        request_poll(request);
    else
        host_finish_request(playback->host, request);
    self->is_ticking = request_is_eager(request);
    if (!self->is_ticking && request->diag.code) {
        *diag = request->diag;
        return STEP_FAILED;
    }
    if (console->times.count == ticks)
        return STEP_INPUT;
    return self->variation != VARY_PROCESS || start_afresh(console, diag) ? STEP_TICK : STEP_FAILED;
}

static void close_playback(Playback *playback)
{
    ScriptPlayback *self = (ScriptPlayback *)playback;
    request_free(&self->request);
    host_discard(playback->host);
    if (self->lines.stream)
        fclose(self->lines.stream);
    text_free(&self->lines.text);
    free(self);
}

static uint32_t other_thread_count(const HostOptions *settings)
{
    return settings->threads > 1 ? 1 : 4;
}

static rh_host *make_quiet_host(const HostOptions *settings, Variation variation, Diag *diag)
{
    HostOptions varied = *settings;
    if (variation == VARY_THREADS)
        varied.threads = other_thread_count(settings);
    varied.is_silent = true;
    return host_from_options(&varied, (rh_host_options){0}, NULL, false, diag);
}

static Playback *
open_playback(void *user, bool is_second, bool is_rerun, Tracer *tracer, Diag *diag)
{
    (void)is_rerun;
    ScriptPlayback *self = diag_allocated(diag, calloc(1, sizeof *self));
    if (!self)
        return NULL;
    self->playback = (Playback){.step = take_step, .close = close_playback};
    self->trial = user;
    self->variation = is_second ? self->trial->variation : VARY_NOTHING;
    self->lines.stream = fopen(self->trial->path, "re");
    if (self->lines.stream || diag_errno(diag, "cannot read"))
        self->playback.host = make_quiet_host(self->trial->settings, self->variation, diag);
    if (!self->playback.host) {
        close_playback(&self->playback);
        return NULL;
    }
    Console *console = host_console(self->playback.host);
    console->paused = console->ticks_singly = true;
    console->schedule->tracer = tracer;
    workers_take_turns(console->schedule->workers);
    return &self->playback;
}

static void explain(const Trial *trial, const Divergence *divergence, Diag *diag)
{
    Text text = {0};
    divergence_describe(divergence, &text);
    if (trial->variation == VARY_THREADS)
        diag_set(diag,
                 RH_ERROR_DIVERGED,
                 "not deterministic: with %u thread%s, %s\n"
                 "the usual causes: a static, a global or a thread-local variable that a parallel "
                 "system writes",
                 other_thread_count(trial->settings),
                 plural(other_thread_count(trial->settings)),
                 text_string(&text));
    else
        diag_set(diag,
                 RH_ERROR_DIVERGED,
                 "not deterministic: when the world is saved and opened in fresh builds after each "
                 "tick, %s\n"
                 "the usual causes: a static or a global (keep it in a component), rand (use "
                 "rh_random), the clock (use rh_tick and dt), an address, or a load hook that "
                 "changes a world that was restored",
                 text_string(&text));
    text_free(&text);
}

static bool run_trial(Trial *trial, Diag *diag)
{
    Divergence divergence;
    uint64_t ticks;
    bool done = playbacks_compare((Rivals){open_playback, trial}, &ticks, &divergence, diag);
    if (!done)
        diag_prefix(diag, "not deterministic: the script passed once, and then failed: ");
    else if (divergence.is_found)
        explain(trial, &divergence, diag);
    divergence_free(&divergence);
    return done && !divergence.is_found;
}

bool determinism_check(const char *path,
                       const char *folder,
                       const HostOptions *settings,
                       uint64_t *line,
                       Diag *diag)
{
    // What the plugins print has been shown once.
    fflush(stdout);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        close(nowhere);
    }
    Trial trial = {path, folder, settings, .variation = VARY_PROCESS};
    bool done = run_trial(&trial, diag);
    trial.variation = VARY_THREADS;
    done = done && run_trial(&trial, diag);
    *line = done ? 0 : trial.line;
    return done;
}
