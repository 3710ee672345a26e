#include "persist/restore.h"

#include "ecs/relation.h"
#include "os/files.h"
#include "persist/restore_steps.h"
#include "persist/save_file.h"

#include <assert.h>
#include <sys/param.h>
#include <unistd.h>

// ---- For the sections' readers ----

bool restore_blame(Restore *restore)
{
    if (restore->diag->code == RH_ERROR_NO_MEMORY)
        return false;
    restore->diag->code = RH_ERROR_BAD_SAVE;
    diag_prefix(restore->diag,
                "the %s is damaged: in section %s, ",
                restore->is_checkpoint ? "checkpoint" : "save",
                restore->tag);
    return false;
}

bool restore_ecs_failed(Restore *restore)
{
    diag_set(restore->diag, restore->ecs->error, "%s", ecs_error_text(restore->ecs));
    return restore_blame(restore);
}

bool restore_record_is_whole(Restore *restore)
{
    return !restore->in.overrun || restore_damaged(restore, "a record is cut short");
}

World *restore_take_world(Restore *restore)
{
    uint32_t number = take_u32(&restore->in);
    return number < restore->worlds.count ? restore->worlds.items[number] : NULL;
}

static void read_parts(Restore *restore, char *to, size_t size)
{
    while (size) {
        size_t ready = MIN(size, restore->part->size - restore->part_offset);
        if (ready)
            memcpy(to, (const char *)restore->part->data + restore->part_offset, ready);
        to += ready;
        size -= ready;
        restore->part_offset += ready;
        if (size) {
            restore->part++;
            restore->part_offset = 0;
        }
    }
}

bool restore_read(Restore *restore, void *to, size_t size)
{
    assert(size <= restore->left);
    restore->left -= size;
    if (restore->is_checkpoint) {
        read_parts(restore, to, size);
        return true;
    }
    return !size || (container_read(&restore->file, to, size) &&
                     (restore->left || container_leave(&restore->file)));
}

bool restore_load(Restore *restore)
{
    size_t size = restore->left;
    text_clear(&restore->loaded);
    if (!text_reserve(&restore->loaded, size))
        return diag_no_memory(restore->diag);
    restore->in = byte_reader(restore->loaded.bytes, size);
    return restore_read(restore, restore->loaded.bytes, size);
}

bool restore_records(Restore *restore, bool (*read_record)(Restore *))
{
    while (restore->in.left) {
        if (!read_record(restore))
            return false;
    }
    return true;
}

// ---- Opening ----

// A section that a file need not have is read as an empty one.
static bool enter_in_file(Restore *restore, const SectionFormat *format)
{
    bool found = false;
    if (format->use != ONLY_IN_CHECKPOINTS &&
        !container_enter(&restore->file, format->tag, format->use == IN_EVERY_SAVE, &found))
        return false;
    restore->left = found ? restore->file.left : 0;
    return !found || restore->left || container_leave(&restore->file);
}

static bool read_sections(Restore *restore, const Section *checkpoint)
{
    for (uint32_t number = 0; number < section_count; number++) {
        const SectionFormat *format = &section_formats[number];
        restore->tag = format->tag;
        if (checkpoint) {
            restore->left = section_size(&checkpoint[number]);
            restore->part = checkpoint[number].parts;
            restore->part_offset = 0;
        } else if (!enter_in_file(restore, format)) {
            return false;
        }
        if (!format->read(restore))
            return false;
    }
    if (!relations_link_all(restore->ecs, NULL, true))
        return restore_ecs_failed(restore);
    if (!restore_destroy_transients(restore))
        return false;
    restore->ecs->has_new_world = false;
    restore->state->restored = true;
    return true;
}

static void free_restore(Restore *restore)
{
    container_close(&restore->file);
    text_free(&restore->loaded);
    text_free(&restore->dead_slots);
    array_free(&restore->keys);
    array_free(&restore->worlds);
    array_free(&restore->rows);
    array_free(&restore->columns);
    array_free(&restore->transients);
}

// Finishes what `opened` began, and frees what that needed.
static bool run(Restore *restore, bool opened)
{
    restore->size = restore->file.size;
    bool done = opened && read_sections(restore, NULL) && container_finish(&restore->file);
    free_restore(restore);
    return done;
}

bool restore_checkpoint(State *state, const Section *sections, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag, .is_checkpoint = true};
    for (uint32_t number = 0; number < section_count; number++)
        restore.size += section_size(&sections[number]);
    bool done = read_sections(&restore, sections);
    free_restore(&restore);
    return done;
}

bool restore_bytes(State *state, const void *bytes, size_t size, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag};
    return run(&restore, container_open_bytes(&restore.file, bytes, size, diag));
}

bool restore_container(State *state, ContainerReader *reader, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag, .file = *reader};
    *reader = (ContainerReader){0};
    return run(&restore, true);
}

static void point_to_previous(const char *path, Diag *diag)
{
    char previous[PATH_MAX];
    diag_append(diag, "\n  the file is left as it is; ");
    if (save_file_find_previous(path, previous))
        diag_append(diag,
                    "the previous save is %s\n"
                    "  to go back to that one, move this file away and copy that in its place",
                    previous);
    else
        diag_append(diag, "there is no previous save beside it");
}

bool restore_descriptor(State *state, int descriptor, const char *path, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag};
    if (run(&restore, container_open_descriptor(&restore.file, descriptor, diag)))
        return true;
    diag_prefix(diag, "%s: ", path);
    if (diag->code == RH_ERROR_BAD_SAVE)
        point_to_previous(path, diag);
    return false;
}

bool restore_file(State *state, const char *path, Diag *diag)
{
    int descriptor = file_open(path);
    if (descriptor < 0)
        return diag_errno(diag, "%s", path);
    bool done = restore_descriptor(state, descriptor, path, diag);
    close(descriptor);
    return done;
}
