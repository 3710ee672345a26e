// Puts a host together, keeps it going and takes it apart.
#include "runtime/parts.h"

#include "os/clock.h"
#include "persist/scene.h"
#include "runtime/settings.h"

#include <math.h>
#include <unistd.h>

static void forward_log(void *user, rh_log_level level, const char *message)
{
    rh_host *host = user;
    host->logging++;
    host->caller_log.write(host->caller_log.user, level, message);
    host->logging--;
}

// Until a host has got going it saves nothing unasked. One that fails at start-up then neither
// pushes out the previous save, nor leaves an empty one that would keep its scene from applying.
static bool has_begun(const rh_host *host)
{
    return host->has_worked ||
           (host->plugin_set.changes && !host->start && !host->last_load_failed);
}

static void set_alarm(rh_host *host)
{
    int64_t load = loader_deadline(host->loader);
    int64_t save = has_begun(host) ? saver_deadline(host->saver) : NEVER;
    alarm_set(&host->alarm, load < save ? load : save);
}

static void after_work(void *user)
{
    rh_host *host = user;
    host->has_worked = true;
    set_alarm(host);
}

static bool open_worlds(rh_host *host, const rh_host_options *settings, Diag *diag)
{
    ScheduleOptions schedule = {
        .dt = settings->dt,
        .catch_signals = settings->catch_signals,
        .budget_ms = settings->budget_ms,
        .probation = settings->probation_ticks,
        .threads = settings->threads,
    };
    SaverOptions saver = {
        .path = settings->save_file,
        .autosave = (int64_t)((double)settings->autosave_seconds * SECOND),
    };
    host->state = state_create(settings->checked);
    if (!host->state)
        return diag_no_memory(diag);
    host->console.ecs = &host->state->ecs;
    host->console.schedule = &host->schedule;
    if (!schedule_init(&host->schedule, host->state, &host->log, schedule, diag))
        return false;
    host->saver = saver_create(host->state, &host->log, saver, diag);
    return host->saver != NULL;
}

static bool open_plugin_set(rh_host *host, const rh_host_options *settings, Diag *diag)
{
    static const LayoutPolicy policies[] = {
        [RH_LAYOUT_DROP] = POLICY_DROP,
        [RH_LAYOUT_MIGRATE] = POLICY_MIGRATE,
        [RH_LAYOUT_REFUSE] = POLICY_REFUSE,
    };
    PluginSetOptions plugin_set = {
        .policy = policies[settings->on_layout_change],
        .before_losing_orphans = saver_keep_opened,
        .user = host->saver,
    };
    LoaderOptions loader = {
        .include_folder = settings->sdk_include,
        .trial_program = settings->trial_program,
    };
    plugin_set_init(&host->plugin_set, &host->schedule, &host->log, plugin_set);
    host->console.plugin_set = &host->plugin_set;
    host->loader = loader_create(&host->plugin_set, &loader, diag);
    return host->loader != NULL;
}

static bool assemble(rh_host *host, const rh_host_options *settings, Diag *diag)
{
    host->caller_log = settings_log(settings);
    host->log = (Log){settings->log ? forward_log : NULL, host};
    host->console = (Console){
        .after_work = after_work,
        .user = host,
        .draws = !settings->manual_draw,
        .rate = round(1000.0 / settings->dt) / 1000, // A float's 1/60 is not quite that.
    };
    if (!open_worlds(host, settings, diag) || !open_plugin_set(host, settings, diag))
        return false;
    host->console.saver = host->saver;
    host->console.loader = host->loader;
    int descriptors[] = {loader_descriptor(host->loader), saver_descriptor(host->saver)};
    return alarm_open(&host->alarm, descriptors, LENGTH(descriptors), diag);
}

rh_host *host_create(const rh_host_options *options, Diag *diag)
{
    rh_host_options settings;
    if (!settings_read(options, &settings, diag))
        return NULL;
    rh_host *host = diag_allocated(diag, calloc(1, sizeof *host));
    if (!host)
        return NULL;
    if (assemble(host, &settings, diag))
        return host;
    host_discard(host);
    return NULL;
}

// The console is given each part as it is made, so it knows which there are to free.
void host_discard(rh_host *host)
{
    if (!host)
        return;
    loader_destroy(host->loader);
    saver_free(host->saver);
    if (host->console.plugin_set)
        plugin_set_free(&host->plugin_set);
    if (host->console.schedule)
        schedule_free(&host->schedule);
    state_destroy(host->state);
    alarm_close(&host->alarm);
    text_free(&host->answer);
    text_free(&host->error_text);
    free(host);
}

// The save comes before the unload hooks, which a run that never stopped would not have met.
bool host_save_last(rh_host *host)
{
    if (!has_begun(host))
        return true;
    Diag diag;
    host_settle(host);
    return saver_finish(host->saver, &diag);
}

void host_settle(rh_host *host)
{
    schedule_settle(&host->schedule);
    plugin_set_handle_faults(&host->plugin_set);
    set_alarm(host);
}

void host_poll(rh_host *host)
{
    host_settle(host);
    loader_poll(host->loader);
    if (has_begun(host))
        saver_poll(host->saver, clock_now());
    host_settle(host);
}

void host_finish_request(rh_host *host, Request *request)
{
    while (!request_poll(request)) {
        if (request_is_eager(request))
            continue;
        alarm_wait(&host->alarm);
        host_poll(host);
    }
}

Console *host_console(rh_host *host)
{
    return &host->console;
}

const Log *host_log(const rh_host *host)
{
    return &host->log;
}

bool host_start(rh_host *host, const char *const *paths, uint32_t count, bool watch, Diag *diag)
{
    for (uint32_t i = 0; i < count; i++) {
        if (access(paths[i], R_OK) != 0)
            return diag_errno(diag, "%s", paths[i]);
    }
    unsigned how = LOAD_WHAT_CAN | (watch ? LOAD_WATCH : 0);
    host->start = loader_request(host->loader, paths, count, how, diag);
    host->start_state = host->start ? START_PENDING : START_PARTIAL;
    set_alarm(host);
    return host->start != NULL;
}

StartState host_start_state(rh_host *host)
{
    if (host->start && load_request_is_done(host->start)) {
        Diag diag;
        bool complete = loader_finish(host->loader, host->start, NULL, &diag);
        host->start = NULL;
        host->start_state = complete ? START_COMPLETE : START_PARTIAL;
        set_alarm(host);
    }
    return host->start_state;
}

bool host_apply_first_scene(rh_host *host, const char *path, Diag *diag)
{
    if (saver_opened(host->saver))
        return true;
    SceneCounts counts;
    if (!scene_apply_file(&host->state->ecs, host->state->ecs.main, path, &counts, diag))
        return false;
    host->has_worked = true;
    host_settle(host);
    return true;
}
