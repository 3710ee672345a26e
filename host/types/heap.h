// The buffers that hold the contents of texts and lists. A field holds only a handle, so values are
// copied as bytes, and a collector (collector.h) frees the buffers that no value refers to.
//
// Memory is divided into pages. A page holds cells of one size, or one large cell, and a cell holds
// a BufferHead and then the contents. Contents never move, and never change once a handle to them
// may have been copied. They may grow at their end, because each handle has its own length.
//
// A handle is these bits, multiplied by a constant so that damage to any of them changes them all:
//
//     page number (20 bits) | the page's generation | cell number | length in bytes
//
// A page's generation advances whenever cells of it are freed, and a cell records the generation
// that it was allocated in. So a handle to a freed buffer does not match the cell's next buffer.
//
// Any number of threads may read a heap while none changes it.
#ifndef TYPES_HEAP_H
#define TYPES_HEAP_H

#include "base/arena.h"
#include "base/array.h"
#include "base/diag.h"
#include "base/map.h"
#include "base/text.h"

enum {
    MAX_BUFFER_MIB = 64, // Of one text, or of the items of one list.
    MAX_BUFFER = MAX_BUFFER_MIB << 20,
    MAX_HEAP_MIB = 4096, // Of all pages, garbage included.
    TEXT_ITEM_SIZE = 0,  // Stands for a text where the size of a list's items is asked for.

    HEAP_SIZE_CLASSES = 31,
    HEAP_PAGE_SHIFT = 44,
    HEAP_BITMAP_WORDS = 32,
};

// Zero is the empty text or list.
typedef uint64_t BufferHandle;

#define HANDLE_SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define HANDLE_UNSCRAMBLE UINT64_C(0xf1de83e19937733d) // The two multiply to one.

typedef struct BufferHead {
    uint64_t start; // The unscrambled handle of this buffer, with a length of zero.
    uint32_t used;  // The length of the longest handle to it.
    uint32_t item_size;
} BufferHead;

// The start of a page's memory. It is all that is needed to restore the page from its bytes.
typedef struct PageHead {
    uint64_t live[HEAP_BITMAP_WORDS]; // A bit for each cell that holds a buffer.
    uint64_t origin;                  // As HeapPage's.
    uint32_t cell_size;
    uint32_t cell_count;
    unsigned char reserved[32]; // Makes the contents of the first cell start at a multiple of 64.
} PageHead;

typedef struct HeapPage {
    PageHead *memory; // Of an unused page, a shared head without live cells.
    uint64_t origin;  // The unscrambled handle of cell zero in the present generation.
    uint64_t writes;  // Rises whenever its bytes change.
    uint32_t length_mask;
    uint32_t cell_size; // With the BufferHead. Zero if the page is unused.
    uint16_t cell_mask;
    uint16_t cell_count;
    uint8_t length_bits;
    uint32_t next; // In its size class's list of pages with free cells, or in the unused list.
} HeapPage;

// Where the next cell of one size comes from.
typedef struct SizeClass {
    uint64_t free_cells; // In that word of that page's bitmap.
    uint32_t page;
    uint32_t word;
    uint32_t next_page; // Zero ends the list.
} SizeClass;

// When a collection is due.
typedef enum CollectionPolicy {
    COLLECT_AS_NEEDED,
    COLLECT_ALWAYS, // Under --checked, so that a handle that is kept too long fails at once.
    COLLECT_NEVER,
} CollectionPolicy;

// A zeroed heap is empty.
typedef struct Heap {
    ARRAY(HeapPage) pages; // By number. Page zero is never used.
    SizeClass classes[HEAP_SIZE_CLASSES];
    uint32_t unused_pages;     // The first of a list.
    ARRAY(void *) spare;       // The memory of emptied pages, for reuse.
    uint64_t page_bytes;       // Of the pages in use.
    uint64_t allocated_bytes;  // Of cells, since the last collection.
    uint64_t surviving_bytes;  // What the last collection had to look at.
    uint32_t chances_declined; // To collect, since then.
    CollectionPolicy policy;

    // Literals are the default texts of layouts; see heap_literal.
    Map literals; // By handle: the length and the text.
    Arena literal_arena;
    Text literal_list; // The same texts, each with its NUL.

    rh_error error; // Why the last function that could have changed it failed.
    const char *error_text;
} Heap;

void heap_free(Heap *heap);

// Copies the heap's error to `diag`, and is false.
bool heap_diag(const Heap *heap, Diag *diag);

// ---- Reading ----

// What a handle refers to. A text is followed by a NUL.
typedef struct Contents {
    char *bytes; // NULL if the handle is zero or is not valid.
    uint32_t size;
} Contents;

ALWAYS_INLINE uint32_t heap_cell_of(const HeapPage *page, uint64_t unscrambled)
{
    return (uint32_t)(unscrambled >> page->length_bits) & page->cell_mask;
}

ALWAYS_INLINE BufferHead *heap_cell_head(const HeapPage *page, uint32_t cell)
{
    return (BufferHead *)(void *)((char *)(page->memory + 1) + (size_t)cell * page->cell_size);
}

// A system allocates in the order of its rows, so its next lists are likely to lie just ahead. Most
// cells are longer than one line of the cache.
ALWAYS_INLINE void heap_prefetch_after(const BufferHead *head)
{
    __builtin_prefetch((const char *)head + 2048);
    __builtin_prefetch((const char *)head + 2048 + 64);
}

// Finds no literal. The handle may be any bits at all, and is valid only for its own item size.
ALWAYS_INLINE Contents heap_find(const Heap *heap, BufferHandle handle, uint32_t item_size)
{
    uint64_t bits = handle * HANDLE_UNSCRAMBLE;
    if (UNLIKELY(bits >> HEAP_PAGE_SHIFT >= heap->pages.count))
        return (Contents){0};
    const HeapPage *page = &heap->pages.items[bits >> HEAP_PAGE_SHIFT];
    uint32_t cell = heap_cell_of(page, bits);
    if (UNLIKELY(!(page->memory->live[cell / 64] >> cell % 64 & 1)))
        return (Contents){0};
    BufferHead *head = heap_cell_head(page, cell);
    heap_prefetch_after(head);
    uint32_t size = (uint32_t)bits & page->length_mask;
    if (UNLIKELY(head->start != bits - size || head->item_size != item_size || size > head->used))
        return (Contents){0};
    return (Contents){(char *)(head + 1), size};
}

// Of a text. `heap` may be NULL, and then holds nothing.
Contents heap_text(const Heap *heap, BufferHandle text);
// The same, but "" for an empty text or a handle that is not valid.
const char *heap_chars(const Heap *heap, BufferHandle text);

// A list's items. There are none if the handle is not valid. `heap` may be NULL.
typedef struct Items {
    char *first;
    uint32_t count;
} Items;
Items heap_items(const Heap *heap, BufferHandle list, uint32_t item_size);

// The handle in a field, which may be unaligned.
ALWAYS_INLINE BufferHandle handle_load(const void *field)
{
    BufferHandle handle;
    memcpy(&handle, field, sizeof handle);
    return handle;
}

ALWAYS_INLINE void handle_store(void *field, BufferHandle handle)
{
    memcpy(field, &handle, sizeof handle);
}

// ---- Making buffers ----
// On failure these set Heap.error, and leave *handle alone.

// A buffer of `size` bytes, above zero, for the caller to fill. It has room to grow to `room` bytes
// in place. NULL on failure.
char *
heap_allocate(Heap *heap, uint32_t item_size, uint64_t size, uint64_t room, BufferHandle *handle);
// The same in a page of its own, for heap_move.
char *heap_allocate_alone(Heap *heap, uint32_t item_size, uint32_t size, BufferHandle *handle);

// Fails unless the bytes are UTF-8 without a NUL, and within the limit.
bool heap_check_text(Heap *heap, const char *bytes, uint64_t size);
// Checks and copies the bytes.
bool heap_add_text(Heap *heap, const char *bytes, uint64_t size, BufferHandle *handle);

// The same for a char array, which may hold any bytes: each that is not UTF-8 becomes U+FFFD.
bool heap_add_string(Heap *heap, const char *string, uint32_t size, BufferHandle *handle);

// As heap_add_text, for the default of a text field. Its handle is a hash of the text, so it is the
// same in every heap, and a layout's defaults can be copied as bytes. A literal is never collected.
bool heap_literal(Heap *heap, const char *bytes, size_t size, BufferHandle *handle);
// Adds the literals of another heap, which may be NULL.
bool heap_add_literals(Heap *heap, const Heap *other);

// Extends a list by `more` bytes without moving it, and gives the room for them. NULL, with no
// error, if the buffer is full or another handle has extended it already.
ALWAYS_INLINE char *heap_extend(Heap *heap, Contents list, uint64_t more, BufferHandle *handle)
{
    BufferHead *head = (BufferHead *)(void *)list.bytes - 1;
    HeapPage *page = &heap->pages.items[head->start >> HEAP_PAGE_SHIFT];
    if (head->used != list.size || list.size + more + sizeof *head > page->cell_size)
        return NULL;
    page->writes++;
    head->used += (uint32_t)more;
    *handle = (head->start + head->used) * HANDLE_SCRAMBLE;
    return list.bytes + list.size;
}

// Replaces `removed` bytes of a list at offset `at` with `added` bytes, which are zero if `bytes`
// is NULL. `list` is what *handle refers to. Other handles to it keep their contents.
bool heap_splice(Heap *heap,
                 Contents list,
                 uint32_t item_size,
                 uint32_t at,
                 uint32_t removed,
                 const void *bytes,
                 uint64_t added,
                 BufferHandle *handle);

// For --checked: the size of the page of a buffer from heap_allocate_alone, and a move of that page
// to other memory. The move gives the old memory. Move the page back before a collection.
size_t heap_page_size_of(const Heap *heap, BufferHandle handle);
void *heap_move(Heap *heap, BufferHandle handle, void *memory);

// ---- Raw copies, for checkpoints ----

// A heap is its parts, numbered from zero. Handles stay valid in a heap that is restored from them.
typedef struct HeapPart {
    const void *bytes;
    size_t size;     // Zero if the part is unused.
    uint64_t writes; // In one heap, equal counts for a part's number mean equal bytes.
} HeapPart;

uint32_t heap_part_count(const Heap *heap);
HeapPart heap_part(const Heap *heap, uint32_t number);
// Adds a copy of a part to a heap in which nothing has been allocated. Numbers must rise.
bool heap_restore_part(Heap *heap, uint32_t number, const void *bytes, size_t size);

// ---- For the collector ----

// Frees each buffer whose bit in `marks` is clear. It has HEAP_BITMAP_WORDS words for each page.
// Gives the bytes of the cells that are left.
uint64_t heap_sweep(Heap *heap, const uint64_t *marks);
// Frees the spare memory beyond that many bytes.
void heap_trim(Heap *heap, uint64_t kept_bytes);

#endif
