// Commands are taken in runs that do the same to different entities of one table, so that what is
// the same is looked up once, and a run that empties a table can hand its columns over. However a
// run is applied, the rows end in the order that applying its commands one by one would give.
#include "ecs/flush.h"

#include "ecs/change_tracker.h"
#include "ecs/journal.h"
#include "ecs/queue.h"
#include "ecs/relation.h"
#include "ecs/rows.h"

#include <sys/param.h>

// Rows are moved in blocks of so many, a column at a time. The cache misses of a column then
// overlap, and its size is looked at once.
enum {
    BLOCK_ROWS = 128
};

typedef struct Run {
    const Command *commands;
    uint32_t count;
    Table *to;
    bool is_whole; // It moves every row of one table, in order, and may do so together.
} Run;

static void restore_slots(Ecs *ecs, uint32_t first)
{
    EntitySlot *slots = ecs->index.slots;
    const Command *commands = ecs->queue.commands.items;
    for (uint32_t i = first, end = ecs->queue.commands.count; i < end; i++) {
        const Command *command = &commands[i];
        if (command->action & ACTION_FIRST) {
            slots[command->slot_number].table &= ~SLOT_QUEUED;
            slots[command->slot_number].row = command->previous;
        }
    }
}

ALWAYS_INLINE void
unpack_values(const Command *spawns, size_t count, size_t offset, unsigned char *to, size_t size)
{
    for (size_t k = 0; k < count; k++)
        memcpy(to + k * size, (const unsigned char *)spawns[k].value + offset, size);
}

// Each apply function gives the number of commands that it applied.

static uint32_t apply_spawns_in_place(Ecs *ecs, Run run)
{
    for (uint32_t i = 0; i < run.count; i++) {
        NewRows new_rows;
        if (!rows_open(ecs, run.to, run.commands[i].rows.count, &new_rows))
            return i;
        run.to->spawning -= new_rows.count;
        rows_close(ecs, &new_rows, command_subject(run.commands));
    }
    return run.count;
}

static uint32_t apply_spawns(Ecs *ecs, Run run)
{
    Table *table = run.to;
    NewRows new_rows;
    if (!rows_open(ecs, table, run.count, &new_rows))
        return 0;
    uint32_t first = table->count;
    EntitySlot *slots = ecs->index.slots;
    rh_entity *entities = table_entities(table);
    for (uint32_t done = 0; done < run.count; done += BLOCK_ROWS, first += BLOCK_ROWS) {
        const Command *commands = run.commands + done;
        uint32_t count = MIN(run.count - done, BLOCK_ROWS);
        for (uint32_t k = 0; k < count; k++) {
            EntitySlot *slot = &slots[commands[k].slot_number];
            slot_place(slot, table, first + k);
            entities[first + k] = entity_make(commands[k].slot_number, slot->generation);
        }
        for (uint32_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            unsigned char *to = column_at(column, first);
            BY_SIZE(column->size, unpack_values(commands, count, column->row_offset, to, size));
        }
    }
    rows_close(ecs, &new_rows, command_subject(run.commands));
    return run.count;
}

// `to` is empty and has room, so that both keep theirs.
static void transfer_blocks(Ecs *ecs, Table *from, Table *to)
{
    block_swap(&from->entities, &to->entities);
    for (uint32_t i = 0; i < from->column_count; i++) {
        Column *column = table_column(to, from->columns[i].component->id);
        if (column)
            block_swap(&from->columns[i].block, &column->block);
    }
    to->count = from->count;
    from->count = 0;
    table_refresh(from);
    table_refresh(to);
    rows_reindex(ecs, to, 0);
}

ALWAYS_INLINE void write_added_values(Run run, unsigned char *to, const void *defaults, size_t size)
{
    for (size_t i = 0; i < run.count; i++)
        memcpy(to + i * size, command_added_value(&run.commands[i], defaults), size);
}

ALWAYS_INLINE void shift_block(unsigned char *target,
                               unsigned char *source,
                               const uint32_t *rows,
                               size_t count,
                               size_t last,
                               size_t size)
{
    for (size_t k = 0; k < count; k++)
        shift_value(target,
                    target ? target + k * size : NULL,
                    source + rows[k] * size,
                    source + (last - k) * size,
                    size);
}

// For `rows` that have left the table one after another. They go to the end of `to`, which counts
// them already. Table zero has no columns, and so drops them.
static void shift_columns(const Table *from, const Table *to, const uint32_t *rows, uint32_t count)
{
    size_t last = from->count + count - 1;
    for (uint32_t i = 0; i < from->column_count; i++) {
        const Column *column = table_column(to, from->columns[i].component->id);
        unsigned char *source = from->columns[i].block.data;
        unsigned char *target = column ? column_at(column, to->count - count) : NULL;
        BY_SIZE(from->columns[i].size, shift_block(target, source, rows, count, last, size));
    }
}

// Destroys the entities of the first commands, while they are of this table and have no names.
static uint32_t destroy_block(Ecs *ecs, const Command *commands, uint32_t most, Table *table)
{
    EntitySlot *slots = ecs->index.slots;
    uint32_t rows[BLOCK_ROWS];
    uint32_t count = 0;
    for (; count < MIN(most, BLOCK_ROWS); count++) {
        EntitySlot *slot = &slots[commands[count].slot_number];
        if ((slot->table & ~SLOT_LINKED) != table->id)
            break;
        rows[count] = slot->row;
        rows_close_gap(slots, table, slot->row);
        entity_die(ecs, slot, commands[count].slot_number, DEATH_FINAL);
    }
    shift_columns(table, ecs->tables.items[0], rows, count);
    return count;
}

static uint32_t apply_destroys(Ecs *ecs, Run run)
{
    uint32_t done = 0;
    while (done < run.count) {
        EntitySlot *slot = &ecs->index.slots[run.commands[done].slot_number];
        Table *table = table_of_slot(ecs, slot);
        if (rows_are_plain(ecs, table) && !(slot->table & SLOT_NAMED))
            done += destroy_block(ecs, run.commands + done, run.count - done, table);
        else if (rows_destroy_carefully(ecs, slot, table, command_subject(run.commands)))
            done++;
        else
            break;
    }
    return done;
}

static void move_in_blocks(Ecs *ecs, Run run, Table *from)
{
    EntitySlot *slots = ecs->index.slots;
    Table *to = run.to;
    for (uint32_t done = 0; done < run.count; done += BLOCK_ROWS) {
        uint32_t count = MIN(run.count - done, BLOCK_ROWS);
        size_t first = to->count;
        uint32_t rows[BLOCK_ROWS];
        for (uint32_t k = 0; k < count; k++) {
            uint32_t at = run.commands[done + k].slot_number;
            rows[k] = slots[at].row;
            table_entities(to)[first + k] = entity_make(at, slots[at].generation);
            rows_close_gap(slots, from, rows[k]);
            slot_place(&slots[at], to, (uint32_t)first + k);
        }
        to->count += count;
        shift_columns(from, to, rows, count);
    }
}

static Table *source_of(const Ecs *ecs, const Run *run)
{
    return ecs->tables.items[ecs->index.slots[run->commands->slot_number].table & SLOT_TABLE];
}

static bool may_move_together(const Ecs *ecs, const Run *run)
{
    enum {
        WORTH_MOVING_TOGETHER = 8
    };
    return run->count >= WORTH_MOVING_TOGETHER && !ecs->recording && !ecs->checked &&
           !run->to->watchers && !source_of(ecs, run)->watchers;
}

static uint32_t move_together(Ecs *ecs, Run run, Table *from, const Component *component)
{
    Table *to = run.to;
    Change change = {.verb = "adding or removing", .component = component};
    table_touch(ecs, from, change);
    table_touch(ecs, to, change);
    if (!table_reserve(ecs, to, run.count))
        return 0;
    uint32_t first = to->count;
    if (!run.is_whole)
        move_in_blocks(ecs, run, from);
    else if (first)
        rows_append_all(ecs, from, to);
    else
        transfer_blocks(ecs, from, to);
    const Column *added = table_column(to, component->id);
    if (added)
        BY_SIZE(
            added->size,
            write_added_values(run, column_at(added, first), component->layout->defaults, size));
    return run.count;
}

// The commands of a run share their destination and their component, and so their source.
static uint32_t apply_moves(Ecs *ecs, Run run)
{
    Component *component = ecs->components.items[command_subject(run.commands)];
    Table *from = source_of(ecs, &run);
    if (may_move_together(ecs, &run))
        return move_together(ecs, run, from, component);
    bool adding = command_operation(run.commands) == OPERATION_ADD;
    const void *defaults = adding ? component->layout->defaults : NULL;
    for (uint32_t i = 0; i < run.count; i++) {
        const Command *command = &run.commands[i];
        EntitySlot *slot = &ecs->index.slots[command->slot_number];
        if (!rows_move(ecs, slot, from, run.to, component, command_added_value(command, defaults)))
            return i;
    }
    return run.count;
}

// `undisturbed` says that no row has been taken out of the middle of a table in this flush, so that
// first commands still hold their entities' rows.
static Run run_at(const Ecs *ecs, uint32_t start, bool undisturbed)
{
    const Command *commands = &ecs->queue.commands.items[start];
    uint32_t most = ecs->queue.commands.count - start;
    uint32_t out_of_order = 0;
    Run run = {commands, .to = ecs->tables.items[commands->table]};
    for (; run.count < most && commands[run.count].table == commands->table &&
           commands[run.count].action == commands->action;
         run.count++)
        out_of_order |= commands[run.count].previous ^ run.count;
    run.is_whole = undisturbed && !out_of_order && commands->action & ACTION_FIRST &&
                   command_operation(commands) >= OPERATION_ADD &&
                   run.count == source_of(ecs, &run)->count && may_move_together(ecs, &run);
    return run;
}

static uint32_t apply_run(Ecs *ecs, Run run)
{
    switch (command_operation(run.commands)) {
    case OPERATION_SPAWN_IN_PLACE:
        return apply_spawns_in_place(ecs, run);
    case OPERATION_SPAWN:
        return apply_spawns(ecs, run);
    case OPERATION_DESTROY:
        return apply_destroys(ecs, run);
    default:
        return apply_moves(ecs, run);
    }
}

// Ends the handles of the spawns that will not happen.
static void abandon(Ecs *ecs, uint32_t first)
{
    for (uint32_t i = first; i < ecs->queue.commands.count; i++) {
        const Command *command = &ecs->queue.commands.items[i];
        if (command_operation(command) > OPERATION_SPAWN)
            continue;
        Table *table = ecs->tables.items[command->table];
        table->spawning = 0;
        for (uint32_t k = 0; k < command_entity_count(command); k++) {
            uint32_t at = command_slot_number(ecs, command, k);
            if (!ecs->recording)
                entity_end_attachments(ecs, table->world, entity_index_handle(&ecs->index, at));
            entity_undo_spawn(ecs, at);
        }
    }
}

// A spawn that is at once given a component, as by rh_relate, can go straight to its last table.
// Gives how many commands from `first` were such pairs, and have been applied.
static uint32_t apply_spawn_pairs(Ecs *ecs, uint32_t first)
{
    const Command *start = &ecs->queue.commands.items[first];
    const Command *end = &ecs->queue.commands.items[ecs->queue.commands.count];
    const Command *spawn = start;
    for (; end - spawn >= 2 && command_operation(spawn) == OPERATION_SPAWN; spawn += 2) {
        const Command *add = spawn + 1;
        const Table *from = ecs->tables.items[spawn->table];
        Table *to = ecs->tables.items[add->table];
        if (add->slot_number != spawn->slot_number || command_operation(add) != OPERATION_ADD ||
            !rows_are_plain(ecs, from) || !rows_are_plain(ecs, to) || to->count == to->capacity)
            break;
        uint32_t row = to->count++;
        slot_place(&ecs->index.slots[spawn->slot_number], to, row);
        table_entities(to)[row] = entity_index_handle(&ecs->index, spawn->slot_number);
        const Column *source = from->columns;
        for (const Column *column = to->columns; column < to->columns + to->column_count;
             column++) {
            const Component *component = column->component;
            const void *value = component->id == command_subject(add)
                                    ? command_added_value(add, component->layout->defaults)
                                    : (const unsigned char *)spawn->value + (source++)->row_offset;
            copy_value(column_at(column, row), value, column->size);
        }
    }
    return (uint32_t)(spawn - start);
}

// Spawns and whole tables have their slots written anyway, so the slots are restored only when a
// run of another kind is met.
static bool apply_commands(Ecs *ecs, bool restored)
{
    bool undisturbed = true;
    for (uint32_t done = 0; done < ecs->queue.commands.count;) {
        done += apply_spawn_pairs(ecs, done);
        if (done == ecs->queue.commands.count)
            break;
        Run run = run_at(ecs, done, undisturbed);
        undisturbed &= run.is_whole || command_operation(run.commands) <= OPERATION_SPAWN;
        if (!undisturbed && !restored) {
            restore_slots(ecs, done);
            restored = true;
        }
        uint32_t applied = apply_run(ecs, run);
        done += applied;
        if (applied < run.count) {
            if (!restored)
                restore_slots(ecs, done);
            abandon(ecs, done);
            return false;
        }
    }
    return true;
}

bool ecs_flush(Ecs *ecs)
{
    Queue *queue = &ecs->queue;
    journal_close(ecs);
    bool restores = ecs->tracker.rows.count != 0;
    if (restores)
        restore_slots(ecs, 0);
    bool noted = change_tracker_collect(ecs);
    bool applied = apply_commands(ecs, restores);
    if (queue->commands.count > queue->peak)
        queue->peak = queue->commands.count;
    queue->commands.count = 0;
    queue->listed = 0;
    queue->in_place = 0;
    queue->value_bytes = 0;
    queue->stamp = 0;
    queue->epoch++;
    arena_reset(&queue->values);
    if (ecs->checked)
        checked_end_queued_values(ecs);
    if (UNLIKELY(!applied))
        relations_repair(ecs);
    return noted && applied;
}

EcsMark ecs_begin_batch(Ecs *ecs)
{
    ecs_defer(ecs);
    return ecs_begin(ecs);
}

bool ecs_end_batch(Ecs *ecs, EcsMark mark, bool queued)
{
    ecs_end_defer(ecs);
    if (!queued || (!ecs->deferring && !ecs_flush(ecs))) {
        ecs_undo(ecs, mark);
        return false;
    }
    ecs_commit(ecs);
    return true;
}
