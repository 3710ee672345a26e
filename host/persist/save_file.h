// A save's place on disk: its lock, its replacement, and the files that are kept beside it.
//
// Beside FILE are FILE.prev, the save before it, and FILE.kept-N, which nothing overwrites. The
// lock and the temporary files are hidden. FILE is a whole save at every instant.
#ifndef PERSIST_SAVE_FILE_H
#define PERSIST_SAVE_FILE_H

#include "persist/container.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct SaveFile {
    char path[PATH_MAX]; // As save_file_resolve gives it.
    int lock;
    struct stat trusted; // Of the file as this host last read or wrote it. Zero if it has not.
} SaveFile;

// The absolute path of the file that `path` leads to, which need not exist. Its folder must.
bool save_file_resolve(const char *path, char resolved[PATH_MAX], Diag *diag);

// Locks a resolved path until save_file_unlock or the end of the process, and removes what a killed
// host left half written. RH_ERROR_TAKEN if another host has it, in this process or another.
bool save_file_lock(SaveFile *file, const char *path, Diag *diag);
void save_file_unlock(SaveFile *file);

// Checks that the file may be replaced: it is absent, or trusted, or else a whole save of a known
// format. RH_ERROR_BAD_SAVE if it is none of these.
bool save_file_check(const SaveFile *file, Diag *diag);

// Replaces the file, durably, and keeps the one before. A failure harms no earlier save.
bool save_file_replace(SaveFile *file, const Bytes *sections, uint64_t *size, Diag *diag);

// Copies an open file, durably, to the first FILE.kept-N that is free, and gives that name.
bool save_file_keep(const SaveFile *file, int descriptor, char kept[PATH_MAX], Diag *diag);
// Gives the file itself that name.
bool save_file_set_aside(const SaveFile *file, char kept[PATH_MAX], Diag *diag);
// Whether the path is that of a kept file.
bool save_file_is_kept(const char *path);

// Whether there is a save before the one at `path`, and its name.
bool save_file_find_previous(const char *path, char previous[PATH_MAX]);

#endif
