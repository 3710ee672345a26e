// What makes two values equal: their bytes, leaving out padding, the payloads of NaNs and whatever
// follows a string's NUL.
#ifndef LAYOUT_VALUE_H
#define LAYOUT_VALUE_H

#include "layout/type.h"

bool value_equal(const Layout *layout, const void *a, const void *b);

// Equal for equal values, in every process. It never allocates.
uint64_t value_hash(const Layout *layout, const void *value, uint64_t seed);

#endif
