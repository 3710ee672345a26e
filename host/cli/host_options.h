// The options of a host that `run` and `test` share, and making the host from them.
#ifndef CLI_HOST_OPTIONS_H
#define CLI_HOST_OPTIONS_H

#include "cli/options.h"
#include "runtime/runtime.h"

// A zeroed HostOptions has every default.
typedef struct HostOptions {
    uint32_t policy;
    bool checked;
    bool is_silent; // Its log is thrown away.
    bool has_budget;
    bool has_probation;
    bool has_checkpoint_memory;
    uint64_t checkpoint_memory;
    uint64_t budget_ms;
    uint64_t probation_ticks;
    uint64_t threads;
} HostOptions;

// Rows for a table of options.
// clang-format off
#define HOST_OPTION_ROWS(settings)                                                                \
    OPTION_POLICY(&(settings)->policy, NULL),                                                     \
    {.name = "checked", .read = option_flag, .into = &(settings)->checked,                        \
     .help = "fault at the first use of a stale component pointer; slow"},                        \
    {.name = "budget", .value = "MS", .read = option_integer, .into = &(settings)->budget_ms,     \
     .most = 1e9, .given = &(settings)->has_budget,                                               \
     .help = "how long one callback may run; 0 is no limit (2000)"},                              \
    {.name = "probation", .value = "TICKS", .read = option_integer,                               \
     .into = &(settings)->probation_ticks, .most = 1e9, .given = &(settings)->has_probation,      \
     .help = "for how long a fault rolls a new build back (60)"},                                 \
    {.name = "checkpoint-memory", .value = "MIB", .read = option_integer,                         \
     .into = &(settings)->checkpoint_memory, .most = 1e9,                                         \
     .given = &(settings)->has_checkpoint_memory,                                                 \
     .help = "how much memory checkpoints may take; 0 turns them off (256)"},                     \
    {.name = "threads", .value = "N", .read = option_integer, .into = &(settings)->threads,       \
     .least = 1, .most = MAX_THREADS, .help = "how many threads share parallel systems (1)"}
// clang-format on

// With the defaults filled in. A budget or an amount of memory of zero is then none.
rh_host_options host_options_resolve(const HostOptions *settings);

// Makes a host that catches faults, tries builds with this program and logs to standard error, as
// JSON lines if asked. `options` gives what the settings do not: the step and the save.
rh_host *host_from_options(const HostOptions *settings,
                           rh_host_options options,
                           const HostLink *link,
                           bool json,
                           Diag *diag);

#endif
