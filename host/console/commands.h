// The built-in commands. Each file of commands ends in a table with a row for each, from which come
// its dispatch, its help, its completion and the way that people see its result. So a new command
// is a function and a row in one file, and a line in docs/console.md.
#ifndef CONSOLE_COMMANDS_H
#define CONSOLE_COMMANDS_H

#include "console/call.h"

enum {
    MAX_COMMAND_DEPTH = 16 // Of `in` and `expect` around a command.
};

#define MANY UINT32_MAX

// How a command that changes what the worlds will do comes into the log of inputs.
typedef enum CommandInput {
    LOG_IF_TRANSACTION, // Its line is logged if it is one.
    LOG_THE_LINE,
    LOG_A_GAP,         // Its line is not enough to repeat it, so it leaves a gap.
    LOG_A_GAP_IF_DONE, // The same, but it spawns nothing, so a failure leaves no trace.
} CommandInput;

typedef struct Builtin {
    const char *name;      // NULL in the row that ends a table.
    const char *arguments; // As the usage spells them. Completion goes by these words.
    uint32_t least;        // Arguments.
    uint32_t most;
    // Gives false after setting call->diag. One that succeeds without an answer answers null.
    bool (*run)(CommandCall *call);
    bool is_transaction; // Whatever it did to the worlds is undone if it fails.
    CommandInput input;
    // How `ctl` shows the result: by a function, by render_pattern, or else by render_plain.
    void (*render)(const json_t *result, Text *text);
    const char *pattern;
    const char *help;
} Builtin;

// In the order of `help`. NULL past the last.
const Builtin *builtin_at(size_t index);
const Builtin *builtin_find(const char *name);

// Runs the command that starts at the call's argument `first`, for call->request.
bool commands_run(const CommandCall *call, uint32_t first);

// How many entities match the query that the arguments from `first` to before `end` spell.
bool count_matches(CommandCall *call, uint32_t first, uint32_t end, uint64_t *count);

#endif
