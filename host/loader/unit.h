// One recipe, and how far its latest contents have come on their way to running.
#ifndef LOADER_UNIT_H
#define LOADER_UNIT_H

#include "base/limits.h"
#include "loader/job.h"
#include "loader/tracker.h"

typedef enum UnitState {
    UNIT_IDLE,
    UNIT_PREPARING, // A job is making its build, or will.
    UNIT_READY,     // From here on it has a candidate.
    UNIT_TRYING,    // A job is trying the candidate, or will.
    UNIT_WAITING,   // It was refused, and is planned again when the plugin set changes.
    UNIT_HELD,      // Another of its group failed, and it waits for that one's next build.
} UnitState;

typedef enum Choice {
    CHOICE_NO,
    CHOICE_MAYBE,
    CHOICE_YES,
} Choice;

typedef struct Input {
    TrackedFile *file;
    uint64_t tried; // Its hash in the last attempt.
} Input;

typedef struct Unit {
    Recipe recipe;
    uint64_t recipe_hash;
    uint64_t recipe_round;          // When it was last given one.
    uint64_t tried_recipe;          // Zero if it should be tried whatever its inputs hold.
    ARRAY(Input) inputs;            // The origin is the first.
    TrackedFiles data;              // The data files of its last build.
    char name[MAX_PLUGIN_NAME + 1]; // That its last build declared, or empty.
    Arena arena;

    bool watched;     // A watched path leads to it now.
    int64_t found_at; // When that was last so, or zero.
    bool requested;   // It is part of the request that is being served.
    bool named;       // That request names the file itself.

    UnitState state;
    Job *job;
    uint64_t job_recipe;
    uint64_t job_round; // The last before the job began.
    bool ripe;          // The job was done before this round began.
    uint32_t restarts;  // Of a requested unit's job, because its inputs changed.

    Build *candidate;
    uint64_t group;    // Units that share the number are loaded together.
    bool optional;     // If it fails, its group goes on without it.
    bool spoils;       // It has failed, and its group waits for it.
    bool planned;      // It is in a set that the plan accepts.
    bool tested;       // It has passed the trial.
    bool told;         // Its refusal has been reported.
    uint64_t replaces; // The id of its running namesake when it began to wait, or zero.
    Choice choice;     // For the set that is being planned.
    bool wanted;       // That plan names it as a partner.

    bool failed; // In its last attempt.
    // What the file held when it was last reported as incomplete. Zero if it was not.
    uint64_t incomplete_size;
    uint64_t incomplete_hash;
    char origin[];
} Unit;

// It has no recipe yet.
Unit *unit_create(const char *origin);
void unit_free(Unit *unit);

// These are false if out of memory. Call them during a round.
bool unit_set_recipe(Unit *unit, const Recipe *recipe, Tracker *tracker);
// Takes the inputs that its job's compiler found. With `keep`, the earlier ones stay too.
bool unit_adopt_inputs(Unit *unit, bool keep, Tracker *tracker);
bool unit_adopt_build(Unit *unit, Build *build, Tracker *tracker);

// NULL if out of memory.
TrackedFile *track_data_file(Tracker *tracker, const Build *build, uint32_t index);

// It is on its way, and needs nobody's help.
bool unit_is_under_way(const Unit *unit);
bool unit_is_parked(const Unit *unit);
bool unit_is_ready_in(const Unit *unit, uint64_t group);

// Whether it differs from what was last tried.
bool unit_is_new(const Unit *unit);
void unit_mark_tried(Unit *unit);
// Whether its job may have read something other than what the files hold now.
bool unit_job_is_stale(const Unit *unit);
// If so, cancels the job, so that another takes its place.
void unit_cancel_if_stale(Unit *unit);
bool unit_is_being_written(const Unit *unit);

// Cancels its job and drops its candidate.
void unit_make_idle(Unit *unit);

#endif
