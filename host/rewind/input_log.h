// The one door for inputs: all that reaches a world from outside a tick is told to one of these
// before it takes effect, and goes on to the store. So the log outlives a crash that the input
// causes. docs/recording-format.md gives the entries.
//
// What cannot be logged is a gap. The log then goes on from the next checkpoint.
#ifndef REWIND_INPUT_LOG_H
#define REWIND_INPUT_LOG_H

#include "checkpoints/store_client.h"
#include "plugins/plugin_set.h"
#include "schedule/mailbox.h"

typedef struct InputLog {
    StoreClient *store;
    const Schedule *schedule;
    bool is_on;
    Text entries;    // That are being made.
    bool is_in_load; // The latest entry is a load that has yet to end.
} InputLog;

void input_log_command(InputLog *log, const World *world, Bytes line);
void input_log_phase(InputLog *log, rh_phase phase);
// The tasks and events that a tick is about to run.
void input_log_tasks(InputLog *log, const Task *first);
// The builds are the incoming ones of the last checkpoint.
void input_log_load(InputLog *log, const PluginList *incoming);
// Call it after each change of the plugins.
void input_log_end_load(InputLog *log, bool succeeded);
void input_log_data(InputLog *log, const Plugin *plugin);

// The log holds all up to that tick. `parent` is the checkpoint whose past stays the world's, or 0.
void input_log_gap(InputLog *log, uint64_t last_tick, uint64_t parent);

#endif
