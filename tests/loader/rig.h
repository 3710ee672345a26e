// A host with a loader of the test's own, for tests that have entered a scratch folder.
#ifndef LOADER_RIG_H
#define LOADER_RIG_H

#include "loader/loader.h"
#include "support/host.h"
#include "support/live.h"

typedef struct Rig {
    TestHost *host;
    PluginSet *plugin_set;
    Loader *loader;
    Diag diag; // Of the last request that failed.
} Rig;

Rig *rig_create(void);
Rig *rig_create_with(LoaderOptions options);
void rig_destroy(Rig *rig);

bool rig_request(Rig *rig, unsigned how, const char *const *paths);
#define rig_load(rig, ...) rig_request(rig, 0, WORDS(__VA_ARGS__))
// As `rehull run` starts.
#define rig_start(rig, ...) rig_request(rig, LOAD_WATCH | LOAD_WHAT_CAN, WORDS(__VA_ARGS__))
// A rig that has started with these paths, all of which must load.
Rig *rig_watching_paths(const char *const *paths);
#define rig_watching(...) rig_watching_paths(WORDS(__VA_ARGS__))

const char *rig_log(const Rig *rig);
// How often the log has the text. With a newline first, it matches the start of a message.
int rig_said(const Rig *rig, const char *text);
// The N of a plugin of version 1.0.N, or zero if it is not loaded.
int rig_version(const Rig *rig, const char *name);
// The history's latest event.
json_t *rig_last_event(const Rig *rig);

// Waits for work and does it. False once the deadline has passed.
bool rig_step(Rig *rig, int64_t deadline);
#define rig_await(rig, condition)                            \
    for (int64_t deadline_ = live_deadline(); !(condition);) \
    cr_assert(rig_step(rig, deadline_), "gave up on %s after:\n%s", #condition, rig_log(rig))
#define rig_await_version(rig, name, version) rig_await(rig, rig_version(rig, name) == (version))

// Returns once the loader has seen the files as they are, and has nothing left to do but, perhaps,
// to report a file that looks half-written.
void rig_settle(Rig *rig);

// The source of a plugin of version 1.0.N.
const char *rig_source(const char *name, int version, const char *rest);
// Compiles that elsewhere, and gives the shared object's path.
const char *rig_compile(const char *name, int version, const char *rest);
// A copy of such a file with another version, from 1 to 9, made without a compiler.
const char *rig_reversion(const char *file, int version);
// Puts a copy in place with one rename.
void rig_place(const char *file, const char *path);

// Has $CC note each compilation in a file, and then wait while a file named "stall" exists. Call it
// before making the rig.
void rig_spy_on_compiler(void);
int rig_compilations(void);

#endif
