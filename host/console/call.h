// One command as it runs: its arguments, read by what they mean, and its answer.
// A function here that gives false or NULL has set call->diag.
#ifndef CONSOLE_CALL_H
#define CONSOLE_CALL_H

#include "console/console.h"
#include "types/value_json.h"
#include "json/build.h"

// A command that answers later keeps a struct that starts with this one.
typedef struct Pending {
    // True once it has given the request its result or its failure.
    bool (*poll)(struct Pending *pending, Request *request);
    // Frees it, done or not.
    void (*free)(struct Pending *pending, Console *console);
    bool eager; // See request_is_eager.
} Pending;

typedef struct CommandCall {
    Request *request;
    Diag *diag; // The request's.
    Console *console;
    Ecs *ecs;
    World *world;
    const char *folder;
    const char *line;
    const Word *words; // The command's arguments.
    uint32_t count;
    uint32_t depth; // Of commands within commands.
    Arena *arena;   // Lasts until the command returns.
} CommandCall;

// Takes the result. NULL means that there was no memory for it.
bool call_answer(CommandCall *call, json_t *result);
bool request_answer(Request *request, json_t *result);
// For a result that may be large: write it with this writer, and then return call_answer_written.
JsonWriter call_writer(CommandCall *call);
bool call_answer_written(CommandCall *call);
// Answers later. `pending` comes from malloc.
bool call_defer(CommandCall *call, Pending *pending);

// Reports the failure that an Ecs function has left in Ecs.error: "cannot ACTION: why".
bool call_ecs_failure(CommandCall *call, const char *action);

// These read argument number `at`. `what` is its name in the usage.
bool call_number(CommandCall *call, uint32_t at, const char *what, uint64_t most, uint64_t *number);
bool call_entity(CommandCall *call, uint32_t at, rh_entity *entity);
World *call_world(CommandCall *call, uint32_t at);
// A new reference.
json_t *call_json(CommandCall *call, uint32_t at);
// From the client's folder.
const char *call_path(CommandCall *call, uint32_t at);
// The arguments from `first` to before `end` as one text, unquoted, with the spaces between them.
const char *call_text(CommandCall *call, uint32_t first, uint32_t end);

// A string tag that nothing has ever had is no failure: *component is then NULL.
bool call_component(CommandCall *call, const char *key, Component **component);

// Every component that is in use, by key.
Component **call_sorted_components(CommandCall *call, uint32_t *count);

// The arguments from `first` to before `end` as a query whose keys are all known.
bool call_terms(CommandCall *call, uint32_t first, uint32_t end, Terms *terms);

// How JSON becomes a value here: entity fields take any handle and this world's names.
ValueReader call_reader(CommandCall *call);
// A copy of a value of the layout.
void *call_copy_value(CommandCall *call, const Layout *layout, const void *value);
// A copy with the JSON merged onto it.
void *
call_merged_value(CommandCall *call, const Layout *layout, const void *base, const json_t *json);

#endif
