// Where the host's messages go. Use it on the host's thread only.
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/hints.h"

#include <rehull/abi.h>

typedef struct Log {
    // Gets printable UTF-8 with no final newline. Every line after the first is indented, so that
    // users' text cannot pass for a message of its own. NULL discards.
    void (*write)(void *user, rh_log_level level, const char *message);
    void *user;
} Log;

PRINTF(3) void log_write(const Log *log, rh_log_level level, const char *format, ...);

#define log_info(log, ...) log_write(log, RH_LOG_INFO, __VA_ARGS__)
#define log_warning(log, ...) log_write(log, RH_LOG_WARNING, __VA_ARGS__)
#define log_error(log, ...) log_write(log, RH_LOG_ERROR, __VA_ARGS__)

#endif
