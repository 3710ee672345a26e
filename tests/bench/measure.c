#include "measure.h"

#include "compile/toolchain.h"
#include "os/files.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void require(bool succeeded, const char *what)
{
    if (!succeeded)
        fail("%s: %s", what, strerror(errno));
}

void verify(const char *what, uint64_t found, uint64_t expected)
{
    if (found != expected)
        fail("%s is %" PRIu64 ", and should be %" PRIu64, what, found, expected);
}

Text read_whole(const char *path)
{
    Text text = {0};
    Diag diag;
    if (!file_read(path, INT32_MAX, &text, &diag))
        fail("%s", diag.message);
    return text;
}

void write_whole(const char *path, const Text *text)
{
    Diag diag;
    require(!text->failed, path);
    if (!file_replace(path, text->bytes, text->length, &diag))
        fail("%s", diag.message);
}

void copy_file(const char *from, const char *to)
{
    Text text = read_whole(from);
    write_whole(to, &text);
    text_free(&text);
}

void samples_add(Samples *samples, double sample)
{
    require(array_push(samples, sample), "malloc");
}

double samples_worst(const Samples *samples)
{
    double worst = 0;
    for (uint32_t i = 0; i < samples->count; i++)
        worst = samples->items[i] > worst ? samples->items[i] : worst;
    return worst;
}

static int compare_samples(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

double samples_finish(Samples *samples)
{
    if (!samples->count)
        fail("no round was run");
    array_sort(samples, compare_samples);
    double median = samples->items[samples->count / 2];
    array_free(samples);
    return median;
}

double compile(const char *const *arguments)
{
    Toolchain toolchain;
    Strings command = {0};
    Diag diag;
    require(toolchain_init(&toolchain, true), "malloc");
    Tool tool = {0};
    if (!toolchain_find(&toolchain, LANGUAGE_C, NO_CANCEL, &tool, &diag))
        fail("%s", diag.message);
    strings_add_all(&command, &tool.command);
    tool_free(&tool);
    strings_add_each(&command, "-shared", "-pipe", "-I", SOURCE_DIR "/sdk/include");
    strings_add_list(&command, arguments);
    ProcessResult result;
    int64_t start = clock_now();
    if (!toolchain_run(&command, NO_CANCEL, &result, &diag))
        fail("%s", diag.message);
    double time = nanoseconds_since(start);
    if (result.end != PROCESS_EXITED || result.status)
        fail("the compiler failed:\n%s", text_string(&result.output));
    text_free(&result.output);
    strings_free(&command);
    toolchain_free(&toolchain);
    return time;
}

void *allocate(size_t count, size_t size)
{
    void *memory = reallocarray(NULL, count, size);
    require(memory != NULL, "reallocarray");
    explicit_bzero(memory, count * size);
    return memory;
}

void *fresh_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    if (bytes > HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void free_fresh_memory(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

double time_fresh_copy(size_t bytes)
{
    char *source = memset(fresh_memory(bytes), 1, bytes);
    int64_t start = clock_now();
    char *copy = memcpy(fresh_memory(bytes), source, bytes);
    double time = nanoseconds_since(start);
    verify("the copy's difference", memcmp(copy, source, bytes) != 0, false);
    free_fresh_memory(copy, bytes);
    free_fresh_memory(source, bytes);
    return time;
}

// Unlike statm and status, this file is exact.
static double bytes_listed(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    require(file != NULL, path);
    double kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtod(line + strlen(label), NULL);
    fclose(file);
    return kibibytes * 1024;
}

double resident_bytes(void)
{
    return bytes_listed("/proc/self/smaps_rollup", "Anonymous:");
}

static double bytes_at_reset;

void reset_peak_memory(void)
{
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "we");
    require(file && fputs("5", file) >= 0 && fclose(file) == 0, "/proc/self/clear_refs");
    bytes_at_reset = bytes_listed("/proc/self/status", "VmHWM:");
}

double peak_memory_growth(void)
{
    return bytes_listed("/proc/self/status", "VmHWM:") - bytes_at_reset;
}

bool in_child(void (*work)(void *data), void *data, size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED, "mmap");
    memcpy(shared, data, size);
    fflush(NULL);
    pid_t child = fork();
    require(child >= 0, "fork");
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work(shared);
        exit(EXIT_SUCCESS);
    }
    int status;
    require(waitpid(child, &status, 0) == child, "waitpid");
    if (WIFSIGNALED(status))
        fprintf(stderr, "bench: %s\n", strsignal(WTERMSIG(status)));
    memcpy(data, shared, size);
    munmap(shared, size);
    return status == 0;
}
