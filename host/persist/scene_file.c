#include "persist/scene_file.h"

#include "base/limits.h"
#include "base/nearest.h"
#include "ecs/entity_index.h"
#include "plan/keys.h"
#include "types/value_json.h"

#include <stdio.h>

#define bad_value(diag, ...) diag_fail(diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

bool scene_file_blame(const SceneFile *file, const char *group, const char *key)
{
    Text pointer = {0};
    text_add(&pointer, file->root);
    if (group)
        json_pointer_add(&pointer, group);
    if (key)
        json_pointer_add(&pointer, key);
    json_blame(file->source, json_source_start(file->source), text_string(&pointer), file->diag);
    text_free(&pointer);
    return false;
}

bool scene_file_blame_entity(const SceneFile *file, uint32_t index, const char *pointer)
{
    const SceneList *list = file->lists.items;
    while (index - list->first >= list->count)
        list++;
    char whole[JSON_PATH_SIZE];
    (void)snprintf(whole, sizeof whole, "/%u%s", index - list->first, pointer);
    return json_blame(file->source, list->offset, whole, file->diag);
}

bool scene_check_member(const char *name, const char *const *known, const char *rule, Diag *diag)
{
    for (const char *const *word = known; *word; word++) {
        if (strcmp(name, *word) == 0)
            return true;
    }
    Nearest nearest = {.typed = name};
    for (; *known; known++)
        nearest_offer(&nearest, *known);
    diag_set(diag, RH_ERROR_BAD_VALUE, "unknown member '%.300s': %s", name, rule);
    nearest_suggest(&nearest, diag);
    return false;
}

static bool add_tag(json_t *object, const json_t *tag, Diag *diag)
{
    if (!json_is_string(tag))
        return bad_value(diag, "a tag is a string");
    char key[MAX_KEY + 2]; // One that is cut short is still too long.
    (void)snprintf(key, sizeof key, TAG_PREFIX "%s", json_string_value(tag));
    return key_check(key, diag) &&
           (json_object_set_new(object, key, json_object()) == 0 || diag_no_memory(diag));
}

bool scene_expand_tags(json_t *object, Text *pointer, Diag *diag)
{
    const json_t *tags = json_object_get(object, "tags");
    if (!tags)
        return true;
    if (!json_is_array(tags)) {
        text_add(pointer, "/tags");
        return bad_value(diag, "tags are an array of strings");
    }
    for (size_t i = 0; i < json_array_size(tags); i++) {
        if (!add_tag(object, json_array_get(tags, i), diag)) {
            text_format(pointer, "/tags/%zu", i);
            return false;
        }
    }
    json_object_del(object, "tags");
    return true;
}

// ---- The first pass ----

// What a key says about the value after it.
typedef enum Member {
    MEMBER_NONE, // There is no key: the value is an item of an array.
    MEMBER_OTHER,
    MEMBER_RESULT,
    MEMBER_ENTITIES,
    MEMBER_WORLDS,
    MEMBER_NAME,
    MEMBER_HANDLE,
} Member;

enum {
    DEEPEST_LIST = 3 // As in {"result": {"worlds": {"main": []}}}.
};

// In the document, each list of entities becomes an array that holds just the list's number.
typedef struct FirstPass {
    SceneFile *file;
    JsonTree tree;
    Member path[DEEPEST_LIST + 1]; // By depth, the keys that lead to the latest token.
    ARRAY(SceneList) lists;        // In the order of the text.
    uint32_t entity_depth;         // Zero outside a list.
    JsonToken key;                 // Of the entity's latest member, for its place.
    Member member;
    Text word;
} FirstPass;

// False unless it is a string that reads as a handle.
static bool token_handle(const JsonToken *token, rh_entity *entity)
{
    char text[HANDLE_TEXT_SIZE] = "";
    if (token->kind != TOKEN_STRING || token->length >= sizeof text)
        return false;
    return handle_parse(memcpy(text, token->text, token->length), entity);
}

static bool note_reference(FirstPass *pass, const JsonToken *token, Diag *diag)
{
    rh_entity entity;
    return !token_handle(token, &entity) || array_push(&pass->file->references, entity) ||
           diag_no_memory(diag);
}

static bool read_entity_key(FirstPass *pass, const JsonToken *key, Diag *diag)
{
    static const char *const words[] = {"name", "handle", "tags", "extends", NULL};
    const char *rule =
        "an entity has a name, a handle, tags, extends, and components by key, as plugin:name";
    pass->key = *key;
    pass->member = MEMBER_OTHER;
    if (token_is(key, "name"))
        pass->member = MEMBER_NAME;
    if (token_is(key, "handle"))
        pass->member = MEMBER_HANDLE;
    if (pass->member != MEMBER_OTHER || memchr(key->text, ':', key->length))
        return true;
    text_clear(&pass->word);
    text_add_bytes(&pass->word, key->text, key->length);
    return pass->word.failed ? diag_no_memory(diag)
                             : scene_check_member(text_string(&pass->word), words, rule, diag);
}

static bool read_name(SceneFile *file, SceneEntity *entity, const JsonToken *token)
{
    if (token->kind != TOKEN_STRING)
        return bad_value(file->diag, "a name is a string");
    entity->name = arena_substring(&file->names, token->text, token->length);
    return entity->name ? name_check(entity->name, file->diag) : diag_no_memory(file->diag);
}

static bool read_handle(SceneEntity *entity, const JsonToken *token, Diag *diag)
{
    if (!token_handle(token, &entity->handle))
        return bad_value(diag, "a handle is a string that reads @INDEX.GENERATION");
    uint32_t generation = entity_generation(entity->handle);
    return (generation && generation != LAST_GENERATION) ||
           bad_value(diag, "no entity has generation %u", generation);
}

// The token is a key of the latest entity, or the start or the end of the value for one.
static bool read_entity_member(FirstPass *pass, const JsonToken *token, Diag *diag)
{
    SceneFile *file = pass->file;
    SceneEntity *entity = &file->entities.items[file->entities.count - 1];
    if (token->kind == TOKEN_KEY)
        return read_entity_key(pass, token, diag);
    if (pass->member == MEMBER_NAME)
        return read_name(file, entity, token);
    return pass->member != MEMBER_HANDLE || read_handle(entity, token, diag);
}

static bool read_in_list(FirstPass *pass, const JsonToken *token, Diag *diag)
{
    if (token->depth > pass->entity_depth + 1)
        return note_reference(pass, token, diag);
    if (token->depth > pass->entity_depth)
        return read_entity_member(pass, token, diag) || token_blame(&pass->key, diag);
    if (token->kind == TOKEN_END)
        return true;
    if (token->kind != TOKEN_OBJECT)
        return bad_value(diag, "an entity is an object of components by key") ||
               token_blame(token, diag);
    pass->lists.items[pass->lists.count - 1].count++;
    return array_push(&pass->file->entities, (SceneEntity){0}) || diag_no_memory(diag);
}

static bool starts_list(const FirstPass *pass, const JsonToken *token)
{
    if (token->kind != TOKEN_ARRAY || token->depth > DEEPEST_LIST)
        return false;
    uint32_t scene_depth = token->depth && pass->path[1] == MEMBER_RESULT;
    const Member *path = pass->path + scene_depth;
    uint32_t depth = token->depth - scene_depth;
    return depth == 0 || (depth == 1 && path[1] == MEMBER_ENTITIES) ||
           (depth == 2 && path[1] == MEMBER_WORLDS && path[2] != MEMBER_NONE);
}

static bool start_list(FirstPass *pass, const JsonToken *token, Diag *diag)
{
    json_t *array = pass->tree.open.items[token->depth];
    SceneList list = {.offset = token->end - 1, .first = pass->file->entities.count};
    pass->entity_depth = token->depth + 1;
    return (json_array_append_new(array, json_integer(pass->lists.count)) == 0 &&
            array_push(&pass->lists, list)) ||
           diag_no_memory(diag);
}

static Member member_of(const JsonToken *key)
{
    if (token_is(key, "result"))
        return MEMBER_RESULT;
    if (token_is(key, "entities"))
        return MEMBER_ENTITIES;
    return token_is(key, "worlds") ? MEMBER_WORLDS : MEMBER_OTHER;
}

static bool read_token(void *user, const JsonToken *token, Diag *diag)
{
    FirstPass *pass = user;
    if (pass->entity_depth && token->depth >= pass->entity_depth)
        return read_in_list(pass, token, diag);
    pass->entity_depth = 0;
    if (token->kind == TOKEN_KEY && token->depth <= DEEPEST_LIST)
        pass->path[token->depth] = member_of(token);
    if (token->kind == TOKEN_ARRAY && token->depth < DEEPEST_LIST)
        pass->path[token->depth + 1] = MEMBER_NONE;
    return json_tree_add(&pass->tree, token, diag) && note_reference(pass, token, diag) &&
           (!starts_list(pass, token) || start_list(pass, token, diag));
}

static bool use_list(const FirstPass *pass, const json_t *array, const char *world)
{
    SceneFile *file = pass->file;
    if (!json_is_array(array))
        return bad_value(file->diag, "expected an array of entities") ||
               scene_file_blame(file, world ? "worlds" : "entities", world);
    SceneList list = pass->lists.items[json_integer_value(json_array_get(array, 0))];
    list.world = world;
    return array_push(&file->lists, list) || diag_no_memory(file->diag);
}

static bool read_worlds(const FirstPass *pass)
{
    const char *world;
    json_t *list;
    json_object_foreach (pass->file->worlds, world, list) {
        if (!name_check(world, pass->file->diag))
            return scene_file_blame(pass->file, "worlds", world);
        if (!use_list(pass, list, world))
            return false;
    }
    return true;
}

static bool read_scene(const FirstPass *pass, json_t *scene)
{
    static const char *const words[] = {"entities", "worlds", "layouts", "replace", NULL};
    SceneFile *file = pass->file;
    const char *rule = "a scene has entities, worlds, layouts and replace";
    const char *key;
    json_t *value;
    json_object_foreach (scene, key, value) {
        if (!scene_check_member(key, words, rule, file->diag))
            return scene_file_blame(file, key, NULL);
    }
    const json_t *replace = json_object_get(scene, "replace");
    if (replace && !json_is_boolean(replace))
        return bad_value(file->diag, "expected true or false") ||
               scene_file_blame(file, "replace", NULL);
    file->replace = json_is_true(replace);
    file->layouts = json_object_get(scene, "layouts");
    if (file->layouts && !json_is_object(file->layouts))
        return bad_value(file->diag, "expected an object of layouts by key") ||
               scene_file_blame(file, "layouts", NULL);
    file->worlds = json_object_get(scene, "worlds");
    if (file->worlds && !json_is_object(file->worlds))
        return bad_value(file->diag,
                         "expected an object with an array of entities for each world") ||
               scene_file_blame(file, "worlds", NULL);
    const json_t *entities = json_object_get(scene, "entities");
    return (!entities || use_list(pass, entities, NULL)) && read_worlds(pass);
}

static bool read_document(FirstPass *pass)
{
    SceneFile *file = pass->file;
    json_t *scene = file->document = json_tree_take(&pass->tree);
    // What `rehull ctl --json dump` prints is a scene too.
    if (json_is_true(json_object_get(scene, "ok")) && json_object_get(scene, "result")) {
        scene = json_object_get(scene, "result");
        file->root = "/result";
    }
    if (json_is_array(scene))
        return use_list(pass, scene, NULL);
    if (json_is_object(scene))
        return read_scene(pass, scene);
    return bad_value(file->diag, "a scene is an object, or an array of entities") ||
           scene_file_blame(file, NULL, NULL);
}

static bool ignore_token(void *user, const JsonToken *token, Diag *diag)
{
    (void)user, (void)token, (void)diag;
    return true;
}

bool scene_file_read(SceneFile *file, const JsonSource *source, Diag *diag)
{
    *file = (SceneFile){.source = source, .diag = diag, .root = ""};
    FirstPass pass = {.file = file};
    bool scanned = json_scan(source, read_token, &pass, diag);
    // A missing bracket or quote first shows as a wrong entity, but is the mistake to report.
    if (!scanned && diag->code == RH_ERROR_BAD_VALUE)
        json_scan(source, ignore_token, NULL, diag);
    bool done = scanned && read_document(&pass);
    json_tree_free(&pass.tree);
    array_free(&pass.lists);
    text_free(&pass.word);
    return done;
}

void scene_file_free(SceneFile *file)
{
    json_decref(file->document);
    arena_free(&file->names);
    array_free(&file->lists);
    array_free(&file->entities);
    array_free(&file->references);
}

// ---- The second pass ----

typedef struct SecondPass {
    const SceneFile *file;
    SceneValues *take;
    void *user;
    JsonTree tree;
    uint32_t index; // Of the next entity.
    uint32_t end;
    Text pointer;
} SecondPass;

static bool fail_changed(const SceneFile *file)
{
    return diag_fail(file->diag,
                     RH_ERROR_IO,
                     "%s changed while it was being read",
                     file->source->origin);
}

static bool hand_over(SecondPass *pass, json_t *object)
{
    if (pass->index == pass->end || !json_is_object(object))
        return fail_changed(pass->file);
    json_object_del(object, "name");
    json_object_del(object, "handle");
    uint32_t index = pass->index++;
    return pass->take(pass->user, index, object, &pass->pointer) ||
           scene_file_blame_entity(pass->file, index, text_string(&pass->pointer));
}

static bool read_value_token(void *user, const JsonToken *token, Diag *diag)
{
    SecondPass *pass = user;
    if (!token->depth)
        return token->kind == TOKEN_ARRAY || token->kind == TOKEN_END || fail_changed(pass->file);
    if (!json_tree_add(&pass->tree, token, diag))
        return false;
    json_t *object = json_tree_take(&pass->tree);
    bool done = !object || hand_over(pass, object);
    json_decref(object);
    return done;
}

bool scene_file_read_values(const SceneFile *file, SceneValues *take, void *user)
{
    SecondPass pass = {.file = file, .take = take, .user = user};
    bool done = true;
    for (uint32_t i = 0; done && i < file->lists.count; i++) {
        const SceneList *list = &file->lists.items[i];
        pass.index = list->first;
        pass.end = list->first + list->count;
        done = !list->count ||
               (json_scan_value(file->source, list->offset, read_value_token, &pass, file->diag) &&
                (pass.index == pass.end || fail_changed(file)));
    }
    json_tree_free(&pass.tree);
    text_free(&pass.pointer);
    return done;
}
