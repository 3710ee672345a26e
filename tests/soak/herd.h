// What the herd plugin and the model of it agree on.
#ifndef SOAK_HERD_H
#define SOAK_HERD_H

#include <stdint.h>

// A build's shape is a choice of these. Each changes one component's layout.
enum {
    SHAPE_CURLY = 1,   // herd:fleece has `curls`. A change drops it.
    SHAPE_THIRSTY = 2, // herd:diet has `water`, and a wider `hay`. A change migrates it.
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
} Animal;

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
    return stir(digest, (uint64_t)animal->hay << 32 | animal->water);
}

// What `herd:groom SALT` makes of an animal. One in four is left without a fleece.
static inline Animal animal_groomed(Animal animal, uint32_t salt, unsigned shape)
{
    uint64_t dice = stir(stir(0, salt), animal.handle);
    animal.has_fleece = dice % 4 != 0;
    animal.weight = animal.has_fleece ? dice >> 8 & 0xffff : 0;
    animal.curls = animal.has_fleece && shape & SHAPE_CURLY ? dice >> 24 & 0xff : 0;
    animal.hay = dice >> 32 & 0xffff;
    animal.water = shape & SHAPE_THIRSTY ? dice >> 48 : 0;
    return animal;
}

#endif
