// The JSON files that a plugin declares, read into its structs.
#ifndef PLUGINS_DATA_FILES_H
#define PLUGINS_DATA_FILES_H

#include "base/array.h"
#include "base/bytes.h"
#include "base/log.h"
#include "plan/declaration.h"

enum {
    MAX_DATA_FILE = 16 * 1024 * 1024
};

#define LAST_GOOD_PREFABS "the last good templates stay, but the next start would fail"

typedef struct DataFile {
    const DataDecl *decl;
    Heap *heap; // Holds the value's texts and lists.
    char *path;
    void *value;      // Its address never changes.
    bool is_recorded; // In a stand-in: `candidate` is to be used in place of the file.
    Text good;        // The text that the value came from.
    uint64_t seen;    // A hash of what was last found there, good or bad.

    // A file of prefabs has no value; see prefab_files.h.
    Text candidate; // Its newest text, unless that is `good`.
    bool has_candidate;
    bool is_chosen;
} DataFile;

// The text of a data file, kept apart from its plugin.
typedef struct DataText {
    const char *plugin;
    const char *name;
    Bytes text;
    bool is_recorded; // It is used in place of the file, and not only if that is bad.
} DataText;

typedef ARRAY(DataText) DataTexts;

typedef enum DataChange {
    DATA_SAME,
    DATA_TAKEN,
    DATA_CANDIDATE, // A file of prefabs has a new candidate.
    DATA_BAD,       // The value stays as it was, and `diag` says why.
} DataChange;

// If the file is bad, the last good text of `earlier`, which may be NULL, stands in with a warning.
// Free it either way.
bool data_file_open(DataFile *file,
                    const DataDecl *decl,
                    Heap *heap,
                    const char *folder,
                    const DataFile *earlier,
                    const Log *log,
                    Diag *diag);
DataChange data_file_refresh(DataFile *file, Diag *diag);
// Takes a recorded text as if the file had it.
DataChange data_file_take(DataFile *file, Bytes bytes, Diag *diag);
void data_file_free(DataFile *file);

#endif
