#include "checkpoints/checkpoint.h"

#include "persist/restore.h"

#include <sys/param.h>

typedef struct Builder {
    Checkpoint *checkpoint;
    const Checkpoint *base;
    Map base_pieces; // By id.
    ChunkWriter writer;
    Diag *diag;
} Builder;

static bool refuse_malformed(Diag *diag)
{
    return diag_fail(diag, RH_ERROR_BAD_SAVE, "the host sent a malformed checkpoint");
}

static bool index_base(Builder *builder)
{
    const Checkpoint *base = builder->base;
    if (base && !map_reserve(&builder->base_pieces, base->pieces.count))
        return diag_no_memory(builder->diag);
    for (uint32_t i = 0; base && i < base->pieces.count; i++)
        map_put(&builder->base_pieces, base->pieces.items[i].id)->pointer = &base->pieces.items[i];
    return true;
}

// The chunk of the base's piece at that place, or NULL.
static Chunk *earlier_chunk(const Builder *builder, const StoredPiece *earlier, size_t at)
{
    return earlier && at < earlier->chunk_count
               ? builder->base->chunks.items[earlier->first_chunk + at]
               : NULL;
}

static Chunk *share_or_write(Builder *builder, Chunk *earlier, const char *bytes, uint32_t size)
{
    if (earlier && earlier->size == size && memcmp(earlier->data, bytes, size) == 0)
        return chunk_retain(earlier);
    builder->checkpoint->info.bytes += size;
    return chunk_write(&builder->writer, bytes, size);
}

static bool add_piece(Builder *builder, PieceHead head, const char *bytes)
{
    Checkpoint *checkpoint = builder->checkpoint;
    const MapEntry *entry = map_find(&builder->base_pieces, head.id);
    const StoredPiece *earlier = entry ? entry->pointer : NULL;
    if (head.unchanged && !earlier)
        return refuse_malformed(builder->diag);
    size_t count = head.unchanged ? earlier->chunk_count : howmany(head.size, CHUNK_BYTES);
    StoredPiece piece = {head.id, head.section, checkpoint->chunks.count, (uint32_t)count};
    if (!array_reserve(&checkpoint->chunks, count) || !array_push(&checkpoint->pieces, piece))
        return diag_no_memory(builder->diag);
    for (size_t i = 0; i < count; i++) {
        Chunk *chunk = earlier_chunk(builder, earlier, i);
        size_t offset = i * CHUNK_BYTES;
        if (head.unchanged)
            chunk_retain(chunk);
        else
            chunk = share_or_write(builder,
                                   chunk,
                                   bytes + offset,
                                   MIN(head.size - offset, CHUNK_BYTES));
        if (!chunk)
            return diag_no_memory(builder->diag);
        checkpoint->chunks.items[checkpoint->chunks.count++] = chunk;
        checkpoint->info.size += chunk->size;
    }
    return true;
}

// Each head is copied before it is checked, since the host can still write to the buffer.
static bool read_buffer(Builder *builder, ByteReader in)
{
    TakeHead counts;
    take_into(&in, &counts, sizeof counts);
    for (uint32_t i = 0; i < counts.build_count && !in.overrun; i++) {
        CheckpointBuild build;
        take_into(&in, &build, sizeof build);
        build.plugin[MAX_PLUGIN_NAME] = '\0';
        if (!array_push(&builder->checkpoint->builds, build))
            return diag_no_memory(builder->diag);
    }
    size_t heads_size = counts.piece_count * sizeof(PieceHead);
    ByteReader heads = byte_reader(take_bytes(&in, heads_size), heads_size);
    builder->writer.expected = in.left;
    for (uint32_t i = 0, section = 0; i < counts.piece_count; i++) {
        PieceHead head;
        take_into(&heads, &head, sizeof head);
        const char *bytes = take_bytes(&in, head.size);
        if (in.overrun || !head.id || head.section < section || head.section >= CHECKPOINT_SECTIONS)
            return refuse_malformed(builder->diag);
        section = head.section;
        if (!add_piece(builder, head, bytes))
            return false;
    }
    return !in.overrun || refuse_malformed(builder->diag);
}

Checkpoint *checkpoint_create(const CheckpointInfo *info,
                              Bytes buffer,
                              const Checkpoint *base,
                              atomic_size_t *held,
                              Diag *diag)
{
    Checkpoint *checkpoint = diag_allocated(diag, calloc(1, sizeof *checkpoint));
    if (!checkpoint)
        return NULL;
    *checkpoint = (Checkpoint){.info = *info, .references = 1, .held = held};
    checkpoint->info.size = checkpoint->info.bytes = 0;
    checkpoint->info.name[MAX_CHECKPOINT_NAME] = '\0';
    Builder builder = {checkpoint, base, .writer.held = held, .diag = diag};
    bool done =
        index_base(&builder) && read_buffer(&builder, byte_reader(buffer.data, buffer.size));
    if (!chunk_writer_finish(&builder.writer) && done)
        done = diag_errno(diag, "cannot protect the checkpoint's memory");
    map_free(&builder.base_pieces);
    checkpoint->own_bytes = sizeof *checkpoint + checkpoint->pieces.capacity * sizeof(StoredPiece) +
                            checkpoint->chunks.capacity * sizeof(Chunk *) +
                            checkpoint->builds.capacity * sizeof(CheckpointBuild);
    *held += checkpoint->own_bytes;
    if (done)
        return checkpoint;
    checkpoint_release(checkpoint);
    return NULL;
}

Checkpoint *checkpoint_extract(const Checkpoint *checkpoint, uint32_t section)
{
    Checkpoint *part = calloc(1, sizeof *part);
    if (!part)
        return NULL;
    *part = (Checkpoint){.references = 1, .held = checkpoint->held};
    bool done = true;
    for (uint32_t p = 0; done && p < checkpoint->pieces.count; p++) {
        StoredPiece piece = checkpoint->pieces.items[p];
        if (piece.section != section)
            continue;
        Chunk **chunks = checkpoint->chunks.items + piece.first_chunk;
        piece.first_chunk = part->chunks.count;
        done = array_reserve(&part->chunks, piece.chunk_count) && array_push(&part->pieces, piece);
        for (uint32_t i = 0; done && i < piece.chunk_count; i++) {
            part->chunks.items[part->chunks.count++] = chunk_retain(chunks[i]);
            part->info.size += chunks[i]->size;
        }
    }
    if (done)
        return part;
    checkpoint_release(part);
    return NULL;
}

void checkpoint_copy_section(const Checkpoint *checkpoint, uint32_t section, Text *to)
{
    for (uint32_t p = 0; p < checkpoint->pieces.count; p++) {
        const StoredPiece *piece = &checkpoint->pieces.items[p];
        for (uint32_t i = 0; piece->section == section && i < piece->chunk_count; i++) {
            const Chunk *chunk = checkpoint->chunks.items[piece->first_chunk + i];
            text_add_bytes(to, chunk->data, chunk->size);
        }
    }
}

Checkpoint *checkpoint_retain(Checkpoint *checkpoint)
{
    if (checkpoint)
        checkpoint->references++;
    return checkpoint;
}

void checkpoint_release(Checkpoint *checkpoint)
{
    if (!checkpoint || --checkpoint->references)
        return;
    chunks_release(checkpoint->chunks.items, checkpoint->chunks.count);
    *checkpoint->held -= checkpoint->own_bytes;
    array_free(&checkpoint->builds);
    array_free(&checkpoint->pieces);
    array_free(&checkpoint->chunks);
    free(checkpoint);
}

void checkpoint_flatten(const Checkpoint *checkpoint, char *to)
{
    uint64_t sizes[CHECKPOINT_SECTIONS] = {0};
    char *next = to + sizeof sizes;
    for (uint32_t p = 0; p < checkpoint->pieces.count; p++) {
        const StoredPiece *piece = &checkpoint->pieces.items[p];
        for (uint32_t i = 0; i < piece->chunk_count; i++) {
            const Chunk *chunk = checkpoint->chunks.items[piece->first_chunk + i];
            next = mempcpy(next, chunk->data, chunk->size);
            sizes[piece->section] += chunk->size;
        }
    }
    memcpy(to, sizes, sizeof sizes);
}

static State *open_sections(const Section *sections, bool checked, Diag *diag)
{
    State *state = diag_allocated(diag, state_create(checked));
    if (!state || restore_checkpoint(state, sections, diag))
        return state;
    state_destroy(state);
    return NULL;
}

State *checkpoint_open(const Checkpoint *checkpoint, Diag *diag)
{
    Bytes *parts = diag_allocated(diag, calloc(checkpoint->chunks.count + 1, sizeof *parts));
    if (!parts)
        return NULL;
    for (uint32_t i = 0; i < checkpoint->chunks.count; i++)
        parts[i] = (Bytes){checkpoint->chunks.items[i]->data, checkpoint->chunks.items[i]->size};
    Section sections[CHECKPOINT_SECTIONS] = {0};
    for (uint32_t i = checkpoint->pieces.count; i-- > 0;) {
        const StoredPiece *piece = &checkpoint->pieces.items[i];
        sections[piece->section].parts = parts + piece->first_chunk;
        sections[piece->section].count += piece->chunk_count;
    }
    State *state = open_sections(sections, false, diag);
    free(parts);
    return state;
}

State *checkpoint_open_flat(Bytes flat, bool checked, Bytes *plugins, Diag *diag)
{
    ByteReader in = byte_reader(flat.data, flat.size);
    uint64_t sizes[CHECKPOINT_SECTIONS];
    Bytes parts[CHECKPOINT_SECTIONS];
    Section sections[CHECKPOINT_SECTIONS];
    take_into(&in, sizes, sizeof sizes);
    for (uint32_t i = 0; i < CHECKPOINT_SECTIONS; i++) {
        parts[i] = (Bytes){take_bytes(&in, sizes[i]), sizes[i]};
        sections[i] = (Section){.parts = &parts[i], .count = 1};
    }
    if (in.overrun) {
        diag_set(diag, RH_ERROR_BAD_SAVE, "the checkpoint is cut short");
        return NULL;
    }
    if (plugins)
        *plugins = parts[PLUGINS_SECTION];
    return open_sections(sections, checked, diag);
}
