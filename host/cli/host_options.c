#include "cli/host_options.h"

#include "cli/output.h"
#include "cli/paths.h"
#include "runtime/settings.h"

static uint32_t amount(bool is_given, uint64_t value)
{
    return is_given && !value ? RH_HOST_NONE : (uint32_t)value;
}

static void apply(const HostOptions *settings, rh_host_options *options)
{
    options->struct_size = sizeof *options;
    options->catch_signals = true;
    options->on_layout_change = settings->policy;
    options->checked = settings->checked;
    options->budget_ms = amount(settings->has_budget, settings->budget_ms);
    options->probation_ticks = amount(settings->has_probation, settings->probation_ticks);
    options->checkpoint_memory =
        amount(settings->has_checkpoint_memory, settings->checkpoint_memory);
    options->threads = (uint32_t)settings->threads;
}

rh_host_options host_options_resolve(const HostOptions *settings)
{
    rh_host_options given = {0};
    apply(settings, &given);
    rh_host_options resolved;
    Diag ignored; // The command line has the same limits.
    settings_read(&given, &resolved, &ignored);
    return resolved;
}

rh_host *host_from_options(const HostOptions *settings,
                           rh_host_options options,
                           const HostLink *link,
                           bool json,
                           Diag *diag)
{
    // A program that was copied away from its SDK can still host shared objects.
    char *sdk = paths_find_sdk(diag);
    options.log = settings->is_silent ? NULL : json ? output_log_json : output_log;
    char program[PATH_MAX];
    options.trial_program = paths_own_program(program);
    options.sdk_include = sdk;
    apply(settings, &options);
    if (!sdk)
        log_warning(&(Log){.write = options.log}, "%s\nsources may not compile", diag->message);
    rh_host *host = host_create(&options, link, diag);
    free(sdk);
    return host;
}
