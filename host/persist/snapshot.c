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

static bool take(Snapshot *snapshot, State *state, const Map *versions, const char *tags)
{
    snapshot->state = state;
    snapshot->ecs = &state->ecs;
    snapshot->for_checkpoint = versions != NULL;
    snapshot->versions = versions;
    snapshot->packer = (Packer){.heap = &state->ecs.heap, .records = &snapshot->buffers};
    for (uint32_t section = 0; section < section_count; section++) {
        if ((!tags || strstr(tags, section_formats[section].tag)) &&
            !take_section(snapshot, section))
            return false;
    }
    return true;
}

bool snapshot_take(Snapshot *snapshot, State *state, const Map *versions)
{
    *snapshot = (Snapshot){0};
    return take(snapshot, state, versions, NULL);
}

bool snapshot_take_some(Snapshot *snapshot, State *state, const char *tags)
{
    *snapshot = (Snapshot){0};
    return take(snapshot, state, NULL, tags);
}

// A large text that the last snapshot hardly used, as when no name had changed, is given back.
static void reuse_text(Text *text)
{
    enum {
        ALWAYS_KEPT = 64 << 10
    };
    if (text->capacity > ALWAYS_KEPT && text->length < text->capacity / 8)
        text_free(text);
    text_clear(text);
}

bool snapshot_retake(Snapshot *snapshot, State *state, const Map *versions)
{
    for (uint32_t section = 0; section < MAX_SECTIONS; section++)
        reuse_text(&snapshot->texts[section]);
    reuse_text(&snapshot->scratch);
    snapshot->pieces.count = snapshot->tables.count = 0;
    snapshot->tables_version = 0;
    arena_reset(&snapshot->arena);
    arena_trim(&snapshot->arena);
    return take(snapshot, state, versions, NULL);
}

void snapshot_free(Snapshot *snapshot)
{
    for (uint32_t section = 0; section < MAX_SECTIONS; section++)
        text_free(&snapshot->texts[section]);
    array_free(&snapshot->pieces);
    array_free(&snapshot->tables);
    packer_free(&snapshot->packer);
    text_free(&snapshot->buffers);
    text_free(&snapshot->scratch);
    arena_free(&snapshot->arena);
}

bool snapshot_sections(Snapshot *snapshot, Section sections[MAX_SECTIONS])
{
    Bytes *parts = arena_new(&snapshot->arena, Bytes, snapshot->pieces.count);
    for (uint32_t number = 0, at = 0; parts && number < section_count; number++) {
        uint32_t first = at;
        for (; at < snapshot->pieces.count && snapshot->pieces.items[at].section == number; at++)
            parts[at] = snapshot->pieces.items[at].bytes;
        sections[number] = (Section){section_formats[number].tag, parts + first, at - first};
    }
    return parts != NULL;
}

uint32_t snapshot_file_sections(Snapshot *snapshot, Section sections[MAX_SECTIONS])
{
    if (!snapshot_sections(snapshot, sections))
        return 0;
    uint32_t count = 0;
    for (uint32_t number = 0; number < section_count; number++) {
        if (section_formats[number].use == IN_EVERY_SAVE || section_size(&sections[number]))
            sections[count++] = sections[number];
    }
    return count;
}

bool snapshot_write(Snapshot *snapshot, int descriptor, uint64_t *size)
{
    Section sections[MAX_SECTIONS];
    uint32_t count = snapshot_file_sections(snapshot, sections);
    errno = ENOMEM;
    return count && container_write(&save_container, descriptor, sections, count, size);
}
