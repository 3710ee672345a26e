#include "os/file_set.h"

#include "os/files.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    CHUNK_SIZE = 64 << 10
};

uint64_t file_hash_start(const char *path, uint64_t size)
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

FileState file_state_take(const char *path, const FileState *earlier)
{
    FileState state = {.path = path, .stamp = stamp_take(path), .hash = HASH_UNREADABLE};
    if (!state.stamp.mode)
        state.hash = HASH_ABSENT;
    else if (earlier && earlier->hash != HASH_UNREADABLE &&
             stamp_vouches(&earlier->stamp, &state.stamp))
        state.hash = earlier->hash;
    else if (S_ISREG(state.stamp.mode) && state.stamp.size <= MAX_HASHED_FILE)
        state.hash = file_hash_start(path, state.stamp.size);
    return state;
}

const FileState *file_set_find(const FileSet *set, const char *path)
{
    const MapEntry *entry = string_map_find(&set->places, path);
    return entry ? &set->list.items[entry->number] : NULL;
}

void file_set_add(FileSet *set, FileState state)
{
    if (file_set_find(set, state.path))
        return;
    state.path = arena_string(&set->arena, state.path);
    if (state.path && map_reserve(&set->places, 1) && array_push(&set->list, state))
        string_map_put(&set->places, state.path)->number = set->list.count - 1;
    else
        set->failed = true;
}

void file_set_add_all(FileSet *set, const FileSet *more)
{
    set->failed |= more->failed;
    for (uint32_t i = 0; i < more->list.count; i++)
        file_set_add(set, more->list.items[i]);
}

void file_set_free(FileSet *set)
{
    array_free(&set->list);
    map_free(&set->places);
    arena_free(&set->arena);
    set->failed = false;
}
