// The calls that answer at once, made in a load hook, which fails if any result is wrong.
#include "shared.h"

RH_PLUGIN("calls", "1.0.0");
RH_DEPENDS("bank", "^1.2");
RH_SOFT_DEPENDS("absent", "*");

RH_COMPONENT(Point, "calls:point", (int, x, 1), (int, y, 2));
RH_COMPONENT(Size, "calls:size", (double, value, 0.5));
RH_TAG(Marked, "calls:marked");
RH_COMPONENT(Nobodys, "absent:thing", (int, value));

RH_STRUCT(Settings, (int, volume, 1), (char, title[8], "none"));
RH_DATA(settings, Settings, "settings.json");

static void entities(rh_world *world)
{
    rh_entity plain = rh_spawn(world);
    CHECK(rh_alive(world, plain) && !rh_name_of(world, plain));
    CHECK(rh_destroy(world, plain) && !rh_alive(world, plain));
    CHECK_FAILS(RH_ERROR_NO_ENTITY, rh_add(world, plain, Point));
    CHECK(strlen(rh_last_error_text(world)) > 0);

    CHECK(!rh_find(world, "one"));
    rh_entity one = rh_named(world, "one");
    CHECK(one && rh_find(world, "one") == one && same(rh_name_of(world, one), "one"));

    rh_entity all[4] = {rh_spawn_with(world, (Point, {3, 4}), (Size))};
    const Point points[2] = {{5, 6}, {7, 8}};
    CHECK(rh_spawn_many(world, 2, all + 1, (Point, points), (Marked)));
    all[3] = rh_copy(world, all[0]);
    CHECK(all[3] != all[0] && rh_get(world, all[3], Size)->value == 0.5);
    const Point *found[4];
    CHECK(rh_get_many(world, all, 4, Point, found) == 4);
    CHECK(found[0]->x == 3 && found[1]->x == 5 && found[2]->y == 8 && found[3]->y == 4);
    CHECK(rh_destroy_many(world, all, 4) == 4 && !rh_alive(world, all[2]));
}

static void values(rh_world *world)
{
    rh_entity entity = rh_spawn(world);
    Point point;
    CHECK(!rh_has(world, entity, Point) && !rh_get(world, entity, Point));
    CHECK(rh_add(world, entity, Point) && rh_has(world, entity, Point));
    rh_get_mut(world, entity, Point)->x = 9;
    CHECK(rh_get_copy(world, entity, Point, &point) && point.x == 9 && point.y == 2);
    CHECK(rh_set(world, entity, Point, {10, 11}));
    CHECK(rh_exchange(world, entity, Point, &point, {12, 13}) && point.y == 11);
    CHECK(rh_take(world, entity, Point, &point) && point.x == 12);
    CHECK_FAILS(RH_ERROR_ABSENT, rh_remove(world, entity, Point));
    CHECK(rh_ensure(world, entity, Point)->y == 2 && rh_defaults(world, Point)->x == 1);
    CHECK(rh_verdict_of(world, Point) == RH_VERDICT_NEW);
    CHECK(!rh_get(world, entity, Nobodys));

    CHECK(rh_set_tag(world, entity, "red", true) && rh_has_tag(world, entity, "red"));
    const char *keys[4];
    CHECK(rh_components(world, entity, keys, 4) == 2);
    CHECK(same(keys[0], "calls:point") && same(keys[1], "tag:red"));
    CHECK(rh_set_tag(world, entity, "red", false) && !rh_has_tag(world, entity, "red"));

    char json[128];
    CHECK(rh_merge_json(world, entity, "{\"calls:point\": {\"x\": 4242}}"));
    CHECK_FAILS(RH_ERROR_BAD_VALUE, rh_merge_json(world, entity, "{"));
    size_t length = rh_get_json(world, entity, json, sizeof json);
    CHECK(length == strlen(json) && strstr(json, "\"calls:point\"") && strstr(json, "4242"));

    rh_ref ref = rh_ref_to(world, entity, Point);
    rh_deref_mut(world, ref, Point)->y = 20;
    CHECK(rh_deref(world, ref, Point)->y == 20);
    CHECK(rh_destroy(world, entity));
    CHECK_FAILS(RH_ERROR_STALE, rh_deref(world, ref, Point));

    CHECK(rh_singleton(world, Size)->value == 0.5);
    rh_singleton_mut(world, Size)->value = 3;
    CHECK(rh_get(world, rh_find(world, RH_SINGLETONS), Size)->value == 3);
}

RH_QUERY(unmarked, RH_WRITE(Point), RH_OPTIONAL_READ(Size), RH_NONE(Marked));
RH_QUERY(sized, RH_READ(Point), RH_OPTIONAL_WRITE(Size));
RH_QUERY(nested,
         RH_READ(Point),
         RH_ANY(RH_TAGGED("blue"), RH_ALL(RH_READ(Size), RH_NOT(RH_READ(Marked)))));

static bool add_up(rh_batch *batch, void *sum)
{
    Point *point = rh_write(batch, Point);
    const Size *size = rh_read(batch, Size);
    for (uint32_t i = 0; i < batch->count; i++)
        *(int *)sum += point[i].x++ * (size ? 10 : 1);
    return true;
}

static void queries(rh_world *world)
{
    rh_entity plain = rh_spawn_with(world, (Point, {1, 0}));
    rh_entity large = rh_spawn_with(world, (Point, {2, 0}), (Size));
    rh_entity marked = rh_spawn_with(world, (Point, {4, 0}), (Size), (Marked));
    CHECK(rh_count(world, unmarked) == 2 && rh_count(world, sized) == 3);
    CHECK(rh_matches(world, large, nested) && !rh_matches(world, marked, nested));
    CHECK(rh_set_tag(world, plain, "blue", true) && rh_count(world, nested) == 2);
    CHECK(rh_count(world, rh_parse_query(world, "calls:point !tag:blue !calls:marked")) == 1);
    int sum = 0;
    CHECK(rh_each(world, unmarked, add_up, &sum) && sum == 21);
    CHECK(rh_get(world, large, Point)->x == 3);
}

static void worlds(rh_world *world)
{
    CHECK(same(rh_world_name(world), RH_MAIN_WORLD) && !rh_world_find(world, "cave"));
    rh_world *cave = rh_world_named(world, "cave");
    CHECK(cave && rh_world_find(world, "cave") == cave);
    CHECK(same(rh_world_name(rh_world_at(world, 1)), RH_HOLDER_WORLD));
    CHECK(rh_world_at(world, 2) == cave && !rh_world_at(world, 3));

    rh_entity before = rh_spawn_with(world, (Point, {6, 7}));
    rh_entity after = rh_move(world, before, cave);
    CHECK(!rh_alive(world, before) && rh_world_of(world, after) == cave);
    CHECK(rh_get(cave, after, Point)->y == 7);
    CHECK(rh_world_destroy(cave) && !rh_world_of(world, after));
}

static void others(rh_world *world)
{
    rh_entity vault = rh_find(world, "vault");
    Withdraw withdraw = {30, 0};
    CHECK(rh_call(world, Withdraw, &withdraw) && withdraw.left == 20);
    CHECK_FAILS(RH_ERROR_CANCELLED, rh_call(world, Withdraw, &withdraw));
    CHECK_FAILS(RH_ERROR_DENIED, rh_set(world, vault, Gold, {1000}));
    CHECK(rh_get(world, vault, Gold)->coins == 20);
    CHECK(rh_data(world, settings)->volume == 11 && same(rh_data(world, settings)->title, "none"));
}

static bool start(rh_world *world, rh_load_reason reason)
{
    CHECK(reason == RH_LOAD_FIRST && world->api->abi_level >= RH_ABI_LEVEL);
    CHECK(world->api->struct_size >= sizeof(rh_api));
    entities(world);
    values(world);
    queries(world);
    worlds(world);
    others(world);
    rh_log(world, RH_LOG_INFO, "%d results were wrong", wrong);
    return wrong == 0;
}
RH_ON_LOAD(start);
