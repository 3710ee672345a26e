// Keeps what compilers made, in a folder that the user's hosts share: $XDG_CACHE_HOME/rehull, or
// ~/.cache/rehull. Any thread may use it. Whatever goes wrong with it only costs time.
//
// An entry is one file, named after its key. It appears by a rename, and has a checksum, so there
// are no locks, and a killed writer or a damaged disk gives a miss. The entries that were used
// longest ago are removed to keep the folder within $REHULL_CACHE_MB.
#ifndef COMPILE_CACHE_H
#define COMPILE_CACHE_H

#include "base/diag.h"
#include "base/strings.h"
#include "base/text.h"
#include "os/file_set.h"

enum {
    CACHE_DEFAULT_MB = 512,
    MAX_CACHE_ENTRY = 256 << 20, // Bytes. Nor may one take more than half of the cache.
};

typedef struct Cache Cache;

typedef struct CacheKey {
    uint64_t high;
    uint64_t low;
} CacheKey;

// The outcome of one compile or link. A zeroed one is empty.
typedef struct CacheEntry {
    uint64_t digest; // Of further things that it depends on.
    FileSet files;   // What it depends on, by hash. Some are files that must stay absent.
    Strings watched; // Those of them that a host should watch.
    Text messages;
    Text product; // Empty if the entry only tells which files to look at before the next compile.
} CacheEntry;

// Reads the environment, and does not touch the folder yet. NULL if out of memory.
Cache *cache_create(void);
// NULL does nothing.
void cache_destroy(Cache *cache);

// A key for the command's words and the number.
CacheKey cache_key(const Strings *command, uint64_t number);

// False, with the entry empty, if there is no sound one.
bool cache_read(Cache *cache, CacheKey key, CacheEntry *entry);
void cache_write(Cache *cache, CacheKey key, const CacheEntry *entry);
void cache_entry_free(CacheEntry *entry);

// The first time that it is asked after something has kept the cache from working, adds the cause.
void cache_take_trouble(Cache *cache, Text *cause);

#endif
