// A verb's command line. One table gives both its parsing and its --help, and every verb takes
// --json and --help without listing them.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/diag.h"

typedef enum Status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,  // The command, build or expectation failed; for `check`, a loss.
    STATUS_USAGE = 2,   // Bad usage, unreadable input, or no host to talk to.
    STATUS_REFUSED = 3, // For `check` alone.
} Status;

typedef struct Option Option;

// Stores a value in option->into. A failure's message ends "--NAME takes ...", as in "a whole
// number".
typedef bool OptionReader(const Option *option, const char *value, Diag *diag);

struct Option {
    const char *name;  // Without the dashes.
    char letter;       // Of the short form, or zero.
    const char *value; // What the help calls the value, such as "FILE". NULL for a flag.
    const char *help;  // A phrase in lower case, with any default in brackets. It is wrapped.
    OptionReader *read;
    void *into;
    double least; // The range of a number.
    double most;
    const char *implied; // If set, the value may be left out, and is then this.
    bool *given;         // If set, becomes true when the option is there.
};

OptionReader option_flag;    // Into a bool.
OptionReader option_text;    // Into a const char *. It may not be empty.
OptionReader option_integer; // Into a uint64_t.
OptionReader option_real;    // Into a double.
// Into a uint32_t: the place of the value among the choices, which Option.value spells "a|b|c".
OptionReader option_choice;

// --on-layout-change, into a uint32_t that is a LayoutPolicy. `was_given` may be NULL.
#define OPTION_POLICY(policy, was_given)                                                  \
    {                                                                                     \
        .name = "on-layout-change", .value = "drop|migrate|refuse",                       \
        .help = "what a changed layout does to values that do not ask to migrate (drop)", \
        .read = option_choice, .into = (policy), .given = (was_given)                     \
    }

enum {
    ANY_NUMBER = INT32_MAX
};

typedef struct CommandLine {
    // The verb sets these.
    const char *usage;       // What follows the verb's name: "OLD NEW...".
    const char *description; // Printed as it is, above the options: keep lines within 80 columns.
    const char *epilogue;    // The same, below them: exit statuses, examples. May be NULL.
    const Option *options;
    size_t option_count;
    int least; // Arguments.
    int most;
    bool passes_on;   // What follows "--" goes to `passed`, not to `arguments`.
    bool takes_words; // After the first argument, only our long options, in full, are options.

    // command_parse sets these. The lists point into `words`, which it reorders.
    const char *name;
    char **arguments;
    int argument_count;
    char **passed;
    int passed_count;
    bool json;
    Status status; // To exit with, if it gave false.
} CommandLine;

// False if the verb has no more to do: the help or a usage error has been printed.
bool command_parse(CommandLine *command, int count, char **words);

// Prints the failure, and gives `status`. Under --json it goes to standard output as
// {"ok": false, "error": {"code", "message"}}, and otherwise to standard error.
int command_fail(const CommandLine *command, Status status, const Diag *diag);

// The same for a wrong command line, with a pointer to the help. Gives STATUS_USAGE.
PRINTF(2) int command_misused(const CommandLine *command, const char *format, ...);

#endif
