// Whole files and paths.
#ifndef OS_FILES_H
#define OS_FILES_H

#include "base/diag.h"
#include "base/text.h"

// Adds a regular file's bytes to `contents`. One of more than `limit` bytes is refused unread, with
// RH_ERROR_LIMIT; so is anything that is not a regular file, with RH_ERROR_IO.
bool file_read(const char *path, size_t limit, Text *contents, Diag *diag);

// Writes all the bytes, or fails with errno set.
bool file_write_all(int descriptor, const void *bytes, size_t size);

// Makes or replaces a regular file, following links. A failure leaves what was there.
bool file_replace(const char *path, const void *bytes, size_t size, Diag *diag);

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
