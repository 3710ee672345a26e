// The state of the loader's thread, and the steps that its parts share:
//
//   requests.c  turns a request into units, and answers it
//   watcher.c   finds units, and restarts those whose files change
//   outcomes.c  starts jobs, and takes their results
//   groups.c    decides which builds load together, and loads them
#ifndef LOADER_PIPELINE_H
#define LOADER_PIPELINE_H

#include "loader/rendezvous.h"
#include "loader/unit.h"

typedef struct Note {
    rh_log_level level;
    char *text;
} Note;

typedef struct Pipeline {
    Rendezvous *rendezvous;
    Workshop workshop;
    uint32_t job_limit; // For compiling, and again for the quick jobs.
    bool poll_files;

    ARRAY(Unit *) units; // In the order of their discovery.
    StringMap by_origin;
    ARRAY(Build *) builds; // Room for a candidate from each unit.
    uint64_t last_group;

    Census *census; // NULL until something has loaded.
    bool plugin_set_changed;

    ARRAY(char *) roots; // The watched paths.
    SourceMemory *memory;
    Tracker tracker;
    bool round_due;
    bool round_complete; // Nothing has failed in this round.

    LoadRequest *request;
    uint32_t roots_before_request;

    ARRAY(Note) notes; // They go with the next errand, which spares waiting for a tick.
    bool said_no_trial;
    bool said_polling;
} Pipeline;

// Kills the jobs, and waits for them.
void pipeline_free(Pipeline *pipeline);

// Has the host's thread log the notes and run the errand, which may be NULL. False at shutdown.
bool pipeline_ask(Pipeline *pipeline, Errand *errand, void *argument);
void pipeline_take_census(Pipeline *pipeline);
// Logs the heading, with the compiler's text below it. That may be empty.
PRINTF(4)
void pipeline_note(Pipeline *pipeline,
                   rh_log_level level,
                   const char *details,
                   const char *format,
                   ...);

// Finds or makes the recipe's unit, and gives it the recipe, unless this round has given it one
// with more sources. NULL if out of memory.
Unit *pipeline_unit(Pipeline *pipeline, const Recipe *recipe);
void pipeline_remove_unit(Pipeline *pipeline, uint32_t index);

// Drops what the unit has, and has its build made again.
void pipeline_restart(Pipeline *pipeline, Unit *unit);
// The unit's group must be planned again, since its members have changed.
void pipeline_replan(Pipeline *pipeline, const Unit *unit);
// The id of the running build that has the unit's name, or zero.
uint64_t pipeline_running_id(const Pipeline *pipeline, const Unit *unit);
// `state` is UNIT_WAITING or UNIT_HELD.
void pipeline_park(Pipeline *pipeline, Unit *unit, UnitState state);
// Ends the unit's attempt, with nothing wrong.
void pipeline_rest(Pipeline *pipeline, Unit *unit);
// Ends it with a failure that is known already.
void pipeline_give_up(Pipeline *pipeline, Unit *unit, const Diag *diag);
// Ends it with a failure, which this logs and adds to the history. With a NULL unit, the failure is
// the request's own. `details` may be empty.
void pipeline_fail(Pipeline *pipeline, Unit *unit, Diag *diag, const char *details);

// Counts a failure against the request.
void request_note_failure(LoadRequest *request, const Diag *diag);

#endif
