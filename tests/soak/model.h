// What the herd must be, by the rules of docs/layouts.md and docs/time.md, in a plain array.
#ifndef SOAK_MODEL_H
#define SOAK_MODEL_H

#include "soak/herd.h"
#include "support/live.h"

typedef struct Moment {
    Animal *animals; // By brand. An animal that was replaced by its copy has another handle.
    unsigned shape;
    uint64_t build;  // Its Label.number.
    uint32_t knocks; // Of all clients.
} Moment;

typedef struct Model {
    uint32_t count;
    Moment now;
    Moment before; // The last reload.
    Moment marked;
} Model;

// Has the host breed a herd.
Model model_breed(Live *host, uint32_t count);
void model_free(Model *model);

void model_reload(Model *model, uint64_t build, unsigned shape);
void model_roll_back(Model *model);
// The world and the build are as before the last reload.
void model_undo_load(Model *model);
void model_mark(Model *model);
// The world is as it was marked, under the present build.
void model_rewind(Model *model);

// These change the host, through its console, and the model alike.
void model_groom(Model *model, Live *host, uint32_t salt);
void model_meddle(Model *model, Live *host, uint64_t *seed);

// Compares the running build, and a digest of every animal.
void model_check(const Model *model, Live *host, const char *occasion);
// Compares every field as the console lists it, which takes none of the plugin's code.
void model_check_listing(const Model *model, Live *host);

#endif
