// A rollback compares three values of each entity, all in the old layout:
//
//     old       as it was before the load
//     carried   as the load left it, migrated back
//     present   as it is now, migrated back
//
// Where `carried` differs from `old`, the load lost something. Where `present` differs from
// `carried`, the game has changed something since.
#include "plugins/losses.h"

#include "ecs/entity.h"
#include "ecs/relation.h"
#include "types/field_marks.h"
#include "types/migrate.h"
#include "types/value.h"

Loss *loss_create(Component *component, Layout *from, Layout *to, bool dropped)
{
    Loss *loss = malloc(sizeof *loss);
    if (loss)
        *loss = (Loss){component, layout_retain(from), layout_retain(to), .dropped = dropped};
    return loss;
}

void loss_free(Loss *loss)
{
    for (uint32_t i = 0; i < loss->converted.capacity; i++)
        free(loss->converted.entries[i].pointer);
    map_free(&loss->converted);
    removed_values_free(&loss->removed);
    layout_release(loss->layout);
    layout_release(loss->new_layout);
    free(loss);
}

bool loss_keep_converted(Loss *loss, rh_entity first, const void *values, uint32_t count)
{
    size_t size = (size_t)count * loss->new_layout->type->size;
    void *copy = map_reserve(&loss->converted, 1) ? malloc(size + 1) : NULL;
    if (copy)
        map_put(&loss->converted, first)->pointer = memcpy(copy, values, size);
    return copy != NULL;
}

static const rh_entity *entities_of(const RemovedPart *part)
{
    return (const rh_entity *)(const void *)part->entities.data;
}

// NULL if there was no conversion.
static const char *converted_values(const Loss *loss, const RemovedPart *part)
{
    const MapEntry *entry = map_find(&loss->converted, entities_of(part)[0]);
    return entry ? entry->pointer : NULL;
}

void loss_keep_buffers(const Loss *loss, Collector *collector)
{
    for (uint32_t i = 0; i < loss->removed.count; i++) {
        const RemovedPart *part = &loss->removed.items[i];
        const char *converted = converted_values(loss, part);
        collector_keep(collector, loss->layout->type, part->values.data, part->count);
        if (converted)
            collector_keep(collector, loss->new_layout->type, converted, part->count);
    }
}

typedef struct Restoring {
    Loss *loss;
    Ecs *ecs;
    Component *component;
    bool keep;
    Migration *forwards;
    Migration *backwards;
    void *migrated; // In the new layout.
    void *carried;
    void *merged;
    unsigned char *lost; // As for fields_mark_different.
} Restoring;

static const void *old_value(const Restoring *restoring, const RemovedPart *part, size_t row)
{
    return restoring->component->size ? part->values.data + row * restoring->component->size
                                      : restoring->component->layout->defaults;
}

static bool find_carried(Restoring *restoring, const RemovedPart *part, size_t row)
{
    const Loss *loss = restoring->loss;
    Heap *heap = &restoring->ecs->heap;
    const char *converted = converted_values(loss, part);
    const void *loaded = converted       ? converted + row * loss->new_layout->type->size
                         : loss->dropped ? loss->new_layout->defaults
                                         : restoring->migrated;
    const void *old = old_value(restoring, part, row);
    return (loaded != restoring->migrated ||
            migration_run(restoring->forwards, heap, old, restoring->migrated, 1)) &&
           migration_run(restoring->backwards, heap, loaded, restoring->carried, 1);
}

static void mark_lost(Restoring *restoring, const void *old)
{
    fields_mark_different(&restoring->ecs->heap,
                          restoring->component->layout->type,
                          old,
                          restoring->carried,
                          restoring->lost);
}

// A conversion that changes a field's unit leaves a zero as it is. So a field counts as lost for
// every entity if the conversion changed it for any.
static bool mark_converted(Restoring *restoring)
{
    const RemovedValues *removed = &restoring->loss->removed;
    for (const RemovedPart *part = removed->items; part < removed->items + removed->count; part++) {
        for (size_t row = 0; row < part->count; row++) {
            if (!find_carried(restoring, part, row))
                return false;
            mark_lost(restoring, old_value(restoring, part, row));
        }
    }
    return true;
}

// The present value, with the lost fields of the old one.
static const void *merge(Restoring *restoring, const void *old, const void *present)
{
    const Type *type = restoring->component->layout->type;
    if (!restoring->loss->converted.count) {
        memset(restoring->lost, 0, type->size);
        mark_lost(restoring, old);
    }
    memcpy(restoring->merged, present, type->size);
    fields_copy_marked(type, restoring->lost, old, restoring->merged);
    // So that a change to a field that stays is not counted as overwritten.
    for (uint32_t at = 0; at < type->size; at++) {
        if (!restoring->lost[at])
            ((char *)restoring->carried)[at] = ((const char *)present)[at];
    }
    return restoring->merged;
}

// Whether the load took the component off entities. A migration does if a relation's new rule
// refuses their links.
static bool took_values_away(const Loss *loss)
{
    return loss->dropped || loss->new_layout->type->relation != loss->layout->type->relation;
}

static bool restore_row(Restoring *restoring, const RemovedPart *part, size_t row)
{
    Loss *loss = restoring->loss;
    Ecs *ecs = restoring->ecs;
    Component *component = restoring->component;
    rh_entity entity = entities_of(part)[row];
    World *world = entity_table(ecs, entity)->world;
    const void *present = world ? entity_get(ecs, world, entity, component) : NULL;
    if (!world || (!present && !took_values_away(loss)))
        return true;
    const void *value = old_value(restoring, part, row);
    if (present) {
        if (!find_carried(restoring, part, row))
            return false;
        bool merges = restoring->keep && !loss->dropped;
        value = merges ? merge(restoring, value, present) : value;
        bool is_same = value_equal(&ecs->heap, component->layout, value, present);
        if (merges && is_same)
            return true;
        loss->overwritten +=
            !is_same && !value_equal(&ecs->heap, component->layout, restoring->carried, present);
    }
    bool restored;
    bool done = entity_restore(ecs, entity, component, value, &restored);
    loss->restored += restored;
    return done;
}

bool loss_restore(Loss *loss, Ecs *ecs, Component *component, bool keep)
{
    Restoring restoring = {
        loss,
        ecs,
        component,
        keep,
        .forwards = migration_create(loss->layout, loss->new_layout, false),
        .backwards = migration_create(loss->new_layout, component->layout, true),
        .migrated = value_allocate(loss->new_layout),
        .carried = value_allocate(loss->layout),
        .merged = value_allocate(loss->layout),
        .lost = calloc(component->size + 1, 1),
    };
    bool done = restoring.forwards && restoring.backwards && restoring.migrated &&
                restoring.carried && restoring.merged && restoring.lost &&
                relations_unlink_all(ecs, component) &&
                (!keep || !loss->converted.count || mark_converted(&restoring));
    for (uint32_t i = 0; done && i < loss->removed.count; i++) {
        for (size_t row = 0; done && row < loss->removed.items[i].count; row++)
            done = restore_row(&restoring, &loss->removed.items[i], row);
    }
    migration_free(restoring.forwards);
    migration_free(restoring.backwards);
    free(restoring.migrated);
    free(restoring.carried);
    free(restoring.merged);
    free(restoring.lost);
    return done && relations_link_all(ecs, component, false);
}
