#include "compile/cache.h"

#include "base/sort.h"
#include "os/clock.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    FORMAT = 1,       // Part of every key.
    NAME_LENGTH = 32, // Of an entry. A file that is being written has six more characters.
    TRIM_SHARE = 8,   // Trimming frees this share of the limit, and is due when that is used up.
};

struct Cache {
    char folder[PATH_MAX]; // Empty if there is no cache.
    uint64_t limit;        // Bytes.
    pthread_mutex_t lock;  // Over the rest.
    uint64_t room;         // How much more this process may write before it trims.
    Diag trouble;
    bool has_told;
};

// What an entry's file starts with. The files' hashes and paths follow, then the watched paths, the
// messages and the product. Each string ends in a NUL.
typedef struct Header {
    uint64_t checksum; // Of all that follows, seeded with the key.
    uint64_t digest;
    uint32_t file_count;
    uint32_t watched_count;
} Header;

static void note_trouble(Cache *cache, const char *cause)
{
    pthread_mutex_lock(&cache->lock);
    diag_set(&cache->trouble, RH_ERROR_IO, "%s: %s", cache->folder, cause);
    pthread_mutex_unlock(&cache->lock);
}

void cache_take_trouble(Cache *cache, Text *cause)
{
    pthread_mutex_lock(&cache->lock);
    if (cache->trouble.code && !cache->has_told)
        text_add(cause, cache->trouble.message);
    cache->has_told = cache->trouble.code != RH_OK;
    pthread_mutex_unlock(&cache->lock);
}

static void read_limit(Cache *cache)
{
    cache->limit = (uint64_t)CACHE_DEFAULT_MB << 20;
    const char *text = secure_getenv("REHULL_CACHE_MB");
    if (!text || !*text)
        return;
    bool is_number = !text[strspn(text, "0123456789")] && strlen(text) <= strlen("999999999");
    cache->limit = is_number ? strtoull(text, NULL, 10) << 20 : 0;
    if (!is_number)
        diag_set(&cache->trouble,
                 RH_ERROR_BAD_VALUE,
                 "REHULL_CACHE_MB is '%.40s', and not a whole number of at most nine digits",
                 text);
}

Cache *cache_create(void)
{
    Cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    pthread_mutex_init(&cache->lock, NULL);
    read_limit(cache);
    const char *parent = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    bool is_named =
        parent && *parent == '/'
            ? path_format(cache->folder, "%s/rehull", parent)
            : home && *home == '/' && path_format(cache->folder, "%s/.cache/rehull", home);
    if (!is_named || !cache->limit)
        cache->folder[0] = '\0';
    return cache;
}

void cache_destroy(Cache *cache)
{
    if (cache)
        pthread_mutex_destroy(&cache->lock);
    free(cache);
}

CacheKey cache_key(const Strings *command, uint64_t number)
{
    XXH128_hash_t hash = {.low64 = number, .high64 = FORMAT};
    for (uint32_t i = 0; i < command->list.count; i++) {
        const char *word = command->list.items[i];
        XXH128_hash_t both[] = {hash, XXH3_128bits(word, strlen(word))};
        hash = XXH3_128bits(both, sizeof both);
    }
    return (CacheKey){hash.high64, hash.low64};
}

// The host runs what it finds there, so nobody else may be able to write it.
static bool find_entry(Cache *cache, CacheKey key, char path[PATH_MAX])
{
    struct stat status;
    if (!cache->folder[0] || stat(cache->folder, &status) != 0)
        return false;
    if (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return path_format(path, "%s/%016" PRIx64 "%016" PRIx64, cache->folder, key.high, key.low);
    note_trouble(cache, "it is another user's, or others may write to it");
    return false;
}

static uint64_t checksum_of(const Text *bytes, CacheKey key)
{
    size_t start = sizeof(uint64_t);
    return XXH3_64bits_withSeed(bytes->bytes + start, bytes->length - start, key.high ^ key.low);
}

void cache_entry_free(CacheEntry *entry)
{
    file_set_free(&entry->files);
    strings_free(&entry->watched);
    text_free(&entry->messages);
    text_free(&entry->product);
    *entry = (CacheEntry){0};
}

// ---- Reading ----

// A Text ends in a NUL, so no string runs past `end`.
static bool decode(const Text *bytes, CacheKey key, CacheEntry *entry)
{
    Header header;
    if (bytes->length < sizeof header)
        return false;
    memcpy(&header, bytes->bytes, sizeof header);
    if (header.checksum != checksum_of(bytes, key))
        return false;
    entry->digest = header.digest;
    const char *at = bytes->bytes + sizeof header;
    const char *end = bytes->bytes + bytes->length;
    for (uint32_t i = 0; i < header.file_count; i++) {
        if (end - at <= (ptrdiff_t)sizeof(uint64_t))
            return false;
        FileState file = {.path = at + sizeof file.hash};
        memcpy(&file.hash, at, sizeof file.hash);
        file_set_add(&entry->files, file);
        at = file.path + strlen(file.path) + 1;
    }
    for (uint32_t i = 0; i < header.watched_count && at < end; i++, at += strlen(at) + 1)
        strings_add(&entry->watched, at);
    if (at >= end || at + strlen(at) == end)
        return false;
    text_add(&entry->messages, at);
    at += strlen(at) + 1;
    text_add_bytes(&entry->product, at, (size_t)(end - at));
    return !entry->files.failed && !entry->watched.failed && !entry->messages.failed &&
           !entry->product.failed;
}

bool cache_read(Cache *cache, CacheKey key, CacheEntry *entry)
{
    *entry = (CacheEntry){0};
    char path[PATH_MAX];
    Text bytes = {0};
    Diag ignored;
    bool found = find_entry(cache, key, path) &&
                 file_read(path, MAX_CACHE_ENTRY, &bytes, &ignored) && decode(&bytes, key, entry);
    text_free(&bytes);
    if (found)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        cache_entry_free(entry);
    return found;
}

// ---- Trimming ----

typedef struct Stored {
    char name[NAME_LENGTH + sizeof "XXXXXX"];
    uint64_t size;
    int64_t used;
} Stored;

static int by_time_of_use(const void *a, const void *b)
{
    return COMPARE(((const Stored *)a)->used, ((const Stored *)b)->used);
}

// Files that are not named as entries are left alone. Those of killed writers age like the rest.
static void trim(const Cache *cache, uint64_t most)
{
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    ARRAY(Stored) all = {0};
    uint64_t total = 0;
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        Stored stored = {0};
        size_t length = strlen(item->d_name);
        if (strspn(item->d_name, "0123456789abcdef") < NAME_LENGTH ||
            length >= sizeof stored.name ||
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        memcpy(stored.name, item->d_name, length);
        stored.size = (uint64_t)status.st_size;
        // One from the future was used before the clock went back.
        if (status.st_mtim.tv_sec <= stamp_clock() / SECOND + 1)
            stored.used = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
        total += array_push(&all, stored) ? stored.size : 0;
    }
    array_sort(&all, by_time_of_use);
    for (uint32_t i = 0; i < all.count && total > most; i++) {
        unlinkat(dirfd(folder), all.items[i].name, 0);
        total -= all.items[i].size;
    }
    array_free(&all);
    closedir(folder);
}

static void make_room(Cache *cache, uint64_t size)
{
    pthread_mutex_lock(&cache->lock);
    if (size > cache->room) {
        cache->room = size > cache->limit / TRIM_SHARE ? size : cache->limit / TRIM_SHARE;
        trim(cache, cache->limit - cache->room);
    }
    cache->room -= size;
    pthread_mutex_unlock(&cache->lock);
}

// ---- Writing ----

static bool encode(const CacheEntry *entry, CacheKey key, Text *bytes)
{
    Header header = {0, entry->digest, entry->files.list.count, entry->watched.list.count};
    text_add_bytes(bytes, &header, sizeof header);
    for (uint32_t i = 0; i < header.file_count; i++) {
        const FileState *file = &entry->files.list.items[i];
        text_add_bytes(bytes, &file->hash, sizeof file->hash);
        text_add_bytes(bytes, file->path, strlen(file->path) + 1);
    }
    for (uint32_t i = 0; i < header.watched_count; i++)
        text_add_bytes(bytes,
                       entry->watched.list.items[i],
                       strlen(entry->watched.list.items[i]) + 1);
    text_add_bytes(bytes, text_string(&entry->messages), strlen(text_string(&entry->messages)) + 1);
    text_add_bytes(bytes, text_string(&entry->product), entry->product.length);
    if (bytes->failed || entry->files.failed || entry->watched.failed || entry->messages.failed ||
        entry->product.failed)
        return false;
    header.checksum = checksum_of(bytes, key);
    memcpy(bytes->bytes, &header, sizeof header);
    return true;
}

// Makes the missing folders on the way, for the user alone.
static bool make_folders(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = path; access(folder, F_OK) != 0 && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(folder, S_IRWXU) == 0 || errno == EEXIST;
}

static bool store(const char *path, const Text *bytes)
{
    char partial[PATH_MAX];
    int file = path_format(partial, "%sXXXXXX", path) ? mkostemp(partial, O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool written = file_write_all(file, bytes->bytes, bytes->length);
    if (close(file) == 0 && written && rename(partial, path) == 0)
        return true;
    int cause = errno;
    unlink(partial);
    errno = cause;
    return false;
}

void cache_write(Cache *cache, CacheKey key, const CacheEntry *entry)
{
    char path[PATH_MAX];
    Text bytes = {0};
    if (cache->folder[0] && encode(entry, key, &bytes) && bytes.length <= MAX_CACHE_ENTRY &&
        bytes.length <= cache->limit / 2) {
        bool works = make_folders(cache->folder);
        if (works && find_entry(cache, key, path)) {
            make_room(cache, bytes.length);
            works = store(path, &bytes);
        }
        char cause[128];
        if (!works)
            note_trouble(cache, strerror_r(errno, cause, sizeof cause));
    }
    text_free(&bytes);
}
