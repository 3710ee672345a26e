#include "console/call.h"

#include "base/nearest.h"
#include "ecs/component.h"
#include "ecs/entity_json.h"
#include "ecs/world.h"
#include "os/files.h"
#include "plan/keys.h"
#include "json/parse.h"

#include <inttypes.h>

bool request_answer(Request *request, json_t *result)
{
    request->result = result;
    return result || diag_no_memory(&request->diag);
}

bool call_answer(CommandCall *call, json_t *result)
{
    return request_answer(call->request, result);
}

JsonWriter call_writer(CommandCall *call)
{
    return (JsonWriter){.text = &call->request->written};
}

bool call_answer_written(CommandCall *call)
{
    return !call->request->written.failed || diag_no_memory(call->diag);
}

bool call_defer(CommandCall *call, Pending *pending)
{
    call->request->pending = pending;
    return true;
}

bool call_ecs_failure(CommandCall *call, const char *action)
{
    rh_error code = call->ecs->error;
    return diag_fail(call->diag, code, "cannot %s: %s", action, ecs_error_text(call->ecs));
}

bool call_number(CommandCall *call, uint32_t at, const char *what, uint64_t most, uint64_t *number)
{
    const char *text = call->words[at].text;
    bool is_digits = *text && !text[strspn(text, "0123456789")];
    *number = strtoull(text, NULL, 10);
    if (is_digits && *number <= most)
        return true;
    return diag_fail(call->diag,
                     is_digits ? RH_ERROR_LIMIT : RH_ERROR_USAGE,
                     "%s must be a whole number from 0 to %" PRIu64 ", not '%s'",
                     what,
                     most,
                     text);
}

bool call_entity(CommandCall *call, uint32_t at, rh_entity *entity)
{
    return entity_resolve(call->ecs, call->world, call->words[at].text, entity, call->diag);
}

World *call_world(CommandCall *call, uint32_t at)
{
    const char *name = call->words[at].text;
    World *found = world_find(call->ecs, name);
    if (found)
        return found;
    Nearest nearest = {.typed = name};
    for (const World *world = call->ecs->main; world; world = world->next) {
        if (world->open)
            nearest_offer(&nearest, world->name);
    }
    diag_set(call->diag, RH_ERROR_NOT_FOUND, "there is no world '%s'", name);
    nearest_suggest(&nearest, call->diag);
    return NULL;
}

json_t *call_json(CommandCall *call, uint32_t at)
{
    const Word *word = &call->words[at];
    json_t *json =
        json_text_parse(NULL, call->line + word->start, word->end - word->start, call->diag);
    if (!json && call->diag->code != RH_ERROR_NO_MEMORY)
        diag_prefix(call->diag, "in the JSON value, ");
    return json;
}

const char *call_path(CommandCall *call, uint32_t at)
{
    if (!*call->words[at].text) {
        diag_set(call->diag, RH_ERROR_USAGE, "a path cannot be empty");
        return NULL;
    }
    char *joined = path_join(call->folder, call->words[at].text);
    char *path = joined ? arena_string(call->arena, joined) : NULL;
    free(joined);
    return diag_allocated(call->diag, path);
}

const char *call_text(CommandCall *call, uint32_t first, uint32_t end)
{
    Text text = {0};
    for (uint32_t i = first; i < end; i++) {
        const Word *word = &call->words[i];
        if (i > first)
            text_add_bytes(&text, call->line + word[-1].end, word->start - word[-1].end);
        text_add(&text, word->text);
    }
    char *joined = text.failed ? NULL : arena_string(call->arena, text_string(&text));
    text_free(&text);
    return diag_allocated(call->diag, joined);
}

bool call_component(CommandCall *call, const char *key, Component **component)
{
    // Merely asking about a string tag must not make it.
    if (key_is_string_tag(key)) {
        *component = component_find(call->ecs, key);
        return key_check(key, call->diag);
    }
    *component = component_resolve(call->ecs, key, call->diag);
    return *component != NULL;
}

Component **call_sorted_components(CommandCall *call, uint32_t *count)
{
    const Ecs *ecs = call->ecs;
    Component **sorted = arena_new(call->arena, Component *, ecs->components.count);
    *count = 0;
    if (!diag_allocated(call->diag, sorted))
        return NULL;
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        if (ecs->components.items[id]->layout)
            sorted[(*count)++] = ecs->components.items[id];
    }
    qsort(sorted, *count, sizeof *sorted, component_compare_keys);
    return sorted;
}

bool call_terms(CommandCall *call, uint32_t first, uint32_t end, Terms *terms)
{
    const char *text = call_text(call, first, end);
    if (!text || !terms_parse(call->arena, text, terms, call->diag))
        return false;
    for (uint32_t i = 0; i < terms->count; i++) {
        Component *component;
        if (terms->items[i].key && !call_component(call, terms->items[i].key, &component))
            return false;
    }
    return true;
}

static bool resolve_field(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    const CommandCall *call = user;
    return handle_parse(text, entity) || entity_resolve(call->ecs, call->world, text, entity, diag);
}

ValueReader call_reader(CommandCall *call)
{
    return (ValueReader){.resolve = resolve_field, .user = call, .heap = &call->ecs->heap};
}

void *call_copy_value(CommandCall *call, const Layout *layout, const void *value)
{
    const Type *type = layout->type;
    void *copy = arena_take(call->arena, type->size + 1, type->align);
    return diag_allocated(call->diag, copy) ? memcpy(copy, value, type->size) : NULL;
}

void *
call_merged_value(CommandCall *call, const Layout *layout, const void *base, const json_t *json)
{
    void *value = call_copy_value(call, layout, base);
    ValueReader reader = call_reader(call);
    return value && value_from_json(layout->type, json, value, &reader, call->diag) ? value : NULL;
}
