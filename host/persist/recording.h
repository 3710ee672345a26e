// A recording: a save, the builds that ran on it, and the inputs that followed.
// docs/recording-format.md gives every byte, and format 1 never changes.
#ifndef PERSIST_RECORDING_H
#define PERSIST_RECORDING_H

#include "persist/snapshot.h"

enum {
    RECORDING_FORMAT = 1
};

extern const ContainerFormat recording_container;

// Of the host that was recorded.
typedef struct RecordedSettings {
    float dt;
    uint32_t policy; // An rh_layout_policy.
    uint32_t probation;
    uint32_t budget_ms;
    uint32_t draws; // Whether a tick includes the drawing phase.
} RecordedSettings;

typedef enum LoggedKind {
    // These come between ticks.
    LOGGED_HASH = 1,
    LOGGED_COMMAND,
    LOGGED_LOAD, // An empty one says that the load before it failed.
    LOGGED_DATA,
    LOGGED_PHASE,
    // These come at the start of their tick.
    LOGGED_TASK,
    LOGGED_EVENT,
    LOGGED_KINDS,
} LoggedKind;

typedef struct LoggedInput {
    LoggedKind kind;
    uint64_t tick; // That is running or ran last.
    Bytes payload;
} LoggedInput;

// Adds the head of an entry, and gives its place. Add the payload, and then end it.
size_t logged_input_begin(Text *log, LoggedKind kind, uint64_t tick);
void logged_input_end(Text *log, size_t place);
// False at the end, or if what is left is no whole entry.
bool logged_input_take(ByteReader *log, LoggedInput *input);

// What a recording has beside its save.
typedef struct RecordingParts {
    uint64_t from; // The save's tick.
    uint64_t to;
    RecordedSettings settings;
    Bytes plugins; // That ran on the save; see rewind/saved_plugins.h.
    Bytes loads;   // The builds that inputs load, in the same form.
    Bytes inputs;
} RecordingParts;

// Fails with errno set.
bool recording_write(int descriptor, const RecordingParts *parts, Snapshot *save, uint64_t *size);

typedef struct Recording {
    RecordingParts parts; // They point into the file.
    Text file;
    const char *path; // Borrowed.
} Recording;

// Whether the file starts as a recording does, be it whole, damaged or of a newer format.
bool file_is_recording(const char *path);

// Checks all but the save and the builds. A failure names the file. Free it either way.
bool recording_read(Recording *recording, const char *path, Diag *diag);
void recording_free(Recording *recording);

// A new State from its save.
State *recording_open_state(const Recording *recording, bool checked, Diag *diag);

#endif
