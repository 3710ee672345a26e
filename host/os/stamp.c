#include "os/stamp.h"

#include "os/clock.h"

#include <string.h>
#include <sys/stat.h>

// The kernel's step is at most 10 ms, and FAT's is 2 s.
#define FINE_STEP (20 * MILLISECOND)
#define COARSE_STEP (2 * SECOND)

FileStamp stamp_take(const char *path)
{
    int64_t now = stamp_clock();
    struct stat status;
    if (stat(path, &status) != 0)
        return (FileStamp){0};
    int64_t changed = status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec;
    int64_t step = status.st_ctim.tv_nsec ? FINE_STEP : COARSE_STEP;
    return (FileStamp){
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = (uint64_t)status.st_size,
        .changed = changed,
        .mode = status.st_mode,
        .doubtful = changed > now - step,
    };
}

bool stamp_equal(const FileStamp *a, const FileStamp *b)
{
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           a->changed == b->changed && a->mode == b->mode;
}

bool stamp_vouches(const FileStamp *then, const FileStamp *now)
{
    return !then->doubtful && stamp_equal(then, now);
}

bool stamp_may_be_after(const FileStamp *stamp, int64_t time)
{
    return stamp->changed >= time - (stamp->changed % SECOND ? 0 : COARSE_STEP);
}

int64_t stamp_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

bool same_file(const char *a, const char *b)
{
    if (strcmp(a, b) == 0)
        return true;
    FileStamp first = stamp_take(a);
    FileStamp second = stamp_take(b);
    return first.mode && second.mode && first.device == second.device &&
           first.inode == second.inode;
}
