// The sections that say what the others refer to: HOST, KEYS and WRLD.
#include "ecs/component.h"
#include "ecs/journal.h"
#include "ecs/world.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "types/spans.h"
#include "json/parse.h"
#include "json/write.h"

#include <xxhash.h>

// Far enough from the end of the numbers that no due tick ever wraps around.
#define MAX_SAVED_TICK (UINT64_C(1) << 62)

// ---- HOST ----

bool write_host(Snapshot *snapshot)
{
    const KnownPlugins *known_plugins = &snapshot->state->known_plugins;
    put_u64(snapshot->text, snapshot->state->tick);
    for (uint32_t i = 0; i < known_plugins->count; i++) {
        if (known_plugins->items[i].reason != RH_LOAD_FIRST)
            put_string(snapshot->text, known_plugins->items[i].plugin);
    }
    return true;
}

static bool read_plugin(Restore *restore)
{
    KnownPlugins *known_plugins = &restore->state->known_plugins;
    const char *name = take_string(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (!plugin_name_check(name, restore->diag))
        return restore_blame(restore);
    uint32_t count = known_plugins->count;
    if (count && strcmp(known_plugins->items[count - 1].plugin, name) >= 0)
        return restore_damaged(restore, "plugin '%s' is out of order", name);
    KnownPlugin *known = known_plugins_get(known_plugins, name);
    if (!known)
        return diag_no_memory(restore->diag);
    known->reason = RH_LOAD_RESTORED;
    return true;
}

bool read_host(Restore *restore)
{
    if (!restore_load(restore))
        return false;
    restore->state->tick = take_u64(&restore->in);
    if (restore->state->tick > MAX_SAVED_TICK)
        return restore_damaged(restore, "the tick count is too large");
    return restore_record_is_whole(restore) && restore_records(restore, read_plugin);
}

// ---- KEYS ----

// A component's layout is saved even without values, since a plan sees no row counts.
static bool is_saved(const Component *component)
{
    if (!component || !component->layout || component->options.transient)
        return false;
    return !key_is_string_tag(component->key) || component_count(component) > 0;
}

static bool is_new_to_release_1(const Type *type)
{
    return type_has_buffers(type) || type->relation;
}

// LIST comes before KEYS and only says that some layout there has a text or a list, or is a
// relation. Release 1 then refuses the file as newer. Without it, release 1 would meet the layout
// and call the file damaged.
bool write_list_mark(Snapshot *snapshot)
{
    const ComponentList *all = &snapshot->ecs->components;
    for (uint32_t id = 1; !snapshot->for_checkpoint && id < all->count; id++) {
        if (is_saved(all->items[id]) && is_new_to_release_1(all->items[id]->layout->type)) {
            put_u32(snapshot->text, 1);
            break;
        }
    }
    return true;
}

bool read_list_mark(Restore *restore)
{
    return restore_load(restore);
}

static bool clear_handle(const Span *span, void *field, void *unused)
{
    (void)span, (void)unused;
    handle_store(field, 0);
    return true;
}

static void write_key(Text *text, const Component *component)
{
    put_string(text, component->key);
    if (key_is_string_tag(component->key))
        return;
    json_t *json = layout_to_json(component->layout);
    json_text_write(json, 0, text);
    json_decref(json);
    put_string(text, "");
    put_u32(text, component->size);
    text_add_bytes(text, component->layout->defaults, component->size);
    // Default texts are in the JSON alone, so that the file holds no handle.
    if (!text->failed) {
        char *defaults = text->bytes + text->length - component->size;
        spans_visit_handles(component->layout->type, SPAN_TEXT, defaults, 1, clear_handle, NULL);
    }
}

// A load that changes anything about a layout makes a new one, so its address is in the version.
static uint64_t add_to_version(uint64_t version, const Component *component)
{
    const Layout *layout = component->layout;
    version = version_mix(version_mix(version, component->key_hash), (uintptr_t)layout);
    return XXH3_64bits_withSeed(layout->defaults, component->size, version ^ layout->hash);
}

bool write_keys(Snapshot *snapshot)
{
    const ComponentList *all = &snapshot->ecs->components;
    Component **saved = arena_new(&snapshot->arena, Component *, all->count);
    snapshot->key_numbers = arena_new(&snapshot->arena, uint32_t, all->count);
    if (!saved || !snapshot->key_numbers)
        return false;
    uint32_t count = 0;
    for (uint32_t id = 1; id < all->count; id++) {
        if (is_saved(all->items[id]))
            saved[count++] = all->items[id];
    }
    qsort(saved, count, sizeof *saved, component_compare_keys);
    uint64_t version = 0;
    for (uint32_t i = 0; i < count; i++) {
        snapshot->key_numbers[saved[i]->id] = i;
        version = add_to_version(version, saved[i]);
    }
    if (snapshot_text_is_unchanged(snapshot, version))
        return true;
    for (uint32_t i = 0; i < count; i++)
        write_key(snapshot->text, saved[i]);
    return true;
}

static Layout *read_layout(Restore *restore, const char *key)
{
    const char *text = take_string(&restore->in);
    uint32_t size = take_u32(&restore->in);
    take_bytes(&restore->in, size);
    if (!restore_record_is_whole(restore))
        return NULL;
    json_t *json = json_text_parse(NULL, text, strlen(text), restore->diag);
    Layout *layout = NULL;
    if (json && json_integer_value(json_object_get(json, "size")) != size)
        diag_set(restore->diag, RH_ERROR_BAD_SAVE, "its size is not that of its default value");
    else if (json)
        layout = layout_from_json(json, restore->diag);
    json_decref(json);
    if (!layout) {
        diag_prefix(restore->diag, "the layout of %s: ", key);
        restore_blame(restore);
    }
    return layout;
}

static bool define_orphan(Restore *restore, Component *component)
{
    Layout *layout = read_layout(restore, component->key);
    if (!layout)
        return false;
    ecs_begin(restore->ecs);
    ComponentOptions options = {.orphan = true};
    bool defined = component_define(restore->ecs, component, layout, options);
    ecs_commit(restore->ecs);
    layout_release(layout);
    return defined || restore_ecs_failed(restore);
}

static bool read_key(Restore *restore)
{
    const char *key = take_string(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (!key_check(key, restore->diag))
        return restore_blame(restore);
    uint32_t count = restore->keys.count;
    if (count && strcmp(restore->keys.items[count - 1]->key, key) >= 0)
        return restore_damaged(restore, "key %s is out of order", key);
    Component *component = component_intern(restore->ecs, key);
    if (!component)
        return restore_ecs_failed(restore);
    if (!array_push(&restore->keys, component))
        return diag_no_memory(restore->diag);
    return key_is_string_tag(key) || define_orphan(restore, component);
}

bool read_keys(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_key);
}

// ---- WRLD ----

bool write_worlds(Snapshot *snapshot)
{
    snapshot->world_numbers = arena_new(&snapshot->arena, uint32_t, snapshot->ecs->worlds.count);
    if (!snapshot->world_numbers)
        return false;
    uint32_t number = 0;
    for (const World *world = snapshot->ecs->main; world; world = world->next) {
        snapshot->world_numbers[world->index] = number++;
        put_string(snapshot->text, world->name);
    }
    snapshot->worlds_version = XXH3_64bits(snapshot->text->bytes, snapshot->text->length);
    return true;
}

static bool read_world(Restore *restore)
{
    const char *name = take_string(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (!name_check(name, restore->diag))
        return restore_blame(restore);
    World *world = world_named(restore->ecs, name);
    if (!world)
        return restore_ecs_failed(restore);
    world->announced = true;
    return array_push(&restore->worlds, world) || diag_no_memory(restore->diag);
}

bool read_worlds(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_world);
}
