// A small game with one of many mistakes in it. MISTAKE is the number of a case below, or zero for
// none. The game without a mistake changes no value, so its world keeps one hash.
//
// A comment after each case names the mistake; the test reads those. Values pass through volatile
// variables where the compiler would otherwise see the mistake, and remove it.
#include <rehull/plugin.h>

#include <assert.h>
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef MISTAKE
#define MISTAKE 0
#endif

RH_PLUGIN("game", "1.0.0");
RH_COMPONENT(Position, "game:position", (float, x), (float, y));
#if MISTAKE == 50
RH_COMPONENT(Health, "game:health", (int32_t, value), (int32_t, most));
#else
RH_COMPONENT(Health, "game:health", (float, value, 50), (float, most, 100));
#endif
RH_COMPONENT(Gold, "game:gold", (int32_t, coins), (rh_entity, owner));
RH_EVENT(Hit, "game:hit", (int32_t, damage));

typedef struct Node {
    struct Node *next;
    char name[56];
} Node;

static volatile int zero;
static volatile int sink;
static int scores[16];
static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static int runs;

// The compiler knows nothing of what this gives, and must think that it was used.
static void *hidden(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

static void *crash(void *unused)
{
    sink = *(int *)hidden(unused);
    return NULL;
}

static void *quit(void *unused)
{
    exit(unused != NULL);
}

static void *lock_the_other_way(void *unused)
{
    pthread_mutex_lock(&second_lock);
    pthread_mutex_lock(&first_lock);
    return unused;
}

static void *spawn_from_thread(void *world)
{
    for (int i = 0; i < 20000; i++)
        rh_destroy((rh_world *)world, rh_spawn_with((rh_world *)world, (Gold)));
    return NULL;
}

static pthread_t begin(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
    return thread;
}

static __attribute__((noinline)) int flood(int depth)
{
    char path[256];
    hidden(path);
    return zero ? 0 : flood(depth + 1) + *(char *)hidden(path);
}

static __attribute__((noinline)) void overrun_stack(size_t size)
{
    char name[16];
    memset(hidden(name), 'x', size);
    hidden(name);
}

static void spoil_columns(rh_batch *batch)
{
    Position *position = hidden(rh_write(batch, Position));
    Health *health = hidden(rh_write(batch, Health));
    const uint32_t count = batch->count;
    switch (MISTAKE) {
    case 1: // <= for < in a loop over a column
        for (uint32_t i = 0; i <= count; i++)
            position[i] = (Position){1e9F, 1e9F};
        break;
    case 2: // a write to the row before the first
        for (int64_t i = 0; i < count; i++)
            position[i - 1] = position[i];
        break;
    case 3: // an unsigned index that counts down past zero
        for (size_t i = count - 1; i + zero < SIZE_MAX - 4000 || i > count; i--)
            health[i].value = 0;
        break;
    case 4: // a handle used as an index
        for (uint32_t i = 0; i < count; i++)
            health[batch->entities[i]].value = 0;
        break;
    case 5: // the low half of a handle used as an index
        for (uint32_t i = 0; i < count; i++)
            health[(uint32_t)batch->entities[i]].value = 1;
        break;
    case 6: // memset of a column with the size of another type
        memset(health, 0, count * sizeof(Node));
        break;
    case 7: // the count of the whole world for that of the batch
        for (uint32_t i = 0; i < 1000; i++)
            position[i].x = 5;
        break;
    case 8: // NaN in every position
        for (uint32_t i = 0; i < count; i++)
            position[i] = (Position){(float)zero / (float)zero, sqrtf(-1 - (float)zero)};
        break;
    case 9: // a write to the batch's handles
        memset(hidden((void *)batch->entities), 0, count * sizeof(rh_entity));
        break;
    case 10: // free of a column
        free(position);
        break;
    case 11: // a column's pointer kept from tick to tick
    {
        static Position *kept;
        kept = kept ? kept : position;
        memset(kept, 0x41, 64);
        rh_spawn_many(batch->world, 500, NULL, (Position), (Health), (Gold));
        break;
    }
    case 12: // damage, and then a crash
        for (uint32_t i = 0; i < count; i++)
            health[i].value -= 7;
        if (runs > 8)
            crash(NULL);
        break;
    case 13: // damage, and a crash long after probation
        for (uint32_t i = 0; i < count; i++)
            position[i].y += 1;
        if (runs > 70 * 4)
            crash(NULL);
        break;
    case 14: // destroying everything
        rh_destroy_many(batch->world, batch->entities, count);
        break;
    case 15: // removing a component from everything
        for (uint32_t i = 0; i < count; i++)
            rh_remove(batch->world, batch->entities[i], Gold);
        break;
    default:
        break;
    }
}

static void spoil_memory(rh_world *world)
{
    switch (MISTAKE) {
    case 16: // a write after free
    {
        Node *nodes[20];
        for (int i = 0; i < 20; i++)
            nodes[i] = hidden(malloc(sizeof(Node)));
        for (int i = 0; i < 20; i++)
            free(hidden(nodes[i]));
        for (int i = 0; i < 20; i++)
            memset(hidden(nodes[i]), 'x', sizeof(Node));
        break;
    }
    case 17: // a double free of a small block
    case 18: // a double free of a large block
    {
        void *block = hidden(malloc(MISTAKE == 17 ? 32 : 8000));
        hidden(malloc(8000));
        free(hidden(block));
        free(hidden(block));
        break;
    }
    case 19: // malloc without sizeof
    {
        Node *nodes = hidden(malloc(200));
        for (int i = 0; i < 200; i++)
            nodes[i] = (Node){nodes, "goblin"};
        free(hidden(nodes));
        break;
    }
    case 20: // no room for a string's NUL
    {
        const char *name = hidden("twenty-four characters..");
        char *copy = hidden(malloc(strlen(name)));
        stpcpy(copy, name);
        free(hidden(copy));
        break;
    }
    case 21: // free of a static array
        free(hidden(scores));
        break;
    case 22: // the old pointer used after realloc
    {
        char *old = hidden(malloc(3000));
        hidden(malloc(3000));
        hidden(realloc(hidden(old), 50000));
        memset(old, 1, 3000);
        break;
    }
    case 23: // a short overrun of an array on the stack
        overrun_stack(40);
        break;
    case 24: // an overrun of an array on the stack, far into its callers
        overrun_stack(6000);
        break;
    case 25: // an overrun of a static array
        memset(hidden(scores), 0x7f, 100 * sizeof scores);
        break;
    case 26: // a negative index into a static array
        for (int i = 0; i < 100; i++)
            ((int *)hidden(scores))[-i] = i;
        break;
    case 27: // a write through the world's pointer
        memset(hidden(world), 0, 64);
        break;
    case 28: // endless malloc
        while (!zero)
            *(char *)hidden(malloc(1 << 20)) = 1;
        break;
    case 29: // a leak that takes all memory, and no crash
        for (size_t size = 1 << 24; size >= 64; size /= 4)
            while (hidden(malloc(size)))
                continue;
        break;
    case 30: // endless spawning in one tick
        while (!zero)
            rh_spawn_many(world, 1000, NULL, (Gold));
        break;
    case 31: // spawning in every tick
        rh_spawn_many(world, 5000, NULL, (Gold));
        break;
    default:
        break;
    }
}

static void spoil_process(rh_world *world)
{
    switch (MISTAKE) {
    case 32: // a missing component's NULL
        rh_get_mut(world, rh_find(world, "nobody"), Gold)->coins++;
        break;
    case 33: // division by zero
        sink = runs / zero;
        break;
    case 34: // a failed assert
        assert(zero);
        break;
    case 35: // endless recursion
        sink = flood(0);
        break;
    case 36: // an endless loop
        while (!zero)
            continue;
        break;
    case 37: // a crash on the plugin's own thread
        pthread_join(begin(crash, NULL), NULL);
        break;
    case 38: // a crash on an OpenMP thread
    {
        pthread_t host = pthread_self();
#pragma omp parallel num_threads(2)
        if (!pthread_equal(pthread_self(), host))
            crash(NULL);
        break;
    }
    case 39: // exit on the plugin's own thread
        pthread_join(begin(quit, NULL), NULL);
        break;
    case 40: // a mutex locked twice
        pthread_mutex_lock(&first_lock);
        pthread_mutex_lock(&first_lock);
        break;
    case 41: // a deadlock of two threads
        pthread_mutex_lock(&first_lock);
        pthread_join(begin(lock_the_other_way, NULL), NULL);
        break;
    case 42: // calls of the host from two threads at once
    {
        pthread_t thread = begin(spawn_from_thread, world);
        spawn_from_thread(world);
        pthread_join(thread, NULL);
        break;
    }
    case 43: // err
        if (open("no such file", O_RDONLY) < 0)
            err(1, "no such file");
        break;
    case 44: // pthread_exit in a system
        pthread_exit(NULL);
    case 45: // closing every descriptor past the standard three
        for (int descriptor = 3; descriptor < 1024; descriptor++)
            close(descriptor);
        break;
    case 46: // closing standard input, output and error
        for (int descriptor = 0; descriptor < 3; descriptor++)
            close(descriptor);
        break;
    case 47: // a leak of every descriptor
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
        break;
    case 48: // an alarm with no handler
        ualarm(1, 0);
        usleep(2000);
        break;
    case 49: // an event whose handler emits it again
        rh_emit(world, rh_find(world, "hero"), Hit, &(Hit){1});
        break;
    case 51: // a number where printf expects a string
        sink = fprintf(stdout, hidden("%s\n"), 12L);
        break;
    case 52: // a change of the working folder
        sink = chdir("/");
        break;
    default:
        break;
    }
}

static bool hit(rh_world *world, rh_entity target, Hit *event)
{
    rh_get_mut(world, target, Gold)->coins -= event->damage;
    return rh_emit(world, target, Hit, event);
}
RH_ON_EVENT(hit, Hit);

// The test waits for this line, which does not depend on the log of a host that may be broken.
static void note_that_it_ran(void)
{
    static bool noted;
    if (MISTAKE && !noted)
        close(open(getenv("MISTAKE_MARK"), O_CREAT | O_WRONLY, 0600));
    noted = true;
}

static void step(rh_batch *batch)
{
    runs++;
    note_that_it_ran();
    spoil_columns(batch);
    spoil_memory(batch->world);
    spoil_process(batch->world);
}
RH_SYSTEM(step, RH_PHASE_TICK, RH_WRITE(Position), RH_WRITE(Health));

static bool start(rh_world *world, rh_load_reason reason)
{
    switch (MISTAKE) {
    case 50: // a change of layout that drops the values
        note_that_it_ran();
        break;
    case 53: // a load hook that resets the world at every reload
        reason = RH_LOAD_FIRST;
        break;
    case 54: // a load hook whose thread crashes
        note_that_it_ran();
        pthread_join(begin(crash, NULL), NULL);
        break;
    default:
        break;
    }
    if (reason != RH_LOAD_FIRST)
        return true;
    rh_set(world, rh_named(world, "hero"), Gold, {.coins = 1});
    // Four tables, of which two fill their memory exactly.
    static const int sizes[] = {1000, 64, 8, 1};
    for (int table = 0; table < 4; table++) {
        for (int i = 0; i < sizes[table]; i++) {
            rh_entity entity = rh_spawn_with(world,
                                             (Position, {(float)i, (float)table}),
                                             (Health, {5 + i % 90, 100}),
                                             (Gold, {.coins = i}));
            rh_set_tag(world, entity, (const char *[]){"many", "some", "few", "one"}[table], true);
        }
    }
    return true;
}
RH_ON_LOAD(start);
