// Constructors and destructors passed the trial, but may behave otherwise here.
#include "plugins/plugin_image.h"

#include "schedule/invoke.h"
#include "schedule/mailbox.h"
#include "schedule/report.h"

typedef struct ImageCall {
    rh_invocation invocation;
    Schedule *schedule;
    Build *build;
    Image *image;
    Diag *diag;
} ImageCall;

// A constructor may take as long as the trial allowed, which is more than the budget.
static bool open_and_construct(rh_invocation *invocation)
{
    ImageCall *call = (ImageCall *)invocation;
    guard_exempt(call->schedule->guard);
    call->image = image_open(call->build, guard_exit, call->schedule->log, call->diag);
    if (call->image)
        image_construct(call->image);
    return call->image != NULL;
}

static bool destruct(rh_invocation *invocation)
{
    image_destruct(((ImageCall *)invocation)->image);
    return true;
}

static Ending run_guarded(ImageCall *call, bool (*run)(rh_invocation *), const char *what)
{
    Schedule *schedule = call->schedule;
    Module module = {.plugin = call->build->plugin, .schedule = schedule};
    Callback callback = {.code.label = what, .module = &module};
    if (call->image) {
        callback.code.start = call->image->code_start;
        callback.code.end = call->image->code_end;
    }
    Ending ending = guard_run(schedule->guard, &callback, run, &call->invocation);
    if (ending != ENDING_FAULT)
        return ending;
    if (call->image) {
        module.code_start = call->image->code_start;
        module.code_end = call->image->code_end;
        image_cancel_destructors(call->image);
    }
    report_fault(schedule, &callback, &schedule->guard->fault, false);
    return ending;
}

Image *plugin_image_open(Schedule *schedule, Build *build, Diag *diag)
{
    ImageCall call = {.schedule = schedule, .build = build, .diag = diag};
    if (run_guarded(&call, open_and_construct, "a constructor") != ENDING_FAULT)
        return call.image;
    diag_set(diag, RH_ERROR_LOAD_FAILED, "%s: a constructor faulted", build->origin);
    if (call.image)
        image_close(call.image, schedule->log);
    return NULL;
}

void plugin_image_close(Schedule *schedule, Image *image, Module *module, bool host_ends)
{
    Build *build = build_retain(image->build);
    if (module) {
        uint32_t dropped = mailbox_drop_tasks(module->mailbox, module, false);
        if (dropped && !host_ends)
            log_warning(schedule->log,
                        "%s: dropped %u posted task%s of build %s, which is gone\n"
                        "an event from rh_enqueue outlives its build",
                        module->plugin->name,
                        dropped,
                        plural(dropped),
                        module->build);
        module_retire(module);
        if (module->has_ever_faulted)
            image_cancel_destructors(image);
        if (module->has_kept_pointer)
            image->holder = "a kept pointer";
    }
    ImageCall call = {.schedule = schedule, .build = build, .image = image};
    if (host_ends || !image_is_still_in_use(image))
        run_guarded(&call, destruct, "a destructor");
    // Code that stays mapped may still hold its worlds.
    bool unmapped = image_close(image, host_ends ? &(Log){0} : schedule->log);
    if (module && unmapped)
        module_free(module);
    else if (module)
        module_abandon(module);
    build_release(build);
}
