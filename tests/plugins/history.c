// The history's ring, and events as bytes that go from one history to another.
#include "plugins/history_json.h"

#include <criterion/criterion.h>

static const HistoryEvent *add_reload(History *history)
{
    const PlanItem item = {
        .key = "mana:mana",
        .verdict = RH_VERDICT_MIGRATE,
        .old_layout = &(Layout){.hash = 1},
        .changes = (const char *const[]){"+ regen", "- cost"},
        .change_count = 2,
    };
    return history_add(history,
                       &(HistoryEntry){.kind = HISTORY_RELOAD,
                                       .message = "mana: reloaded",
                                       .plugins = (const char *const[]){"mana", "spells"},
                                       .plugin_count = 2,
                                       .components = &(CountedItem){.item = &item, .values = 7},
                                       .component_count = 1});
}

Test(history, a_copy_of_the_latest_events_reads_the_same_and_counts_on)
{
    History history = {0};
    History copy = {0};
    for (int i = 0; i < HISTORY_LENGTH + 10; i++)
        cr_assert(add_reload(&history));
    cr_assert_eq(history_next(&history, 0)->id, 11);
    for (const HistoryEvent *event; (event = history_next(&history, copy.count));)
        cr_assert(history_add_copy(&copy, event, event->size));
    json_t *original = history_to_json(&history, 0);
    json_t *copied = history_to_json(&copy, 0);
    cr_assert(json_array_size(copied) == HISTORY_LENGTH && json_equal(original, copied));
    cr_assert_eq(add_reload(&copy)->id, HISTORY_LENGTH + 11);
    const HistoryEvent *old = history_next(&history, 0);
    cr_assert_not(history_add_copy(&copy, old, old->size));
    json_decref(original);
    json_decref(copied);
    history_free(&history);
    history_free(&copy);
}

Test(history, damaged_bytes_are_refused_or_can_still_be_shown)
{
    History history = {0};
    HistoryEvent *event = (HistoryEvent *)add_reload(&history);
    uint32_t size = event->size;
    int refused = 0;
    for (uint32_t at = 0; at < size; at++) {
        History copy = {0};
        cr_assert_not(history_add_copy(&copy, event, at));
        ((unsigned char *)event)[at] ^= 0x40;
        refused += !history_add_copy(&copy, event, size);
        ((unsigned char *)event)[at] ^= 0x40;
        json_t *shown = history_to_json(&copy, 0);
        cr_assert(shown, "byte %u", at);
        json_decref(shown);
        history_free(&copy);
    }
    cr_assert_gt(refused, 0);
    history_free(&history);
}
