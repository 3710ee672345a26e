#include "runtime/settings.h"

#include "checkpoints/checkpoint_info.h"
#include "schedule/schedule.h"

#include <math.h>
#include <sys/param.h>

enum {
    DEFAULT_RATE = 60,
    DEFAULT_BUDGET_MS = 2000,
    DEFAULT_PROBATION_TICKS = 60,
    FIRST_OPTIONS_SIZE = 72, // In release 1.0.0. What a caller's struct lacks is zero.
    MAX_OPTIONS_SIZE = 4096,
    MAX_AUTOSAVE_SECONDS = 1000 * 1000 * 1000, // Its nanoseconds must fit in 63 bits.
};

#define refuse(diag, ...) diag_fail(diag, RH_ERROR_MISUSE, "rh_host_options." __VA_ARGS__)

static bool copy_known(const rh_host_options *given, rh_host_options *settings, Diag *diag)
{
    if (given->struct_size < FIRST_OPTIONS_SIZE || given->struct_size > MAX_OPTIONS_SIZE)
        return refuse(diag, "struct_size must be sizeof(rh_host_options)");
    memcpy(settings, given, MIN(given->struct_size, sizeof *settings));
    const unsigned char *bytes = (const unsigned char *)given;
    for (size_t at = 0; at < given->struct_size; at++) {
        if ((at == offsetof(rh_host_options, reserved) || at >= sizeof *settings) && bytes[at])
            return refuse(diag,
                          "reserved, or a later member, is set at offset %zu; librehull %s is too "
                          "old to know that option",
                          at,
                          REHULL_VERSION);
    }
    return true;
}

static bool check(const rh_host_options *options, Diag *diag)
{
    if (options->on_layout_change > RH_LAYOUT_REFUSE)
        return refuse(diag, "on_layout_change must be RH_LAYOUT_DROP, _MIGRATE or _REFUSE");
    if (!isfinite(options->dt) || options->dt < 0)
        return refuse(diag, "dt must be a positive number of seconds");
    if (!(options->autosave_seconds >= 0 && options->autosave_seconds <= MAX_AUTOSAVE_SECONDS))
        return refuse(diag, "autosave_seconds must be from 0 to %d", MAX_AUTOSAVE_SECONDS);
    if (options->autosave_seconds > 0 && !options->save_file)
        return refuse(diag, "autosave_seconds needs save_file");
    if (options->save_file && !*options->save_file)
        return refuse(diag, "save_file must not be empty");
    if (options->budget_ms && options->budget_ms != RH_HOST_NONE && !options->catch_signals)
        return refuse(diag, "budget_ms needs catch_signals");
    if (options->checkpoint_memory > RH_HOST_NONE)
        return refuse(diag, "checkpoint_memory is in MiB, and must be below %u", RH_HOST_NONE);
    if (options->threads > MAX_THREADS)
        return refuse(diag, "threads must be at most %d", MAX_THREADS);
    return true;
}

static uint32_t or_default(uint32_t given, uint32_t usual)
{
    if (given == RH_HOST_NONE)
        return 0;
    return given ? given : usual;
}

bool settings_read(const rh_host_options *given, rh_host_options *settings, Diag *diag)
{
    *settings = (rh_host_options){0};
    if (given && (!copy_known(given, settings, diag) || !check(settings, diag)))
        return false;
    if (settings->dt == 0)
        settings->dt = 1.0F / DEFAULT_RATE;
    // Checking can make a correct callback take any time.
    bool has_budget = settings->catch_signals && !settings->checked;
    settings->budget_ms = or_default(settings->budget_ms, has_budget ? DEFAULT_BUDGET_MS : 0);
    settings->checkpoint_memory =
        or_default((uint32_t)settings->checkpoint_memory, DEFAULT_CHECKPOINT_MEGABYTES);
    settings->probation_ticks = or_default(settings->probation_ticks, DEFAULT_PROBATION_TICKS);
    return true;
}

Log settings_log(const rh_host_options *given)
{
    return given ? (Log){given->log, given->log_user} : (Log){0};
}
