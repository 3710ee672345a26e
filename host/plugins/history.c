#include "plugins/history.h"

#include <time.h>

// Appends the strings to the block of an event that is being made.
static HistoryStrings add_strings(Text *block, const char *const *strings, uint32_t count)
{
    HistoryStrings added = {(uint32_t)block->length, count};
    for (uint32_t i = 0; i < count; i++)
        text_add_bytes(block, strings[i], strlen(strings[i]) + 1);
    return added;
}

static HistoryComponent add_component(Text *block, const CountedItem *counted)
{
    const PlanItem *item = counted->item;
    HistoryComponent component = {
        .role = item->role,
        .verdict = item->verdict,
        .loses = item->loses,
        .has_old_hash = item->old_layout != NULL,
        .has_new_hash = item->new_layout != NULL,
        .old_hash = item->old_layout ? item->old_layout->hash : 0,
        .new_hash = item->new_layout ? item->new_layout->hash : 0,
        .values = counted->values,
        .restored = counted->restored,
        .overwritten = counted->overwritten,
    };
    component.key = add_strings(block, &item->key, 1).offset;
    component.changes = add_strings(block, item->changes, item->change_count);
    return component;
}

static size_t fixed_size(uint32_t component_count)
{
    return sizeof(HistoryEvent) + component_count * sizeof(HistoryComponent);
}

static void forget(History *history, uint64_t id)
{
    HistoryEvent **place = &history->events[id % HISTORY_LENGTH];
    history->bytes -= *place ? (*place)->size : 0;
    free(*place);
    *place = NULL;
}

static HistoryEvent *keep(History *history, HistoryEvent *event)
{
    forget(history, event->id);
    for (uint64_t i = 1; i < HISTORY_LENGTH && history->bytes + event->size > HISTORY_BYTES; i++)
        forget(history, event->id + i);
    history->bytes += event->size;
    history->count = event->id;
    return history->events[event->id % HISTORY_LENGTH] = event;
}

HistoryEvent *history_add(History *history, const HistoryEntry *entry)
{
    // The block moves as it grows, so each fixed part is stored after its strings are added.
    Text block = {0};
    if (!text_reserve(&block, fixed_size(entry->component_count)))
        return NULL;
    block.length = fixed_size(entry->component_count);
    for (uint32_t i = 0; i < entry->component_count; i++) {
        HistoryComponent component = add_component(&block, &entry->components[i]);
        ((HistoryEvent *)block.bytes)->components[i] = component;
    }
    uint32_t message = add_strings(&block, &entry->message, 1).offset;
    HistoryStrings plugins = add_strings(&block, entry->plugins, entry->plugin_count);
    HistoryStrings files = add_strings(&block, entry->files, entry->file_count);
    HistoryStrings builds = add_strings(&block, entry->builds, entry->build_count);
    if (block.failed) {
        text_free(&block);
        return NULL;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    HistoryEvent *event = (HistoryEvent *)block.bytes;
    *event = (HistoryEvent){
        .size = (uint32_t)block.length,
        .kind = entry->kind,
        .id = history->count + 1,
        .time_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000,
        .tick = entry->tick,
        .message = message,
        .plugins = plugins,
        .files = files,
        .builds = builds,
        .checkpoint = entry->checkpoint,
        .component_count = entry->component_count,
    };
    return keep(history, event);
}

static bool holds_strings(const HistoryEvent *event, HistoryStrings strings)
{
    size_t at = strings.offset;
    for (uint32_t i = 0; i < strings.count && at <= event->size; i++)
        at += strnlen(history_string(event, (uint32_t)at), event->size - at) + 1;
    return at <= event->size;
}

// The process that made the event ran plugins, which may have written over it.
static bool is_whole(const HistoryEvent *event, size_t size)
{
    bool whole = event->size == size && fixed_size(event->component_count) <= size &&
                 (unsigned)event->kind < HISTORY_KINDS && holds_strings(event, event->plugins) &&
                 holds_strings(event, event->files) && holds_strings(event, event->builds) &&
                 holds_strings(event, (HistoryStrings){event->message, 1});
    for (uint32_t i = 0; whole && i < event->component_count; i++) {
        const HistoryComponent *component = &event->components[i];
        whole = holds_strings(event, component->changes) &&
                holds_strings(event, (HistoryStrings){component->key, 1});
    }
    return whole;
}

bool history_add_copy(History *history, const void *bytes, size_t size)
{
    HistoryEvent *event = size >= sizeof *event ? malloc(size) : NULL;
    if (event && is_whole(memcpy(event, bytes, size), size) && event->id > history->count)
        return keep(history, event) != NULL;
    free(event);
    return false;
}

const HistoryEvent *history_next(const History *history, uint64_t after)
{
    uint64_t forgotten = history->count > HISTORY_LENGTH ? history->count - HISTORY_LENGTH : 0;
    for (uint64_t id = after > forgotten ? after : forgotten; id++ < history->count;) {
        const HistoryEvent *event = history->events[id % HISTORY_LENGTH];
        if (event && event->id == id) // Copies may have left a gap.
            return event;
    }
    return NULL;
}

void history_free(History *history)
{
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        free(history->events[i]);
    *history = (History){0};
}

HistoryKind history_failure_kind(rh_error code)
{
    return code == RH_ERROR_REFUSED      ? HISTORY_REFUSED
           : code == RH_ERROR_BAD_PLUGIN ? HISTORY_BAD_PLUGIN
                                         : HISTORY_LOAD_FAILED;
}
