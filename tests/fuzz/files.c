// The two readers of worlds: saves and scenes.
#include "ecs/world_hash.h"
#include "fuzz/fuzz.h"
#include "persist/container.h"
#include "persist/restore.h"
#include "persist/scene.h"
#include "support/dumps.h"

#include <unistd.h>
#include <xxhash.h>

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
    rh_host *busy = zoo_host();
    make_busy(busy);
    add_save(seeds, busy);
}

const Target save_target = {"save", run_save, add_saves};

// A file is read in parts. Spaces before the text put the end of the first part inside it. That is
// slow, so only some inputs get them.
static bool apply_as_file(rh_host *host, const char *bytes, size_t size)
{
    enum {
        PART = 1 << 16
    };
    size_t start = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    Text text = {0};
    text_add_bytes(&text, bytes, start);
    uint64_t dice = XXH3_64bits(bytes, size);
    if (dice >> 60 == 0)
        text_format(&text, "%*s", (int)(PART - dice % (size % PART + 1)), "");
    text_add_bytes(&text, bytes + start, size - start);
    char path[PATH_MAX];
    int file = memory_file(text.bytes, text.length, path);
    Console *console = host_console(host);
    SceneCounts counts;
    Diag diag;
    bool applied = scene_apply_file(console->ecs,
                                    console->schedule->wiring.prefabs,
                                    console->ecs->main,
                                    path,
                                    &counts,
                                    &diag);
    schedule_settle(console->schedule);
    close(file);
    text_free(&text);
    return applied;
}

// A refused scene changes nothing, so the hosts last until one is applied.
static bool parse_scene(char *bytes, size_t size, Diag *diag)
{
    static rh_host *host;
    static rh_host *twin;
    if (!host) {
        host = zoo_host();
        twin = zoo_host();
    }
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
    require(apply_as_file(twin, bytes, size) == applied);
    require(world_hash(host_console(twin)->ecs) == world_hash(console->ecs));
    if (!applied) {
        require_with(world_hash(console->ecs) == before, diag->message);
    } else {
        require_worlds_survive(console->schedule->state);
        require(rh_host_destroy(host) && rh_host_destroy(twin));
        host = NULL;
    }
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
