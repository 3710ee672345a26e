#include "persist/snapshot.h"

#include <errno.h>
#include <xxhash.h>

// The number of a section's text among its pieces.
#define TEXT_PIECE UINT64_MAX

uint64_t version_mix(uint64_t version, uint64_t number)
{
    uint64_t both[] = {version, number};
    return XXH3_64bits(both, sizeof both) | 1;
}

bool snapshot_is_unchanged(const Snapshot *snapshot, uint64_t number, uint64_t version)
{
    uint64_t id = version_mix(snapshot->section, number);
    const MapEntry *last = snapshot->versions ? map_find(snapshot->versions, id) : NULL;
    return last && last->number == version;
}

bool snapshot_add(Snapshot *snapshot, uint64_t number, uint64_t version, Bytes bytes)
{
    Piece piece = {.id = version_mix(snapshot->section, number), version, snapshot->section};
    piece.unchanged = snapshot_is_unchanged(snapshot, number, version);
    if (!piece.unchanged)
        piece.bytes = bytes;
    return array_push(&snapshot->pieces, piece);
}

bool snapshot_text_is_unchanged(Snapshot *snapshot, uint64_t version)
{
    snapshot->text_version = version | 1;
    return snapshot_is_unchanged(snapshot, TEXT_PIECE, snapshot->text_version);
}

static bool take_section(Snapshot *snapshot, uint32_t section)
{
    Text *text = &snapshot->texts[section];
    snapshot->section = section;
    snapshot->text = text;
    snapshot->text_version = 0;
    if (!section_formats[section].write(snapshot) || text->failed)
        return false;
    uint64_t version = snapshot->text_version;
    if (!version && snapshot->for_checkpoint)
        version = XXH3_64bits(text->bytes, text->length);
    return snapshot_add(snapshot, TEXT_PIECE, version, (Bytes){text->bytes, text->length});
}

bool snapshot_take(Snapshot *snapshot, State *state, const Map *versions)
{
    *snapshot = (Snapshot){
        .state = state,
        .ecs = &state->ecs,
        .for_checkpoint = versions != NULL,
        .versions = versions,
        .packer = {.heap = &state->ecs.heap, .records = &snapshot->buffers},
    };
    for (uint32_t section = 0; section < section_count; section++) {
        if (!take_section(snapshot, section))
            return false;
    }
    return true;
}

void snapshot_free(Snapshot *snapshot)
{
    for (uint32_t section = 0; section < MAX_SECTIONS; section++)
        text_free(&snapshot->texts[section]);
    array_free(&snapshot->pieces);
    array_free(&snapshot->tables);
    packer_free(&snapshot->packer);
    text_free(&snapshot->buffers);
    arena_free(&snapshot->arena);
}

bool snapshot_write(const Snapshot *snapshot, int descriptor, uint64_t *size)
{
    Bytes *parts = calloc(snapshot->pieces.count, sizeof *parts);
    if (!parts)
        return false;
    Section sections[MAX_SECTIONS];
    uint32_t count = 0;
    for (uint32_t number = 0, at = 0; number < section_count; number++) {
        Section section = {.tag = section_formats[number].tag, parts + at};
        for (; at < snapshot->pieces.count && snapshot->pieces.items[at].section == number; at++)
            parts[at] = snapshot->pieces.items[at].bytes;
        section.count = (size_t)(parts + at - section.parts);
        if (section_formats[number].use == IN_EVERY_SAVE || section_size(&section))
            sections[count++] = section;
    }
    bool done = container_write(descriptor, sections, count, size);
    int cause = errno;
    free(parts);
    errno = cause;
    return done;
}
