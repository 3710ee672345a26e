// The register of keys. What a load does to a component is in relayout.c.
#include "ecs/component.h"

#include "base/limits.h"
#include "base/nearest.h"
#include "ecs/ecs.h"
#include "ecs/ids.h"
#include "plan/keys.h"

#include <xxhash.h>

Component *component_find(const Ecs *ecs, const char *key)
{
    Component *component = string_map_get(&ecs->components_by_key, key);
    return component && component->layout ? component : NULL;
}

Component *component_intern(Ecs *ecs, const char *key)
{
    Component *component = string_map_get(&ecs->components_by_key, key);
    if (component)
        return component;
    if (ecs->components_by_key.count >= MAX_COMPONENT_TYPES) {
        ecs_fail_at_limit(ecs, LIMIT_OF_KEYS);
        return NULL;
    }
    size_t length = strlen(key);
    if (ids_reserve(&ecs->components, &ecs->no_component, &ecs->free_component_id) &&
        map_reserve(&ecs->components_by_key, 1))
        component = malloc(sizeof *component + length + 1);
    if (!component) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    *component = (Component){
        .id = ecs->free_component_id,
        .is_string_tag = key_is_string_tag(key),
        .layout = key_is_string_tag(key) ? layout_retain(ecs->tag_layout) : NULL,
        .key_hash = XXH3_64bits(key, length),
        .key = memcpy(component + 1, key, length + 1),
    };
    ids_put(&ecs->components, &ecs->free_component_id, component);
    ecs->garbage += component->is_string_tag ? 2 : 0;
    string_map_set(&ecs->components_by_key, component->key, component);
    return component;
}

Component *component_resolve(Ecs *ecs, const char *key, Diag *diag)
{
    Component *component = component_find(ecs, key);
    if (component)
        return component;
    if (key_is_string_tag(key)) {
        if (!key_check(key, diag))
            return NULL;
        component = component_intern(ecs, key);
        if (!component)
            diag_set(diag, ecs->error, "cannot make '%s': %s", key, ecs_error_text(ecs));
        return component;
    }
    Nearest nearest = {.typed = key};
    for (uint32_t id = 1; id < ecs->components.count; id++)
        if (ecs->components.items[id]->layout)
            nearest_offer(&nearest, ecs->components.items[id]->key);
    diag_set(diag, RH_ERROR_NOT_FOUND, "unknown component '%.300s'", key);
    nearest_suggest(&nearest, diag);
    return NULL;
}

uint64_t component_count(const Component *component)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < component->tables.count; i++)
        count += component->tables.items[i]->count;
    return count;
}

const char *component_lasting_key(Ecs *ecs, const Component *component)
{
    if (!component->is_string_tag)
        return component->key;
    char *copy = string_map_get(&ecs->lent_keys, component->key);
    if (!copy && map_reserve(&ecs->lent_keys, 1) && (copy = strdup(component->key)))
        string_map_set(&ecs->lent_keys, copy, copy);
    if (!copy)
        ecs->error = RH_ERROR_NO_MEMORY;
    return copy;
}

void component_remove(Ecs *ecs, Component *component)
{
    map_remove(&ecs->components_by_key, string_map_find(&ecs->components_by_key, component->key));
    ecs->components.items[component->id] = &ecs->no_component;
    layout_release(component->layout);
    array_free(&component->directory);
    array_free(&component->tables);
    array_free(&component->anchored);
    free(component);
}

void components_free(Ecs *ecs)
{
    for (uint32_t id = 1; id < ecs->components.count; id++)
        if (ecs->components.items[id] != &ecs->no_component)
            component_remove(ecs, ecs->components.items[id]);
    for (uint32_t i = 0; i < ecs->lent_keys.capacity; i++)
        free(ecs->lent_keys.entries[i].pointer);
    map_free(&ecs->lent_keys);
    array_free(&ecs->components);
    map_free(&ecs->components_by_key);
}

int component_compare_keys(const void *a, const void *b)
{
    return strcmp((*(Component *const *)a)->key, (*(Component *const *)b)->key);
}
