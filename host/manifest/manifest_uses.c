#include "manifest/manifest_uses.h"

#include "base/limits.h"
#include "manifest/manifest_types.h"

#include <stdio.h>

// The names of the types that code uses. The SDK gives every record the same list.
typedef struct UsedNames {
    uint64_t start;
    uint64_t end;
    StringMap set;
} UsedNames;

static bool read_names(Reading *reading, const rh_uses *uses, UsedNames *names)
{
    uint64_t start = ADDRESS(uses->names);
    uint64_t end = ADDRESS(uses->names_end);
    if (start == names->start && end == names->end)
        return true;
    if (end < start || end - start > MAX_MANIFEST_BYTES)
        return reading_fail(reading, "its list of used types is malformed");
    map_free(&names->set);
    *names = (UsedNames){.start = start, .end = end};
    size_t size = end - start;
    char *bytes = reading_new(reading, &reading->scratch, char, size + 1);
    if (!bytes || (size && !reading_bytes(reading, start, bytes, size)))
        return false;
    for (const char *name = bytes; name < bytes + size; name += strlen(name) + 1)
        if (!string_map_put(&names->set, name))
            return diag_no_memory(reading->diag);
    return true;
}

static bool read_record(Reading *reading, const Record *record, UsedNames *names)
{
    rh_uses uses;
    if (!reading_record(reading, record->address, RH_RECORD_USES, &uses, sizeof uses) ||
        !read_names(reading, &uses, names))
        return false;
    TypeCopy *copy = types_read(reading, uses.type);
    if (!copy)
        return false;
    copy->is_unused = !string_map_find(&names->set, copy->type.name);
    char searched[MAX_NAME + 2];
    (void)snprintf(searched, sizeof searched, "?%s", copy->type.name);
    if (copy->declaration && string_map_find(&names->set, searched))
        copy->declaration->searched = true;
    return true;
}

bool uses_read(Reading *reading)
{
    Records records = reading_records(reading, RH_RECORD_USES);
    UsedNames names = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < records.count; i++)
        done = read_record(reading, &records.items[i], &names) ||
               reading_blame(reading, &records.items[i]);
    map_free(&names.set);
    for (uint32_t i = 0; i < reading->plugin->key_count; i++)
        reading->keys[i].unused = !reading->keys[i].owned;
    // A copy that has no such record, as none of level 1 has, counts as used.
    for (uint32_t i = 0; done && i < reading->types.capacity; i++) {
        const TypeCopy *copy =
            reading->types.entries[i].key ? reading->types.entries[i].pointer : NULL;
        if (copy && copy->declaration && !copy->is_unused)
            copy->declaration->unused = false;
    }
    return done;
}
