// The dynamic loader looks for a symbol in the program and its libraries before it looks in the
// plugin, so a plugin's own `step` or `index` is bound to libc's. The manifest lists each pointer
// that could go astray in this way. Usually none has, and opening an image only compares them.
#include "image/image.h"

#include "manifest/elf_linkage.h"
#include "os/files.h"

#include <dlfcn.h>
#include <fenv.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NAMES_SHOWN = 4
};

typedef struct Patcher {
    const Image *image;
    void (*on_exit)(int status);
    uintptr_t locked_start; // The pages that the loader has made read-only.
    uintptr_t locked_end;
    bool unlocked;
    const char *captured[NAMES_SHOWN];
    uint32_t captured_count;
    bool captured_more;
} Patcher;

static void load_for_good(const char *library, int scope)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_NODELETE | scope);
    if (handle)
        dlclose(handle);
}

void *image_dlopen(const Build *build, const char *path)
{
    // Loading and dropping libm would treble the cost of a reload. Being global, it also serves a
    // plugin that was linked without -lm.
    load_for_good(LIBM_SO, RTLD_GLOBAL);
    // The C++ library never unloads. If a plugin brought it in, it would bind to that plugin's
    // template instances, and so keep it mapped.
    if (manifest_linkage(build->manifest)->needs_system_cxx)
        load_for_good(CXX_LIBRARY, RTLD_LOCAL);
    // The constructor that -ffast-math adds makes the whole thread flush denormals to zero.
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

static bool map(Image *image, const Linkage *linkage, Diag *diag)
{
    Build *build = image->build;
    if (!build_restore_copy(build, diag))
        return false;
    // A path that is still mapped, or a UNIQUE symbol that is, would bring back the old statics.
    bool is_used = build->times_mapped || (build->times_opened && linkage->unique_symbol);
    build->times_opened++;
    if (is_used && !(image->second_copy = build_copy_again(build, diag)))
        return false;
    image->handle = image_dlopen(build, path_of(image));
    if (!image->handle) {
        const char *error = dlerror();
        return build_explain_dlerror(build, error ? error : "dlopen failed", diag);
    }
    build->times_mapped++;
    struct link_map *loaded = NULL;
    dlinfo(image->handle, RTLD_DI_LINKMAP, &loaded);
    image->base = loaded->l_addr;
    image->code_start = image->base + linkage->code_start;
    image->code_end = image->base + linkage->code_end;
    return true;
}

// Tells the loader's work from a value that a constructor has since given the variable.
static bool holds_namesake(const Patch *patch, uintptr_t value)
{
    void *target = (void *)(value - (uintptr_t)patch->addend);
    Dl_info found;
    return target && (dlsym(RTLD_DEFAULT, patch->symbol) == target ||
                      (dladdr(target, &found) && found.dli_sname &&
                       strcmp(found.dli_sname, patch->symbol) == 0));
}

static void note_captured(Patcher *patcher, const char *symbol)
{
    for (uint32_t i = 0; i < patcher->captured_count; i++) {
        if (patcher->captured[i] == symbol)
            return;
    }
    if (patcher->captured_count == NAMES_SHOWN)
        patcher->captured_more = true;
    else
        patcher->captured[patcher->captured_count++] = symbol;
}

static bool protect(const Patcher *patcher, int access)
{
    size_t size = patcher->locked_end - patcher->locked_start;
    return mprotect((void *)patcher->locked_start, size, access) == 0;
}

static bool apply_patch(Patcher *patcher, const Patch *patch)
{
    uintptr_t address = patcher->image->base + patch->address;
    uintptr_t *place = (uintptr_t *)address;
    uintptr_t wanted =
        patch->target ? patcher->image->base + patch->target : (uintptr_t)patcher->on_exit;
    if (!wanted || *place == wanted || (patch->is_variable && !holds_namesake(patch, *place)))
        return true;
    if (!patcher->unlocked && address >= patcher->locked_start && address < patcher->locked_end) {
        if (!protect(patcher, PROT_READ | PROT_WRITE))
            return false;
        patcher->unlocked = true;
    }
    *place = wanted;
    if (patch->target)
        note_captured(patcher, patch->symbol);
    return true;
}

static void warn_of_captured(const Patcher *patcher, const Log *log)
{
    Text names = {0};
    for (uint32_t i = 0; i < patcher->captured_count; i++)
        text_format(&names, "%s'%s'", i ? ", " : "", patcher->captured[i]);
    log_warning(log,
                "%s: libc or the program also defines %s%s\n"
                "the plugin now reaches its own, but its constructors did not\n"
                "use static, or build with -fvisibility=hidden and -Wl,-Bsymbolic",
                patcher->image->build->plugin->name,
                text_string(&names),
                patcher->captured_more ? " and more" : "");
    text_free(&names);
}

static bool bind_symbols(const Image *image, void (*on_exit)(int), const Log *log, Diag *diag)
{
    const Linkage *linkage = manifest_linkage(image->build->manifest);
    uintptr_t page_mask = ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    Patcher patcher = {
        .image = image,
        .on_exit = on_exit,
        .locked_start = (image->base + linkage->relro_start) & page_mask,
        .locked_end = (image->base + linkage->relro_end) & page_mask,
    };
    bool done = true;
    for (uint32_t i = 0; done && i < linkage->patches.count; i++)
        done = apply_patch(&patcher, &linkage->patches.items[i]);
    if (!done || (patcher.unlocked && !protect(&patcher, PROT_READ)))
        return diag_errno(diag, "%s: cannot bind its symbols", image->build->origin);
    if (patcher.captured_count && image->build->times_opened == 1)
        warn_of_captured(&patcher, log);
    return true;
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
    if (build->copy_path && (!map(image, manifest_linkage(build->manifest), diag) ||
                             !bind_symbols(image, on_exit, log, diag))) {
        image_close(image, &(Log){0});
        return NULL;
    }
    fill_slots(image);
    return image;
}

// dlclose reports success even when it keeps the image.
static bool is_mapped(const Image *image)
{
    Dl_info found;
    return dladdr((void *)image->code_start, &found) && found.dli_fname &&
           strcmp(path_name(found.dli_fname), path_name(path_of(image))) == 0;
}

static void describe_why_kept(const Linkage *linkage, Text *why)
{
    if (linkage->is_nodelete)
        text_add(why, "it was linked with -z nodelete\nlink it without that");
    else if (linkage->unique_symbol)
        text_format(why,
                    "it has UNIQUE symbols, such as %s, and later builds will use this one's "
                    "variables of those names\ncompile it with -fno-gnu-unique",
                    linkage->unique_symbol);
    else if (linkage->has_thread_destructors)
        text_add(why,
                 "a thread-local variable's destructor has yet to run\n"
                 "give its thread-local variables types that need no destructor");
    else
        text_add(why,
                 "a library that stays loaded uses one of its symbols, or has opened it\n"
                 "link it with a version script that exports rh_plugin alone");
}

static bool unmap(const Image *image, const Log *log)
{
    const Build *build = image->build;
    const Linkage *linkage = manifest_linkage(build->manifest);
    Text why = {0};
    if (linkage->is_sanitized) {
        text_add(&why,
                 "AddressSanitizer would crash on its list of variables in a later report\n"
                 "this costs only its memory; a build without the sanitizer is unmapped");
    } else if (linkage->risk) {
        text_format(
            &why,
            "it uses %s, so %s might still run its code\n"
            "this costs only its memory; to avoid it, move that use to a library of its own",
            linkage->risky_import,
            linkage->risk);
    } else {
        fenv_t mode;
        fegetenv(&mode);
        dlclose(image->handle);
        fesetenv(&mode);
        if (!is_mapped(image))
            return true;
        describe_why_kept(linkage, &why);
    }
    log_warning(log,
                "%s: build %s stays mapped: %s",
                build->plugin->name,
                build->label,
                text_string(&why));
    text_free(&why);
    return false;
}

bool image_close(Image *image, const Log *log)
{
    bool is_gone = !image->handle || unmap(image, log);
    if (is_gone && image->handle)
        image->build->times_mapped--;
    if (is_gone && image->second_copy)
        unlink(image->second_copy);
    build_release(image->build);
    free(image->second_copy);
    free(image);
    return is_gone;
}
