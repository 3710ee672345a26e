#include "persist/dump.h"

#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/entity_json.h"
#include "ecs/names.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "json/json_build.h"
#include "json/json_text.h"

// How many JSON values spell one of the type, if its strings are text.
static uint64_t count_values(const Type *type)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        bool is_string = field->dimension_count && field->type->kind == RH_KIND_CHAR;
        uint64_t items = 1;
        for (uint32_t dimension = 0; dimension + is_string < field->dimension_count; dimension++) {
            count += items;
            items *= field->dimensions[dimension];
        }
        count += items * count_values(field->type);
    }
    return count;
}

bool dump_check_size(const Ecs *ecs, Diag *diag)
{
    enum {
        ENTITY_VALUES = 4 // Its object, its handle, its name and the list of its tags.
    };
    uint64_t count = (uint64_t)(ecs->index.count - ecs->index.free_count) * ENTITY_VALUES;
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        const Component *component = ecs->components.items[id];
        uint64_t rows = component->options.transient ? 0 : component_count(component);
        count += rows ? rows * count_values(component->layout->type) : 0;
    }
    return count <= MAX_JSON_VALUES ||
           diag_fail(diag,
                     RH_ERROR_LIMIT,
                     "a dump would have more than %d values; use `save`, or `page` for a part",
                     MAX_JSON_VALUES);
}

static json_t *dump_entity(Ecs *ecs, rh_entity entity)
{
    const char *name = name_of(ecs, entity);
    json_t *components = entity_to_json(ecs, entity, true);
    json_t *entry = components ? json_object() : NULL;
    json_t *tags = json_array();
    json_put(&entry, "handle", handle_to_json(entity));
    if (name)
        json_put(&entry, "name", json_string(name));
    const char *key;
    json_t *value;
    json_object_foreach (components, key, value) {
        if (key_is_string_tag(key))
            json_push(&tags, json_string(key + strlen(TAG_PREFIX)));
        else if (!component_find(ecs, key)->options.transient)
            json_put(&entry, key, json_incref(value));
    }
    if (!tags || json_array_size(tags))
        json_put(&entry, "tags", json_incref(tags));
    json_decref(components);
    json_decref(tags);
    return entry;
}

static bool dump_entities(Ecs *ecs, json_t *worlds)
{
    for (const World *world = ecs->main; world; world = world->next) {
        if (world->open && json_object_set_new(worlds, world->name, json_array()) != 0)
            return false;
    }
    for (uint32_t at = 0; at < ecs->index.count; at++) {
        rh_entity entity = entity_make(at, ecs->index.slots[at].generation);
        const World *world = entity_table(ecs, entity)->world;
        if (!world)
            continue;
        json_t *list = json_object_get(worlds, world->name);
        if (json_array_append_new(list, dump_entity(ecs, entity)) != 0)
            return false;
    }
    return true;
}

static bool dump_layouts(const Ecs *ecs, json_t *layouts)
{
    ARRAY(Component *) used = {0};
    bool done = true;
    for (uint32_t id = 1; done && id < ecs->components.count; id++) {
        Component *component = ecs->components.items[id];
        if (!component->options.transient && !key_is_string_tag(component->key) &&
            component_count(component))
            done = array_push(&used, component);
    }
    array_sort(&used, component_compare_keys);
    for (uint32_t i = 0; done && i < used.count; i++) {
        const Component *component = used.items[i];
        done = json_object_set_new(layouts, component->key, layout_to_json(component->layout)) == 0;
    }
    array_free(&used);
    return done;
}

json_t *dump_worlds(Ecs *ecs)
{
    json_t *dump = json_pack("{sb s{} s{}}", "replace", true, "worlds", "layouts");
    if (dump && dump_entities(ecs, json_object_get(dump, "worlds")) &&
        dump_layouts(ecs, json_object_get(dump, "layouts")))
        return dump;
    json_decref(dump);
    return NULL;
}
