// What a host is made of. Only this folder sees it.
#ifndef RUNTIME_PARTS_H
#define RUNTIME_PARTS_H

#include "loader/loader.h"
#include "persist/saver.h"
#include "runtime/alarm.h"
#include "runtime/runtime.h"

struct rh_host {
    Log caller_log;
    Log log;          // Passes messages on to the caller's.
    uint32_t logging; // While not zero, the caller's log is running.
    State *state;
    Schedule schedule;
    PluginSet plugin_set;
    Saver *saver;
    Loader *loader;
    Console console;
    Alarm alarm;

    LoadRequest *start; // Of host_start, until it is done.
    StartState start_state;
    bool has_worked;       // It has ticked, or run a phase or a command.
    bool last_load_failed; // The program's latest load, watch or attach failed.

    Text answer; // Of rh_host_command.
    rh_error error;
    Text error_text;
};

// Does what is ready. With nothing to do, it makes no system call.
void host_poll(rh_host *host);

// Call it after anything that may have changed the worlds or the plugins.
void host_settle(rh_host *host);

#endif
