// The loader's state, which belongs to the host's thread, and the steps of a load in their order:
//
//   scanner.c   on a thread of its own, reports which plugins there are and what their files hold
//   watcher.c   compares that with what was last built, and marks the units to build again
//   builder.c   starts a job (job.c) for each, and takes the build that it made
//   group.c     once all of a group are built: checks them, has them tried, and loads them
//   choice.c    asks the plan which builds can load together
//   request.c   puts what a caller asked for in one group, and answers the caller
#ifndef LOADER_PARTS_H
#define LOADER_PARTS_H

#include "base/limits.h"
#include "loader/job.h"
#include "loader/loader.h"
#include "loader/scanner.h"

typedef enum UnitState {
    UNIT_IDLE,     // There is nothing to do until its files change.
    UNIT_FAILED,   // Likewise, but the last attempt failed.
    UNIT_BUILDING, // A job is making its build, or will.
    // From here on it has a candidate.
    UNIT_BUILT,
    UNIT_TRYING,  // A job is loading the candidate in another process, or will.
    UNIT_TRIED,   // That went well.
    UNIT_REFUSED, // The plan refused the candidate, and the log has said so.
} UnitState;

typedef struct Group Group;

// One plugin's files, and how far their latest contents have come on the way to running.
typedef struct Unit {
    UnitState state;
    Job *job;
    Build *candidate;
    char name[MAX_PLUGIN_NAME + 1]; // That its last build declared, or empty.

    const Found *found; // In the latest scan. NULL if its origin has vanished.
    int64_t watched_at; // When a watched path last led to it, or zero.

    // The last attempt.
    uint64_t scan_number; // Of the scan that it started from.
    uint64_t recipe_hash; // Zero if the next should be made whatever the files hold.
    FileSet inputs;
    FileSet data_files;
    FileState half_written; // See Job.
    bool has_failed; // It or an earlier one failed or was refused, and none has gone well since.

    Group *group;      // A failed unit stays in its group only to hold it back.
    bool optional;     // If it fails, the group goes on without it.
    uint64_t replaces; // The id of its running namesake when the group began to wait, or zero.
    char origin[];
} Unit;

typedef ARRAY(Unit *) Units;

typedef enum GroupState {
    GROUP_BUILDING, // It is planned once all its members are built.
    GROUP_TRYING,   // The plan accepts `chosen`, which load once all have passed their trials.
    // In these three it waits, and other groups may take its builds as partners.
    GROUP_EXPECTING, // The plan refuses it, but a build that may cure that is on its way.
    GROUP_REFUSED,   // It is planned again when the plugin set changes.
    GROUP_HELD,      // A member has failed. The rest wait for that one's next build.
    GROUP_DONE,
} GroupState;

// Units that load together: those that one change set off, or those of one request.
struct Group {
    GroupState state;
    Units members;
    Units chosen;
    LoadRequest *request; // Or NULL.
};

typedef enum RequestState {
    REQUEST_QUEUED,
    REQUEST_SEARCHING, // It waits for a scan of its paths.
    REQUEST_LOADING,
    REQUEST_DONE,
} RequestState;

struct LoadRequest {
    RequestState state;
    Strings paths;
    unsigned how;
    bool abandoned;
    bool resumes;             // See loader_resume.
    ARRAY(uint64_t) kept_out; // Ids of builds.
    Group *group;
    uint32_t restarts_left; // So that it is answered even if its files never stop changing.
    uint32_t loaded_count;
    uint32_t failed_count;
    json_t *report;
    Diag failure; // The first.
};

typedef enum ScanState {
    SCAN_CURRENT,
    SCAN_NEEDED, // The scanner's query is out of date.
    SCAN_AWAITED,
} ScanState;

struct Loader {
    PluginSet *plugin_set;
    uint64_t changes_seen; // The plugin set's count.
    JobContext context;
    ARRAY(Job *) jobs; // Also those that are cancelled and have yet to end.
    uint32_t job_limit;
    ARRAY(Build *) builds; // All that jobs made, so that the last release is never the host's.

    Scanner *scanner; // NULL until the first request.
    Strings watched;
    Scan *scan; // The latest, or NULL.
    uint64_t scan_number;
    ScanState scan_state; // Builds and loads start only while the scan is current.

    Units units; // In the order of their discovery.
    StringMap by_origin;
    ARRAY(Group *) groups;
    ARRAY(LoadRequest *) requests; // Oldest first.
    LoadRequest *request;          // The one that is being served, or NULL.

    bool poll_files;
    bool said_no_trial;
};

// ---- unit.c ----

// Finds or makes it. NULL if out of memory.
Unit *unit_for(Loader *loader, const char *origin);
void unit_remove(Loader *loader, uint32_t index);
// The request that it is part of, or NULL.
LoadRequest *unit_request(const Unit *unit);
// The loaded plugin that has its name, or NULL.
const Plugin *unit_running(const Loader *loader, const Unit *unit);
// Cancels its job, if that has not ended.
void unit_drop_job(Unit *unit);
// Drops what it has, and has its build made again.
void unit_rebuild(Unit *unit);
// These end its attempt: with nothing wrong; with a failure that is in the log already; and with a
// failure that is not, which may have a compiler's text as `details`.
void unit_rest(Unit *unit);
void unit_give_up(Unit *unit, const Diag *diag);
void unit_fail(Loader *loader, Unit *unit, Diag *diag, const char *details);
void unit_fail_for_memory(Loader *loader, Unit *unit);
// Logs a failure and adds it to the history. `unit` may be NULL.
void loader_report_failure(Loader *loader, const Unit *unit, Diag *diag, const char *details);
// Logs any news, of which a very long one only the start, and adds all of it to the history.
void loader_report(Loader *loader, const Unit *unit, HistoryKind kind, const char *message);
// Adds a compiler's text below a heading.
void add_indented(Text *text, const char *lines);

// ---- watcher.c ----

// Tells the scanner what to look at from now on.
void watcher_ask_for_scan(Loader *loader);
void watcher_take_scan(Loader *loader, Scan *scan);
uint64_t hash_recipe(const Recipe *recipe);

// ---- builder.c ----

void builder_start_jobs(Loader *loader);
void builder_take_results(Loader *loader);
// Lets go of the jobs that are over, and of the builds that nothing else holds.
void builder_tidy(Loader *loader);

// ---- group.c ----

// NULL if out of memory.
Group *group_create(Loader *loader);
void group_free(Group *group);
// Moves the unit out of the group that it is in, if any. False, with no change, if out of memory.
bool group_add(Group *group, Unit *unit);
void group_leave(Unit *unit);
// Has it planned afresh.
void group_reopen(Group *group);
// Ends the attempts of all its members.
void group_dissolve(Group *group);
bool group_is_waiting(const Group *group);
void groups_note_plugin_change(Loader *loader);
// Takes each group as far as it can go, but stops after a load.
void groups_advance(Loader *loader);

// ---- choice.c ----

// Fills group->chosen, and gives GROUP_TRYING. Or else gives the state in which the group waits,
// having reported the refusal if that is due.
GroupState choose_builds(Loader *loader, Group *group);
// The units' candidates, to free. NULL if out of memory.
Build **candidates_of(const Units *units);

// ---- request.c ----

// Call it with the first scan of the request's paths. False if the request has failed as a whole.
bool load_request_gather_units(Loader *loader, const Scan *scan);
// Answers the request if it is over, and begins the next.
void load_requests_advance(Loader *loader);
void load_request_note_failure(LoadRequest *request, const Diag *diag);
void load_request_free(Loader *loader, LoadRequest *request);

#endif
