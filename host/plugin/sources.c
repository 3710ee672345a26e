// Each folder is judged alone. If exactly one of its sources has RH_PLUGIN, all of them are one
// plugin; otherwise each that has it is its own.
#include "plugin/sources.h"

#include "base/map.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/stamp.h"
#include "plugin/source_scan.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// How long a source that has lost its RH_PLUGIN, or has vanished, still counts as having it.
#define PATIENCE (10 * SECOND)
#define MEMORY_SPAN (60 * SECOND)

typedef struct Source {
    FileStamp stamp;
    uint64_t plugin;      // What source_scan gave.
    uint64_t last_plugin; // The last that was not zero.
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

typedef ARRAY(const char *) Paths;

// One folder's entries, each list by name.
typedef struct Listing {
    const char *folder;
    Paths sources;
    Paths objects;
    Paths subfolders;
} Listing;

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

Language source_language(const char *path)
{
    static const char *const cxx_endings[] = {".cpp", ".cc", ".cxx", ".c++", ".C"};
    for (size_t i = 0; i < LENGTH(cxx_endings); i++)
        if (ends_with(path, cxx_endings[i]))
            return LANGUAGE_CXX;
    return ends_with(path, ".c") ? LANGUAGE_C : LANGUAGE_NONE;
}

// Most editors' backups are hidden or have an ending of their own. These keep the source's.
static bool is_editors_copy(const char *name)
{
    return name[0] == '#' || strstr(name, "flycheck_") == name || strstr(name, "_flymake.");
}

bool sources_consider(const char *name)
{
    return name[0] != '.' && !is_editors_copy(name) &&
           (source_language(name) != LANGUAGE_NONE || ends_with(name, ".so"));
}

// ---- The memory ----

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

static void forget_all(SourceMemory *memory)
{
    for (uint32_t i = 0; i < memory->folders.count; i++)
        folder_free(memory->folders.items[i]);
    array_free(&memory->folders);
    map_free(&memory->by_path);
}

void source_memory_destroy(SourceMemory *memory)
{
    if (memory)
        forget_all(memory);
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

// Afterwards a source counts as having RH_PLUGIN if its `last_plugin` is not zero.
static bool review_sources(Folder *folder, const Listing *listing, Diag *diag)
{
    int64_t now = clock_now();
    folder->met_at = now;
    for (uint32_t i = 0; i < folder->sources.count; i++)
        folder->sources.items[i]->listed = false;
    for (uint32_t i = 0; i < listing->sources.count; i++) {
        const char *path = listing->sources.items[i];
        Source *source = recall_source(folder, path_name(path));
        if (!source)
            return diag_no_memory(diag);
        source->listed = true;
        source->met_at = now;
        if (!scan_if_changed(source, path, diag))
            return false;
    }
    for (uint32_t i = 0; i < folder->sources.count; i++)
        judge(folder, folder->sources.items[i], now);
    return true;
}

// ---- Reading a folder ----

static bool is_build_tree(const char *folder)
{
    // CMake makes the second some time before the first.
    static const char *const signs[] = {"CMakeCache.txt", "CMakeFiles"};
    for (size_t i = 0; i < LENGTH(signs); i++) {
        char path[PATH_MAX + NAME_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, signs[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static Paths *list_for(Listing *listing, const char *name, mode_t mode)
{
    if (S_ISDIR(mode))
        return &listing->subfolders;
    if (!S_ISREG(mode) || !sources_consider(name))
        return NULL;
    return source_language(name) == LANGUAGE_NONE ? &listing->objects : &listing->sources;
}

// False if out of memory.
static bool note_entry(Listing *listing, const struct dirent *entry, Recipes *recipes)
{
    bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
    mode_t mode = DTTOIF(entry->d_type);
    if (entry->d_name[0] == '.' || !(may_be_link || list_for(listing, entry->d_name, mode)))
        return true;
    char *joined = path_join(listing->folder, entry->d_name);
    const char *path = joined ? arena_string(&recipes->arena, joined) : NULL;
    free(joined);
    if (!path)
        return false;
    if (may_be_link)
        mode = stamp_take(path).mode;
    Paths *list = list_for(listing, entry->d_name, mode);
    if (may_be_link && (list || !mode) && !array_push(&recipes->links, path))
        return false;
    return !list || array_push(list, path);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool read_entries(DIR *stream, Listing *listing, Recipes *recipes, Diag *diag)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            break;
        if (!note_entry(listing, entry, recipes))
            return diag_no_memory(diag);
        if (listing->sources.count + listing->objects.count + listing->subfolders.count >
            MAX_FOLDER_ENTRIES)
            return diag_fail(diag,
                             RH_ERROR_BAD_PLUGIN,
                             "%s: more than %d sources, shared objects and subfolders",
                             listing->folder,
                             MAX_FOLDER_ENTRIES);
    }
    if (errno)
        return diag_errno(diag, "%s", listing->folder);
    array_sort(&listing->sources, compare_paths);
    array_sort(&listing->objects, compare_paths);
    array_sort(&listing->subfolders, compare_paths);
    return true;
}

// What the user must mend is a bad plugin. Other failures are the machine's.
static bool cannot_use(const char *path, Diag *diag)
{
    diag_set_errno(diag, "%s", path);
    if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP ||
        errno == ENAMETOOLONG)
        diag->code = RH_ERROR_BAD_PLUGIN;
    return false;
}

static bool read_folder(Listing *listing, bool is_subfolder, Recipes *recipes, Diag *diag)
{
    DIR *stream = opendir(listing->folder);
    if (!stream) {
        cannot_use(listing->folder, diag);
        return is_subfolder && diag->code == RH_ERROR_BAD_PLUGIN;
    }
    bool done = read_entries(stream, listing, recipes, diag);
    closedir(stream);
    return done && (array_push(&recipes->folders, listing->folder) || diag_no_memory(diag));
}

// ---- Recipes ----

bool recipe_copy(Arena *arena, Recipe *copy, const Recipe *recipe)
{
    const char **sources = arena_new(arena, const char *, recipe->source_count);
    for (uint32_t i = 0; sources && i < recipe->source_count; i++)
        if (!(sources[i] = arena_string(arena, recipe->sources[i])))
            return false;
    *copy = *recipe;
    copy->sources = sources;
    copy->origin = arena_string(arena, recipe->origin);
    copy->folder = arena_string(arena, recipe->folder);
    return sources && copy->origin && copy->folder;
}

static bool add_recipe(Recipes *recipes, Recipe recipe, Diag *diag)
{
    Recipe copy;
    return (recipe_copy(&recipes->arena, &copy, &recipe) && array_push(&recipes->list, copy)) ||
           diag_no_memory(diag);
}

static bool add_sources(const Listing *listing, const Folder *folder, Recipes *recipes, Diag *diag)
{
    uint32_t plugin_count = 0;
    for (uint32_t i = 0; i < folder->sources.count; i++)
        plugin_count += folder->sources.items[i]->last_plugin != 0;
    bool together = plugin_count == 1;
    for (uint32_t i = 0; i < listing->sources.count; i++) {
        const char *const *path = &listing->sources.items[i];
        const Source *source = string_map_get(&folder->by_name, path_name(*path));
        // One that cannot be read may be a plugin. The compiler will say what is wrong with it.
        if (!source->last_plugin && (together || !source->unreadable))
            continue;
        Recipe recipe = {
            .origin = *path,
            .folder = listing->folder,
            .sources = together ? listing->sources.items : path,
            .source_count = together ? listing->sources.count : 1,
            .found = true,
        };
        if (!add_recipe(recipes, recipe, diag))
            return false;
    }
    return true;
}

static bool add_plugins(const Listing *listing, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    for (uint32_t i = 0; i < listing->objects.count; i++) {
        Recipe recipe = {.origin = listing->objects.items[i],
                         .folder = listing->folder,
                         .found = true};
        if (!add_recipe(recipes, recipe, diag))
            return false;
    }
    Folder *folder = recall_folder(memory, listing->folder);
    if (!folder)
        return diag_no_memory(diag);
    return review_sources(folder, listing, diag) && add_sources(listing, folder, recipes, diag);
}

static bool
search(const char *path, bool is_subfolder, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    Listing listing = {.folder = path};
    bool done = read_folder(&listing, is_subfolder, recipes, diag) &&
                add_plugins(&listing, memory, recipes, diag);
    for (uint32_t i = 0; done && !is_subfolder && i < listing.subfolders.count; i++)
        if (!is_build_tree(listing.subfolders.items[i]))
            done = search(listing.subfolders.items[i], true, memory, recipes, diag);
    array_free(&listing.sources);
    array_free(&listing.objects);
    array_free(&listing.subfolders);
    return done;
}

static bool add_file(const char *path, Recipes *recipes, Diag *diag)
{
    char *folder = path_folder(path);
    if (!folder)
        return diag_no_memory(diag);
    Recipe recipe = {
        .origin = path,
        .folder = folder,
        .sources = &path,
        .source_count = source_language(path) != LANGUAGE_NONE,
    };
    bool done = add_recipe(recipes, recipe, diag);
    free(folder);
    return done;
}

static int compare_recipes(const void *a, const void *b)
{
    return strcmp(((const Recipe *)a)->origin, ((const Recipe *)b)->origin);
}

static bool add_folder(const char *path, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    const char *kept = arena_string(&recipes->arena, path);
    if (!kept)
        return diag_no_memory(diag);
    uint32_t first = recipes->list.count;
    SourceMemory blank = {0};
    bool done = search(kept, false, memory ? memory : &blank, recipes, diag);
    forget_all(&blank);
    if (!done)
        recipes->list.count = first;
    if (recipes->list.count > first)
        qsort(recipes->list.items + first,
              recipes->list.count - first,
              sizeof(Recipe),
              compare_recipes);
    return done;
}

bool sources_find(const char *path, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return cannot_use(path, diag);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_BAD_PLUGIN, "%s: not a regular file or a folder", path);
    char *absolute = path_absolute(path);
    if (!absolute)
        return cannot_use(path, diag);
    bool done = S_ISDIR(status.st_mode) ? add_folder(absolute, memory, recipes, diag)
                                        : add_file(absolute, recipes, diag);
    free(absolute);
    return done;
}

void recipes_free(Recipes *recipes)
{
    array_free(&recipes->list);
    array_free(&recipes->folders);
    array_free(&recipes->links);
    arena_free(&recipes->arena);
}
