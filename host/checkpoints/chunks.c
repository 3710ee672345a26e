#include "checkpoints/chunks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    // One chunk can keep a mapping's addresses in use, so mappings are small.
    MAPPING_BYTES = 1 << 20,
    SMALLEST_PAGE = 4096,
};

typedef struct Mapping {
    char *data;
    size_t size;
    atomic_size_t *held;
    atomic_uint chunks; // And one for a writer that is filling it.
    atomic_uint page_users[];
} Mapping;

static size_t page_of(const Mapping *mapping, const char *byte)
{
    return (size_t)(byte - mapping->data) / (size_t)getpagesize();
}

static void release_mapping(Mapping *mapping)
{
    if (--mapping->chunks)
        return;
    munmap(mapping->data, mapping->size);
    free(mapping);
}

static Mapping *create_mapping(const ChunkWriter *writer)
{
    size_t size = roundup(MIN(writer->expected, MAPPING_BYTES), (size_t)getpagesize());
    Mapping *mapping = calloc(1, sizeof *mapping + size / SMALLEST_PAGE * sizeof(atomic_uint));
    char *data = mapping
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED) {
        free(mapping);
        return NULL;
    }
    mapping->data = data;
    mapping->size = size;
    mapping->held = writer->held;
    mapping->chunks = 1;
    return mapping;
}

bool chunk_writer_finish(ChunkWriter *writer)
{
    Mapping *mapping = writer->mapping;
    if (!mapping)
        return true;
    size_t needed = roundup(writer->used, (size_t)getpagesize());
    if (needed && needed < mapping->size && !munmap(mapping->data + needed, mapping->size - needed))
        mapping->size = needed;
    bool is_protected = mprotect(mapping->data, mapping->size, PROT_READ) == 0;
    release_mapping(mapping);
    writer->mapping = NULL;
    writer->used = 0;
    return is_protected;
}

Chunk *chunk_write(ChunkWriter *writer, const void *bytes, uint32_t size)
{
    writer->expected = MAX(writer->expected, size);
    if (writer->mapping && size > writer->mapping->size - writer->used &&
        !chunk_writer_finish(writer))
        return NULL;
    if (!writer->mapping)
        writer->mapping = create_mapping(writer);
    Mapping *mapping = writer->mapping;
    Chunk *chunk = mapping ? malloc(sizeof *chunk) : NULL;
    if (!chunk)
        return NULL;
    *chunk = (Chunk){memcpy(mapping->data + writer->used, bytes, size), size, 1, mapping};
    writer->used += size;
    writer->expected -= size;
    mapping->chunks++;
    size_t taken = sizeof *chunk;
    size_t last = page_of(mapping, chunk->data + size - 1);
    for (size_t page = page_of(mapping, chunk->data); page <= last; page++)
        taken += mapping->page_users[page]++ ? 0 : (size_t)getpagesize();
    *mapping->held += taken;
    return chunk;
}

Chunk *chunk_retain(Chunk *chunk)
{
    chunk->references++;
    return chunk;
}

void chunk_release(Chunk *chunk)
{
    if (--chunk->references)
        return;
    Mapping *mapping = chunk->mapping;
    size_t page_size = (size_t)getpagesize();
    size_t last = page_of(mapping, chunk->data + chunk->size - 1);
    // Only the first and the last page can have another user, so those that are freed adjoin.
    size_t freed = 0;
    char *end = NULL;
    for (size_t page = page_of(mapping, chunk->data); page <= last; page++) {
        if (--mapping->page_users[page])
            continue;
        freed += page_size;
        end = mapping->data + (page + 1) * page_size;
    }
    if (freed)
        madvise(end - freed, freed, MADV_DONTNEED);
    *mapping->held -= freed + sizeof *chunk;
    free(chunk);
    release_mapping(mapping);
}
