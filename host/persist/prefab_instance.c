// A tree is made level by level, so each child's parent exists and nothing recurses.
#include "persist/prefab_instance.h"

#include "ecs/entity.h"
#include "ecs/entity_json.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "ecs/relation.h"
#include "plan/keys.h"

// An entity that is yet to be made.
typedef struct Waiting {
    const PrefabChild *child;
    rh_entity parent;
} Waiting;

typedef struct Instance {
    Ecs *ecs;
    World *world;
    const char *author;
    const ValueReader *names; // NULL for the world's own.
    Diag *diag;
    rh_entity parent;      // Of the entity that is being made.
    ARRAY(Initial) values; // Its components.
    ARRAY(Waiting) waiting;
    Arena arena;
} Instance;

static bool ecs_failed(const Instance *instance)
{
    return diag_fail(instance->diag, instance->ecs->error, "%s", ecs_error_text(instance->ecs));
}

static bool resolve(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    const Instance *instance = user;
    if (strcmp(text, PREFAB_PARENT) == 0) {
        *entity = instance->parent;
        return true;
    }
    if (instance->names)
        return instance->names->resolve(instance->names->user, text, entity, diag);
    return handle_parse(text, entity) ||
           entity_resolve(instance->ecs, instance->world, text, entity, diag);
}

// Gives the value a copy of its own, with the JSON merged onto that.
static bool merge(Instance *instance, Initial *initial, const PrefabLayer *layers, uint32_t count)
{
    const Layout *layout = initial->component->layout;
    void *value = arena_take(&instance->arena, layout->type->size + 1, layout->type->align);
    const json_t **order = arena_new(&instance->arena, const json_t *, count);
    if (!value || !order)
        return diag_no_memory(instance->diag);
    memcpy(value, initial->values ? initial->values : layout->defaults, layout->type->size);
    initial->values = value;
    for (uint32_t i = count; i-- > 0; layers = layers->base)
        order[i] = layers->json;
    ValueReader reader = {.resolve = resolve, .user = instance, .heap = &instance->ecs->heap};
    for (uint32_t i = 0; i < count; i++) {
        if (!value_from_json(layout->type, order[i], value, &reader, instance->diag)) {
            diag_prefix(instance->diag, "%s: ", initial->component->key);
            return false;
        }
    }
    return true;
}

static Initial *add_component(Instance *instance, const char *key)
{
    Component *component = component_resolve(instance->ecs, key, instance->diag);
    if (!component || !component_check_author(component, instance->author, instance->diag))
        return NULL;
    if (!array_push(&instance->values, (Initial){.component = component}))
        return diag_allocated(instance->diag, NULL);
    return &instance->values.items[instance->values.count - 1];
}

static bool read_parts(Instance *instance, const Prefab *prefab)
{
    instance->values.count = 0;
    for (const PrefabPart *part = prefab->parts; part < prefab->parts + prefab->part_count;
         part++) {
        Initial *initial = add_component(instance, part->key);
        if (!initial)
            return false;
        initial->values = part->is_variable ? NULL : part->value;
        uint32_t count = 0;
        for (const PrefabLayer *layer = part->layers; part->is_variable && layer;
             layer = layer->base)
            count++;
        if (count && !merge(instance, initial, part->layers, count))
            return false;
    }
    return true;
}

static bool read_override(Instance *instance, const char *key, const json_t *json)
{
    Initial *initial = NULL;
    for (uint32_t i = 0; i < instance->values.count; i++) {
        if (strcmp(instance->values.items[i].component->key, key) == 0)
            initial = &instance->values.items[i];
    }
    if (!initial && !(initial = add_component(instance, key)))
        return false;
    if (!json_is_null(json))
        return merge(instance, initial, &(PrefabLayer){.json = json}, 1);
    *initial = instance->values.items[--instance->values.count];
    return true;
}

static bool read_overrides(Instance *instance, const json_t *overrides)
{
    const char *key;
    json_t *json;
    json_object_foreach ((json_t *)overrides, key, json) {
        if (!read_override(instance, key, json))
            return false;
    }
    return true;
}

static bool add_waiting(Instance *instance, const PrefabChild *child, rh_entity parent)
{
    return array_push(&instance->waiting, (Waiting){child, parent}) ||
           diag_no_memory(instance->diag);
}

// Spawns what has been read.
static rh_entity spawn(Instance *instance, const Prefab *prefab, const char *name)
{
    Ecs *ecs = instance->ecs;
    World *world = instance->world;
    if (name && name_find(ecs, world, name))
        return diag_fail(instance->diag,
                         RH_ERROR_TAKEN,
                         "another entity of world '%s' is named '%s'",
                         world->name,
                         name);
    rh_entity entity = entity_spawn(ecs, world, instance->values.items, instance->values.count);
    if (!entity || (name && !name_give(ecs, world, entity, name)))
        return ecs_failed(instance);
    for (uint32_t i = 0; i < prefab->child_count; i++) {
        if (!add_waiting(instance, &prefab->children[i], entity))
            return 0;
    }
    return entity;
}

static bool spawn_children(Instance *instance)
{
    for (uint32_t i = 0; i < instance->waiting.count; i++) {
        const PrefabChild *child = instance->waiting.items[i].child;
        RelationValue link = {.target = instance->waiting.items[i].parent};
        instance->parent = link.target;
        arena_reset(&instance->arena);
        Initial *initial =
            read_parts(instance, child->prefab) ? add_component(instance, child->relation) : NULL;
        if (!initial)
            return false;
        initial->values = &link;
        if (!spawn(instance, child->prefab, child->prefab->name))
            return false;
    }
    return true;
}

static bool finish(Instance *instance, const Prefab *prefab, bool done)
{
    array_free(&instance->values);
    array_free(&instance->waiting);
    arena_free(&instance->arena);
    if (!done && instance->diag->code != RH_ERROR_NO_MEMORY)
        diag_prefix(instance->diag, "prefab %s: ", prefab->key);
    return done;
}

rh_entity prefab_instantiate(Ecs *ecs,
                             World *world,
                             const Prefab *prefab,
                             InstanceOptions options,
                             Diag *diag)
{
    Instance instance = {.ecs = ecs, .world = world, .author = options.author, .diag = diag};
    EcsMark mark = ecs_begin(ecs);
    rh_entity entity = read_parts(&instance, prefab) && read_overrides(&instance, options.overrides)
                           ? spawn(&instance, prefab, options.name ? options.name : prefab->name)
                           : 0;
    if (finish(&instance, prefab, entity && spawn_children(&instance))) {
        ecs_commit(ecs);
        return entity;
    }
    ecs_undo(ecs, mark);
    return 0;
}

static Instance start_existing(Ecs *ecs, ExistingInstance existing, Diag *diag)
{
    return (Instance){ecs, existing.world, existing.author, existing.names, .diag = diag};
}

bool prefab_set_components(Ecs *ecs, ExistingInstance existing, Diag *diag)
{
    Instance instance = start_existing(ecs, existing, diag);
    bool done = read_parts(&instance, existing.prefab);
    for (uint32_t i = 0; done && i < instance.values.count; i++) {
        const Initial *initial = &instance.values.items[i];
        if (existing.keeps_values &&
            table_column(entity_table(ecs, existing.entity), initial->component->id))
            continue;
        const void *value =
            initial->values ? initial->values : initial->component->layout->defaults;
        done = entity_set(ecs, existing.world, existing.entity, initial->component, value) ||
               ecs_failed(&instance);
    }
    return finish(&instance, existing.prefab, done);
}

bool prefab_add_children(Ecs *ecs, ExistingInstance existing, Diag *diag)
{
    Instance instance = start_existing(ecs, existing, diag);
    const Prefab *prefab = existing.prefab;
    bool done = true;
    for (uint32_t i = 0; done && i < prefab->child_count; i++) {
        const Component *relation = component_find(ecs, prefab->children[i].relation);
        if (!relation_sources(ecs, relation, existing.entity, NULL, 0))
            done = add_waiting(&instance, &prefab->children[i], existing.entity);
    }
    return finish(&instance, prefab, done && spawn_children(&instance));
}
