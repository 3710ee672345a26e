// Hosts as `rehull run` makes them: with signals caught, a budget, timings and trial loads.
// A warning or an error in the log fails the row.
#ifndef BENCH_HOSTS_H
#define BENCH_HOSTS_H

#include "base/hints.h"
#include "os/clock.h"

#include <rehull/host.h>

// For anything that a row waits for.
#define PATIENCE (120 * SECOND)

#define PLUGIN(name) BENCH_DIR "/" name ".so"

rh_host *open_host(rh_host_options options);
void close_host(rh_host *host);

void load_plugin(rh_host *host, const char *path);
void watch_plugin(rh_host *host, const char *path);
// Returns once the host's own save is on disk.
void save_host(rh_host *host);
void run_ticks(rh_host *host, uint32_t count);
// Ticks until no plugin is on probation.
void end_probation(rh_host *host);

// Runs a console command that must succeed, and gives its result if that is a whole number.
PRINTF(2) uint64_t command(rh_host *host, const char *format, ...);

// Sleeps until the host has work, or until the deadline. Gives the nanoseconds that the work took.
double serve(rh_host *host, int64_t deadline);

#endif
