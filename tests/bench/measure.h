// What the rows share. Anything that goes wrong ends the process, and so fails the row.
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "base/array.h"
#include "base/text.h"
#include "os/clock.h"

PRINTF(1) _Noreturn void fail(const char *format, ...);
// Fails with the description of errno.
void require(bool succeeded, const char *what);
void verify(const char *what, uint64_t found, uint64_t expected);

// A zeroed one is empty.
typedef ARRAY(double) Samples;

void samples_add(Samples *samples, double sample);
double samples_worst(const Samples *samples);
// Gives their median, and frees them.
double samples_finish(Samples *samples);

// Free the text.
Text read_whole(const char *path);
// Replaces the file in one step.
void write_whole(const char *path, const Text *text);
void copy_file(const char *from, const char *to);
// Runs the C compiler with the flags that the host gives it, and then these, which end in NULL.
// Gives the nanoseconds that it took.
double compile(const char *const *arguments);

// Zeroed, and resident already, so that its first use costs a contender neither time nor memory.
void *allocate(size_t count, size_t size);

// Pages that were never touched. Past 2 MiB they are huge, as the host's are.
void *fresh_memory(size_t bytes);
void free_fresh_memory(void *memory, size_t bytes);
// The nanoseconds that memcpy takes to fill fresh memory.
double time_fresh_copy(size_t bytes);

// The process's resident bytes, but for those of files.
double resident_bytes(void);

// How far the resident bytes have been above what they were at the reset.
void reset_peak_memory(void);
double peak_memory_growth(void);

// Runs `work` in a child, which starts with a copy of `data` and hands it back. The caller must
// have no threads, and so no host. False if the child failed.
bool in_child(void (*work)(void *data), void *data, size_t size);

static inline double nanoseconds_since(int64_t start)
{
    return (double)(clock_now() - start);
}

#endif
