// Runs the program with little memory, for the tests of limits.
#ifndef E2E_CAPPED_H
#define E2E_CAPPED_H

#include "support/live.h"
#include "support/search.h"

#include <unistd.h>

// A sanitizer's own memory fits under no cap.
static inline void enter_capped(void)
{
    scratch_enter();
    skip_under_sanitizers();
}

// The start of a command line. Each process has RLIMIT_DATA of so many MiB, and 1,024 descriptors.
#define CAPPED_AT(mib)                                                                        \
    "sh", "-c", formatted("ulimit -d %d && ulimit -n 1024 && exec \"$@\"", (mib) << 10), "-", \
        REHULL_PROGRAM
#define CAPPED CAPPED_AT(256)

static inline Live *host_capped_at(int mib, const char *plugin)
{
    Live *host = live_spawn(CAPPED_AT(mib),
                            "run",
                            "--paused",
                            "--budget=0",
                            "--socket",
                            "host.sock",
                            plugin);
    live_connect(host, "host.sock");
    live_do(host, "spawn keeper");
    return host;
}

static inline Live *capped_host(const char *plugin)
{
    return host_capped_at(256, plugin);
}

static inline void assert_refused(Live *host, const char *line, const char *cause)
{
    const char *hash = live_do(host, "hash");
    assert_contains(live_error(host, "%s", line), cause);
    cr_assert_str_eq(live_do(host, "hash"), hash);
}

static inline void write_sparse(const char *path, const char *start, off_t size)
{
    write_file(path, start);
    cr_assert(truncate(path, size) == 0);
}

#endif
