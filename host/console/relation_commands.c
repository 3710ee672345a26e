// Commands on relations. A link is set and removed as any component is.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/links.h"
#include "ecs/relation.h"

static uint32_t count_sources(const CommandCall *call, const Component *component, rh_entity target)
{
    return relation_sources(call->ecs, component, target, NULL, 0);
}

static bool
write_sources(CommandCall *call, JsonWriter *writer, const Component *component, rh_entity target)
{
    uint32_t count = count_sources(call, component, target);
    rh_entity *sources = arena_new(call->arena, rh_entity, count);
    if (!sources)
        return diag_no_memory(call->diag);
    relation_sources(call->ecs, component, target, sources, count);
    json_write_open(writer, '[');
    for (uint32_t i = 0; i < count; i++)
        handle_write_json(writer, sources[i]);
    json_write_close(writer, ']');
    return true;
}

static bool write_all_sources(CommandCall *call, JsonWriter *writer, rh_entity target)
{
    json_write_open(writer, '{');
    for (uint32_t i = 0; i < call->ecs->relations.count; i++) {
        const Component *component = call->ecs->relations.items[i]->component;
        if (!count_sources(call, component, target))
            continue;
        json_write_key(writer, component->key);
        if (!write_sources(call, writer, component, target))
            return false;
    }
    json_write_close(writer, '}');
    return true;
}

static bool run_sources(CommandCall *call)
{
    rh_entity target;
    Component *component = NULL;
    const char *key = call->count == 2 ? call->words[1].text : NULL;
    if (!call_entity(call, 0, &target) || (key && !call_component(call, key, &component)))
        return false;
    if (key && (!component || !component->relation_rule))
        return diag_fail(call->diag, RH_ERROR_BAD_VALUE, "%s is not a relation", key);
    JsonWriter writer = call_writer(call);
    bool written = key ? write_sources(call, &writer, component, target)
                       : write_all_sources(call, &writer, target);
    return written && call_answer_written(call);
}

// clang-format off
const Builtin relation_commands[] = {
    {"sources", "ENTITY [KEY]", 1, 2, run_sources, .render = render_json,
     .help = "list the entities that are linked to this one"},
    {0},
};
// clang-format on
