// What the soak does to a host, one step at a time. Each changes the model to match.
#ifndef SOAK_STEPS_H
#define SOAK_STEPS_H

#include "soak/clients.h"
#include "soak/model.h"

#define HERD "game/herd.so"

enum {
    SAMPLE_COUNT = 9,
    STEP_KINDS = 15,
};

// The other plugins, each of which is game/NAME.so.
extern const char *const samples[SAMPLE_COUNT];

typedef struct Soak {
    Live *host;
    Model model;
    Clients clients;
    uint64_t seed;
    uint64_t builds;     // Delivered so far. The latest has this number.
    json_int_t event_id; // The last of the host's history that has been accounted for.
} Soak;

void reload_herd(Soak *soak, unsigned shape);
void reload_sample(Soak *soak, const char *name);
// Reloads the herd in another shape.
void step_changed(Soak *soak);

// Takes one at random, and then checks the world against the model.
void take_step(Soak *soak, bool may_end_host);
// How often each kind was taken.
void print_steps(void);

#endif
