// Unmapping saves memory, and must never be a risk. So an image stays mapped if anything in the
// process may still hold one of its addresses. Its libraries then stay too.
#include "image/image.h"

#include "image/constructors.h"
#include "image/libraries.h"
#include "image/patches.h"
#include "manifest/elf_linkage.h"
#include "os/files.h"

#include <dlfcn.h>
#include <fenv.h>
#include <gnu/lib-names.h>
#include <unistd.h>

// ---- Opening ----

static void load_for_good(const char *library, int scope)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_NODELETE | scope);
    if (handle)
        dlclose(handle);
}

static void *open_file(const Build *build, const char *path)
{
    // Loading and dropping libm would treble the cost of a reload. Being global, it also serves a
    // plugin that was linked without -lm.
    load_for_good(LIBM_SO, RTLD_GLOBAL);
    // The C++ library never unloads. If a plugin brought it in, it would bind to that plugin's
    // template instances, and so keep it mapped.
    if (manifest_linkage(build->manifest)->needs_system_cxx)
        load_for_good(CXX_LIBRARY, RTLD_LOCAL);
    // A library's constructor may change the floating-point mode.
    fenv_t mode;
    fegetenv(&mode);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&mode);
    return handle;
}

static const char *path_of(const Image *image)
{
    return image->second_copy ? image->second_copy : image->build->copy_path;
}

static bool map(Image *image, Diag *diag)
{
    Build *build = image->build;
    const Linkage *linkage = manifest_linkage(build->manifest);
    if (!build_restore_copy(build, diag))
        return false;
    // A path that is still mapped, or a UNIQUE symbol that is, would bring back the old statics.
    bool is_used = build->times_mapped || (build->times_opened && linkage->unique_symbol);
    build->times_opened++;
    if (is_used && !(image->second_copy = build_copy_again(build, diag)))
        return false;
    image->handle = open_file(build, path_of(image));
    if (!image->handle) {
        const char *error = dlerror();
        return build_explain_dlerror(build, error ? error : "dlopen failed", diag);
    }
    build->times_mapped++;
    return true;
}

static bool bind_symbols(Image *image, void (*on_exit)(int status), const Log *log, Diag *diag)
{
    const Linkage *linkage = manifest_linkage(image->build->manifest);
    struct link_map *loaded = NULL;
    dlinfo(image->handle, RTLD_DI_LINKMAP, &loaded);
    image->base = loaded->l_addr;
    image->code_start = image->base + linkage->code_start;
    image->code_end = image->base + linkage->code_end;
    if (!(image->constructors = constructors_create(loaded, linkage->size)))
        return diag_no_memory(diag);
    LoadedPlugin plugin = {image->handle, image->base, linkage->size, false};
    if (linkage->library && !libraries_rebind(&plugin))
        return diag_errno(diag, "%s: cannot bind its libraries' symbols", image->build->origin);
    image->is_used_by_library = plugin.is_used_by_library;
    return patches_apply(image, on_exit, log, diag);
}

// The private copies of equal libraries are links to one file.
static void warn_of_changed_libraries(const Build *build, const Log *log)
{
    for (uint32_t i = 0; i < build->libraries.list.count; i++) {
        const char *copy = build->libraries.list.items[i];
        void *handle = dlopen(path_name(copy), RTLD_LAZY | RTLD_NOLOAD);
        struct link_map *loaded = NULL;
        struct stat old;
        struct stat new;
        if (!handle)
            continue;
        dlinfo(handle, RTLD_DI_LINKMAP, &loaded);
        if (stat(loaded->l_name, &old) == 0 && stat(copy, &new) == 0 && old.st_ino != new.st_ino)
            log_warning(log,
                        "%s: it uses the %s that was loaded earlier, and not the one beside it\n"
                        "a library stays for as long as the process; `restart` loads it afresh",
                        build->plugin->name,
                        path_name(copy));
        dlclose(handle);
    }
}

static void fill_slots(const Image *image)
{
    uint32_t count;
    const IdSlot *slots = manifest_slots(image->build->manifest, &count);
    for (uint32_t i = 0; i < count; i++) {
        // Hosts that share the program's own slots agree on them, and may be reading them now.
        uint32_t *slot = (uint32_t *)(image->base + slots[i].address);
        if (*slot != slots[i].id)
            *slot = slots[i].id;
    }
}

Image *image_open(Build *build, void (*on_exit)(int status), const Log *log, Diag *diag)
{
    Image *image = diag_allocated(diag, calloc(1, sizeof *image));
    if (!image)
        return NULL;
    image->build = build_retain(build);
    if (build->copy_path && (!map(image, diag) || !bind_symbols(image, on_exit, log, diag))) {
        image_close(image, &(Log){0});
        return NULL;
    }
    warn_of_changed_libraries(build, log);
    fill_slots(image);
    return image;
}

const char *image_open_for_trial(Image *image, const char *path, Diag *diag)
{
    image->handle = open_file(image->build, path);
    if (!image->handle) {
        const char *error = dlerror();
        return error ? error : "dlopen failed";
    }
    if (!bind_symbols(image, NULL, &(Log){0}, diag))
        return diag->message;
    fill_slots(image);
    return NULL;
}

// ---- Constructors and destructors ----

// The constructor that -ffast-math adds makes the whole thread flush denormals to zero.
static void run_keeping_float_mode(const Image *image, void (*run)(Constructors *))
{
    if (!image->constructors)
        return;
    fenv_t mode;
    fegetenv(&mode);
    run(image->constructors);
    fesetenv(&mode);
}

void image_construct(Image *image)
{
    run_keeping_float_mode(image, constructors_run);
}

void image_destruct(Image *image)
{
    run_keeping_float_mode(image, constructors_run_destructors);
}

void image_cancel_destructors(Image *image)
{
    if (image->constructors)
        constructors_cancel_destructors(image->constructors);
}

bool image_is_still_in_use(const Image *image)
{
    if (!image->constructors)
        return false;
    const Linkage *linkage = manifest_linkage(image->build->manifest);
    return linkage->risk || linkage->unique_symbol || linkage->is_nodelete ||
           image->is_used_by_library || constructors_await_thread(image->constructors);
}

// ---- Closing ----

// dlclose reports success even when it keeps the image.
static bool is_mapped(const Image *image)
{
    Dl_info found;
    return dladdr((void *)image->code_start, &found) && found.dli_fname &&
           strcmp(path_name(found.dli_fname), path_name(path_of(image))) == 0;
}

// The causes that the plugin's author may want to remove. False if there is none.
static bool describe_avoidable_cause(const Image *image, Text *why)
{
    const Linkage *linkage = manifest_linkage(image->build->manifest);
    if (linkage->is_sanitized)
        text_add(why,
                 "AddressSanitizer would crash on its list of variables in a later report\n"
                 "this costs only its memory; a build without the sanitizer is unmapped");
    else if (linkage->risk)
        text_format(why,
                    "it uses %s, so %s might still run its code\n"
                    "this costs only its memory, which `restart` gives back",
                    linkage->risky_import,
                    linkage->risk);
    else if (linkage->is_nodelete)
        text_add(why, "it was linked with -z nodelete\nlink it without that");
    else if (linkage->unique_symbol)
        text_format(why,
                    "it has UNIQUE symbols, such as %s, and later builds will use this one's "
                    "variables of those names\ncompile it with -fno-gnu-unique",
                    linkage->unique_symbol);
    else if (image->constructors && constructors_await_thread(image->constructors))
        text_add(why,
                 "a thread-local variable's destructor has yet to run\n"
                 "give its thread-local variables types that need no destructor");
    else if (image->is_used_by_library)
        text_add(why,
                 "a library that stays loaded uses one of its symbols\n"
                 "link it with a version script that exports rh_plugin alone");
    else
        return false;
    return true;
}

// One that neither its own libraries nor libm has, so it is the program's or one of its libraries'.
static const char *find_foreign_import(const Image *image, const Linkage *linkage)
{
    for (uint32_t i = 0; i < linkage->imports.count; i++) {
        const char *name = linkage->imports.items[i];
        if (dlsym(image->handle, name))
            continue;
        void *libm = dlopen(LIBM_SO, RTLD_LAZY | RTLD_NOLOAD);
        bool is_mathematics = libm && dlsym(libm, name);
        if (libm)
            dlclose(libm);
        if (!is_mathematics)
            return name;
    }
    return NULL;
}

// What the image may have given an address to, or NULL.
static const char *find_holder(const Image *image)
{
    const Linkage *linkage = manifest_linkage(image->build->manifest);
    if (image->holder)
        return image->holder;
    if (linkage->library)
        return linkage->library;
    if (linkage->keeping_import)
        return linkage->keeping_import;
    if (linkage->fork_import && image->constructors &&
        !constructors_are_undone(image->constructors))
        return linkage->fork_import;
    return find_foreign_import(image, linkage);
}

static bool unmap(const Image *image, const Log *log)
{
    Text why = {0};
    rh_log_level level = RH_LOG_WARNING;
    if (!describe_avoidable_cause(image, &why)) {
        const char *holder = find_holder(image);
        if (!holder) {
            dlclose(image->handle);
            if (!is_mapped(image))
                return true;
        }
        level = RH_LOG_INFO;
        text_format(&why, "%s may hold one of its addresses", holder ? holder : "the loader");
    }
    log_write(log,
              level,
              "%s: build %s stays mapped: %s",
              image->build->plugin->name,
              image->build->label,
              text_string(&why));
    text_free(&why);
    return false;
}

bool image_close(Image *image, const Log *log)
{
    bool is_gone = !image->handle || unmap(image, log);
    if (image->constructors)
        constructors_release(image->constructors, !is_gone);
    if (is_gone && image->handle)
        image->build->times_mapped--;
    if (is_gone && image->second_copy)
        unlink(image->second_copy);
    build_release(image->build);
    free(image->second_copy);
    free(image);
    return is_gone;
}
