// Plugins that tell a test what they see.
#ifndef SUPPORT_STORY_H
#define SUPPORT_STORY_H

#include "support/host.h"

// As compile_plugin, with the usual C headers and two macros more:
//   SAY(world, format, ...)  logs a line that `heard` collects;
//   CHECK(world, condition)  says the condition if it is false.
const char *story_arguments(const char *name, const char *const *source_and_flags);
#define story_plugin(name, ...) story_arguments(name, (const char *const[]){__VA_ARGS__, NULL})

// What was said since the last call, joined by "; ". A warning or an error in the log fails the
// test: take the log first where one is expected.
const char *heard(TestHost *host);
// The same from a log that was taken, whatever else is in it.
const char *said_in(const char *log);

#define assert_heard(host, expected)                                                      \
    do {                                                                                  \
        const char *heard_ = heard(host);                                                 \
        cr_assert_str_eq(heard_, expected, "heard \"%s\", not \"%s\"", heard_, expected); \
    } while (0)

size_t count_in(const char *text, const char *part);

#endif
