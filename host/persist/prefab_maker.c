#include "persist/prefab_maker.h"

#include "base/limits.h"
#include "base/nearest.h"
#include "persist/scene_file.h"
#include "plan/keys.h"
#include "types/heap.h"
#include "types/value_json.h"

#include <sys/param.h>

// A place in a template. These form a chain on the stack, from the innermost outwards.
typedef struct Where {
    Template *template;
    const struct Where *outer;
    const char *step; // A member's name or an item's number.
} Where;

// A prefab while it is being built.
typedef struct Draft {
    Prefab *prefab;
    PrefabPart *parts;
    PrefabChild *children;
} Draft;

#define bad_value(maker, ...) diag_fail((maker)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static Where inside(const Where *outer, const char *step)
{
    return (Where){outer->template, outer, step};
}

static void add_steps(Text *pointer, const Where *where)
{
    if (where->outer)
        add_steps(pointer, where->outer);
    json_pointer_add(pointer, where->step);
}

// `rest` is a JSON Pointer from that place on. Always false.
static bool blame(Maker *maker, Where where, const char *rest)
{
    maker->culprit = where.template->file;
    if (maker->diag->code == RH_ERROR_NO_MEMORY)
        return false;
    const JsonSource *source = &maker->culprit->source;
    Text pointer = {0};
    add_steps(&pointer, &where);
    text_add(&pointer, rest);
    json_blame(source, json_source_start(source), text_string(&pointer), maker->diag);
    text_free(&pointer);
    return false;
}

static void *allocate(Maker *maker, size_t size, size_t align)
{
    Arena *arena = &maker->prefabs->arena;
    maker->size += size;
    if (maker->size > (size_t)MAX_PREFAB_MIB << 20) {
        diag_set(maker->diag, RH_ERROR_LIMIT, "the prefabs take more than %d MiB", MAX_PREFAB_MIB);
        return NULL;
    }
    void *memory = diag_allocated(maker->diag, arena_take(arena, size + 1, align));
    return memory ? memset(memory, 0, size) : NULL;
}

#define allocate_items(maker, T, count) ((T *)allocate(maker, sizeof(T) * (count), _Alignof(T)))

// ---- Other plugins ----

static const PluginDecl *owner_of(const Maker *maker, const char *key)
{
    for (uint32_t i = 0; i < maker->input->plugin_count; i++) {
        if (key_is_owned_by(key, maker->input->plugins[i]->name))
            return maker->input->plugins[i];
    }
    return NULL;
}

static const DependencyDecl *dependency_for(const PluginDecl *plugin, const char *key)
{
    for (uint32_t i = 0; i < plugin->dependency_count; i++) {
        if (key_is_owned_by(key, plugin->dependencies[i].name))
            return &plugin->dependencies[i];
    }
    return NULL;
}

// Whether the key is unknown only because its plugin is not here, and that is no mistake.
static bool may_be_absent(const Maker *maker, const PrefabFile *file, const char *key)
{
    return !owner_of(maker, key) && (file->was_good || dependency_for(file->plugin, key));
}

// `rehull check` knows a plugin of a baseline, but not its files.
static bool has_unread_prefabs(const Maker *maker, const PluginDecl *plugin)
{
    for (uint32_t i = 0; i < maker->input->file_count; i++) {
        if (maker->input->files[i].plugin == plugin)
            return false;
    }
    return plugin && plugin_decl_has_prefabs(plugin);
}

static bool fail_unknown(const Maker *maker, const char *what, const Nearest *nearest)
{
    const char *key = nearest->typed;
    diag_set(maker->diag, RH_ERROR_BAD_VALUE, "unknown %s '%.300s'", what, key);
    nearest_suggest(nearest, maker->diag);
    if (!nearest->best && strchr(key, ':') && !owner_of(maker, key))
        diag_append(maker->diag,
                    "; its plugin is not loaded: say that it is needed with RH_DEPENDS, or that it "
                    "may be absent with RH_SOFT_DEPENDS");
    return false;
}

// *found is NULL if the component's plugin is absent. A soft dependency's is then just left out.
static bool find_component(Maker *maker, const Where *where, Prefab *prefab, const KeyDecl **found)
{
    const char *key = where->step;
    const PrefabFile *file = where->template->file;
    if ((*found = string_map_get(&maker->components, key)))
        return true;
    if (may_be_absent(maker, file, key)) {
        const DependencyDecl *dependency = dependency_for(file->plugin, key);
        if (!dependency || !dependency->soft)
            prefab->lacks = key;
        return true;
    }
    Nearest nearest = {.typed = key};
    for (uint32_t i = 0; i < maker->components.capacity; i++) {
        if (maker->components.entries[i].key)
            nearest_offer(&nearest, maker->components.entries[i].text);
    }
    return fail_unknown(maker, "component", &nearest) || blame(maker, *where, "");
}

// ---- Components ----

// Only an instance can say which entity a name means.
static bool note_reference(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    PrefabPart *part = user;
    part->is_variable = true;
    *entity = 0;
    if (text[0] != '@')
        return name_check(text, diag);
    return strcmp(text, PREFAB_PARENT) == 0 ||
           diag_fail(diag,
                     RH_ERROR_BAD_VALUE,
                     "expected an entity's name, \"" PREFAB_PARENT "\" or null, got '%.60s'",
                     text);
}

static bool add_layer(Maker *maker, const Where *where, PrefabPart *part, const json_t *json)
{
    const Type *type = part->layout->type;
    PrefabLayer *layer = allocate_items(maker, PrefabLayer, 1);
    void *value = layer ? allocate(maker, type->size, type->align) : NULL;
    if (!value)
        return blame(maker, *where, "");
    memcpy(value,
           part->value && !part->is_variable ? part->value : part->layout->defaults,
           type->size);
    *layer = (PrefabLayer){json, part->layers};
    part->layers = layer;
    part->value = value;
    part->is_variable |= type_has_buffers(type) && json_object_size(json);
    Heap heap = {0};
    ValueReader reader = {.resolve = note_reference,
                          .user = part,
                          .needs_nul = true,
                          .heap = &heap};
    bool fits = value_from_json(type, json, value, &reader, maker->diag);
    heap_free(&heap);
    if (!fits)
        diag_prefix(maker->diag, "%s: ", part->key);
    return fits || blame(maker, *where, reader.path);
}

static bool add_part(Maker *maker, const Where *where, Draft *draft, const json_t *json)
{
    const char *key = where->step;
    Prefab *prefab = draft->prefab;
    const KeyDecl *decl = NULL;
    if (!key_is_string_tag(key)) {
        if (!find_component(maker, where, prefab, &decl))
            return false;
        if (!decl)
            return true;
    } else if (!key_check(key, maker->diag)) {
        return blame(maker, *where, "");
    } else if (!json_is_null(json) && (!json_is_object(json) || json_object_size(json))) {
        return bad_value(maker, "%s: expected {} for a tag", key) || blame(maker, *where, "");
    }
    uint32_t at = 0;
    while (at < prefab->part_count && strcmp(draft->parts[at].key, key) != 0)
        at++;
    if (json_is_null(json)) {
        if (at < prefab->part_count)
            draft->parts[at] = draft->parts[--prefab->part_count];
        return true;
    }
    if (at == MAX_SPAWN_VALUES)
        return diag_fail(maker->diag,
                         RH_ERROR_LIMIT,
                         "a prefab has at most %d components",
                         MAX_SPAWN_VALUES) ||
               blame(maker, *where, "");
    if (at == prefab->part_count)
        draft->parts[prefab->part_count++] =
            (PrefabPart){key, .layout = decl ? decl->layout : NULL};
    return !decl || add_layer(maker, where, &draft->parts[at], json);
}

// ---- Templates ----

static const Prefab *build(Maker *maker, const Where *where, json_t *json);

const Prefab *maker_build_template(Maker *maker, Template *template)
{
    if (!template->prefab) {
        template->is_being_built = true;
        template->prefab =
            build(maker, &(Where){template, .step = template->member}, template->json);
        template->is_being_built = false;
    }
    return template->prefab;
}

static bool fail_cycle(const Maker *maker, const Template *first, const Template *last)
{
    diag_set(maker->diag, RH_ERROR_BAD_VALUE, "a cycle of prefabs: %s", last->key);
    for (const Template *at = first;; at = at->needs) {
        diag_append(maker->diag, " -> %s", at->key);
        if (at == last)
            return false;
    }
}

// A name without a plugin is one of the file's own plugin. NULL if out of memory.
static const char *full_key(Maker *maker, const PrefabFile *file, const char *name)
{
    const char *plugin = strchr(name, ':') ? "" : file->plugin->name;
    char *key = allocate_items(maker, char, strlen(plugin) + strlen(name) + 2);
    if (key)
        stpcpy(stpcpy(stpcpy(key, plugin), *plugin ? ":" : ""), name);
    return key;
}

static bool read_base(Maker *maker, Where where, const json_t *name, Prefab *base)
{
    if (!json_is_string(name))
        return bad_value(maker, "expected the name of a prefab") || blame(maker, where, "");
    const char *key = full_key(maker, where.template->file, json_string_value(name));
    if (!key)
        return blame(maker, where, "");
    Template *template = string_map_get(&maker->templates_by_key, key);
    if (!template && (may_be_absent(maker, where.template->file, key) ||
                      has_unread_prefabs(maker, owner_of(maker, key)))) {
        base->lacks = key;
        return true;
    }
    if (!template) {
        Nearest nearest = {.typed = key};
        for (uint32_t i = 0; i < maker->templates.count; i++)
            nearest_offer(&nearest, maker->templates.items[i]->key);
        return fail_unknown(maker, "prefab", &nearest) || blame(maker, where, "");
    }
    if (template->is_being_built)
        return fail_cycle(maker, template, where.template) || blame(maker, where, "");
    where.template->needs = template;
    const Prefab *built = maker_build_template(maker, template);
    if (built)
        *base = *built;
    return built != NULL;
}

static bool add_child(Maker *maker, const Where *where, Draft *draft, json_t *json)
{
    Prefab *prefab = draft->prefab;
    const char *relation = where->outer->step;
    const Prefab *child = build(maker, where, json);
    if (!child)
        return false;
    for (uint32_t i = 0; i < child->part_count; i++) {
        if (strcmp(child->parts[i].key, relation) == 0)
            return bad_value(maker,
                             "the child's %s links it to its parent; leave it out",
                             relation) ||
                   blame(maker, *where, "");
    }
    draft->children[prefab->child_count++] = (PrefabChild){relation, child};
    prefab->entity_count += child->entity_count;
    prefab->depth = MAX(prefab->depth, child->depth + 1);
    prefab->lacks = prefab->lacks ? prefab->lacks : child->lacks;
    return prefab->entity_count <= MAX_PREFAB_ENTITIES ||
           diag_fail(maker->diag,
                     RH_ERROR_LIMIT,
                     "an instance would have more than %d entities",
                     MAX_PREFAB_ENTITIES) ||
           blame(maker, *where, "");
}

static bool add_children_by(Maker *maker, Where where, Draft *draft, const json_t *list)
{
    const KeyDecl *decl;
    if (!find_component(maker, &where, draft->prefab, &decl))
        return false;
    if (decl && !decl->layout->type->relation)
        return bad_value(maker, "%s is not a relation", decl->key) || blame(maker, where, "");
    if (!json_is_array(list))
        return bad_value(maker, "expected an array of templates") || blame(maker, where, "");
    for (size_t i = 0; decl && i < json_array_size(list); i++) {
        char number[INTEGER_TEXT_SIZE];
        Where item = inside(&where, integer_format(i, number));
        if (!add_child(maker, &item, draft, json_array_get(list, i)))
            return false;
    }
    return true;
}

static bool add_children(Maker *maker, Where where, Draft *draft, json_t *children)
{
    if (!json_is_object(children))
        return bad_value(maker,
                         "expected an object with an array of templates for each relation") ||
               blame(maker, where, "");
    const char *key;
    json_t *list;
    json_object_foreach (children, key, list) {
        if (!add_children_by(maker, inside(&where, key), draft, list))
            return false;
    }
    return true;
}

static bool add_member(Maker *maker, Where where, Draft *draft, json_t *json)
{
    static const char *const words[] = {"extends", "children", "name", "tags", NULL};
    const char *rule = "a template has extends, children, a name, tags, and components by key, as "
                       "plugin:name";
    const char *member = where.step;
    if (strchr(member, ':'))
        return add_part(maker, &where, draft, json);
    if (strcmp(member, "children") == 0)
        return add_children(maker, where, draft, json);
    if (strcmp(member, "name") != 0)
        return scene_check_member(member, words, rule, maker->diag) || blame(maker, where, "");
    draft->prefab->name = json_string_value(json);
    return (draft->prefab->name ? name_check(draft->prefab->name, maker->diag)
                                : bad_value(maker, "a name is a string")) ||
           blame(maker, where, "");
}

// Starts from a copy of the base, with room for all that the template adds.
static bool start_draft(Maker *maker, const Prefab *base, json_t *json, Draft *draft)
{
    size_t child_count = base->child_count;
    const char *key;
    json_t *list;
    json_object_foreach (json_object_get(json, "children"), key, list)
        child_count += json_array_size(list);
    if (!(draft->prefab = allocate_items(maker, Prefab, 1)) ||
        !(draft->parts =
              allocate_items(maker, PrefabPart, base->part_count + json_object_size(json))) ||
        !(draft->children = allocate_items(maker, PrefabChild, child_count)))
        return false;
    for (uint32_t i = 0; i < base->part_count; i++)
        draft->parts[i] = base->parts[i];
    for (uint32_t i = 0; i < base->child_count; i++)
        draft->children[i] = base->children[i];
    *draft->prefab = *base;
    draft->prefab->key = draft->prefab->name = NULL;
    draft->prefab->parts = draft->parts;
    draft->prefab->children = draft->children;
    draft->prefab->depth++;
    return true;
}

static bool expand_tags(Maker *maker, const Where *where, json_t *json)
{
    if (!json_is_object(json))
        return bad_value(maker, "a template is an object of components by key") ||
               blame(maker, *where, "");
    Text pointer = {0};
    bool done = scene_expand_tags(json, &pointer, maker->diag) ||
                blame(maker, *where, text_string(&pointer));
    text_free(&pointer);
    return done;
}

static bool fill_draft(Maker *maker, const Where *where, json_t *json, Draft *draft)
{
    Prefab base = {.entity_count = 1};
    const json_t *extends = json_object_get(json, "extends");
    if (!expand_tags(maker, where, json) ||
        (extends && !read_base(maker, inside(where, "extends"), extends, &base)))
        return false;
    if (!start_draft(maker, &base, json, draft))
        return blame(maker, *where, "");
    const char *member;
    json_t *value;
    json_object_foreach (json, member, value) {
        if (!add_member(maker, inside(where, member), draft, value))
            return false;
    }
    return true;
}

static const Prefab *build(Maker *maker, const Where *where, json_t *json)
{
    Draft draft = {0};
    bool is_shallow = ++maker->depth <= MAX_PREFAB_DEPTH;
    if (is_shallow && !fill_draft(maker, where, json, &draft))
        return NULL;
    maker->depth--;
    if (is_shallow && draft.prefab->depth <= MAX_PREFAB_DEPTH) {
        draft.prefab->key = where->outer ? NULL : where->template->key;
        return draft.prefab;
    }
    diag_set(maker->diag,
             RH_ERROR_LIMIT,
             "prefabs extend and contain each other more than %d deep",
             MAX_PREFAB_DEPTH);
    blame(maker, *where, "");
    return NULL;
}

bool maker_list_template(Maker *maker, Template given)
{
    Where where = {&given, .step = given.member};
    const char *plugin = given.file->plugin->name;
    Template *template = allocate_items(maker, Template, 1);
    if (!template || !name_check(given.member, maker->diag) ||
        !(given.key = full_key(maker, given.file, given.member)))
        return blame(maker, where, "");
    if (!key_is_owned_by(given.key, plugin))
        return bad_value(maker,
                         "the prefabs here are %s's own; name this one without a plugin",
                         plugin) ||
               blame(maker, where, "");
    const Template *first = string_map_get(&maker->templates_by_key, given.key);
    if (first)
        return bad_value(maker, "%s is in %s already", given.key, first->file->source.origin) ||
               blame(maker, where, "");
    *template = given;
    return (string_map_set(&maker->templates_by_key, given.key, template) &&
            array_push(&maker->templates, template)) ||
           diag_no_memory(maker->diag);
}
