// Hints to the compiler.
#ifndef BASE_HINTS_H
#define BASE_HINTS_H

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
// The value, of which the compiler then knows nothing.
#define OPAQUE(value)                       \
    __extension__({                         \
        __typeof__(value) value_ = (value); \
        __asm__("" : "+r"(value_));         \
        value_;                             \
    })
#define PRINTF(at) __attribute__((format(printf, (at), (at) + 1)))

#endif
