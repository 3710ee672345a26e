// A folder for one test's files, and running programs in it. Each test is its own process, so the
// strings that these return last until it ends. A step that fails, fails the test.
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include "base/hints.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <stdint.h>
#include <string.h>

// Makes a fresh folder the working directory, and removes it. Give these to a suite:
// TestSuite(name, .init = scratch_enter, .fini = scratch_leave);
void scratch_enter(void);
void scratch_leave(void);

PRINTF(1) const char *formatted(const char *format, ...);

// In a function that ends in `format, ...`: declares `line` as what those spell.
#define FORMAT_LINE(line, format)                          \
    va_list arguments_;                                    \
    va_start(arguments_, format);                          \
    const char *line = formatted_list(format, arguments_); \
    va_end(arguments_)
const char *formatted_list(const char *format, va_list arguments);

// These hold memory until the test ends, so that it does not count as a leak.
void *keep_memory(void *memory);
const char *keep_text(Text *text);

// Makes the file's folders too.
void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *bytes, size_t size);
// Ends in a NUL. `size` may be NULL.
const char *read_file(const char *path, size_t *size);

// All that a regular file holds, wherever the descriptor stands in it.
const char *read_descriptor(int descriptor);

typedef struct Outcome {
    int status; // The exit status, or 128 and the signal.
    const char *out;
    const char *err;
} Outcome;

// Runs a program to its end, without a shell. `input` may be NULL. The arguments end in NULL.
Outcome run_arguments(const char *input, const char *const *arguments);
#define run_program(...) run_arguments(NULL, (const char *const[]){__VA_ARGS__, NULL})

// Writes NAME.c, which is an include of <rehull/plugin.h> and then `source`, and compiles it with
// bare `cc -shared -fPIC -g` and any further flags. Gives "./NAME.so".
const char *compile_arguments(const char *name, const char *const *source_and_flags);
#define compile_plugin(name, ...) compile_arguments(name, (const char *const[]){__VA_ARGS__, NULL})

// A plugin's source, written as C rather than as a string. It is all one line.
#define SOURCE(...) #__VA_ARGS__

#define assert_contains(text, part)                                                               \
    do {                                                                                          \
        const char *whole_ = (text);                                                              \
        cr_assert(strstr(whole_, part), "expected \"%s\" in:\n%s", (const char *)(part), whole_); \
    } while (0)

// SplitMix64, for seeded property tests.
uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t bound);

#endif
