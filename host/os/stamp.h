// What stat says of a file, as a way to tell that it has not changed without reading it.
#ifndef OS_STAMP_H
#define OS_STAMP_H

#include <stdbool.h>
#include <stdint.h>

// All zero for a path that leads nowhere.
typedef struct FileStamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t changed; // Nanoseconds, as stamp_clock counts them. No program can set it back.
    uint32_t mode;
    // File times move in steps, and the file is so fresh that a write might leave this one as it
    // is.
    bool doubtful;
} FileStamp;

// Follows symbolic links.
FileStamp stamp_take(const char *path);

bool stamp_equal(const FileStamp *a, const FileStamp *b);

// Whether the bytes that were read after `then` was taken are certainly still the file's.
bool stamp_vouches(const FileStamp *then, const FileStamp *now);

// Whether the file may have been changed at or after that stamp_clock.
bool stamp_may_be_after(const FileStamp *stamp, int64_t time);

// A file that is changed from now on gets at least this time.
int64_t stamp_clock(void);

// Whether the paths are equal, or lead to one file.
bool same_file(const char *a, const char *b);

#endif
