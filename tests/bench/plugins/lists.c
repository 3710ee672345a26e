// rehull's side of the rows about lists. Each tick, a system does the pass that was last chosen.
#include "../lists.h"

#include <inttypes.h>
#include <rehull/plugin.h>

RH_PLUGIN("lists", "1.0.0");
RH_LIST(Items, uint32_t);
RH_COMPONENT(Bag, "lists:bag", (Items, items));
RH_COMPONENT(Label, "lists:label", (rh_text, name));
RH_STRUCT(Number, (uint32_t, number));

static ListPass pass;
static uint64_t total;

static void build(rh_world *world, Bag *bags, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        bags[i] = (Bag){0};
        for (uint32_t item = 0; item < LIST_ITEMS; item++)
            rh_push(world, &bags[i].items, item);
    }
}

static uint64_t add_up(rh_world *world, const Bag *bags, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *items = rh_items(world, bags[i].items);
        const uint32_t length = rh_length(world, bags[i].items);
        for (uint32_t j = 0; j < length; j++)
            sum += items[j];
    }
    return sum;
}

static void work(rh_batch *batch)
{
    rh_world *world = batch->world;
    const uint32_t count = batch->count;
    Bag *bags = rh_write(batch, Bag);
    if (pass == LISTS_BUILD || pass == LISTS_RENAME)
        build(world, bags, count);
    if (pass == LISTS_READ)
        total = add_up(world, bags, count);
    for (uint32_t i = 0; pass == LISTS_APPEND && i < count; i++)
        rh_push(world, &bags[i].items, 1);
    for (uint32_t i = 0; pass == LISTS_CHANGE && i < count; i++)
        rh_items_mut(world, &bags[i].items)[i % LIST_ITEMS]++;
    Label *labels = rh_write(batch, Label);
    for (uint32_t i = 0; pass == LISTS_RENAME && i < count; i++)
        labels[i].name = rh_text_format(world, "villager %u", i);
}
RH_SYSTEM(work, RH_PHASE_TICK, RH_WRITE(Bag), RH_WRITE(Label));

static bool spawn(rh_world *world, const Number *count)
{
    return rh_spawn_many(world, count->number, NULL, (Bag), (Label));
}
RH_COMMAND(spawn, "spawn", "Makes that many entities.", Number);

static bool choose(rh_world *world, const Number *chosen)
{
    (void)world;
    pass = chosen->number;
    return true;
}
RH_COMMAND(choose, "pass", "Chooses the ListPass.", Number);

static bool check(rh_world *world, const Number *expected)
{
    return rh_reply(world, "the total is %" PRIu64, total) && total == expected->number;
}
RH_COMMAND(check, "check", "Fails unless the last reading gave that total.", Number);
