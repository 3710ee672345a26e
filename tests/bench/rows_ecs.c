// The rows that set the world against raw arrays and EnTT.
#include "contest.h"
#include "hosts.h"

// clang-format off
const Row ecs_rows[] = {
    {"iterate", "iterate `pos += vel * dt`", "ns", "raw arrays", 1.15, 100000, 200, measure_contest,
     CONTEST(pass_iterate, .rival = RIVAL_RAW, .systems = PLUGIN("mover"))},
    {"iterate-1m", "iterate, 1M entities", "ns", "raw arrays", 1.15, 1000000, 30, measure_contest,
     CONTEST(pass_iterate, .rival = RIVAL_RAW, .systems = PLUGIN("mover"))},
    {"iterate-archetypes", "iterate over 1,024 archetypes", "ns", "EnTT", 0.62, 100000, 100,
     measure_contest,
     CONTEST(pass_iterate, .rival = RIVAL_ENTT_OR_GROUP, .systems = PLUGIN("mover"), .scene = SPREAD)},
    {"systems", "a tick of 100 systems, 10 entities each", "µs", "EnTT", 0.4, 1000, 100,
     measure_contest, CONTEST(pass_tick, .systems = PLUGIN("teams"), .scene = DEAL)},
    {"spawn-system", "spawn with values from a system", "ns", "EnTT", 0.6, 100000, 30,
     measure_contest, CONTEST(pass_spawn, .operation = SPAWN_QUEUED)},
    {"spawn-bulk-system", "bulk spawn from a system", "ns", "EnTT", NO_TARGET, 100000, 30,
     measure_contest, CONTEST(pass_spawn, .operation = SPAWN_BULK_QUEUED)},
    {"add-remove-system", "add or remove from a system, every row", "ns", "EnTT", 0.6, 100000, 50,
     measure_contest, CONTEST(pass_add_remove, .operation = ADD_QUEUED)},
    {"add-remove-tenth", "add or remove from a system, a random tenth", "ns", "EnTT", 1.0, 100000,
     100, measure_contest, CONTEST(pass_add_remove, .operation = ADD_TENTH_QUEUED)},
    {"destroy-system", "bulk destroy from a system", "ns", "EnTT", 0.5, 100000, 50,
     measure_contest, CONTEST(pass_destroy, .operation = DESTROY_QUEUED)},
    {"get", "get, random order", "ns", "EnTT", 2.0, 100000, 100, measure_contest,
     CONTEST(pass_get, .operation = GET)},
    {"get-many", "get, random order, 100 a call", "ns", "EnTT", 1.2, 100000, 100, measure_contest,
     CONTEST(pass_get, .operation = GET_BATCHED)},
    {"event", "an event with one handler", "ns", "EnTT", 2.5, 100000, 100, measure_contest,
     CONTEST(pass_emit, .operation = EMIT)},
    {0},
};

const Row embedder_rows[] = {
    {"spawn", "spawn with values, refilled world", "ns", "EnTT", 0.40, 100000, 30, measure_contest,
     CONTEST(pass_spawn, .operation = SPAWN)},
    {"add-remove", "add or remove a component", "ns", "EnTT", 1.1, 100000, 50, measure_contest,
     CONTEST(pass_add_remove, .operation = ADD)},
    {"destroy", "destroy", "ns", "EnTT", 0.22, 100000, 50, measure_contest,
     CONTEST(pass_destroy, .operation = DESTROY)},
    {"mixed", "mixed changes over 20 components", "ns", "EnTT", NO_TARGET, 100000, 7,
     measure_contest, CONTEST(pass_mix, .operation = MIX)},
    {"memory", "resident bytes per entity, 1M", "B", "EnTT", 1, 1000000, 2, measure_contest,
     CONTEST(pass_weigh, .operation = SPAWN, .fresh = true)},
    {0},
};
// clang-format on
