// What a compile reads: an entry of the cache, a compiler's list of headers, a source that is
// searched for its plugin and its headers, and compile_flags.txt. An input is offered as each.
#include "compile/cache.h"
#include "compile/depfile.h"
#include "compile/flags.h"
#include "compile/includes.h"
#include "compile/source_scan.h"
#include "fuzz/fuzz.h"
#include "os/files.h"

#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

// The key is zero, which is then the seed of the checksum.
#define ENTRY "00000000000000000000000000000000"

static char *parent;
static char folder[PATH_MAX];
static char entry_path[PATH_MAX];
static Cache *cache;

static void open_cache(void)
{
    parent = folder_make();
    require(path_format(folder, "%s/rehull", parent) && mkdir(folder, 0700) == 0);
    require(path_format(entry_path, "%s/" ENTRY, folder));
    require(setenv("XDG_CACHE_HOME", parent, 1) == 0 && unsetenv("REHULL_CACHE_MB") == 0);
    require(cache = cache_create());
}

static void close_cache(void)
{
    cache_destroy(cache);
    folder_remove(parent);
    free(parent);
}

static void write_sealed_entry(const char *bytes, size_t size)
{
    uint64_t checksum;
    size_t start = size < sizeof checksum ? size : sizeof checksum;
    checksum = XXH3_64bits(bytes + start, size - start);
    FILE *file = fopen(entry_path, "we");
    require(file && fwrite(&checksum, 1, start, file) == start);
    require(fwrite(bytes + start, 1, size - start, file) == size - start && fclose(file) == 0);
}

static bool are_equal(const Text *a, const Text *b)
{
    return a->length == b->length && !memcmp(text_string(a), text_string(b), a->length);
}

// What was accepted is the same after it is written and read again.
static bool read_as_entry(const char *bytes, size_t size)
{
    open_cache();
    write_sealed_entry(bytes, size);
    CacheEntry first;
    CacheEntry second = {0};
    bool found = cache_read(cache, (CacheKey){0}, &first);
    if (found) {
        cache_write(cache, (CacheKey){1, 2}, &first);
        require(cache_read(cache, (CacheKey){1, 2}, &second));
        require(first.digest == second.digest && first.files.list.count == second.files.list.count);
        require(first.watched.list.count == second.watched.list.count);
        require(are_equal(&first.messages, &second.messages));
        require(are_equal(&first.product, &second.product));
    }
    cache_entry_free(&first);
    cache_entry_free(&second);
    close_cache();
    return found;
}

static bool read_as_flags(const char *bytes, size_t size)
{
    char path[PATH_MAX];
    int file = memory_file(bytes, size, path);
    Strings flags = {0};
    Strings chosen = {0};
    Diag diag;
    bool accepted = flags_read(path, &flags, &diag);
    if (accepted) {
        flags_select(&flags, LANGUAGE_NONE, &chosen);
        flags_include_folders(&flags, &chosen);
        flags_input_files(&flags, &chosen);
        flags_allow_caching(&flags);
        flags_affect_link(&flags, true);
    } else {
        require_explained(&diag);
    }
    strings_free(&flags);
    strings_free(&chosen);
    close(file);
    return accepted;
}

static bool run_compile(const char *bytes, size_t size)
{
    char *text = strndup(bytes, size);
    Strings found = {0};
    require(text);
    depfile_parse(text, &found);
    include_scan(text, &found);
    source_scan(bytes, size);
    require(!found.failed);
    strings_free(&found);
    free(text);
    bool is_entry = read_as_entry(bytes, size);
    return read_as_flags(bytes, size) || is_entry;
}

static void add_inputs(Seeds *seeds)
{
    CacheEntry entry = {.digest = 7};
    file_set_add(&entry.files, (FileState){.path = "/game/mana.c", .hash = 5});
    file_set_add(&entry.files, (FileState){.path = "/game/absent.h", .hash = HASH_ABSENT});
    strings_add(&entry.watched, "/game/mana.c");
    text_add(&entry.messages, "mana.c:1: warning");
    text_add(&entry.product, "\177ELF");
    open_cache();
    cache_write(cache, (CacheKey){0}, &entry);
    seeds_add_file(seeds, entry_path);
    close_cache();
    cache_entry_free(&entry);
    seeds_add_parts(seeds, SEEDS "compile.txt", "\n\n");
}

const Target compile_target = {"compile", run_compile, add_inputs};
