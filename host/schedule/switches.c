#include "schedule/switches.h"

bool switches_is_off(const Schedule *schedule, const char *label)
{
    const Strings *off = &schedule->state->switched_off;
    for (uint32_t i = 0; i < off->list.count; i++)
        if (strcmp(off->list.items[i], label) == 0)
            return true;
    return false;
}

bool switches_set(Schedule *schedule, const char *label, bool on)
{
    Strings *off = &schedule->state->switched_off;
    Strings next = {0};
    for (uint32_t i = 0; i < off->list.count; i++)
        if (strcmp(off->list.items[i], label) != 0)
            strings_add(&next, off->list.items[i]);
    if (!on)
        strings_add(&next, label);
    if (next.failed) {
        strings_free(&next);
        return false;
    }
    strings_free(off);
    *off = next;
    switches_update(schedule);
    return true;
}

// Unlike map_clear it keeps the room, so that no put can fail.
static void empty(Map *map)
{
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

static bool is_off(const Callback *system)
{
    return map_find(&system->module->schedule->wiring.off, (uintptr_t)system) != NULL;
}

const Callback *system_replaced_by(const Callback *system)
{
    const MapEntry *entry = map_find(&system->module->schedule->wiring.replaced, (uintptr_t)system);
    return entry ? entry->pointer : NULL;
}

bool callback_runs(const Callback *callback)
{
    return module_is_running(callback->module) && !is_off(callback) &&
           !system_replaced_by(callback);
}

// This changes whenever a plugin faults, so it is worked out before each phase. A system stays
// replaced while its replacement is replaced in turn.
static void find_replaced(Wiring *wiring)
{
    empty(&wiring->replaced);
    for (uint32_t i = 0; i < wiring->replacement_count; i++) {
        Replacement pair = wiring->replacements[i];
        if (callback_runs(pair.by) || system_replaced_by(pair.by))
            map_put(&wiring->replaced, (uintptr_t)pair.replaced)->pointer = pair.by;
    }
}

void switches_update(Schedule *schedule)
{
    Wiring *wiring = &schedule->wiring;
    empty(&wiring->off);
    for (rh_phase phase = RH_PHASE_PRE_TICK; phase <= RH_PHASE_DRAW; phase++) {
        CallbackList systems = wiring->systems[phase];
        for (uint32_t i = 0; i < systems.count; i++)
            if (switches_is_off(schedule, systems.items[i]->label))
                map_put(&wiring->off, (uintptr_t)systems.items[i]);
    }
    find_replaced(wiring);
}

const char *system_state_name(const Callback *system)
{
    return !module_is_running(system->module) ? "suspended"
           : is_off(system)                   ? "off"
           : system_replaced_by(system)       ? "replaced"
                                              : "running";
}

CallbackList switches_systems(Schedule *schedule, rh_phase phase)
{
    Wiring *wiring = &schedule->wiring;
    CallbackList all = wiring->systems[phase];
    if (!wiring->replacement_count && !wiring->off.count)
        return all;
    find_replaced(wiring);
    CallbackList running = {wiring->running_systems, 0};
    for (uint32_t i = 0; i < all.count; i++)
        if (callback_runs(all.items[i]))
            running.items[running.count++] = all.items[i];
    return running;
}
