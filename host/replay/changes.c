#include "replay/changes.h"

#include "ecs/entity.h"
#include "ecs/names.h"
#include "persist/snapshot.h"
#include "types/value.h"
#include "types/value_json.h"

// Labels and keys are copied, since a reload or a rewind frees them.
static const char *intern(ChangeLog *log, const char *string)
{
    char *copy = string_map_get(&log->strings, string);
    if (!copy &&
        (!(copy = arena_string(&log->arena, string)) || !string_map_set(&log->strings, copy, copy)))
        log->failed = true;
    return copy;
}

static void add_change(ChangeLog *log,
                       rh_entity entity,
                       Lifetime lifetime,
                       const char *key,
                       json_t *before,
                       json_t *after)
{
    ValueChange change = {
        log->schedule->state->tick,
        log->moment,
        entity,
        lifetime,
        intern(log, log->tracer.actor),
        key ? intern(log, key) : NULL,
        before,
        after,
    };
    if (log->failed || !array_push(&log->changes, change)) {
        log->failed = true;
        return;
    }
    json_incref(before);
    json_incref(after);
}

static void add_differences(ChangeLog *log, rh_entity entity, json_t *before, json_t *after)
{
    Lifetime lifetime = !before ? LIFE_BEGINS : !after ? LIFE_ENDS : LIFE_GOES_ON;
    const char *key;
    json_t *value;
    json_object_foreach (before, key, value) {
        if (!json_equal(value, json_object_get(after, key)))
            add_change(log, entity, lifetime, key, value, json_object_get(after, key));
    }
    json_object_foreach (after, key, value) {
        if (!json_object_get(before, key))
            add_change(log, entity, lifetime, key, NULL, value);
    }
    if (lifetime != LIFE_GOES_ON && !json_object_size(before) && !json_object_size(after))
        add_change(log, entity, lifetime, NULL, NULL, NULL);
}

// Leaves the entity's components in log->scratch.
static uint64_t hash_entity(ChangeLog *log, rh_entity entity)
{
    Ecs *ecs = log->schedule->ecs;
    const World *world = entity_table(ecs, entity)->world;
    log->scratch.count = 0;
    if (!world)
        return 0;
    log->failed |= !entity_components(ecs, entity, true, &log->scratch);
    uint64_t hash = 1;
    for (uint32_t i = 0; i < log->scratch.count; i++) {
        const Component *component = log->scratch.items[i];
        const void *value = entity_get(ecs, world, entity, component);
        log->failed |= !value;
        uint64_t seed = component->key_hash ^ component->layout->hash;
        hash =
            version_mix(hash, value ? value_hash(&ecs->heap, component->layout, value, seed) : 0);
    }
    return hash;
}

static json_t *describe_components(ChangeLog *log, rh_entity entity)
{
    Ecs *ecs = log->schedule->ecs;
    json_t *components = json_object();
    for (uint32_t i = 0; !log->failed && i < log->scratch.count; i++) {
        const Component *component = log->scratch.items[i];
        const void *value = entity_get(ecs, entity_table(ecs, entity)->world, entity, component);
        json_t *json = value_to_json(&ecs->heap, component->layout->type, value);
        log->failed |= json_object_set_new(components, component->key, json) != 0;
    }
    return components;
}

static void look_at(ChangeLog *log, Followed *followed, bool is_first)
{
    uint64_t hash = hash_entity(log, followed->entity);
    if (hash == followed->hash)
        return;
    json_t *components = hash ? describe_components(log, followed->entity) : NULL;
    if (!is_first)
        add_differences(log, followed->entity, followed->components, components);
    json_decref(followed->components);
    followed->components = components;
    followed->hash = hash;
    log->has_seen_one = true;
}

static void look_at_all(ChangeLog *log, bool is_first)
{
    Ecs *ecs = log->schedule->ecs;
    rh_error error = ecs->error;
    log->moment++;
    for (uint32_t i = 0; i < log->followed.count; i++) {
        Followed *followed = &log->followed.items[i];
        look_at(log, followed, is_first);
        const World *world =
            followed->name && !followed->hash ? world_find(ecs, followed->world) : NULL;
        if (world && (followed->entity = name_find(ecs, world, followed->name)))
            look_at(log, followed, is_first);
    }
    ecs->error = error;
}

static void look(Tracer *tracer)
{
    look_at_all((ChangeLog *)tracer, false);
}

void change_log_start(ChangeLog *log, Schedule *schedule)
{
    log->schedule = schedule;
    log->tracer.look = look;
    look_at_all(log, true);
}

void change_log_stop(ChangeLog *log)
{
    tracer_switch(&log->tracer, "");
    log->tracer.look = NULL;
}

void change_log_free(ChangeLog *log)
{
    for (uint32_t i = 0; i < log->followed.count; i++)
        json_decref(log->followed.items[i].components);
    for (uint32_t i = 0; i < log->changes.count; i++) {
        json_decref(log->changes.items[i].before);
        json_decref(log->changes.items[i].after);
    }
    array_free(&log->followed);
    array_free(&log->changes);
    array_free(&log->scratch);
    map_free(&log->strings);
    arena_free(&log->arena);
}
