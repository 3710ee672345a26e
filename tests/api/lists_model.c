// Random assignments, edits, copies, faults, reloads, rewinds and saves of texts and lists, against
// a model in which every copy is deep. When collection runs must make no difference.
#include "support/story.h"
#include "types/heap.h"

TestSuite(lists_model, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

enum {
    BAGS = 4,
    STEPS = 400,
};

// Each is done to bag `a`, from bag `b`, with the number `n`.
#define EDITS                                                                                      \
    RENAME, ASSIGN_NAME, ASSIGN_INTS, ASSIGN_ALL, COPY_ENTITY, PUSH, INSERT, ERASE, RESIZE, WRITE, \
        PUSH_ROW, PUSH_CELL, ASSIGN_CELLS, ERASE_ROW, EDIT_COUNT
#define QUOTE(...) SOURCE(__VA_ARGS__)
typedef enum Edit {
    EDITS
} Edit;

// clang-format off
static const char source[] = "enum {" QUOTE(EDITS) "};" SOURCE(
    RH_PLUGIN("m", "1.0.0");
    RH_LIST(Ints, INTEGER);
    RH_STRUCT(Row, (rh_text, label), (Ints, cells));
    RH_LIST(Rows, Row);
    RH_COMPONENT(Bag, "m:bag", (rh_text, name, "bag"), (Ints, ints), (Rows, rows));
    RH_MIGRATE(Bag);
    RH_STRUCT(Order, (int, edit), (rh_entity, a), (rh_entity, b), (int, n), (bool, faults));
    static bool edit(rh_world *w, const Order *order) {
        Bag *a = rh_get_mut(w, order->a, Bag);
        const Bag b = *rh_get(w, order->b, Bag);
        const int n = order->n;
        const uint32_t length = rh_length(w, a->ints), rows = rh_length(w, a->rows);
        switch (order->edit) {
        case RENAME: a->name = rh_text_format(w, "%0*d", n % 40, n); break;
        case ASSIGN_NAME: a->name = b.name; break;
        case ASSIGN_INTS: a->ints = b.ints; break;
        case ASSIGN_ALL: rh_set(w, order->a, Bag, b); break;
        case COPY_ENTITY: {
            rh_entity copy = rh_move(w, rh_copy(w, order->b), rh_world_find(w, RH_HOLDER_WORLD));
            rh_take(rh_world_of(w, copy), copy, Bag, a);
            rh_destroy(rh_world_of(w, copy), copy);
            break;
        }
        case PUSH: rh_push(w, &a->ints, n); break;
        case INSERT: rh_insert(w, &a->ints, n % (length + 1), n); break;
        case ERASE: if (length) rh_erase(w, &a->ints, n % length, 1); break;
        case RESIZE: rh_resize(w, &a->ints, n % 24); break;
        case WRITE: if (length) rh_items_mut(w, &a->ints)[n % length] = n; break;
        case PUSH_ROW: rh_push(w, &a->rows, {b.name, b.ints}); break;
        case PUSH_CELL: if (rows) rh_push(w, &rh_items_mut(w, &a->rows)[n % rows].cells, n); break;
        case ASSIGN_CELLS: if (rows) a->ints = rh_items(w, a->rows)[n % rows].cells; break;
        case ERASE_ROW: if (rows) rh_erase(w, &a->rows, n % rows, 1); break;
        }
        if (order->faults)
            abort();
        return true;
    }
    RH_COMMAND(edit, "edit", "", Order);
);
// clang-format on

static void assign(json_t *to, const char *key, const json_t *value)
{
    json_object_set_new(to, key, json_deep_copy(value));
}

static void resize(json_t *list, size_t length)
{
    while (json_array_size(list) > length)
        json_array_remove(list, length);
    while (json_array_size(list) < length)
        json_array_append_new(list, json_integer(0));
}

static void edit_rows(Edit edit, json_t *a, const json_t *b, int n)
{
    json_t *rows = json_object_get(a, "rows");
    size_t at = json_array_size(rows) ? n % json_array_size(rows) : 0;
    json_t *cells = json_object_get(json_array_get(rows, at), "cells");
    if (edit == PUSH_ROW) {
        json_t *row = json_object();
        assign(row, "label", json_object_get(b, "name"));
        assign(row, "cells", json_object_get(b, "ints"));
        json_array_append_new(rows, row);
    } else if (cells && edit == PUSH_CELL) {
        json_array_append_new(cells, json_integer(n));
    } else if (cells && edit == ASSIGN_CELLS) {
        assign(a, "ints", cells);
    } else if (cells) {
        json_array_remove(rows, at);
    }
}

static void edit_model(Edit edit, json_t *a, const json_t *b, int n)
{
    json_t *ints = json_object_get(a, "ints");
    size_t length = json_array_size(ints);
    bool assigns_all = edit == ASSIGN_ALL || edit == COPY_ENTITY;
    if (edit == RENAME)
        json_object_set_new(a, "name", json_sprintf("%0*d", n % 40, n));
    if (edit == ASSIGN_NAME || assigns_all)
        assign(a, "name", json_object_get(b, "name"));
    if (edit == ASSIGN_INTS || assigns_all)
        assign(a, "ints", json_object_get(b, "ints"));
    if (assigns_all)
        assign(a, "rows", json_object_get(b, "rows"));
    if (edit == PUSH || edit == INSERT)
        json_array_insert_new(ints, edit == PUSH ? length : n % (length + 1), json_integer(n));
    if (edit == ERASE && length)
        json_array_remove(ints, n % length);
    if (edit == RESIZE)
        resize(ints, n % 24);
    if (edit == WRITE && length)
        json_array_set_new(ints, n % length, json_integer(n));
    if (edit >= PUSH_ROW)
        edit_rows(edit, a, b, n);
}

typedef struct Game {
    TestHost *host;
    rh_host_options options;
    const char *const *builds; // Two, whose integers differ in size.
    int build;
    uint64_t seed;
    json_t *bags;
    json_t *checkpointed; // The bags at the named checkpoint, or NULL.
    json_int_t checkpoint;
} Game;

static void open_game(Game *game)
{
    game->host = test_host(game->options);
    test_load(game->host, game->builds[game->build]);
}

static void edit_both(Game *game, bool faults)
{
    Edit edit = random_below(&game->seed, EDIT_COUNT);
    uint32_t a = random_below(&game->seed, BAGS);
    uint32_t b = random_below(&game->seed, BAGS);
    int n = (int)random_below(&game->seed, 1000);
    if (faults) {
        // A new build is on probation, so the command is undone and the build rolled back.
        test_load(game->host, game->builds[!game->build]);
        test_fail(game->host, "fault", "m:edit %d e%u e%u %d true", edit, a, b, n);
        return;
    }
    test_run(game->host, "m:edit %d e%u e%u %d false", edit, a, b, n);
    edit_model(edit, json_array_get(game->bags, a), json_array_get(game->bags, b), n);
}

static void keep_checkpoint(Game *game)
{
    json_t *answer = test_run(game->host, "checkpoint c%" JSON_INTEGER_FORMAT, game->checkpoint);
    game->checkpoint = json_integer_value(json_object_get(answer, "id"));
    json_decref(game->checkpointed);
    game->checkpointed = json_deep_copy(game->bags);
}

static void go_back(Game *game, const char *command)
{
    test_run(game->host, "%s %" JSON_INTEGER_FORMAT, command, game->checkpoint);
    json_decref(game->bags);
    game->bags = json_deep_copy(game->checkpointed);
}

static void reopen(Game *game)
{
    test_host_destroy(game->host);
    json_decref(game->checkpointed);
    game->checkpointed = NULL;
    open_game(game);
}

static void take_step(Game *game)
{
    uint32_t choice = random_below(&game->seed, 100);
    if (choice < 2)
        edit_both(game, true);
    else if (choice < 5)
        test_load(game->host, game->builds[game->build ^= 1]);
    else if (choice < 9)
        keep_checkpoint(game);
    else if (choice < 13 && game->checkpointed)
        go_back(game, choice < 11 ? "rewind checkpoint" : "recover m:bag");
    else if (choice == 13)
        reopen(game);
    else if (choice < 20)
        test_run(game->host, "tick");
    else
        edit_both(game, false);
}

// Gives the hash of the world after each step, and the bytes of the last save.
static const char *play(const char *const *builds, CollectionPolicy policy, bool checked)
{
    const char *save = formatted("%d%d.save", policy, checked);
    Game game = {.options = {.save_file = save, .checked = checked}, .builds = builds, .seed = 13};
    game.bags = json_array();
    open_game(&game);
    for (int i = 0; i < BAGS; i++) {
        test_run(game.host, "spawn e%d {\"m:bag\": {}}", i);
        json_array_append_new(game.bags, json_pack("{ss s[] s[]}", "name", "bag", "ints", "rows"));
    }
    Text hashes = {0};
    for (int step = 0; step < STEPS; step++) {
        game.host->console->ecs->heap.policy = policy;
        take_step(&game);
        game.host->console->ecs->heap.policy = policy;
        for (int i = 0; i < BAGS; i++) {
            const json_t *found = test_run(game.host, "get e%d m:bag", i);
            if (!json_equal(found, json_array_get(game.bags, i)))
                cr_assert_fail("step %d: %s, not %s",
                               step,
                               json_line(found),
                               json_line(json_array_get(game.bags, i)));
        }
        text_add(&hashes, test_hash(game.host));
    }
    test_host_destroy(game.host);
    size_t size;
    const char *bytes = read_file(save, &size);
    for (size_t i = 0; i < size; i++)
        text_format(&hashes, "%02x", (unsigned char)bytes[i]);
    json_decref(game.bags);
    json_decref(game.checkpointed);
    return keep_text(&hashes);
}

Test(lists_model, agrees_whenever_collection_runs)
{
    const char *const builds[] = {story_plugin("narrow", source, "-DINTEGER=int32_t"),
                                  story_plugin("wide", source, "-DINTEGER=int64_t")};
    const char *never = play(builds, COLLECT_NEVER, false);
    cr_assert(strcmp(play(builds, COLLECT_ALWAYS, false), never) == 0);
    cr_assert(strcmp(play(builds, COLLECT_ALWAYS, true), never) == 0);
}
