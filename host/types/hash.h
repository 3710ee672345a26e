// The layout hash: XXH3-64 of a canonical text, which docs/layouts.md gives. Saves and baselines
// hold these hashes, so the text can never change.
#ifndef TYPES_HASH_H
#define TYPES_HASH_H

#include "types/type.h"

// Both need `by_name`, and the hashes of nested types. False if out of memory.
bool hash_type(const Type *type, uint64_t *hash);
bool hash_layout(const Type *type, uint32_t version, uint64_t *hash);

#endif
