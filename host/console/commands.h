// The table of commands. Each runs with a number of arguments that its row allows, and gives false
// after setting call->diag. One that succeeds without an answer answers null.
#ifndef CONSOLE_COMMANDS_H
#define CONSOLE_COMMANDS_H

#include "console/call.h"

enum {
    MAX_COMMAND_DEPTH = 16 // Of `in` and `expect` around a command.
};

typedef bool CommandRun(CommandCall *call);

typedef struct Builtin {
    const char *name;
    const char *arguments; // As the usage spells them. Completion goes by these words.
    uint32_t least;
    uint32_t most;
    CommandRun *run;
    bool is_transaction; // Whatever it did to the worlds is undone if it fails.
    const char *help;
} Builtin;

extern const Builtin builtins[];
extern const size_t builtin_count;

const Builtin *builtin_find(const char *name);

// Runs the command that starts at the call's argument `first`, for call->request.
bool commands_run(const CommandCall *call, uint32_t first);

// clock_commands.c
CommandRun run_tick, run_pause, run_resume, run_quit, run_status;
// entity_commands.c
CommandRun run_spawn, run_get, run_set, run_remove, run_destroy, run_move, run_copy;
// query_commands.c
CommandRun run_count, run_query, run_page, run_sample;
// world_commands.c
CommandRun run_in, run_worlds, run_make_world, run_destroy_world, run_hash;
// file_commands.c
CommandRun run_save, run_scene, run_dump;
// plugin_set_commands.c
CommandRun run_plugins, run_load, run_unload, run_rollback, run_history, run_declarations;
// stats.c
CommandRun run_stats, run_components;
// expect.c, complete.c
CommandRun run_expect, run_complete;

// How many entities match the query that the arguments from `first` to before `end` spell.
bool count_matches(CommandCall *call, uint32_t first, uint32_t end, uint64_t *count);

#endif
