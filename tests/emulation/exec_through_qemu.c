// A preloaded library that starts every AArch64 program under qemu-aarch64, as binfmt_misc would.
// Registering that needs privileges and changes the whole machine. This is built for both
// architectures, since a native shell or `env` may start an AArch64 program too.
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QEMU "/usr/bin/qemu-aarch64"

enum {
    MAX_WORDS = 1024
};

// On the stack, because exec is called between fork and exec, where malloc may be locked.
typedef struct Command {
    const char *program;
    char *const *words;
    char resolved[PATH_MAX];
    char *emulated[MAX_WORDS];
} Command;

static bool is_aarch64(const char *path)
{
    Elf64_Ehdr header;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool whole = read(file, &header, sizeof header) == sizeof header;
    close(file);
    return whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AARCH64;
}

static const char *search_path(const char *name, char *found)
{
    const char *folder = getenv("PATH") ?: "/bin:/usr/bin";
    while (!strchr(name, '/')) {
        int length = (int)strcspn(folder, ":");
        snprintf(found, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(found, X_OK) == 0)
            return found;
        if (!folder[length])
            return "";
        folder += length + 1;
    }
    return name;
}

// Gives an errno value. qemu makes a fork of a vfork, so posix_spawn's own report is lost there.
static int prepare(Command *command, const char *program, char *const *words)
{
    command->program = program;
    command->words = words;
    if (access(program, X_OK) != 0)
        return errno;
    // To the next qemu, /proc/self/exe would be itself.
    if (!realpath(program, command->resolved) || !is_aarch64(command->resolved))
        return 0;
    char **next = command->emulated;
    *next++ = QEMU;
    *next++ = "-0";
    *next++ = words[0];
    *next++ = command->resolved;
    for (words++; *words; words++) {
        if (next == command->emulated + MAX_WORDS - 1)
            return E2BIG;
        *next++ = *words;
    }
    *next = NULL;
    command->program = QEMU;
    command->words = command->emulated;
    return 0;
}

static __typeof__(execve) *real_execve;
static __typeof__(posix_spawn) *real_posix_spawn;

__attribute__((constructor)) static void find_real_functions(void)
{
    real_execve = dlsym(RTLD_NEXT, "execve");
    real_posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int execve(const char *program, char *const *words, char *const *environment)
{
    Command command;
    errno = prepare(&command, program, words);
    return errno ? -1 : real_execve(command.program, command.words, environment);
}

int execv(const char *program, char *const *words)
{
    return execve(program, words, environ);
}

int execvpe(const char *name, char *const *words, char *const *environment)
{
    char found[PATH_MAX];
    return execve(search_path(name, found), words, environment);
}

int execvp(const char *name, char *const *words)
{
    return execvpe(name, words, environ);
}

int posix_spawn(pid_t *pid,
                const char *program,
                const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes,
                char *const *words,
                char *const *environment)
{
    Command command;
    int error = prepare(&command, program, words);
    if (error)
        return error;
    return real_posix_spawn(pid, command.program, actions, attributes, command.words, environment);
}

int posix_spawnp(pid_t *pid,
                 const char *name,
                 const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes,
                 char *const *words,
                 char *const *environment)
{
    char found[PATH_MAX];
    return posix_spawn(pid, search_path(name, found), actions, attributes, words, environment);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
