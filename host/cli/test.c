// `rehull test`: runs scripts of console commands, each against a fresh host.
#include "cli/cli.h"

#include "cli/script.h"
#include "control/answer.h"
#include "json/build.h"
#include "json/write.h"

#include <inttypes.h>

static const char description[] =
    "Runs each .rh file of console commands against a fresh host, whose clock only\n"
    "'tick' moves. Relative paths start from the script's folder. A script stops at\n"
    "the first command that fails, or during which a plugin faults.";

static const char epilogue[] =
    "Exit status: 0 if all passed; 1 if one failed; 2 for bad usage, or\n"
    "a script that cannot be read.\n"
    "\n"
    "A script:\n"
    "  load mana.c\n"
    "  tick 30\n"
    "  expect wizard mana:mana {\"max\": 100}\n"
    "  expect error no_entity get nobody";

static void print_outcome(const char *path, const ScriptOutcome *outcome)
{
    if (outcome->status == STATUS_OK) {
        output_styled(stdout, STYLE_GOOD, "ok  ");
        output_text(" %s (%" PRIu64 " command%s)\n",
                    path,
                    outcome->commands,
                    plural(outcome->commands));
        return;
    }
    log_error(&output_errors, "%s", outcome->diag.message);
    output_styled(stdout, STYLE_ERROR, "FAIL");
    output_text(" %s\n", path);
}

// A console answer, and where it is from.
static json_t *describe_outcome(const char *path, const ScriptOutcome *outcome)
{
    json_t *answer = outcome->status == STATUS_OK ? json_pack("{s:b}", "ok", true)
                                                  : answer_failure(&outcome->diag);
    json_t *script =
        json_pack("{s:o, s:I, s:o}",
                  "path",
                  json_printable(path),
                  "commands",
                  (json_int_t)outcome->commands,
                  "line",
                  outcome->line ? json_integer((json_int_t)outcome->line) : json_null());
    json_merge(&script, answer);
    return script;
}

static void add_place(const char *path, ScriptOutcome *outcome)
{
    if (outcome->line)
        diag_prefix(&outcome->diag, "%s:%" PRIu64 ": ", path, outcome->line);
    else
        diag_prefix(&outcome->diag, "%s: ", path);
}

static bool print_summary(const CommandLine *command, int failed, json_t *scripts)
{
    int passed = command->argument_count - failed;
    if (!command->json) {
        output_styled(stdout,
                      failed ? STYLE_ERROR : STYLE_GOOD,
                      "%d passed, %d failed",
                      passed,
                      failed);
        output_text("\n");
        return true;
    }
    json_t *report = json_pack("{s:b, s:i, s:i, s:O}",
                               "ok",
                               !failed,
                               "passed",
                               passed,
                               "failed",
                               failed,
                               "scripts",
                               scripts);
    return output_json(report, 0);
}

static Status run_scripts(const CommandLine *command, const ScriptOptions *settings)
{
    json_t *scripts = json_array();
    Status worst = STATUS_OK;
    int failed = 0;
    for (int i = 0; i < command->argument_count; i++) {
        const char *path = command->arguments[i];
        ScriptOutcome outcome;
        script_run(path, settings, &outcome);
        add_place(path, &outcome);
        failed += outcome.status != STATUS_OK;
        worst = outcome.status > worst ? outcome.status : worst;
        if (command->json)
            json_push(&scripts, describe_outcome(path, &outcome));
        else
            print_outcome(path, &outcome);
    }
    bool printed = print_summary(command, failed, scripts);
    json_decref(scripts);
    return printed ? worst : STATUS_USAGE;
}

int verb_test(int count, char **words)
{
    ScriptOptions settings = {0};
    // clang-format off
    const Option options[] = {
        {.name = "determinism", .read = option_flag, .into = &settings.determinism,
         .help = "also fail a script whose result depends on anything that a save does not hold"},
        HOST_OPTION_ROWS(&settings.host),
    };
    // clang-format on
    CommandLine command = {
        .usage = "SCRIPT...",
        .description = description,
        .epilogue = epilogue,
        .options = options,
        .option_count = LENGTH(options),
        .least = 1,
        .most = ANY_NUMBER,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    settings.json = command.json;
    return run_scripts(&command, &settings);
}
