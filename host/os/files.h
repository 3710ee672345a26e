// Whole files and paths.
#ifndef OS_FILES_H
#define OS_FILES_H

#include "base/diag.h"
#include "base/text.h"

#include <limits.h>
#include <sys/stat.h>

// For reading. Fails as open does, and never waits for a FIFO's writer.
int file_open(const char *path);

// Opens a regular file for reading, and gives its size. Otherwise -1, with RH_ERROR_IO.
int file_open_regular(const char *path, size_t *size, Diag *diag);

// Adds a regular file's bytes to `contents`. One of more than `limit` bytes is refused unread, with
// RH_ERROR_LIMIT; so is anything that is not a regular file, with RH_ERROR_IO.
bool file_read(const char *path, size_t limit, Text *contents, Diag *diag);

// Writes all the bytes, or fails with errno set.
bool file_write_all(int descriptor, const void *bytes, size_t size);

// These fail with errno set, which is EEXIST if the path is taken, and leave no file of their own.
bool file_create(const char *path, mode_t mode, const void *bytes, size_t size);
// Opens a new file with the permissions of `model`, which may be NULL, and as far as this user may
// its owner.
int file_begin(const char *path, const struct stat *model);
// Closes such a file, which is durable if all was `written`, and removed if not.
bool file_finish(int descriptor, const char *path, bool written);

// Makes or replaces a regular file, following links. A failure leaves what was there.
bool file_replace(const char *path, const void *bytes, size_t size, Diag *diag);
// The same with what `fill` writes, which fails with errno set.
typedef bool FileFiller(void *user, int descriptor);
bool file_replace_by(const char *path, FileFiller *fill, void *user, Diag *diag);

// Removes as much as it can of the folder and all that is in it. Links are not followed.
void folder_remove(const char *folder);

// These fail with errno set.
PRINTF(2) bool path_format(char path[PATH_MAX], const char *format, ...);
// Follows the links that the path ends in. Unlike realpath, also to a file that is yet to be made.
bool path_follow_links(const char *path, char followed[PATH_MAX]);

// The part after the last slash.
const char *path_name(const char *path);

// These give a string to free, or NULL if out of memory.
// The folder that holds the path: "." if it has no slash.
char *path_folder(const char *path);
// `path` itself if it is absolute or `folder` is NULL.
char *path_join(const char *folder, const char *path);
// The path from the root, with no "." or "..". Symbolic links stay, but for those before a "..".
// NULL, with errno set, also if the working directory or the folder before a ".." is gone.
char *path_absolute(const char *path);

#endif
