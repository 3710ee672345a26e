// Commands on relations. A link is set and removed as any component is.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/entity_json.h"
#include "ecs/links.h"
#include "ecs/names.h"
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

// ---- `links` ----
// One step of an entity's tree in each direction. Its cost does not grow with the number of
// sources.

enum {
    DEFAULT_LINKS = 100,
    MAX_LINKS = 100000,
};

static const Component *relation_at(const Ecs *ecs, uint32_t index)
{
    return ecs->relations.items[index]->component;
}

static void write_targets(JsonWriter *writer, Ecs *ecs, rh_entity entity)
{
    json_write_open(writer, '[');
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < ecs->relations.count; i++) {
            const Component *relation = relation_at(ecs, i);
            bool is_owner = relation->relation_rule == RH_DESTROY_WITH_TARGET;
            rh_entity target = is_owner == (pass == 0) ? relation_target(ecs, relation, entity) : 0;
            if (!target)
                continue;
            entity_begin_json(writer, ecs, target);
            json_write_key(writer, "key");
            json_write_string(writer, relation->key);
            json_write_close(writer, '}');
        }
    }
    json_write_close(writer, ']');
}

static bool has_sources(const Ecs *ecs, rh_entity entity)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++) {
        if (relation_sources(ecs, relation_at(ecs, i), entity, NULL, 0))
            return true;
    }
    return false;
}

static void write_first_sources(JsonWriter *writer,
                                Ecs *ecs,
                                rh_entity entity,
                                rh_entity *sources,
                                uint32_t limit)
{
    json_write_open(writer, '[');
    for (uint32_t i = 0; i < ecs->relations.count; i++) {
        uint32_t total = relation_sources(ecs, relation_at(ecs, i), entity, sources, limit);
        if (!total)
            continue;
        json_write_open(writer, '{');
        json_write_key(writer, "key");
        json_write_string(writer, relation_at(ecs, i)->key);
        json_write_key(writer, "total");
        json_write_integer(writer, total);
        json_write_key(writer, "entities");
        json_write_open(writer, '[');
        for (uint32_t k = 0; k < total && k < limit; k++) {
            entity_begin_json(writer, ecs, sources[k]);
            json_write_key(writer, "has_sources");
            json_write_literal(writer, has_sources(ecs, sources[k]) ? "true" : "false");
            json_write_close(writer, '}');
        }
        json_write_close(writer, ']');
        json_write_close(writer, '}');
    }
    json_write_close(writer, ']');
}

static bool run_links(CommandCall *call)
{
    rh_entity entity;
    uint64_t limit = DEFAULT_LINKS;
    if (!call_entity(call, 0, &entity) ||
        (call->count == 2 && !call_number(call, 1, "LIMIT", MAX_LINKS, &limit)))
        return false;
    rh_entity *sources = diag_allocated(call->diag, arena_new(call->arena, rh_entity, limit + 1));
    if (!sources)
        return false;
    JsonWriter writer = call_writer(call);
    entity_begin_json(&writer, call->ecs, entity);
    json_write_key(&writer, "targets");
    write_targets(&writer, call->ecs, entity);
    json_write_key(&writer, "sources");
    write_first_sources(&writer, call->ecs, entity, sources, (uint32_t)limit);
    json_write_close(&writer, '}');
    return call_answer_written(call);
}

// clang-format off
const Builtin relation_commands[] = {
    {"sources", "ENTITY [KEY]", 1, 2, run_sources, .render = render_json,
     .help = "list the entities that are linked to this one"},
    {"links", "ENTITY [LIMIT]", 1, 2, run_links, .render = render_document,
     .help = "show an entity's targets and its first sources, with their names"},
    {0},
};
// clang-format on
