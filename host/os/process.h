// Runs a program to its end, without a shell. Any thread may call this.
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "base/diag.h"
#include "base/text.h"

enum {
    PROCESS_OUTPUT_LIMIT = 2 << 20, // Bytes that are kept. The rest is read and dropped.
    NO_CANCEL = -1,
};

typedef enum ProcessEnd {
    PROCESS_EXITED,    // `status` is its exit status.
    PROCESS_SIGNALLED, // `status` is the signal.
    PROCESS_TIMED_OUT,
    PROCESS_CANCELLED,
    // It ended, but this program ignores SIGCHLD or collects every child, so the status is lost.
    // Judge it by what it wrote.
    PROCESS_STATUS_LOST,
} ProcessEnd;

typedef struct ProcessResult {
    ProcessEnd end;
    int status;
    Text output; // Standard output and standard error, as they came.
    bool output_cut;
} ProcessResult;

// The arguments end in NULL, and the first is looked up in PATH. The program starts in a process
// group of its own, with default signal handling, /dev/null for input and no other descriptor of
// ours. The whole group is killed after `timeout` nanoseconds, or once the descriptor `cancel` is
// readable; nothing is read from that. False if the program could not be started or waited for.
// Free result->output either way.
bool process_run(const char *const *arguments,
                 int64_t timeout,
                 int cancel,
                 ProcessResult *result,
                 Diag *diag);

// How many cores this process may use.
uint32_t process_core_count(void);

#endif
