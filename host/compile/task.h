// The state of one compiler_build, which its parts share:
//
//   compiler.c  gathers the flags, has the objects made, and links them
//   object.c    makes one source's object, or takes it from the cache
//   includes.c  knows where a compiler looks for headers
#ifndef COMPILE_TASK_H
#define COMPILE_TASK_H

#include "compile/cache.h"
#include "compile/compiler.h"
#include "compile/toolchain.h"

#include <limits.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    SCRATCH_PATH_SIZE = PATH_MAX + 32
};

struct Compiler {
    Toolchain toolchain;
    Cache *cache;
    char *sdk_folder; // Or NULL.
    Strings flags;
    sem_t slots; // One for each compiler that may run.
    uint32_t slot_count;
};

// The making of one object.
typedef struct Step {
    Text messages;
    Strings inputs;  // To watch.
    uint64_t digest; // Of the object and all that it was made from, or zero if that is not known.
    bool succeeded;
    Diag diag;
} Step;

typedef struct Task {
    Compiler *compiler;
    const Recipe *recipe;
    int cancel;
    Tool tools[LANGUAGE_CXX + 1]; // By language, for those that the recipe has.
    Strings folders;              // The sources' folders and their parents.
    Strings flags;                // The user's.
    bool uses_cache;
    char scratch[PATH_MAX];
    Step *steps; // One for each source.
    atomic_uint next_step;

    pthread_mutex_t lock; // Over `seen`.
    FileSet seen;         // Files as they were when this build first looked at them.
} Task;

// Where the step of that number keeps its file with the ending.
void task_scratch_path(const Task *task, uint32_t index, const char *ending, char *path);

// Runs a command once a slot is free. Free result->output either way.
bool task_run(const Task *task, const Strings *command, ProcessResult *result, Diag *diag);

// What came of a command that should make a file.
typedef enum Made {
    MADE_NOTHING,
    MADE_PROBABLY, // The file is there, but the exit status was lost, so it is not to be cached.
    MADE_SURELY,
} Made;

// Runs the command with "-o product". `verb` says what it does.
Made task_make(const Task *task,
               const Strings *command,
               const char *product,
               const char *verb,
               Text *messages,
               Diag *diag);

// Writes the entry's product to the path, and adds its messages. False if it has none, or cannot.
bool task_restore(const CacheEntry *entry, const char *product, Text *messages);

// ---- object.c ----

// Fills task->steps[index], and leaves the object in the scratch folder.
bool object_make(Task *task, uint32_t index);

#endif
