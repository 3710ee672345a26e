// The copy gets a mirror of the file system, with only the folders that $ORIGIN leads to. Every
// library that anything needs is copied from every such folder that has it, and the dynamic loader
// chooses among them by its own rules. A copied library's $ORIGIN is in the mirror too, so its
// needs are followed in turn. Once anything calls dlopen, every library there may be needed. Last,
// all else in those folders is linked to.
//
// Libraries are copied because overwriting a file that is mapped crashes the process.
#include "image/build_origin.h"

#include "base/arena.h"
#include "base/array.h"
#include "manifest/manifest.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MAX_ORIGIN_FOLDERS = 256,
    MAX_NEEDED_LIBRARIES = 1024,
};

typedef struct Folder {
    const char *real;
    const char *mirror;
    uint32_t tried; // How many of the needed libraries have been looked for here.
    bool is_listed; // Its libraries count as needed.
} Folder;

typedef struct Mirror {
    size_t root_length;
    Folder folders[MAX_ORIGIN_FOLDERS];
    uint32_t folder_count;
    const char *needed[MAX_NEEDED_LIBRARIES];
    uint32_t needed_count;
    bool uses_dlopen;
    const char *shared;
    Strings *libraries;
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

static bool imports_dlopen(const ElfFile *file)
{
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Elf64_Sym symbol = elf_file_symbol(file, i);
        if (symbol.st_shndx == SHN_UNDEF &&
            strcmp(elf_file_string(file, symbol.st_name), "dlopen") == 0)
            return true;
    }
    return false;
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
    Folder folder = {.real = arena_string(&mirror->arena, real),
                     .mirror = arena_string(&mirror->arena, path)};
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
    // The path that it opens may itself begin with $ORIGIN.
    if (imports_dlopen(file)) {
        mirror->uses_dlopen = true;
        if (!add_folder(mirror, origin, "", 0))
            return false;
    }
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

// Equal contents are one file, so a reload writes nothing again, and the loader maps it once.
static bool write_library(const Mirror *mirror, const char *path, const Text *contents)
{
    char shared[PATH_MAX];
    uint64_t hash = XXH3_64bits(contents->bytes, contents->length);
    if (!path_format(shared, "%s/library-%016" PRIx64, mirror->shared, hash))
        return false;
    if (link(shared, path) == 0)
        return true;
    if (!file_create(path, S_IRUSR | S_IXUSR, contents->bytes, contents->length))
        return false;
    // Another thread may have been quicker.
    if (link(path, shared) != 0 && errno == EEXIST)
        return unlink(path) == 0 && link(shared, path) == 0;
    return true;
}

static bool copy_library(Mirror *mirror, const Folder *folder, const char *name)
{
    char real[PATH_MAX];
    char path[PATH_MAX];
    struct stat status;
    if (!path_format(real, "%s/%s", folder->real, name) ||
        !path_format(path, "%s/%s", folder->mirror, name) || stat(real, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size > MAX_PLUGIN_FILE)
        return true;
    Text contents = {0};
    ElfFile file = {0};
    bool done = file_read(real, MAX_PLUGIN_FILE, &contents, mirror->diag) &&
                (write_library(mirror, path, &contents) ||
                 diag_errno(mirror->diag, "cannot make a private copy of %s", real));
    strings_add(mirror->libraries, path);
    // A library that is no good is the loader's to judge.
    if (done && elf_file_open(&file, contents.bytes, contents.length, mirror->diag))
        done = add_needs(mirror, &file, folder);
    elf_file_close(&file);
    text_free(&contents);
    return done && (!mirror->libraries->failed || diag_no_memory(mirror->diag));
}

typedef bool Visit(Mirror *mirror, const Folder *folder, const char *name, const char *real);

static bool visit_entries(Mirror *mirror, const Folder *folder, Visit *visit)
{
    DIR *entries = opendir(folder->real);
    if (!entries)
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
               diag_errno(mirror->diag, "%s", folder->real);
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(entries));) {
        char real[PATH_MAX];
        if (path_format(real, "%s/%s", folder->real, entry->d_name))
            done = visit(mirror, folder, entry->d_name, real);
    }
    closedir(entries);
    return done;
}

// Among very many, a library is only linked to.
static bool
need_if_library(Mirror *mirror, const Folder *folder, const char *name, const char *real)
{
    return !strstr(name, ".so") || mirror->needed_count >= MAX_NEEDED_LIBRARIES / 2 ||
           manifest_probe(real) != PROBE_LIBRARY || add_needed(mirror, folder, name);
}

static bool link_entry(Mirror *mirror, const Folder *folder, const char *name, const char *real)
{
    char path[PATH_MAX];
    return !path_format(path, "%s/%s", folder->mirror, name) || symlink(real, path) == 0 ||
           errno == EEXIST ||
           diag_errno(mirror->diag, "cannot link %s beside its private copy", real);
}

static bool fill_folders(Mirror *mirror)
{
    for (bool looked = true; looked;) {
        looked = false;
        for (uint32_t i = 0; i < mirror->folder_count; i++) {
            Folder *folder = &mirror->folders[i];
            if (mirror->uses_dlopen && !folder->is_listed) {
                looked = folder->is_listed = true;
                if (!visit_entries(mirror, folder, need_if_library))
                    return false;
            }
            while (folder->tried < mirror->needed_count) {
                looked = true;
                if (!copy_library(mirror, folder, mirror->needed[folder->tried++]))
                    return false;
            }
        }
    }
    // No folder is made after these, since it might be made through one, in the user's own folder.
    for (uint32_t i = 0; i < mirror->folder_count; i++)
        if (!visit_entries(mirror, &mirror->folders[i], link_entry))
            return false;
    return true;
}

bool origin_mirror(const ElfFile *file, Origin origin, Text *place, Strings *libraries, Diag *diag)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", origin.root);
    Mirror mirror = {.root_length = strlen(path),
                     .shared = origin.shared,
                     .libraries = libraries,
                     .diag = diag};
    Folder own = {.real = origin.folder, .mirror = path};
    bool done = !(uses_origin(file) || imports_dlopen(file)) ||
                (walk(&mirror, path, origin.folder) && add_needs(&mirror, file, &own) &&
                 fill_folders(&mirror));
    arena_free(&mirror.arena);
    text_add(place, path);
    return done;
}
