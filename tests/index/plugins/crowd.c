// Changes indexed fields in every way that there is, and checks each search against a scan.
// BUILD tells builds apart, and WIDE changes a layout. It logs a warning for each wrong answer.
#include <rehull/plugin.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUILD
#define BUILD 1
#endif

RH_PLUGIN("crowd", "1.0.0");

#ifdef WIDE
RH_COMPONENT(Body,
             "crowd:body",
             (rh_text, title),
             (double, x),
             (double, y),
             (int64_t, team),
             (char, code[2]));
#else
RH_COMPONENT(Body,
             "crowd:body",
             (float, x),
             (float, y),
             (int32_t, team),
             (char, code[2]),
             (rh_text, title));
#endif
RH_MIGRATE(Body);
RH_SPATIAL(Body, x, y);
RH_INDEX(Body, team);
RH_INDEX(Body, code);
RH_INDEX(Body, title);

// A digest of the answers that the entity got, in their order.
RH_COMPONENT(Heard, "crowd:heard", (uint64_t, digest));
RH_TAG(Marked, "crowd:marked");
RH_COMPONENT(Plan, "crowd:plan", (uint32_t, checks), (bool, crashes));
RH_QUERY(bodies, RH_READ(Body));

enum {
    MOST = 8192,
    SHOWN = 48,
};

static const char *const words[] = {"", "a", "b", "ab", "ba"};

// ---- The scan ----

typedef struct Seen {
    rh_entity entity;
    Body body;
    char title[4];
} Seen;

static Seen seen[MOST];
static uint32_t seen_count;

static bool see_batch(rh_batch *batch, void *user)
{
    (void)user;
    const Body *body = rh_read(batch, Body);
    for (uint32_t i = 0; i < batch->count && seen_count < MOST; i++) {
        seen[seen_count] = (Seen){batch->entities[i], body[i], ""};
        strncpy(seen[seen_count++].title, rh_chars(batch->world, body[i].title), 3);
    }
    return true;
}

static int by_slot(const void *a, const void *b)
{
    return (uint32_t)((const Seen *)a)->entity < (uint32_t)((const Seen *)b)->entity ? -1 : 1;
}

static void scan(rh_world *world)
{
    seen_count = 0;
    rh_each(world, bodies, see_batch, NULL);
    qsort(seen, seen_count, sizeof *seen, by_slot);
}

static uint32_t roll(uint64_t *dice, uint32_t bound)
{
    *dice = (*dice ^ *dice >> 29) * 0x9e3779b97f4a7c15U + 1;
    return (uint32_t)(*dice >> 33) % bound;
}

static int roll_team(uint64_t *dice)
{
    return roll(dice, 2) ? (int)roll(dice, 3) - 1 : (int)roll(dice, 900);
}

static double squared_distance(const Body *a, const Body *b)
{
    return ((double)a->x - b->x) * ((double)a->x - b->x) +
           ((double)a->y - b->y) * ((double)a->y - b->y);
}

static bool is_near(const Body *body, const Body *centre, double radius)
{
    return squared_distance(body, centre) <= radius * radius;
}

static uint64_t digest_of(const rh_entity *found, uint32_t count)
{
    uint64_t digest = count;
    for (uint32_t i = 0; i < count && i < SHOWN; i++)
        digest = digest * 31 + found[i];
    return digest;
}

static uint64_t check_lookup(rh_world *world, uint64_t *dice)
{
    uint32_t field = roll(dice, 3);
    int team = roll_team(dice);
    const char *word = words[roll(dice, 5)];
    rh_entity found[SHOWN];
    uint32_t count = field == 0   ? rh_lookup(world, Body, team, team, found, SHOWN)
                     : field == 1 ? rh_lookup(world, Body, code, word, found, SHOWN)
                                  : rh_lookup(world, Body, title, word, found, SHOWN);
    uint32_t wanted = 0;
    for (const Seen *one = seen; one < seen + seen_count; one++) {
        bool matches = field == 0   ? one->body.team == team
                       : field == 1 ? !strncmp(one->body.code, word, 2)
                                    : !strcmp(one->title, word);
        if (matches && wanted < SHOWN && wanted < count && found[wanted] != one->entity)
            rh_log(world, RH_LOG_WARNING, "rh_lookup gave another entity for field %u", field);
        wanted += matches;
    }
    if (wanted != count)
        rh_log(world,
               RH_LOG_WARNING,
               "rh_lookup gave %u, not %u, for field %u",
               count,
               wanted,
               field);
    return digest_of(found, count);
}

static uint64_t check_distance(rh_world *world, uint64_t *dice)
{
    Body centre = {.x = (float)roll(dice, 40), .y = (float)roll(dice, 40)};
    double radius = roll(dice, 6);
    rh_entity found[MOST];
    rh_entity nearest = 0;
    uint32_t count = rh_within(world, Body, &centre, radius, found, MOST);
    rh_nearest(world, Body, &centre, radius, &nearest, 1);
    uint64_t difference = 0;
    for (uint32_t i = 0; i < count; i++)
        difference += found[i] * found[i] + 1;
    const Seen *best = NULL;
    for (const Seen *one = seen; one < seen + seen_count; one++) {
        if (!is_near(&one->body, &centre, radius))
            continue;
        difference -= one->entity * one->entity + 1;
        if (!best || squared_distance(&one->body, &centre) < squared_distance(&best->body, &centre))
            best = one;
    }
    if (difference || nearest != (best ? best->entity : 0))
        rh_log(world, RH_LOG_WARNING, "rh_within or rh_nearest is wrong");
    return digest_of(found, count);
}

static uint64_t check(rh_world *world, uint64_t *dice)
{
    return roll(dice, 2) ? check_lookup(world, dice) : check_distance(world, dice);
}

// ---- Changes ----

static float roll_coordinate(uint64_t *dice)
{
    static const float odd[] = {NAN, INFINITY, -INFINITY, 3e38F, -1e20F};
    return roll(dice, 30) ? (float)roll(dice, 160) / 4 : odd[roll(dice, 5)];
}

static void change_numbers(Body *body, uint64_t *dice)
{
    body->x = roll_coordinate(dice);
    body->y = roll_coordinate(dice);
    body->team = roll_team(dice);
    strncpy(body->code, words[roll(dice, 5)], 2);
}

static Body roll_body(rh_world *world, uint64_t *dice)
{
    Body body = {.title = rh_text_from(world, words[roll(dice, 5)])};
    change_numbers(&body, dice);
    return body;
}

static bool change_batch(rh_batch *batch, void *dice)
{
    rh_write(batch, Body)[roll(dice, batch->count)] = roll_body(batch->world, dice);
    return true;
}

static void change_one(rh_world *world, uint64_t *dice)
{
    rh_entity entity = seen_count ? seen[roll(dice, seen_count)].entity : 0;
    Body *body;
    switch (roll(dice, 8)) {
    case 0:
        rh_destroy(world, entity);
        break;
    case 1:
        rh_spawn_with(world, (Body, roll_body(world, dice)), (Heard));
        break;
    case 2:
        (void)(rh_remove(world, entity, Marked) || rh_add(world, entity, Marked));
        break;
    case 3:
        rh_set(world, entity, Body, roll_body(world, dice));
        break;
    case 4:
        rh_each(world, rh_parse_query(world, "crowd:body"), change_batch, dice);
        break;
    case 5:
        rh_set_tag(world, entity, words[1 + roll(dice, 4)], roll(dice, 2));
        break;
    default:
        if ((body = rh_get_mut(world, entity, Body)))
            change_numbers(body, dice);
    }
}

// ---- Systems. Those that search come after a scan, which is what they must see. ----

static void scan_first(rh_batch *batch)
{
    scan(batch->world);
}
RH_SYSTEM(scan_first, RH_PHASE_TICK);

// It writes before it searches.
static void churn(rh_batch *batch)
{
    rh_world *world = batch->world;
    uint64_t dice = rh_tick(world) * 977 + batch->entities[0];
    for (int i = 0; i < 2; i++) {
        if (roll(&dice, 2))
            rh_write(batch, Body)[roll(&dice, batch->count)] = roll_body(world, &dice);
        change_one(world, &dice);
        rh_write(batch, Heard)[0].digest += check(world, &dice);
    }
    if (rh_singleton(world, Plan)->crashes && BUILD == 2)
        __builtin_trap();
}
RH_SYSTEM(churn, RH_PHASE_TICK, RH_WRITE(Body), RH_WRITE(Heard));

static void scan_again(rh_batch *batch)
{
    scan(batch->world);
}
RH_SYSTEM(scan_again, RH_PHASE_TICK);

static void swarm(rh_batch *batch)
{
    Body *body = rh_write(batch, Body);
    Heard *heard = rh_write(batch, Heard);
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t dice = rh_tick(batch->world) * 331 + batch->entities[i];
        roll(&dice, 2);
        if (!roll(&dice, 20))
            change_numbers(&body[i], &dice);
        if (!roll(&dice, 100))
            heard[i].digest += check(batch->world, &dice);
    }
}
RH_SYSTEM(swarm, RH_PHASE_TICK, RH_WRITE(Body), RH_WRITE(Heard), RH_PARALLEL);

// ---- Commands ----

RH_STRUCT(Count, (uint32_t, count));

static bool fill(rh_world *world, const Count *many)
{
    uint64_t dice = rh_tick(world) + many->count;
    for (uint32_t i = 0; i < many->count; i++)
        rh_spawn_with(world, (Body, roll_body(world, &dice)), (Heard));
    return true;
}
RH_COMMAND(fill, "fill", "", Count);

// Outside a system, each search sees the change before it.
static bool verify(rh_world *world, const Count *seed)
{
    uint64_t dice = seed->count;
    for (int i = 0; i < 8; i++) {
        scan(world);
        check(world, &dice);
        check(world, &dice);
        if (seed->count % 2)
            change_one(world, &dice);
    }
    return rh_reply(world, "%u", seen_count);
}
RH_COMMAND(verify, "verify", "", Count);
