// How the plugin `steady` tells the process that traces it where its steady ticks begin and end:
// by a system call that nothing else makes, with the count of allocations so far as its argument.
#ifndef BENCH_STEADY_H
#define BENCH_STEADY_H

#include <sys/syscall.h>

// For a run that is not traced, the plugin logs this and the allocations between the marks.
#define ALLOCATIONS_LABEL "allocations: "

enum {
    MARK_CALL = SYS_getpriority,
    WARM_TICKS = 640, // Over a second, and so with a periodic checkpoint.
    STEADY_TICKS = 512,
};

#endif
