#include "console/plugin_commands.h"

#include "types/layout_print.h"
#include "json/write.h"

Callback *plugin_command_find(const Console *console, const char *label)
{
    CallbackList commands = console->schedule->wiring.commands;
    for (uint32_t i = 0; i < commands.count; i++) {
        if (!strcmp(commands.items[i]->label, label))
            return commands.items[i];
    }
    return NULL;
}

static uint32_t field_count(const Callback *command)
{
    const Layout *layout = command->decl->arguments;
    return layout ? layout->type->field_count : 0;
}

const Field *plugin_command_field(const Callback *command, uint32_t at)
{
    return at < field_count(command) ? &command->decl->arguments->type->fields[at] : NULL;
}

// Words go by position, so a default makes a field optional only if all later ones are.
static uint32_t required_count(const Callback *command)
{
    uint32_t count = field_count(command);
    while (count && plugin_command_field(command, count - 1)->has_default)
        count--;
    return count;
}

static bool is_string(const Field *field)
{
    if (field->type->kind == RH_KIND_TEXT)
        return !field->dimension_count;
    return field->type->kind == RH_KIND_CHAR && field->dimension_count == 1;
}

static bool takes_the_rest(const Callback *command, uint32_t at)
{
    return at + 1 == field_count(command) && is_string(plugin_command_field(command, at));
}

static void describe_type(const Type *type, Text *usage)
{
    enum {
        MOST_SHOWN = 6
    };
    if (type->kind != RH_KIND_ENUM || type->constant_count > MOST_SHOWN) {
        text_add(usage, type_label(type));
        return;
    }
    for (uint32_t i = 0; i < type->constant_count; i++)
        text_format(usage, "%s%s", i ? "|" : "", type->constants[i].name);
}

static void describe_field(const Field *field, Text *usage)
{
    text_add_upper(usage, field->name);
    if (is_string(field)) {
        text_add(usage, ":text");
        return;
    }
    text_add(usage, ":");
    describe_type(field->type, usage);
    field_print_bounds(field, usage);
}

void plugin_command_usage(const Callback *command, Text *usage)
{
    text_add(usage, command->label);
    uint32_t required = required_count(command);
    for (uint32_t i = 0; i < field_count(command); i++) {
        text_add(usage, i < required ? " " : " [");
        describe_field(plugin_command_field(command, i), usage);
        text_add(usage, takes_the_rest(command, i) ? "..." : "");
        text_add(usage, i < required ? "" : "]");
    }
}

static json_t *string_argument(CommandCall *call, const Field *field, const char *text)
{
    if (!utf8_is_valid(text, strlen(text))) {
        diag_set(call->diag, RH_ERROR_BAD_VALUE, "field '%s': the text is not UTF-8", field->name);
        return NULL;
    }
    return diag_allocated(call->diag, json_string(text));
}

static json_t *read_argument(CommandCall *call, const Callback *command, uint32_t at)
{
    const Field *field = plugin_command_field(command, at);
    const Word *word = &call->words[at];
    if (takes_the_rest(command, at)) {
        const char *rest = call_text(call, at, call->count);
        return rest ? string_argument(call, field, rest) : NULL;
    }
    bool is_entity = field->type->kind == RH_KIND_ENTITY && !field->dimension_count;
    if (word->quoted || is_string(field) || (is_entity && !word_is(word, "null")))
        return string_argument(call, field, word->text);
    json_t *json = call_json(call, at);
    if (json || call->diag->code == RH_ERROR_NO_MEMORY || strchr("{[", *word->text))
        return json;
    // A constant's name or "nan", or else a mistake that the field's type will explain best.
    return string_argument(call, field, word->text);
}

static bool check_count(CommandCall *call, const Callback *command)
{
    uint32_t most = field_count(command);
    if (call->count < required_count(command))
        return diag_fail(call->diag,
                         RH_ERROR_USAGE,
                         "the argument '%s' is missing",
                         plugin_command_field(command, call->count)->name);
    if (call->count > most && !(most && takes_the_rest(command, most - 1)))
        return diag_fail(call->diag, RH_ERROR_USAGE, "too many arguments");
    return true;
}

static bool read_arguments(CommandCall *call, const Callback *command, void **arguments)
{
    const Layout *layout = command->decl->arguments;
    if (!check_count(call, command))
        return false;
    if (!layout)
        return true;
    char *value = call_copy_value(call, layout, layout->defaults);
    ValueReader reader = call_reader(call);
    reader.needs_nul = true;
    bool done = value != NULL;
    for (uint32_t i = 0; done && i < call->count && i < field_count(command); i++) {
        const Field *field = plugin_command_field(command, i);
        json_t *json = read_argument(call, command, i);
        done = json && field_from_json(field, json, value + field->offset, &reader, call->diag);
        json_decref(json);
    }
    *arguments = value;
    return done;
}

static bool answer_reply(CommandCall *call, Text *reply)
{
    if (reply->length && reply->bytes[reply->length - 1] == '\n')
        reply->bytes[--reply->length] = '\0';
    if (reply->failed)
        return diag_no_memory(call->diag);
    if (!reply->length)
        return true;
    bool is_text = utf8_is_valid(reply->bytes, reply->length);
    return call_answer(call, is_text ? json_string(reply->bytes) : json_printable(reply->bytes));
}

bool plugin_command_run(CommandCall *call, Callback *command)
{
    Text text = {0};
    void *arguments = NULL;
    bool done = read_arguments(call, command, &arguments);
    if (done) {
        Schedule *schedule = call->console->schedule;
        done = schedule_run_command(schedule, command, call->world, arguments, &text, call->diag) &&
               answer_reply(call, &text);
    } else {
        plugin_command_usage(command, &text);
        diag_append(call->diag, "\n  usage: %s", text_string(&text));
    }
    text_free(&text);
    return done;
}
