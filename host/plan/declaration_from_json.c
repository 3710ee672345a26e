// Reads a baseline. The plugin counts each item before reading it, so that a half-made one can be
// freed, and its lists are sorted here rather than trusted to be.
#include "base/array.h"
#include "base/limits.h"
#include "base/sort.h"
#include "plan/declaration_json.h"
#include "plan/keys.h"
#include "plan/versions.h"
#include "types/layout_json.h"
#include "json/members.h"

enum {
    MAX_BASELINE_ITEMS = 1 << 20, // In one list.
    MAX_BASELINE_TEXT = 1 << 20,  // Bytes of a name, a path or help, with its escapes.
};

// What an item is read into. Most readers need only `item`.
typedef struct Target {
    const PluginDecl *plugin;
    rh_role role;
    void *item;
} Target;

typedef void ItemReader(JsonReader *reader, const json_t *json, Target target);

// A list that is being filled, from one of the JSON's or several.
typedef struct List {
    char *items;
    size_t item_size;
    uint32_t *count;
    ItemReader *read;
} List;

static void
read_items(JsonReader *reader, const json_t *json, const char *name, List list, Target target)
{
    const json_t *array = reader_list(reader, json, name, MAX_BASELINE_ITEMS);
    for (size_t i = 0; !reader->failed && i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        target.item = list.items + (*list.count)++ * list.item_size;
        list.read(reader, item, target);
        reader_blame_item(reader, name, i, item);
    }
}

static size_t length_of(const json_t *json, const char *name)
{
    return json_array_size(json_object_get(json, name));
}

// For a list that has one source. Gives its items.
static void *read_list(JsonReader *reader,
                       const json_t *json,
                       const char *name,
                       size_t item_size,
                       uint32_t *count,
                       ItemReader *read)
{
    List list = {reader_allocate(reader, length_of(json, name), item_size), item_size, count, read};
    read_items(reader, json, name, list, (Target){0});
    return list.items;
}

static const char *read_checked(JsonReader *reader,
                                const json_t *json,
                                const char *key,
                                bool (*check)(const char *, Diag *))
{
    const char *text = reader_text(reader, json, key, MAX_BASELINE_TEXT);
    if (!reader->failed)
        reader_check(reader, check(text, reader->diag));
    return text;
}

// The number from one to `last` that has the word as its name.
static uint32_t read_word(JsonReader *reader,
                          const json_t *json,
                          const char *key,
                          const char *(*name_of)(uint32_t),
                          uint32_t last)
{
    const char *word = reader_text(reader, json, key, MAX_NAME);
    for (uint32_t number = 1; number <= last; number++) {
        if (strcmp(name_of(number), word) == 0)
            return number;
    }
    reader_fail(reader, "unknown %s '%s'", key, word);
    return 0;
}

static Layout *read_layout(JsonReader *reader, const json_t *json)
{
    Layout *layout = reader->failed ? NULL : layout_from_json(json, reader->diag);
    reader_check(reader, layout != NULL);
    return layout;
}

static void read_dependency(JsonReader *reader, const json_t *json, Target target)
{
    DependencyDecl *dependency = target.item;
    dependency->name = read_checked(reader, json, "name", plugin_name_check);
    dependency->range = read_checked(reader, json, "range", range_check);
    dependency->soft = reader_flag(reader, json, "soft");
}

static void read_former_name(JsonReader *reader, const json_t *json, Target target)
{
    *(const char **)target.item = reader_text(reader, json, NULL, MAX_BASELINE_TEXT);
}

static FormerNames read_former_names(JsonReader *reader, const json_t *json, const char *name)
{
    FormerNames former = {0};
    reader_list(reader, json, name, MAX_FORMER_NAMES);
    former.items = (const char **)
        read_list(reader, json, name, sizeof(char *), &former.count, read_former_name);
    return former;
}

static OptionSet read_ignored_options(JsonReader *reader, const json_t *json)
{
    const json_t *list = reader_list(reader, json, "ignored_options", LAST_OPTION);
    OptionSet ignored = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = reader_text(reader, json_array_get(list, i), NULL, MAX_NAME);
        for (rh_option_kind kind = 1; kind <= LAST_OPTION; kind++) {
            if (owner_option_name(kind) && strcmp(owner_option_name(kind), name) == 0)
                ignored |= option_bit(kind);
        }
    }
    return ignored;
}

static void read_key(JsonReader *reader, const json_t *json, Target target)
{
    KeyDecl *key = target.item;
    key->key = read_checked(reader, json, "key", key_check);
    key->role = target.role;
    key->layout = read_layout(reader, json);
    key->owned = key_is_owned_by(key->key, target.plugin->name);
    if (reader_flag(reader, json, "owned") != key->owned)
        reader_fail(reader, "\"owned\" must say whether the key starts with the plugin's name");
    if (!key->owned && json_object_get(json, "bound"))
        key->unused = !reader_flag(reader, json, "bound");
    if (!key->owned)
        key->ignored = read_ignored_options(reader, json);
    if (!key->owned || key->role != RH_ROLE_COMPONENT)
        return;
    key->former_keys = read_former_names(reader, json, "former_keys");
    key->migrate = reader_flag(reader, json, "migrate");
    key->converts = reader_flag(reader, json, "converts");
    key->transient = reader_flag(reader, json, "transient");
    key->transient_entity = reader_flag(reader, json, "transient_entity");
    key->owner_writes = reader_flag(reader, json, "owner_writes");
}

static void read_term(JsonReader *reader, const json_t *json, Target target)
{
    Term *term = target.item;
    term->kind = read_word(reader, json, "kind", term_kind_name, RH_TERM_END);
    if (term->kind < RH_TERM_ALL)
        term->key = reader_text(reader, json, "key", MAX_KEY);
}

static void read_terms(JsonReader *reader, const json_t *json, Terms *terms)
{
    terms->items = read_list(reader, json, "terms", sizeof(Term), &terms->count, read_term);
    if (!reader->failed)
        reader_check(reader, terms_check(*terms, reader->diag));
}

static void read_order(JsonReader *reader, const json_t *json, Target target)
{
    OrderDecl *order = target.item;
    order->plugin = reader_text(reader, json, NULL, MAX_BASELINE_TEXT);
    if (reader->failed)
        return;
    char *colon = strchr(order->plugin, ':'); // In our own copy.
    if (colon) {
        *colon = '\0';
        order->system = colon + 1;
    }
    reader_check(reader, plugin_name_check(order->plugin, reader->diag));
}

static void read_replaced(JsonReader *reader, const json_t *json, Target target)
{
    *(const char **)target.item = read_checked(reader, json, NULL, system_label_check);
}

static void read_schedule(JsonReader *reader, const json_t *json, CallbackDecl *system)
{
    system->phase = read_word(reader, json, "phase", phase_name, RH_PHASE_DRAW);
    system->parallel = reader_flag(reader, json, "parallel");
    size_t count = length_of(json, "before") + length_of(json, "after");
    OrderDecl *orders = reader_allocate(reader, count, sizeof *orders);
    List list = {(char *)orders, sizeof *orders, &system->order_count, read_order};
    read_items(reader, json, "before", list, (Target){0});
    for (uint32_t i = 0; orders && i < system->order_count; i++)
        orders[i].before = true;
    read_items(reader, json, "after", list, (Target){0});
    system->orders = orders;
    system->replaces = (const char *const *)
        read_list(reader, json, "replaces", sizeof(char *), &system->replaces_count, read_replaced);
}

static void read_callback(JsonReader *reader, const json_t *json, Target target)
{
    CallbackDecl *callback = target.item;
    callback->kind = read_word(reader, json, "kind", callback_kind_name, RH_CALLBACK_READY);
    callback->name = reader_text(reader, json, "name", MAX_BASELINE_TEXT);
    callback->file = reader_text(reader, json, "file", MAX_BASELINE_TEXT);
    callback->line = reader_count(reader, json, "line");
    read_terms(reader, json, &callback->terms);
    if (json_object_get(json, "key"))
        callback->key = read_checked(reader, json, "key", key_check);
    if (callback->kind == RH_CALLBACK_SYSTEM)
        read_schedule(reader, json, callback);
    if (callback->kind == RH_CALLBACK_HANDLER)
        callback->priority = (int32_t)reader_whole(reader, json, "priority", INT32_MIN, INT32_MAX);
    if (callback->kind == RH_CALLBACK_TASK)
        callback->payload_size = reader_count(reader, json, "payload_size");
    if (callback->kind == RH_CALLBACK_TIMER)
        callback->former_names = read_former_names(reader, json, "former_names");
    callback->has_from_version = json_object_get(json, "from_version") != NULL;
    if (callback->has_from_version)
        callback->from_version = reader_count(reader, json, "from_version");
    if (json_object_get(json, "help"))
        callback->help = reader_text(reader, json, "help", MAX_BASELINE_TEXT);
    if (json_object_get(json, "arguments"))
        callback->arguments = read_layout(reader, json_object_get(json, "arguments"));
}

static void read_query(JsonReader *reader, const json_t *json, Target target)
{
    QueryDecl *query = target.item;
    query->name = reader_text(reader, json, "name", MAX_BASELINE_TEXT);
    read_terms(reader, json, &query->terms);
}

static void read_data(JsonReader *reader, const json_t *json, Target target)
{
    DataDecl *data = target.item;
    data->name = reader_text(reader, json, "name", MAX_BASELINE_TEXT);
    data->path = reader_text(reader, json, "path", MAX_BASELINE_TEXT);
    if (!reader_flag(reader, json, "prefabs"))
        data->layout = read_layout(reader, json_object_get(json, "layout"));
}

// For items whose first member is their name.
static void sort_by_name(JsonReader *reader, const void *items, uint32_t count, size_t size)
{
    if (reader->failed)
        return;
    sort_by_string((void *)items, count, size, 0);
    const char *previous = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)items + i * size);
        if (previous && strcmp(previous, name) == 0)
            reader_fail(reader, "'%s' is listed twice", name);
        previous = name;
    }
}

static void read_keys(JsonReader *reader, const json_t *json, PluginDecl *plugin)
{
    if (!json_object_get(json, "components"))
        reader_fail(reader, "\"components\" must be an array");
    size_t count =
        length_of(json, "components") + length_of(json, "events") + length_of(json, "services");
    KeyDecl *keys = reader_allocate(reader, count, sizeof *keys);
    plugin->keys = keys;
    List list = {(char *)keys, sizeof *keys, &plugin->key_count, read_key};
    read_items(reader,
               json,
               "components",
               list,
               (Target){.plugin = plugin, .role = RH_ROLE_COMPONENT});
    read_items(reader, json, "events", list, (Target){.plugin = plugin, .role = RH_ROLE_EVENT});
    read_items(reader, json, "services", list, (Target){.plugin = plugin, .role = RH_ROLE_SERVICE});
    sort_by_name(reader, keys, plugin->key_count, sizeof *keys);
}

static int compare_callbacks(const void *left, const void *right)
{
    const CallbackDecl *a = left;
    const CallbackDecl *b = right;
    int order = strcmp(a->file, b->file);
    if (!order)
        order = COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->address, b->address);
}

static void read_callbacks(JsonReader *reader, const json_t *json, PluginDecl *plugin)
{
    size_t count = length_of(json, "systems") + length_of(json, "callbacks");
    CallbackDecl *callbacks = reader_allocate(reader, count, sizeof *callbacks);
    plugin->callbacks = callbacks;
    List list = {(char *)callbacks, sizeof *callbacks, &plugin->callback_count, read_callback};
    read_items(reader, json, "systems", list, (Target){0});
    read_items(reader, json, "callbacks", list, (Target){0});
    if (reader->failed)
        return;
    // A baseline has no sequence numbers, so callbacks that share a line keep the file's order.
    for (size_t i = 0; i < count; i++)
        callbacks[i].address = i;
    qsort(callbacks, count, sizeof *callbacks, compare_callbacks);
    for (size_t i = 0; i < count; i++)
        callbacks[i].address = 0;
}

static void read_plugin(JsonReader *reader, const json_t *json, PluginDecl *plugin)
{
    plugin->name = read_checked(reader, json, "name", plugin_name_check);
    plugin->version = read_checked(reader, json, "version", version_check);
    plugin->abi_level = reader_count(reader, json, "abi_level");
    plugin->dependencies = read_list(reader,
                                     json,
                                     "dependencies",
                                     sizeof(DependencyDecl),
                                     &plugin->dependency_count,
                                     read_dependency);
    sort_by_name(reader, plugin->dependencies, plugin->dependency_count, sizeof(DependencyDecl));
    read_keys(reader, json, plugin);
    read_callbacks(reader, json, plugin);
    plugin->queries =
        read_list(reader, json, "queries", sizeof(QueryDecl), &plugin->query_count, read_query);
    plugin->data =
        read_list(reader, json, "data", sizeof(DataDecl), &plugin->data_count, read_data);
    sort_by_name(reader, plugin->data, plugin->data_count, sizeof(DataDecl));
}

PluginDecl *plugin_decl_from_json(const json_t *json, Diag *diag)
{
    Arena arena = {0};
    JsonReader reader = {.arena = &arena, .diag = diag};
    const json_t *format = json_object_get(json, "format");
    if (!json_is_integer(format))
        reader_fail(
            &reader,
            "it has no \"format\", so it is no baseline; make one with `rehull inspect --json`");
    else if (json_integer_value(format) != BASELINE_FORMAT)
        reader_fail(&reader,
                    "the baseline has format %" JSON_INTEGER_FORMAT
                    ", and this rehull reads format %d",
                    json_integer_value(format),
                    BASELINE_FORMAT);
    PluginDecl *plugin = reader_allocate(&reader, 1, sizeof *plugin);
    if (!plugin)
        return NULL;
    read_plugin(&reader, json, plugin);
    plugin->arena = arena;
    if (!reader.failed)
        return plugin;
    plugin_decl_free(plugin);
    return NULL;
}
