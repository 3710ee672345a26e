// Commands that count, list and sample the matches of a query. They see orphans too.
#include "console/commands.h"
#include "console/conditions.h"
#include "console/render.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/entity_json.h"
#include "ecs/names.h"
#include "ecs/query.h"
#include "ecs/table.h"
#include "types/migrate.h"
#include "types/value.h"
#include "types/value_json.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

enum {
    MAX_LISTED = 100000,        // Entities in one answer.
    MAX_LISTED_BYTES = 1 << 25, // Of their values, as they are stored.
};

// A query's matches, numbered through its tables.
typedef struct Matches {
    Query *query;
    TableList tables;
    uint64_t total;
    uint32_t table; // The cursor: a table, and the number of its first row.
    uint64_t first;
    const Ecs *ecs;
    const rh_entity *chosen; // With `where`: the matches, in place of all the tables' rows.
} Matches;

static bool choose_matches(CommandCall *call, Conditions conditions, Matches *matches)
{
    rh_entity *chosen =
        arena_take(call->arena, (matches->total + 1) * sizeof *chosen, sizeof *chosen);
    if (!chosen)
        return diag_no_memory(call->diag);
    matches->total = 0;
    for (uint32_t i = 0; i < matches->tables.count; i++) {
        const Table *table = matches->tables.items[i];
        for (uint32_t row = 0; row < table->count; row++) {
            if (conditions_hold(call->ecs, conditions, table, row))
                chosen[matches->total++] = table_entities(table)[row];
        }
    }
    matches->chosen = chosen;
    return true;
}

// Adds a term for the component of each condition and each axis.
static bool
require_components(CommandCall *call, Conditions conditions, const FieldPath *axes, Terms *terms)
{
    Term *items = arena_new(call->arena, Term, terms->count + conditions.count + 2);
    if (!items)
        return diag_no_memory(call->diag);
    uint32_t count = 0;
    for (uint32_t i = 0; i < terms->count; i++)
        items[count++] = terms->items[i];
    for (uint32_t i = 0; i < conditions.count; i++)
        items[count++] = (Term){RH_TERM_READ, conditions.items[i].component->key};
    for (uint32_t i = 0; axes && i < 2; i++)
        items[count++] = (Term){RH_TERM_READ, axes[i].component->key};
    *terms = (Terms){items, count};
    return terms_check(*terms, call->diag);
}

// Runs the query that the arguments from `first` to before `end` spell. `axes` is two fields that
// the matches must have, or NULL. Release the query afterwards.
static bool matches_read(CommandCall *call,
                         uint32_t first,
                         uint32_t end,
                         const FieldPath *axes,
                         Matches *matches)
{
    uint32_t where = first;
    while (where < end && !word_is(&call->words[where], "where"))
        where++;
    Terms terms;
    Conditions conditions = {0};
    if (!call_terms(call, first, where, &terms) ||
        (where < end && !conditions_read(call, where + 1, end, &conditions)) ||
        !require_components(call, conditions, axes, &terms))
        return false;
    Query *query = query_acquire(call->ecs, terms, true);
    if (!query)
        return call_ecs_failure(call, "run the query");
    *matches =
        (Matches){.query = query, .total = query_count(query, call->world), .ecs = call->ecs};
    matches->tables = query_tables(query, call->world);
    if (!conditions.count || choose_matches(call, conditions, matches))
        return true;
    query_release(call->ecs, query);
    return false;
}

// Numbers must be below the total, and must not go down from one call to the next.
static const Table *matches_seek(Matches *matches, uint64_t number, uint32_t *row)
{
    if (matches->chosen) {
        *row = entity_index_find(&matches->ecs->index, matches->chosen[number])->row;
        return entity_table(matches->ecs, matches->chosen[number]);
    }
    while (number - matches->first >= matches->tables.items[matches->table]->count)
        matches->first += matches->tables.items[matches->table++]->count;
    *row = (uint32_t)(number - matches->first);
    return matches->tables.items[matches->table];
}

bool count_matches(CommandCall *call, uint32_t first, uint32_t end, uint64_t *count)
{
    Matches matches = {0};
    if (!matches_read(call, first, end, NULL, &matches))
        return false;
    *count = matches.total;
    query_release(call->ecs, matches.query);
    return true;
}

static bool run_count(CommandCall *call)
{
    uint64_t count;
    return count_matches(call, 0, call->count, &count) &&
           call_answer(call, json_integer((json_int_t)count));
}

static void write_entity(JsonWriter *writer, Ecs *ecs, rh_entity entity)
{
    entity_begin_json(writer, ecs, entity);
    json_write_key(writer, "components");
    entity_write_json(writer, ecs, entity, true);
    json_write_close(writer, '}');
}

static bool check_listing(CommandCall *call, Matches matches, uint64_t first, uint64_t end)
{
    if (end - first > MAX_LISTED)
        return diag_fail(call->diag,
                         RH_ERROR_LIMIT,
                         "%" PRIu64 " entities match, and one answer lists at most %d; use `page`",
                         matches.total,
                         MAX_LISTED);
    uint64_t bytes = 0;
    for (uint64_t number = first; number < end; number++) {
        uint32_t row;
        bytes += matches_seek(&matches, number, &row)->row_size;
    }
    if (bytes <= MAX_LISTED_BYTES || end - first == 1)
        return true;
    return diag_fail(call->diag,
                     RH_ERROR_LIMIT,
                     "the values take %" PRIu64 " bytes, and one answer lists at most %d; "
                     "ask `page` for fewer",
                     bytes,
                     MAX_LISTED_BYTES);
}

static bool list_matches(CommandCall *call,
                         Matches *matches,
                         uint64_t first,
                         uint64_t limit,
                         JsonWriter *writer)
{
    first = first < matches->total ? first : matches->total;
    uint64_t end = limit < matches->total - first ? first + limit : matches->total;
    if (!check_listing(call, *matches, first, end))
        return false;
    json_write_open(writer, '[');
    for (uint64_t number = first; number < end && !writer->text->failed; number++) {
        uint32_t row;
        const Table *table = matches_seek(matches, number, &row);
        write_entity(writer, call->ecs, table_entities(table)[row]);
    }
    json_write_close(writer, ']');
    return true;
}

static bool run_query(CommandCall *call)
{
    Matches matches = {0};
    if (!matches_read(call, 0, call->count, NULL, &matches))
        return false;
    JsonWriter writer = call_writer(call);
    bool done = list_matches(call, &matches, 0, matches.total, &writer);
    query_release(call->ecs, matches.query);
    return done && call_answer_written(call);
}

// Starts an object with the number of matches, up to the value of its other member.
static JsonWriter start_part(CommandCall *call, const Matches *matches, const char *key)
{
    JsonWriter writer = call_writer(call);
    json_write_open(&writer, '{');
    json_write_key(&writer, "total");
    json_write_integer(&writer, (int64_t)matches->total);
    json_write_key(&writer, key);
    return writer;
}

static bool run_page(CommandCall *call)
{
    uint64_t offset;
    uint64_t limit;
    Matches matches = {0};
    if (!call_number(call, 0, "OFFSET", MAX_EXACT_INTEGER, &offset) ||
        !call_number(call, 1, "LIMIT", MAX_LISTED, &limit) ||
        !matches_read(call, 2, call->count, NULL, &matches))
        return false;
    JsonWriter writer = start_part(call, &matches, "entities");
    bool done = list_matches(call, &matches, offset, limit, &writer);
    json_write_close(&writer, '}');
    query_release(call->ecs, matches.query);
    return done && call_answer_written(call);
}

static bool axis_read(const FieldPath *axis, const void *value, double *number)
{
    StoredValue stored = {.layout = axis->component->layout, .bytes = value};
    return value_read_path(stored, axis->path, RH_KIND_FLOAT, sizeof *number, number);
}

static bool read_axis(CommandCall *call, uint32_t at, FieldPath *axis)
{
    if (!call_field_path(call, at, axis))
        return false;
    double number;
    if (axis_read(axis, axis->component->layout->defaults, &number))
        return true;
    return diag_fail(call->diag,
                     RH_ERROR_BAD_VALUE,
                     "%s has no numeric field '%s'",
                     axis->component->key,
                     axis->path);
}

// A float is spelt as one, as `get` does. That is also many times quicker than a double's digits.
static void write_coordinate(JsonWriter *writer, const FieldPath *axis, double number)
{
    Field field;
    bool is_float = layout_find_path(axis->component->layout, axis->path, &field) &&
                    field.type->kind == RH_KIND_FLOAT && field.type->size == sizeof(float);
    json_write_real(writer, number, is_float);
}

// A point that is not finite has no place on a map, and is left out.
static void
write_point(JsonWriter *writer, const FieldPath axes[2], const Table *table, uint32_t row)
{
    double place[2];
    for (int i = 0; i < 2; i++) {
        const void *value = column_at(table_column(table, axes[i].component->id), row);
        if (!axis_read(&axes[i], value, &place[i]) || !isfinite(place[i]))
            return;
    }
    json_write_open(writer, '{');
    json_write_key(writer, "entity");
    handle_write_json(writer, table_entities(table)[row]);
    json_write_key(writer, "x");
    write_coordinate(writer, &axes[0], place[0]);
    json_write_key(writer, "y");
    write_coordinate(writer, &axes[1], place[1]);
    json_write_close(writer, '}');
}

// One from each of `count` equal shares of the matches. The same place in each would draw a grid as
// stripes, so the place is a hash, which also keeps the choice still from one call to the next.
static uint64_t sampled_number(uint64_t share, uint64_t count, uint64_t total)
{
    uint64_t first = share * total / count;
    uint64_t size = (share + 1) * total / count - first;
    return first + ((XXH3_64bits(&share, sizeof share) >> 32) * size >> 32);
}

static bool run_sample(CommandCall *call)
{
    uint64_t limit;
    FieldPath axes[2];
    Matches matches = {0};
    if (!call_number(call, 0, "LIMIT", MAX_LISTED, &limit) || !read_axis(call, 1, &axes[0]) ||
        !read_axis(call, 2, &axes[1]) || !matches_read(call, 3, call->count, axes, &matches))
        return false;
    uint64_t count = limit < matches.total ? limit : matches.total;
    JsonWriter writer = start_part(call, &matches, "points");
    json_write_open(&writer, '[');
    for (uint64_t i = 0; i < count; i++) {
        uint32_t row;
        const Table *table = matches_seek(&matches, sampled_number(i, count, matches.total), &row);
        write_point(&writer, axes, table, row);
    }
    json_write_close(&writer, ']');
    json_write_close(&writer, '}');
    query_release(call->ecs, matches.query);
    return call_answer_written(call);
}

static void render_entities(const json_t *result, Text *text)
{
    grid_add(result, text, "entity", "name", "components");
}

static void render_page(const json_t *result, Text *text)
{
    const json_t *entities = json_object_get(result, "entities");
    render_entities(entities, text);
    text_format(text, "%zu", json_array_size(entities));
    render_pattern(" of {total}\n", result, text);
}

static void render_sample(const json_t *result, Text *text)
{
    const json_t *points = json_object_get(result, "points");
    grid_add(points, text, "entity", "x", "y");
    text_format(text, "%zu", json_array_size(points));
    render_pattern(" of {total}\n", result, text);
}

// clang-format off
const Builtin query_commands[] = {
    {"count", "[QUERY]", 0, MANY, run_count, .help = "count the matches of a:x !a:y (b:p | b:q) where a:x.field > 3"},
    {"query", "[QUERY]", 0, MANY, run_query, .render = render_entities,
     .help = "show the matches with their values"},
    {"page", "OFFSET LIMIT [QUERY]", 2, MANY, run_page, .render = render_page,
     .help = "show some of the matches"},
    {"sample", "LIMIT KEY.FIELD KEY.FIELD [QUERY]", 3, MANY, run_sample, .render = render_sample,
     .help = "show two numbers from a fair sample of the matches"},
    {0},
};
// clang-format on
