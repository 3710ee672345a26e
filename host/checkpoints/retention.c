#include "checkpoints/retention.h"

#include "os/clock.h"

#include <math.h>

Checkpoint *checkpoints_find(const Checkpoints *checkpoints, uint64_t id)
{
    for (uint32_t i = 0; i < checkpoints->count; i++) {
        if (checkpoints->items[i]->info.id == id)
            return checkpoints->items[i];
    }
    return NULL;
}

// The gap that its loss would leave, as a share of its age.
static double worth(const Checkpoints *checkpoints, uint32_t at)
{
    enum {
        EVENT_WEIGHT = 4 // Somebody is likelier to want one that was not taken by the clock.
    };
    const CheckpointInfo *info = &checkpoints->items[at]->info;
    double weight = info->reason == CHECKPOINT_PERIODIC ? 1 : EVENT_WEIGHT;
    if (at == 0)
        return weight;
    double now = (double)checkpoints->items[checkpoints->count - 1]->info.taken;
    double gap = (double)checkpoints->items[at + 1]->info.taken -
                 (double)checkpoints->items[at - 1]->info.taken;
    return weight * fmax(gap, SECOND) / (now - (double)info->taken + SECOND);
}

// The place of the one that would be missed least, or the count if all must stay.
static uint32_t least_needed(const Checkpoints *checkpoints, uint32_t *unnamed)
{
    uint32_t least = checkpoints->count;
    double least_worth = INFINITY;
    uint32_t later_flags = 0;
    bool has_later_rewind = false;
    *unnamed = 0;
    for (uint32_t at = checkpoints->count; at-- > 0;) {
        const CheckpointInfo *info = &checkpoints->items[at]->info;
        bool is_rewind = info->reason == CHECKPOINT_REWIND;
        bool stays = at == checkpoints->count - 1 || *info->name ||
                     (is_rewind && !has_later_rewind) ||
                     info->flags & (BEFORE_LOAD | LOAD_DONE | LOAD_LOST) & ~later_flags;
        later_flags |= info->flags;
        has_later_rewind |= is_rewind;
        *unnamed += !*info->name;
        if (!stays && !(worth(checkpoints, at) > least_worth)) {
            least = at;
            least_worth = worth(checkpoints, at);
        }
    }
    return least;
}

bool checkpoints_thin(Checkpoints *checkpoints, const atomic_size_t *held, uint64_t budget)
{
    for (;;) {
        uint32_t unnamed;
        uint32_t at = least_needed(checkpoints, &unnamed);
        if (*held <= budget && unnamed <= MAX_UNNAMED_CHECKPOINTS)
            return true;
        if (at == checkpoints->count)
            return false;
        checkpoint_release(checkpoints->items[at]);
        array_remove(checkpoints, at);
    }
}
