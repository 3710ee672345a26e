// `rehull ctl`: sends console commands to a running host.
#include "cli/cli.h"

#include "base/array.h"
#include "cli/lines.h"
#include "cli/prompt.h"
#include "console/render.h"
#include "console/words.h"
#include "control/answer.h"
#include "json/scan.h"
#include "json/write.h"

#include <inttypes.h>
#include <unistd.h>

static const char description[] =
    "Sends a console command to a running host. One argument is the whole line, and\n"
    "several are its words. With none it reads commands from standard input, which on\n"
    "a terminal is a console with history and completion. Relative paths start from\n"
    "this folder.";

static const char epilogue[] = "Exit status: 0 if every command succeeded; 1 if one failed; 2 for\n"
                               "bad usage, or if there is no host to talk to.\n"
                               "\n"
                               "Examples:\n"
                               "  rehull ctl help\n"
                               "  rehull ctl get wizard mana:mana\n"
                               "  rehull ctl --json 'set wizard mana:mana {\"value\": 5}'";

// Whether the line runs that command, with no arguments.
static bool is_bare_command(const char *line, const char *name)
{
    Arena arena = {0};
    Words words = words_of_command(&arena, line, strlen(line));
    bool is = words.count == 1 && words_have(words, 0, name);
    arena_free(&arena);
    return is;
}

static void print_result(const char *line, const json_t *answer)
{
    Text text = {0};
    render_result(line, strlen(line), json_object_get(answer, "result"), &text);
    fputs(text_string(&text), stdout);
    if (text.failed)
        log_error(&output_errors, "out of memory: the answer is cut short");
    text_free(&text);
}

#define GOOD_ANSWER "{\"ok\": true, \"result\": "

static bool print_token(void *user, const JsonToken *token, Diag *diag)
{
    JsonWriter *writer = user;
    json_write_token(writer, token);
    if (writer->text->failed)
        return diag_no_memory(diag);
    fputs(text_string(writer->text), stdout);
    text_clear(writer->text);
    return true;
}

// Prints the JSON value at `offset` without making a tree of it, since a dump has no limit.
static Status print_streamed(const CommandLine *command, const Text *answer, size_t offset)
{
    JsonSource source = json_source(NULL, answer->bytes, answer->length);
    Text text = {0};
    JsonWriter writer = {.text = &text, .indent = command->json ? 0 : 2};
    Diag diag;
    bool done = json_scan_value(&source, offset, print_token, &writer, &diag);
    text_free(&text);
    putchar('\n');
    return done ? STATUS_OK : command_fail(command, STATUS_USAGE, &diag);
}

// A `number` of zero is a line that came from no file.
static Status
print_answer(const CommandLine *command, const char *line, const Text *text, uint64_t number)
{
    if (command->json && has_prefix(text->bytes, GOOD_ANSWER))
        return print_streamed(command, text, 0);
    if (has_prefix(text->bytes, GOOD_ANSWER) && is_bare_command(line, "dump"))
        return print_streamed(command, text, strlen(GOOD_ANSWER));
    Diag diag;
    json_t *answer = client_parse_answer(text, &diag);
    if (!answer)
        return command_fail(command, STATUS_USAGE, &diag);
    bool is_ok = answer_is_ok(answer, &diag);
    if (command->json)
        output_json(json_incref(answer), 0);
    else if (is_ok)
        print_result(line, answer);
    else if (number)
        log_error(&output_errors, "stdin:%" PRIu64 ": %s", number, diag.message);
    else
        log_error(&output_errors, "%s", diag.message);
    json_decref(answer);
    return is_ok ? STATUS_OK : STATUS_FAILED;
}

static Status ask(const CommandLine *command, Client *client, const char *line, uint64_t number)
{
    Diag diag;
    Text answer = {0};
    Status status = client_ask_text(client, line, &answer, &diag)
                        ? print_answer(command, line, &answer, number)
                        : (Status)command_fail(command, STATUS_USAGE, &diag);
    text_free(&answer);
    // A program that feeds us may wait for this answer before it sends more.
    fflush(stdout);
    return status;
}

static Status ask_arguments(const CommandLine *command, Client *client)
{
    Text line = {0};
    words_join((const char *const *)command->arguments, (size_t)command->argument_count, &line);
    Diag diag;
    Status status = !line.failed || diag_no_memory(&diag)
                        ? ask(command, client, text_string(&line), 0)
                        : (Status)command_fail(command, STATUS_USAGE, &diag);
    text_free(&line);
    return status;
}

static Status ask_input(const CommandLine *command, Client *client)
{
    Lines lines = {.stream = stdin};
    Status worst = STATUS_OK;
    Diag diag;
    while (worst != STATUS_USAGE && lines_next(&lines, &diag)) {
        Status status = ask(command, client, lines.text.bytes, lines.number);
        worst = status > worst ? status : worst;
    }
    text_free(&lines.text);
    if (diag.code == RH_OK)
        return worst;
    diag_prefix(&diag, "stdin:%" PRIu64 ": ", lines.number);
    return command_fail(command, STATUS_USAGE, &diag);
}

static Status run_interactive(const CommandLine *command, Client *client)
{
    Diag diag;
    Prompt *prompt = prompt_create(client, &diag);
    if (!prompt)
        return command_fail(command, STATUS_USAGE, &diag);
    output_styled(stderr, STYLE_DIM, "'help' lists the commands, Tab completes, Ctrl-D leaves.\n");
    Status status = STATUS_OK;
    for (const char *line; status != STATUS_USAGE && (line = prompt_read(prompt));) {
        status = ask(command, client, line, 0);
        if (status == STATUS_OK && is_bare_command(line, "quit"))
            break;
    }
    prompt_destroy(prompt);
    return status == STATUS_USAGE ? STATUS_USAGE : STATUS_OK;
}

int verb_ctl(int count, char **words)
{
    const char *socket = NULL;
    const Option options[] = {
        {.name = "socket",
         .value = "PATH",
         .help = "the host's socket (that of the host started in this folder)",
         .read = option_text,
         .into = &socket},
    };
    CommandLine command = {
        .usage = "[COMMAND...]",
        .description = description,
        .epilogue = epilogue,
        .options = options,
        .option_count = LENGTH(options),
        .most = ANY_NUMBER,
        .takes_words = true,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    Diag diag;
    Client *client = client_connect(socket, &diag);
    if (!client)
        return command_fail(&command, STATUS_USAGE, &diag);
    Status status;
    if (command.argument_count)
        status = ask_arguments(&command, client);
    else if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        status = run_interactive(&command, client);
    else
        status = ask_input(&command, client);
    client_close(client);
    return status;
}
