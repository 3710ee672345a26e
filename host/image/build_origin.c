// The copy gets a mirror of the file system, with only the folders that $ORIGIN leads to. Every
// library that anything needs is linked from every such folder that has it, and the dynamic loader
// chooses among them by its own rules. A linked library's $ORIGIN is in the mirror too, so its
// needs are followed in turn.
#include "image/build_origin.h"

#include "base/arena.h"
#include "base/array.h"
#include "os/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ORIGIN_FOLDERS = 256,
    MAX_NEEDED_LIBRARIES = 1024,
};

typedef struct Folder {
    const char *real;
    const char *mirror;
    uint32_t tried; // How many of the needed libraries have been looked for here.
} Folder;

typedef struct Mirror {
    size_t root_length;
    Folder folders[MAX_ORIGIN_FOLDERS];
    uint32_t folder_count;
    const char *needed[MAX_NEEDED_LIBRARIES];
    uint32_t needed_count;
    Arena arena;
    Diag *diag;
} Mirror;

// What follows a leading $ORIGIN, or NULL.
static const char *after_origin(const char *path)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(path, spellings[i], length) == 0 && strchr("/:", path[length]))
            return path + length;
    }
    return NULL;
}

static bool is_search_path(Elf64_Dyn entry)
{
    return entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
}

static bool uses_origin(const ElfFile *file)
{
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i);
        if ((is_search_path(entry) || entry.d_tag == DT_NEEDED) &&
            strstr(elf_file_string(file, entry.d_un.d_val), "ORIGIN"))
            return true;
    }
    return false;
}

static bool step(Mirror *mirror, char path[PATH_MAX], const char *name, size_t length)
{
    size_t end = strlen(path);
    if (!length || (length == 1 && name[0] == '.'))
        return true;
    if (length == 2 && name[0] == '.' && name[1] == '.') {
        if (end == mirror->root_length)
            return diag_fail(mirror->diag,
                             RH_ERROR_BAD_PLUGIN,
                             "its library search path climbs from $ORIGIN to above /");
        *strrchr(path, '/') = '\0';
        return true;
    }
    if (end + length + 2 > PATH_MAX)
        return diag_fail(mirror->diag, RH_ERROR_BAD_PLUGIN, "its library search path is too long");
    snprintf(path + end, PATH_MAX - end, "/%.*s", (int)length, name);
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ||
           diag_errno(mirror->diag, "cannot make %s", path);
}

// Follows `steps` from `path`, making each folder on the way.
static bool walk(Mirror *mirror, char path[PATH_MAX], const char *steps)
{
    while (*steps) {
        size_t length = strcspn(steps, "/");
        if (!step(mirror, path, steps, length))
            return false;
        steps += length + (steps[length] == '/');
    }
    return true;
}

static bool too_many(Mirror *mirror, const char *what, int limit)
{
    return diag_fail(mirror->diag, RH_ERROR_BAD_PLUGIN, "it needs more than %d %s", limit, what);
}

static bool add_folder(Mirror *mirror, const Folder *origin, const char *steps, size_t length)
{
    char real[PATH_MAX];
    char path[PATH_MAX];
    if (length >= PATH_MAX ||
        snprintf(real, sizeof real, "%s%.*s", origin->real, (int)length, steps) >= PATH_MAX)
        return true; // The loader could not open it either.
    snprintf(path, sizeof path, "%s", origin->mirror);
    if (!walk(mirror, path, real + strlen(origin->real)))
        return false;
    for (uint32_t i = 0; i < mirror->folder_count; i++) {
        if (strcmp(mirror->folders[i].mirror, path) == 0)
            return true;
    }
    if (mirror->folder_count == MAX_ORIGIN_FOLDERS)
        return too_many(mirror, "folders of libraries", MAX_ORIGIN_FOLDERS);
    Folder folder = {arena_string(&mirror->arena, real), arena_string(&mirror->arena, path), 0};
    mirror->folders[mirror->folder_count++] = folder;
    return (folder.real && folder.mirror) || diag_no_memory(mirror->diag);
}

static bool add_search_path(Mirror *mirror, const Folder *origin, const char *list)
{
    while (*list) {
        const char *end = list + strcspn(list, ":");
        const char *steps = after_origin(list);
        if (steps && !add_folder(mirror, origin, steps, (size_t)(end - steps)))
            return false;
        list = end + (*end == ':');
    }
    return true;
}

static bool add_needed(Mirror *mirror, const Folder *origin, const char *name)
{
    const char *slash = strrchr(name, '/');
    const char *steps = after_origin(name);
    if (slash && !steps)
        return true;
    if (slash && !add_folder(mirror, origin, steps, (size_t)(slash - steps)))
        return false;
    name = slash ? slash + 1 : name;
    for (uint32_t i = 0; i < mirror->needed_count; i++) {
        if (strcmp(mirror->needed[i], name) == 0)
            return true;
    }
    if (mirror->needed_count == MAX_NEEDED_LIBRARIES)
        return too_many(mirror, "libraries", MAX_NEEDED_LIBRARIES);
    return (mirror->needed[mirror->needed_count++] = arena_string(&mirror->arena, name)) ||
           diag_no_memory(mirror->diag);
}

static bool add_needs(Mirror *mirror, const ElfFile *file, const Folder *origin)
{
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i);
        const char *text = elf_file_string(file, entry.d_un.d_val);
        if (is_search_path(entry) && !add_search_path(mirror, origin, text))
            return false;
        if (entry.d_tag == DT_NEEDED && !add_needed(mirror, origin, text))
            return false;
    }
    return true;
}

// A library that is no good is the loader's to judge.
static bool add_needs_of(Mirror *mirror, const char *library, const Folder *origin)
{
    int descriptor = file_open(library);
    if (descriptor < 0)
        return diag_errno(mirror->diag, "%s", library);
    ElfFile file;
    bool done = !elf_file_open_descriptor(&file, descriptor, mirror->diag) ||
                add_needs(mirror, &file, origin);
    elf_file_close(&file);
    close(descriptor);
    return done;
}

static bool link_library(Mirror *mirror, const Folder *folder, const char *name)
{
    char real[PATH_MAX];
    char path[PATH_MAX];
    struct stat status;
    if (snprintf(real, sizeof real, "%s/%s", folder->real, name) >= PATH_MAX ||
        snprintf(path, sizeof path, "%s/%s", folder->mirror, name) >= PATH_MAX ||
        stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (symlink(real, path) != 0)
        return diag_errno(mirror->diag, "cannot link %s beside its private copy", real);
    return add_needs_of(mirror, real, folder);
}

static bool link_libraries(Mirror *mirror)
{
    for (bool looked = true; looked;) {
        looked = false;
        for (uint32_t i = 0; i < mirror->folder_count; i++) {
            Folder *folder = &mirror->folders[i];
            while (folder->tried < mirror->needed_count) {
                looked = true;
                if (!link_library(mirror, folder, mirror->needed[folder->tried++]))
                    return false;
            }
        }
    }
    return true;
}

bool origin_link_libraries(const ElfFile *file,
                           const char *folder,
                           const char *root,
                           Text *place,
                           Diag *diag)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", root);
    Mirror mirror = {.root_length = strlen(path), .diag = diag};
    Folder origin = {.real = folder, .mirror = path};
    bool done =
        !uses_origin(file) || (walk(&mirror, path, folder) && add_needs(&mirror, file, &origin) &&
                               link_libraries(&mirror));
    arena_free(&mirror.arena);
    text_add(place, path);
    return done;
}
