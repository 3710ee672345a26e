// One transaction: every entity is found or made before any value is read, so a reference may point
// forwards. Observers are told of each new entity once, with all its values, as after a spawn.
#include "persist/scene.h"

#include "base/limits.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/entity_json.h"
#include "ecs/flush.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "ecs/notices.h"
#include "ecs/relation.h"
#include "ecs/table.h"
#include "ecs/world.h"
#include "persist/prefab_instance.h"
#include "persist/scene_file.h"
#include "persist/summary.h"
#include "plan/keys.h"
#include "types/layout_json.h"

#include <unistd.h>

// What became of one of the file's entities.
typedef struct Placed {
    World *world;
    rh_entity entity;
    bool is_new;
} Placed;

typedef enum SlotUse {
    SLOT_UNUSED,
    SLOT_FOR_NEW,  // A new entity of the scene has asked for it.
    SLOT_FOR_KEPT, // Its entity is one of the scene's.
} SlotUse;

enum {
    SLOTS_PER_ENTRY = 32 // At two bits each.
};

typedef struct Scene {
    Ecs *ecs;
    const Prefabs *prefabs;
    Diag *diag;
    SceneFile file;
    Placed *placed; // As file.entities. Those of no list have no world.
    Map slots;      // The SlotUse of each slot, in groups of SLOTS_PER_ENTRY.
    bool has_handles;
    World *reading; // The world of the entity whose values are being read.
    SceneCounts counts;
} Scene;

static bool ecs_failed(const Scene *scene)
{
    return diag_fail(scene->diag, scene->ecs->error, "%s", ecs_error_text(scene->ecs));
}

static bool blame(const Scene *scene, const Placed *placed, const char *pointer)
{
    return scene_file_blame_entity(&scene->file, (uint32_t)(placed - scene->placed), pointer);
}

// The host's own layout counts if it has one, and values are then read by field name.
static bool adopt_layout(Scene *scene, const char *key, Layout *layout)
{
    Component *component = component_intern(scene->ecs, key);
    if (!component)
        return ecs_failed(scene);
    if (!component->layout)
        return component_define(scene->ecs,
                                component,
                                layout,
                                (ComponentOptions){.orphan = true}) ||
               ecs_failed(scene);
    return component->layout->version == layout->version ||
           diag_fail(scene->diag,
                     RH_ERROR_REFUSED,
                     "%s has layout version %u here and %u in the host, so its values mean "
                     "something else",
                     key,
                     layout->version,
                     component->layout->version);
}

static bool define_layouts(Scene *scene)
{
    if (!layouts_check_size(scene->file.layouts, scene->diag))
        return scene_file_blame(&scene->file, "layouts", NULL);
    const char *key;
    json_t *json;
    json_object_foreach (scene->file.layouts, key, json) {
        Layout *layout = key_check(key, scene->diag) ? layout_from_json(json, scene->diag) : NULL;
        bool defined = layout && adopt_layout(scene, key, layout);
        layout_release(layout);
        if (!defined)
            return scene_file_blame(&scene->file, "layouts", key);
    }
    return true;
}

static bool open_worlds(Scene *scene)
{
    const char *name;
    json_t *list;
    json_object_foreach (scene->file.worlds, name, list) {
        bool was_open = world_find(scene->ecs, name) != NULL;
        World *world = world_named(scene->ecs, name);
        if (!world)
            return ecs_failed(scene) || scene_file_blame(&scene->file, "worlds", name);
        // A dump holds what the world hooks made already.
        world->announced |= scene->file.replace && !was_open;
    }
    return true;
}

static SlotUse use_of_slot(const Scene *scene, uint32_t at)
{
    const MapEntry *entry = map_find(&scene->slots, at / SLOTS_PER_ENTRY + 1);
    return entry ? entry->number >> at % SLOTS_PER_ENTRY * 2 & 3 : SLOT_UNUSED;
}

static bool take_slot(Scene *scene, const Placed *placed, const char *pointer)
{
    uint32_t at = entity_slot_number(placed->entity);
    if (use_of_slot(scene, at) != SLOT_UNUSED)
        return diag_fail(scene->diag,
                         RH_ERROR_TAKEN,
                         "an earlier entity of the scene has the same name, or its handle has the "
                         "same index") ||
               blame(scene, placed, pointer);
    MapEntry *entry = map_put(&scene->slots, at / SLOTS_PER_ENTRY + 1);
    if (!entry)
        return diag_no_memory(scene->diag);
    uint64_t use = placed->is_new ? SLOT_FOR_NEW : SLOT_FOR_KEPT;
    entry->number |= use << at % SLOTS_PER_ENTRY * 2;
    return true;
}

// Whether the host has the very entity that has this handle in the scene.
static bool is_there(const Scene *scene, const World *world, const SceneEntity *entity)
{
    if (!entity_alive(scene->ecs, world, entity->handle))
        return false;
    const char *name = name_of(scene->ecs, entity->handle);
    return name && entity->name ? strcmp(name, entity->name) == 0 : name == entity->name;
}

// Finds the entity if the host has it already, or notes the handle that it asks for.
static bool match_entity(Scene *scene, World *world, uint32_t index)
{
    const SceneEntity *entity = &scene->file.entities.items[index];
    Placed *placed = &scene->placed[index];
    placed->world = world;
    placed->entity = entity->handle;
    if (!entity->handle && entity->name && !scene->file.replace)
        placed->entity = name_find(scene->ecs, world, entity->name);
    placed->is_new = entity->handle ? !is_there(scene, world, entity) : !placed->entity;
    scene->has_handles |= entity->handle != 0;
    return !placed->entity || take_slot(scene, placed, entity->handle ? "/handle" : "/name");
}

static bool match_entities(Scene *scene, World *default_world)
{
    for (uint32_t i = 0; i < scene->file.lists.count; i++) {
        const SceneList *list = &scene->file.lists.items[i];
        World *world = list->world ? world_find(scene->ecs, list->world) : default_world;
        for (uint32_t k = 0; k < list->count; k++) {
            if (!match_entity(scene, world, list->first + k))
                return false;
        }
    }
    return true;
}

// The old links must neither cascade nor make cycles with the scene's, so the lists start empty.
static bool evict_others(Scene *scene)
{
    Ecs *ecs = scene->ecs;
    HandleList others = {0};
    bool done = relations_unlink_all(ecs, NULL) || ecs_failed(scene);
    for (uint32_t at = 0; done && at < ecs->index.count; at++) {
        rh_entity entity = entity_make(at, ecs->index.slots[at].generation);
        if (entity_table(ecs, entity)->world && use_of_slot(scene, at) != SLOT_FOR_KEPT)
            done = array_push(&others, entity) || diag_no_memory(scene->diag);
    }
    done = done && (entity_evict(ecs, others.items, others.count) || ecs_failed(scene));
    scene->counts.destroyed = others.count;
    array_free(&others);
    return done;
}

static bool check_slot_is_free(const Scene *scene, const Placed *placed)
{
    const EntityIndex *index = &scene->ecs->index;
    uint32_t at = entity_slot_number(placed->entity);
    if (at >= index->count || !index->slots[at].table)
        return true;
    char handle[HANDLE_TEXT_SIZE];
    handle_format(entity_make(at, index->slots[at].generation), handle);
    diag_set(scene->diag,
             RH_ERROR_TAKEN,
             "the handle's slot is in use by another entity, %s; leave the handle out",
             handle);
    return blame(scene, placed, "/handle");
}

static bool claim_listed(Scene *scene, World **worlds, rh_entity *handles)
{
    uint32_t count = 0;
    const Placed *farthest = NULL;
    for (uint32_t i = 0; i < scene->file.entities.count; i++) {
        const Placed *placed = &scene->placed[i];
        if (!placed->is_new || !placed->entity)
            continue;
        if (!check_slot_is_free(scene, placed))
            return false;
        if (!farthest || entity_slot_number(placed->entity) > entity_slot_number(farthest->entity))
            farthest = placed;
        worlds[count] = placed->world;
        handles[count++] = placed->entity;
    }
    if (!count || entity_claim(scene->ecs, worlds, handles, count))
        return true;
    ecs_failed(scene);
    return blame(scene, farthest, "/handle");
}

static bool claim_handles(Scene *scene)
{
    World **worlds = calloc(scene->file.entities.count, sizeof(World *));
    rh_entity *handles = calloc(scene->file.entities.count, sizeof *handles);
    bool done =
        worlds && handles ? claim_listed(scene, worlds, handles) : diag_no_memory(scene->diag);
    free(worlds);
    free(handles);
    return done;
}

// This comes before the scene's own spawns. A string that only looks like a handle does no harm.
static bool keep_dead_handles_dead(Scene *scene)
{
    HandleList *handles = &scene->file.references;
    uint32_t dead = 0;
    for (uint32_t i = 0; i < handles->count; i++) {
        if (!entity_table(scene->ecs, handles->items[i])->world)
            handles->items[dead++] = handles->items[i];
    }
    bool done = entity_never_issue(scene->ecs, handles->items, dead) || ecs_failed(scene);
    array_free(handles);
    return done;
}

static bool make_entity(Scene *scene, Placed *placed, const char *name)
{
    if (name && name_find(scene->ecs, placed->world, name))
        return diag_fail(scene->diag,
                         RH_ERROR_TAKEN,
                         "another entity of world '%s' is named '%s'",
                         placed->world->name,
                         name);
    if (!placed->entity)
        placed->entity = entity_spawn(scene->ecs, placed->world, NULL, 0);
    return (placed->entity &&
            (!name || name_give(scene->ecs, placed->world, placed->entity, name))) ||
           ecs_failed(scene);
}

static bool make_entities(Scene *scene)
{
    Silence silence = notices_silence(scene->ecs);
    if (scene->has_handles && (!claim_handles(scene) || !keep_dead_handles_dead(scene)))
        return false;
    for (uint32_t i = 0; i < scene->file.lists.count; i++) {
        const SceneList *list = &scene->file.lists.items[i];
        for (uint32_t at = list->first; at < list->first + list->count; at++) {
            Placed *placed = &scene->placed[at];
            if (placed->is_new && !make_entity(scene, placed, scene->file.entities.items[at].name))
                return blame(scene, placed, "/name");
            scene->counts.spawned += placed->is_new;
            scene->counts.merged += !placed->is_new;
        }
    }
    notices_end_silence(scene->ecs, silence);
    return true;
}

// The world of "WORLD/NAME", or NULL.
static const World *world_in_reference(const Ecs *ecs, const char *text)
{
    char name[MAX_NAME + 1] = "";
    size_t length = strcspn(text, "/");
    if (!text[length] || length > MAX_NAME)
        return NULL;
    return world_find(ecs, memcpy(name, text, length));
}

static bool resolve(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    Scene *scene = user;
    if (handle_parse(text, entity))
        return true;
    const World *other = world_in_reference(scene->ecs, text);
    if (other && !name_find(scene->ecs, scene->reading, text))
        return entity_resolve(scene->ecs, other, strchr(text, '/') + 1, entity, diag);
    return entity_resolve(scene->ecs, scene->reading, text, entity, diag);
}

// Adds a null, which removes it, for each saved component that the scene does not give the entity.
static bool remove_unlisted(const Scene *scene, const Placed *placed, json_t *components)
{
    const Table *table = entity_table(scene->ecs, placed->entity);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Component *component = table->columns[i].component;
        if (!component->options.transient && !json_object_get(components, component->key) &&
            json_object_set_new(components, component->key, json_null()) != 0)
            return false;
    }
    return true;
}

// Takes the member "extends" out, and gives the entity what that prefab has.
static bool
extend(const Scene *scene, ExistingInstance *instance, json_t *components, Text *pointer)
{
    const json_t *name = json_object_get(components, "extends");
    if (!name)
        return true;
    if (json_is_string(name))
        instance->prefab = prefabs_find(scene->prefabs, json_string_value(name), scene->diag);
    else
        diag_set(scene->diag, RH_ERROR_BAD_VALUE, "expected the name of a prefab");
    if (!instance->prefab || !prefab_set_components(scene->ecs, *instance, scene->diag)) {
        text_add(pointer, "/extends");
        return false;
    }
    json_object_del(components, "extends");
    // They count as listed, in a scene that removes what is not.
    for (uint32_t i = 0; scene->file.replace && i < instance->prefab->part_count; i++) {
        const char *key = instance->prefab->parts[i].key;
        if (!json_object_get(components, key) &&
            json_object_set_new(components, key, json_object()) != 0)
            return diag_no_memory(scene->diag);
    }
    return true;
}

static bool fill_entity(void *user, uint32_t index, json_t *components, Text *pointer)
{
    Scene *scene = user;
    Ecs *ecs = scene->ecs;
    const Placed *placed = &scene->placed[index];
    ValueReader reader = {.resolve = resolve, .user = scene, .heap = &ecs->heap};
    ExistingInstance instance = {placed->world, placed->entity, .names = &reader};
    scene->reading = placed->world;
    Silence silence = notices_silence(ecs);
    if (!scene_expand_tags(components, pointer, scene->diag) ||
        !extend(scene, &instance, components, pointer))
        return false;
    if (scene->file.replace && !remove_unlisted(scene, placed, components))
        return diag_no_memory(scene->diag);
    if (!entity_merge_json(ecs,
                           placed->world,
                           placed->entity,
                           components,
                           NULL,
                           &reader,
                           scene->diag)) {
        text_add(pointer, reader.path);
        return false;
    }
    if (placed->is_new) {
        notices_end_silence(ecs, silence);
        rh_cause cause = scene->file.replace ? RH_CAUSE_RESTORED : RH_CAUSE_SPAWNED;
        if (!notices_announce(ecs, placed->entity, cause))
            return ecs_failed(scene);
    }
    return !instance.prefab || prefab_add_children(ecs, instance, scene->diag);
}

static bool change_worlds(Scene *scene, World *world)
{
    bool matched = define_layouts(scene) && open_worlds(scene) && match_entities(scene, world) &&
                   (!scene->file.replace || evict_others(scene));
    map_free(&scene->slots);
    return matched && make_entities(scene) &&
           scene_file_read_values(&scene->file, fill_entity, scene) &&
           (!scene->file.replace || relations_link_all(scene->ecs, NULL, true) ||
            ecs_failed(scene));
}

static bool run(Scene *scene, World *world)
{
    scene->placed = calloc(scene->file.entities.count + 1, sizeof *scene->placed);
    if (!scene->placed)
        return diag_no_memory(scene->diag);
    // What observers are owed from before must not be mistaken for the scene's doing.
    if (!ecs_flush(scene->ecs))
        return ecs_failed(scene);
    EcsMark mark = ecs_begin(scene->ecs);
    if (!change_worlds(scene, world)) {
        ecs_undo(scene->ecs, mark);
        return false;
    }
    ecs_commit(scene->ecs);
    return true;
}

static bool apply_source(Ecs *ecs,
                         const Prefabs *prefabs,
                         World *world,
                         const JsonSource *source,
                         SceneCounts *counts,
                         Diag *diag)
{
    Scene scene = {.ecs = ecs, .prefabs = prefabs, .diag = diag};
    bool done = scene_file_read(&scene.file, source, diag) && run(&scene, world);
    *counts = done ? scene.counts : (SceneCounts){0};
    scene_file_free(&scene.file);
    free(scene.placed);
    return done;
}

bool scene_apply(Ecs *ecs,
                 const Prefabs *prefabs,
                 World *world,
                 const char *origin,
                 const char *bytes,
                 size_t length,
                 SceneCounts *counts,
                 Diag *diag)
{
    JsonSource source = json_source(origin, bytes, length);
    return apply_source(ecs, prefabs, world, &source, counts, diag);
}

bool scene_apply_file(Ecs *ecs,
                      const Prefabs *prefabs,
                      World *world,
                      const char *path,
                      SceneCounts *counts,
                      Diag *diag)
{
    if (file_is_save(path))
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "%s: a save, not a scene; open it with --save",
                         path);
    JsonSource source;
    if (!json_source_open(&source, path, diag))
        return false;
    bool done = apply_source(ecs, prefabs, world, &source, counts, diag);
    close(source.descriptor);
    return done;
}
