// `expect`, which makes a file of commands a test.
#include "base/nearest.h"
#include "console/commands.h"
#include "console/json_match.h"
#include "ecs/entity.h"
#include "json/write.h"

#include <inttypes.h>

enum {
    SHOWN_BYTES = DIAG_MESSAGE_SIZE / 3 // Of a value, so that a long one leaves room for the other.
};

static bool fail_usage(CommandCall *call)
{
    return diag_fail(call->diag,
                     RH_ERROR_USAGE,
                     "usage: expect ENTITY KEY VALUE, expect count QUERY N, "
                     "expect error CODE COMMAND, or expect result VALUE COMMAND");
}

static bool fail_unequal(Diag *diag, const json_t *expected, const json_t *found)
{
    diag_set(diag, RH_ERROR_EXPECTATION, "expected ");
    diag_append_json(diag, expected, SHOWN_BYTES);
    diag_append(diag, ", found ");
    diag_append_json(diag, found, SHOWN_BYTES);
    return false;
}

// The expected fields go through the component's own types, so 0.1 equals a float's 0.1, a name its
// handle, and an enum's number its name. Comparing as JSON then makes -0 equal 0.
static bool
compare_value(CommandCall *call, const Layout *layout, const void *value, json_t *expected)
{
    json_t *wanted = json_null();
    if (!json_is_null(expected)) {
        void *merged = call_copy_value(call, layout, value ? value : layout->defaults);
        ValueReader reader = call_reader(call);
        reader.merges_items = true;
        if (!merged || !value_from_json(layout->type, expected, merged, &reader, call->diag))
            return false;
        wanted = value_to_json(&call->ecs->heap, layout->type, merged);
    }
    json_t *found = value ? value_to_json(&call->ecs->heap, layout->type, value) : json_null();
    bool equal = wanted && found
                     ? json_matches(found, wanted) || fail_unequal(call->diag, expected, found)
                     : diag_no_memory(call->diag);
    json_decref(wanted);
    json_decref(found);
    return equal;
}

static bool expect_value(CommandCall *call)
{
    if (call->count != 3)
        return fail_usage(call);
    const char *key = call->words[1].text;
    rh_entity entity;
    Component *component;
    if (!call_entity(call, 0, &entity) || !call_component(call, key, &component))
        return false;
    json_t *expected = call_json(call, 2);
    if (!expected)
        return false;
    const Layout *layout = component ? component->layout : call->ecs->tag_layout;
    const void *value = component ? entity_get(call->ecs, call->world, entity, component) : NULL;
    bool equal = compare_value(call, layout, value, expected);
    json_decref(expected);
    if (!equal)
        diag_prefix(call->diag, "%s of '%s': ", key, call->words[0].text);
    return equal;
}

static bool expect_count(CommandCall *call)
{
    uint32_t last = call->count - 1;
    uint64_t expected;
    uint64_t found;
    if (!call_number(call, last, "N", MAX_EXACT_INTEGER, &expected) ||
        !count_matches(call, 1, last, &found))
        return false;
    if (found == expected)
        return true;
    const char *query = call_text(call, 1, last);
    return query && diag_fail(call->diag,
                              RH_ERROR_EXPECTATION,
                              "count%s%s: expected %" PRIu64 ", found %" PRIu64,
                              *query ? " " : "",
                              query,
                              expected,
                              found);
}

// What another command is to answer: an error with the code, or else the result.
typedef struct Expectation {
    Pending pending;
    rh_error code;
    json_t *result;
    Request inner;
    uint64_t history_mark;
} Expectation;

static bool check_answer(Expectation *expectation, Diag *diag)
{
    Request *inner = &expectation->inner;
    rh_error found = inner->diag.code;
    const json_t *result = found == RH_OK ? request_result(inner) : NULL;
    if (found == RH_OK && !result)
        return diag_no_memory(diag);
    if (expectation->code == RH_OK && found != RH_OK) {
        *diag = inner->diag;
        return false;
    }
    if (expectation->code == RH_OK)
        return json_matches(result, expectation->result) ||
               fail_unequal(diag, expectation->result, result);
    if (found == expectation->code)
        return true;
    diag_set(diag, RH_ERROR_EXPECTATION, "expected the error %s, ", error_name(expectation->code));
    if (found == RH_OK) {
        diag_append(diag, "found the result ");
        diag_append_json(diag, result, SHOWN_BYTES);
    } else {
        diag_append(diag, "found %s: %s", error_name(found), inner->diag.message);
    }
    return false;
}

static bool poll_expectation(Pending *pending, Request *request)
{
    Expectation *expectation = (Expectation *)pending;
    if (!request_poll(&expectation->inner))
        return false;
    // A command such as `tick` succeeds although a plugin faults while it runs.
    if (expectation->code == RH_ERROR_FAULT && expectation->inner.diag.code == RH_OK)
        console_is_faultless(request->console, expectation->history_mark, &expectation->inner.diag);
    if (check_answer(expectation, &request->diag))
        request_answer(request, json_null());
    return true;
}

static void free_expectation(Pending *pending, Console *console)
{
    (void)console;
    Expectation *expectation = (Expectation *)pending;
    request_free(&expectation->inner);
    json_decref(expectation->result);
    free(expectation);
}

// Takes `result`.
static bool expect_answer(CommandCall *call, rh_error code, json_t *result)
{
    Expectation *expectation = malloc(sizeof *expectation);
    if (!expectation) {
        json_decref(result);
        return diag_no_memory(call->diag);
    }
    *expectation = (Expectation){
        .pending = {.poll = poll_expectation, .free = free_expectation},
        .code = code,
        .result = result,
        .inner.console = call->console,
        .history_mark = call->console->plugin_set->history.count,
    };
    CommandCall inner = *call;
    inner.request = &expectation->inner;
    commands_run(&inner, 2);
    expectation->pending.eager =
        !expectation->inner.pending || request_is_eager(&expectation->inner);
    return call_defer(call, &expectation->pending);
}

static bool expect_error(CommandCall *call)
{
    const char *name = call->words[1].text;
    if (error_named(name))
        return expect_answer(call, error_named(name), NULL);
    Nearest nearest = {.typed = name};
    for (rh_error code = RH_OK + 1; code <= RH_ERROR_EXPECTATION; code++)
        nearest_offer(&nearest, error_name(code));
    diag_set(call->diag, RH_ERROR_USAGE, "there is no error code '%s'", name);
    nearest_suggest(&nearest, call->diag);
    return false;
}

static bool expect_result(CommandCall *call)
{
    json_t *result = call_json(call, 1);
    return result && expect_answer(call, RH_OK, result);
}

static bool run_expect(CommandCall *call)
{
    const Word *form = &call->words[0];
    if (word_is(form, "count"))
        return expect_count(call);
    if (call->count < 3)
        return fail_usage(call);
    if (word_is(form, "error"))
        return expect_error(call);
    return word_is(form, "result") ? expect_result(call) : expect_value(call);
}

// clang-format off
const Builtin expect_commands[] = {
    {"expect", "ENTITY KEY VALUE", 2, MANY, run_expect,
     .help = "fail unless it is so; also count QUERY N, error CODE COMMAND, result VALUE COMMAND"},
    {0},
};
// clang-format on
