// Commands on whole worlds.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/world.h"
#include "ecs/world_hash.h"
#include "plan/keys.h"
#include "types/layout_json.h"

static bool run_in(CommandCall *call)
{
    call->world = call_world(call, 0);
    return call->world && commands_run(call, 1);
}

static json_t *describe_world(const World *world)
{
    json_int_t entities = 0;
    for (uint32_t i = 0; i < world->tables.count; i++)
        entities += world->tables.items[i]->count;
    return json_pack("{sssI}", "name", world->name, "entities", entities);
}

static bool run_worlds(CommandCall *call)
{
    json_t *worlds = json_array();
    for (const World *world = call->ecs->main; world; world = world->next) {
        if (world->open)
            json_push(&worlds, describe_world(world));
    }
    return call_answer(call, worlds);
}

static bool run_make_world(CommandCall *call)
{
    const char *name = call->words[0].text;
    if (!name_check(name, call->diag))
        return false;
    if (world_find(call->ecs, name))
        return diag_fail(call->diag, RH_ERROR_TAKEN, "there is a world '%s' already", name);
    return world_named(call->ecs, name) || call_ecs_failure(call, "make the world");
}

static bool run_destroy_world(CommandCall *call)
{
    World *world = call_world(call, 0);
    if (!world)
        return false;
    if (world == call->ecs->main || world == call->ecs->holder)
        return diag_fail(call->diag,
                         RH_ERROR_MISUSE,
                         "the world '%s' is built in, and stays",
                         world->name);
    return schedule_destroy_world(call->console->schedule, world) ||
           call_ecs_failure(call, "destroy the world");
}

static bool run_hash(CommandCall *call)
{
    return call_answer(call, hash_to_json(world_hash(call->ecs)));
}

static void render_worlds(const json_t *result, Text *text)
{
    grid_add(result, text, "name", "entities");
}

// clang-format off
const Builtin world_commands[] = {
    {"worlds", "", 0, 0, run_worlds, .render = render_worlds, .help = "list the worlds"},
    {"in", "WORLD COMMAND", 2, MANY, run_in, .help = "run a command in another world than main"},
    {"make-world", "NAME", 1, 1, run_make_world, .is_transaction = true, .help = "make a world"},
    {"destroy-world", "WORLD", 1, 1, run_destroy_world, .input = LOG_THE_LINE,
     .help = "end a world and its entities"},
    {"hash", "", 0, 0, run_hash, .help = "show a string that is equal for equal worlds"},
    {0},
};
// clang-format on
