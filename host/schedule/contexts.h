// The memory behind a build's rh_world pointers.
//
// A plugin may keep such a pointer after its world is freed, so the address is never used again.
// The context there stays valid, and leads to Ecs.freed_world, in which every call finds nothing.
// Those stale contexts are all alike, so a chunk that is full of them is replaced by a second
// mapping of the first such chunk, and then takes no memory of its own.
#ifndef SCHEDULE_CONTEXTS_H
#define SCHEDULE_CONTEXTS_H

#include "base/array.h"
#include "base/hints.h"
#include "ecs/forward.h"

struct Context;
struct Module;

typedef struct ContextChunk {
    struct Context *items;
    uint32_t count;
    uint32_t stale;
} ContextChunk;

typedef struct ContextStore {
    ARRAY(ContextChunk) chunks;      // The last one is being filled.
    struct Context *all_stale;       // The items of the first chunk that was full of stale ones.
    ARRAY(struct Context *) aliases; // The other mappings of that one.
} ContextStore;

// For a world that has no context in this module yet. NULL if out of memory.
struct Context *context_create(struct Module *module, World *world);

// Makes the module's context of the world stale, if it has one.
void context_end(struct Module *module, const World *world);

// Points each context at the world of the same name in the schedule's state, or makes it stale. The
// former state must still exist. False if out of memory; some are then stale that need not be.
bool contexts_move(struct Module *module);

// Visits the stale ones too.
void contexts_visit(struct Module *module, void (*visit)(struct Context *context));

// Tells the context what its module's ids mean now.
void context_bind(struct Context *context);

// Frees all but the contexts themselves, which a plugin's thread may still use to post.
void contexts_close(struct Module *module);
void contexts_free(ContextStore *store);

#endif
