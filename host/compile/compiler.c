// Each source is compiled to an object, several at once, in a scratch folder beside the output. The
// objects are linked there, and the result is renamed into place.
#include "compile/compiler.h"

#include "base/text.h"
#include "compile/depfile.h"
#include "compile/flags.h"
#include "compile/toolchain.h"
#include "os/files.h"
#include "os/thread.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_HELPERS = 63, // Threads that compile one plugin's sources beside the caller.
    SCRATCH_PATH_SIZE = PATH_MAX + 32,
};

struct Compiler {
    Toolchain toolchain;
    Strings sdk_flags;
    Strings flags;
    sem_t slots; // One for each compiler that may run.
    uint32_t slot_count;
};

// The making of one object.
typedef struct Step {
    Text messages;
    Strings inputs;
    bool succeeded;
    Diag diag;
} Step;

typedef struct Task {
    Compiler *compiler;
    const Recipe *recipe;
    int cancel;
    Strings flags; // The include path, and the user's.
    char scratch[PATH_MAX];
    Step *steps; // One for each source.
    atomic_uint next_step;
} Task;

Compiler *compiler_create(const CompilerOptions *options)
{
    Compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler)
        return NULL;
    // With a single slot, one slow source would hold back every other plugin.
    uint32_t cores = process_core_count();
    compiler->slot_count = cores > 2 ? cores : 2;
    sem_init(&compiler->slots, 0, compiler->slot_count);
    if (options->include_folder)
        strings_add_each(&compiler->sdk_flags, "-I", options->include_folder);
    strings_add_list(&compiler->flags, options->flags);
    if (toolchain_init(&compiler->toolchain, options->native) && !compiler->sdk_flags.failed &&
        !compiler->flags.failed)
        return compiler;
    compiler_destroy(compiler);
    return NULL;
}

void compiler_destroy(Compiler *compiler)
{
    if (!compiler)
        return;
    toolchain_free(&compiler->toolchain);
    strings_free(&compiler->sdk_flags);
    strings_free(&compiler->flags);
    sem_destroy(&compiler->slots);
    free(compiler);
}

static void scratch_path(const Task *task, uint32_t index, const char *ending, char *path)
{
    snprintf(path, SCRATCH_PATH_SIZE, "%s/%u%s", task->scratch, index, ending);
}

static bool run_in_slot(const Task *task, const Strings *command, ProcessResult *result, Diag *diag)
{
    while (sem_wait(&task->compiler->slots) != 0 && errno == EINTR)
        continue;
    *result = (ProcessResult){0};
    struct pollfd cancel = {.fd = task->cancel, .events = POLLIN};
    bool ran = poll(&cancel, 1, 0) > 0
                   ? diag_fail(diag, RH_ERROR_CANCELLED, "the compiler was interrupted")
                   : toolchain_run(command, task->cancel, result, diag);
    sem_post(&task->compiler->slots);
    return ran;
}

// Runs a command that should make `product`. `verb` says what it does.
static bool make(const Task *task,
                 Strings *command,
                 const char *product,
                 const char *verb,
                 Text *messages,
                 Diag *diag)
{
    strings_add_each(command, "-o", product);
    ProcessResult result;
    bool ran = run_in_slot(task, command, &result, diag);
    text_add(messages, text_string(&result.output));
    if (result.output_cut)
        text_add(messages, "\n(the compiler said more, which is left out)\n");
    text_free(&result.output);
    if (!ran)
        return false;
    if (result.end == PROCESS_SIGNALLED)
        return diag_fail(diag,
                         RH_ERROR_IO,
                         "%s was killed by signal %d",
                         command->list.items[0],
                         result.status);
    // A compiler that fails leaves no product, so this holds also where the status is lost.
    if (result.status == 0 && access(product, F_OK) == 0)
        return true;
    return diag_fail(diag, RH_ERROR_BAD_PLUGIN, "does not %s", verb);
}

// A compiler that misses a header stops, and writes no depfile. With -MG it goes on. (With -MM it
// would leave out a missing <header>.)
static void list_inputs_anyway(const Task *task, const Strings *start, const char *depfile)
{
    Strings command = {0};
    strings_add_all(&command, start);
    strings_add_each(&command, "-M", "-MG", "-MT", "object", "-MF", depfile);
    ProcessResult result;
    Diag ignored;
    run_in_slot(task, &command, &result, &ignored);
    text_free(&result.output);
    strings_free(&command);
}

static bool compile_source(Task *task, uint32_t index, Step *step)
{
    const char *source = task->recipe->sources[index];
    Language language = source_language(source);
    char object[SCRATCH_PATH_SIZE];
    char depfile[SCRATCH_PATH_SIZE];
    scratch_path(task, index, ".o", object);
    scratch_path(task, index, ".d", depfile);

    Strings start = {0};
    if (!toolchain_command(&task->compiler->toolchain, language, task->cancel, &start, &step->diag))
        return false;
    flags_select(&task->flags, language, &start);
    strings_add(&start, source);
    Strings command = {0};
    strings_add_all(&command, &start);
    strings_add_each(&command, "-c", "-pipe", "-MMD", "-MT", "object", "-MF", depfile);
    bool made = make(task, &command, object, "compile", &step->messages, &step->diag);
    if (!made && step->diag.code == RH_ERROR_BAD_PLUGIN && access(depfile, F_OK) != 0)
        list_inputs_anyway(task, &start, depfile);
    strings_free(&command);
    strings_free(&start);
    return depfile_read_inputs(depfile, &task->flags, &step->inputs, &step->diag) && made;
}

static void *compile_sources(void *argument)
{
    Task *task = argument;
    for (uint32_t index; (index = task->next_step++) < task->recipe->source_count;)
        task->steps[index].succeeded = compile_source(task, index, &task->steps[index]);
    return NULL;
}

static void compile_in_parallel(Task *task)
{
    pthread_t helpers[MAX_HELPERS];
    uint32_t count = 0;
    Diag ignored;
    while (count < MAX_HELPERS && count + 1 < task->recipe->source_count &&
           count + 1 < task->compiler->slot_count &&
           thread_start(&helpers[count], "rehull compile", compile_sources, task, &ignored))
        count++;
    compile_sources(task);
    while (count)
        pthread_join(helpers[--count], NULL);
}

static bool compile_all(Task *task, Compilation *compilation, Diag *diag)
{
    task->steps = calloc(task->recipe->source_count, sizeof *task->steps);
    if (!task->steps)
        return diag_no_memory(diag);
    compile_in_parallel(task);
    bool done = true;
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        Step *step = &task->steps[i];
        if (done && !step->succeeded) {
            *diag = step->diag;
            done = false;
        }
        compilation->messages.failed |= step->messages.failed;
        text_add(&compilation->messages, text_string(&step->messages));
        strings_add_all(&compilation->inputs, &step->inputs);
        text_free(&step->messages);
        strings_free(&step->inputs);
    }
    free(task->steps);
    return done;
}

static bool has_sanitizer(const Strings *command)
{
    for (uint32_t i = 0; i < command->list.count; i++)
        if (has_prefix(command->list.items[i], "-fsanitize"))
            return true;
    return false;
}

static bool link_objects(Task *task, const char *product, Text *messages, Diag *diag)
{
    Language language = LANGUAGE_C;
    for (uint32_t i = 0; i < task->recipe->source_count; i++)
        if (source_language(task->recipe->sources[i]) == LANGUAGE_CXX)
            language = LANGUAGE_CXX;
    Strings command = {0};
    if (!toolchain_command(&task->compiler->toolchain, language, task->cancel, &command, diag))
        return false;
    strings_add_each(&command, "-shared", "-Wl,-Bsymbolic", "-Wno-unused-command-line-argument");
    // The linker names the line that calls a missing function, which dlopen cannot. But clang
    // leaves a sanitizer's functions for the program to supply.
    if (!has_sanitizer(&command) && !has_sanitizer(&task->flags))
        strings_add(&command, "-Wl,-z,defs");
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        char object[SCRATCH_PATH_SIZE];
        scratch_path(task, i, ".o", object);
        strings_add(&command, object);
    }
    flags_select(&task->flags, LANGUAGE_NONE, &command);
    strings_add(&command, "-lm");
    bool made = make(task, &command, product, "link", messages, diag);
    strings_free(&command);
    return made;
}

static void add_include_path(Strings *flags, const char *folder, size_t length)
{
    strings_add(flags, "-I");
    strings_add_bytes(flags, folder, length ? length : 1);
    const char *slash = memrchr(folder, '/', length);
    strings_add(flags, "-I");
    strings_add_bytes(flags, folder, slash && slash > folder ? (size_t)(slash - folder) : 1);
}

// The SDK comes first, so that a plugin is never built against a stray copy of it.
static bool gather_flags(Task *task, Strings *inputs, Diag *diag)
{
    strings_add_all(&task->flags, &task->compiler->sdk_flags);
    const char *previous = NULL;
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        const char *source = task->recipe->sources[i];
        size_t length = (size_t)(path_name(source) - source);
        if (!previous || path_name(previous) != previous + length ||
            memcmp(previous, source, length) != 0)
            add_include_path(&task->flags, source, length - 1);
        previous = source;
        strings_add(inputs, source);
    }
    char *flags_file = path_join(task->recipe->folder, FLAGS_FILE);
    if (!flags_file)
        return diag_no_memory(diag);
    strings_add(inputs, flags_file);
    bool done = flags_read(flags_file, &task->flags, diag);
    free(flags_file);
    flags_input_files(&task->flags, inputs);
    strings_add_all(&task->flags, &task->compiler->flags);
    return done && (!task->flags.failed || diag_no_memory(diag));
}

// It is hidden, so that a host that watches the output's folder does not look inside.
static bool make_scratch(Task *task, const char *output, Diag *diag)
{
    int folder = (int)(path_name(output) - output);
    errno = ENAMETOOLONG;
    if (snprintf(task->scratch, PATH_MAX, "%.*s.rehull-XXXXXX", folder, output) >= PATH_MAX ||
        !mkdtemp(task->scratch))
        return diag_errno(diag, "cannot write %s", output);
    return true;
}

static bool build_in_scratch(Task *task, const char *output, Compilation *compilation, Diag *diag)
{
    char product[SCRATCH_PATH_SIZE];
    scratch_path(task, 0, ".so", product);
    if (!compile_all(task, compilation, diag) ||
        !link_objects(task, product, &compilation->messages, diag))
        return false;
    if (compilation->inputs.failed || compilation->messages.failed)
        return diag_no_memory(diag);
    return rename(product, output) == 0 || diag_errno(diag, "cannot write %s", output);
}

// Compilers word a missing header in many ways and languages, but all quote the directive.
static bool misses_sdk(const Compiler *compiler, const Compilation *compilation)
{
    return !compiler->sdk_flags.list.count &&
           strstr(text_string(&compilation->messages), "<rehull/plugin.h>");
}

bool compiler_build(Compiler *compiler,
                    const Recipe *recipe,
                    const char *output,
                    int cancel,
                    Compilation *compilation,
                    Diag *diag)
{
    *compilation = (Compilation){0};
    Task task = {.compiler = compiler, .recipe = recipe, .cancel = cancel};
    bool done =
        gather_flags(&task, &compilation->inputs, diag) && make_scratch(&task, output, diag);
    if (done) {
        done = build_in_scratch(&task, output, compilation, diag);
        folder_remove(task.scratch);
    }
    strings_free(&task.flags);
    strings_sort(&compilation->inputs);
    if (!done && misses_sdk(compiler, compilation))
        diag_append(diag, "; to find rehull/plugin.h, set sdk_include in the host's options");
    if (!done)
        diag_prefix(diag, "%s: ", recipe->origin);
    return done;
}

void compilation_free(Compilation *compilation)
{
    text_free(&compilation->messages);
    strings_free(&compilation->inputs);
}
