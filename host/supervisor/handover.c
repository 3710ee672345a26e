#include "supervisor/handover.h"

enum {
    MAX_REMEMBERED_BUILDS = 4096
};

void handover_add_build(Handover *handover, uint64_t id)
{
    BuildIds *builds = &handover->builds;
    for (uint32_t i = builds->count; i-- > 0;) {
        if (builds->items[i] == id)
            array_remove(builds, i);
    }
    if (builds->count == MAX_REMEMBERED_BUILDS)
        array_remove(builds, 0);
    (void)array_push(builds, id);
}

void handover_take(Handover *handover, const LinkMessage *message)
{
    if (message->kind == LINK_HISTORY)
        history_add_copy(&handover->history, message->bytes, message->size);
    else if (message->kind == LINK_BUILD)
        handover_add_build(handover, message->number);
    else if (message->kind == LINK_PAUSED)
        handover->orders.paused = message->number != 0;
    else if (message->kind == LINK_ORDERS && message->size == sizeof(Orders))
        handover->orders = *(const Orders *)message->bytes;
}

void handover_post(const Handover *handover, Link *link)
{
    const HistoryEvent *event;
    for (uint64_t id = 0; (event = history_next(&handover->history, id)); id = event->id)
        link_post(link, (LinkMessage){LINK_HISTORY, .bytes = event, .size = event->size});
    for (uint32_t i = 0; i < handover->builds.count; i++)
        link_post(link, (LinkMessage){LINK_BUILD, .number = handover->builds.items[i]});
    link_post(link, (LinkMessage){LINK_ORDERS, .bytes = &handover->orders, .size = sizeof(Orders)});
}

void handover_free(Handover *handover)
{
    history_free(&handover->history);
    array_free(&handover->builds);
}
