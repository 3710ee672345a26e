#include "ecs/entity_json.h"

#include "base/nearest.h"
#include "base/text.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "plan/keys.h"
#include "types/value.h"
#include "json/parse.h"

#include <stdio.h>

void entity_begin_json(JsonWriter *writer, const Ecs *ecs, rh_entity entity)
{
    json_write_open(writer, '{');
    json_write_key(writer, "entity");
    handle_write_json(writer, entity);
    json_write_key(writer, "name");
    json_write_string(writer, name_of(ecs, entity));
}

void entity_write_json(JsonWriter *writer, Ecs *ecs, rh_entity entity, bool with_orphans)
{
    const World *world = entity_table(ecs, entity)->world;
    ComponentList components = {0};
    writer->text->failed |= !entity_components(ecs, entity, with_orphans, &components);
    json_write_open(writer, '{');
    for (uint32_t i = 0; i < components.count; i++) {
        const Component *component = components.items[i];
        const void *value = entity_get(ecs, world, entity, component);
        writer->text->failed |= !value;
        json_write_key(writer, component->key);
        if (value)
            value_write_json(writer, &ecs->heap, component->layout->type, value);
    }
    json_write_close(writer, '}');
    array_free(&components);
}

static bool
resolve_handle(const Ecs *ecs, const World *world, const char *text, rh_entity *entity, Diag *diag)
{
    if (!handle_parse(text, entity))
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "'%.300s' is not a handle, which reads @INDEX.GENERATION",
                         text);
    const World *home = entity_table(ecs, *entity)->world;
    if (home && home != world)
        return diag_fail(diag,
                         RH_ERROR_NO_ENTITY,
                         "%s lives in world '%s', not '%s'",
                         text,
                         home->name,
                         world->name);
    return home || diag_fail(diag, RH_ERROR_NO_ENTITY, "%s is not alive", text);
}

bool entity_resolve(const Ecs *ecs,
                    const World *world,
                    const char *text,
                    rh_entity *entity,
                    Diag *diag)
{
    enum {
        MOST_NAMES_COMPARED = 1 << 16
    };
    if (text[0] == '@')
        return resolve_handle(ecs, world, text, entity, diag);
    *entity = name_find(ecs, world, text);
    if (*entity)
        return true;
    Nearest nearest = {.typed = text};
    for (uint32_t i = 0; i < world->names.capacity && i < MOST_NAMES_COMPARED; i++)
        if (world->names.entries[i].key && strcmp(world->names.entries[i].text, text) != 0)
            nearest_offer(&nearest, world->names.entries[i].text);
    diag_set(diag,
             RH_ERROR_NO_ENTITY,
             "no entity of world '%s' is named '%.300s'",
             world->name,
             text);
    nearest_suggest(&nearest, diag);
    return false;
}

typedef struct Merge {
    Ecs *ecs;
    World *world;
    rh_entity entity;
    const char *author;
    ValueReader *reader;
    Diag *diag;
} Merge;

// A component may hold a dead handle, and must be able to take it back.
static bool resolve_field(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    const Merge *merge = user;
    return handle_parse(text, entity) ||
           entity_resolve(merge->ecs, merge->world, text, entity, diag);
}

bool component_check_author(const Component *component, const char *author, Diag *diag)
{
    if (!author)
        return true;
    if (component->options.orphan)
        return diag_fail(diag, RH_ERROR_NO_OWNER, "the owner of %s is not loaded", component->key);
    if (component->options.owner_writes && !key_is_owned_by(component->key, author))
        return diag_fail(diag, RH_ERROR_DENIED, "only its owner may write %s", component->key);
    return true;
}

static bool report_change(const Merge *merge, const Component *component, bool changed)
{
    const Ecs *ecs = merge->ecs;
    return changed ||
           diag_fail(merge->diag, ecs->error, "%s: %s", component->key, ecs_error_text(ecs));
}

static bool merge_value(const Merge *merge, Component *component, const json_t *json)
{
    Ecs *ecs = merge->ecs;
    const void *present = entity_get(ecs, merge->world, merge->entity, component);
    if (!present && ecs->error != RH_ERROR_ABSENT)
        return report_change(merge, component, false);
    if (json_is_null(json))
        return !present ||
               report_change(merge,
                             component,
                             entity_remove(ecs, merge->world, merge->entity, component));

    void *value = value_allocate(component->layout);
    if (!value)
        return diag_no_memory(merge->diag);
    memcpy(value, present ? present : component->layout->defaults, component->size);
    // A link to another target is that one's newest, unless the JSON gives an order, as a dump
    // does.
    if (component->relation_rule)
        ((RelationValue *)value)->order = 0;
    bool merged = value_from_json(component->layout->type, json, value, merge->reader, merge->diag);
    if (merged)
        merged = report_change(merge,
                               component,
                               entity_set(ecs, merge->world, merge->entity, component, value));
    else
        diag_prefix(merge->diag, "%s: ", component->key);
    free(value);
    return merged;
}

static void put_key_before_path(ValueReader *reader, const char *key)
{
    Text path = {0};
    json_pointer_add(&path, key);
    text_add(&path, reader->path);
    (void)snprintf(reader->path, sizeof reader->path, "%s", text_string(&path));
    text_free(&path);
}

static bool merge_members(const Merge *merge, json_t *object)
{
    const char *key;
    json_t *json;
    json_object_foreach (object, key, json) {
        merge->reader->path[0] = '\0';
        Component *component = component_resolve(merge->ecs, key, merge->diag);
        if (!component || !component_check_author(component, merge->author, merge->diag) ||
            !merge_value(merge, component, json)) {
            put_key_before_path(merge->reader, key);
            return false;
        }
    }
    return true;
}

bool entity_merge_json(Ecs *ecs,
                       World *world,
                       rh_entity entity,
                       const json_t *object,
                       const char *author,
                       ValueReader *reader,
                       Diag *diag)
{
    reader->path[0] = '\0';
    reader->heap = &ecs->heap;
    if (!json_is_object(object))
        return diag_fail(diag, RH_ERROR_BAD_VALUE, "expected an object of components by key");
    Merge merge = {ecs, world, entity, author, reader, diag};
    bool resolves = reader->resolve != NULL;
    if (!resolves) {
        reader->resolve = resolve_field;
        reader->user = &merge;
    }
    EcsMark mark = ecs_begin(ecs);
    bool merged = merge_members(&merge, (json_t *)object);
    if (merged)
        ecs_commit(ecs);
    else
        ecs_undo(ecs, mark);
    if (!resolves) {
        reader->resolve = NULL;
        reader->user = NULL;
    }
    return merged;
}
