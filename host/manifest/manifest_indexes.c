#include "manifest/manifest_indexes.h"

#include "manifest/manifest_keys.h"
#include "types/number.h"

// Finds the number, string or other plain value that has just these bytes of a struct.
static bool find_field(const Type *type, uint32_t offset, uint32_t size, IndexedField *found)
{
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (offset - field->offset >= field_size(field))
            continue;
        uint32_t string_size = field_string_size(field);
        uint32_t item_size = string_size ? string_size : field->type->size;
        uint32_t inside = (offset - field->offset) % item_size;
        if (field->type->kind == RH_KIND_STRUCT)
            return find_field(field->type, inside, size, found);
        found->type = field->type;
        found->is_string = string_size || field->type->kind == RH_KIND_TEXT;
        return !inside && size == item_size && field->type->kind != RH_KIND_LIST;
    }
    return false;
}

static bool read_fields(Reading *reading, const rh_index *given, const Type *type, IndexDecl *index)
{
    for (uint32_t i = 0; i < index->field_count; i++) {
        IndexedField *field = &index->fields[i];
        *field = (IndexedField){.offset = given->offsets[i], .size = given->sizes[i]};
        bool is_plain = find_field(type, field->offset, field->size, field);
        if (index->is_spatial && !(is_plain && type_is_number(field->type)))
            return reading_fail(reading,
                                "RH_SPATIAL(%s, %s): a coordinate must be one number",
                                type->name,
                                index->text);
        if (!is_plain)
            return reading_fail(reading,
                                "RH_INDEX(%s, %s): the field must be one number, enum, entity, "
                                "text or string, and not a struct, an array or a list",
                                type->name,
                                index->text);
    }
    return true;
}

static bool read_index(Reading *reading, const Record *record, IndexDecl *index)
{
    rh_index given;
    if (!reading_record(reading, record->address, RH_RECORD_INDEX, &given, sizeof given))
        return false;
    if (!given.field_count || given.field_count > LENGTH(index->fields))
        return reading_fail_unknown(reading, "number of fields in an index", given.field_count);
    const KeyDecl *key = keys_find(reading, given.type, RH_ROLE_COMPONENT);
    if (!key)
        return false;
    *index = (IndexDecl){
        .id = (rh_id)(key - reading->keys) + 1,
        .text = reading_keep(reading, reading_text(reading, given.text, "an index's fields")),
        .is_spatial = given.field_count > 1,
        .field_count = given.field_count,
    };
    return index->text && read_fields(reading, &given, key->layout->type, index);
}

// A statement in a header gives one record for each translation unit, so repeats are dropped.
static bool add_index(Reading *reading, IndexDecl *indexes, const IndexDecl *index)
{
    PluginDecl *plugin = reading->plugin;
    if (!reading_charge(reading, plugin->index_count))
        return false;
    for (const IndexDecl *other = indexes; other < indexes + plugin->index_count; other++) {
        if (other->id == index->id && index_decls_match(other, index))
            return true;
        if (other->id == index->id && other->is_spatial && index->is_spatial)
            return reading_fail(reading,
                                "%s has two sets of coordinates: %s, and %s",
                                reading->keys[index->id - 1].key,
                                other->text,
                                index->text);
    }
    indexes[plugin->index_count++] = *index;
    return true;
}

// The callback of the record's own file whose function has that name, or NULL.
static const CallbackDecl *
find_callback(const PluginDecl *plugin, const Record *record, const char *function)
{
    const CallbackDecl *found = NULL;
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *callback = &plugin->callbacks[i];
        if (strcmp(callback->function, function) == 0 &&
            strcmp(callback->file, record->file) == 0 &&
            (!found || callback->kind == RH_CALLBACK_SYSTEM))
            found = callback;
    }
    return found;
}

// A search in a callback's own function is that callback's. Any system may reach any other.
static bool add_search(Reading *reading, const Record *record, SearchDecl *searches)
{
    PluginDecl *plugin = reading->plugin;
    rh_search given;
    if (!reading_record(reading, record->address, RH_RECORD_SEARCH, &given, sizeof given) ||
        !reading_charge(reading, plugin->callback_count))
        return false;
    const KeyDecl *key = keys_find(reading, given.type, RH_ROLE_COMPONENT);
    const char *function = given.function ? reading_text(reading, given.function, "a name") : "";
    if (!key || !function)
        return false;
    const CallbackDecl *callback = find_callback(plugin, record, function);
    if (!callback || callback->kind == RH_CALLBACK_SYSTEM)
        searches[plugin->search_count++] = (SearchDecl){
            .id = (rh_id)(key - reading->keys) + 1,
            .field = given.field,
            .system = callback ? callback->name : NULL,
        };
    return true;
}

static bool read_searches(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records records = reading_records(reading, RH_RECORD_SEARCH);
    SearchDecl *searches =
        reading_new(reading, &plugin->arena, SearchDecl, records.count + plugin->key_count);
    if (!(plugin->searches = searches))
        return false;
    for (uint32_t i = 0; i < records.count; i++) {
        if (!add_search(reading, &records.items[i], searches))
            return reading_blame(reading, &records.items[i]);
    }
    for (uint32_t i = 0; i < plugin->key_count; i++) {
        if (reading->keys[i].searched)
            searches[plugin->search_count++] = (SearchDecl){.id = i + 1, .field = ANY_INDEX};
    }
    return true;
}

bool indexes_read(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records records = reading_records(reading, RH_RECORD_INDEX);
    IndexDecl *indexes = reading_new(reading, &plugin->arena, IndexDecl, records.count);
    if (!(plugin->indexes = indexes))
        return false;
    for (uint32_t i = 0; i < records.count; i++) {
        IndexDecl index = {0};
        if (!read_index(reading, &records.items[i], &index) || !add_index(reading, indexes, &index))
            return reading_blame(reading, &records.items[i]);
    }
    return read_searches(reading);
}
