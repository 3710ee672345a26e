#include "compile/toolchain.h"

#include "compile/compiler.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/stamp.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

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
    // With these, x86-64 and AArch64 compute the same.
    "-ffp-contract=off",
    "-fsigned-char",
    // These make a fault of an overrun of a local array, and of a frame too large for the stack.
    "-fstack-protector-strong",
#if defined(__x86_64__)
    "-fstack-clash-protection",
#endif
    NULL,
};

#if defined(__aarch64__)
// Here clang 14 lacks this, and would say so in a warning at each compile.
static const char *const stack_clash_flags[] = {"-fstack-clash-protection", NULL};
#endif

static const char *const c_flags[] = {
    "-std=gnu17",
    "-Werror=incompatible-pointer-types",
    "-Werror=implicit-function-declaration",
    NULL,
};

static const char *const cxx_flags[] = {"-std=gnu++17", "-fvisibility-inlines-hidden", NULL};

// gcc 12's vectoriser fuses a * b - c beside a * b + c in spite of -ffp-contract=off, which changes
// the result of a rotation or a complex product. So it is denied the instructions for that.
static const char *const native_flags[] = {
#if defined(__x86_64__)
    "-march=native",
    "-mno-fma",
    "-mno-fma4",
    "-mno-avx512f",
#else
    // FCMLA comes with Armv8.3 and with SVE, and no flag takes it out of -march=native.
    "-mtune=native",
#endif
    NULL,
};

static const char *const division_flags[] = {
#if defined(__aarch64__)
    "-fsanitize=integer-divide-by-zero",
    "-fsanitize-undefined-trap-on-error", // So it needs no library.
#endif
    NULL,
};

void toolchain_add_division_check(Strings *command)
{
    strings_add_list(command, division_flags);
}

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

// What in the environment changes a compiler's or a linker's output, beyond what its -v shows.
static uint64_t hash_environment(void)
{
    static const char *const names[] = {
        "CCC_OVERRIDE_OPTIONS",
        "COMPILER_PATH",
        "GCC_COLORS",
        "GCC_EXEC_PREFIX",
        "LANG",
        "LANGUAGE",
        "LC_ALL",
        "LC_CTYPE",
        "LC_MESSAGES",
        "LD_RUN_PATH",
        "LIBRARY_PATH",
        "SOURCE_DATE_EPOCH",
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *value = getenv(names[i]);
        hash = XXH3_64bits_withSeed(value ? value : "", value ? strlen(value) + 1 : 0, hash);
    }
    return hash;
}

bool toolchain_init(Toolchain *toolchain, bool native)
{
    const char *search_path = getenv("PATH");
    *toolchain = (Toolchain){
        .native = native,
        .search_path = strdup(search_path ? search_path : "/bin:/usr/bin"),
        .environment = hash_environment(),
        .probing = PTHREAD_MUTEX_INITIALIZER,
    };
    return toolchain->search_path && driver_init(&toolchain->c, "CC", "cc") &&
           driver_init(&toolchain->cxx, "CXX", "c++");
}

static void driver_forget(Driver *driver)
{
    strings_free(&driver->optional);
    strings_free(&driver->system_folders);
    strings_free(&driver->programs);
    driver->description = 0;
    driver->programs_digest = 0;
}

void toolchain_free(Toolchain *toolchain)
{
    strings_free(&toolchain->c.command);
    strings_free(&toolchain->cxx.command);
    driver_forget(&toolchain->c);
    driver_forget(&toolchain->cxx);
    free(toolchain->search_path);
    pthread_mutex_destroy(&toolchain->probing);
}

void tool_free(Tool *tool)
{
    strings_free(&tool->command);
    strings_free(&tool->system_folders);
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

// With -v, gcc and clang indent the commands that they run, and the folders that they search. The
// other lines may be translated.
static void read_description(Driver *driver, const char *text)
{
    for (const char *line = text; (line = strstr(line, "\n "));) {
        line += strlen("\n ");
        line += *line == '"';
        char path[PATH_MAX];
        if (path_format(path, "%.*s", (int)strcspn(line, "\n"), line) &&
            S_ISDIR(stamp_take(path).mode))
            strings_add(&driver->system_folders, path);
        else if (*line == '/')
            strings_add_bytes(&driver->programs,
                              line,
                              strcspn(line, line[-1] == '"' ? "\"\n" : " \n"));
    }
    if (driver->system_folders.list.count)
        driver->description = XXH3_64bits(text, strlen(text)) | 1;
}

// Has the compiler describe itself. With the native flags that covers this machine's processor too,
// and shows whether it has those flags.
static bool describe(const Toolchain *toolchain, Driver *driver, int cancel, Diag *diag)
{
    bool ran = true;
    bool accepted = false;
    for (int native = 1; ran && !accepted && native >= 0; native--) {
        Strings command = {0};
        strings_add_all(&command, &driver->command);
        strings_add_list(&command, native ? native_flags : NULL);
        const char *language = driver == &toolchain->cxx ? "c++" : "c";
        strings_add_each(&command, "-v", "-E", "-P", "-x", language, "/dev/null");
        ProcessResult result;
        ran = toolchain_run(&command, cancel, &result, diag);
        const char *said = text_string(&result.output);
        accepted = ran && (result.end == PROCESS_STATUS_LOST
                               ? strstr(said, "#include <...>") != NULL
                               : result.end == PROCESS_EXITED && !result.status);
        if (accepted)
            read_description(driver, said);
        if (accepted && native && toolchain->native)
            strings_add_list(&driver->optional, native_flags);
        text_free(&result.output);
        strings_free(&command);
    }
    bool failed =
        driver->optional.failed || driver->system_folders.failed || driver->programs.failed;
    return ran && (!failed || diag_no_memory(diag));
}

// A word that names no program adds nothing. No program can set a stamp back, or forge one.
static uint64_t digest_program(const Toolchain *toolchain, const char *word, uint64_t digest)
{
    FileStamp stamp = strchr(word, '/') ? stamp_take(word) : (FileStamp){0};
    for (const char *folder = toolchain->search_path; !strchr(word, '/') && folder;) {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        if (path_format(path, "%.*s%s%s", length, folder, length ? "/" : "", word) &&
            access(path, X_OK) == 0) {
            stamp = stamp_take(path);
            break;
        }
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    uint64_t facts[] = {stamp.inode, stamp.size, (uint64_t)stamp.changed};
    return S_ISREG(stamp.mode) ? XXH3_64bits_withSeed(facts, sizeof facts, digest) : digest;
}

static uint64_t digest_programs(const Toolchain *toolchain, const Strings *words, uint64_t digest)
{
    for (uint32_t i = 0; i < words->list.count; i++)
        digest = digest_program(toolchain, words->list.items[i], digest);
    return digest;
}

// Asks the compiler about itself, the first time and again whenever one of its programs has
// changed.
static bool probe(const Toolchain *toolchain, Driver *driver, int cancel, Diag *diag)
{
    uint64_t named = digest_program(toolchain, "ld", digest_program(toolchain, "as", 0));
    named = digest_programs(toolchain, &driver->command, named);
    if ((digest_programs(toolchain, &driver->programs, named) | 1) == driver->programs_digest)
        return true;
    driver_forget(driver);
#if defined(__aarch64__)
    if (!add_if_accepted(driver, stack_clash_flags, cancel, diag))
        return false;
#endif
    if (!add_if_accepted(driver, brevity_flags, cancel, diag) ||
        !describe(toolchain, driver, cancel, diag) ||
        (driver == &toolchain->cxx && !add_if_accepted(driver, unloadable_flags, cancel, diag)))
        return false;
    driver->programs_digest = digest_programs(toolchain, &driver->programs, named) | 1;
    return true;
}

// Debug information and relative paths depend on the working directory.
static uint64_t identity_of(const Toolchain *toolchain, const Driver *driver)
{
    char here[PATH_MAX];
    if (!driver->description || !getcwd(here, sizeof here))
        return 0;
    uint64_t facts[] = {
        driver->description,
        driver->programs_digest,
        toolchain->environment,
        XXH3_64bits(here, strlen(here)),
    };
    return XXH3_64bits(facts, sizeof facts) | 1;
}

bool toolchain_find(Toolchain *toolchain, Language language, int cancel, Tool *tool, Diag *diag)
{
    Driver *driver = language == LANGUAGE_CXX ? &toolchain->cxx : &toolchain->c;
    pthread_mutex_lock(&toolchain->probing);
    bool probed = probe(toolchain, driver, cancel, diag);
    strings_add_all(&tool->command, &driver->command);
    strings_add_list(&tool->command, common_flags);
    strings_add_list(&tool->command, language == LANGUAGE_CXX ? cxx_flags : c_flags);
    strings_add_all(&tool->command, &driver->optional);
    strings_add_all(&tool->system_folders, &driver->system_folders);
    tool->identity = identity_of(toolchain, driver);
    pthread_mutex_unlock(&toolchain->probing);
    return probed &&
           ((!tool->command.failed && !tool->system_folders.failed) || diag_no_memory(diag));
}
