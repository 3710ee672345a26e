#include "image/constructors.h"

#include "base/array.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

// Added to a tag, it gives one in the range for operating systems, which the loader ignores.
#define HIDDEN 0x60524800

void __cxa_finalize(void *owner);
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *owner);

typedef void Constructor(int count, char **arguments, char **environment);

typedef struct Destructor {
    void (*function)(void *);
    void *argument;
} Destructor;

typedef enum Stage {
    STAGE_MAPPED,
    STAGE_CONSTRUCTED,
    STAGE_LEFT, // Its destructors have begun, or never will.
    STAGE_DESTRUCTED,
} Stage;

struct Constructors {
    uintptr_t base;
    uintptr_t size;
    const Elf64_Dyn *dynamic;
    Stage stage;
    atomic_bool cancelled;
    atomic_uint thread_destructors; // That have yet to run.
    ARRAY(Destructor) registered;   // Under the lock, as is `next`.
    Constructors *next;
};

// The functions that images call are given nothing but an address, so the list is the process's.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Constructors *newest;
static int argument_count;
static char **program_arguments;

// Rust's and Go's constructors read these.
__attribute__((constructor)) static void note_arguments(int count, char **arguments)
{
    argument_count = count;
    program_arguments = arguments;
}

void constructors_hide(const ElfFile *file, char *bytes, bool hidden)
{
    char *entries = bytes + (file->dynamic - bytes);
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i);
        uint64_t tag = (uint64_t)entry.d_tag - (hidden ? 0 : HIDDEN);
        if (tag != DT_INIT && tag != DT_FINI && tag != DT_INIT_ARRAY && tag != DT_FINI_ARRAY)
            continue;
        entry.d_tag = (int64_t)tag + (hidden ? HIDDEN : 0);
        memcpy(entries + i * sizeof entry, &entry, sizeof entry);
    }
}

Constructors *constructors_create(const struct link_map *image, uintptr_t size)
{
    Constructors *constructors = calloc(1, sizeof *constructors);
    if (!constructors)
        return NULL;
    constructors->base = image->l_addr;
    constructors->size = size;
    constructors->dynamic = image->l_ld;
    pthread_mutex_lock(&lock);
    constructors->next = newest;
    newest = constructors;
    pthread_mutex_unlock(&lock);
    return constructors;
}

static uintptr_t entry_value(const Constructors *constructors, int64_t tag)
{
    const Elf64_Dyn *entry = constructors->dynamic;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void *hidden_address(const Constructors *constructors, int64_t tag)
{
    uintptr_t address = entry_value(constructors, HIDDEN + tag);
    return address ? (void *)(constructors->base + address) : NULL;
}

void constructors_run(Constructors *constructors)
{
    Constructor *first = (Constructor *)hidden_address(constructors, DT_INIT);
    Constructor **rest = hidden_address(constructors, DT_INIT_ARRAY);
    size_t count = rest ? entry_value(constructors, DT_INIT_ARRAYSZ) / sizeof *rest : 0;
    if (first)
        first(argument_count, program_arguments, environ);
    for (size_t i = 0; i < count; i++)
        rest[i](argument_count, program_arguments, environ);
    constructors->stage = STAGE_CONSTRUCTED;
}

// A destructor may register another.
static void run_registered(Constructors *constructors)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        Destructor last = {0};
        if (constructors->registered.count)
            last = constructors->registered.items[--constructors->registered.count];
        pthread_mutex_unlock(&lock);
        if (!last.function)
            return;
        last.function(last.argument);
    }
}

void constructors_run_destructors(Constructors *constructors)
{
    if (constructors->stage != STAGE_CONSTRUCTED || constructors->cancelled)
        return;
    constructors->stage = STAGE_LEFT;
    void (**functions)(void) = hidden_address(constructors, DT_FINI_ARRAY);
    size_t count = functions ? entry_value(constructors, DT_FINI_ARRAYSZ) / sizeof *functions : 0;
    while (count)
        functions[--count]();
    run_registered(constructors);
    void (*last)(void) = (void (*)(void))hidden_address(constructors, DT_FINI);
    if (last)
        last();
    constructors->stage = STAGE_DESTRUCTED;
}

void constructors_cancel_destructors(Constructors *constructors)
{
    constructors->cancelled = true;
}

bool constructors_are_undone(const Constructors *constructors)
{
    return constructors->stage == STAGE_DESTRUCTED;
}

bool constructors_await_thread(const Constructors *constructors)
{
    return constructors->thread_destructors != 0;
}

void constructors_release(Constructors *constructors, bool stays)
{
    pthread_mutex_lock(&lock);
    constructors->stage = STAGE_LEFT;
    Constructors **link = &newest;
    while (!stays && *link != constructors)
        link = &(*link)->next;
    if (!stays)
        *link = constructors->next;
    pthread_mutex_unlock(&lock);
    if (stays)
        return;
    array_free(&constructors->registered);
    free(constructors);
}

// A program may exit without destroying its host.
__attribute__((destructor)) static void destruct_open_images(void)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        Constructors *open = newest;
        while (open && (open->stage != STAGE_CONSTRUCTED || open->cancelled))
            open = open->next;
        pthread_mutex_unlock(&lock);
        if (!open)
            return;
        constructors_run_destructors(open);
    }
}

// ---- What images call ----

static Constructors *find(const void *address)
{
    pthread_mutex_lock(&lock);
    Constructors *found = newest;
    while (found && (uintptr_t)address - found->base >= found->size)
        found = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

int constructors_at_exit(void (*function)(void *), void *argument, void *owner)
{
    Constructors *constructors = find(owner ? owner : __builtin_return_address(0));
    pthread_mutex_lock(&lock);
    Destructor destructor = {function, argument};
    bool added = constructors && function && array_push(&constructors->registered, destructor);
    pthread_mutex_unlock(&lock);
    return added ? 0 : -1;
}

void constructors_finalize(void *owner)
{
    Constructors *constructors = find(owner);
    if (!constructors)
        return;
    run_registered(constructors);
    // This drops its handlers for fork and quick_exit.
    __cxa_finalize(owner);
}

typedef struct ThreadDestructor {
    Destructor destructor;
    Constructors *constructors;
} ThreadDestructor;

static void run_thread_destructor(void *argument)
{
    ThreadDestructor pending = *(ThreadDestructor *)argument;
    free(argument);
    if (!pending.constructors->cancelled)
        pending.destructor.function(pending.destructor.argument);
    pending.constructors->thread_destructors--;
}

int constructors_at_thread_exit(void (*function)(void *), void *argument, void *owner)
{
    Constructors *constructors = find(owner);
    ThreadDestructor *pending = constructors ? malloc(sizeof *pending) : NULL;
    if (!pending)
        return __cxa_thread_atexit_impl(function, argument, owner);
    *pending = (ThreadDestructor){{function, argument}, constructors};
    constructors->thread_destructors++;
    return __cxa_thread_atexit_impl(run_thread_destructor, pending, owner);
}
