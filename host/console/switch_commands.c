// Commands that switch a system off and on.
#include "base/nearest.h"
#include "console/commands.h"
#include "schedule/switches.h"

static bool check_system(CommandCall *call, const char *label)
{
    Nearest nearest = {.typed = label};
    for (rh_phase phase = RH_PHASE_PRE_TICK; phase <= RH_PHASE_DRAW; phase++) {
        CallbackList systems = call->console->schedule->wiring.systems[phase];
        for (uint32_t i = 0; i < systems.count; i++) {
            if (strcmp(systems.items[i]->label, label) == 0)
                return true;
            nearest_offer(&nearest, systems.items[i]->label);
        }
    }
    diag_set(call->diag,
             RH_ERROR_NOT_FOUND,
             "no system '%.400s' is loaded; `stats` lists them",
             label);
    nearest_suggest(&nearest, call->diag);
    return false;
}

// A system that was switched off can be switched on while its plugin is away.
static bool run_switch(CommandCall *call, bool on)
{
    Schedule *schedule = call->console->schedule;
    const char *label = call->words[0].text;
    bool was_off = switches_is_off(schedule, label);
    if (!was_off && !check_system(call, label))
        return false;
    if (!switches_set(schedule, label, on))
        return diag_no_memory(call->diag);
    if (was_off == on)
        log_write(schedule->log, RH_LOG_INFO, "%s: switched %s", label, on ? "on" : "off");
    return true;
}

static bool run_switch_off(CommandCall *call)
{
    return run_switch(call, false);
}

static bool run_switch_on(CommandCall *call)
{
    return run_switch(call, true);
}

// clang-format off
const Builtin switch_commands[] = {
    {"switch-off", "SYSTEM", 1, 1, run_switch_off, .input = LOG_THE_LINE,
     .help = "stop running a system"},
    {"switch-on", "SYSTEM", 1, 1, run_switch_on, .input = LOG_THE_LINE,
     .help = "run it again"},
    {0},
};
// clang-format on
