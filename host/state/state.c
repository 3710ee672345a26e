#include "state/state.h"

State *state_create(bool checked)
{
    State *state = calloc(1, sizeof *state);
    if (!state || ecs_init(&state->ecs, checked))
        return state;
    state_destroy(state);
    return NULL;
}

void state_destroy(State *state)
{
    if (!state)
        return;
    strings_free(&state->switched_off);
    timers_free(&state->timers);
    known_plugins_free(&state->known_plugins);
    ecs_free(&state->ecs);
    free(state);
}
