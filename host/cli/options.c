#include "cli/options.h"

#include "base/array.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/output.h"
#include "control/answer.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>

enum {
    MAX_OPTIONS = 32,
    FIRST_CODE = 256, // getopt_long gives this plus an option's index, or else a letter.
    ARGUMENT_CODE = 1,
    HELP_COLUMN = 24,
    HELP_WIDTH = 80,
};

// The verb's options and the common ones, in the forms that getopt_long wants.
typedef struct Table {
    Option options[MAX_OPTIONS];
    size_t count;
    struct option names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
    bool wants_help;
} Table;

bool option_flag(const Option *option, const char *value, Diag *diag)
{
    (void)value;
    (void)diag;
    *(bool *)option->into = true;
    return true;
}

bool option_text(const Option *option, const char *value, Diag *diag)
{
    if (!*value)
        return diag_fail(diag, RH_ERROR_USAGE, "a %s", option->value);
    *(const char **)option->into = value;
    return true;
}

static bool out_of_range(const Option *option, const char *kind, Diag *diag)
{
    return diag_fail(diag,
                     RH_ERROR_USAGE,
                     "%s from %.16g to %.16g",
                     kind,
                     option->least,
                     option->most);
}

bool option_integer(const Option *option, const char *value, Diag *diag)
{
    errno = 0;
    uint64_t number = strtoull(value, NULL, 10);
    bool is_whole = *value && !value[strspn(value, "0123456789")] && !errno;
    if (!is_whole || (double)number < option->least || (double)number > option->most)
        return out_of_range(option, "a whole number", diag);
    *(uint64_t *)option->into = number;
    return true;
}

bool option_real(const Option *option, const char *value, Diag *diag)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= option->least && number <= option->most))
        return out_of_range(option, "a number", diag);
    *(double *)option->into = number;
    return true;
}

bool option_choice(const Option *option, const char *value, Diag *diag)
{
    const char *choice = option->value;
    for (uint32_t place = 0; *choice; place++) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && strncmp(value, choice, length) == 0) {
            *(uint32_t *)option->into = place;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return diag_fail(diag, RH_ERROR_USAGE, "one of %s", option->value);
}

static void table_add(Table *table, Option option)
{
    assert(table->count < MAX_OPTIONS);
    int value = !option.value    ? no_argument
                : option.implied ? optional_argument
                                 : required_argument;
    table->names[table->count] =
        (struct option){option.name, value, NULL, FIRST_CODE + (int)table->count};
    table->options[table->count++] = option;
    if (!option.letter)
        return;
    char *end = strchr(table->letters, '\0');
    end[0] = option.letter;
    end[1] = option.value ? ':' : '\0';
}

static void table_fill(Table *table, CommandLine *command)
{
    // Arguments come back in order, whatever POSIXLY_CORRECT says, and we write the errors.
    *table = (Table){.letters = "-:"};
    for (size_t i = 0; i < command->option_count; i++)
        table_add(table, command->options[i]);
    table_add(table,
              (Option){.name = "json",
                       .help = "report in JSON, for programs",
                       .read = option_flag,
                       .into = &command->json});
    table_add(table,
              (Option){.name = "help",
                       .letter = 'h',
                       .help = "show this help",
                       .read = option_flag,
                       .into = &table->wants_help});
}

static const Option *table_find(const Table *table, int code)
{
    if (code >= FIRST_CODE)
        return &table->options[code - FIRST_CODE];
    for (size_t i = 0; code && i < table->count; i++)
        if (table->options[i].letter == code)
            return &table->options[i];
    return NULL;
}

static bool is_long_option(const Table *table, const char *word)
{
    if (strncmp(word, "--", 2) != 0)
        return false;
    size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; i < table->count; i++) {
        const char *name = table->options[i].name;
        if (strlen(name) == length && strncmp(name, word + 2, length) == 0)
            return true;
    }
    return false;
}

static void print_wrapped(const char *words, int column)
{
    while (*words) {
        int length = (int)strcspn(words, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", gap, "", length, words);
        words += length + (words[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const Option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    column += printf("--%s", option->name);
    if (option->value)
        column += printf(option->implied ? "[=%s]" : " %s", option->value);
    print_wrapped(option->help, column + 2 > HELP_COLUMN ? HELP_WIDTH : column);
}

static void print_paragraph(const char *text)
{
    if (text && *text)
        printf("\n%s%s", text, text[strlen(text) - 1] == '\n' ? "" : "\n");
}

static void print_help(const CommandLine *command, const Table *table)
{
    output_styled(stdout, STYLE_BOLD, "Usage:");
    printf(" rehull %s [OPTION...] %s\n", command->name, command->usage);
    print_paragraph(command->description);
    output_styled(stdout, STYLE_BOLD, "\nOptions:\n");
    for (size_t i = 0; i < table->count; i++)
        print_option(&table->options[i]);
    print_paragraph(command->epilogue);
}

// Explains what getopt_long has just refused, which was in `word`.
static bool blame_option(const Table *table, int code, const char *word, Diag *diag)
{
    const Option *option = table_find(table, optopt);
    if (option && code == ':')
        return diag_fail(diag, RH_ERROR_USAGE, "--%s needs %s", option->name, option->value);
    if (option)
        return diag_fail(diag, RH_ERROR_USAGE, "--%s takes no value", option->name);
    char typed[64];
    const char *name = word + strspn(word, "-");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(name, "="), name);
    Nearest nearest = {.typed = typed};
    for (size_t i = 0; i < table->count; i++)
        nearest_offer(&nearest, table->options[i].name);
    diag_set(diag, RH_ERROR_USAGE, "unknown option '%s'", word);
    if (nearest.best)
        diag_append(diag, "; did you mean '--%s'?", nearest.best);
    return false;
}

static bool take_option(const Table *table, int code, const char *word, Diag *diag)
{
    if (code == '?' || code == ':')
        return blame_option(table, code, word, diag);
    const Option *option = table_find(table, code);
    const char *value = optarg ? optarg : option->implied;
    if (option->given)
        *option->given = true;
    if (option->read(option, value, diag))
        return true;
    diag_prefix(diag, "--%s takes ", option->name);
    diag_append(diag, ", not '%s'", value);
    return false;
}

// Reads on past an error, so that a later --json still says how to report it.
static bool
take_words(CommandLine *command, const Table *table, int count, char **words, Diag *diag)
{
    bool is_good = true;
    Diag later;
    // Zero resets getopt_long, which then starts at one.
    for (optind = 0; (optind ? optind : 1) < count;) {
        char *word = words[optind ? optind : 1];
        if (command->takes_words && command->argument_count && !is_long_option(table, word)) {
            command->arguments[command->argument_count++] = words[optind++];
            continue;
        }
        int code = getopt_long(count, words, table->letters, table->names, NULL);
        if (code == -1)
            break;
        if (code == ARGUMENT_CODE)
            command->arguments[command->argument_count++] = word;
        else if (!take_option(table, code, word, is_good ? diag : &later))
            is_good = false;
    }
    int rest = optind ? optind : 1;
    command->passed = words + rest;
    command->passed_count = command->passes_on ? count - rest : 0;
    while (!command->passes_on && rest < count)
        command->arguments[command->argument_count++] = words[rest++];
    return is_good;
}

bool command_parse(CommandLine *command, int count, char **words)
{
    Table table;
    table_fill(&table, command);
    command->name = words[0];
    command->arguments = words + 1;
    Diag diag;
    bool is_good = take_words(command, &table, count, words, &diag);
    command->status = table.wants_help ? STATUS_OK : STATUS_USAGE;
    if (table.wants_help)
        print_help(command, &table);
    else if (!is_good)
        command_misused(command, "%s", diag.message);
    else if (command->argument_count < command->least)
        command_misused(command, "too few arguments: expected %s", command->usage);
    else if (command->argument_count > command->most)
        command_misused(command, "unexpected argument '%s'", command->arguments[command->most]);
    else
        return true;
    return false;
}

int command_fail(const CommandLine *command, Status status, const Diag *diag)
{
    if (command->json)
        output_json(answer_failure(diag), 0);
    else
        log_error(&output_errors, "%s", diag->message);
    return (int)status;
}

int command_misused(const CommandLine *command, const char *format, ...)
{
    Diag diag = {.code = RH_ERROR_USAGE};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diag.message, sizeof diag.message, format, arguments);
    va_end(arguments);
    if (!command->json)
        diag_append(&diag,
                    "\nsee 'rehull %s%s--help'",
                    command->name ? command->name : "",
                    command->name ? " " : "");
    return command_fail(command, STATUS_USAGE, &diag);
}
