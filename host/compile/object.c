// Makes one source's object. A cached one is used if the compiler and its command are the same, if
// every file that it read holds the same bytes, and if no file has appeared where it would be found
// in place of one of those. No decision rests on a file's time, but for the one not to cache.
#include "compile/task.h"

#include "compile/depfile.h"
#include "compile/flags.h"
#include "compile/includes.h"
#include "os/clock.h"
#include "os/files.h"

#include <unistd.h>
#include <xxhash.h>

typedef struct Object {
    Task *task;
    Step *step;
    const char *source;
    const Tool *tool;
    char path[SCRATCH_PATH_SIZE];
    char depfile[SCRATCH_PATH_SIZE];
    char forwarders[SCRATCH_PATH_SIZE];
    Strings read;    // The files that the compiler listed. Absolute.
    Strings missing; // The headers that it did not find, as the source spells them.
    FileSet before;  // The files that were looked at before it started.
    int64_t started_at;
    CacheEntry entry;
    bool is_reusable; // Nothing is known against caching the object.
} Object;

// ---- Compiling ----

// The SDK comes first, so that a plugin is never built against a stray copy of it.
static void begin_command(const Object *object, bool with_forwarders, Strings *command)
{
    const Task *task = object->task;
    strings_add_all(command, &object->tool->command);
    if (task->compiler->sdk_folder)
        strings_add_each(command, "-I", task->compiler->sdk_folder);
    for (uint32_t i = 0; i < task->folders.list.count; i++)
        strings_add_each(command, with_forwarders ? "-iquote" : "-I", task->folders.list.items[i]);
    if (with_forwarders)
        strings_add_each(command, "-I", object->forwarders);
    if (!flags_have_sanitizer(&object->tool->command) && !flags_have_sanitizer(&task->flags))
        toolchain_add_division_check(command);
    flags_select(&task->flags, source_language(object->source), command);
    strings_add(command, object->source);
}

// A compiler that misses a header stops, and writes no depfile. With -MG it goes on.
static void list_inputs_anyway(const Object *object, bool with_forwarders)
{
    Strings command = {0};
    begin_command(object, with_forwarders, &command);
    strings_add_each(&command, "-M", "-MG", "-MT", "object", "-MF", object->depfile);
    ProcessResult result;
    Diag ignored;
    task_run(object->task, &command, &result, &ignored);
    text_free(&result.output);
    strings_free(&command);
}

static Made compile_once(Object *object, bool with_forwarders)
{
    Step *step = object->step;
    Strings command = {0};
    begin_command(object, with_forwarders, &command);
    strings_add_each(&command, "-c", "-pipe", "-MD", "-MT", "object", "-MF", object->depfile);
    Made made =
        task_make(object->task, &command, object->path, "compile", &step->messages, &step->diag);
    strings_free(&command);
    if (!made && step->diag.code == RH_ERROR_BAD_PLUGIN && access(object->depfile, F_OK) != 0)
        list_inputs_anyway(object, with_forwarders);
    if (depfile_read(object->depfile, &object->read, &object->missing, &step->diag))
        return made;
    strings_free(&object->read);
    return MADE_NOTHING;
}

static Made compile(Object *object)
{
    Made made = compile_once(object, false);
    if (!include_make_forwarders(&object->read,
                                 &object->task->folders,
                                 &object->tool->system_folders,
                                 object->forwarders))
        return made;
    unlink(object->path);
    unlink(object->depfile);
    text_clear(&object->step->messages);
    return compile_once(object, true);
}

// ---- What it depends on ----

// As it was when this build first looked, so that the sources' shared headers are read once.
static FileState first_state(Task *task, const char *path)
{
    pthread_mutex_lock(&task->lock);
    const FileState *seen = file_set_find(&task->seen, path);
    FileState state = seen ? *seen : file_state_take(path, NULL);
    file_set_add(&task->seen, state);
    pthread_mutex_unlock(&task->lock);
    return state;
}

static bool may_have_changed(const Object *object, const FileState *now)
{
    const FileState *before = file_set_find(&object->before, now->path);
    if (before)
        return before->hash != now->hash || !stamp_equal(&before->stamp, &now->stamp);
    return stamp_may_be_after(&now->stamp, object->started_at);
}

// Notes the file as it is after the compile, and gives its hash.
static uint64_t depend_on(Object *object, const char *path)
{
    const FileState *known = file_set_find(&object->entry.files, path);
    if (known)
        return known->hash;
    FileState now = file_state_take(path, file_set_find(&object->before, path));
    if (!S_ISDIR(now.stamp.mode))
        object->is_reusable &= now.hash != HASH_UNREADABLE && !may_have_changed(object, &now);
    file_set_add(&object->entry.files, now);
    return now.hash;
}

// A missing folder stands for all that could appear in it.
static uint64_t depend_on_place(Object *object, char *path, size_t folder_length)
{
    for (char *slash = path + folder_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const FileState *known = file_set_find(&object->entry.files, path);
        bool is_absent =
            (known || access(path, F_OK) != 0) && depend_on(object, path) == HASH_ABSENT;
        *slash = '/';
        if (is_absent)
            return HASH_ABSENT;
    }
    return depend_on(object, path);
}

static bool is_sdks(const Object *object, const char *path)
{
    const char *sdk = object->task->compiler->sdk_folder;
    char headers[PATH_MAX];
    return sdk && path_format(headers, "%s/rehull", sdk) && include_is_inside(path, headers);
}

// Notes each place where a header of one of these names could be found. `watched` may be NULL.
static void
depend_on_places(Object *object, const Strings *folders, Strings *names, Strings *watched)
{
    strings_sort(names);
    object->is_reusable &= !names->failed && !folders->failed;
    const char *sdk = object->task->compiler->sdk_folder;
    for (uint32_t i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        for (uint32_t k = 0; k < folders->list.count; k++) {
            const char *folder = *name == '/' ? "" : folders->list.items[k];
            char path[PATH_MAX];
            if (!path_format(path, "%s/%s", folder, name + (*name == '/')))
                continue;
            if (depend_on_place(object, path, strlen(folder)) == HASH_ABSENT && watched &&
                !include_is_systems(path) && !(sdk && strcmp(folder, sdk) == 0))
                strings_add(watched, path);
        }
    }
}

// gcc lists some headers by their real paths, so `with_real_paths` adds those of the folders.
static void list_searched(const Object *object, Strings *folders, Strings *with_real_paths)
{
    Strings given = {0};
    if (object->task->compiler->sdk_folder)
        strings_add(&given, object->task->compiler->sdk_folder);
    strings_add_all(&given, &object->task->folders);
    flags_include_folders(&object->task->flags, &given);
    strings_add_all(&given, &object->tool->system_folders);
    folders->failed |= given.failed;
    for (uint32_t i = 0; i < given.list.count; i++) {
        char real[PATH_MAX];
        depfile_add_absolute(folders, given.list.items[i]);
        if (realpath(given.list.items[i], real))
            strings_add(with_real_paths, real);
    }
    strings_add_all(with_real_paths, folders);
    strings_sort(with_real_paths);
    strings_free(&given);
}

static void scan_own_file(Object *object, const char *path, Strings *names)
{
    Text text = {0};
    Diag ignored;
    char precompiled[PATH_MAX]; // gcc would take it in the header's place, and not list it.
    object->is_reusable &= file_read(path, MAX_SOURCE_SIZE, &text, &ignored) &&
                           include_scan(text_string(&text), names) &&
                           path_format(precompiled, "%s.gch", path) &&
                           depend_on(object, precompiled) == HASH_ABSENT;
    text_free(&text);
}

// Fills the entry's files and what to watch. The system's headers are checked, but not watched.
static void find_dependencies(Object *object)
{
    Strings folders = {0};
    Strings prefixes = {0};
    Strings own_names = {0};
    Strings other_names = {0};
    Strings *watched = &object->entry.watched;
    list_searched(object, &folders, &prefixes);
    object->is_reusable &= object->read.list.count && !prefixes.failed;
    for (uint32_t i = 0; i < object->read.list.count; i++) {
        const char *path = object->read.list.items[i];
        if (include_is_inside(path, object->forwarders))
            continue;
        object->is_reusable &= depend_on(object, path) > HASH_UNREADABLE;
        bool is_own = !include_is_systems(path) && !is_sdks(object, path);
        if (strcmp(path, object->source) != 0)
            include_names(path, &prefixes, is_own ? &own_names : &other_names);
        if (!include_is_systems(path))
            strings_add(watched, path);
        if (!is_own)
            continue;
        // A "name" is looked for beside the file that includes it, first.
        strings_add_bytes(&folders, path, (size_t)(path_name(path) - path - 1));
        scan_own_file(object, path, &own_names);
    }
    strings_add_all(&own_names, &object->missing);
    strings_sort(&folders);
    depend_on_places(object, &folders, &own_names, watched);
    depend_on_places(object, &folders, &other_names, NULL);
    watched->failed |= folders.failed || own_names.failed;
    strings_free(&folders);
    strings_free(&prefixes);
    strings_free(&own_names);
    strings_free(&other_names);
}

// ---- The cache ----

static uint64_t digest_of(const CacheEntry *entry)
{
    uint64_t digest = XXH3_64bits(entry->product.bytes, entry->product.length);
    for (uint32_t i = 0; i < entry->files.list.count; i++)
        digest = XXH3_64bits_withSeed(&entry->files.list.items[i].hash, sizeof digest, digest);
    return digest | 1;
}

// It looks at all the files even if one has changed, so that afterwards we can tell which of them
// changed during the compile.
static bool take_from_cache(Object *object, CacheKey key)
{
    CacheEntry *entry = &object->entry;
    bool is_current = cache_read(object->task->compiler->cache, key, entry);
    for (uint32_t i = 0; i < entry->files.list.count; i++) {
        FileState now = first_state(object->task, entry->files.list.items[i].path);
        file_set_add(&object->before, now);
        is_current &= now.hash == entry->files.list.items[i].hash;
    }
    if (is_current && task_restore(entry, object->path, &object->step->messages))
        return true;
    cache_entry_free(entry);
    return false;
}

static bool compile_and_keep(Object *object, bool uses_cache, CacheKey key)
{
    CacheEntry *entry = &object->entry;
    file_set_add(&object->before, first_state(object->task, object->source));
    object->started_at = stamp_clock();
    Made made = compile(object);
    object->is_reusable = made == MADE_SURELY;
    find_dependencies(object);
    if (!uses_cache || !made)
        return made;
    Diag ignored;
    if (!object->is_reusable ||
        !file_read(object->path, MAX_CACHE_ENTRY, &entry->product, &ignored))
        text_free(&entry->product);
    text_add(&entry->messages, text_string(&object->step->messages));
    entry->messages.failed |= object->step->messages.failed;
    cache_write(object->task->compiler->cache, key, entry);
    return true;
}

bool object_make(Task *task, uint32_t index)
{
    const char *source = task->recipe->sources[index];
    Object object = {
        .task = task,
        .step = &task->steps[index],
        .source = source,
        .tool = &task->tools[source_language(source)],
    };
    task_scratch_path(task, index, ".o", object.path);
    task_scratch_path(task, index, ".d", object.depfile);
    task_scratch_path(task, index, ".include", object.forwarders);
    Strings command = {0};
    begin_command(&object, false, &command);
    CacheKey key = cache_key(&command, object.tool->identity);
    bool uses_cache = task->uses_cache && !command.failed;
    strings_free(&command);

    bool made =
        (uses_cache && take_from_cache(&object, key)) || compile_and_keep(&object, uses_cache, key);
    if (object.entry.product.length && !object.entry.files.failed)
        object.step->digest = digest_of(&object.entry);
    strings_add_all(&object.step->inputs, &object.entry.watched);
    cache_entry_free(&object.entry);
    file_set_free(&object.before);
    strings_free(&object.read);
    strings_free(&object.missing);
    return made;
}
