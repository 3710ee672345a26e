// The `rehull` program: finds the verb and runs it.
#include "cli/cli.h"

#include "base/array.h"
#include "base/nearest.h"
#include "supervisor/protocol.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct Verb {
    const char *name;
    int (*run)(int count, char **words);
    const char *usage;
    const char *summary; // NULL hides it.
} Verb;

static const Verb verbs[] = {
    {"new", verb_new, "NAME", "make a plugin folder, with a source and a test"},
    {"run", verb_run, "PATH...", "host plugins, and reload each when it changes"},
    {"ctl", verb_ctl, "[COMMAND...]", "send console commands to a running host"},
    {"test", verb_test, "SCRIPT...", "run scripts of console commands on fresh hosts"},
    {"build", verb_build, "SOURCE... -o FILE", "compile a plugin as run would"},
    {"inspect", verb_inspect, "FILE", "show a plugin, a save or a recording"},
    {"check", verb_check, "OLD NEW...", "say what loading NEW over OLD would do"},
    {HOST_VERB, verb_supervised_run, NULL, NULL},
    {"replay", verb_replay, "FILE [PATH...]", "run a recording, or compare other builds with it"},
    {"replay-task", verb_replay_task, NULL, NULL},
    {"trial-load", verb_trial_load, NULL, NULL},
};

static void print_help(FILE *stream)
{
    output_styled(stream, STYLE_BOLD, "Usage:");
    fputs(" rehull VERB [OPTION...] [ARGUMENT...]\n\n"
          "A plugin host with hot reload: save a file, and the running world takes the\n"
          "new code.\n",
          stream);
    output_styled(stream, STYLE_BOLD, "\nVerbs:\n");
    for (const Verb *verb = verbs; verb < verbs + LENGTH(verbs); verb++)
        if (verb->summary)
            fprintf(stream, "  %-8s%-19s%s\n", verb->name, verb->usage, verb->summary);
    output_styled(stream, STYLE_BOLD, "\nOptions:\n");
    fputs("  -h, --help                 show this help; after a verb, that verb's\n"
          "  --version                  show the version\n\n"
          "To begin: rehull new spells && rehull run spells\n",
          stream);
}

static int print_version(const CommandLine *command)
{
    if (!command->json) {
        printf("rehull %s (ABI level %u)\n", REHULL_VERSION, (unsigned)RH_ABI_LEVEL);
        return STATUS_OK;
    }
    json_t *version = json_pack("{s:s, s:i}", "version", REHULL_VERSION, "abi_level", RH_ABI_LEVEL);
    return output_json(version, 0) ? STATUS_OK : STATUS_FAILED;
}

static int run_verb(const CommandLine *command, int count, char **words)
{
    Nearest nearest = {.typed = words[0]};
    for (const Verb *verb = verbs; verb < verbs + LENGTH(verbs); verb++) {
        if (strcmp(verb->name, words[0]) == 0)
            return verb->run(count, words);
        if (verb->summary)
            nearest_offer(&nearest, verb->name);
    }
    nearest_offer(&nearest, "--help");
    nearest_offer(&nearest, "--version");
    Diag diag;
    const char *kind = words[0][0] == '-' ? "option" : "verb";
    diag_set(&diag, RH_ERROR_USAGE, "unknown %s '%s'", kind, words[0]);
    nearest_suggest(&nearest, &diag);
    return command_misused(command, "%s", diag.message);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static void swap_first_two(char **words)
{
    char *first = words[0];
    words[0] = words[1];
    words[1] = first;
}

static int dispatch(int count, char **words)
{
    if (count < 1) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    CommandLine command = {0};
    for (int i = 0; i < count; i++)
        command.json |= strcmp(words[i], "--json") == 0;
    if (count > 1 && strcmp(words[0], "--json") == 0)
        swap_first_two(words);
    if (strcmp(words[0], "--version") == 0)
        return print_version(&command);
    if (!is_help(words[0]))
        return run_verb(&command, count, words);
    if (count > 1 && words[1][0] != '-')
        return run_verb(&command, 2, (char *[]){words[1], "--help", NULL});
    print_help(stdout);
    return STATUS_OK;
}

// If one of the three were left closed, the next file opened, a save perhaps, would get the log.
static void open_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
            return;
}

int main(int count, char **words)
{
    open_standard_streams();
    int status = dispatch(count - 1, words + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_error(&output_errors, "cannot write to standard output");
    return status == STATUS_OK ? STATUS_USAGE : status;
}
