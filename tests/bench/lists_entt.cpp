// EnTT's side of the rows about lists: a component that holds a std::vector.
#include "lists.h"

#ifndef ENTT_RELEASE

EnttLists *entt_lists_open(uint32_t)
{
    return nullptr;
}

uint64_t entt_lists_run(EnttLists *, ListPass)
{
    return 0;
}

void entt_lists_close(EnttLists *)
{
}

#else

#include <entt/entity/registry.hpp>

#include <vector>

namespace
{

struct Bag {
    std::vector<uint32_t> items;
};

void build(Bag &bag)
{
    bag = {};
    for (uint32_t item = 0; item < LIST_ITEMS; item++)
        bag.items.push_back(item);
}

} // namespace

struct EnttLists {
    entt::registry registry;
};

EnttLists *entt_lists_open(uint32_t count)
{
    auto *lists = new EnttLists;
    for (uint32_t i = 0; i < count; i++)
        lists->registry.emplace<Bag>(lists->registry.create());
    return lists;
}

uint64_t entt_lists_run(EnttLists *lists, ListPass pass)
{
    auto bags = lists->registry.view<Bag>();
    uint64_t total = 0;
    uint32_t row = 0;
    if (pass == LISTS_BUILD)
        bags.each(build);
    if (pass == LISTS_READ)
        bags.each([&](const Bag &bag) {
            for (const uint32_t item : bag.items)
                total += item;
        });
    if (pass == LISTS_APPEND)
        bags.each([](Bag &bag) { bag.items.push_back(1); });
    if (pass == LISTS_CHANGE)
        bags.each([&](Bag &bag) { bag.items[row++ % LIST_ITEMS]++; });
    return total;
}

void entt_lists_close(EnttLists *lists)
{
    delete lists;
}

#endif
