#include "persist/outline.h"

#include "base/limits.h"
#include "base/nearest.h"
#include "ecs/entity_index.h"
#include "plan/keys.h"
#include "types/value_json.h"
#include "json/json_build.h"
#include "json/json_text.h"

#include <stdio.h>

// An entity's other members are keys, each of which has a colon.
static const char *const entity_words[] = {"name", "handle", "tags", NULL};
static const char *const scene_words[] = {"entities", "worlds", "layouts", "replace", NULL};

static void add_step(Text *pointer, const char *step)
{
    text_add(pointer, "/");
    for (const char *at = step; *at; at++) {
        if (*at == '/' || *at == '~')
            text_add(pointer, *at == '/' ? "~1" : "~0");
        else
            text_add_bytes(pointer, at, 1);
    }
}

// Frees the pointer.
static bool blame(const Outline *outline, Text *pointer)
{
    if (pointer->failed)
        (void)diag_no_memory(outline->diag);
    const char *place = text_string(pointer);
    json_text_blame(outline->origin, outline->bytes, outline->length, place, outline->diag);
    text_free(pointer);
    return false;
}

static Text pointer_to(const Outline *outline, const char *group, const char *key)
{
    Text pointer = {0};
    text_add(&pointer, outline->root);
    if (group)
        add_step(&pointer, group);
    if (key)
        add_step(&pointer, key);
    return pointer;
}

static Text pointer_to_entity(const Outline *outline, const OutlineEntity *entity)
{
    const char *group = entity->world ? "worlds" : outline->is_list ? NULL : "entities";
    Text pointer = pointer_to(outline, group, entity->world);
    text_format(&pointer, "/%u", entity->position);
    return pointer;
}

bool outline_blame(const Outline *outline, const char *group, const char *key)
{
    Text pointer = pointer_to(outline, group, key);
    return blame(outline, &pointer);
}

bool outline_blame_entity(const Outline *outline, const OutlineEntity *entity, const char *path)
{
    Text pointer = pointer_to_entity(outline, entity);
    text_add(&pointer, path);
    return blame(outline, &pointer);
}

#define bad_value(outline, ...) diag_fail((outline)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static bool
check_word(const Outline *outline, const char *word, const char *const *known, const char *rule)
{
    Nearest nearest = {.typed = word};
    for (; *known; known++) {
        if (strcmp(word, *known) == 0)
            return true;
        nearest_offer(&nearest, *known);
    }
    diag_set(outline->diag, RH_ERROR_BAD_VALUE, "unknown member '%.300s': %s", word, rule);
    nearest_suggest(&nearest, outline->diag);
    return false;
}

static bool check_members(const Outline *outline, const OutlineEntity *entity)
{
    const char *rule =
        "an entity has a name, a handle, tags, and components by key, as plugin:name";
    const char *key;
    json_t *value;
    json_object_foreach (entity->object, key, value) {
        if (strchr(key, ':') || check_word(outline, key, entity_words, rule))
            continue;
        Text pointer = pointer_to_entity(outline, entity);
        add_step(&pointer, key);
        return blame(outline, &pointer);
    }
    return true;
}

static bool read_name(const Outline *outline, OutlineEntity *entity)
{
    const json_t *name = json_object_get(entity->object, "name");
    if (!name)
        return true;
    entity->name = json_string_value(name);
    return entity->name ? name_check(entity->name, outline->diag)
                        : bad_value(outline, "a name is a string");
}

static bool read_handle(const Outline *outline, OutlineEntity *entity)
{
    const json_t *handle = json_object_get(entity->object, "handle");
    if (!handle)
        return true;
    if (!json_is_string(handle) || !handle_parse(json_string_value(handle), &entity->handle))
        return bad_value(outline, "a handle is a string that reads @INDEX.GENERATION");
    uint32_t generation = entity_generation(entity->handle);
    return (generation && generation != LAST_GENERATION) ||
           bad_value(outline, "no entity has generation %u", generation);
}

typedef struct TagKey {
    char text[MAX_KEY + 2]; // One that is cut short is still too long.
} TagKey;

static TagKey tag_key(const json_t *tag)
{
    TagKey key;
    (void)snprintf(key.text, sizeof key.text, TAG_PREFIX "%s", json_string_value(tag));
    return key;
}

static bool check_tags(const Outline *outline, const OutlineEntity *entity)
{
    const json_t *tags = json_object_get(entity->object, "tags");
    if (tags && !json_is_array(tags))
        return bad_value(outline, "tags are an array of strings") ||
               outline_blame_entity(outline, entity, "/tags");
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const json_t *tag = json_array_get(tags, i);
        if (json_is_string(tag) ? key_check(tag_key(tag).text, outline->diag)
                                : bad_value(outline, "a tag is a string"))
            continue;
        Text pointer = pointer_to_entity(outline, entity);
        text_format(&pointer, "/tags/%zu", i);
        return blame(outline, &pointer);
    }
    return true;
}

static bool read_entity(Outline *outline, OutlineEntity entity)
{
    if (!json_is_object(entity.object))
        return bad_value(outline, "an entity is an object of components by key") ||
               outline_blame_entity(outline, &entity, "");
    if (!read_name(outline, &entity))
        return outline_blame_entity(outline, &entity, "/name");
    if (!read_handle(outline, &entity))
        return outline_blame_entity(outline, &entity, "/handle");
    return check_members(outline, &entity) && check_tags(outline, &entity) &&
           (array_push(&outline->entities, entity) || diag_no_memory(outline->diag));
}

static bool read_list(Outline *outline, const json_t *list, const char *world)
{
    if (!json_is_array(list))
        return bad_value(outline, "expected an array of entities") ||
               outline_blame(outline, world ? "worlds" : "entities", world);
    for (uint32_t i = 0; i < json_array_size(list); i++) {
        OutlineEntity entity = {.object = json_array_get(list, i), .world = world, .position = i};
        if (!read_entity(outline, entity))
            return false;
    }
    return true;
}

static bool read_worlds(Outline *outline)
{
    const char *world;
    json_t *list;
    json_object_foreach (outline->worlds, world, list) {
        if (!name_check(world, outline->diag))
            return outline_blame(outline, "worlds", world);
        if (!read_list(outline, list, world))
            return false;
    }
    return true;
}

static bool read_scene(Outline *outline, json_t *scene)
{
    const char *rule = "a scene has entities, worlds, layouts and replace";
    const char *key;
    json_t *value;
    json_object_foreach (scene, key, value) {
        if (!check_word(outline, key, scene_words, rule))
            return outline_blame(outline, key, NULL);
    }
    const json_t *replace = json_object_get(scene, "replace");
    if (replace && !json_is_boolean(replace))
        return bad_value(outline, "expected true or false") ||
               outline_blame(outline, "replace", NULL);
    outline->replace = json_is_true(replace);
    outline->layouts = json_object_get(scene, "layouts");
    if (outline->layouts && !json_is_object(outline->layouts))
        return bad_value(outline, "expected an object of layouts by key") ||
               outline_blame(outline, "layouts", NULL);
    outline->worlds = json_object_get(scene, "worlds");
    if (outline->worlds && !json_is_object(outline->worlds))
        return bad_value(outline, "expected an object with an array of entities for each world") ||
               outline_blame(outline, "worlds", NULL);
    const json_t *entities = json_object_get(scene, "entities");
    return (!entities || read_list(outline, entities, NULL)) && read_worlds(outline);
}

bool outline_read(Outline *outline,
                  const char *origin,
                  const char *bytes,
                  size_t length,
                  Diag *diag)
{
    *outline =
        (Outline){.origin = origin, .bytes = bytes, .length = length, .diag = diag, .root = ""};
    json_t *scene = outline->document = json_text_parse(origin, bytes, length, diag);
    if (!scene)
        return false;
    // What `rehull ctl --json dump` prints is a scene too.
    if (json_is_true(json_object_get(scene, "ok")) && json_object_get(scene, "result")) {
        scene = json_object_get(scene, "result");
        outline->root = "/result";
    }
    outline->is_list = json_is_array(scene);
    if (outline->is_list)
        return read_list(outline, scene, NULL);
    if (json_is_object(scene))
        return read_scene(outline, scene);
    return bad_value(outline, "a scene is an object, or an array of entities") ||
           outline_blame(outline, NULL, NULL);
}

void outline_free(Outline *outline)
{
    json_decref(outline->document);
    array_free(&outline->entities);
}

json_t *outline_components(const OutlineEntity *entity)
{
    json_t *components = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (entity->object, key, value) {
        if (strchr(key, ':'))
            json_put(&components, key, json_incref(value));
    }
    const json_t *tags = json_object_get(entity->object, "tags");
    for (size_t i = 0; i < json_array_size(tags); i++)
        json_put(&components, tag_key(json_array_get(tags, i)).text, json_object());
    return components;
}
