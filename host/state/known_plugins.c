#include "state/known_plugins.h"

KnownPlugin *known_plugins_get(KnownPlugins *known_plugins, const char *plugin)
{
    uint32_t at = 0;
    for (uint32_t end = known_plugins->count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        int order = strcmp(known_plugins->items[middle].plugin, plugin);
        if (order == 0)
            return &known_plugins->items[middle];
        if (order < 0)
            at = middle + 1;
        else
            end = middle;
    }
    char *name = array_reserve(known_plugins, 1) ? strdup(plugin) : NULL;
    if (!name)
        return NULL;
    KnownPlugin *place = &known_plugins->items[at];
    memmove(place + 1, place, (known_plugins->count++ - at) * sizeof *place);
    *place = (KnownPlugin){name, .reason = RH_LOAD_FIRST};
    return place;
}

void known_plugins_free(KnownPlugins *known_plugins)
{
    for (uint32_t i = 0; i < known_plugins->count; i++)
        free(known_plugins->items[i].plugin);
    array_free(known_plugins);
}
