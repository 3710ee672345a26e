#include "ecs/notices.h"

#include "ecs/query.h"
#include "ecs/table.h"

bool notices_wanted(const Table *from, const Table *to)
{
    for (uint32_t i = 0; from->watchers && i < from->queries.count; i++)
        if (from->queries.items[i]->leave_watchers && !query_matches(from->queries.items[i], to))
            return true;
    for (uint32_t i = 0; to->watchers && i < to->queries.count; i++)
        if (to->queries.items[i]->enter_watchers && !query_matches(to->queries.items[i], from))
            return true;
    return false;
}

unsigned char *notices_reserve(Ecs *ecs, const Table *packed_as, uint32_t count)
{
    Notices *notices = &ecs->notices;
    unsigned char *rows = NULL;
    if (array_reserve(&notices->list, count))
        rows =
            arena_take(&notices->values, (size_t)count * packed_as->row_size, packed_as->row_align);
    if (!rows)
        ecs->error = RH_ERROR_NO_MEMORY;
    return rows;
}

void notices_add_arrivals(Ecs *ecs,
                          Table *table,
                          uint32_t first,
                          uint32_t count,
                          Notice like,
                          unsigned char *rows)
{
    like.kind = NOTICE_CROSSING;
    like.world = table->world;
    like.from = ecs->tables.items[0];
    like.to = table;
    like.packed_as = table;
    for (uint32_t i = 0; i < count; i++) {
        like.entity = table_entities(table)[first + i];
        like.row = rows + (size_t)i * table->row_size;
        table_pack_row(table, first + i, like.row);
        ecs->notices.list.items[ecs->notices.list.count++] = like;
    }
}

bool notices_replay(Ecs *ecs, World *world, Query *query, const void *observer, rh_cause cause)
{
    uint32_t start = ecs->notices.list.count;
    Notice like = {.kind = NOTICE_REPLAY, .cause = cause, .world = world, .only = observer};
    if (!array_push(&ecs->notices.list, like))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    TableList tables = query_tables(query, world);
    for (uint32_t i = 0; i < tables.count; i++) {
        Table *table = tables.items[i];
        unsigned char *rows = notices_reserve(ecs, table, table->count);
        if (!rows) {
            ecs->notices.list.count = start;
            return false;
        }
        notices_add_arrivals(ecs, table, 0, table->count, like, rows);
    }
    return true;
}

bool notices_announce(Ecs *ecs, rh_entity entity, rh_cause cause)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, entity);
    Table *table = ecs->tables.items[slot->table & SLOT_TABLE];
    if (!notices_wanted(ecs->tables.items[0], table))
        return true;
    unsigned char *packed = notices_reserve(ecs, table, 1);
    if (packed)
        notices_add_arrivals(ecs, table, slot->row, 1, (Notice){.cause = cause}, packed);
    return packed != NULL;
}

void notices_take(Ecs *ecs, Notices *taken)
{
    Notices spare = *taken;
    *taken = ecs->notices;
    ecs->notices = spare;
}

void notices_clear(Notices *notices)
{
    if (notices->list.count > notices->peak)
        notices->peak = notices->list.count;
    notices->list.count = 0;
    arena_reset(&notices->values);
}

void notices_trim(Notices *notices)
{
    enum {
        SMALL_LIST = 4096
    };
    if (notices->list.capacity > SMALL_LIST && notices->peak < notices->list.capacity / 8)
        array_free(&notices->list);
    notices->peak = 0;
    arena_trim(&notices->values);
}

void notices_free(Notices *notices)
{
    array_free(&notices->list);
    arena_free(&notices->values);
}
