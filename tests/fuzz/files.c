// The two readers of worlds: saves and scenes.
#include "ecs/world_hash.h"
#include "fuzz/fuzz.h"
#include "persist/container.h"
#include "persist/restore.h"
#include "persist/scene.h"
#include "support/dumps.h"

static bool parse_save(char *bytes, size_t size, Diag *diag)
{
    container_reseal(bytes, size);
    rh_host *host = empty_host();
    Schedule *schedule = host_console(host)->schedule;
    bool opened = restore_bytes(schedule->state, bytes, size, diag);
    if (opened) {
        require_worlds_survive(schedule->state);
        // The saved layouts migrate to the plugin's, and the saved timers fire.
        if (rh_host_attach(host, &rh_plugin))
            require(rh_host_tick(host));
    } else {
        require_with(diag->code == RH_ERROR_BAD_SAVE, diag->message);
    }
    require(rh_host_destroy(host));
    return opened;
}

static bool run_save(const char *bytes, size_t size)
{
    return parse_mending_hashes(parse_save, bytes, size);
}

static void add_save(Seeds *seeds, rh_host *host)
{
    Text bytes = {0};
    save_to_text(host_console(host)->schedule->state, &bytes);
    seeds_add(seeds, bytes);
    require(rh_host_destroy(host));
}

static void add_saves(Seeds *seeds)
{
    seeds_add_file(seeds, SOURCE_DIR "/tests/persist/format1.save");
    add_save(seeds, empty_host());
    add_save(seeds, zoo_host());
}

const Target save_target = {"save", run_save, add_saves};

static bool parse_scene(char *bytes, size_t size, Diag *diag)
{
    rh_host *host = zoo_host();
    Console *console = host_console(host);
    uint64_t before = world_hash(console->ecs);
    SceneCounts counts;
    bool applied = scene_apply(console->ecs,
                               console->schedule->wiring.prefabs,
                               console->ecs->main,
                               "scene",
                               bytes,
                               size,
                               &counts,
                               diag);
    schedule_settle(console->schedule);
    if (!applied) {
        require_with(world_hash(console->ecs) == before, diag->message);
    } else {
        require_worlds_survive(console->schedule->state);
    }
    require(rh_host_destroy(host));
    return applied;
}

static bool run_scene(const char *bytes, size_t size)
{
    return parse_mending_hashes(parse_scene, bytes, size);
}

static void add_scenes(Seeds *seeds)
{
    seeds_add_parts(seeds, SEEDS "scenes.txt", "\n\n");
    seeds_add_file(seeds, SOURCE_DIR "/tests/persist/format1.json");
    rh_host *host = zoo_host();
    json_t *dump = dump_worlds(host_console(host)->ecs);
    seeds_add_json(seeds, dump);
    json_decref(dump);
    require(rh_host_destroy(host));
}

const Target scene_target = {"scene", run_scene, add_scenes};
