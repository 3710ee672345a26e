// What each player owns: a list of structs that hold texts. It is on the record, so it outlasts a
// visit.
#include "records.h"

#include <string.h>

RH_OWNER_WRITES(Inventory);
RH_MIGRATE(Inventory);

// The index of the stack of that item, or the number of stacks if there is none.
static uint32_t find_stack(rh_world *world, Stacks stacks, rh_text item)
{
    const Stack *all = rh_items(world, stacks);
    const uint32_t count = rh_length(world, stacks);
    uint32_t at = 0;
    while (at < count && strcmp(rh_chars(world, all[at].item), rh_chars(world, item)) != 0)
        at++;
    return at;
}

// Adds to a stack, or with a negative amount takes from it. False if that leaves too few or too
// many.
static bool change_stack(rh_world *world, Stacks *stacks, rh_text item, int64_t amount)
{
    const uint32_t at = find_stack(world, *stacks, item);
    const bool is_new = at == rh_length(world, *stacks);
    const int64_t count = amount + (is_new ? 0 : rh_items(world, *stacks)[at].count);
    if (count < 0 || count > UINT32_MAX)
        return false;
    if (is_new)
        return count == 0 || rh_push(world, stacks, {item, (uint32_t)count});
    if (count == 0)
        return rh_erase(world, stacks, at, 1);
    Stack *all = rh_items_mut(world, stacks);
    if (all)
        all[at].count = (uint32_t)count;
    return all != NULL;
}

static Inventory *look_up_inventory(rh_world *world, rh_text who)
{
    const Record *record = record_look_up(world, rh_chars(world, who));
    rh_world *holder = holder_of(world);
    return record ? rh_ensure(holder, rh_find(holder, rh_chars(world, record->name)), Inventory)
                  : NULL;
}

RH_STRUCT(Owner, (rh_text, who));
RH_STRUCT(Gift, (rh_text, who), (rh_text, item), (int32_t, count, 1));

static bool give(rh_world *world, const Gift *gift)
{
    Inventory *inventory = look_up_inventory(world, gift->who);
    if (!inventory)
        return false;
    if (change_stack(world, &inventory->stacks, gift->item, gift->count))
        return true;
    rh_reply(world, "that would leave too %s", gift->count < 0 ? "few" : "many");
    return false;
}
RH_COMMAND(give, "give", "Gives a player items. A negative count takes them away.", Gift);

static bool list(rh_world *world, const Owner *owner)
{
    const Inventory *inventory = look_up_inventory(world, owner->who);
    if (!inventory)
        return false;
    const Stack *stacks = rh_items(world, inventory->stacks);
    const uint32_t count = rh_length(world, inventory->stacks);
    for (uint32_t i = 0; i < count; i++)
        rh_reply(world, "%u %s", stacks[i].count, rh_chars(world, stacks[i].item));
    return count || rh_reply(world, "nothing");
}
RH_COMMAND(list, "inventory", "Lists what a player owns.", Owner);
