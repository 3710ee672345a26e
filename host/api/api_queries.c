// rh_api: queries, and the columns of their batches.
#include "api/api_calls.h"
#include "base/limits.h"
#include "ecs/access.h"
#include "ecs/checked.h"
#include "ecs/query.h"
#include "schedule/batch.h"
#include "schedule/fences.h"
#include "schedule/observers.h"
#include "schedule/worker_buffer.h"

#include <stdalign.h>

enum {
    MAX_PARSED_QUERIES = 16384
}; // For one build.

// ---- Columns ----

// A copy of a column that the plugin may not write. Its loop does not expect NULL, so it is given
// this, and what it writes is discarded.
typedef struct DiscardedCopy {
    struct DiscardedCopy *earlier;
    const rh_entity *entities; // Of the batch, when the copy was made.
    const Component *component;
    alignas(MAX_TYPE_ALIGN) unsigned char values[];
} DiscardedCopy;

static void *
copy_to_discard(Call call, Batch *batch, const Component *component, const void *values)
{
    call_refuse(call,
                RH_ERROR_DENIED,
                component->relation_rule
                    ? "%s is a relation; what is written here is discarded"
                    : "only its owner may write %s; what is written here is discarded",
                component->key);
    DiscardedCopy *copy = batch->discarded_copies;
    for (; copy && copy->entities == batch->head.entities; copy = copy->earlier)
        if (copy->component == component)
            return copy->values;
    size_t size = (size_t)batch->head.count * component->size;
    Context *context = call.context;
    copy =
        context->worker_buffer
            ? worker_buffer_copy(context->worker_buffer,
                                 NULL,
                                 sizeof *copy + size,
                                 alignof(DiscardedCopy))
            : arena_take(&context->schedule->scratch, sizeof *copy + size, alignof(DiscardedCopy));
    if (!copy)
        return NULL;
    *copy = (DiscardedCopy){batch->discarded_copies, batch->head.entities, component};
    batch->discarded_copies = copy;
    return memcpy(copy->values, values, size);
}

static void *stored_values(Call call, Batch *batch, Column *column, bool to_write)
{
    Ecs *ecs = call.context->ecs;
    // A parallel system's columns were prepared before it began.
    if (call.context->worker_buffer)
        return column_at(column, batch->first);
    size_t index = (size_t)(column - batch->table->columns);
    uint64_t bit = index < 64 ? (uint64_t)1 << index : 0;
    if (to_write && !(batch->prepared & bit)) {
        if (!column_prepare_write(ecs, batch->table, column))
            return NULL;
        batch->prepared |= bit;
    }
    column_lend(ecs, batch->table, column);
    return column_at(column, batch->first);
}

static NOINLINE void *column_generally(Call call, Batch *batch, rh_id id, uint8_t access)
{
    const Binding *binding = call_binding(call, id, RH_ROLE_COMPONENT);
    if (!binding)
        return NULL;
    bool to_write = access == ACCESS_WRITE;
    if (!(batch->access[id] & access)) {
        const char *key = call.context->module->plugin->keys[id - 1].key;
        call_refuse(call,
                    RH_ERROR_MISUSE,
                    "the terms do not %s %s; add %s for it",
                    to_write ? "write" : "read",
                    key,
                    to_write ? "RH_WRITE" : "RH_READ or RH_OPTIONAL_READ");
        return NULL;
    }
    Column *column = table_column(batch->table, binding->component_id);
    if (!column) {
        call_fail(call, RH_ERROR_ABSENT);
        return NULL;
    }
    guard_shield(call.context->guard);
    bool writes = to_write && binding->writable;
    void *values = batch->notice ? observers_value(batch, id, column->component, writes)
                                 : stored_values(call, batch, column, writes);
    if (values && call.context->ecs->checked && !batch->notice)
        values = fences_raise(batch, column, batch->access[id] & ACCESS_WRITE && binding->writable);
    if (values && to_write && !writes)
        values = copy_to_discard(call, batch, column->component, values);
    if (!values)
        call_refuse(call, RH_ERROR_NO_MEMORY, "out of memory");
    guard_unshield(call.context->guard);
    return values;
}

ALWAYS_INLINE void *routed_column(const Batch *batch, rh_id id, uint8_t wanted)
{
    uint32_t access = id < batch->routed_ids ? batch->access[id] : 0;
    uint32_t place = access >> ACCESS_PLACE_SHIFT;
    return LIKELY(place && access & wanted) ? batch->columns[place - 1] : NULL;
}

const void *api_read(const rh_batch *head, rh_id id)
{
    Batch *batch = (Batch *)head;
    const void *values = routed_column(batch, id, ACCESS_READ);
    return LIKELY(values) ? values
                          : column_generally(THIS_CALL(head->world), batch, id, ACCESS_READ);
}

void *api_write(const rh_batch *head, rh_id id)
{
    Batch *batch = (Batch *)head;
    void *values = routed_column(batch, id, ACCESS_WRITE);
    if (LIKELY(values && batch->bindings[id].writable && !batch->bindings[id].component->watchers))
        return values;
    return column_generally(THIS_CALL(head->world), batch, id, ACCESS_WRITE);
}

// ---- Queries ----

// Parsing goes to scratch memory first, so that a text that fails costs the build nothing.
static rh_query add_query(Call call, const char *text)
{
    Module *module = call.context->module;
    Arena scratch = {0};
    Diag diag;
    ModuleQuery query = {.access = module->any_access};
    bool parsed = terms_parse(&scratch, text, &query.terms, &diag) &&
                  terms_parse(&module->arena, text, &query.terms, &diag);
    arena_free(&scratch);
    if (!parsed)
        return call_refuse(call, diag.code, "%s", diag.message);
    const char *key = arena_string(&module->arena, text);
    if (!key || !map_reserve(&module->parsed_queries, 1) || !array_push(&module->queries, query))
        return call_refuse(call, RH_ERROR_NO_MEMORY, "out of memory");
    string_map_put(&module->parsed_queries, key)->number = module->queries.count;
    return module->queries.count;
}

rh_query api_parse_query(rh_world *world, const char *text)
{
    Call call = THIS_CALL(world);
    const Module *module = call.context->module;
    if (!call_check_text(call, text, "query"))
        return 0;
    const MapEntry *known = string_map_find(&module->parsed_queries, text);
    if (known)
        return (rh_query)known->number;
    if (module->parsed_queries.count >= MAX_PARSED_QUERIES)
        return call_refuse(call,
                           RH_ERROR_LIMIT,
                           "a build can parse at most %d different queries",
                           MAX_PARSED_QUERIES);
    guard_shield(call.context->guard);
    rh_query query = add_query(call, text);
    guard_unshield(call.context->guard);
    return query;
}

// Also leaves its tables in order, so that what follows changes nothing.
static Query *find_query(Call call, rh_query id)
{
    Context *context = call.context;
    if (!id || id > context->module->queries.count) {
        call_refuse(call, RH_ERROR_MISUSE, "%u is no query of this build", id);
        return NULL;
    }
    guard_shield(context->guard);
    Query *query = module_query(context->module, &context->module->queries.items[id - 1]);
    if (query)
        query_tables(query, context->world);
    else
        call_fail_in_world(call);
    guard_unshield(context->guard);
    return query;
}

uint64_t api_count(rh_world *world, rh_query id)
{
    Call call = THIS_CALL(world);
    Query *query = find_query(call, id);
    return query ? query_count(query, call.context->world) : 0;
}

bool api_matches(rh_world *world, rh_entity entity, rh_query id)
{
    Call call = THIS_CALL(world);
    const Query *query = find_query(call, id);
    if (!query || !api_alive(world, entity))
        return false;
    return query_matches(query, entity_table(call.context->ecs, entity)) ||
           call_fail(call, RH_ERROR_ABSENT);
}

bool api_each(rh_world *world, rh_query id, bool (*visit)(rh_batch *batch, void *user), void *user)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    Ecs *ecs = context->ecs;
    Query *query = visit ? find_query(call, id) : NULL;
    if (!query)
        return !visit && call_refuse(call, RH_ERROR_MISUSE, "the function to visit with is NULL");
    TableList tables = query_tables(query, context->world);
    Batch batch = batch_make(context, context->module->queries.items[id - 1].access);
    bool goes_on = true;
    ecs_defer(ecs);
    for (uint32_t i = 0; goes_on && i < tables.count; i++) {
        if (tables.items[i]->count) {
            batch_set_rows(&batch, tables.items[i], 0, tables.items[i]->count);
            goes_on = visit(&batch.head, user);
            if (UNLIKELY(ecs->checked))
                fences_check(&batch);
        }
    }
    guard_shield(context->guard);
    ecs_end_defer(ecs);
    if (!ecs_is_deferring(ecs))
        settle_if_needed(context->schedule);
    guard_unshield(context->guard);
    return goes_on || call_fail(call, RH_ERROR_CANCELLED);
}

bool api_replay(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (!call_check_text(call, name, "observer's name"))
        return false;
    const Callback *observer = string_map_get(&context->module->observers, name);
    if (!observer)
        return call_refuse(call, RH_ERROR_NOT_FOUND, "'%s' is not declared with RH_ON_ENTER", name);
    guard_shield(context->guard);
    return call_finish(
        call,
        notices_replay(context->ecs, context->world, observer->query, observer, RH_CAUSE_EXISTING));
}
