#include "support/scratch.h"

#include "base/array.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;
static ARRAY(void *) kept;

// No test, and no program that one starts, uses the cache of whoever runs the tests.
__attribute__((constructor)) static void use_own_cache(void)
{
    setenv("XDG_CACHE_HOME", BINARY_DIR "/cache", true);
    setenv("REHULL_CACHE_MB", "64", true);
}

void *keep_memory(void *memory)
{
    cr_assert(memory && array_push(&kept, memory));
    return memory;
}

const char *keep_text(Text *text)
{
    cr_assert(text_reserve(text, 1));
    return keep_memory(text->bytes);
}

void scratch_enter(void)
{
    const char *parent = getenv("TMPDIR");
    folder = path_join(parent && *parent ? parent : "/tmp", "rehull test XXXXXX");
    cr_assert(folder && mkdtemp(folder) && chdir(folder) == 0, "%s", strerror(errno));
}

void scratch_leave(void)
{
    if (folder && chdir("/") == 0)
        folder_remove(folder);
}

const char *formatted_list(const char *format, va_list arguments)
{
    Text text = {0};
    text_vformat(&text, format, arguments);
    return keep_text(&text);
}

const char *formatted(const char *format, ...)
{
    FORMAT_LINE(line, format);
    return line;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(formatted("%.*s", (int)(slash - path), path), 0777);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    cr_assert(file >= 0 && file_write_all(file, bytes, size), "%s: %s", path, strerror(errno));
    close(file);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_file(const char *path, size_t *size)
{
    Text text = {0};
    Diag diag;
    cr_assert(file_read(path, SIZE_MAX, &text, &diag), "%s", diag.message);
    if (size)
        *size = text.length;
    return keep_text(&text);
}

const char *read_descriptor(int descriptor)
{
    return read_file(formatted("/proc/self/fd/%d", descriptor), NULL);
}

static const char *read_and_close(int descriptor)
{
    const char *text = read_descriptor(descriptor);
    close(descriptor);
    return text;
}

Outcome run_arguments(const char *input, const char *const *arguments)
{
    int streams[3];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        streams[i] = memfd_create("stream", MFD_CLOEXEC);
        cr_assert(streams[i] >= 0);
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    }
    if (input)
        cr_assert(pwrite(streams[0], input, strlen(input), 0) == (ssize_t)strlen(input));
    pid_t child;
    int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert(error == 0, "%s: %s", arguments[0], strerror(error));
    int status;
    while (waitpid(child, &status, 0) < 0)
        cr_assert(errno == EINTR);
    close(streams[0]);
    return (Outcome){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = read_and_close(streams[1]),
        .err = read_and_close(streams[2]),
    };
}

const char *compile_arguments(const char *name, const char *const *source_and_flags)
{
    const char *source = formatted("./%s.c", name);
    const char *output = formatted("./%s.so", name);
    write_file(source, formatted("#include <rehull/plugin.h>\n%s\n", source_and_flags[0]));
    const char *include = "-I" SOURCE_DIR "/sdk/include";
    const char *arguments[32] = {"cc", "-shared", "-fPIC", "-g", include, source, "-o", output};
    size_t count = 8;
#if defined(__aarch64__) // Tests divide by zero to fault.
    arguments[count++] = "-fsanitize=integer-divide-by-zero";
    arguments[count++] = "-fsanitize-undefined-trap-on-error";
#endif
    for (size_t i = 1; source_and_flags[i]; i++, count++) {
        cr_assert(count + 1 < LENGTH(arguments));
        arguments[count] = source_and_flags[i];
    }
    Outcome outcome = run_arguments(NULL, arguments);
    cr_assert(outcome.status == 0, "%s", outcome.err);
    return output;
}

uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15u;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9u;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebu;
    return mixed ^ mixed >> 31;
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(random_next(state) % bound);
}
