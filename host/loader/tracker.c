#include "loader/tracker.h"

#include "manifest/manifest.h"
#include "os/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    CHUNK_SIZE = 64 << 10
};

void tracker_free(Tracker *tracker)
{
    for (uint32_t i = 0; i < tracker->files.count; i++)
        free(tracker->files.items[i]);
    array_free(&tracker->files);
    map_free(&tracker->by_path);
    watch_destroy(tracker->watch);
}

uint64_t hash_file_start(const char *path, uint64_t size)
{
    int file = file_open(path);
    if (file < 0)
        return errno == ENOENT ? HASH_ABSENT : HASH_UNREADABLE;
    char bytes[CHUNK_SIZE];
    uint64_t hash = 0;
    ssize_t got = 0;
    while (size && (got = read(file, bytes, size < CHUNK_SIZE ? size : CHUNK_SIZE)) > 0) {
        hash = XXH3_64bits_withSeed(bytes, (size_t)got, hash);
        size -= (uint64_t)got;
    }
    close(file);
    return got < 0 ? HASH_UNREADABLE : hash | 2;
}

static uint64_t hash_of(const char *path, const FileStamp *stamp)
{
    if (!stamp->mode)
        return HASH_ABSENT;
    if (!S_ISREG(stamp->mode) || stamp->size > MAX_PLUGIN_FILE)
        return HASH_UNREADABLE;
    return hash_file_start(path, stamp->size);
}

void tracker_update(Tracker *tracker, TrackedFile *file)
{
    if (file->last_seen == tracker->round)
        return;
    file->last_seen = tracker->round;
    file->being_written = tracker->watch && watch_file(tracker->watch, file->path);
    if (file->being_written) {
        file->touched = tracker->round;
        return;
    }
    FileStamp stamp = stamp_take(file->path);
    if (stamp_vouches(&file->stamp, &stamp) && !tracker->doubt && file->hash != HASH_UNREADABLE)
        return;
    uint64_t hash = hash_of(file->path, &stamp);
    if (hash != file->hash)
        file->changed = tracker->round;
    if (hash != file->hash || !stamp_equal(&file->stamp, &stamp))
        file->touched = tracker->round;
    file->stamp = stamp;
    file->hash = hash;
}

TrackedFile *tracker_track(Tracker *tracker, const char *path)
{
    TrackedFile *file = string_map_get(&tracker->by_path, path);
    if (!file) {
        if (!array_reserve(&tracker->files, 1) || !map_reserve(&tracker->by_path, 1))
            return NULL;
        file = calloc(1, sizeof *file + strlen(path) + 1);
        if (!file)
            return NULL;
        memcpy(file->path, path, strlen(path) + 1);
        file->first_seen = file->changed = tracker->round;
        tracker->files.items[tracker->files.count++] = file;
        string_map_set(&tracker->by_path, file->path, file);
    }
    tracker_update(tracker, file);
    return file;
}

void tracker_begin_round(Tracker *tracker)
{
    tracker->round++;
    tracker->doubt = tracker->watch && watch_begin_round(tracker->watch);
}

void tracker_end_round(Tracker *tracker, bool complete)
{
    if (tracker->watch)
        watch_end_round(tracker->watch, complete);
    if (!complete)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < tracker->files.count; i++) {
        TrackedFile *file = tracker->files.items[i];
        if (file->last_seen == tracker->round) {
            tracker->files.items[kept++] = file;
        } else {
            map_remove(&tracker->by_path, string_map_find(&tracker->by_path, file->path));
            free(file);
        }
    }
    tracker->files.count = kept;
}
