// What a supervisor and its host say to each other. Both are the same program, so structs pass as
// they are. The supervisor checks all that it hears, since a plugin may have spoilt the host.
#ifndef SUPERVISOR_PROTOCOL_H
#define SUPERVISOR_PROTOCOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// A host is started as `rehull supervised-run SOCKET ARGUMENT...`, with the arguments of `run`.
#define HOST_VERB "supervised-run"

typedef enum LinkKind {
    // To a new host, which reads up to ORDERS before it does anything else.
    LINK_PULSE = 1, // The descriptor of the Pulse.
    LINK_STORE,     // The descriptor of its connection to the checkpoint store.
    LINK_LOG,       // The descriptor to write the log to, if that is not standard error.
    LINK_ORDERS,    // Orders.

    // To the host.
    LINK_GO,          // The answer to READY, unless that is STOP.
    LINK_COMMAND,     // A number above the last, and the folder, a NUL and the line.
    LINK_CLIENT_GONE, // The number of a command.
    LINK_STOP,
    LINK_RESTART,

    // Both ways: from a host as they happen, and to the next one before its ORDERS.
    LINK_HISTORY, // A HistoryEvent.
    LINK_BUILD,   // The id of a build that has run. The next host does not load it unasked.
    // These name a kept descriptor as its plugin, a NUL and its name.
    LINK_KEEP_FD,  // With the descriptor.
    LINK_WATCH_FD, // Then a NUL and the callback. The number is the events.
    LINK_CLOSE_FD,

    // To the supervisor.
    LINK_READY,
    LINK_ANSWER,          // The number of a command, and its answer.
    LINK_CUT_SHORT,       // The same: see Job.
    LINK_PAUSED,          // One or zero.
    LINK_HANDED_OVER,     // The answer to RESTART: its checkpoint is stored. The ticks left.
    LINK_RESTART_REFUSED, // The other answer: an error's code and message.
    LINK_ENDING,          // The run is over. An Ending.
} LinkKind;

typedef enum RunEnding {
    RUN_SAVED,
    RUN_SAVE_FAILED,
    RUN_NOT_STARTED, // It failed or was stopped while it started. It has reported any failure.
} RunEnding;

typedef struct Orders {
    uint64_t checkpoint; // To resume from. Zero: start as the command line says.
    uint64_t ticks_left;
    uint32_t restarts;
    bool without_builds;
    bool paused;
} Orders;

typedef enum Activity {
    ACTIVITY_STARTING,
    ACTIVITY_IDLE,
    ACTIVITY_TICK,
    ACTIVITY_POLL, // Loads, checkpoints and whatever else the host does between ticks.
    ACTIVITY_COMMAND,
    ACTIVITY_SAVING, // It waits for the final save, which may take any time.
    ACTIVITY_ENDING,
    ACTIVITIES,
} Activity;

// In memory that both processes share, so that it costs a tick no system call, and is exact after a
// death.
typedef struct Pulse {
    _Atomic uint64_t steps; // Rises whenever `activity` is set.
    _Atomic uint32_t activity;
    _Atomic uint64_t tick;
    _Atomic uint64_t last_command;   // The number of the latest that was begun.
    _Atomic int64_t supervisor_time; // When the supervisor was last awake, by clock_now.
    _Atomic uint64_t closed;         // How many LINK_CLOSE_FD the supervisor has carried out.
} Pulse;

#endif
