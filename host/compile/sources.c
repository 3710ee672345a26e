// Each folder is judged alone. If exactly one of its sources has RH_PLUGIN, all of them are one
// plugin; otherwise each that has it is its own.
#include "compile/sources.h"

#include "base/sort.h"
#include "base/text.h"
#include "os/files.h"
#include "os/stamp.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ARRAY(const char *) Paths;

// One folder's entries, each list by name.
typedef struct Listing {
    const char *folder;
    Paths sources;
    Paths objects;
    Paths subfolders;
} Listing;

Language source_language(const char *path)
{
    static const char *const cxx_endings[] = {".cpp", ".cc", ".cxx", ".c++", ".C"};
    for (size_t i = 0; i < LENGTH(cxx_endings); i++)
        if (has_suffix(path, cxx_endings[i]))
            return LANGUAGE_CXX;
    return has_suffix(path, ".c") ? LANGUAGE_C : LANGUAGE_NONE;
}

// Most editors' backups are hidden or have an ending of their own. These keep the source's.
static bool is_editors_copy(const char *name)
{
    return name[0] == '#' || has_prefix(name, "flycheck_") || strstr(name, "_flymake.");
}

bool sources_consider(const char *name)
{
    return name[0] != '.' && !is_editors_copy(name) &&
           (source_language(name) != LANGUAGE_NONE || has_suffix(name, ".so"));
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

static void sort_paths(Paths *paths)
{
    sort_by_string(paths->items, paths->count, sizeof *paths->items, 0);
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
    sort_paths(&listing->sources);
    sort_paths(&listing->objects);
    sort_paths(&listing->subfolders);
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

static bool add_sources(const Listing *listing, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    uint32_t plugin_count;
    if (!source_memory_review(memory,
                              listing->folder,
                              listing->sources.items,
                              listing->sources.count,
                              &plugin_count,
                              diag))
        return false;
    bool together = plugin_count == 1;
    for (uint32_t i = 0; i < listing->sources.count; i++) {
        const char *const *path = &listing->sources.items[i];
        SourceRole role = source_memory_role(memory, listing->folder, *path);
        // One that cannot be read may be a plugin. The compiler will say what is wrong with it.
        if (role == SOURCE_PLAIN || (role == SOURCE_UNREADABLE && together))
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
    return add_sources(listing, memory, recipes, diag);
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

static bool add_folder(const char *path, SourceMemory *memory, Recipes *recipes, Diag *diag)
{
    const char *kept = arena_string(&recipes->arena, path);
    SourceMemory *blank = kept && !memory ? source_memory_create() : NULL;
    if (!kept || (!memory && !blank))
        return diag_no_memory(diag);
    uint32_t first = recipes->list.count;
    bool done = search(kept, false, memory ? memory : blank, recipes, diag);
    source_memory_destroy(blank);
    if (!done)
        recipes->list.count = first;
    if (recipes->list.count > first)
        sort_by(origin, recipes->list.items + first, recipes->list.count - first);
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
