#include "support/stage.h"

#include "ecs/journal.h"
#include "ecs/table.h"
#include "persist/restore.h"
#include "persist/snapshot.h"

#include <dirent.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

#define SCALAR(type_kind, T)                                                    \
    {                                                                           \
        .kind = (type_kind), .name = #T, .size = sizeof(T), .align = alignof(T) \
    }
#define STRUCT(T, list)                                                                           \
    .kind = RH_KIND_STRUCT, .name = #T, .size = sizeof(T), .align = alignof(T), .fields = (list), \
    .field_count = LENGTH(list)
#define FIELD(T, member, of) .name = #member, .type = &(of), .offset = offsetof(T, member)
#define ELEMENTS(n) .count = (n), .dimension_count = 1, .dimensions = {n}

typedef __typeof__(((Pet *)NULL)->collars[0]) Collar;

static const Type f32 = SCALAR(RH_KIND_FLOAT, float);
static const Type u8 = SCALAR(RH_KIND_UINT, uint8_t);
static const Type i32 = SCALAR(RH_KIND_INT, int32_t);
static const Type character = SCALAR(RH_KIND_CHAR, char);
static const Type handle = SCALAR(RH_KIND_ENTITY, rh_entity);
static const Constant moods[] = {{"CALM", .value = 0}, {"CROSS", .value = 1}};
static const Type mood = {.kind = RH_KIND_ENUM,
                          .name = "Mood",
                          .size = 1,
                          .align = 1,
                          .constants = moods,
                          .constant_count = 2};
static const Field position_fields[] = {
    {FIELD(Position, x, f32), .count = 1},
    {FIELD(Position, y, f32), .count = 1, .has_default = true},
};
static const Type position = {STRUCT(Position, position_fields), .defaults = &(Position){.y = 7}};
static const Field collar_fields[] = {
    {FIELD(Collar, size, u8), .count = 1},
    {FIELD(Collar, price, i32), .count = 1},
};
static const Type collar = {STRUCT(Collar, collar_fields)};
static const Field pet_fields[] = {
    {FIELD(Pet, mood, mood), .count = 1},
    {FIELD(Pet, owner, handle), .count = 1},
    {FIELD(Pet, title, character), ELEMENTS(5)},
    {FIELD(Pet, collars, collar), ELEMENTS(2)},
};
static const Type pet = {STRUCT(Pet, pet_fields)};

static void record(void *user, rh_log_level level, const char *message)
{
    (void)level;
    text_format(user, "%s\n", message);
}

Stage *stage_empty(void)
{
    Stage *stage = calloc(1, sizeof *stage);
    if (!stage || !(stage->state = state_create(false)))
        abort();
    stage->log = (Log){record, &stage->logged};
    stage->ecs = &stage->state->ecs;
    return stage;
}

static void define(Stage *stage, const char *key, const Type *type, bool transient)
{
    Layout *layout = type ? layout_create(type, 0, &stage->diag) : layout_create_tag();
    cr_assert(layout, "%s", stage->diag.message);
    ComponentOptions options = {.transient = transient};
    ecs_begin(stage->ecs);
    cr_assert(component_define(stage->ecs, component_intern(stage->ecs, key), layout, options));
    ecs_commit(stage->ecs);
    layout_release(layout);
}

Stage *stage_defined(void)
{
    Stage *stage = stage_empty();
    define(stage, "game:position", &position, false);
    define(stage, "game:pet", &pet, false);
    define(stage, "game:frozen", NULL, false);
    define(stage, "game:cache", &position, true);
    return stage;
}

Stage *stage_random(uint64_t seed, uint32_t steps)
{
    Stage *stage = stage_defined();
    known_plugins_get(&stage->state->known_plugins, "game")->reason = RH_LOAD_RELOAD;
    stage_stir(stage, seed, steps);
    return stage;
}

void stage_free(Stage *stage)
{
    state_destroy(stage->state);
    text_free(&stage->logged);
    free(stage);
}

Component *stage_component(Stage *stage, const char *key)
{
    Component *component = component_resolve(stage->ecs, key, &stage->diag);
    cr_assert(component, "%s", stage->diag.message);
    return component;
}

const void *stage_get(Stage *stage, const char *name, const char *key)
{
    Ecs *ecs = stage->ecs;
    return entity_get(ecs, ecs->main, name_find(ecs, ecs->main, name), stage_component(stage, key));
}

static rh_entity random_handle(const Ecs *ecs, uint64_t *seed)
{
    if (!ecs->index.count)
        return 0;
    uint32_t at = random_below(seed, ecs->index.count);
    const EntitySlot *slot = &ecs->index.slots[at];
    return entity_make(at, slot->generation - !slot->table);
}

static bool change_entity(Stage *stage, World *world, rh_entity entity, uint64_t *seed)
{
    static const char *const keys[] = {"game:position",
                                       "game:pet",
                                       "game:frozen",
                                       "tag:boss",
                                       "tag:a b/\xc3\xa9"};
    Ecs *ecs = stage->ecs;
    Component *component = stage_component(stage, keys[random_below(seed, LENGTH(keys))]);
    if (random_below(seed, 4) == 0)
        return entity_remove(ecs, world, entity, component) || ecs->error == RH_ERROR_ABSENT;
    union {
        uint64_t words[sizeof(Pet) / sizeof(uint64_t)];
        Pet pet;
    } value;
    for (size_t i = 0; i < LENGTH(value.words); i++)
        value.words[i] = random_next(seed);
    value.pet.owner = random_handle(ecs, seed);
    return entity_set(ecs, world, entity, component, &value);
}

static bool start_timer(Stage *stage, World *world, rh_entity entity, uint64_t *seed)
{
    Timers *timers = &stage->state->timers;
    TimerKind *kind = timers_kind(timers, random_below(seed, 2) ? "game:feed" : "other:wake");
    uint64_t due = stage->state->tick + random_below(seed, 3);
    return timers_start(timers, stage->ecs, kind, world, entity, due, random_below(seed, 3));
}

static bool stir_once(Stage *stage, uint64_t *seed)
{
    static const char *const worlds[] = {"main", "main", "holder", "arena", "the \"deep\"/~"};
    Ecs *ecs = stage->ecs;
    World *other = world_named(ecs, worlds[random_below(seed, LENGTH(worlds))]);
    rh_entity entity = random_handle(ecs, seed);
    World *world = entity_table(ecs, entity)->world;
    switch (world ? random_below(seed, 12) : random_below(seed, 2)) {
    case 0:
        return entity_spawn(ecs, other, NULL, 0);
    case 1:
        return entity_named(ecs, other, formatted("name %u", random_below(seed, 40)));
    case 2:
        return entity_destroy(ecs, world, entity);
    case 3:
        return entity_copy(ecs, world, entity);
    case 4:
        return entity_move(ecs, world, entity, other) || ecs->error == RH_ERROR_TAKEN;
    case 5:
        stage->state->tick++;
        return start_timer(stage, world, random_below(seed, 4) ? entity : 0, seed);
    default:
        return change_entity(stage, world, entity, seed);
    }
}

void stage_stir(Stage *stage, uint64_t seed, uint32_t steps)
{
    Ecs *ecs = stage->ecs;
    while (steps--) {
        if (!stir_once(stage, &seed))
            cr_assert_fail("%s", error_meaning(ecs->error));
    }
    // The list of free slots is long for some seeds and short for others.
    for (uint32_t left = random_below(&seed, 3) * ecs->index.count / 4; left; left--) {
        rh_entity entity = random_handle(ecs, &seed);
        World *world = entity_table(ecs, entity)->world;
        if (world)
            entity_destroy(ecs, world, entity);
    }
}

void stage_save(const Stage *stage, Text *bytes)
{
    Snapshot snapshot;
    uint64_t size = 0;
    int file = memfd_create("save", MFD_CLOEXEC);
    cr_assert(snapshot_take(&snapshot, stage->state, NULL) &&
              snapshot_write(&snapshot, file, &size) && text_reserve(bytes, size) &&
              pread(file, bytes->bytes + bytes->length, size + 1, 0) == (ssize_t)size);
    bytes->length += size;
    snapshot_free(&snapshot);
    close(file);
}

static bool row_is_indexed(const Ecs *ecs, const Table *table, uint32_t row)
{
    rh_entity entity = table_entities(table)[row];
    const char *name = name_of(ecs, entity);
    return entity_table(ecs, entity) == table &&
           entity_index_find(&ecs->index, entity)->row == row &&
           (!name || name_find(ecs, table->world, name) == entity);
}

void stage_check(const Stage *stage)
{
    const Ecs *ecs = stage->ecs;
    const EntitySlot *slots = ecs->index.slots;
    bool sound = true;
    uint32_t accounted = 0;
    for (uint32_t id = 1; id < ecs->tables.count; id++) {
        for (uint32_t row = 0; row < ecs->tables.items[id]->count; row++, accounted++)
            sound = sound && row_is_indexed(ecs, ecs->tables.items[id], row);
    }
    uint32_t at = ecs->index.first_free;
    for (uint32_t i = 0; sound && i < ecs->index.free_count; i++, accounted++) {
        sound =
            at < ecs->index.count && !slots[at].table && slots[at].generation != LAST_GENERATION;
        at = sound ? slots[at].row : at;
    }
    for (uint32_t i = 0; i < ecs->index.count; i++)
        accounted += slots[i].generation == LAST_GENERATION;
    cr_assert(sound && at == NO_SLOT && accounted == ecs->index.count, "the index is inconsistent");
}

uint64_t saved_hash(const char *path)
{
    Stage *stage = stage_empty();
    cr_assert(restore_file(stage->state, path, &stage->diag), "%s", stage->diag.message);
    uint64_t hash = world_hash(stage->ecs);
    stage_free(stage);
    return hash;
}

bool stage_try_scene(Stage *stage, const char *text)
{
    char json[4096];
    size_t length = strlen(text);
    cr_assert_leq(length, sizeof json);
    for (size_t i = 0; i < length; i++)
        json[i] = text[i] == '\'' ? '"' : text[i];
    Ecs *ecs = stage->ecs;
    return scene_apply(ecs, NULL, ecs->main, "s.json", json, length, &stage->counts, &stage->diag);
}

const char *folder_listing(void)
{
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, alphasort);
    cr_assert_geq(count, 2);
    const char *listing = "";
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            listing = formatted("%s%s ", listing, name);
        free(entries[i]);
    }
    free(entries);
    return listing;
}
