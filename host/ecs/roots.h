// The ECS's part in a collection of texts and lists.
#ifndef ECS_ROOTS_H
#define ECS_ROOTS_H

#include "ecs/ecs.h"
#include "types/collector.h"

// Begins a collection, and keeps what every column refers to. False if none is due, or if queued
// changes, the journal or notices hold values. Pointers to texts and items end either way.
bool ecs_begin_collection(Ecs *ecs, Collector *collector);

#endif
