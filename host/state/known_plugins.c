#include "state/known_plugins.h"

Acquaintance *acquaintances_get(Acquaintances *acquaintances, const char *plugin)
{
    uint32_t at = 0;
    for (uint32_t end = acquaintances->count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        int order = strcmp(acquaintances->items[middle].plugin, plugin);
        if (order == 0)
            return &acquaintances->items[middle];
        if (order < 0)
            at = middle + 1;
        else
            end = middle;
    }
    char *name = array_reserve(acquaintances, 1) ? strdup(plugin) : NULL;
    if (!name)
        return NULL;
    Acquaintance *place = &acquaintances->items[at];
    memmove(place + 1, place, (acquaintances->count++ - at) * sizeof *place);
    *place = (Acquaintance){name, RH_LOAD_FIRST};
    return place;
}

void acquaintances_free(Acquaintances *acquaintances)
{
    for (uint32_t i = 0; i < acquaintances->count; i++)
        free(acquaintances->items[i].plugin);
    array_free(acquaintances);
}
