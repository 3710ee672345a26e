// Each source is made into an object, several at once, in a scratch folder beside the output. The
// objects are linked there, and the result is renamed into place.
#include "compile/flags.h"
#include "compile/task.h"
#include "os/files.h"
#include "os/thread.h"

#include <errno.h>
#include <stdio.h>
#include <xxhash.h>

enum {
    MAX_HELPERS = 63 // Threads that compile one plugin's sources beside the caller.
};

Compiler *compiler_create(const CompilerOptions *options)
{
    Compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler)
        return NULL;
    // With a single slot, one slow source would hold back every other plugin.
    uint32_t cores = process_core_count();
    compiler->slot_count = cores > 2 ? cores : 2;
    sem_init(&compiler->slots, 0, compiler->slot_count);
    strings_add_list(&compiler->flags, options->flags);
    if (toolchain_init(&compiler->toolchain, options->native) && !compiler->flags.failed &&
        (!options->include_folder || (compiler->sdk_folder = strdup(options->include_folder))) &&
        (compiler->cache = cache_create()))
        return compiler;
    compiler_destroy(compiler);
    return NULL;
}

void compiler_destroy(Compiler *compiler)
{
    if (!compiler)
        return;
    toolchain_free(&compiler->toolchain);
    cache_destroy(compiler->cache);
    free(compiler->sdk_folder);
    strings_free(&compiler->flags);
    sem_destroy(&compiler->slots);
    free(compiler);
}

static void *compile_sources(void *argument)
{
    Task *task = argument;
    for (uint32_t index; (index = task->next_step++) < task->recipe->source_count;)
        task->steps[index].succeeded = object_make(task, index);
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
    return done;
}

// Zero if one of them is not in the cache.
static uint64_t digest_of_objects(const Task *task)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        if (!task->steps[i].digest)
            return 0;
        digest = XXH3_64bits_withSeed(&task->steps[i].digest, sizeof digest, digest);
    }
    return digest | 1;
}

// A link's entry is found by the sources, and holds the latest build of them. The linker does not
// say which libraries it read, so a link with any library or flag of the user's is made each time.
static CacheKey link_key(const Task *task, const Tool *tool, bool *is_cached)
{
    Strings words = {0};
    strings_add_all(&words, &tool->command);
    strings_add_all(&words, &task->flags);
    for (uint32_t i = 0; i < task->recipe->source_count; i++)
        strings_add(&words, task->recipe->sources[i]);
    *is_cached = !words.failed && !flags_affect_link(&task->flags, true) &&
                 !flags_affect_link(&tool->command, false);
    CacheKey key = cache_key(&words, ~tool->identity);
    strings_free(&words);
    return key;
}

static Made
run_linker(Task *task, const Tool *tool, const char *product, Text *messages, Diag *diag)
{
    Strings command = {0};
    strings_add_all(&command, &tool->command);
    strings_add_each(&command, "-shared", "-Wl,-Bsymbolic", "-Wno-unused-command-line-argument");
    // The linker names the line that calls a missing function, which dlopen cannot. But clang
    // leaves a sanitizer's functions for the program to supply.
    if (!flags_have_sanitizer(&command) && !flags_have_sanitizer(&task->flags))
        strings_add(&command, "-Wl,-z,defs");
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        char object[SCRATCH_PATH_SIZE];
        task_scratch_path(task, i, ".o", object);
        strings_add(&command, object);
    }
    flags_select(&task->flags, LANGUAGE_NONE, &command);
    strings_add(&command, "-lm");
    Made made = task_make(task, &command, product, "link", messages, diag);
    strings_free(&command);
    return made;
}

static bool link_objects(Task *task, const char *product, Text *messages, Diag *diag)
{
    const Tool *tool =
        &task->tools[task->tools[LANGUAGE_CXX].command.list.count ? LANGUAGE_CXX : LANGUAGE_C];
    Cache *cache = task->compiler->cache;
    bool is_cached;
    CacheKey key = link_key(task, tool, &is_cached);
    uint64_t digest = is_cached ? digest_of_objects(task) : 0;
    CacheEntry entry = {0};
    bool restored = digest && cache_read(cache, key, &entry) && entry.digest == digest &&
                    task_restore(&entry, product, messages);
    cache_entry_free(&entry);
    if (restored)
        return true;
    entry.digest = digest;
    Made made = run_linker(task, tool, product, &entry.messages, diag);
    messages->failed |= entry.messages.failed;
    text_add(messages, text_string(&entry.messages));
    Diag ignored;
    if (digest && made == MADE_SURELY &&
        file_read(product, MAX_CACHE_ENTRY, &entry.product, &ignored))
        cache_write(cache, key, &entry);
    cache_entry_free(&entry);
    return made;
}

static void add_folder_and_parent(Strings *folders, const char *folder, size_t length)
{
    strings_add_bytes(folders, folder, length ? length : 1);
    const char *slash = memrchr(folder, '/', length);
    strings_add_bytes(folders, folder, slash && slash > folder ? (size_t)(slash - folder) : 1);
}

static bool gather_flags(Task *task, Strings *inputs, Diag *diag)
{
    const char *previous = NULL;
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        const char *source = task->recipe->sources[i];
        size_t length = (size_t)(path_name(source) - source);
        if (!previous || path_name(previous) != previous + length ||
            memcmp(previous, source, length) != 0)
            add_folder_and_parent(&task->folders, source, length - 1);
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
    return done && ((!task->flags.failed && !task->folders.failed) || diag_no_memory(diag));
}

static bool find_tools(Task *task, Diag *diag)
{
    task->uses_cache = flags_allow_caching(&task->flags);
    for (uint32_t i = 0; i < task->recipe->source_count; i++) {
        Language language = source_language(task->recipe->sources[i]);
        Tool *tool = &task->tools[language];
        if (tool->command.list.count)
            continue;
        if (!toolchain_find(&task->compiler->toolchain, language, task->cancel, tool, diag))
            return false;
        task->uses_cache &= tool->identity && flags_allow_caching(&tool->command);
    }
    return true;
}

static void task_free(Task *task)
{
    for (size_t i = 0; i < LENGTH(task->tools); i++)
        tool_free(&task->tools[i]);
    strings_free(&task->folders);
    strings_free(&task->flags);
    file_set_free(&task->seen);
    free(task->steps);
    pthread_mutex_destroy(&task->lock);
}

// It is hidden, so that a host that watches the output's folder does not look inside.
static bool make_scratch(Task *task, const char *output, Diag *diag)
{
    char *path = path_absolute(output);
    bool made =
        path &&
        path_format(task->scratch, "%.*s.rehull-XXXXXX", (int)(path_name(path) - path), path) &&
        mkdtemp(task->scratch);
    if (!made)
        diag_set_errno(diag, "cannot write %s", output);
    free(path);
    return made;
}

static bool build_in_scratch(Task *task, const char *output, Compilation *compilation, Diag *diag)
{
    char product[SCRATCH_PATH_SIZE];
    task_scratch_path(task, 0, ".so", product);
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
    return !compiler->sdk_folder &&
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
    Task task = {.compiler = compiler,
                 .recipe = recipe,
                 .cancel = cancel,
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = gather_flags(&task, &compilation->inputs, diag) && find_tools(&task, diag) &&
                make_scratch(&task, output, diag);
    if (done) {
        done = build_in_scratch(&task, output, compilation, diag);
        folder_remove(task.scratch);
    }
    task_free(&task);
    cache_take_trouble(compiler->cache, &compilation->cache_trouble);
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
    text_free(&compilation->cache_trouble);
    strings_free(&compilation->inputs);
}
