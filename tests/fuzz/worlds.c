// Hosts for the targets, and what must hold of any world that an input has made.
#include "ecs/world_hash.h"
#include "fuzz/fuzz.h"
#include "persist/dump.h"
#include "persist/restore.h"
#include "persist/scene.h"
#include "persist/snapshot.h"
#include "persist/summary.h"
#include "json/write.h"

#include <sys/mman.h>
#include <unistd.h>

void require_printable(void *user, rh_log_level level, const char *message)
{
    (void)user;
    (void)level;
    require_with(utf8_is_valid(message, strlen(message)) && !strchr(message, '\033'), message);
}

static rh_host *make_host(uint64_t checkpoint_memory)
{
    rh_host_options options = {
        .struct_size = sizeof options,
        .on_layout_change = RH_LAYOUT_MIGRATE,
        .log = require_printable,
        .checkpoint_memory = checkpoint_memory,
    };
    rh_host *host = rh_host_create(&options, NULL);
    require(host);
    return host;
}

// To wait for the store's thread would take most of an input's time.
rh_host *empty_host(void)
{
    return make_host(RH_HOST_NONE);
}

rh_host *recording_host(void)
{
    return make_host(0);
}

rh_host *zoo_host(void)
{
    rh_host *host = empty_host();
    require_with(rh_host_attach(host, &rh_plugin), rh_host_last_error_text(host));
    return host;
}

void require_command(rh_host *host, const char *line)
{
    require(rh_host_command(host, line));
    require_with(rh_host_last_error(host) == RH_OK, rh_host_last_error_text(host));
}

void make_busy(rh_host *host)
{
    static const char *const lines[] = {
        "make-world arena",
        "in arena instantiate zoo:keeper",
        "zoo:shout \"a word or two, for the diary\" wizard",
        "tick 2",
        "copy wizard twin",
        "set twin zoo:diary {\"trail\": [{\"x\": 3}], \"pages\": [{\"about\": [\"wizard\"]}]}",
        "switch-off zoo:regenerate",
        "tick 1",
    };
    for (size_t i = 0; i < LENGTH(lines); i++)
        require_command(host, lines[i]);
    require(rh_host_run_phase(host, RH_PHASE_DRAW));
}

void save_to_text(State *state, Text *bytes)
{
    Snapshot snapshot;
    uint64_t size = 0;
    int file = memfd_create("save", MFD_CLOEXEC);
    require(snapshot_take(&snapshot, state, NULL));
    require(snapshot_write(&snapshot, file, &size) && text_reserve(bytes, size));
    require(pread(file, bytes->bytes + bytes->length, size, 0) == (ssize_t)size);
    bytes->length += size;
    snapshot_free(&snapshot);
    close(file);
}

static State *bare_state(void)
{
    State *state = state_create(false);
    require(state);
    return state;
}

static bool has_transient_values(const Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->active.count; i++) {
        const Table *table = ecs->active.items[i];
        for (uint32_t k = 0; table->count && k < table->column_count; k++) {
            if (table->columns[k].component->options.transient)
                return true;
        }
    }
    return false;
}

static void require_save_survives(State *state, uint64_t hash)
{
    Text first = {0};
    Text second = {0};
    Diag diag;
    State *copy = bare_state();
    save_to_text(state, &first);
    require_with(restore_bytes(copy, first.bytes, first.length, &diag), diag.message);
    require(world_hash(&copy->ecs) == hash);
    save_to_text(copy, &second);
    // Tables that differed only in those are one table now, in another place.
    require(has_transient_values(&state->ecs) ||
            (first.length == second.length && !memcmp(first.bytes, second.bytes, first.length)));
    state_destroy(copy);
    text_free(&first);
    text_free(&second);
}

static void require_dump_survives(Ecs *ecs, uint64_t hash)
{
    Text text = {0};
    dump_to_text(ecs, &text);
    require(!text.failed);
    Diag diag;
    SceneCounts counts;
    State *copy = bare_state();
    require_with(scene_apply(&copy->ecs,
                             NULL,
                             copy->ecs.main,
                             "dump",
                             text.bytes,
                             text.length,
                             &counts,
                             &diag),
                 diag.message);
    require_with(world_hash(&copy->ecs) == hash, text.bytes);
    state_destroy(copy);
    text_free(&text);
}

void require_worlds_survive(State *state)
{
    // A scene may name a handle with millions of free slots before it. That is only slow.
    if (state->ecs.index.count > 1 << 16)
        return;
    uint64_t hash = world_hash(&state->ecs);
    require_save_survives(state, hash);
    require_dump_survives(&state->ecs, hash);
}
