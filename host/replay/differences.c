#include "replay/differences.h"

#include "ecs/entity.h"
#include "ecs/world_hash.h"
#include "plan/keys.h"
#include "types/value.h"
#include "types/value_json.h"

// ---- Values ----

// A field may have become an integer, a float or a double. A float is written with the fewest
// digits, so as a double it reads back near, and not at, the number that it is.
static bool numbers_differ(const json_t *a, const json_t *b)
{
    if (json_is_integer(a) && json_is_integer(b))
        return !json_equal(a, b);
    double x = json_number_value(a);
    double y = json_number_value(b);
    return x != y && (double)(float)x != y && x != (double)(float)y;
}

static bool member_differs(const json_t **expected,
                           const json_t **got,
                           const json_t *a,
                           const json_t *b,
                           Text *field,
                           size_t length)
{
    if (values_differ(&a, &b, field)) {
        *expected = field ? a : *expected;
        *got = field ? b : *got;
        return true;
    }
    if (field && field->bytes)
        field->bytes[field->length = length] = '\0';
    return false;
}

bool values_differ(const json_t **expected, const json_t **got, Text *field)
{
    const json_t *a = *expected;
    const json_t *b = *got;
    size_t length = field ? field->length : 0;
    if (json_is_number(a) && json_is_number(b))
        return numbers_differ(a, b);
    if (json_is_array(a) && json_is_array(b) && json_array_size(a) == json_array_size(b)) {
        for (size_t i = 0; i < json_array_size(a); i++) {
            if (field)
                text_format(field, "[%zu]", i);
            if (member_differs(expected,
                               got,
                               json_array_get(a, i),
                               json_array_get(b, i),
                               field,
                               length))
                return true;
        }
        return false;
    }
    if (!json_is_object(a) || !json_is_object(b))
        return a != b && !json_equal(a, b);
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)a, name, member) {
        if (!json_object_get(b, name))
            continue;
        if (field)
            text_format(field, "%s%s", length ? "." : "", name);
        if (member_differs(expected, got, member, json_object_get(b, name), field, length))
            return true;
    }
    return false;
}

json_t *difference_value(Ecs *ecs, Difference difference)
{
    const World *world = entity_table(ecs, difference.entity)->world;
    if (!world || !difference.key)
        return world ? json_object() : NULL;
    const Component *component = component_find(ecs, difference.key);
    const void *value = component ? entity_get(ecs, world, difference.entity, component) : NULL;
    return value ? value_to_json(&ecs->heap, component->layout->type, value) : NULL;
}

// ---- Worlds ----

typedef struct Search {
    Ecs *own;
    Ecs *other;
    bool compares_values; // The second pass only looks for what the first side lacks.
    Differences *found;
} Search;

static bool add(Search *search, rh_entity entity, const char *key)
{
    return search->found->count == MAX_DIFFERENCES ||
           array_push(search->found, (Difference){entity, key});
}

static bool value_differs(const Search *search,
                          rh_entity entity,
                          const Column *column,
                          uint32_t row,
                          const Component *theirs)
{
    const Component *ours = column->component;
    const void *other =
        entity_get(search->other, entity_table(search->other, entity)->world, entity, theirs);
    if (!other || !search->compares_values)
        return !other;
    if (ours->layout->hash == theirs->layout->hash)
        return value_hash(&search->own->heap, ours->layout, column_at(column, row), 0) !=
               value_hash(&search->other->heap, theirs->layout, other, 0);
    json_t *a = value_to_json(&search->own->heap, ours->layout->type, column_at(column, row));
    json_t *b = value_to_json(&search->other->heap, theirs->layout->type, other);
    bool differs = values_differ(&(const json_t *){a}, &(const json_t *){b}, NULL);
    json_decref(a);
    json_decref(b);
    return differs;
}

static bool lives_there_too(const Search *search, const Table *table, rh_entity entity)
{
    const World *world = entity_table(search->other, entity)->world;
    return world && strcmp(world->name, table->world->name) == 0;
}

static bool search_column(Search *search, const Table *table, const Column *column)
{
    const Component *ours = column->component;
    const Component *theirs = component_find(search->other, ours->key);
    bool is_tag = key_is_string_tag(ours->key);
    if (ours->options.transient || ours->options.orphan ||
        (!is_tag && (!theirs || theirs->options.transient || theirs->options.orphan)))
        return true;
    for (uint32_t row = 0; row < table->count && search->found->count < MAX_DIFFERENCES; row++) {
        rh_entity entity = table_entities(table)[row];
        if (lives_there_too(search, table, entity) &&
            (!theirs || value_differs(search, entity, column, row, theirs)) &&
            !add(search, entity, ours->key))
            return false;
    }
    return true;
}

static bool search_side(Search search)
{
    for (uint32_t t = 0; t < search.own->active.count; t++) {
        const Table *table = search.own->active.items[t];
        if (table_is_transient(table))
            continue;
        for (uint32_t row = 0; row < table->count; row++) {
            rh_entity entity = table_entities(table)[row];
            if (!lives_there_too(&search, table, entity) && !add(&search, entity, NULL))
                return false;
        }
        for (uint32_t i = 0; i < table->column_count; i++) {
            if (!search_column(&search, table, &table->columns[i]))
                return false;
        }
    }
    return true;
}

bool differences_find(Ecs *expected, Ecs *got, Differences *differences)
{
    return world_hash(expected) == world_hash(got) ||
           (search_side((Search){expected, got, true, differences}) &&
            search_side((Search){got, expected, false, differences}));
}
