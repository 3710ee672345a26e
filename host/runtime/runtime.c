// Puts a host together, keeps it going and takes it apart.
#include "runtime/parts.h"

#include "console/tick_loop.h"
#include "os/clock.h"
#include "persist/scene.h"
#include "rewind/rewind.h"
#include "runtime/settings.h"
#include "schedule/readiness.h"

#include <math.h>
#include <sys/param.h>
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
    return host->timeline.has_worked ||
           (host->plugin_set.changes && !host->start && !host->last_load_failed);
}

static void set_alarm(rh_host *host)
{
    int64_t deadline = loader_deadline(host->loader);
    if (has_begun(host))
        deadline =
            MIN(deadline, MIN(saver_deadline(host->saver), timeline_deadline(&host->timeline)));
    alarm_set(&host->alarm, deadline);
}

static void follow_plugins(rh_host *host)
{
    if (host->followed_changes != host->plugin_set.changes)
        readiness_follow_plugins(&host->schedule);
    host->followed_changes = host->plugin_set.changes;
}

void host_note_work(rh_host *host)
{
    follow_plugins(host);
    host->timeline.has_worked = host->timeline.may_have_changed = true;
    timeline_note_chance_faults(&host->timeline);
    host->console.ecs = host->schedule.ecs; // A rewind replaces it.
    set_alarm(host);
}

static void after_work(void *host)
{
    host_note_work(host);
}

static bool open_schedule(rh_host *host, const rh_host_options *settings, Diag *diag)
{
    static const LayoutPolicy policies[] = {
        [RH_LAYOUT_DROP] = POLICY_DROP,
        [RH_LAYOUT_MIGRATE] = POLICY_MIGRATE,
        [RH_LAYOUT_REFUSE] = POLICY_REFUSE,
    };
    ScheduleOptions schedule = {
        .dt = settings->dt,
        .catch_signals = settings->catch_signals,
        .budget_ms = settings->budget_ms,
        .probation = settings->probation_ticks,
        .threads = settings->threads,
    };
    State *state = diag_allocated(diag, state_create(settings->checked));
    if (!state || !schedule_init(&host->schedule, state, &host->log, schedule, diag))
        return false;
    PluginSetOptions plugin_set = {.policy = policies[settings->on_layout_change]};
    plugin_set_init(&host->plugin_set, &host->schedule, &host->log, plugin_set);
    return true;
}

static bool take_for_saver(void *user, CheckpointReason reason, CheckpointInfo *info, Diag *diag)
{
    return timeline_take(user, reason, NULL, info, diag);
}

// Takes over *socket, or with a negative one runs a store of its own.
static bool open_store(rh_host *host, const rh_host_options *settings, int *socket, Diag *diag)
{
    StoreOptions store = {.save_file = settings->save_file, settings->checkpoint_memory << 20};
    if (*socket < 0 && (host->own_store = store_server_create(store, diag)))
        *socket = store_server_connect(host->own_store, diag);
    TimelineOptions timeline = {
        .is_on = store.budget != 0,
        .program = settings->trial_program,
        .settings = {settings->dt,
                     settings->on_layout_change,
                     settings->probation_ticks,
                     settings->budget_ms,
                     !settings->manual_draw},
    };
    int taken = *socket;
    *socket = -1;
    if (taken < 0 || !timeline_open(&host->timeline, taken, &host->plugin_set, timeline, diag))
        return false;
    SaverOptions saver = {
        .autosave = (int64_t)((double)settings->autosave_seconds * SECOND),
        .take_checkpoint = take_for_saver,
        .user = &host->timeline,
    };
    host->saver = diag_allocated(diag, saver_create(&host->timeline.store, saver));
    return host->saver != NULL;
}

static bool open_kept_fds(rh_host *host, KeptFds *inherited, Diag *diag)
{
    if (inherited) {
        host->schedule.kept_fds = *inherited;
        *inherited = NO_KEPT_FDS;
    }
    return kept_fds_open(&host->schedule.kept_fds, diag);
}

static bool open_loader(rh_host *host, const rh_host_options *settings, Diag *diag)
{
    LoaderOptions loader = {
        .include_folder = settings->sdk_include,
        .trial_program = settings->trial_program,
    };
    host->loader = loader_create(&host->plugin_set, &loader, diag);
    if (!host->loader)
        return false;
    int descriptors[] = {loader_descriptor(host->loader),
                         host->timeline.store.socket,
                         host->schedule.kept_fds.epoll};
    return alarm_open(&host->alarm, descriptors, LENGTH(descriptors), diag);
}

static bool
open_world(rh_host *host, const rh_host_options *settings, const HostLink *link, Diag *diag)
{
    if (!link->resume) {
        bool done = saver_open(host->saver, host->schedule.state, settings->save_file, diag);
        host->has_opened = host->schedule.state->restored;
        return done;
    }
    bool done = rewind_resume(&host->timeline, link->resume, !link->without_builds, diag);
    host->has_opened = host->timeline.has_worked || host->schedule.state->tick;
    return done;
}

static bool assemble(rh_host *host, const rh_host_options *settings, HostLink *link, Diag *diag)
{
    host->caller_log = settings_log(settings);
    host->log = (Log){settings->log ? forward_log : NULL, host};
    if (!open_schedule(host, settings, diag) || !open_store(host, settings, &link->store, diag) ||
        !open_kept_fds(host, link->kept_fds, diag) || !open_loader(host, settings, diag) ||
        !open_world(host, settings, link, diag))
        return false;
    host->console = (Console){
        .ecs = host->schedule.ecs,
        .schedule = &host->schedule,
        .plugin_set = &host->plugin_set,
        .loader = host->loader,
        .saver = host->saver,
        .timeline = &host->timeline,
        .after_work = after_work,
        .user = host,
        .draws = !settings->manual_draw,
        .rate = round(1000.0 / settings->dt) / 1000, // A float's 1/60 is not quite that.
    };
    return true;
}

rh_host *host_create(const rh_host_options *options, const HostLink *given, Diag *diag)
{
    HostLink link = given ? *given : (HostLink){.store = -1};
    rh_host_options settings;
    rh_host *host = settings_read(options, &settings, diag)
                        ? diag_allocated(diag, calloc(1, sizeof *host))
                        : NULL;
    if (host && assemble(host, &settings, &link, diag))
        return host;
    if (link.store >= 0)
        close(link.store);
    host_discard(host);
    return NULL;
}

void host_discard(rh_host *host)
{
    if (!host)
        return;
    tick_loop_stop(&host->console);
    loader_destroy(host->loader);
    saver_free(host->saver);
    plugin_set_free(&host->plugin_set);
    timeline_close(&host->timeline);
    store_server_destroy(host->own_store);
    State *state = host->schedule.state;
    if (state)
        schedule_free(&host->schedule);
    state_destroy(state);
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
    follow_plugins(host);
    // A program writes through its own rh_world whenever it likes.
    host->timeline.may_have_changed |= host->timeline.has_program;
    set_alarm(host);
}

void host_poll(rh_host *host)
{
    host_settle(host);
    readiness_poll(&host->schedule);
    loader_poll(host->loader);
    store_client_poll(&host->timeline.store);
    if (has_begun(host)) {
        int64_t now = clock_now();
        saver_poll(host->saver, now);
        timeline_poll(&host->timeline, now);
    }
    host_settle(host);
}

bool host_checkpoint(rh_host *host, CheckpointReason reason, Diag *diag)
{
    host_settle(host);
    CheckpointInfo info;
    return timeline_take(&host->timeline, reason, NULL, &info, diag) &&
           store_client_confirm(&host->timeline.store, diag);
}

void host_finish_request(rh_host *host, Request *request)
{
    while (!request_poll(request)) {
        if (request_is_eager(request)) {
            store_client_poll(&host->timeline.store);
            timeline_poll(&host->timeline, clock_now());
            continue;
        }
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

static bool await_start(rh_host *host, LoadRequest *request)
{
    host->start = request;
    host->start_state = request ? START_PENDING : START_PARTIAL;
    set_alarm(host);
    return request != NULL;
}

bool host_start(rh_host *host, const char *const *paths, uint32_t count, bool watch, Diag *diag)
{
    for (uint32_t i = 0; i < count; i++) {
        if (access(paths[i], R_OK) != 0)
            return diag_errno(diag, "%s", paths[i]);
    }
    unsigned how = LOAD_WHAT_CAN | (watch ? LOAD_WATCH : 0);
    return await_start(host, loader_request(host->loader, paths, count, how, diag));
}

bool host_start_again(rh_host *host,
                      const char *const *paths,
                      uint32_t count,
                      const uint64_t *kept_out,
                      uint32_t kept_out_count,
                      Diag *diag)
{
    return await_start(host,
                       loader_resume(host->loader, paths, count, kept_out, kept_out_count, diag));
}

void host_stop_waiting_for_start(rh_host *host)
{
    if (host->start)
        loader_abandon(host->loader, host->start);
    host->start = NULL;
    set_alarm(host);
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
    if (host->has_opened)
        return true;
    SceneCounts counts;
    if (!scene_apply_file(host->schedule.ecs,
                          host->schedule.wiring.prefabs,
                          host->schedule.ecs->main,
                          path,
                          &counts,
                          diag))
        return false;
    host_note_work(host);
    host_settle(host);
    return true;
}
