// One target for each parser. libFuzzer drives them in main.c, and seeded mutations in replay.c.
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/array.h"
#include "runtime/runtime.h"

#include <limits.h>

typedef ARRAY(Text) Seeds;

typedef struct Target {
    const char *name;
    // Takes any bytes, and tells whether the parser accepted them. Aborts if a promise is broken.
    bool (*run)(const char *bytes, size_t size);
    // Adds inputs that it accepts.
    void (*add_seeds)(Seeds *seeds);
} Target;

extern const Target manifest_target, baseline_target, save_target, scene_target, console_target,
    query_target, prefabs_target, recording_target, compile_target;

// NULL if there is none.
const Target *target_named(const char *name);

// Takes the text.
void seeds_add(Seeds *seeds, Text text);
void seeds_add_file(Seeds *seeds, const char *path);
void seeds_add_json(Seeds *seeds, const json_t *json);
// Each part of the file up to the separator is a seed.
void seeds_add_parts(Seeds *seeds, const char *path, const char *separator);
void seeds_free(Seeds *seeds);

#define SEEDS SOURCE_DIR "/tests/fuzz/seeds/"

_Noreturn void requirement_failed(const char *file, int line, const char *what, const char *detail);
#define require_with(condition, detail) \
    ((condition) ? (void)0 : requirement_failed(__FILE__, __LINE__, #condition, detail))
#define require(condition) require_with(condition, "")

// A refusal has a cause, and no input is a reason to run out of memory.
void require_explained(const Diag *diag);

// A layout in JSON carries its hash, which no mutation would get right. This parses a copy of the
// input, and again with each hash that the parser asks for, so as to reach the checks behind it.
typedef bool Parse(char *bytes, size_t size, Diag *diag);
bool parse_mending_hashes(Parse *parse, const char *bytes, size_t size);

// A new, empty folder. Remove it, and free the name.
char *folder_make(void);
// A file with these bytes, which has that path until the descriptor is closed.
int memory_file(const char *bytes, size_t size, char path[PATH_MAX]);

// ---- console.c ----

typedef enum Reach {
    REACH_WORLDS,
    REACH_FOLDER,  // It may use files, but only in the folder that relative paths start from.
    REACH_OUTSIDE, // It might leave that folder or start a compiler, and so is never run.
} Reach;

// What a console line could touch.
Reach reach_of(const char *line, size_t length);

// ---- worlds.c ----

// A log for hosts.
void require_printable(void *user, rh_log_level level, const char *message);

// A host with no plugin, which migrates changed layouts.
rh_host *empty_host(void);
// The same, but it takes checkpoints and logs its inputs.
rh_host *recording_host(void);
// One with zoo.c attached, whose load hook makes a few entities.
rh_host *zoo_host(void);

// Runs the line, which must succeed.
void require_command(rh_host *host, const char *line);
// Gives a host of the zoo something for every section of a save, and every kind of logged input.
void make_busy(rh_host *host);

// Adds the bytes of a save.
void save_to_text(State *state, Text *bytes);

// The worlds are equal after a save and after a dump, and saving again gives the same bytes.
void require_worlds_survive(State *state);

extern const rh_manifest rh_plugin;

#endif
