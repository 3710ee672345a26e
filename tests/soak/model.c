#include "soak/model.h"

#include "types/value_json.h"

#include <inttypes.h>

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

static Animal animal_in(uint64_t handle, const json_t *components)
{
    return (Animal){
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

Model model_breed(Live *host, uint32_t count)
{
    live_do(host, "herd:breed %u", count);
    Model model = {list_herd(host, count), count, .before = calloc(count, sizeof(Animal))};
    cr_assert(model.before);
    for (uint32_t i = 0; i < count; i++)
        model.animals[i] = (Animal){.handle = model.animals[i].handle, .brand = i + 1};
    return model;
}

void model_free(Model *model)
{
    free(model->animals);
    free(model->before);
}

static void shear(Animal *animal)
{
    animal->has_fleece = animal->weight = animal->curls = 0;
}

void model_reload(Model *model, uint64_t build, unsigned shape)
{
    memcpy(model->before, model->animals, model->count * sizeof(Animal));
    model->shape_before = model->shape;
    model->build_before = model->build;
    unsigned changed = model->shape ^ shape;
    for (uint32_t i = 0; changed && i < model->count; i++) {
        if (changed & SHAPE_CURLY)
            shear(&model->animals[i]);
        if (changed & SHAPE_THIRSTY)
            model->animals[i].water = shape & SHAPE_THIRSTY ? DEFAULT_WATER : 0;
    }
    model->shape = shape;
    model->build = build;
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
    } else if (changed & SHAPE_THIRSTY) {
        animal->water = shape & SHAPE_THIRSTY ? DEFAULT_WATER : 0;
    }
}

void model_roll_back(Model *model)
{
    unsigned changed = model->shape ^ model->shape_before;
    model->shape = model->shape_before;
    model->build = model->build_before;
    for (uint32_t i = 0; changed && i < model->count; i++)
        roll_back(&model->animals[i], &model->before[i], changed, model->shape);
}

void model_groom(Model *model, Live *host, uint32_t salt)
{
    live_do(host, "herd:groom %u", salt);
    for (uint32_t i = 0; i < model->count; i++)
        model->animals[i] = animal_groomed(model->animals[i], salt, model->shape);
}

static void check_animal(const Animal *found, const Animal *expected)
{
    if (memcmp(found, expected, sizeof *found) == 0)
        return;
    const char *words[2];
    for (int i = 0; i < 2; i++) {
        const Animal *animal = i ? expected : found;
        words[i] = formatted("%s: brand %u, fleece %u %u %u, diet %u %u",
                             spelt(animal->handle),
                             animal->brand,
                             animal->has_fleece,
                             animal->weight,
                             animal->curls,
                             animal->hay,
                             animal->water);
    }
    cr_assert_fail("found %s\nexpected %s", words[0], words[1]);
}

void model_meddle(Model *model, Live *host, uint64_t *seed)
{
    Animal *animal = &model->animals[random_below(seed, model->count)];
    const char *handle = spelt(animal->handle);
    uint32_t value = random_below(seed, 1000);
    switch (random_below(seed, 6)) {
    case 0:
        live_do(host, "set %s herd:fleece {\"weight\": %u}", handle, value);
        if (!animal->has_fleece && model->shape & SHAPE_CURLY)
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
        animal->handle = handle_in(live_json(host, "copy %s", handle));
        live_do(host, "destroy %s", handle);
        break;
    case 4:
        live_error(host, "set %s herd:diet {\"hay\": %u, \"oats\": 1}", handle, value);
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
        check_animal(&found[i], &model->animals[i]);
    free(found);
}

void model_check(const Model *model, Live *host, const char *occasion)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < model->count; i++)
        digest += animal_digest(&model->animals[i]);
    const char *expected =
        formatted("build %" PRIu64 ", %u animals, digest %" PRIx64 ", 0 of the wrong age",
                  model->build,
                  model->count,
                  digest);
    const char *found = json_string_value(live_json(host, "herd:tally"));
    cr_assert(found && !strcmp(found, expected),
              "after %s\nfound    %s\nexpected %s",
              occasion,
              found,
              expected);
}
