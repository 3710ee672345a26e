// What heap.c and heap_text.c share.
#ifndef TYPES_HEAP_PRIVATE_H
#define TYPES_HEAP_PRIVATE_H

#include "types/heap.h"

// The page number in a literal's handle. No page has it.
#define LITERAL_PAGE (UINT64_MAX >> HEAP_PAGE_SHIFT)

// Sets Heap.error, and is false. The text must be a constant.
bool heap_fail(Heap *heap, rh_error code, const char *text);
#define heap_no_memory(heap) heap_fail(heap, RH_ERROR_NO_MEMORY, "out of memory")

bool heap_check_size(Heap *heap, uint64_t size);
// From the bytes of a Heap.literal_list.
bool heap_restore_literals(Heap *heap, const char *list, size_t size);

#endif
