// The words for a host's end, and for what the next one starts from.
#ifndef SUPERVISOR_REPORT_H
#define SUPERVISOR_REPORT_H

#include "supervisor/child.h"
#include "supervisor/fallback.h"

// "the host (process 12) died of SIGSEGV during a tick, at tick 300"
void report_death(const Child *child, Death death, Text *text);

// A line on the checkpoint and on what is lost, and others on what to do.
void report_resumption(Resumption next, Death death, Text *text);

// Adds "\nLABEL: mana 3f9a2c, spells 77c0de", unless there are none.
void report_builds(const char *label, const CheckpointBuilds *builds, Text *text);

#endif
