// A save's place on disk: its lock, its replacement, and the files that are kept beside it.
//
// Beside FILE are FILE.prev, the save before it; FILE.before-N, the world before the Nth latest
// load; and FILE.kept-N, which nothing overwrites. The lock and the temporary files are hidden.
// FILE is a whole save at every instant.
#ifndef PERSIST_SAVE_FILE_H
#define PERSIST_SAVE_FILE_H

#include "persist/snapshot.h"

#include <limits.h>
#include <sys/stat.h>

enum {
    MAX_BEFORE_LOAD_FILES = 5
};

typedef struct SaveFile {
    char path[PATH_MAX]; // As save_file_resolve gives it.
    int lock;
    struct stat trusted; // Of the file as this host last read or wrote it. Zero if it has not.
} SaveFile;

// The absolute path of the file that `path` leads to, which need not exist. Its folder must.
bool save_file_resolve(const char *path, char resolved[PATH_MAX], Diag *diag);

// Locks a resolved path until save_file_unlock or the end of the process, and removes what a killed
// host left half written. RH_ERROR_TAKEN if another host has it, in this process or another. It
// also refuses a file that is a mount point, since that cannot be replaced.
bool save_file_lock(SaveFile *file, const char *path, Diag *diag);
void save_file_unlock(SaveFile *file);

// Locks the file again if its lock has been removed, as it is with its folder. RH_ERROR_TAKEN if
// another host has taken the file meanwhile. *was_lost says whether there was anything to do.
bool save_file_relock(SaveFile *file, bool *was_lost, Diag *diag);

// Checks that the file may be replaced: it is absent, or trusted, or else a whole save of a known
// format. RH_ERROR_BAD_SAVE if it is none of these.
bool save_file_check(const SaveFile *file, Diag *diag);

// Whether the file is absent, or as this host last read or wrote it.
bool save_file_is_ours(const SaveFile *file);

// Replaces the file, durably, and keeps the one before. A failure harms no earlier save.
bool save_file_replace(SaveFile *file, Snapshot *snapshot, uint64_t *size, Diag *diag);

// Copies an open file, durably, to the first FILE.kept-N that is free, and gives that name.
bool save_file_keep(const SaveFile *file, int descriptor, char kept[PATH_MAX], Diag *diag);
// Writes a snapshot there.
bool save_file_keep_snapshot(const SaveFile *file,
                             Snapshot *snapshot,
                             char kept[PATH_MAX],
                             Diag *diag);
// Writes a snapshot as FILE.before-1, moves the older ones up, and gives that name.
bool save_file_keep_before(const SaveFile *file,
                           Snapshot *snapshot,
                           char kept[PATH_MAX],
                           Diag *diag);
// Gives the file itself the name of a kept one.
bool save_file_set_aside(const SaveFile *file, char kept[PATH_MAX], Diag *diag);
// Whether the path is that of a kept file.
bool save_file_is_kept(const char *path);

// Whether there is a save before the one at `path`, and its name.
bool save_file_find_previous(const char *path, char previous[PATH_MAX]);

#endif
