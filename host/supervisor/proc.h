// What the supervisor and its host read from /proc, and write there.
#ifndef SUPERVISOR_PROC_H
#define SUPERVISOR_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Of a process's first thread. All zero if it cannot be read.
typedef struct ProcessState {
    bool is_asleep;  // It waits for something other than a disk, or has ended.
    bool is_stopped; // By a signal.
    bool is_traced;
    uint64_t sleeps; // How often it has begun to wait.
} ProcessState;

ProcessState proc_state(pid_t pid);

// How many processes the kernel has killed for want of memory, the machine's or a cgroup's.
uint64_t proc_memory_kills(void);

// Makes this process the kernel's first choice for that.
void proc_volunteer_for_memory_kill(void);

#endif
