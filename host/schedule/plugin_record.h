// What belongs to a plugin's name, and so outlives its builds. It is no part of the state: a rewind
// leaves it alone, and no save holds it.
//
// Each module of that name holds the record. A load or a rewind makes the new module before it
// retires the old one, so the record ends only when the plugin is unloaded, when its first load
// fails, or with the host.
#ifndef SCHEDULE_PLUGIN_RECORD_H
#define SCHEDULE_PLUGIN_RECORD_H

#include "base/map.h"

typedef struct PluginRecord {
    StringMap *records; // That it is in, by name.
    uint32_t holders;
    StringMap pointers; // Owns its keys.
    char name[];
} PluginRecord;

// Finds or makes it. NULL if out of memory.
PluginRecord *plugin_record_acquire(StringMap *records, const char *name);
// NULL does nothing.
void plugin_record_release(PluginRecord *record);

// With NULL, forgets the name. False if out of memory.
bool plugin_record_keep(PluginRecord *record, const char *name, void *pointer);

#endif
