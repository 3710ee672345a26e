// The memory of checkpoints: runs of bytes that never change, and that several checkpoints share.
//
// Chunks are packed into mappings of their own, which are read-only once filled. So even when the
// store is in the host's process, a wild pointer faults and does no harm. A page goes back to the
// system when no chunk lies on it.
#ifndef CHECKPOINTS_CHUNKS_H
#define CHECKPOINTS_CHUNKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CHUNK_BYTES = 16 << 10 // At most.
};

typedef struct Chunk {
    const char *data;
    uint32_t size;
    atomic_uint references;
    struct Mapping *mapping;
} Chunk;

// Makes the new chunks of one checkpoint. Set the first two members.
typedef struct ChunkWriter {
    atomic_size_t *held; // Counts the bytes that chunks take, for as long as they do.
    size_t expected;     // How many more bytes there may be.
    struct Mapping *mapping;
    size_t used;
    uint32_t mapping_count;
} ChunkWriter;

// NULL if out of memory.
Chunk *chunk_write(ChunkWriter *writer, const void *bytes, uint32_t size);
// Call it before any of the chunks is released. False if they could not be made read-only.
bool chunk_writer_finish(ChunkWriter *writer);

// Any thread may call these.
Chunk *chunk_retain(Chunk *chunk);
void chunks_release(Chunk *const *chunks, size_t count);

#endif
