// Searching and editing text and trees of files. A step that fails, fails the test. The results
// last until the test ends, and lists end in NULL.
#ifndef SUPPORT_SEARCH_H
#define SUPPORT_SEARCH_H

#include "support/scratch.h"

#include <stdlib.h>

// The first group of each match of an extended regular expression, in which ^ and $ match at lines.
const char *const *search_all(const char *text, const char *pattern);
bool search_has(const char *text, const char *pattern);

// Each line, without its newline. Empty ones are kept.
const char *const *search_lines(const char *text);

// The files under a folder whose paths from there match the pattern, sorted. It passes over hidden
// folders, node_modules and build trees.
const char *const *search_files(const char *folder, const char *pattern);

size_t search_count(const char *const *list);

// Replaces the first `old` in the file. There must be one.
void replace_in_file(const char *path, const char *old, const char *replacement);

// Runs a program that must succeed, and gives its standard output.
const char *must_run_arguments(const char *const *arguments);
#define must_run(...) must_run_arguments((const char *const[]){__VA_ARGS__, NULL})

bool program_exists(const char *name);

// Ends a test that runs none of this build's code, which one build is enough for.
#define skip_under_sanitizers()                                     \
    do {                                                            \
        if (*SANITIZERS)                                            \
            cr_skip_test("the build without sanitizers runs this"); \
    } while (0)

// Ends a test that needs what ThreadSanitizer cannot do. docs/testing.md has the reasons.
#define skip_under_thread_sanitizer(reason) \
    do {                                    \
        if (strstr(SANITIZERS, "thread"))   \
            cr_skip_test(reason);           \
    } while (0)

#define is_emulated() (getenv("QEMU_LD_PREFIX") != NULL)

// Ends a test that needs what qemu or the cross compilers lack. docs/aarch64.md lists each use.
#define skip_under_emulation(reason) \
    do {                             \
        if (is_emulated())           \
            cr_skip_test(reason);    \
    } while (0)

#endif
