// The user's file is read once, into memory. Those bytes are checked, hashed and written to the
// copy, so what is loaded is what was checked, whatever a linker does to the file meanwhile.
#include "image/build.h"

#include "base/text.h"
#include "image/build_origin.h"
#include "image/constructors.h"
#include "manifest/elf_linkage.h"
#include "os/files.h"
#include "os/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static Build *allocate(const char *origin, Diag *diag)
{
    Build *build = calloc(1, sizeof *build);
    if (build && (build->origin = strdup(origin))) {
        build->references = 1;
        return build;
    }
    free(build);
    (void)diag_no_memory(diag);
    diag_prefix(diag, "%s: ", origin);
    return NULL;
}

static bool set_folder(Build *build, const char *folder, Diag *diag)
{
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return diag_errno(diag, "%s", folder);
    return (build->folder = strdup(absolute)) || diag_no_memory(diag);
}

static bool set_source_folder(Build *build, BuildSource source, Diag *diag)
{
    if (source.folder)
        return set_folder(build, source.folder, diag);
    char *folder = path_folder(source.file);
    bool done = folder ? set_folder(build, folder, diag) : diag_no_memory(diag);
    free(folder);
    return done;
}

static bool set_manifest(Build *build, Manifest *manifest)
{
    build->manifest = manifest;
    build->plugin = manifest ? manifest_plugin(manifest) : NULL;
    return manifest != NULL;
}

static void set_id(Build *build, const void *bytes, size_t size)
{
    build->id = XXH3_64bits(bytes, size);
    snprintf(build->label, sizeof build->label, "%06" PRIx64, build->id >> 40);
}

// The message has the cause alone.
static bool read_plugin_file(const char *path, Text *contents, Diag *diag)
{
    if (file_read(path, MAX_PLUGIN_FILE, contents, diag))
        return true;
    size_t named = strlen(path) + strlen(": ");
    if (diag->code == RH_ERROR_NO_MEMORY)
        return diag_no_memory(diag);
    if (named < strlen(diag->message))
        memmove(diag->message, diag->message + named, strlen(diag->message + named) + 1);
    diag->code = RH_ERROR_BAD_PLUGIN;
    return false;
}

static bool write_new_file(const Text *path, const Text *contents, Diag *diag)
{
    if (path->failed)
        return diag_no_memory(diag);
    // The mirror of the user's folder may have a link of that name.
    unlink(path->bytes);
    return file_create(path->bytes, S_IRUSR | S_IXUSR, contents->bytes, contents->length) ||
           diag_errno(diag, "cannot write its private copy, %s", path->bytes);
}

// A failure leaves the build as it was.
static bool make_copy(Build *build, Text *contents, Diag *diag)
{
    char *folder = copies_make_folder(build->copies, diag);
    if (!folder)
        return false;
    ElfFile file;
    Text path = {0};
    Strings libraries = {0};
    Origin origin = {build->folder, folder, copies_folder(build->copies)};
    bool done = elf_file_open(&file, contents->bytes, contents->length, diag) &&
                origin_mirror(&file, origin, &path, &libraries, diag);
    text_format(&path, "/%s-%s.so", build->plugin->name, build->label);
    if (done && !path.failed) {
        symbols_link_debug_file(file.elf, build->folder, path.bytes);
        constructors_hide(&file, contents->bytes, true);
    }
    elf_file_close(&file);
    if (!done || !write_new_file(&path, contents, diag)) {
        folder_remove(folder);
        free(folder);
        text_free(&path);
        strings_free(&libraries);
        return false;
    }
    strings_free(&build->libraries);
    build->libraries = libraries;
    free(build->private_folder);
    free(build->copy_path);
    build->private_folder = folder;
    build->copy_path = path.bytes;
    return true;
}

// A mapping keeps a removed file's bytes, and takes no descriptor and next to no memory.
static bool map_copy(Build *build, size_t size, Diag *diag)
{
    int copy = file_open(build->copy_path);
    void *bytes =
        copy < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, copy, 0);
    if (bytes == MAP_FAILED) {
        diag_set_errno(diag, "cannot map its private copy, %s", build->copy_path);
    } else {
        build->bytes = bytes;
        build->size = size;
    }
    if (copy >= 0)
        close(copy);
    ElfFile file = {0};
    bool done = bytes != MAP_FAILED && elf_file_open(&file, bytes, size, diag);
    if (done)
        constructors_hide(&file, bytes, false);
    elf_file_close(&file);
    return done && (mprotect(bytes, size, PROT_READ) == 0 || diag_no_memory(diag));
}

static void destroy(Build *build)
{
    // Debuggers and fault reports read a mapped image's file. It goes with the host's folder.
    if (build->private_folder && !build->times_mapped)
        folder_remove(build->private_folder);
    if (build->bytes)
        munmap((void *)build->bytes, build->size);
    copies_release(build->copies);
    manifest_free(build->manifest);
    strings_free(&build->libraries);
    free(build->private_folder);
    free(build->copy_path);
    free(build->folder);
    free(build->origin);
    free(build);
}

static Build *finish(Build *build, bool done, Diag *diag)
{
    if (done)
        return build;
    // A mistake in a source's own statement has begun with its file and line.
    size_t length = strlen(build->origin);
    if (strncmp(diag->message, build->origin, length) != 0 || diag->message[length] != ':')
        diag_prefix(diag, "%s: ", build->origin);
    destroy(build);
    return NULL;
}

Build *build_create(Copies *copies, BuildSource source, Diag *diag)
{
    Build *build = allocate(source.origin ? source.origin : source.file, diag);
    if (!build)
        return NULL;
    Text contents = {0};
    if (!source.file)
        text_add_bytes(&contents, source.contents.data, source.contents.size);
    bool done = (source.file ? read_plugin_file(source.file, &contents, diag)
                             : !contents.failed || diag_no_memory(diag)) &&
                set_manifest(build, manifest_read(contents.bytes, contents.length, diag)) &&
                set_source_folder(build, source, diag);
    if (done)
        set_id(build, contents.bytes, contents.length);
    if (done && copies) {
        build->copies = copies_retain(copies);
        done = make_copy(build, &contents, diag) && map_copy(build, contents.length, diag);
    }
    text_free(&contents);
    return finish(build, done, diag);
}

Build *build_create_own(const rh_manifest *manifest, const char *folder, Diag *diag)
{
    Build *build = allocate(program_invocation_name, diag);
    if (!build)
        return NULL;
    bool done = set_manifest(build, manifest_read_own(manifest, diag)) &&
                set_folder(build, folder ? folder : ".", diag);
    // It has no file of its own, and cannot change while the program runs.
    if (done)
        set_id(build, build->plugin->name, strlen(build->plugin->name));
    return finish(build, done, diag);
}

Build *build_retain(Build *build)
{
    build->references++;
    return build;
}

void build_release(Build *build)
{
    if (build && !--build->references)
        destroy(build);
}

static bool load_contents(const Build *build, Text *contents, Diag *diag)
{
    text_add_bytes(contents, build->bytes, build->size);
    return !contents->failed || diag_no_memory(diag);
}

bool build_restore_copy(Build *build, Diag *diag)
{
    if (access(build->copy_path, F_OK) == 0)
        return true;
    Text contents = {0};
    bool done = load_contents(build, &contents, diag) && make_copy(build, &contents, diag);
    text_free(&contents);
    if (!done)
        diag_prefix(diag, "%s: ", build->origin);
    return done;
}

char *build_copy_again(Build *build, Diag *diag)
{
    Text contents = {0};
    Text path = {0};
    ElfFile file = {0};
    int stem = (int)(strlen(build->copy_path) - strlen(".so"));
    text_format(&path, "%.*s-%u.so", stem, build->copy_path, build->times_opened);
    bool done = load_contents(build, &contents, diag) &&
                elf_file_open(&file, contents.bytes, contents.length, diag);
    if (done) {
        linkage_weaken_unique_symbols(&file, contents.bytes);
        constructors_hide(&file, contents.bytes, true);
    }
    elf_file_close(&file);
    if (!done || !write_new_file(&path, &contents, diag)) {
        diag_prefix(diag, "%s: ", build->origin);
        text_free(&path);
    }
    text_free(&contents);
    return path.bytes;
}

void build_append_unmasked(const Build *build, const char *text, Diag *diag)
{
    for (const char *found; (found = strstr(text, build->private_folder));) {
        diag_append(diag, "%.*s", (int)(found - text), text);
        // Under the private folder, a library has its real path.
        bool is_copy = has_prefix(found, build->copy_path);
        diag_append(diag, "%s", is_copy ? build->origin : "");
        text = found + strlen(is_copy ? build->copy_path : build->private_folder);
    }
    diag_append(diag, "%s", text);
}

bool build_explain_dlerror(const Build *build, const char *error, Diag *diag)
{
    size_t length = strlen(build->copy_path);
    if (strncmp(error, build->copy_path, length) == 0 && strncmp(error + length, ": ", 2) == 0)
        error += length + 2;
    bool lacks_library = strstr(error, "cannot open shared object file") != NULL;
    diag_set(diag,
             RH_ERROR_BAD_PLUGIN,
             "%s: %s: ",
             build->origin,
             lacks_library ? "a library that it needs is missing" : "it does not load");
    build_append_unmasked(build, error, diag);
    if (strstr(error, "undefined symbol"))
        diag_append(diag, "; define it, or link the library that has it");
    if (strstr(error, "static TLS"))
        diag_append(diag,
                    "\n  that file's thread-local variables use the initial-exec model, and the "
                    "process has too little room left for such"
                    "\n  compile it without -ftls-model=initial-exec, or start the host with more "
                    "room, as in GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1048576"
                    "\n  if it loaded before, builds that stayed mapped hold the room, and "
                    "`restart` frees it");
    return false;
}
