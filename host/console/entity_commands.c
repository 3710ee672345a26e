// Commands on one entity. Those that change it run inside a transaction.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/entity_json.h"
#include "ecs/names.h"
#include "persist/prefab_instance.h"
#include "plan/keys.h"
#include "types/value_json.h"
#include "json/build.h"

static bool check_name_is_free(CommandCall *call, const World *world, const char *name)
{
    rh_entity holder = name_find(call->ecs, world, name);
    if (!holder)
        return true;
    char handle[HANDLE_TEXT_SIZE];
    handle_format(holder, handle);
    return diag_fail(call->diag,
                     RH_ERROR_TAKEN,
                     "the name '%s' is taken in world '%s', by %s",
                     name,
                     world->name,
                     handle);
}

// NULL, for no name, passes.
static bool check_new_name(CommandCall *call, const char *name)
{
    return !name || (name_check(name, call->diag) && check_name_is_free(call, call->world, name));
}

static bool
answer_new_entity(CommandCall *call, rh_entity entity, const char *name, const char *action)
{
    if (!entity || (name && !name_give(call->ecs, call->world, entity, name)))
        return call_ecs_failure(call, action);
    return call_answer(call, handle_to_json(entity));
}

static bool read_initial(CommandCall *call, const char *key, const json_t *json, Initial *initial)
{
    Component *component = component_resolve(call->ecs, key, call->diag);
    if (!component)
        return false;
    const Layout *layout = component->layout;
    *initial =
        (Initial){.component = component, call_merged_value(call, layout, layout->defaults, json)};
    if (!initial->values)
        diag_prefix(call->diag, "%s: ", key);
    return initial->values != NULL;
}

// All the values are read first, so that observers see one spawn, with those values.
static bool spawn_with(CommandCall *call, const char *name, json_t *components)
{
    Initial *initials = arena_new(call->arena, Initial, json_object_size(components));
    if (!initials)
        return diag_no_memory(call->diag);
    uint32_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach (components, key, value) {
        if (!read_initial(call, key, value, &initials[count++]))
            return false;
    }
    rh_entity entity = entity_spawn(call->ecs, call->world, initials, count);
    return answer_new_entity(call, entity, name, "spawn");
}

static bool is_json_container(const Word *word)
{
    return !word->quoted && (*word->text == '{' || *word->text == '[');
}

// Reads [NAME] [COMPONENTS] from argument `at` on. Either may become NULL.
static bool read_new_entity(CommandCall *call, uint32_t at, const char **name, json_t **components)
{
    bool has_name = call->count > at && !is_json_container(&call->words[at]);
    *name = has_name ? call->words[at].text : NULL;
    *components = NULL;
    if (!has_name && call->count == at + 2)
        return diag_fail(call->diag, RH_ERROR_USAGE, "the name must come before the components");
    if (!check_new_name(call, *name) ||
        (call->count > at + has_name && !(*components = call_json(call, at + has_name))))
        return false;
    return !*components || json_is_object(*components) ||
           diag_fail(call->diag,
                     RH_ERROR_BAD_VALUE,
                     "the components must be a JSON object of values by key");
}

static bool run_spawn(CommandCall *call)
{
    const char *name;
    json_t *components;
    bool done = read_new_entity(call, 0, &name, &components) && spawn_with(call, name, components);
    json_decref(components);
    return done;
}

static bool run_instantiate(CommandCall *call)
{
    const Prefabs *prefabs = call->console->schedule->wiring.prefabs;
    const Prefab *prefab = prefabs_find(prefabs, call->words[0].text, call->diag);
    if (!prefab)
        return false;
    const char *name;
    json_t *components;
    rh_entity entity = 0;
    if (read_new_entity(call, 1, &name, &components)) {
        InstanceOptions options = {.name = name, .overrides = components};
        entity = prefab_instantiate(call->ecs, call->world, prefab, options, call->diag);
    }
    json_decref(components);
    return entity && call_answer(call, handle_to_json(entity));
}

static json_t *describe_prefab(const Prefab *prefab)
{
    json_t *keys = json_array();
    for (uint32_t i = 0; i < prefab->part_count; i++)
        json_push(&keys, json_string(prefab->parts[i].key));
    json_t *json = json_object();
    json_put(&json, "name", json_string(prefab->key));
    json_put(&json, "entities", json_integer(prefab->entity_count));
    json_put(&json, "components", keys);
    return json;
}

static bool run_prefabs(CommandCall *call)
{
    const Prefabs *prefabs = call->console->schedule->wiring.prefabs;
    json_t *list = json_array();
    for (uint32_t i = 0; prefabs && i < prefabs->list.count; i++)
        json_push(&list, describe_prefab(prefabs->list.items[i]));
    return call_answer(call, list);
}

static void render_prefabs(const json_t *result, Text *text)
{
    grid_add(result, text, "name", "entities", "components");
}

// A handle that does not live here reads as absent, as it does for a plugin. A name may be a typo.
static bool run_get(CommandCall *call)
{
    rh_entity entity;
    if (!handle_parse(call->words[0].text, &entity) && !call_entity(call, 0, &entity))
        return false;
    JsonWriter writer = call_writer(call);
    if (call->count == 1) {
        if (entity_alive(call->ecs, call->world, entity))
            entity_write_json(&writer, call->ecs, entity, true);
        return call_answer_written(call);
    }
    Component *component;
    if (!call_component(call, call->words[1].text, &component))
        return false;
    const void *value = component ? entity_get(call->ecs, call->world, entity, component) : NULL;
    if (value)
        value_write_json(&writer, &call->ecs->heap, component->layout->type, value);
    return call_answer_written(call);
}

static bool run_set(CommandCall *call)
{
    const char *key = call->words[1].text;
    rh_entity entity;
    Component *component;
    if (!call_entity(call, 0, &entity) || !call_component(call, key, &component))
        return false;
    json_t *value = call_json(call, 2);
    if (!value)
        return false;
    json_t *change = json_object();
    json_put(&change, key, value);
    if (!change)
        return diag_no_memory(call->diag);
    ValueReader reader = {0};
    bool done =
        entity_merge_json(call->ecs, call->world, entity, change, NULL, &reader, call->diag);
    json_decref(change);
    return done;
}

static bool run_remove(CommandCall *call)
{
    const char *key = call->words[1].text;
    rh_entity entity;
    Component *component;
    if (!call_entity(call, 0, &entity) || !call_component(call, key, &component))
        return false;
    if (!component || !entity_get(call->ecs, call->world, entity, component))
        return diag_fail(call->diag, RH_ERROR_ABSENT, "'%s' has no %s", call->words[0].text, key);
    return entity_remove(call->ecs, call->world, entity, component) ||
           call_ecs_failure(call, "remove the component");
}

static bool run_destroy(CommandCall *call)
{
    rh_entity entity;
    if (!call_entity(call, 0, &entity))
        return false;
    return entity_destroy(call->ecs, call->world, entity) ||
           call_ecs_failure(call, "destroy the entity");
}

static bool run_copy(CommandCall *call)
{
    const char *name = call->count == 2 ? call->words[1].text : NULL;
    rh_entity entity;
    if (!call_entity(call, 0, &entity) || !check_new_name(call, name))
        return false;
    rh_entity copy = entity_copy(call->ecs, call->world, entity);
    return answer_new_entity(call, copy, name, "copy the entity");
}

static bool run_move(CommandCall *call)
{
    rh_entity entity;
    if (!call_entity(call, 0, &entity))
        return false;
    World *destination = call_world(call, 1);
    if (!destination)
        return false;
    if (destination == call->world)
        return call_answer(call, handle_to_json(entity));
    const char *name = name_of(call->ecs, entity);
    if (name && !check_name_is_free(call, destination, name))
        return false;
    rh_entity moved = entity_move(call->ecs, call->world, entity, destination);
    return answer_new_entity(call, moved, NULL, "move the entity");
}

// clang-format off
const Builtin entity_commands[] = {
    {"spawn", "[NAME] [COMPONENTS]", 0, 2, run_spawn, .is_transaction = true,
     .help = "make an entity, with a JSON object of values by key"},
    {"instantiate", "PREFAB [NAME] [COMPONENTS]", 1, 3, run_instantiate, .is_transaction = true,
     .help = "make an entity from a template, with values merged onto it"},
    {"prefabs", "", 0, 0, run_prefabs, .render = render_prefabs, .help = "list the templates"},
    {"get", "ENTITY [KEY]", 1, 2, run_get, .render = render_json,
     .help = "show one component, or all"},
    {"set", "ENTITY KEY VALUE", 3, 3, run_set, .is_transaction = true,
     .help = "merge JSON onto a component, or onto its defaults"},
    {"remove", "ENTITY KEY", 2, 2, run_remove, .is_transaction = true,
     .help = "take a component off an entity"},
    {"destroy", "ENTITY", 1, 1, run_destroy, .is_transaction = true, .help = "end an entity"},
    {"copy", "ENTITY [NAME]", 1, 2, run_copy, .is_transaction = true,
     .help = "make an entity with the same values"},
    {"move", "ENTITY WORLD", 2, 2, run_move, .is_transaction = true,
     .help = "take an entity to another world, under a new handle"},
    {0},
};
// clang-format on
