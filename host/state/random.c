#include "state/random.h"

#include "ecs/journal.h"

#include <xxhash.h>

typedef struct EarlierSource {
    State *state;
    KnownPlugin was;
} EarlierSource;

static void undo_change(Ecs *ecs, void *data)
{
    (void)ecs;
    const EarlierSource *earlier = data;
    KnownPlugin *known = known_plugins_get(&earlier->state->known_plugins, earlier->was.plugin);
    known->has_random = earlier->was.has_random;
    known->random = earlier->was.random;
}

static KnownPlugin *prepare_change(State *state, const char *plugin)
{
    static const JournalKind kind = {.undo = undo_change};
    KnownPlugin *known = known_plugins_get(&state->known_plugins, plugin);
    if (!known) {
        ecs_fail(&state->ecs, RH_ERROR_NO_MEMORY);
        return NULL;
    }
    if (ecs_is_recording(&state->ecs)) {
        EarlierSource *earlier = journal_add(&state->ecs, &kind, sizeof *earlier);
        if (!earlier)
            return NULL;
        *earlier = (EarlierSource){state, *known};
    }
    if (!known->has_random)
        known->random = XXH3_64bits(plugin, strlen(plugin));
    known->has_random = true;
    return known;
}

bool random_draw(State *state, const char *plugin, uint64_t *bits)
{
    KnownPlugin *known = prepare_change(state, plugin);
    if (!known)
        return false;
    uint64_t mixed = known->random += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    *bits = mixed ^ (mixed >> 31);
    return true;
}

bool random_seed(State *state, const char *plugin, uint64_t seed)
{
    KnownPlugin *known = prepare_change(state, plugin);
    if (known)
        known->random = seed;
    return known != NULL;
}
