#include "checkpoints/chunks.h"

#include "os/huge_pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    // `expected` is only a bound, so a huge page is taken only once this much has been written.
    SMALL_MAPPING_BYTES = 512 << 10,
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

static void release_mapping(Mapping *mapping, unsigned references)
{
    if (atomic_fetch_sub(&mapping->chunks, references) > references)
        return;
    munmap(mapping->data, mapping->size);
    free(mapping);
}

// One chunk can keep a mapping's addresses in use, so mappings are small.
static Mapping *create_mapping(ChunkWriter *writer)
{
    bool is_huge = writer->mapping_count++ && writer->expected >= HUGE_PAGE_BYTES;
    size_t size = is_huge
                      ? HUGE_PAGE_BYTES
                      : roundup(MIN(writer->expected, SMALL_MAPPING_BYTES), (size_t)getpagesize());
    Mapping *mapping = calloc(1, sizeof *mapping + size / SMALLEST_PAGE * sizeof(atomic_uint));
    char *data = MAP_FAILED;
    if (mapping)
        data = is_huge
                   ? huge_pages_map(size)
                   : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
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
    // Otherwise the system would fill in the pages that are given back, to make a huge one again.
    madvise(mapping->data, mapping->size, MADV_NOHUGEPAGE);
    bool is_protected = mprotect(mapping->data, mapping->size, PROT_READ) == 0;
    release_mapping(mapping, 1);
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

// Frees chunks of one mapping. Each system call interrupts the other threads, so adjoining pages
// are given back together.
typedef struct Sweep {
    Mapping *mapping;
    unsigned chunk_count;
    size_t first_page; // Of those that are yet to be given back.
    size_t page_count;
} Sweep;

static void give_back_pages(Sweep *sweep)
{
    size_t page_size = (size_t)getpagesize();
    size_t size = sweep->page_count * page_size;
    if (size)
        madvise(sweep->mapping->data + sweep->first_page * page_size, size, MADV_DONTNEED);
    *sweep->mapping->held -= size;
    sweep->page_count = 0;
}

static void free_chunk(Sweep *sweep, Chunk *chunk)
{
    Mapping *mapping = sweep->mapping;
    size_t last = page_of(mapping, chunk->data + chunk->size - 1);
    for (size_t page = page_of(mapping, chunk->data); page <= last; page++) {
        if (--mapping->page_users[page])
            continue;
        if (page != sweep->first_page + sweep->page_count) {
            give_back_pages(sweep);
            sweep->first_page = page;
        }
        sweep->page_count++;
    }
    *mapping->held -= sizeof *chunk;
    sweep->chunk_count++;
    free(chunk);
}

static void finish_sweep(Sweep *sweep)
{
    if (!sweep->mapping)
        return;
    give_back_pages(sweep);
    release_mapping(sweep->mapping, sweep->chunk_count);
}

void chunks_release(Chunk *const *chunks, size_t count)
{
    Sweep sweep = {0};
    for (size_t i = 0; i < count; i++) {
        if (--chunks[i]->references)
            continue;
        if (!sweep.chunk_count || chunks[i]->mapping != sweep.mapping) {
            finish_sweep(&sweep);
            sweep = (Sweep){.mapping = chunks[i]->mapping};
        }
        free_chunk(&sweep, chunks[i]);
    }
    finish_sweep(&sweep);
}
