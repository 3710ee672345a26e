// The register of keys. What a load does to a component is in relayout.c.
#include "ecs/component.h"

#include "base/limits.h"
#include "base/nearest.h"
#include "ecs/ecs.h"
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
    if (ecs->components.count > MAX_COMPONENT_TYPES) {
        ecs_fail_at_limit(ecs, LIMIT_OF_KEYS);
        return NULL;
    }
    size_t length = strlen(key);
    if (array_reserve(&ecs->components, 1) && map_reserve(&ecs->components_by_key, 1))
        component = malloc(sizeof *component + length + 1);
    if (!component) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    *component = (Component){
        .id = ecs->components.count,
        .layout = key_is_string_tag(key) ? layout_retain(ecs->tag_layout) : NULL,
        .key_hash = XXH3_64bits(key, length),
        .key = memcpy(component + 1, key, length + 1),
    };
    ecs->components.items[ecs->components.count++] = component;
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

void components_free(Ecs *ecs)
{
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        Component *component = ecs->components.items[id];
        layout_release(component->layout);
        array_free(&component->tables);
        array_free(&component->anchored);
        free(component);
    }
    array_free(&ecs->components);
    map_free(&ecs->components_by_key);
}

int component_compare_keys(const void *a, const void *b)
{
    return strcmp((*(Component *const *)a)->key, (*(Component *const *)b)->key);
}
