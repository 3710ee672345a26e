// What some files held at one time: a stamp and a hash of the contents for each path.
#ifndef OS_FILE_SET_H
#define OS_FILE_SET_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "os/stamp.h"

enum {
    HASH_ABSENT = 0,
    HASH_UNREADABLE = 1,
    MAX_HASHED_FILE = 1 << 30, // Bytes. A larger file counts as unreadable.
};

typedef struct FileState {
    const char *path;
    FileStamp stamp;
    uint64_t hash;
    bool being_written; // `stamp` and `hash` are then from before.
} FileState;

// A zeroed FileSet is empty. Once an allocation fails, `failed` stays set.
typedef struct FileSet {
    ARRAY(FileState) list;
    StringMap places;
    bool failed;
    Arena arena;
} FileSet;

// The file as it is now. It is read only if `earlier`, which may be NULL, might be out of date.
FileState file_state_take(const char *path, const FileState *earlier);
// The hash that the file had when it held only its first `size` bytes.
uint64_t file_hash_start(const char *path, uint64_t size);

// NULL if the set lacks the path. Good until the next addition.
const FileState *file_set_find(const FileSet *set, const char *path);
// These copy the states with their paths, but leave a path that the set has already as it is.
void file_set_add(FileSet *set, FileState state);
void file_set_add_all(FileSet *set, const FileSet *more);
void file_set_free(FileSet *set);

#endif
