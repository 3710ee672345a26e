// This program's own plugin, `program`, which the tests of embedding attach.
#ifndef TESTS_RUNTIME_PROGRAM_H
#define TESTS_RUNTIME_PROGRAM_H

#include "support/host.h"

#include <rehull/plugin.h>

// How often its systems have run, and its unload hook.
RH_COMPONENT(Tally, "program:tally", (int, ticks), (int, draws), (int, unloads), (float, dt));
RH_SERVICE(Doubling, "program:double", (int, number));

// Unless NULL, its tick system and its unload hook call this.
extern void (*program_intrude)(void);

rh_world *program_attach(rh_host *host);
const Tally *program_tally(rh_world *world);

#endif
