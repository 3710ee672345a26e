// The functions of <rehull/host.h>: each checks its caller, and keeps the reason for a failure.
#include "runtime/parts.h"
#include "runtime/settings.h"

#define BUSY_MESSAGE "the host cannot be used from inside one of its callbacks"

static bool keep_failure(rh_host *host, rh_error code, const char *message)
{
    host->error = code;
    text_clear(&host->error_text);
    text_add_printable(&host->error_text, message);
    return false;
}

static bool keep_diag(rh_host *host, const Diag *diag)
{
    return keep_failure(host, diag->code, diag->message);
}

static bool require(rh_host *host, bool condition, const char *rule)
{
    return condition || keep_failure(host, RH_ERROR_MISUSE, rule);
}

// Changes are deferred during the program's own rh_each, too.
static bool may_enter(rh_host *host)
{
    bool is_busy = host->logging || schedule_is_busy(&host->schedule);
    return require(host, !is_busy, BUSY_MESSAGE);
}

rh_host *rh_host_create(const rh_host_options *options, rh_error *error)
{
    Diag diag;
    rh_host *host = host_create(options, NULL, &diag);
    if (error)
        *error = host ? RH_OK : diag.code;
    if (!host) {
        Log log = settings_log(options);
        log_error(&log, "%s", diag.message);
    }
    return host;
}

bool rh_host_destroy(rh_host *host)
{
    if (!host)
        return true;
    if (!may_enter(host))
        return false;
    bool saved = host_save_last(host);
    host_discard(host);
    return saved;
}

static bool load(rh_host *host, const char *const *paths, uint32_t count, unsigned how)
{
    bool has_paths = paths && count;
    for (uint32_t i = 0; has_paths && i < count; i++)
        has_paths = paths[i] && *paths[i];
    if (!may_enter(host) || !require(host, has_paths, "give one or more paths, none of them empty"))
        return false;
    host_settle(host);
    Diag diag;
    LoadRequest *request = loader_request(host->loader, paths, count, how, &diag);
    bool done = request && loader_finish(host->loader, request, NULL, &diag);
    host->last_load_failed = !done;
    host_settle(host);
    return done || keep_diag(host, &diag);
}

bool rh_host_load(rh_host *host, const char *const *paths, uint32_t count)
{
    return load(host, paths, count, 0);
}

bool rh_host_watch(rh_host *host, const char *const *paths, uint32_t count)
{
    return load(host, paths, count, LOAD_WATCH | LOAD_WHAT_CAN);
}

static Context *attach(rh_host *host, Build *build, Diag *diag)
{
    const char *name = build->plugin->name;
    if (plugin_set_find(&host->plugin_set, name)) {
        diag_set(diag, RH_ERROR_TAKEN, "a plugin '%s' is loaded already", name);
        return NULL;
    }
    if (!plugin_set_load(&host->plugin_set, &build, 1, NULL, diag))
        return NULL;
    return diag_allocated(
        diag,
        module_context(plugin_set_find(&host->plugin_set, name)->module, host->schedule.ecs->main));
}

rh_world *rh_host_attach(rh_host *host, const rh_manifest *manifest)
{
    if (!may_enter(host) || !require(host, manifest != NULL, "the manifest is null"))
        return NULL;
    host_settle(host);
    Diag diag;
    Build *build = build_create_own(manifest, NULL, &diag);
    if (build)
        timeline_note_program(&host->timeline);
    Context *context = build ? attach(host, build, &diag) : NULL;
    build_release(build);
    host->last_load_failed = !context;
    host_settle(host);
    if (context)
        return &context->head;
    keep_diag(host, &diag);
    return NULL;
}

int rh_host_descriptor(const rh_host *host)
{
    return host->alarm.descriptor;
}

bool rh_host_poll(rh_host *host)
{
    if (!may_enter(host))
        return false;
    host_poll(host);
    return true;
}

bool rh_host_tick(rh_host *host)
{
    if (!may_enter(host))
        return false;
    host_settle(host);
    if (!host->console.paused)
        console_tick(&host->console);
    return true;
}

bool rh_host_run_phase(rh_host *host, rh_phase phase)
{
    bool is_phase = phase >= RH_PHASE_PRE_TICK && phase <= RH_PHASE_DRAW;
    if (!may_enter(host) || !require(host, is_phase, "the phase is none of RH_PHASE_*"))
        return false;
    host_settle(host);
    timeline_close_gap(&host->timeline);
    input_log_phase(&host->timeline.inputs, phase);
    schedule_run_phase(&host->schedule, phase);
    host_note_work(host);
    host_settle(host);
    return true;
}

const char *rh_host_command(rh_host *host, const char *line)
{
    if (!may_enter(host))
        return FAILED_ANSWER("misuse", BUSY_MESSAGE);
    if (!require(host, line != NULL, "the line is null"))
        return FAILED_ANSWER("misuse", "the line is null");
    Request request;
    request_start(&request, &host->console, line, strlen(line), NULL);
    host_finish_request(host, &request);
    if (request.diag.code != RH_OK)
        keep_diag(host, &request.diag);
    text_clear(&host->answer);
    request_write_json(&request, &host->answer);
    request_free(&request);
    if (!host->answer.failed)
        return host->answer.bytes;
    keep_failure(host, RH_ERROR_NO_MEMORY, "out of memory");
    return NO_MEMORY_ANSWER;
}

bool rh_host_should_quit(const rh_host *host)
{
    return host->console.quitting;
}

bool rh_host_save(rh_host *host, const char *path)
{
    if (!may_enter(host) || !require(host, !path || *path, "the path is empty"))
        return false;
    host_settle(host);
    Diag diag;
    SaveTicket *ticket = saver_request(host->saver, FILE_SAVE, path, &diag);
    if (!ticket)
        return keep_diag(host, &diag);
    saver_wait(host->saver);
    bool saved = ticket->diag.code == RH_OK || keep_diag(host, &ticket->diag);
    saver_release(host->saver, ticket);
    host_settle(host);
    return saved;
}

rh_error rh_host_last_error(const rh_host *host)
{
    return host->error;
}

const char *rh_host_last_error_text(const rh_host *host)
{
    bool has_text = host->error_text.length && !host->error_text.failed;
    return has_text ? host->error_text.bytes : error_meaning(host->error);
}
