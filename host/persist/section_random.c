// The section RAND: the plugins' random sources.
#include "persist/restore_steps.h"
#include "persist/snapshot.h"
#include "plan/keys.h"

bool write_random(Snapshot *snapshot)
{
    const KnownPlugins *known_plugins = &snapshot->state->known_plugins;
    for (uint32_t i = 0; i < known_plugins->count; i++) {
        if (!known_plugins->items[i].has_random)
            continue;
        put_string(snapshot->text, known_plugins->items[i].plugin);
        put_u64(snapshot->text, known_plugins->items[i].random);
    }
    return true;
}

static bool read_source(Restore *restore)
{
    const char *name = take_string(&restore->in);
    uint64_t random = take_u64(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (!plugin_name_check(name, restore->diag))
        return restore_blame(restore);
    KnownPlugin *known = known_plugins_get(&restore->state->known_plugins, name);
    if (!known)
        return diag_no_memory(restore->diag);
    if (known->has_random)
        return restore_damaged(restore, "plugin '%s' is there twice", name);
    known->has_random = true;
    known->random = random;
    return true;
}

bool read_random(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_source);
}
