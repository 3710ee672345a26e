// Every short sequence of changes to one entity, made in a system and in a load hook, against a
// model of what observers hear.
#include "support/story.h"

TestSuite(observer_sequences, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// Step number i of a sequence writes the value 10 + i. An entity that starts with A has a 1.
static const char steps[] = "sercd"; // Set, ensure and write, remove, change in place, destroy.
enum {
    LENGTH_OF_SEQUENCE = 4,
    SEQUENCES = 2 * 5 * 5 * 5 * 5,
};

// clang-format off
static const char player[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    static rh_entity subjects[1250];
    static char stories[1250][64];
    static void hear(rh_world *w, rh_entity e, const char *format, int a, int b) {
        for (int i = 0; i < 1250; i++)
            if (subjects[i] == e)
                sprintf(strchr(stories[i], 0), format, a, b);
    }
    static void scribble(rh_batch *b, rh_cause cause) { rh_write(b, A)->n = 99; }
    RH_ON_LEAVE(scribble, RH_WRITE(A));
    static void enter(rh_batch *b, rh_cause cause) { hear(b->world, b->entities[0], " +%d", rh_read(b, A)->n, 0); }
    RH_ON_ENTER(enter, RH_READ(A));
    static void leave(rh_batch *b, rh_cause cause) { hear(b->world, b->entities[0], " -%d", rh_read(b, A)->n, 0); }
    RH_ON_LEAVE(leave, RH_READ(A));
    static void change(rh_world *w, rh_entity e, const A *before, const A *after) {
        hear(w, e, " %d>%d", before->n, after->n);
    }
    RH_ON_CHANGE(change, A);
);

// The rest of the same plugin.
static const char director[] = SOURCE(
    static void play(rh_world *w) {
        for (int i = 0; i < 1250; i++) {
            char name[16];
            sprintf(name, "e%d", i);
            rh_entity e = subjects[i] = rh_find(w, name);
            for (int step = 0, rest = i / 2; step < 4 && rh_alive(w, e); step++, rest /= 5) {
                if (rest % 5 == 0) rh_set(w, e, A, {10 + step});
                if (rest % 5 == 1) rh_ensure(w, e, A)->n = 10 + step;
                if (rest % 5 == 2) rh_remove(w, e, A);
                if (rest % 5 == 3 && rh_has(w, e, A)) rh_get_mut(w, e, A)->n = 10 + step;
                if (rest % 5 == 4) rh_destroy(w, e);
            }
        }
    }
    static void once(rh_batch *b) { play(b->world); }
    RH_SYSTEM(once, RH_PHASE_TICK);
    static bool start(rh_world *w, rh_load_reason reason) {
        if (reason == RH_LOAD_RELOAD)
            play(w);
        return true;
    }
    RH_ON_LOAD(start);
    static bool cast(rh_world *w) {
        for (int i = 0; i < 1250; i++) {
            char name[16];
            sprintf(name, "e%d", i);
            rh_entity e = rh_named(w, name);
            if (i % 2)
                rh_set(w, e, A, {1});
        }
        return true;
    }
    RH_COMMAND(cast, "cast", "");
    RH_STRUCT(Which, (int, i));
    static bool story(rh_world *w, const Which *which) { return rh_reply(w, "%s.", stories[which->i]); }
    RH_COMMAND(story, "story", "", Which);
);
// clang-format on

typedef struct Model {
    bool is_immediate; // As in a load hook.
    bool hears_changes;
    bool is_present;
    bool is_added; // In this sequence, so that its enter is yet to be told.
    int first;     // The value that it was added with, or had at the start.
    int value;
    Text story;
} Model;

// Tells of the component's present life, from its adding or the start until now.
static void tell(Model *model, bool is_removed)
{
    // A queued value is added as it was last left. So is one that an observer reads in place.
    bool enters_as_left = !model->is_immediate || (!model->hears_changes && !is_removed);
    if (model->is_added)
        text_format(&model->story, " +%d", enters_as_left ? model->value : model->first);
    if (model->hears_changes && model->value != model->first &&
        (model->is_immediate || !model->is_added))
        text_format(&model->story, " %d>%d", model->first, model->value);
    if (is_removed)
        text_format(&model->story, " -%d", model->value);
    model->is_present = false;
}

static const char *expected_story(int sequence, bool is_immediate, bool hears_changes)
{
    Model model = {is_immediate, hears_changes, sequence % 2, .first = 1, .value = 1};
    char step = 0;
    for (int i = 0, rest = sequence / 2; i < LENGTH_OF_SEQUENCE && step != 'd'; i++, rest /= 5) {
        step = steps[rest % 5];
        if (model.is_present && strchr("rd", step))
            tell(&model, true);
        if (!model.is_present && strchr("se", step)) {
            model.is_present = model.is_added = true;
            model.first = step == 's' ? 10 + i : 0;
        }
        model.value = 10 + i;
    }
    if (model.is_present)
        tell(&model, false);
    text_add(&model.story, ".");
    return keep_text(&model.story);
}

static void check_sequences(const char *plugin, bool is_immediate, bool hears_changes)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, plugin);
    test_run(host, "p:cast");
    test_run(host, "%s", is_immediate ? formatted("load %s", plugin) : "tick");
    for (int i = 0; i < SEQUENCES; i++) {
        const char *story = json_string_value(test_run(host, "p:story %d", i));
        const char *expected = expected_story(i, is_immediate, hears_changes);
        cr_assert_str_eq(story, expected, "sequence %d: heard '%s', not '%s'", i, story, expected);
    }
    test_host_destroy(host);
}

Test(observer_sequences, agree_with_the_model)
{
    cr_assert_str_eq(expected_story(2 * (0 + 2 * 5 + 0 * 25 + 0 * 125), false, true),
                     " +10 -10 +13.");
    for (int hears_changes = 0; hears_changes < 2; hears_changes++) {
        int length = (int)(hears_changes ? strlen(player)
                                         : (size_t)(strstr(player, "RH_ON_CHANGE") - player));
        const char *plugin = story_plugin(hears_changes ? "all" : "crossings",
                                          formatted("%.*s %s", length, player, director));
        check_sequences(plugin, false, hears_changes);
        check_sequences(plugin, true, hears_changes);
    }
}

// clang-format off
static const char writers[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    RH_TAG(Gone, "p:gone");
    static void doubles(rh_batch *b, rh_cause cause) {
        rh_write(b, A)->n *= 2;
        SAY(b->world, "%s %d", rh_alive(b->world, b->entities[0]) ? "alive" : "dead", rh_read(b, A)->n);
    }
    RH_ON_ENTER(doubles, RH_WRITE(A));
    static void enter(rh_batch *b, rh_cause cause) { SAY(b->world, "+%d", rh_read(b, A)->n); }
    RH_ON_ENTER(enter, RH_READ(A));
    static void change(rh_world *w, rh_entity e, const A *a, const A *b) { SAY(w, "%d>%d", a->n, b->n); }
    RH_ON_CHANGE(change, A);
    static void hide(rh_batch *b, rh_cause cause) { rh_write(b, A)->n = 99; }
    RH_ON_LEAVE(hide, RH_WRITE(A), RH_NONE(Gone));
    static bool flicker(rh_world *w) { return rh_destroy(w, rh_spawn_with(w, (A, {5}))); }
    RH_COMMAND(flicker, "flicker", "");
);
// clang-format on

Test(observer_sequences, writes_reach_only_a_live_value_that_is_entering)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("writers", writers));
    test_run(host, "spawn e {\"p:a\": {\"n\": 3}}");
    assert_heard(host, "alive 6; +3; 3>6");
    test_run(host, "set e p:gone {}");
    assert_result(host, "get e p:a", "{'n': 6}");
    test_run(host, "p:flicker");
    assert_heard(host, "dead 10; +5");
    test_host_destroy(host);
}
