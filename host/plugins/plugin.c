#include "plugins/plugin.h"

#include "api/api.h"
#include "manifest/elf_linkage.h"
#include "plugins/plugin_image.h"
#include "schedule/invoke.h"
#include "schedule/plugin_record.h"

// ---- Opening and closing ----

// The file of that name as the build itself last read it, in a rollback, or else as `earlier` did.
static const DataFile *find_data(const Plugin *earlier, const Build *build, uint32_t index)
{
    if (earlier && earlier->previous == build)
        return &earlier->previous_data[index];
    for (uint32_t i = 0; earlier && i < earlier->module->plugin->data_count; i++)
        if (strcmp(earlier->data[i].decl->name, build->plugin->data[index].name) == 0)
            return &earlier->data[i];
    return NULL;
}

static void free_data(DataFile *files, const Build *build)
{
    for (uint32_t i = 0; files && i < build->plugin->data_count; i++)
        data_file_free(&files[i]);
    free(files);
}

static bool
find_saved_data(const DataTexts *saved, const PluginDecl *decl, uint32_t index, DataFile *stand_in)
{
    for (uint32_t i = 0; saved && i < saved->count; i++) {
        const DataText *found = &saved->items[i];
        if (!strcmp(found->plugin, decl->name) && !strcmp(found->name, decl->data[index].name)) {
            stand_in->good = (Text){.bytes = (char *)found->text.data, .length = found->text.size};
            stand_in->is_recorded = found->is_recorded;
            return true;
        }
    }
    return false;
}

static bool
fill(Schedule *schedule, Plugin *plugin, const Plugin *earlier, const DataTexts *saved, Diag *diag)
{
    const Image *image = plugin->image;
    const Build *build = image->build;
    const PluginDecl *decl = build->plugin;
    ModuleCode code = {image->base, image->code_start, image->code_end, &api_tables};
    plugin->module = module_create(schedule, decl, build->label, code);
    plugin->data = calloc(decl->data_count + 1, sizeof *plugin->data);
    if (!plugin->module || !plugin->data)
        return diag_no_memory(diag);
    if (manifest_linkage(build->manifest)->may_set_float_mode)
        module_isolate_float_mode(plugin->module);
    for (uint32_t i = 0; i < decl->data_count; i++) {
        const DataFile *before = find_data(earlier, build, i);
        DataFile stand_in = before ? *before : (DataFile){0};
        if (find_saved_data(saved, decl, i, &stand_in))
            before = &stand_in;
        if (!data_file_open(&plugin->data[i],
                            &decl->data[i],
                            &schedule->ecs->heap,
                            build->folder,
                            before,
                            schedule->log,
                            diag))
            return false;
        plugin->module->data[i] = plugin->data[i].value;
    }
    return true;
}

Plugin *plugin_open(Schedule *schedule,
                    Build *build,
                    const Plugin *earlier,
                    const DataTexts *saved,
                    Diag *diag)
{
    Plugin *plugin = diag_allocated(diag, calloc(1, sizeof *plugin));
    if (!plugin)
        return NULL;
    plugin->image = plugin_image_open(schedule, build, diag);
    if (plugin->image && fill(schedule, plugin, earlier, saved, diag))
        return plugin;
    plugin_close(schedule, plugin);
    return NULL;
}

void plugin_succeed(Plugin *plugin, Plugin *old)
{
    plugin->previous = build_retain(old->image->build);
    plugin->previous_data = old->data;
    old->data = NULL;
}

void plugin_forget_losses(Plugin *plugin)
{
    while (plugin->losses) {
        Loss *loss = plugin->losses;
        plugin->losses = loss->next;
        loss_free(loss);
    }
}

void plugin_close(Schedule *schedule, Plugin *plugin)
{
    if (!plugin)
        return;
    if (plugin->image) {
        free_data(plugin->data, plugin->image->build);
        plugin_image_close(schedule, plugin->image, plugin->module, plugin->host_ends);
    }
    plugin_forget_losses(plugin);
    free_data(plugin->previous_data, plugin->previous);
    build_release(plugin->previous);
    free(plugin);
}

// ---- Hooks ----

static bool has_readiness_callback(const Module *module)
{
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        if (module->callbacks[i].decl->kind == RH_CALLBACK_READY)
            return true;
    }
    return false;
}

static bool is_excused(const Schedule *schedule, const Callback *hook, rh_load_reason reason)
{
    ExcusedHooks excused = schedule->excused_hooks;
    if (excused == EXCUSE_NONE || (excused == EXCUSE_RESUMED && reason != RH_LOAD_RESUMED) ||
        (excused == EXCUSE_SERVERS && !has_readiness_callback(hook->module)))
        return false;
    log_warning(schedule->log,
                "the load hook '%s' of '%s' returned false; the replay goes on, since the cause "
                "may be that it has no sockets",
                hook->decl->name,
                hook->module->plugin->name);
    return true;
}

static bool
run_hook(Schedule *schedule, const Callback *hook, World *world, rh_load_reason reason, Diag *diag)
{
    Ending ending = invoke_immediate(schedule, hook, world, (rh_invocation){.reason = reason});
    const char *name = hook->module->plugin->name;
    const char *kind = callback_kind_name(hook->decl->kind);
    if (schedule->out_of_memory)
        return diag_fail(diag, RH_ERROR_LOAD_FAILED, "out of memory in the %s of '%s'", kind, name);
    if (ending == ENDING_FAULT || hook->module->faulted)
        return diag_fail(diag,
                         RH_ERROR_LOAD_FAILED,
                         "'%s' faulted during its %s '%s'",
                         name,
                         kind,
                         hook->decl->name);
    if (ending == ENDING_FALSE && hook->decl->kind == RH_CALLBACK_LOAD &&
        !is_excused(schedule, hook, reason))
        return diag_fail(diag,
                         RH_ERROR_LOAD_FAILED,
                         "the load hook '%s' of '%s' returned false",
                         hook->decl->name,
                         name);
    return true;
}

bool plugin_start(Schedule *schedule, Plugin *plugin, rh_load_reason reason, Diag *diag)
{
    const Module *module = plugin->module;
    Ecs *ecs = schedule->ecs;
    schedule->out_of_memory = false;
    if (module->load_hook && !run_hook(schedule, module->load_hook, ecs->main, reason, diag))
        return false;
    plugin->started = true;
    // A world that is new has every plugin's hook run for it after the load.
    for (World *world = ecs->main; module->world_hook && world; world = world->next)
        if (world->open && world->announced && world != ecs->holder &&
            !run_hook(schedule, module->world_hook, world, reason, diag))
            return false;
    return true;
}

bool plugin_stop(Schedule *schedule, Plugin *plugin, rh_unload_reason reason)
{
    Module *module = plugin->module;
    plugin->host_ends = reason == RH_UNLOAD_END;
    // The program's own module goes on after a rewind. Any other has its successor by now.
    if (!plugin->host_ends && plugin->image->handle && module->record->holders == 1)
        reason = RH_UNLOAD_REMOVED;
    if (!plugin->started || !module->unload_hook)
        return false;
    plugin->started = false;
    bool faulted = module->faulted;
    bool suspended = module->suspended;
    module->faulted = module->suspended = false;
    module->unload_reason = reason;
    invoke(schedule, module->unload_hook, schedule->ecs->main, (rh_invocation){0});
    module->unload_reason = 0;
    module->faulted = faulted;
    module->suspended = suspended;
    schedule_settle(schedule);
    return true;
}

void plugin_resume(Schedule *schedule, Plugin *plugin)
{
    Module *module = plugin->module;
    if (plugin->started || !module_is_running(module))
        return;
    Diag diag;
    for (uint32_t id = 1; id <= module->plugin->key_count; id++)
        module->verdicts[id] = RH_VERDICT_KEEP;
    EcsMark mark = ecs_begin(schedule->ecs);
    schedule_hold_observers(schedule);
    bool started = plugin_start(schedule, plugin, RH_LOAD_RESUMED, &diag);
    schedule_release_observers(schedule);
    if (started) {
        ecs_commit(schedule->ecs);
        return;
    }
    ecs_undo(schedule->ecs, mark);
    log_error(schedule->log, "%s: cannot resume: %s", plugin_name(plugin), diag.message);
    module->probation_end = 0;
    module->faulted = schedule->has_faulted = true;
}
