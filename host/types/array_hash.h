// The hash of a whole array of values, at about the speed of reading it. Recordings hold these
// hashes, so docs/recording-format.md gives the algorithm, and it can never change.
#ifndef TYPES_ARRAY_HASH_H
#define TYPES_ARRAY_HASH_H

#include "types/type.h"

// *hash is the seed, and then the result. It is equal for arrays whose values are equal as value.h
// has it. False if out of memory.
bool array_hash(const Heap *heap,
                const Type *type,
                const void *values,
                size_t count,
                uint64_t *hash);

#endif
