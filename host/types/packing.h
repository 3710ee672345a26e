// Texts and lists in a file. Packing replaces each handle in a copy of some values with the number
// of a record, and writes each distinct record once. The result depends only on the contents and on
// the order of the values. docs/save-format.md has the form of a record.
#ifndef TYPES_PACKING_H
#define TYPES_PACKING_H

#include "types/heap.h"
#include "types/type.h"

// Set `heap` and `records`, and zero the rest.
typedef struct Packer {
    const Heap *heap;
    Text *records;
    ARRAY(size_t) offsets; // Of each record, by its number less one.
    Map by_contents;       // Numbers, by a hash of the record.
    Map by_handle;         // Of lists and long texts, so that a shared one is read once.
} Packer;

// False if out of memory.
bool packer_pack(Packer *packer, const Type *type, void *values, size_t count);
void packer_free(Packer *packer);

typedef struct Unpacker {
    Heap *heap;
    ARRAY(struct PackedRecord) records;
    Map nested; // The handles of lists whose items hold handles, by record and type.
    Diag *diag;
} Unpacker;

// The bytes may be anything at all, and must outlast it. These two fail with RH_ERROR_BAD_SAVE, or
// as the heap does. Free it either way.
bool unpacker_open(Unpacker *unpacker, Heap *heap, const void *records, size_t size, Diag *diag);
// Replaces the numbers in the values with handles. Values with the same record share a buffer.
bool unpacker_unpack(Unpacker *unpacker, const Type *type, void *values, size_t count);
void unpacker_free(Unpacker *unpacker);

// Gives the values copies in another heap of their texts and lists. After a failure they are
// useless.
bool values_change_heap(const Heap *from,
                        Heap *to,
                        const Type *type,
                        void *values,
                        size_t count,
                        Diag *diag);

#endif
