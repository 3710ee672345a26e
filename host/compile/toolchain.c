#include "compile/toolchain.h"

#include "compile/compiler.h"
#include "os/clock.h"

#include <errno.h>
#include <unistd.h>

static const char *const common_flags[] = {
    "-fPIC",
    "-g",
    "-Wall",
    "-fvisibility=hidden",
    // At -O2, gcc does not vectorise a loop whose count it does not know.
    "-O3",
    // These let it vectorise square roots and conditionals. Neither changes a value.
    "-fno-math-errno",
    "-fno-trapping-math",
    "-ffp-contract=off",
    // These make a fault of an overrun of a local array, and of a frame too large for the stack.
    "-fstack-protector-strong",
    "-fstack-clash-protection",
    NULL,
};

static const char *const c_flags[] = {
    "-std=gnu17",
    "-Werror=incompatible-pointer-types",
    "-Werror=implicit-function-declaration",
    NULL,
};

static const char *const cxx_flags[] = {"-std=gnu++17", "-fvisibility-inlines-hidden", NULL};

static const char *const native_flags[] = {
    "-march=native",
#if defined(__x86_64__) || defined(__i386__)
    // gcc 12's vectoriser fuses a * b - c beside a * b + c in spite of -ffp-contract=off, which
    // changes the result of a rotation. AVX-512 has those instructions too.
    "-mno-fma",
    "-mno-fma4",
    "-mno-avx512f",
#endif
    NULL,
};

// With a UNIQUE symbol an image is never unloaded, and the next build shares its variables.
static const char *const unloadable_flags[] = {"-fno-gnu-unique", NULL};

// Otherwise gcc puts a mistake in an SDK statement in the SDK's headers, and names the user's line
// only after some thirty lines of macros.
static const char *const brevity_flags[] = {"-ftrack-macro-expansion=0", NULL};

static bool driver_init(Driver *driver, const char *variable, const char *usual)
{
    const char *value = getenv(variable);
    // As in CMake, the path of a program may have spaces without being quoted.
    if (value && *value == '/' && access(value, X_OK) == 0)
        strings_add(&driver->command, value);
    else if (value)
        strings_add_split(&driver->command, value);
    if (!driver->command.list.count)
        strings_add(&driver->command, usual);
    return !driver->command.failed;
}

bool toolchain_init(Toolchain *toolchain, bool native)
{
    *toolchain = (Toolchain){.native = native, .probing = PTHREAD_MUTEX_INITIALIZER};
    return driver_init(&toolchain->c, "CC", "cc") && driver_init(&toolchain->cxx, "CXX", "c++");
}

void toolchain_free(Toolchain *toolchain)
{
    strings_free(&toolchain->c.command);
    strings_free(&toolchain->c.optional);
    strings_free(&toolchain->cxx.command);
    strings_free(&toolchain->cxx.optional);
    pthread_mutex_destroy(&toolchain->probing);
}

bool toolchain_run(const Strings *command, int cancel, ProcessResult *result, Diag *diag)
{
    *result = (ProcessResult){0};
    if (command->failed)
        return diag_no_memory(diag);
    const char *const *words = command->list.items;
    if (!process_run(words, COMPILER_TIMEOUT_SECONDS * SECOND, cancel, result, diag)) {
        if (errno == ENOENT)
            diag_append(diag, "\n  install a compiler, or name one in CC (for C) or CXX (for C++)");
        return false;
    }
    if (result->end == PROCESS_CANCELLED)
        return diag_fail(diag, RH_ERROR_CANCELLED, "the compiler was interrupted");
    if (result->end == PROCESS_TIMED_OUT)
        return diag_fail(diag,
                         RH_ERROR_LIMIT,
                         "%s did not finish in %d seconds",
                         words[0],
                         COMPILER_TIMEOUT_SECONDS);
    return true;
}

// A compiler that has the flags preprocesses nothing to nothing, and complains of nothing.
static bool add_if_accepted(Driver *driver, const char *const *flags, int cancel, Diag *diag)
{
    Strings command = {0};
    strings_add_all(&command, &driver->command);
    strings_add_list(&command, flags);
    strings_add_each(&command, "-E", "-P", "-x", "c", "/dev/null");
    ProcessResult result;
    bool ran = toolchain_run(&command, cancel, &result, diag);
    const char *said = text_string(&result.output);
    bool succeeded = result.end == PROCESS_STATUS_LOST
                         ? !said[strspn(said, " \n")]
                         : result.end == PROCESS_EXITED && !result.status;
    if (ran && succeeded && !strstr(said, flags[0]))
        strings_add_list(&driver->optional, flags);
    text_free(&result.output);
    strings_free(&command);
    return ran && (!driver->optional.failed || diag_no_memory(diag));
}

static bool probe(Toolchain *toolchain, Driver *driver, int cancel, Diag *diag)
{
    pthread_mutex_lock(&toolchain->probing);
    if (!driver->probed) {
        strings_free(&driver->optional);
        driver->probed =
            add_if_accepted(driver, brevity_flags, cancel, diag) &&
            (!toolchain->native || add_if_accepted(driver, native_flags, cancel, diag)) &&
            (driver != &toolchain->cxx || add_if_accepted(driver, unloadable_flags, cancel, diag));
    }
    bool probed = driver->probed;
    pthread_mutex_unlock(&toolchain->probing);
    return probed;
}

bool toolchain_command(Toolchain *toolchain,
                       Language language,
                       int cancel,
                       Strings *command,
                       Diag *diag)
{
    Driver *driver = language == LANGUAGE_CXX ? &toolchain->cxx : &toolchain->c;
    if (!probe(toolchain, driver, cancel, diag))
        return false;
    strings_add_all(command, &driver->command);
    strings_add_list(command, common_flags);
    strings_add_list(command, language == LANGUAGE_CXX ? cxx_flags : c_flags);
    strings_add_all(command, &driver->optional);
    return true;
}
