#include "plugins/garbage.h"

#include "ecs/roots.h"
#include "schedule/mailbox.h"

static void keep_plugin_values(Collector *collector, const Plugin *plugin)
{
    for (const Loss *loss = plugin->losses; loss; loss = loss->next)
        loss_keep_buffers(loss, collector);
    for (uint32_t i = 0; i < plugin->image->build->plugin->data_count; i++)
        if (plugin->data[i].value)
            collector_keep(collector, plugin->data[i].decl->layout->type, plugin->data[i].value, 1);
}

static void keep_event(const Task *task, void *collector)
{
    const QueuedEvent *event = task->event;
    if (event->ecs)
        collector_keep(collector, event->layout->type, task->payload, 1);
}

void garbage_collect(PluginSet *set)
{
    Collector collector;
    if (schedule_is_busy(set->schedule) || !ecs_begin_collection(set->schedule->ecs, &collector))
        return;
    for (uint32_t i = 0; i < set->plugins.count; i++)
        keep_plugin_values(&collector, set->plugins.items[i]);
    mailbox_visit_events(set->schedule->mailbox, keep_event, &collector);
    collector_finish(&collector);
}
