// rh_api: components by key rather than by id, as lists, string tags and JSON.
#include "api/api_calls.h"
#include "base/limits.h"
#include "ecs/component.h"
#include "ecs/entity_json.h"
#include "plan/keys.h"
#include "json/parse.h"

#include <stdio.h>

enum {
    MAX_MERGED_JSON = 64 * 1024 * 1024
};

uint32_t api_components(rh_world *world, rh_entity entity, const char **keys, uint32_t capacity)
{
    Call call = THIS_CALL(world);
    Ecs *ecs = call.context->ecs;
    if (!api_alive(world, entity))
        return 0;
    uint32_t most = entity_table(ecs, entity)->column_count;
    for (uint32_t i = 0; i < capacity && i < most; i++)
        keys[i] = NULL;
    guard_shield(call.context->guard);
    ComponentList components = {0};
    bool listed = entity_components(ecs, entity, false, &components);
    uint32_t count = components.count;
    for (uint32_t i = 0; listed && i < capacity && i < count; i++)
        listed = (keys[i] = component_lasting_key(ecs, components.items[i])) != NULL;
    array_free(&components);
    call_finish(call, listed);
    return listed ? count : 0;
}

typedef struct TagKey {
    char text[sizeof TAG_PREFIX + MAX_TAG_NAME + 1]; // One too long still fails the check.
} TagKey;

// Finds the tag, which is NULL if it has not been used yet.
static bool find_tag(Call call, const char *name, TagKey *key, Component **tag)
{
    if (!call_check_text(call, name, "tag's name"))
        return false;
    size_t length = strnlen(name, MAX_TAG_NAME + 1);
    *(char *)mempcpy(stpcpy(key->text, TAG_PREFIX), name, length) = '\0';
    *tag = component_find(call.context->ecs, key->text);
    Diag diag;
    return *tag || key_check(key->text, &diag) || call_refuse(call, diag.code, "%s", diag.message);
}

bool api_set_tag(rh_world *world, rh_entity entity, const char *name, bool present)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    Ecs *ecs = context->ecs;
    TagKey key;
    Component *tag;
    if (!find_tag(call, name, &key, &tag) || !api_alive(world, entity))
        return false;
    if (present == (tag && table_column(entity_table(ecs, entity), tag->id)))
        return true;
    guard_shield(context->guard);
    if (!present)
        return call_finish(call, entity_remove(ecs, context->world, entity, tag));
    tag = component_intern(ecs, key.text);
    return call_finish(call, tag && entity_add(ecs, context->world, entity, tag));
}

bool api_has_tag(rh_world *world, rh_entity entity, const char *name)
{
    Call call = THIS_CALL(world);
    TagKey key;
    Component *tag;
    if (!find_tag(call, name, &key, &tag) || !api_alive(world, entity))
        return false;
    return (tag && table_column(entity_table(call.context->ecs, entity), tag->id)) ||
           call_fail(call, RH_ERROR_ABSENT);
}

uint64_t api_get_json(rh_world *world, rh_entity entity, char *buffer, uint64_t capacity)
{
    Call call = THIS_CALL(world);
    Ecs *ecs = call.context->ecs;
    probe_write(buffer, capacity);
    if (!api_alive(world, entity))
        return 0;
    guard_shield(call.context->guard);
    Text text = {0};
    FloatMode *own = guard_use_float_mode(call.context->guard, NULL);
    entity_write_json(&(JsonWriter){.text = &text}, ecs, entity, false);
    guard_use_float_mode(call.context->guard, own);
    uint64_t length = text.failed ? 0 : text.length;
    if (length)
        (void)snprintf(buffer, capacity, "%s", text.bytes);
    text_free(&text);
    call_finish(call, length || ecs_fail(ecs, RH_ERROR_NO_MEMORY));
    return length;
}

bool api_merge_json(rh_world *world, rh_entity entity, const char *json)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (!call_check_text(call, json, "JSON") || !api_alive(world, entity))
        return false;
    size_t length = strlen(json);
    if (length > MAX_MERGED_JSON)
        return call_refuse(call,
                           RH_ERROR_LIMIT,
                           "the JSON is longer than %d MiB",
                           MAX_MERGED_JSON >> 20);
    guard_shield(context->guard);
    Diag diag;
    FloatMode *own = guard_use_float_mode(context->guard, NULL);
    ValueReader reader = {.needs_nul = true};
    json_t *object = json_text_parse(NULL, json, length, &diag);
    bool merged = object && entity_merge_json(context->ecs,
                                              context->world,
                                              entity,
                                              object,
                                              context->module->plugin->name,
                                              &reader,
                                              &diag);
    json_decref(object);
    guard_use_float_mode(context->guard, own);
    if (!merged)
        call_refuse(call, diag.code, "%s", diag.message);
    call_finish_settled(call, true);
    return merged;
}
