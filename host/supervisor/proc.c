#include "supervisor/proc.h"

#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_FILE = 16 << 10
};

// These allocate nothing, since memory may be what has run out.
static void read_text(const char *path, char text[MAX_FILE])
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (ssize_t got; file >= 0 && (got = read(file, text + length, MAX_FILE - 1 - length)) > 0;)
        length += (size_t)got;
    text[length] = '\0';
    if (file >= 0)
        close(file);
}

static const char *after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

ProcessState proc_state(pid_t pid)
{
    char path[32];
    char text[MAX_FILE];
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    read_text(path, text);
    char state = *after(text, "\nState:\t");
    return (ProcessState){
        .is_asleep = state == 'S' || state == 'Z',
        .is_stopped = state == 'T',
        .is_traced = strtoull(after(text, "\nTracerPid:\t"), NULL, 10) != 0,
        .sleeps = strtoull(after(text, "\nvoluntary_ctxt_switches:\t"), NULL, 10),
    };
}

uint64_t proc_memory_kills(void)
{
    char text[MAX_FILE];
    read_text("/proc/vmstat", text);
    return strtoull(after(text, "\noom_kill "), NULL, 10);
}

// Raising the score needs no privilege. Nothing less than the most would do, because the supervisor
// holds the checkpoints, and may well be the larger of the two.
void proc_volunteer_for_memory_kill(void)
{
    static const char most[] = "1000";
    int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return;
    file_write_all(file, most, sizeof most - 1);
    close(file);
}
