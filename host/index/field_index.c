#include "index/field_index.h"

#include "ecs/checked.h"
#include "ecs/query.h"
#include "types/number.h"

#include <fenv.h>
#include <math.h>
#include <sys/param.h>

typedef struct RowCopy {
    rh_entity entity; // Zero while the row waits to be added to the map.
    IndexKey key;
} RowCopy;

typedef struct TableCopy {
    uint32_t table_id;
    uint64_t stamp; // Zero until the table has been copied.
    uint64_t writes;
    bool may_be_lent;
    ARRAY(RowCopy) rows;    // Of an index by value.
    uint32_t first_waiting; // The range of rows that may wait.
    uint32_t end_waiting;
} TableCopy;

// One bringing up to date.
typedef struct Update {
    const FieldIndex *index;
    WorldIndex *world;
    TableList tables;
    IndexTime time;
    Text string;
} Update;

// ---- Reading fields ----

ALWAYS_INLINE double read_real(const IndexedField *field, const void *value)
{
    if (field->type->kind != RH_KIND_FLOAT)
        return (double)integer_load(field->type, value);
    float narrow;
    double wide;
    if (field->size == sizeof wide)
        return *(double *)memcpy(&wide, value, sizeof wide);
    return *(float *)memcpy(&narrow, value, sizeof narrow);
}

ALWAYS_INLINE IndexKey read_number_key(const IndexedField *field, const void *value)
{
    IndexKey key = {0};
    if (field->type->kind == RH_KIND_FLOAT) {
        double real = read_real(field, value);
        real = isnan(real) ? NAN : real == 0 ? 0 : real;
        memcpy(&key.number, &real, sizeof real);
    } else if (field->size == sizeof(uint32_t)) {
        memcpy(&key.number, value, sizeof(uint32_t));
    } else if (field->size == sizeof(uint64_t)) {
        memcpy(&key.number, value, sizeof(uint64_t));
    } else {
        key.number = (uint64_t)integer_load(field->type, value);
    }
    return key;
}

IndexKey field_number_key(const IndexedField *field, const void *value)
{
    return read_number_key(field, value);
}

// A string is good until the next is read. If there is no memory for it, update->string has failed.
ALWAYS_INLINE IndexKey read_key(Update *update, const unsigned char *component)
{
    const IndexedField *field = update->index->decl->fields;
    const char *value = (const char *)component + field->offset;
    if (!field->is_string)
        return read_number_key(field, value);
    if (field->type->kind == RH_KIND_TEXT)
        return (IndexKey){.string = heap_chars(&update->index->ecs->heap, handle_load(value))};
    if (memchr(value, '\0', field->size))
        return (IndexKey){.string = value};
    update->string.length = 0;
    text_add_bytes(&update->string, value, field->size);
    return (IndexKey){.string = text_string(&update->string)};
}

void field_index_place(const IndexDecl *decl, const void *value, double at[AXES])
{
    const IndexedField *fields = decl->fields;
    const char *bytes = value;
    at[0] = read_real(&fields[0], bytes + fields[0].offset);
    at[1] = read_real(&fields[1], bytes + fields[1].offset);
    at[2] = decl->field_count == AXES ? read_real(&fields[2], bytes + fields[2].offset) : 0;
}

// ---- What has changed ----

static Column *column_of(const Update *update, uint32_t at)
{
    return table_column(update->tables.items[at], update->index->component->id);
}

static bool may_differ(const Update *update, uint32_t at)
{
    const TableCopy *copy = &update->world->tables.items[at];
    return !copy->stamp || copy->stamp != update->tables.items[at]->stamp ||
           copy->writes != column_of(update, at)->writes ||
           (copy->may_be_lent && update->world->callback != update->time.callback);
}

static bool is_current(const Update *update)
{
    if (update->tables.count != update->world->tables.count)
        return false;
    for (uint32_t i = 0; i < update->tables.count; i++) {
        if (may_differ(update, i))
            return false;
    }
    return true;
}

static void mark_copied(const Update *update, uint32_t at)
{
    TableCopy *copy = &update->world->tables.items[at];
    uint64_t writes = column_of(update, at)->writes;
    bool was_lent = copy->may_be_lent && update->world->callback == update->time.callback;
    bool is_lent = !copy->stamp || copy->writes != writes;
    copy->may_be_lent = (was_lent || is_lent) && !update->time.nothing_is_lent;
    copy->writes = writes;
    copy->stamp = table_stamp(update->index->ecs, update->tables.items[at]);
}

static bool drop_rows(WorldIndex *world, TableCopy *copy, uint32_t kept)
{
    while (copy->rows.count > kept) {
        const RowCopy *row = &copy->rows.items[--copy->rows.count];
        if (!value_map_remove(&world->values, row->key, row->entity))
            return false;
    }
    return true;
}

static bool has_same_tables(const Update *update)
{
    bool same = update->tables.count == update->world->tables.count;
    for (uint32_t i = 0; same && i < update->tables.count; i++)
        same = update->world->tables.items[i].table_id == update->tables.items[i]->id;
    return same;
}

// Gives each table the copy at its own place, and takes out the rows of tables that have gone.
static bool follow_tables(const Update *update)
{
    WorldIndex *world = update->world;
    uint32_t count = update->tables.count;
    TableCopy *copies = calloc(count + 1, sizeof *copies);
    Map places = {0};
    bool done = copies && map_reserve(&places, count);
    for (uint32_t i = 0; done && i < count; i++) {
        copies[i].table_id = update->tables.items[i]->id;
        map_put(&places, copies[i].table_id)->number = i;
    }
    for (uint32_t i = 0; i < world->tables.count; i++) {
        TableCopy *old = &world->tables.items[i];
        const MapEntry *place = done ? map_find(&places, old->table_id) : NULL;
        if (place) {
            copies[place->number] = *old;
        } else {
            done = done && drop_rows(world, old, 0);
            array_free(&old->rows);
        }
    }
    map_free(&places);
    free(world->tables.items);
    world->tables.items = copies;
    world->tables.count = world->tables.capacity = copies ? count : 0;
    return done;
}

// ---- By value ----

ALWAYS_INLINE bool keys_are_equal(bool are_strings, IndexKey a, IndexKey b)
{
    return are_strings ? strcmp(a.string, b.string) == 0 : a.number == b.number;
}

// Takes the rows that differ out of the map, and leaves them waiting with the table's new rows.
static bool remove_changed_rows(Update *update, uint32_t at)
{
    const Table *table = update->tables.items[at];
    const Column *column = column_of(update, at);
    TableCopy *copy = &update->world->tables.items[at];
    ValueMap *values = &update->world->values;
    if (!drop_rows(update->world, copy, table->count))
        return false;
    uint32_t old_count = copy->rows.count;
    copy->first_waiting = old_count;
    copy->end_waiting = 0;
    for (uint32_t i = 0; i < old_count; i++) {
        RowCopy *row = &copy->rows.items[i];
        IndexKey key = read_key(update, column_at(column, i));
        if (LIKELY(row->entity == table_entities(table)[i] &&
                   keys_are_equal(values->has_strings, row->key, key)))
            continue;
        if (!value_map_remove(values, row->key, row->entity))
            return false;
        row->entity = 0;
        copy->first_waiting = MIN(copy->first_waiting, i);
        copy->end_waiting = i + 1;
    }
    if (!array_reserve(&copy->rows, table->count - old_count))
        return false;
    for (; copy->rows.count < table->count; copy->end_waiting = copy->rows.count)
        copy->rows.items[copy->rows.count++].entity = 0;
    return true;
}

static bool add_waiting_rows(Update *update, uint32_t at)
{
    const Column *column = column_of(update, at);
    TableCopy *copy = &update->world->tables.items[at];
    for (uint32_t i = copy->first_waiting; i < copy->end_waiting; i++) {
        RowCopy *row = &copy->rows.items[i];
        if (row->entity)
            continue;
        row->entity = table_entities(update->tables.items[at])[i];
        row->key = read_key(update, column_at(column, i));
        if (!value_map_add(&update->world->values, &row->key, row->entity))
            return false;
    }
    copy->end_waiting = 0;
    return true;
}

static bool copy_values(Update *update)
{
    bool done = true;
    for (uint32_t i = 0; done && i < update->tables.count; i++)
        done = !may_differ(update, i) || remove_changed_rows(update, i);
    for (uint32_t i = 0; done && i < update->tables.count; i++)
        done = add_waiting_rows(update, i);
    return done && !update->string.failed && value_map_sort(&update->world->values);
}

// ---- By place ----

static PointFormat format_for(const IndexDecl *decl)
{
    for (uint32_t i = 0; i < decl->field_count; i++) {
        if (decl->fields[i].type->kind != RH_KIND_FLOAT || decl->fields[i].size != sizeof(float))
            return THREE_DOUBLES;
    }
    return decl->field_count == AXES ? THREE_FLOATS : TWO_FLOATS;
}

// A point that is not finite is nowhere, and is left out. Gives whether any differs from the point
// that it replaces.
ALWAYS_INLINE bool add_points(PointFormat format,
                              Points *points,
                              const IndexDecl *given,
                              const Table *table,
                              Column column)
{
    const IndexDecl decl = *given; // The compiler need not load a copy again after each store.
    const rh_entity *entities = table_entities(table);
    unsigned char *start = points->block.data;
    size_t count = points->count;
    bool differs = false;
    for (uint32_t row = 0, end = table->count; row < end; row++) {
        double at[AXES] = {0};
        bool is_finite = true;
        for (int axis = 0; axis < format_axes(format); axis++) {
            const unsigned char *field = column_at(&column, row) + decl.fields[axis].offset;
            float narrow;
            if (format != THREE_DOUBLES)
                at[axis] = *(float *)memcpy(&narrow, field, sizeof narrow);
            else if (axis < (int)decl.field_count)
                at[axis] = read_real(&decl.fields[axis], field);
            is_finite &= isfinite(at[axis]);
        }
        if (LIKELY(is_finite))
            differs |= point_write(format, start + count++ * format, entities[row], at);
    }
    points->count = (uint32_t)count;
    return differs;
}

static bool copy_points(const Update *update)
{
    Points *points = &update->world->points;
    const IndexDecl *decl = update->index->decl;
    uint32_t old_count = points->count;
    uint32_t most = 0;
    for (uint32_t i = 0; i < update->tables.count; i++)
        most += update->tables.items[i]->count;
    points->format = format_for(decl);
    if (!points_reserve(points, most))
        return false;
    if (most > old_count)
        memset(points_at(points, old_count), 0, (size_t)(most - old_count) * points->format);
    bool differs = false;
    points->count = 0;
    for (uint32_t i = 0; i < update->tables.count; i++) {
        const Table *table = update->tables.items[i];
        BY_FORMAT(points->format,
                  differs |= add_points(format, points, decl, table, *column_of(update, i)));
    }
    update->world->grid_is_stale |= differs || points->count != old_count;
    return true;
}

// ---- The index ----

bool field_index_init(FieldIndex *index, Ecs *ecs, Component *component, const IndexDecl *decl)
{
    Term term = {.kind = RH_TERM_READ, .key = component->key};
    *index = (FieldIndex){.decl = decl, .ecs = ecs, .component = component};
    index->query = query_acquire(ecs, (Terms){&term, 1}, false);
    return index->query != NULL;
}

static void clear_world(WorldIndex *world)
{
    for (uint32_t i = 0; i < world->tables.count; i++)
        array_free(&world->tables.items[i].rows);
    array_free(&world->tables);
    value_map_free(&world->values);
    points_free(&world->points);
    grid_free(&world->grid);
}

void field_index_free(FieldIndex *index)
{
    for (uint32_t i = 0; i < index->worlds.count; i++) {
        if (index->worlds.items[i])
            clear_world(index->worlds.items[i]);
        free(index->worlds.items[i]);
    }
    array_free(&index->worlds);
    query_release(index->ecs, index->query);
}

// A world that takes the number of a freed one takes its index too. No stamp is ever repeated, so
// all that is in it then counts as changed.
static WorldIndex *index_of_world(FieldIndex *index, const World *world)
{
    while (index->worlds.count <= world->index) {
        if (!array_push(&index->worlds, NULL))
            return NULL;
    }
    WorldIndex **place = &index->worlds.items[world->index];
    if (!*place && (*place = calloc(1, sizeof **place)))
        (*place)->values.has_strings = index->decl->fields[0].is_string;
    return *place;
}

// Runs in the default floating-point mode, whatever the plugin that asks has set.
static bool with_plain_arithmetic(bool (*work)(Update *update), Update *update)
{
    fenv_t mode;
    fegetenv(&mode);
    fesetenv(FE_DFL_ENV);
    bool done = work(update);
    fesetenv(&mode);
    if (!done)
        clear_world(update->world);
    return done;
}

static bool copy_fields(Update *update)
{
    bool done = (has_same_tables(update) || follow_tables(update)) &&
                (update->index->decl->is_spatial ? copy_points(update) : copy_values(update));
    for (uint32_t i = 0; done && i < update->tables.count; i++)
        mark_copied(update, i);
    update->world->callback = update->time.callback;
    text_free(&update->string);
    return done;
}

static bool build_grid(Update *update)
{
    WorldIndex *world = update->world;
    world->grid_is_stale = false;
    return grid_build(&world->grid, &world->points);
}

WorldIndex *field_index_copy(FieldIndex *index, const World *world, IndexTime time)
{
    WorldIndex *copy = index_of_world(index, world);
    if (copy && (!time.system_run || time.system_run != copy->system_run)) {
        Update update = {index, copy, query_tables(index->query, world), .time = time};
        copy->system_run = time.system_run;
        copy->has_failed = !is_current(&update) && !with_plain_arithmetic(copy_fields, &update);
    }
    return copy && !copy->has_failed ? copy : NULL;
}

const WorldIndex *field_index_update(FieldIndex *index, const World *world, IndexTime time)
{
    WorldIndex *copy = field_index_copy(index, world, time);
    if (copy && copy->grid_is_stale)
        copy->has_failed = !with_plain_arithmetic(build_grid, &(Update){.world = copy});
    return copy && !copy->has_failed ? copy : NULL;
}

void field_index_note_writes(const FieldIndex *index, Query *query, const World *world)
{
    if (world->index >= index->worlds.count || !index->worlds.items[world->index])
        return;
    TableList tables = query_tables(query, world);
    for (uint32_t i = 0; i < tables.count; i++) {
        Column *column = table_column(tables.items[i], index->component->id);
        if (column)
            column->writes++;
    }
}
