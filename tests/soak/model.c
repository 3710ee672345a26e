#include "soak/model.h"

#include "types/value_json.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    PAGE = 2000
};

static const char *spelt(uint64_t handle)
{
    char text[HANDLE_TEXT_SIZE];
    handle_format(handle, text);
    return formatted("%s", text);
}

static uint64_t handle_in(const json_t *json)
{
    rh_entity handle = 0;
    cr_assert(json_is_string(json) && handle_parse(json_string_value(json), &handle));
    return handle;
}

static uint32_t field_in(const json_t *components, const char *key, const char *field)
{
    return (uint32_t)json_integer_value(json_object_get(json_object_get(components, key), field));
}

static uint64_t story_in(const json_t *story)
{
    uint64_t digest = story_start(json_string_value(json_object_get(story, "name")));
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(story, "trail"), i, step)
        digest = stir(digest, (uint64_t)json_integer_value(json_object_get(step, "place")));
    return digest;
}

// Without its litter, which is other entities.
static Animal animal_in(uint64_t handle, const json_t *components)
{
    const json_t *leader = json_object_get(json_object_get(components, "herd:follows"), "target");
    return (Animal){
        .story = story_in(json_object_get(components, "herd:story")),
        .leader = leader ? handle_in(leader) : 0,
        .handle = handle,
        .brand = field_in(components, "herd:brand", "number"),
        .has_fleece = json_object_get(components, "herd:fleece") != NULL,
        .weight = field_in(components, "herd:fleece", "weight"),
        .curls = field_in(components, "herd:fleece", "curls"),
        .hay = field_in(components, "herd:diet", "hay"),
        .water = field_in(components, "herd:diet", "water"),
    };
}

// An animal's brand is one more than its place in the model.
static Animal *list_herd(Live *host, uint32_t count)
{
    Animal *animals = calloc(count, sizeof *animals);
    cr_assert(animals);
    for (uint32_t first = 0; first < count; first += PAGE) {
        json_t *page =
            live_json(host, "page %u %d herd:brand motion:position mana:mana", first, PAGE);
        cr_assert_eq(json_integer_value(json_object_get(page, "total")), count);
        size_t i;
        json_t *entry;
        json_array_foreach (json_object_get(page, "entities"), i, entry) {
            Animal animal = animal_in(handle_in(json_object_get(entry, "entity")),
                                      json_object_get(entry, "components"));
            if (animal.brand - 1 >= count)
                cr_assert_fail("%s has the brand %u", spelt(animal.handle), animal.brand);
            animals[animal.brand - 1] = animal;
        }
        json_object_clear(page);
    }
    return animals;
}

static Moment empty_moment(uint32_t count)
{
    Moment moment = {.animals = calloc(count, sizeof(Animal))};
    cr_assert(moment.animals);
    return moment;
}

Model model_breed(Live *host, uint32_t count)
{
    live_do(host, "herd:breed %u", count);
    Model model = {count,
                   {.animals = list_herd(host, count)},
                   empty_moment(count),
                   empty_moment(count)};
    Animal *animals = model.now.animals;
    for (uint32_t i = 0; i < count; i++)
        animals[i] = (Animal){.handle = animals[i].handle, .brand = i + 1};
    model_groom(&model, host, 0);
    return model;
}

void model_free(Model *model)
{
    free(model->now.animals);
    free(model->before.animals);
    free(model->marked.animals);
}

static void copy_moment(Moment *to, const Moment *from, uint32_t count)
{
    Animal *animals = memcpy(to->animals, from->animals, count * sizeof(Animal));
    *to = *from;
    to->animals = animals;
}

static void shear(Animal *animal)
{
    animal->has_fleece = animal->weight = animal->curls = 0;
}

static void give_verdicts(Model *model, uint64_t build, unsigned shape)
{
    unsigned changed = model->now.shape ^ shape;
    for (uint32_t i = 0; changed && i < model->count; i++) {
        if (changed & SHAPE_CURLY)
            shear(&model->now.animals[i]);
        if (changed & SHAPE_THIRSTY)
            model->now.animals[i].water = shape & SHAPE_THIRSTY ? DEFAULT_WATER : 0;
    }
    model->now.shape = shape;
    model->now.build = build;
}

void model_reload(Model *model, uint64_t build, unsigned shape)
{
    copy_moment(&model->before, &model->now, model->count);
    give_verdicts(model, build, shape);
}

void model_undo_load(Model *model)
{
    copy_moment(&model->now, &model->before, model->count);
}

void model_mark(Model *model)
{
    copy_moment(&model->marked, &model->now, model->count);
}

void model_rewind(Model *model)
{
    Moment present = model->now;
    copy_moment(&model->now, &model->marked, model->count);
    give_verdicts(model, present.build, present.shape);
}

// Values that the reload cost return, and those that were added since are carried back by name.
static void roll_back(Animal *animal, const Animal *before, unsigned changed, unsigned shape)
{
    bool was_there = animal->handle == before->handle;
    if (changed & SHAPE_CURLY && was_there && before->has_fleece) {
        animal->has_fleece = true;
        animal->weight = before->weight;
        animal->curls = before->curls;
    } else if (changed & SHAPE_CURLY) {
        animal->curls = animal->has_fleece && shape & SHAPE_CURLY ? DEFAULT_CURLS : 0;
    }
    if (changed & SHAPE_THIRSTY && was_there) {
        animal->hay = before->hay;
        animal->water = before->water;
        animal->story = before->story;
    } else if (changed & SHAPE_THIRSTY) {
        animal->water = shape & SHAPE_THIRSTY ? DEFAULT_WATER : 0;
    }
}

void model_roll_back(Model *model)
{
    unsigned changed = model->now.shape ^ model->before.shape;
    model->now.shape = model->before.shape;
    model->now.build = model->before.build;
    for (uint32_t i = 0; changed && i < model->count; i++)
        roll_back(&model->now.animals[i], &model->before.animals[i], changed, model->now.shape);
}

void model_groom(Model *model, Live *host, uint32_t salt)
{
    live_do(host, "herd:groom %u", salt);
    for (uint32_t i = 0; i < model->count; i++)
        model->now.animals[i] = animal_groomed(model->now.animals[i], salt, model->now.shape);
}

static void check_animal(Animal *found, const Animal *expected)
{
    found->litter = expected->litter;
    if (memcmp(found, expected, sizeof *found) == 0)
        return;
    const char *words[2];
    for (int i = 0; i < 2; i++) {
        const Animal *animal = i ? expected : found;
        words[i] =
            formatted("%s: brand %u, fleece %u %u %u, diet %u %u, story %" PRIx64 ", leader %s",
                      spelt(animal->handle),
                      animal->brand,
                      animal->has_fleece,
                      animal->weight,
                      animal->curls,
                      animal->hay,
                      animal->water,
                      animal->story,
                      spelt(animal->leader));
    }
    cr_assert_fail("found %s\nexpected %s", words[0], words[1]);
}

// The copy has its own litter, and the same leader. Those that followed the old one stop.
static void replace_by_copy(Model *model, Live *host, Animal *animal)
{
    uint64_t old = animal->handle;
    animal->handle = handle_in(live_json(host, "copy %s", spelt(old)));
    live_do(host, "destroy %s", spelt(old));
    for (uint32_t i = 0; i < model->count; i++) {
        if (model->now.animals[i].leader == old)
            model->now.animals[i].leader = 0;
    }
}

static void retell(Live *host, Animal *animal, uint32_t value)
{
    const char *name = formatted("the one that was called %u", value);
    live_do(host,
            "set %s herd:story {\"name\": \"%s\", \"trail\": [{\"place\": %u}, {\"place\": 1}]}",
            spelt(animal->handle),
            name,
            value);
    animal->story = stir(stir(story_start(name), value), 1);
}

void model_meddle(Model *model, Live *host, uint64_t *seed)
{
    // Half of the time it is one of a few, so that changes meet each other.
    uint32_t among = random_below(seed, 2) ? model->count : MIN(model->count, 8);
    Animal *animal = &model->now.animals[random_below(seed, among)];
    const Animal *other = &model->now.animals[random_below(seed, among)];
    const char *handle = spelt(animal->handle);
    uint32_t value = random_below(seed, 1000);
    switch (random_below(seed, 8)) {
    case 0:
        live_do(host, "set %s herd:fleece {\"weight\": %u}", handle, value);
        if (!animal->has_fleece && model->now.shape & SHAPE_CURLY)
            animal->curls = DEFAULT_CURLS;
        animal->has_fleece = true;
        animal->weight = value;
        break;
    case 1:
        live_do(host, "set %s herd:fleece null", handle);
        shear(animal);
        break;
    case 2:
        live_do(host, "set %s herd:diet {\"hay\": %u}", handle, value);
        animal->hay = value;
        break;
    case 3:
        replace_by_copy(model, host, animal);
        break;
    case 4:
        live_error(host, "set %s herd:diet {\"hay\": %u, \"oats\": 1}", handle, value);
        break;
    case 5:
        retell(host, animal, value);
        break;
    case 6:
        if (other == animal)
            break;
        live_do(host, "set %s herd:follows {\"target\": \"%s\"}", handle, spelt(other->handle));
        animal->leader = other->handle;
        break;
    default: {
        Animal found = animal_in(animal->handle, live_json(host, "get %s", handle));
        check_animal(&found, animal);
    }
    }
}

void model_check_listing(const Model *model, Live *host)
{
    Animal *found = list_herd(host, model->count);
    for (uint32_t i = 0; i < model->count; i++)
        check_animal(&found[i], &model->now.animals[i]);
    free(found);
}

void model_check(const Model *model, Live *host, const char *occasion)
{
    uint64_t digest = 0;
    uint64_t calves = 0;
    for (uint32_t i = 0; i < model->count; i++) {
        digest += animal_digest(&model->now.animals[i]);
        calves += model->now.animals[i].litter % CALF_DIGITS;
    }
    const char *expected = formatted("build %" PRIu64 ", %u animals, %" PRIu64
                                     " calves, digest %" PRIx64 ", 0 of the wrong age",
                                     model->now.build,
                                     model->count,
                                     calves,
                                     digest);
    const char *found = json_string_value(live_json(host, "herd:tally"));
    cr_assert(found && !strcmp(found, expected),
              "after %s\nfound    %s\nexpected %s",
              occasion,
              found,
              expected);
    live_do(host, "expect result 1 count where door:knocks.total = %u", model->now.knocks);
}
