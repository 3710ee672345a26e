#include "console/commands.h"

#include "base/nearest.h"
#include "console/plugin_commands.h"
#include "ecs/journal.h"
#include "json/json_text.h"

static CommandRun run_help;

#define MANY UINT32_MAX

// clang-format off
const Builtin builtins[] = {
    {"plugins", "", 0, 0, run_plugins, false, "list the loaded plugins"},
    {"load", "PATH...", 1, MANY, run_load, false, "load or reload plugins, all or none"},
    {"unload", "PLUGIN", 1, 1, run_unload, false, "unload a plugin; its data stays, as orphans"},
    {"rollback", "PLUGIN", 1, 1, run_rollback, false,
     "restore the previous build, and the values that the reload cost"},
    {"history", "[AFTER]", 0, 1, run_history, false, "list the latest loads, refusals and faults"},

    {"tick", "[N]", 0, 1, run_tick, false, "run one tick, or N, paused or not"},
    {"pause", "", 0, 0, run_pause, false, "stop the clock"},
    {"resume", "", 0, 0, run_resume, false, "start the clock again"},
    {"status", "", 0, 0, run_status, false, "show the tick's number and the state of the clock"},
    {"quit", "", 0, 0, run_quit, false, "end the host"},

    {"spawn", "[NAME] [COMPONENTS]", 0, 2, run_spawn, true,
     "make an entity, with a JSON object of values by key"},
    {"get", "ENTITY [KEY]", 1, 2, run_get, false, "show one component, or all"},
    {"set", "ENTITY KEY VALUE", 3, 3, run_set, true,
     "merge JSON onto a component, or onto its defaults"},
    {"remove", "ENTITY KEY", 2, 2, run_remove, true, "take a component off an entity"},
    {"destroy", "ENTITY", 1, 1, run_destroy, true, "end an entity"},
    {"copy", "ENTITY [NAME]", 1, 2, run_copy, true, "make an entity with the same values"},
    {"move", "ENTITY WORLD", 2, 2, run_move, true,
     "take an entity to another world, under a new handle"},

    {"count", "[QUERY]", 0, MANY, run_count, false, "count the matches of a:x !a:y (b:p | b:q)"},
    {"query", "[QUERY]", 0, MANY, run_query, false, "show the matches with their values"},
    {"page", "OFFSET LIMIT [QUERY]", 2, MANY, run_page, false, "show some of the matches"},
    {"sample", "LIMIT KEY.FIELD KEY.FIELD [QUERY]", 3, MANY, run_sample, false,
     "show two numbers from evenly spaced matches"},

    {"worlds", "", 0, 0, run_worlds, false, "list the worlds"},
    {"in", "WORLD COMMAND", 2, MANY, run_in, false, "run a command in another world than main"},
    {"make-world", "NAME", 1, 1, run_make_world, true, "make a world"},
    {"destroy-world", "WORLD", 1, 1, run_destroy_world, false, "end a world and its entities"},
    {"hash", "", 0, 0, run_hash, false, "show a string that is equal for equal worlds"},

    {"save", "[FILE]", 0, 1, run_save, false, "save every world, and wait until it is on disk"},
    {"scene", "FILE", 1, 1, run_scene, true, "spawn the entities of a scene or a dump"},
    {"dump", "[FILE]", 0, 1, run_dump, false, "write every world as a scene"},

    {"components", "", 0, 0, run_components, false, "list every key, with its owner and memory"},
    {"declarations", "", 0, 0, run_declarations, false, "show what `rehull check` needs to know"},
    {"stats", "", 0, 0, run_stats, false, "show where time and memory go"},

    {"expect", "ENTITY KEY VALUE", 2, MANY, run_expect, false,
     "fail unless it is so; also count QUERY N, error CODE COMMAND, result VALUE COMMAND"},
    {"complete", "[TEXT]", 0, MANY, run_complete, false, "list the ways to finish the last word"},
    {"help", "[COMMAND]", 0, 1, run_help, false, "list the commands, or explain one"},
};
// clang-format on

const size_t builtin_count = LENGTH(builtins);

const Builtin *builtin_find(const char *name)
{
    for (size_t i = 0; i < builtin_count; i++) {
        if (!strcmp(builtins[i].name, name))
            return &builtins[i];
    }
    return NULL;
}

static bool fail_unknown(CommandCall *call, const char *name)
{
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < builtin_count; i++)
        nearest_offer(&nearest, builtins[i].name);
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
    for (size_t i = 0; i < builtin_count; i++) {
        if (!only || !strcmp(only, builtins[i].name))
            json_push(&entries, builtin_help(&builtins[i]));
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
    if (!builtin->is_transaction)
        return builtin->run(call);
    EcsMark mark = ecs_begin(call->ecs);
    if (!builtin->run(call)) {
        ecs_undo(call->ecs, mark);
        return false;
    }
    ecs_commit(call->ecs);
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
    return command ? plugin_command_run(call, command) : fail_unknown(call, name);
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
    if (!request->result && !request->pending)
        request->result = json_null();
    return true;
}
