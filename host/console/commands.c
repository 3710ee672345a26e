#include "console/commands.h"

#include "base/nearest.h"
#include "console/plugin_commands.h"
#include "console/render.h"
#include "ecs/journal.h"
#include "rewind/timeline.h"
#include "json/write.h"

// A new file of commands adds its table to both of these lists.
extern const Builtin plugin_set_commands[];
extern const Builtin switch_commands[];
extern const Builtin clock_commands[];
extern const Builtin entity_commands[];
extern const Builtin relation_commands[];
extern const Builtin query_commands[];
extern const Builtin world_commands[];
extern const Builtin file_commands[];
extern const Builtin time_commands[];
extern const Builtin replay_commands[];
extern const Builtin stats_commands[];
extern const Builtin expect_commands[];
extern const Builtin complete_commands[];
static const Builtin help_commands[2];

static const Builtin *const tables[] = {
    plugin_set_commands,
    switch_commands,
    clock_commands,
    entity_commands,
    relation_commands,
    query_commands,
    world_commands,
    file_commands,
    time_commands,
    replay_commands,
    stats_commands,
    expect_commands,
    complete_commands,
    help_commands,
};

const Builtin *builtin_at(size_t index)
{
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const Builtin *row = tables[i]; row->name; row++) {
            if (index-- == 0)
                return row;
        }
    }
    return NULL;
}

const Builtin *builtin_find(const char *name)
{
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const Builtin *row = tables[i]; row->name; row++) {
            if (!strcmp(row->name, name))
                return row;
        }
    }
    return NULL;
}

static bool fail_unknown(CommandCall *call, const char *name)
{
    Nearest nearest = {.typed = name};
    for (size_t i = 0; builtin_at(i); i++)
        nearest_offer(&nearest, builtin_at(i)->name);
    CallbackList offered = call->console->schedule->wiring.commands;
    for (uint32_t i = 0; i < offered.count; i++)
        nearest_offer(&nearest, offered.items[i]->label);
    diag_set(call->diag, RH_ERROR_USAGE, "there is no command '%s'", name);
    // Whoever types this means to leave the console, and `quit` would stop their server.
    if (!strcmp(name, "exit")) {
        diag_append(call->diag, "; Ctrl-D leaves a console, and `quit` stops the host itself");
        return false;
    }
    nearest_suggest(&nearest, call->diag);
    if (!nearest.best)
        diag_append(call->diag, "; `help` lists them");
    return false;
}

static json_t *help_entry(const char *name, Text *usage, const char *help)
{
    json_t *entry = json_object();
    json_put(&entry, "name", json_printable(name));
    json_put(&entry, "usage", json_take_text(usage));
    json_put(&entry, "help", json_printable(help ? help : ""));
    return entry;
}

static const char *space_before(const char *text)
{
    return *text ? " " : "";
}

static json_t *builtin_help(const Builtin *builtin)
{
    Text usage = {0};
    const char *arguments = builtin->arguments;
    text_format(&usage, "%s%s%s", builtin->name, space_before(arguments), arguments);
    return help_entry(builtin->name, &usage, builtin->help);
}

static json_t *plugin_help(const Callback *command)
{
    Text usage = {0};
    plugin_command_usage(command, &usage);
    return help_entry(command->label, &usage, command->decl->help);
}

static bool run_help(CommandCall *call)
{
    const char *only = call->count ? call->words[0].text : NULL;
    json_t *entries = json_array();
    for (size_t i = 0; builtin_at(i); i++) {
        if (!only || !strcmp(only, builtin_at(i)->name))
            json_push(&entries, builtin_help(builtin_at(i)));
    }
    CallbackList offered = call->console->schedule->wiring.commands;
    for (uint32_t i = 0; i < offered.count; i++) {
        if (!only || !strcmp(only, offered.items[i]->label))
            json_push(&entries, plugin_help(offered.items[i]));
    }
    if (!only || !entries || json_array_size(entries))
        return call_answer(call, entries);
    json_decref(entries);
    return fail_unknown(call, only);
}

static void render_help(const json_t *result, Text *text)
{
    grid_add_rows(result, (const char *const[]){"usage", "help", NULL}, false, text);
}

// clang-format off
static const Builtin help_commands[] = {
    {"help", "[COMMAND]", 0, 1, run_help, .render = render_help,
     .help = "list the commands, or explain one"},
    {0},
};
// clang-format on

// The command's name is the word before its arguments.
static void log_input(const CommandCall *call)
{
    Timeline *timeline = call->console->timeline;
    uint32_t start = call->words[-1].start;
    uint32_t end = call->words[(int)call->count - 1].end;
    timeline_close_gap(timeline);
    input_log_command(&timeline->inputs, call->world, (Bytes){call->line + start, end - start});
}

static bool run_builtin(CommandCall *call, const Builtin *builtin)
{
    if (call->count < builtin->least || call->count > builtin->most)
        return diag_fail(call->diag,
                         RH_ERROR_USAGE,
                         "too %s arguments; usage: %s%s%s",
                         call->count < builtin->least ? "few" : "many",
                         builtin->name,
                         space_before(builtin->arguments),
                         builtin->arguments);
    Timeline *timeline = call->console->timeline;
    if (builtin->input == LOG_A_GAP)
        timeline_note_unlogged_change(timeline);
    else if (builtin->input == LOG_A_GAP_IF_DONE)
        timeline_expect_unlogged_change(timeline);
    else if (builtin->input == LOG_THE_LINE || builtin->is_transaction)
        log_input(call);
    if (!builtin->is_transaction)
        return builtin->run(call);
    EcsMark mark = ecs_begin(call->ecs);
    if (!builtin->run(call)) {
        ecs_undo(call->ecs, mark);
        return false;
    }
    ecs_commit(call->ecs);
    if (builtin->input == LOG_A_GAP_IF_DONE)
        timeline_open_gap(timeline, call->console->schedule->state->tick, timeline->last_logged);
    return true;
}

static bool run_named(CommandCall *call, const char *name)
{
    if (call->depth > MAX_COMMAND_DEPTH + 1)
        return diag_fail(call->diag,
                         RH_ERROR_LIMIT,
                         "commands nest more than %d deep",
                         MAX_COMMAND_DEPTH);
    const Builtin *builtin = builtin_find(name);
    if (builtin)
        return run_builtin(call, builtin);
    Callback *command = plugin_command_find(call->console, name);
    if (!command)
        return fail_unknown(call, name);
    log_input(call);
    return plugin_command_run(call, command);
}

bool commands_run(const CommandCall *call, uint32_t first)
{
    Request *request = call->request;
    CommandCall inner = *call;
    inner.diag = &request->diag;
    inner.words += first + 1;
    inner.count -= first + 1;
    inner.depth++;
    if (!run_named(&inner, call->words[first].text))
        return false;
    request->diag.code = RH_OK;
    if (!request->result && !request->written.length && !request->pending)
        request->result = json_null();
    return true;
}
