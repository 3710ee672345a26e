// The values that a load dropped or migrated, and how a rollback puts them back.
#ifndef PLUGINS_LOSSES_H
#define PLUGINS_LOSSES_H

#include "base/map.h"
#include "ecs/component.h"
#include "types/collector.h"

typedef struct Loss {
    Component *component;
    Layout *layout;     // That the values had. Retained.
    Layout *new_layout; // That the load gave the component. Retained.
    bool dropped;
    RemovedValues removed;
    // What the plugin's conversion made of each part of `removed`, by the part's first entity. A
    // migration by name can be repeated, but a conversion cannot, so its results are kept.
    Map converted;
    uint64_t restored;    // How many values a rollback put back, in whole or in part.
    uint64_t overwritten; // How many of those lost a change that was made since the load.
    struct Loss *next;
} Loss;

// NULL if out of memory.
Loss *loss_create(Component *component, Layout *from, Layout *to, bool dropped);
void loss_free(Loss *loss);

// False if out of memory.
bool loss_keep_converted(Loss *loss, rh_entity first, const void *values, uint32_t count);

// Marks the texts and lists that it holds.
void loss_keep_buffers(const Loss *loss, Collector *collector);

// Puts the values back into `component`, which must have their layout again, and counts them. With
// `keep`, only the fields that the load lost are put back. False if out of memory.
bool loss_restore(Loss *loss, Ecs *ecs, Component *component, bool keep);

#endif
