#include "compile/source_memory.h"

#include "base/array.h"
#include "base/map.h"
#include "compile/source_scan.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/stamp.h"

#include <errno.h>

// How long a source that has lost its RH_PLUGIN, or has vanished, still counts as having it.
#define PATIENCE (10 * SECOND)
#define MEMORY_SPAN (60 * SECOND)

typedef struct Source {
    FileStamp stamp;
    uint64_t plugin;      // What source_scan gave.
    uint64_t last_plugin; // The last that was not zero, while that still counts.
    int64_t lost_at;      // When a search first missed that, or zero.
    int64_t met_at;
    bool listed; // The latest search of its folder found it.
    bool unreadable;
    char name[];
} Source;

typedef struct Folder {
    ARRAY(Source *) sources;
    StringMap by_name;
    int64_t met_at;
    char path[];
} Folder;

struct SourceMemory {
    ARRAY(Folder *) folders;
    StringMap by_path;
};

SourceMemory *source_memory_create(void)
{
    return calloc(1, sizeof(SourceMemory));
}

static void folder_free(Folder *folder)
{
    for (uint32_t i = 0; i < folder->sources.count; i++)
        free(folder->sources.items[i]);
    array_free(&folder->sources);
    map_free(&folder->by_name);
    free(folder);
}

void source_memory_destroy(SourceMemory *memory)
{
    if (!memory)
        return;
    for (uint32_t i = 0; i < memory->folders.count; i++)
        folder_free(memory->folders.items[i]);
    array_free(&memory->folders);
    map_free(&memory->by_path);
    free(memory);
}

static void prune_folder(Folder *folder, int64_t before)
{
    for (uint32_t i = folder->sources.count; i-- > 0;) {
        Source *source = folder->sources.items[i];
        if (source->listed || source->met_at >= before)
            continue;
        map_remove(&folder->by_name, string_map_find(&folder->by_name, source->name));
        array_remove(&folder->sources, i);
        free(source);
    }
}

void source_memory_prune(SourceMemory *memory)
{
    int64_t before = clock_now() - MEMORY_SPAN;
    for (uint32_t i = memory->folders.count; i-- > 0;) {
        Folder *folder = memory->folders.items[i];
        prune_folder(folder, before);
        if (folder->met_at >= before)
            continue;
        map_remove(&memory->by_path, string_map_find(&memory->by_path, folder->path));
        array_remove(&memory->folders, i);
        folder_free(folder);
    }
}

static Folder *recall_folder(SourceMemory *memory, const char *path)
{
    Folder *folder = string_map_get(&memory->by_path, path);
    if (folder || !array_reserve(&memory->folders, 1) || !map_reserve(&memory->by_path, 1))
        return folder;
    folder = calloc(1, sizeof *folder + strlen(path) + 1);
    if (folder) {
        memcpy(folder->path, path, strlen(path) + 1);
        memory->folders.items[memory->folders.count++] = folder;
        string_map_set(&memory->by_path, folder->path, folder);
    }
    return folder;
}

static Source *recall_source(Folder *folder, const char *name)
{
    Source *source = string_map_get(&folder->by_name, name);
    if (source || !array_reserve(&folder->sources, 1) || !map_reserve(&folder->by_name, 1))
        return source;
    source = calloc(1, sizeof *source + strlen(name) + 1);
    if (source) {
        memcpy(source->name, name, strlen(name) + 1);
        folder->sources.items[folder->sources.count++] = source;
        string_map_set(&folder->by_name, source->name, source);
    }
    return source;
}

static bool scan_if_changed(Source *source, const char *path, Diag *diag)
{
    FileStamp stamp = stamp_take(path);
    if (stamp.mode && stamp_vouches(&source->stamp, &stamp))
        return true;
    Text text = {0};
    bool was_read = file_read(path, MAX_SOURCE_SIZE, &text, diag);
    bool vanished = !was_read && diag->code == RH_ERROR_IO && errno == ENOENT;
    source->unreadable =
        !was_read && !vanished && (diag->code == RH_ERROR_LIMIT || errno == EACCES);
    bool known = was_read || vanished || source->unreadable;
    if (known) {
        source->plugin = was_read ? source_scan(text_string(&text), text.length) : 0;
        source->stamp = stamp;
    }
    text_free(&text);
    return known;
}

static bool is_declared_in(const Folder *folder, uint64_t plugin)
{
    for (uint32_t i = 0; i < folder->sources.count; i++)
        if (folder->sources.items[i]->listed && folder->sources.items[i]->plugin == plugin)
            return true;
    return false;
}

// A source that has just lost its RH_PLUGIN is probably being saved, unless the statement has moved
// to another.
static void judge(Folder *folder, Source *source, int64_t now)
{
    if (source->listed && source->plugin) {
        source->last_plugin = source->plugin;
        source->lost_at = 0;
    } else if (source->last_plugin) {
        if (!source->lost_at)
            source->met_at = source->lost_at = now;
        if (now - source->lost_at > PATIENCE || is_declared_in(folder, source->last_plugin))
            source->last_plugin = 0;
    }
}

bool source_memory_review(SourceMemory *memory,
                          const char *folder_path,
                          const char *const *paths,
                          uint32_t count,
                          uint32_t *plugin_count,
                          Diag *diag)
{
    Folder *folder = recall_folder(memory, folder_path);
    if (!folder)
        return diag_no_memory(diag);
    int64_t now = clock_now();
    folder->met_at = now;
    for (uint32_t i = 0; i < folder->sources.count; i++)
        folder->sources.items[i]->listed = false;
    for (uint32_t i = 0; i < count; i++) {
        Source *source = recall_source(folder, path_name(paths[i]));
        if (!source)
            return diag_no_memory(diag);
        source->listed = true;
        source->met_at = now;
        if (!scan_if_changed(source, paths[i], diag))
            return false;
    }
    *plugin_count = 0;
    for (uint32_t i = 0; i < folder->sources.count; i++) {
        judge(folder, folder->sources.items[i], now);
        *plugin_count += folder->sources.items[i]->last_plugin != 0;
    }
    return true;
}

SourceRole source_memory_role(const SourceMemory *memory, const char *folder_path, const char *path)
{
    const Folder *folder = string_map_get(&memory->by_path, folder_path);
    const Source *source = string_map_get(&folder->by_name, path_name(path));
    if (source->last_plugin)
        return SOURCE_PLUGIN;
    return source->unreadable ? SOURCE_UNREADABLE : SOURCE_PLAIN;
}
