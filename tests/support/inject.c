// tests/CMakeLists.txt has the linker wrap the function that each line starting with WRAP names.
#include "support/inject.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_uint watched_kinds;
static atomic_uint_fast64_t calls;
static atomic_uint_fast64_t doomed;

void inject_failure(unsigned kinds, uint64_t n)
{
    json_set_alloc_funcs(malloc, free);
    calls = 0;
    doomed = n;
    watched_kinds = kinds;
}

bool inject_stop(void)
{
    watched_kinds = 0;
    return doomed && calls >= doomed;
}

uint64_t inject_count(void)
{
    return calls;
}

static bool fails(unsigned kind)
{
    if (!(watched_kinds & kind) || ++calls != doomed)
        return false;
    errno = kind == INJECT_MEMORY ? ENOMEM : EIO;
    return true;
}

// clang-format off
#define DEFINE_WRAPPER(name, kind, Result, failure, parameters, arguments) \
    Result __real_##name parameters; \
    Result __wrap_##name parameters; \
    Result __wrap_##name parameters { return fails(kind) ? (failure) : __real_##name arguments; }
#define WRAP_MEMORY(name, ...) DEFINE_WRAPPER(name, INJECT_MEMORY, __VA_ARGS__)
#define WRAP_SYSTEM(name, ...) DEFINE_WRAPPER(name, INJECT_SYSTEM, __VA_ARGS__)

WRAP_MEMORY(malloc, void *, NULL, (size_t a), (a))
WRAP_MEMORY(calloc, void *, NULL, (size_t a, size_t b), (a, b))
WRAP_MEMORY(realloc, void *, NULL, (void *a, size_t b), (a, b))
WRAP_MEMORY(aligned_alloc, void *, NULL, (size_t a, size_t b), (a, b))
WRAP_MEMORY(strdup, char *, NULL, (const char *a), (a))
WRAP_MEMORY(strndup, char *, NULL, (const char *a, size_t b), (a, b))
WRAP_MEMORY(mmap, void *, MAP_FAILED, (void *a, size_t b, int c, int d, int e, off_t f),
            (a, b, c, d, e, f))
WRAP_MEMORY(mremap, void *, MAP_FAILED, (void *a, size_t b, size_t c, int d, void *e),
            (a, b, c, d, e))
WRAP_SYSTEM(mprotect, int, -1, (void *a, size_t b, int c), (a, b, c))
WRAP_SYSTEM(open, int, -1, (const char *a, int b, mode_t c), (a, b, c))
WRAP_SYSTEM(fstat, int, -1, (int a, struct stat *b), (a, b))
WRAP_SYSTEM(read, ssize_t, -1, (int a, void *b, size_t c), (a, b, c))
WRAP_SYSTEM(pread, ssize_t, -1, (int a, void *b, size_t c, off_t d), (a, b, c, d))
WRAP_SYSTEM(write, ssize_t, -1, (int a, const void *b, size_t c), (a, b, c))
WRAP_SYSTEM(writev, ssize_t, -1, (int a, const struct iovec *b, int c), (a, b, c))
WRAP_SYSTEM(fsync, int, -1, (int a), (a))
WRAP_SYSTEM(rename, int, -1, (const char *a, const char *b), (a, b))
WRAP_SYSTEM(link, int, -1, (const char *a, const char *b), (a, b))
WRAP_SYSTEM(symlink, int, -1, (const char *a, const char *b), (a, b))
WRAP_SYSTEM(mkdir, int, -1, (const char *a, mode_t b), (a, b))
WRAP_SYSTEM(pipe2, int, -1, (int *a, int b), (a, b))
WRAP_SYSTEM(opendir, DIR *, NULL, (const char *a), (a))
WRAP_SYSTEM(mkdtemp, char *, NULL, (char *a), (a))
WRAP_SYSTEM(eventfd, int, -1, (unsigned a, int b), (a, b))
WRAP_SYSTEM(inotify_init1, int, -1, (int a), (a))
WRAP_SYSTEM(inotify_add_watch, int, -1, (int a, const char *b, uint32_t c), (a, b, c))
WRAP_SYSTEM(dlopen, void *, NULL, (const char *a, int b), (a, b))
WRAP_SYSTEM(pthread_create, int, EAGAIN,
            (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), (a, b, c, d))
WRAP_SYSTEM(posix_spawnp, int, EAGAIN,
            (pid_t *a, const char *b, const posix_spawn_file_actions_t *c,
             const posix_spawnattr_t *d, char *const *e, char *const *f), (a, b, c, d, e, f))
// clang-format on
