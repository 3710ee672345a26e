// `complete`: the ways to finish the last word of a line. The words before it, and the usage of
// their command, say what kind of word it is.
#include "base/sort.h"
#include "console/commands.h"
#include "console/plugin_commands.h"
#include "console/render.h"
#include "ecs/world.h"
#include "persist/prefabs.h"
#include "json/write.h"

enum {
    MAX_COMPLETIONS = 500
};

typedef struct Completion {
    const Console *console;
    const World *world;
    const char *typed; // What there is of the word.
    size_t start;      // Where that is in the text.
    bool quoted;
    ARRAY(const char *) matches;
    bool failed;
} Completion;

static void offer(Completion *completion, const char *word)
{
    if (has_prefix(word, completion->typed))
        completion->failed |= !array_push(&completion->matches, word);
}

static void offer_commands(Completion *completion)
{
    for (size_t i = 0; builtin_at(i); i++)
        offer(completion, builtin_at(i)->name);
    CallbackList commands = completion->console->schedule->wiring.commands;
    for (uint32_t i = 0; i < commands.count; i++)
        offer(completion, commands.items[i]->label);
}

static void offer_names(Completion *completion)
{
    const StringMap *names = completion->world ? &completion->world->names : NULL;
    for (uint32_t i = 0; names && i < names->capacity; i++) {
        if (names->entries[i].key)
            offer(completion, names->entries[i].text);
    }
}

static void offer_keys(Completion *completion)
{
    const Ecs *ecs = completion->console->ecs;
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        if (ecs->components.items[id]->layout)
            offer(completion, ecs->components.items[id]->key);
    }
}

// A query's operators need no spaces around them.
static void offer_query_keys(Completion *completion)
{
    for (const char *at; !completion->quoted && (at = strpbrk(completion->typed, "!(|"));) {
        completion->start += (size_t)(at + 1 - completion->typed);
        completion->typed = at + 1;
    }
    offer_keys(completion);
}

static void offer_worlds(Completion *completion)
{
    for (const World *world = completion->console->ecs->main; world; world = world->next) {
        if (world->open)
            offer(completion, world->name);
    }
}

static void offer_plugins(Completion *completion)
{
    const PluginSet *plugin_set = completion->console->plugin_set;
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        offer(completion, plugin_name(plugin_set->plugins.items[i]));
}

static void offer_prefabs(Completion *completion)
{
    const Prefabs *prefabs = completion->console->schedule->wiring.prefabs;
    for (uint32_t i = 0; prefabs && i < prefabs->list.count; i++)
        offer(completion, prefabs->list.items[i]->key);
}

static void offer_systems(Completion *completion)
{
    for (rh_phase phase = RH_PHASE_PRE_TICK; phase <= RH_PHASE_DRAW; phase++) {
        CallbackList systems = completion->console->schedule->wiring.systems[phase];
        for (uint32_t i = 0; i < systems.count; i++)
            offer(completion, systems.items[i]->label);
    }
}

static void offer_keep(Completion *completion)
{
    offer(completion, "keep");
}

static void offer_by_usage(Completion *completion, const char *usage, uint32_t at)
{
    static const struct {
        const char *name;
        void (*offer)(Completion *completion);
    } kinds[] = {
        {"COMMAND", offer_commands},
        {"ENTITY", offer_names},
        {"KEY", offer_keys},
        {"PLUGIN", offer_plugins},
        {"PREFAB", offer_prefabs},
        {"QUERY", offer_query_keys},
        {"SYSTEM", offer_systems},
        {"WORLD", offer_worlds},
        {"keep", offer_keep},
    };
    for (; at && strchr(usage, ' '); at--)
        usage = strchr(usage, ' ') + 1;
    usage += *usage == '[';
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        bool repeats = kinds[i].offer == offer_query_keys;
        if (has_prefix(usage, kinds[i].name) && (!at || repeats))
            kinds[i].offer(completion);
    }
}

static void offer_by_field(Completion *completion, const Field *field)
{
    if (!field || field->dimension_count)
        return;
    if (field->type->kind == RH_KIND_ENTITY)
        offer_names(completion);
    for (uint32_t i = 0; i < field->type->constant_count; i++)
        offer(completion, field->type->constants[i].name);
}

// True unless it is the form with an entity, which the usage describes.
static bool offer_for_expect(Completion *completion, const Word *arguments, uint32_t count)
{
    if (!count) {
        offer(completion, "count");
        offer(completion, "error");
        offer(completion, "result");
        return false;
    }
    if (word_is(arguments, "count")) {
        offer_query_keys(completion);
        return true;
    }
    for (rh_error code = RH_OK + 1; code <= RH_ERROR_EXPECTATION; code++) {
        if (word_is(arguments, "error"))
            offer(completion, error_name(code));
    }
    return word_is(arguments, "error") || word_is(arguments, "result");
}

// Gives the number of the first word of the innermost command, and finds its world.
static uint32_t skip_wrappers(Completion *completion, const Word *words, uint32_t count)
{
    for (uint32_t at = 0;;) {
        if (count - at >= 2 && !strcmp(words[at].text, "in")) {
            completion->world = world_find(completion->console->ecs, words[at + 1].text);
            at += 2;
        } else if (count - at >= 3 && !strcmp(words[at].text, "expect") &&
                   (word_is(&words[at + 1], "error") || word_is(&words[at + 1], "result"))) {
            at += 3;
        } else {
            return at;
        }
    }
}

static void offer_after(Completion *completion, const Word *words, uint32_t count)
{
    uint32_t first = skip_wrappers(completion, words, count);
    if (first == count) {
        offer_commands(completion);
        return;
    }
    uint32_t at = count - first - 1;
    const Builtin *builtin = builtin_find(words[first].text);
    const Callback *command = plugin_command_find(completion->console, words[first].text);
    if (command)
        offer_by_field(completion, plugin_command_field(command, at));
    if (builtin && !strcmp(builtin->name, "expect") &&
        offer_for_expect(completion, &words[first + 1], at))
        return;
    if (builtin)
        offer_by_usage(completion, builtin->arguments, at);
}

// The last word may still lack its closing quote.
static bool split_unfinished(CommandCall *call, const char *text, Words *words)
{
    size_t length = strlen(text);
    if (words_split(call->arena, text, length, words, call->diag))
        return true;
    if (call->diag->code != RH_ERROR_USAGE)
        return false;
    char *closed = arena_copy(call->arena, text, length + 1);
    if (!closed)
        return diag_no_memory(call->diag);
    closed[length] = '"';
    return words_split(call->arena, closed, length + 1, words, call->diag);
}

// A list that is cut short keeps its last match, so that what all those listed have in common is
// still what all the matches have.
static json_t *list_matches(Completion *completion)
{
    uint32_t count = completion->matches.count;
    sort_by_string(completion->matches.items, count, sizeof(const char *), 0);
    json_t *list = completion->failed ? NULL : json_array();
    for (uint32_t i = 0; i < count && i < MAX_COMPLETIONS; i++) {
        Text spelling = {0};
        word_quote(completion->matches.items[i + 1 < MAX_COMPLETIONS ? i : count - 1], &spelling);
        json_push(&list, json_take_text(&spelling));
    }
    return list;
}

static bool run_complete(CommandCall *call)
{
    const char *text = call_text(call, 0, call->count);
    Words words;
    if (!text || !split_unfinished(call, text, &words))
        return false;
    Completion completion = {
        .console = call->console,
        .world = call->world,
        .typed = "",
        .start = strlen(text),
    };
    size_t end = words.count ? words.items[words.count - 1].end : 0;
    bool in_comment = end < completion.start && strchr(text + end, '#');
    if (words.count && end >= completion.start) {
        const Word *last = &words.items[--words.count];
        completion.typed = last->text;
        completion.start = last->start;
        completion.quoted = last->quoted;
    }
    if (!in_comment)
        offer_after(&completion, words.items, words.count);

    json_t *answer = json_pack("{sI}", "start", (json_int_t)completion.start);
    json_put(&answer, "matches", list_matches(&completion));
    json_put(&answer, "total", json_integer(completion.matches.count));
    array_free(&completion.matches);
    return call_answer(call, answer);
}

static void render_completions(const json_t *result, Text *text)
{
    const json_t *matches = json_object_get(result, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++)
        render_plain(json_array_get(matches, i), text);
}

// clang-format off
const Builtin complete_commands[] = {
    {"complete", "[TEXT]", 0, MANY, run_complete, .render = render_completions,
     .help = "list the ways to finish the last word"},
    {0},
};
// clang-format on
