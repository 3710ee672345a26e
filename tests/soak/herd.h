// What the herd plugin and the model of it agree on.
#ifndef SOAK_HERD_H
#define SOAK_HERD_H

#include <stdint.h>
#include <stdio.h>

// A build's shape is a choice of these. Each changes one component's layout.
enum {
    SHAPE_CURLY = 1, // herd:fleece has `curls`. A change drops it.
    // herd:diet has `water` and a wider `hay`, and the items of herd:story's list are wider. A
    // change migrates both.
    SHAPE_THIRSTY = 2,
    SHAPE_COUNT = 4,
};

enum {
    DEFAULT_CURLS = 3,
    DEFAULT_WATER = 7,
};

typedef enum Flaw {
    FLAW_NONE = 'n',
    FLAW_CONSTRUCTOR = 'c', // It crashes in dlopen.
    FLAW_HOOK = 'h',        // Its load hook ruins the herd, and crashes.
    FLAW_REFUSAL = 'r',     // Its load hook ruins the herd, and returns false.
    FLAW_SYSTEM = 's',      // A system queues the herd's end, and crashes.
} Flaw;

// One compiled file becomes any number of builds by a change to this part of it.
typedef struct Label {
    char mark[15];
    char flaw;
    uint64_t number;
} Label;

#define LABEL_MARK "herd's label:"

// One animal, whatever the shape. What it lacks is zero.
typedef struct Animal {
    uint64_t handle;
    uint32_t brand;
    uint32_t has_fleece;
    uint32_t weight;
    uint32_t curls;
    uint32_t hay;
    uint32_t water;
    uint64_t story;  // A digest of a text and a list.
    uint64_t leader; // The target of herd:follows.
    uint64_t litter; // Its tree: a digest, times CALF_DIGITS, plus how many calves it has.
} Animal;

enum {
    CALF_DIGITS = 256
};

static inline uint64_t stir(uint64_t state, uint64_t value)
{
    uint64_t mixed = (state ^ value) * 0x9e3779b97f4a7c15u + 1;
    return mixed ^ mixed >> 29;
}

// The sum of these is the herd's tally.
static inline uint64_t animal_digest(const Animal *animal)
{
    uint64_t digest =
        stir(stir(0, animal->handle), (uint64_t)animal->brand << 1 | animal->has_fleece);
    digest = stir(digest, (uint64_t)animal->weight << 32 | animal->curls);
    digest = stir(stir(stir(digest, animal->story), animal->leader), animal->litter);
    return stir(digest, (uint64_t)animal->hay << 32 | animal->water);
}

// Stir each item of the trail into it.
static inline uint64_t story_start(const char *name)
{
    uint64_t digest = 0;
    while (*name)
        digest = stir(digest, (unsigned char)*name++);
    return digest;
}

// Adds a calf to a litter. They are added depth first, oldest first.
static inline uint64_t litter_add(uint64_t litter, uint32_t depth, uint32_t mark)
{
    return stir(stir(litter, depth), mark) * CALF_DIGITS + (litter + 1) % CALF_DIGITS;
}

// What grooming gives an animal beside plain values. Item I of its trail is `first` + I. Calf I has
// the mark `first` + I, and is the animal's own if I is even, or else that of the calf before it.
typedef struct Gifts {
    char name[40];
    uint32_t first;
    uint32_t steps;
    uint32_t calves;
} Gifts;

static inline uint64_t groom_dice(uint64_t handle, uint32_t salt)
{
    return stir(stir(0, salt), handle);
}

static inline Gifts gifts_for(uint64_t handle, uint32_t salt)
{
    uint64_t dice = stir(groom_dice(handle, salt), 1);
    Gifts gifts = {.first = dice >> 8 & 0x7fff,
                   .steps = dice >> 24 & 7,
                   .calves = dice % 16 ? 0 : 1 + (dice >> 32) % 5};
    snprintf(gifts.name, sizeof gifts.name, "%0*u", (int)(dice >> 40 & 31), gifts.first);
    return gifts;
}

// What `herd:groom SALT` makes of an animal. One in four is left without a fleece.
static inline Animal animal_groomed(Animal animal, uint32_t salt, unsigned shape)
{
    uint64_t dice = groom_dice(animal.handle, salt);
    Gifts gifts = gifts_for(animal.handle, salt);
    animal.story = story_start(gifts.name);
    for (uint32_t i = 0; i < gifts.steps; i++)
        animal.story = stir(animal.story, gifts.first + i);
    animal.litter = 0;
    for (uint32_t i = 0; i < gifts.calves; i++)
        animal.litter = litter_add(animal.litter, i % 2, gifts.first + i);
    animal.has_fleece = dice % 4 != 0;
    animal.weight = animal.has_fleece ? dice >> 8 & 0xffff : 0;
    animal.curls = animal.has_fleece && shape & SHAPE_CURLY ? dice >> 24 & 0xff : 0;
    animal.hay = dice >> 32 & 0xffff;
    animal.water = shape & SHAPE_THIRSTY ? dice >> 48 : 0;
    return animal;
}

#endif
