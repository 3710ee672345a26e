#include "plugins/history.h"

#include "json/json_build.h"
#include "json/json_text.h"

#include <time.h>

json_t *history_add(History *history, uint64_t tick, const char *kind, const char *message)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    json_t *event = json_pack("{sI sf sI ss s[] so}",
                              "id",
                              (json_int_t)history->count + 1,
                              "time",
                              (double)milliseconds / 1000,
                              "tick",
                              (json_int_t)tick,
                              "kind",
                              kind,
                              "plugins",
                              "message",
                              json_printable(message));
    if (!event)
        return NULL;
    json_t **place = &history->events[history->count++ % HISTORY_LENGTH];
    json_decref(*place);
    return *place = event;
}

void history_name_plugin(json_t *event, const char *plugin)
{
    if (event)
        json_array_append_new(json_object_get(event, "plugins"), json_printable(plugin));
}

json_t *history_since(const History *history, uint64_t after)
{
    uint64_t oldest = history->count > HISTORY_LENGTH ? history->count - HISTORY_LENGTH : 0;
    json_t *events = json_array();
    for (uint64_t at = after > oldest ? after : oldest; events && at < history->count; at++)
        json_push(&events, json_incref(history->events[at % HISTORY_LENGTH]));
    return events;
}

void history_free(History *history)
{
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        json_decref(history->events[i]);
    *history = (History){0};
}
