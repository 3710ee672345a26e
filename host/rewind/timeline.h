// When a host takes checkpoints: before each change of its plugins, each second in which anything
// changed, and on request. Call these between ticks, outside any callback or transaction.
#ifndef REWIND_TIMELINE_H
#define REWIND_TIMELINE_H

#include "rewind/input_log.h"
#include "rewind/past.h"

typedef struct CheckpointCosts {
    uint64_t count;
    uint64_t last_copied; // Bytes.
    int64_t last_pause;   // Nanoseconds.
    int64_t longest_pause;
    int64_t total_pause;
} CheckpointCosts;

typedef struct Timeline {
    StoreClient store;
    PluginSet *plugin_set;
    bool is_on;            // If not, only saves and requests take checkpoints.
    bool has_worked;       // The host has ticked, or run a phase or a command.
    bool may_have_changed; // Since the last checkpoint. Whoever may have changed a world sets it.
    int64_t next_periodic;
    Copies *copies; // For builds that come back from checkpoints. NULL until one does.
    CheckpointCosts costs;
    Snapshot snapshot; // These two are kept only for their memory.
    CheckpointBuilds builds;
    Past past;

    InputLog inputs;
    bool has_program;     // One is attached. No replay has its code, so no inputs are logged.
    bool has_gap;         // The log of inputs waits for the next checkpoint.
    bool has_failed;      // The latest checkpoint failed.
    uint64_t last_logged; // The latest checkpoint that the log follows from.
    char *program;        // The rehull program, which runs replays. May be NULL.
    uint32_t replay_jobs;
    int64_t next_job_poll;
} Timeline;

typedef struct TimelineOptions {
    bool is_on;
    const char *program; // Is copied.
    RecordedSettings settings;
} TimelineOptions;

// Takes over the connection to the store, and has the plugin set tell it of loads. Close it either
// way.
bool timeline_open(Timeline *timeline,
                   int socket,
                   PluginSet *plugin_set,
                   TimelineOptions options,
                   Diag *diag);
void timeline_close(Timeline *timeline);

// Takes a checkpoint of everything, and fills in its id and tick. `name` may be NULL. To learn that
// the store has it, call store_client_confirm.
bool timeline_take(Timeline *timeline,
                   CheckpointReason reason,
                   const char *name,
                   CheckpointInfo *info,
                   Diag *diag);

// Takes the periodic checkpoint if it is due.
void timeline_poll(Timeline *timeline, int64_t now);
// When that is, or NEVER.
int64_t timeline_deadline(const Timeline *timeline);

// Call it before each tick and input. After a gap, it takes the checkpoint that the log goes on
// from.
void timeline_close_gap(Timeline *timeline);
// The worlds have changed, or are about to, in a way that the log cannot hold. It holds all up to
// `last_tick`. `parent` is the checkpoint whose past is now the worlds' own, or zero.
void timeline_open_gap(Timeline *timeline, uint64_t last_tick, uint64_t parent);
// For a change that is about to be made, and that leaves the past as it is.
void timeline_note_unlogged_change(Timeline *timeline);
// The first half of that, for a change that may not happen. If it does, call timeline_open_gap.
void timeline_expect_unlogged_change(Timeline *timeline);
// Opens a gap if the clock or a want of memory has stopped a callback since the last call.
void timeline_note_chance_faults(Timeline *timeline);
void timeline_note_program(Timeline *timeline);
// Whether inputs are logged.
bool timeline_check_log(const Timeline *timeline, Diag *diag);

// Finds a checkpoint by its id or its name, as a user typed it.
bool timeline_find(Timeline *timeline, const char *word, CheckpointInfo *info, Diag *diag);
// Whether a checkpoint may be given this name.
bool checkpoint_name_check(const char *name, Diag *diag);

#endif
