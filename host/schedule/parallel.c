// The rows are cut into chunks that depend on nothing but the tables. Threads take chunks as they
// come free, and the chunks' calls are then replayed in order. A fault ends only its own chunk,
// so that what is written in place does not depend on timing either.
#include "schedule/parallel.h"

#include "ecs/access.h"
#include "ecs/checked.h"
#include "ecs/links.h"
#include "os/clock.h"
#include "os/thread.h"
#include "schedule/batch.h"
#include "schedule/invoke.h"
#include "schedule/worker_buffer.h"

#include <stdalign.h>

// Waking a thread costs tens of microseconds, so a system that took less runs on one.
#define WORTH_SHARING (100 * MICROSECOND)
#define NO_CHUNK UINT32_MAX

enum {
    CACHE_LINE = 64
};

typedef struct Chunk {
    Table *table;
    uint32_t first;
    uint32_t count;
    const WorkerBuffer *worker_buffer; // That ran it, or NULL.
    uint32_t first_request;
    uint32_t end_request;
} Chunk;

typedef struct Worker {
    alignas(CACHE_LINE) rh_invocation invocation;
    WorkerBuffer worker_buffer;
    Workers *workers;
    Guard *guard;
    pthread_t thread;
    uint32_t next_turn; // Chunks.
    uint32_t running;
    uint32_t faulted;
    Fault fault;
    int64_t nanoseconds;
} Worker;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t begun;
    pthread_cond_t ended;
    uint64_t run;   // Counts the runs that were shared with the threads.
    bool accepting; // A thread that wakes now may still join.
    bool stopping;
    bool takes_turns;
    uint32_t joined;
    uint32_t awaited; // Threads that must still join, when they take turns.
    uint32_t count;   // With the caller.
    ARRAY(Chunk) chunks;
    _Atomic uint32_t next_chunk;
    Worker workers[];
};

// ---- On any thread ----

static void end_chunk(Worker *worker)
{
    worker->workers->chunks.items[worker->running].end_request = worker->worker_buffer.calls.count;
    worker->running = NO_CHUNK;
}

static uint32_t take_chunk(Worker *worker)
{
    Workers *workers = worker->workers;
    if (!workers->takes_turns)
        return atomic_fetch_add_explicit(&workers->next_chunk, 1, memory_order_relaxed);
    uint32_t chunk = worker->next_turn;
    worker->next_turn += workers->count;
    return workers->next_chunk ? NO_CHUNK : chunk;
}

static bool run_chunks(rh_invocation *invocation)
{
    Worker *worker = (Worker *)invocation;
    Workers *workers = worker->workers;
    WorkerBuffer *buffer = &worker->worker_buffer;
    Batch batch = batch_make(&buffer->context, buffer->system->access);
    invocation->batch = &batch.head;
    for (uint32_t at; (at = take_chunk(worker)) < workers->chunks.count;) {
        Chunk *chunk = &workers->chunks.items[at];
        chunk->worker_buffer = buffer;
        chunk->first_request = chunk->end_request = buffer->calls.count;
        worker->running = at;
        failure_set(&buffer->failure, RH_OK);
        batch_set_rows(&batch, chunk->table, chunk->first, chunk->count);
        buffer->system->run(invocation);
        end_chunk(worker);
    }
    invocation->batch = NULL;
    return true;
}

static void work(Worker *worker)
{
    Workers *workers = worker->workers;
    int64_t start = clock_now();
    while (
        guard_run(worker->guard, worker->worker_buffer.system, run_chunks, &worker->invocation) ==
        ENDING_FAULT) {
        if (worker->faulted == NO_CHUNK) {
            worker->faulted = worker->running == NO_CHUNK ? 0 : worker->running;
            worker->fault = worker->guard->fault;
        }
        if (worker->running != NO_CHUNK)
            end_chunk(worker);
        // Every other chunk might take as long.
        if (worker->guard->fault.kind == FAULT_BUDGET)
            atomic_store_explicit(&workers->next_chunk,
                                  workers->chunks.count,
                                  memory_order_relaxed);
    }
    worker->nanoseconds = clock_now() - start;
}

static void *serve(void *argument)
{
    Worker *worker = argument;
    Workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    for (uint64_t seen = 0; !workers->stopping;) {
        if (!workers->accepting || seen == workers->run) {
            pthread_cond_wait(&workers->begun, &workers->lock);
            continue;
        }
        seen = workers->run;
        workers->joined++;
        workers->awaited -= workers->takes_turns;
        pthread_mutex_unlock(&workers->lock);
        work(worker);
        pthread_mutex_lock(&workers->lock);
        if (--workers->joined == 0)
            pthread_cond_signal(&workers->ended);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

// ---- On the host's thread ----

// Journalling, watching and checking are done for whole columns beforehand.
static bool prepare_columns(const Context *context, const Callback *system, Table *table)
{
    Ecs *ecs = context->ecs;
    for (uint32_t id = 1; id < context->binding_count; id++) {
        const Binding *binding = &context->bindings[id];
        Column *column = system->access[id] ? table_column(table, binding->component_id) : NULL;
        if (!column)
            continue;
        column_lend(ecs, table, column);
        if (system->access[id] & ACCESS_WRITE && binding->writable &&
            !column_prepare_write(ecs, table, column))
            return false;
    }
    return true;
}

static bool
cut_chunks(Workers *workers, const Context *context, const Callback *system, TableList tables)
{
    links_sort_all(context->ecs);
    workers->chunks.count = 0;
    workers->next_chunk = 0;
    for (uint32_t i = 0; i < tables.count; i++) {
        Table *table = tables.items[i];
        if (table->count && !prepare_columns(context, system, table))
            return false;
        for (uint32_t first = 0; first < table->count; first += CHUNK_ROWS) {
            uint32_t left = table->count - first;
            Chunk chunk = {.table = table,
                           .first = first,
                           .count = left < CHUNK_ROWS ? left : CHUNK_ROWS};
            if (!array_push(&workers->chunks, chunk))
                return false;
        }
    }
    return true;
}

static void prepare_worker(Worker *worker, const Context *context, const Callback *system)
{
    WorkerBuffer *buffer = &worker->worker_buffer;
    buffer->system = system;
    buffer->context = *context;
    buffer->context.head.api = system->module->api->parallel;
    buffer->context.guard = worker->guard;
    buffer->context.failure = &buffer->failure;
    buffer->context.worker_buffer = buffer;
    worker->invocation =
        (rh_invocation){.struct_size = sizeof(rh_invocation), .world = &buffer->context.head};
    worker->next_turn = (uint32_t)(worker - worker->workers->workers);
    worker->running = NO_CHUNK;
    worker->faulted = NO_CHUNK;
    worker->nanoseconds = 0;
}

static void work_together(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->run++;
    workers->accepting = true;
    workers->awaited = workers->takes_turns ? workers->count - 1 : 0;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->begun);
    work(&workers->workers[0]);
    pthread_mutex_lock(&workers->lock);
    while (workers->joined || workers->awaited)
        pthread_cond_wait(&workers->ended, &workers->lock);
    workers->accepting = false;
    pthread_mutex_unlock(&workers->lock);
}

// Gives the fault of the earliest chunk that had one, or NULL.
static const Fault *merge(Workers *workers, uint32_t count, Callback *system)
{
    const Worker *first_faulted = &workers->workers[0];
    system->work = 0;
    for (uint32_t i = 0; i < count; i++) {
        system->work += workers->workers[i].nanoseconds;
        if (workers->workers[i].faulted < first_faulted->faulted)
            first_faulted = &workers->workers[i];
    }
    for (uint32_t i = 0; i < workers->chunks.count && i <= first_faulted->faulted; i++) {
        const Chunk *chunk = &workers->chunks.items[i];
        if (chunk->worker_buffer && chunk->first_request != chunk->end_request)
            worker_buffer_replay(chunk->worker_buffer,
                                 chunk->first_request,
                                 chunk->end_request,
                                 first_faulted->faulted == NO_CHUNK);
    }
    for (uint32_t i = 0; i < count; i++)
        worker_buffer_clear(&workers->workers[i].worker_buffer);
    return first_faulted->faulted == NO_CHUNK ? NULL : &first_faulted->fault;
}

static const Fault *run_prepared(Schedule *schedule, Callback *system, const Context *context)
{
    Workers *workers = schedule->workers;
    bool shares = workers->count > 1 && workers->chunks.count > 1 &&
                  (workers->takes_turns || !system->work || system->work >= WORTH_SHARING);
    uint32_t count = shares ? workers->count : 1;
    for (uint32_t i = 0; i < count; i++)
        prepare_worker(&workers->workers[i], context, system);
    uintptr_t headroom = schedule->guard->headroom;
    schedule->guard->headroom = UINTPTR_MAX;
    if (shares)
        work_together(workers);
    else
        work(&workers->workers[0]);
    schedule->guard->headroom = headroom;
    return merge(workers, count, system);
}

void parallel_run(Schedule *schedule, Callback *system, const Context *context, TableList tables)
{
    EcsScope scope = scope_open(schedule, system, true);
    if (cut_chunks(schedule->workers, context, system, tables)) {
        const Fault *fault = run_prepared(schedule, system, context);
        if (fault)
            scope_fault(schedule, &scope, system, fault);
    } else {
        log_error(schedule->log, "%s: out of memory; it was skipped for this tick", system->label);
    }
    ecs_scope_close(schedule->ecs, &scope);
}

// ---- The threads ----

Workers *workers_start(Guard *guards, uint32_t count, Diag *diag)
{
    size_t size = sizeof(Workers) + count * sizeof(Worker);
    Workers *workers = aligned_alloc(alignof(Workers), size);
    if (!workers) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    memset(workers, 0, size);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->begun, NULL);
    pthread_cond_init(&workers->ended, NULL);
    for (; workers->count < count; workers->count++) {
        Worker *worker = &workers->workers[workers->count];
        worker->workers = workers;
        worker->guard = &guards[workers->count];
        if (workers->count &&
            !thread_start(&worker->thread, "rehull-worker", serve, worker, diag)) {
            workers_stop(workers);
            return NULL;
        }
    }
    return workers;
}

void workers_take_turns(Workers *workers)
{
    workers->takes_turns = true;
}

void workers_stop(Workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->begun);
    pthread_mutex_unlock(&workers->lock);
    for (uint32_t i = 0; i < workers->count; i++) {
        if (i)
            pthread_join(workers->workers[i].thread, NULL);
        worker_buffer_free(&workers->workers[i].worker_buffer);
    }
    pthread_cond_destroy(&workers->begun);
    pthread_cond_destroy(&workers->ended);
    pthread_mutex_destroy(&workers->lock);
    array_free(&workers->chunks);
    free(workers);
}
