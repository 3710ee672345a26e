#include "replay/comparison.h"

#include "ecs/names.h"
#include "replay/changes.h"
#include "replay/differences.h"
#include "types/value_json.h"
#include "json/build.h"
#include "json/write.h"

#include <inttypes.h>

enum {
    EXPECTED,
    GOT,
    SIDES,
};

typedef struct Pair {
    Playback *sides[SIDES];
    ChangeLog logs[SIDES];
    Differences differences;
    Step steps[SIDES]; // The latest.
    Diag failures[SIDES];
} Pair;

static Ecs *ecs_of(const Pair *pair, int side)
{
    return playback_schedule(pair->sides[side])->ecs;
}

static bool open_pair(Pair *pair, Rivals rivals, bool is_rerun, Diag *diag)
{
    for (int side = 0; side < SIDES; side++) {
        pair->sides[side] = rivals.open(rivals.user,
                                        side == GOT,
                                        is_rerun,
                                        is_rerun ? &pair->logs[side].tracer : NULL,
                                        diag);
        if (!pair->sides[side])
            return false;
    }
    return true;
}

static void close_pair(Pair *pair)
{
    for (int side = 0; side < SIDES; side++) {
        pair->logs[side].tracer.look = NULL;
        playback_close(pair->sides[side]);
        change_log_free(&pair->logs[side]);
    }
    array_free(&pair->differences);
}

static void step_pair(Pair *pair)
{
    for (int side = 0; side < SIDES; side++)
        pair->steps[side] = pair->sides[side]->step(pair->sides[side], &pair->failures[side]);
}

static bool compare_worlds(Pair *pair, Diag *diag)
{
    pair->differences.count = 0;
    return differences_find(ecs_of(pair, EXPECTED), ecs_of(pair, GOT), &pair->differences) ||
           diag_no_memory(diag);
}

static void set_string(char *to, size_t size, const char *from)
{
    memset(to, 0, size);
    memccpy(to, from ? from : "", '\0', size - 1);
}

static void describe_difference(const Pair *pair, Difference difference, Divergence *divergence)
{
    json_t *values[SIDES];
    for (int side = 0; side < SIDES; side++)
        values[side] = difference_value(ecs_of(pair, side), difference);
    const json_t *expected = values[EXPECTED];
    const json_t *got = values[GOT];
    divergence_free(divergence);
    values_differ(&expected, &got, &divergence->field);
    divergence->expected = json_incref((json_t *)expected);
    divergence->got = json_incref((json_t *)got);
    divergence->entity = difference.entity;
    set_string(divergence->key, sizeof divergence->key, difference.key);
    set_string(divergence->name,
               sizeof divergence->name,
               name_of(ecs_of(pair, values[EXPECTED] ? EXPECTED : GOT), difference.entity));
    for (int side = 0; side < SIDES; side++)
        json_decref(values[side]);
}

// ---- Finding the callback ----

static const ValueChange *next_change(const ChangeLog *log, Difference difference, uint32_t *at)
{
    while (*at < log->changes.count) {
        const ValueChange *change = &log->changes.items[(*at)++];
        if (change->entity == difference.entity &&
            (difference.key ? change->key && !strcmp(change->key, difference.key)
                            : change->lifetime != LIFE_GOES_ON))
            return change;
    }
    return NULL;
}

// The first change to that value in which the two sides part, or NULL.
static const ValueChange *find_parting(const Pair *pair, Difference difference)
{
    for (uint32_t at[SIDES] = {0};;) {
        const ValueChange *first = next_change(&pair->logs[EXPECTED], difference, &at[EXPECTED]);
        const ValueChange *second = next_change(&pair->logs[GOT], difference, &at[GOT]);
        if (!first || !second)
            return first ? first : second;
        if (values_differ(&(const json_t *){first->after}, &(const json_t *){second->after}, NULL))
            return first->moment < second->moment && strcmp(first->by, second->by) != 0 ? first
                                                                                        : second;
    }
}

static bool follow_last_step(Pair *pair, const Differences *suspects, Diag *diag)
{
    for (int side = 0; side < SIDES; side++) {
        ChangeLog *log = &pair->logs[side];
        for (uint32_t i = 0; i < suspects->count; i++) {
            uint32_t at = 0;
            while (at < log->followed.count &&
                   log->followed.items[at].entity != suspects->items[i].entity)
                at++;
            if (at == log->followed.count &&
                !array_push(&log->followed, (Followed){.entity = suspects->items[i].entity}))
                return diag_no_memory(diag);
        }
        change_log_start(log, playback_schedule(pair->sides[side]));
    }
    step_pair(pair);
    for (int side = 0; side < SIDES; side++)
        change_log_stop(&pair->logs[side]);
    return compare_worlds(pair, diag);
}

// Of the suspects, only the entities are used: their keys went with their hosts.
static bool find_callback(Rivals rivals,
                          uint64_t steps,
                          const Differences *suspects,
                          Divergence *divergence,
                          Diag *diag)
{
    Pair pair = {0};
    bool done = open_pair(&pair, rivals, true, diag);
    for (uint64_t step = 1; done && step < steps; step++)
        step_pair(&pair);
    done = done && follow_last_step(&pair, suspects, diag);
    uint64_t earliest = UINT64_MAX;
    for (uint32_t i = 0; done && i < pair.differences.count; i++) {
        const ValueChange *change = find_parting(&pair, pair.differences.items[i]);
        if (!change || change->moment >= earliest)
            continue;
        earliest = change->moment;
        describe_difference(&pair, pair.differences.items[i], divergence);
        set_string(divergence->by, sizeof divergence->by, change->by);
    }
    close_pair(&pair);
    return done;
}

// ---- Finding the step ----

static bool run_until_different(Pair *pair, uint64_t *steps, uint64_t *ticks, Diag *diag)
{
    while (compare_worlds(pair, diag)) {
        if (pair->differences.count || pair->steps[EXPECTED] != pair->steps[GOT] ||
            pair->steps[EXPECTED] == STEP_END)
            return true;
        *ticks += pair->steps[EXPECTED] == STEP_TICK;
        step_pair(pair);
        ++*steps;
        if (pair->steps[EXPECTED] == STEP_FAILED) {
            *diag = pair->failures[EXPECTED];
            return false;
        }
    }
    return false;
}

bool playbacks_compare(Rivals rivals, uint64_t *ticks, Divergence *divergence, Diag *diag)
{
    Pair pair = {0};
    uint64_t steps = 0;
    *ticks = 0;
    *divergence = (Divergence){0};
    bool done =
        open_pair(&pair, rivals, false, diag) && run_until_different(&pair, &steps, ticks, diag);
    divergence->is_found =
        done && (pair.differences.count || pair.steps[EXPECTED] != pair.steps[GOT]);
    if (divergence->is_found)
        divergence->tick = playback_tick(pair.sides[EXPECTED]);
    if (divergence->is_found && pair.differences.count)
        describe_difference(&pair, pair.differences.items[0], divergence);
    else if (divergence->is_found)
        divergence->failure = pair.failures[GOT];
    Differences suspects = pair.differences;
    pair.differences = (Differences){0};
    close_pair(&pair);
    if (done && suspects.count && steps)
        done = find_callback(rivals, steps, &suspects, divergence, diag);
    array_free(&suspects);
    return done;
}

// ---- Reporting ----

static json_t *string_or_null(const char *string)
{
    return *string ? json_printable(string) : json_null();
}

json_t *divergence_to_json(const Divergence *divergence)
{
    if (!divergence->is_found)
        return json_null();
    json_t *json = json_object();
    json_put(&json, "tick", json_integer((json_int_t)divergence->tick));
    json_put(&json, "by", string_or_null(divergence->by));
    json_put(&json, "entity", handle_to_json(divergence->entity));
    json_put(&json, "key", string_or_null(divergence->key));
    json_put(&json, "field", string_or_null(text_string(&divergence->field)));
    json_put(&json,
             "expected",
             divergence->expected ? json_incref(divergence->expected) : json_null());
    json_put(&json, "got", divergence->got ? json_incref(divergence->got) : json_null());
    return json;
}

static void describe_value(const Divergence *divergence, const json_t *value, Text *text)
{
    if (!*divergence->key)
        text_add(text, value ? "alive" : "not alive");
    else if (value)
        json_text_write(value, 0, text);
    else
        text_add(text, "absent");
}

void divergence_describe(const Divergence *divergence, Text *text)
{
    text_format(text, "at tick %" PRIu64 ", ", divergence->tick);
    if (!divergence->entity) {
        text_add(text,
                 divergence->failure.code ? divergence->failure.message
                                          : "one of the two ended early");
        return;
    }
    if (*divergence->by)
        text_format(text, "after %s, ", divergence->by);
    if (*divergence->key)
        text_format(text,
                    "%s%s%s of ",
                    divergence->key,
                    divergence->field.length ? "." : "",
                    text_string(&divergence->field));
    char handle[HANDLE_TEXT_SIZE];
    handle_format(divergence->entity, handle);
    text_format(text, "%s%s%s is ", divergence->name, *divergence->name ? " " : "", handle);
    describe_value(divergence, divergence->got, text);
    text_add(text, ", where it should be ");
    describe_value(divergence, divergence->expected, text);
}

void divergence_free(Divergence *divergence)
{
    text_free(&divergence->field);
    json_decref(divergence->expected);
    json_decref(divergence->got);
    divergence->expected = divergence->got = NULL;
}
