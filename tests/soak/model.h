// What the herd must be, by the rules of docs/layouts.md, in a plain array.
#ifndef SOAK_MODEL_H
#define SOAK_MODEL_H

#include "soak/herd.h"
#include "support/live.h"

typedef struct Model {
    Animal *animals;
    uint32_t count;
    unsigned shape;
    uint64_t build; // Its Label.number.

    // As they were before the last reload. A place whose animal is new since has another handle.
    Animal *before;
    unsigned shape_before;
    uint64_t build_before;
} Model;

// Has the host breed a herd.
Model model_breed(Live *host, uint32_t count);
void model_free(Model *model);

void model_reload(Model *model, uint64_t build, unsigned shape);
void model_roll_back(Model *model);

// These change the host, through its console, and the model alike.
void model_groom(Model *model, Live *host, uint32_t salt);
void model_meddle(Model *model, Live *host, uint64_t *seed);

// Compares the running build, and a digest of every animal.
void model_check(const Model *model, Live *host, const char *occasion);
// Compares every field as the console lists it, which takes none of the plugin's code.
void model_check_listing(const Model *model, Live *host);

#endif
