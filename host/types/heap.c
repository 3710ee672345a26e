// Pages and cells. heap_text.c has texts and literals.
#include "types/heap.h"

#include "os/clock.h"
#include "types/heap_private.h"

#include <sys/param.h>
#include <xxhash.h>

enum {
    PAGE_BYTES = 64 * 1024,
    SMALLEST_CELL = 32,
    LARGEST_SHARED_CELL = 8192, // A larger one has a page of its own.
    CELL_ALIGN = 64,
};

#define POSITION_MASK ((UINT64_C(1) << HEAP_PAGE_SHIFT) - 1)

_Static_assert(HANDLE_SCRAMBLE *HANDLE_UNSCRAMBLE == 1, "a handle must unscramble");
_Static_assert((sizeof(PageHead) + sizeof(BufferHead)) % CELL_ALIGN == 0, "items must be aligned");
_Static_assert(PAGE_BYTES / SMALLEST_CELL <= HEAP_BITMAP_WORDS * 64, "each cell needs a bit");

static const PageHead no_cells;

bool heap_fail(Heap *heap, rh_error code, const char *text)
{
    heap->error = code;
    heap->error_text = text;
    return false;
}

bool heap_diag(const Heap *heap, Diag *diag)
{
    return diag_fail(diag, heap->error, "%s", heap->error_text);
}

bool heap_check_size(Heap *heap, uint64_t size)
{
    _Static_assert(MAX_BUFFER_MIB == 64, "the message gives the limit");
    return size <= MAX_BUFFER ||
           heap_fail(heap, RH_ERROR_LIMIT, "a text or a list has at most 64 MiB");
}

// ---- Size classes ----
// Cell sizes go up by 16 bytes to 128, and then by a quarter of the last power of two.

ALWAYS_INLINE uint32_t class_of(uint32_t cell_size)
{
    if (cell_size <= 128)
        return (cell_size - 17) / 16;
    uint32_t power = 31 - (uint32_t)__builtin_clz(cell_size - 1);
    return 7 + (power - 7) * 4 + ((cell_size - 1) >> (power - 2) & 3);
}

static uint32_t class_cell_size(uint32_t number)
{
    return number < 7 ? SMALLEST_CELL + 16 * number
                      : (5 + (number - 7) % 4) << (5 + (number - 7) / 4);
}

// ---- Pages ----

static bool is_shared(const HeapPage *page)
{
    return page->cell_count > 1;
}

static size_t page_size(uint32_t cell_size, uint32_t cell_count)
{
    return cell_count > 1 ? PAGE_BYTES : roundup(sizeof(PageHead) + cell_size, CELL_ALIGN);
}

// Moves past every handle that the page has issued so far.
static void advance_generation(HeapPage *page, uint64_t generations)
{
    uint64_t last = (((uint64_t)page->cell_mask + 1) << page->length_bits) - 1;
    uint64_t position = (page->origin & ~last) + generations * (last + 1);
    page->origin = (page->origin & ~POSITION_MASK) | (position & POSITION_MASK);
}

// Generations start at random. A handle from another heap, or from before a rewind, is then as
// unlikely to be valid as any other bits.
static uint64_t random_bits(uint64_t salt)
{
    int64_t now = clock_now();
    return XXH3_64bits_withSeed(&now, sizeof now, salt);
}

static bool add_unused_page(Heap *heap)
{
    uint64_t number = heap->pages.count;
    if (number == LITERAL_PAGE)
        return heap_fail(heap, RH_ERROR_LIMIT, "there are too many large texts and lists");
    HeapPage page = {
        .memory = (PageHead *)&no_cells,
        .origin = number * (POSITION_MASK + 1) | (random_bits(number) & POSITION_MASK),
        .next = heap->unused_pages,
    };
    if (!array_push(&heap->pages, page))
        return heap_no_memory(heap);
    heap->unused_pages = (uint32_t)number;
    return true;
}

// Puts the first unused page to use, and gives its number. Zero on failure.
static uint32_t open_page(Heap *heap, uint32_t cell_size, uint32_t cell_count)
{
    _Static_assert(MAX_HEAP_MIB == 4096, "the message gives the limit");
    size_t size = page_size(cell_size, cell_count);
    if (heap->page_bytes + size > (uint64_t)MAX_HEAP_MIB << 20)
        return heap_fail(heap,
                         RH_ERROR_LIMIT,
                         "texts and lists would take more than 4096 MiB, counting the copies that "
                         "this tick's changes have left behind");
    while (!heap->unused_pages) {
        if (!add_unused_page(heap))
            return 0;
    }
    PageHead *memory = cell_count > 1 && heap->spare.count ? heap->spare.items[--heap->spare.count]
                                                           : aligned_alloc(CELL_ALIGN, size);
    if (!memory)
        return heap_no_memory(heap);
    uint32_t number = heap->unused_pages;
    HeapPage *page = &heap->pages.items[number];
    heap->unused_pages = page->next;
    heap->page_bytes += size;
    page->memory = memory;
    page->cell_size = cell_size;
    page->cell_count = (uint16_t)cell_count;
    page->cell_mask = cell_count > 1 ? (uint16_t)(UINT32_MAX >> __builtin_clz(cell_count - 1)) : 0;
    page->length_mask = UINT32_MAX >> __builtin_clz(cell_size - 1);
    page->length_bits = (uint8_t)__builtin_popcount(page->length_mask);
    page->next = 0;
    page->writes++;
    advance_generation(page, 1);
    *memory = (PageHead){.origin = page->origin, .cell_size = cell_size, .cell_count = cell_count};
    return number;
}

static void close_page(Heap *heap, uint32_t number)
{
    HeapPage *page = &heap->pages.items[number];
    heap->page_bytes -= page_size(page->cell_size, page->cell_count);
    if (!is_shared(page) || !array_push(&heap->spare, page->memory))
        free(page->memory);
    *page =
        (HeapPage){.memory = (PageHead *)&no_cells, .origin = page->origin, .writes = page->writes};
}

void heap_trim(Heap *heap, uint64_t kept_bytes)
{
    while (heap->spare.count > kept_bytes / PAGE_BYTES)
        free(heap->spare.items[--heap->spare.count]);
}

void heap_free(Heap *heap)
{
    for (uint32_t i = 0; i < heap->pages.count; i++) {
        if (heap->pages.items[i].cell_size)
            free(heap->pages.items[i].memory);
    }
    heap_trim(heap, 0);
    array_free(&heap->pages);
    array_free(&heap->spare);
    map_free(&heap->literals);
    arena_free(&heap->literal_arena);
    text_free(&heap->literal_list);
    *heap = (Heap){0};
}

// ---- Allocating ----

static uint64_t free_cells_in(const HeapPage *page, uint32_t word)
{
    uint32_t count = page->cell_count - word * 64;
    return ~page->memory->live[word] & (count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX);
}

// Moves on to the next word of a bitmap that has a free cell.
static NOINLINE bool refill(Heap *heap, uint32_t class_number)
{
    SizeClass *class = &heap->classes[class_number];
    uint32_t cell_size = class_cell_size(class_number);
    while (!class->free_cells) {
        if (class->page && (class->word + 1) * 64 < heap->pages.items[class->page].cell_count) {
            class->word++;
        } else {
            class->page = class->next_page;
            if (!class->page)
                class->page =
                    open_page(heap, cell_size, (PAGE_BYTES - sizeof(PageHead)) / cell_size);
            if (!class->page)
                return false;
            class->next_page = heap->pages.items[class->page].next;
            class->word = 0;
        }
        class->free_cells = free_cells_in(&heap->pages.items[class->page], class->word);
    }
    heap->allocated_bytes += (uint64_t)__builtin_popcountll(class->free_cells) * cell_size;
    return true;
}

ALWAYS_INLINE char *
occupy(HeapPage *page, uint32_t cell, uint32_t item_size, uint32_t size, BufferHandle *handle)
{
    BufferHead *head = heap_cell_head(page, cell);
    heap_prefetch_after(head);
    uint64_t start = page->origin + ((uint64_t)cell << page->length_bits);
    page->memory->live[cell / 64] |= UINT64_C(1) << cell % 64;
    page->writes++;
    *head = (BufferHead){start, size, item_size};
    *handle = (start + size) * HANDLE_SCRAMBLE;
    return (char *)(head + 1);
}

static NOINLINE char *
allocate_page(Heap *heap, uint32_t item_size, uint64_t size, uint64_t room, BufferHandle *handle)
{
    if (!heap_check_size(heap, size))
        return NULL;
    uint32_t cell_size = sizeof(BufferHead) + MIN(room, MAX_BUFFER + (item_size == TEXT_ITEM_SIZE));
    uint32_t number = open_page(heap, cell_size, 1);
    if (!number)
        return NULL;
    heap->allocated_bytes += page_size(cell_size, 1);
    return occupy(&heap->pages.items[number], 0, item_size, (uint32_t)size, handle);
}

char *heap_allocate_alone(Heap *heap, uint32_t item_size, uint32_t size, BufferHandle *handle)
{
    return allocate_page(heap, item_size, size, size, handle);
}

char *
heap_allocate(Heap *heap, uint32_t item_size, uint64_t size, uint64_t room, BufferHandle *handle)
{
    if (UNLIKELY(room > LARGEST_SHARED_CELL - sizeof(BufferHead)))
        return allocate_page(heap, item_size, size, room, handle);
    uint32_t cell_size = (uint32_t)room + sizeof(BufferHead);
    // Cells are aligned to 16 bytes. Only items whose size is a multiple of 32 can need more.
    if (UNLIKELY(item_size % 32 == 0 && item_size != TEXT_ITEM_SIZE))
        cell_size = roundup(cell_size, CELL_ALIGN);
    uint32_t class_number = class_of(cell_size);
    SizeClass *class = &heap->classes[class_number];
    if (UNLIKELY(!class->free_cells) && !refill(heap, class_number))
        return NULL;
    uint32_t cell = class->word * 64 + (uint32_t)__builtin_ctzll(class->free_cells);
    class->free_cells &= class->free_cells - 1;
    return occupy(&heap->pages.items[class->page], cell, item_size, (uint32_t)size, handle);
}

// ---- Lists ----

Items heap_items(const Heap *heap, BufferHandle list, uint32_t item_size)
{
    Contents contents = heap ? heap_find(heap, list, item_size) : (Contents){0};
    return (Items){contents.bytes, contents.size / item_size};
}

static void fill(char *to, const void *bytes, uint64_t size)
{
    if (bytes)
        memcpy(to, bytes, size);
    else
        memset(to, 0, size);
}

bool heap_splice(Heap *heap,
                 Contents list,
                 uint32_t item_size,
                 uint32_t at,
                 uint32_t removed,
                 const void *bytes,
                 uint64_t added,
                 BufferHandle *handle)
{
    uint32_t after = list.size - at - removed;
    uint64_t size = at + added + after;
    if (!added && !removed)
        return true;
    if (size == at) { // A shorter handle to the same buffer.
        *handle = size ? *handle - removed * HANDLE_SCRAMBLE : 0;
        return true;
    }
    bool appends = at == list.size;
    char *end = appends && list.bytes ? heap_extend(heap, list, added, handle) : NULL;
    if (end) {
        fill(end, bytes, added);
        return true;
    }
    uint64_t room = appends ? MAX(size, MAX(2 * (uint64_t)list.size, 32)) : size;
    char *copy = heap_allocate(heap, item_size, size, room, handle);
    if (!copy)
        return false;
    fill(copy + at, bytes, added);
    if (list.bytes) {
        memcpy(copy, list.bytes, at);
        memcpy(copy + at + added, list.bytes + at + removed, after);
    }
    return true;
}

static HeapPage *page_of(const Heap *heap, BufferHandle handle)
{
    return &heap->pages.items[handle * HANDLE_UNSCRAMBLE >> HEAP_PAGE_SHIFT];
}

size_t heap_page_size_of(const Heap *heap, BufferHandle handle)
{
    return page_size(page_of(heap, handle)->cell_size, 1);
}

void *heap_move(Heap *heap, BufferHandle handle, void *memory)
{
    HeapPage *page = page_of(heap, handle);
    void *old = page->memory;
    page->memory = memcpy(memory, old, heap_page_size_of(heap, handle));
    page->writes++;
    return old;
}

// ---- Sweeping ----

// Puts a page in use on its size class's list, and gives the bytes of its live cells.
static uint64_t list_page(Heap *heap, uint32_t number)
{
    HeapPage *page = &heap->pages.items[number];
    uint32_t count = 0;
    for (uint32_t word = 0; word * 64 < page->cell_count; word++)
        count += (uint32_t)__builtin_popcountll(page->memory->live[word]);
    if (is_shared(page) && count < page->cell_count) {
        SizeClass *class = &heap->classes[class_of(page->cell_size)];
        page->next = class->next_page;
        class->next_page = number;
    }
    return (uint64_t)count * page->cell_size;
}

// Whether any cell is left.
static bool sweep_page(HeapPage *page, const uint64_t *marks)
{
    uint64_t freed = 0;
    uint64_t left = 0;
    for (uint32_t word = 0; word * 64 < page->cell_count; word++) {
        uint64_t *live = &page->memory->live[word];
        freed |= *live & ~marks[word];
        left |= *live &= marks[word];
    }
    if (freed) {
        advance_generation(page, 1);
        page->memory->origin = page->origin;
        page->writes++;
    }
    return left;
}

uint64_t heap_sweep(Heap *heap, const uint64_t *marks)
{
    uint64_t live_bytes = 0;
    memset(heap->classes, 0, sizeof heap->classes);
    heap->unused_pages = 0;
    for (uint32_t number = heap->pages.count; number-- > 1;) {
        HeapPage *page = &heap->pages.items[number];
        if (page->cell_size && !sweep_page(page, marks + (size_t)number * HEAP_BITMAP_WORDS))
            close_page(heap, number);
        if (page->cell_size) {
            live_bytes += list_page(heap, number);
        } else {
            page->next = heap->unused_pages;
            heap->unused_pages = number;
        }
    }
    return live_bytes;
}

// ---- Raw copies ----
// Part zero is the list of literals. Any other is the page of that number, up to its last live
// cell.

uint32_t heap_part_count(const Heap *heap)
{
    return MAX(heap->pages.count, heap->literal_list.length > 0);
}

HeapPart heap_part(const Heap *heap, uint32_t number)
{
    const Text *literals = &heap->literal_list;
    if (!number)
        return (HeapPart){literals->bytes, literals->length, literals->length};
    const HeapPage *page = &heap->pages.items[number];
    for (uint32_t word = (page->cell_count + 63U) / 64; word-- > 0;) {
        uint64_t live = page->memory->live[word];
        if (!live)
            continue;
        size_t cells = MIN(word * 64 + 64 - (uint32_t)__builtin_clzll(live), page->cell_count);
        return (HeapPart){page->memory, sizeof(PageHead) + cells * page->cell_size, page->writes};
    }
    return (HeapPart){.writes = page->writes};
}

static bool is_sound_page(const PageHead *head, size_t size)
{
    uint32_t cell = head->cell_size;
    if (cell <= sizeof(BufferHead) || cell > MAX_BUFFER + 1 + sizeof(BufferHead))
        return false;
    if (head->cell_count != 1 &&
        (cell > LARGEST_SHARED_CELL || cell != class_cell_size(class_of(cell)) ||
         head->cell_count != (PAGE_BYTES - sizeof *head) / cell))
        return false;
    return size <= page_size(cell, head->cell_count);
}

bool heap_restore_part(Heap *heap, uint32_t number, const void *bytes, size_t size)
{
    if (!size)
        return true;
    if (!number)
        return heap_restore_literals(heap, bytes, size);
    PageHead head = {0};
    memcpy(&head, bytes, MIN(size, sizeof head));
    if (number < heap->pages.count || !is_sound_page(&head, size))
        return heap_fail(heap, RH_ERROR_BAD_SAVE, "a page of texts and lists is damaged");
    while (heap->pages.count <= number) {
        if (!add_unused_page(heap))
            return false;
    }
    if (!open_page(heap, head.cell_size, head.cell_count))
        return false;
    HeapPage *page = &heap->pages.items[number];
    memcpy(page->memory, bytes, size);
    page->origin = (page->origin & ~POSITION_MASK) | (head.origin & POSITION_MASK);
    advance_generation(page, 1 + random_bits(number) % 65536);
    page->memory->origin = page->origin;
    // A checkpoint has the garbage too. To count that as having survived would put off the next
    // collection further with each rewind.
    heap->allocated_bytes += list_page(heap, number);
    return true;
}
