// The dynamic loader looks for a symbol in the program and its libraries before it looks in the
// plugin, so a plugin's own `step` or `index` is bound to libc's. The manifest lists each pointer
// that could go astray in this way. Usually none has, and opening an image only compares them.
#include "image/patches.h"

#include "image/constructors.h"
#include "manifest/elf_linkage.h"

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

static uintptr_t wanted_value(const Patcher *patcher, const Patch *patch)
{
    switch (patch->kind) {
    case PATCH_EXIT:
        return (uintptr_t)patcher->on_exit;
    case PATCH_AT_EXIT:
        return (uintptr_t)constructors_at_exit;
    case PATCH_FINALIZE:
        return (uintptr_t)constructors_finalize;
    case PATCH_AT_THREAD_EXIT:
        return (uintptr_t)constructors_at_thread_exit;
    default:
        return patcher->image->base + patch->target;
    }
}

static bool apply_patch(Patcher *patcher, const Patch *patch)
{
    uintptr_t address = patcher->image->base + patch->address;
    uintptr_t *place = (uintptr_t *)address;
    uintptr_t wanted = wanted_value(patcher, patch);
    if (!wanted || *place == wanted)
        return true;
    if (!patcher->unlocked && address >= patcher->locked_start && address < patcher->locked_end) {
        if (!protect(patcher, PROT_READ | PROT_WRITE))
            return false;
        patcher->unlocked = true;
    }
    *place = wanted;
    if (patch->kind == PATCH_OWN)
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
                "the host has made the plugin reach its own\n"
                "use static, or build with -fvisibility=hidden and -Wl,-Bsymbolic",
                patcher->image->build->plugin->name,
                text_string(&names),
                patcher->captured_more ? " and more" : "");
    text_free(&names);
}

bool patches_apply(const Image *image, void (*on_exit)(int), const Log *log, Diag *diag)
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
