#include "schedule/plugin_record.h"

#include <stdlib.h>
#include <string.h>

PluginRecord *plugin_record_acquire(StringMap *records, const char *name)
{
    PluginRecord *record = string_map_get(records, name);
    if (!record) {
        size_t size = strlen(name) + 1;
        record = map_reserve(records, 1) ? calloc(1, sizeof *record + size) : NULL;
        if (!record)
            return NULL;
        record->records = records;
        string_map_set(records, memcpy(record->name, name, size), record);
    }
    record->holders++;
    return record;
}

void plugin_record_release(PluginRecord *record)
{
    if (!record || --record->holders)
        return;
    map_remove(record->records, string_map_find(record->records, record->name));
    for (uint32_t i = 0; i < record->pointers.capacity; i++)
        if (record->pointers.entries[i].key)
            free((char *)record->pointers.entries[i].text);
    map_free(&record->pointers);
    free(record);
}

bool plugin_record_keep(PluginRecord *record, const char *name, void *pointer)
{
    MapEntry *entry = string_map_find(&record->pointers, name);
    if (entry && pointer) {
        entry->pointer = pointer;
    } else if (entry) {
        char *own_name = (char *)entry->text;
        map_remove(&record->pointers, entry);
        free(own_name);
    } else if (pointer) {
        char *own_name = map_reserve(&record->pointers, 1) ? strdup(name) : NULL;
        return own_name && string_map_set(&record->pointers, own_name, pointer);
    }
    return true;
}
