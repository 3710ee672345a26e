// Each kind of callback adds a word to a trace, which `callbacks:saw` compares and clears.
#include "shared.h"

RH_PLUGIN("callbacks", "1.0.0");

RH_COMPONENT(Count, "callbacks:count", (int, value));
RH_TAG(Watched, "callbacks:watched");
RH_EVENT(Knock, "callbacks:knock", (int, force));
RH_STRUCT(Words, (char, text[256], ""));

static Words trace;

// Gives the end of the trace, after a space if it has words already.
static char *next_word(void)
{
    char *end = trace.text + strlen(trace.text);
    if (end > trace.text)
        *end++ = ' ';
    return end;
}

#define NOTE(...) snprintf(next_word(), 32, __VA_ARGS__)

static bool saw(rh_world *world, const Words *expected)
{
    CHECK(rh_reply(world, "saw: %s", trace.text));
    bool agrees = same(trace.text, expected->text);
    trace.text[0] = '\0';
    return agrees && wrong == 0;
}
RH_COMMAND(saw, "saw", "Compares the trace, and clears it.", Words);

// Within a phase, these are written in the reverse of the order that they ask for.
#define PHASE_SYSTEM(name, ...)                               \
    static void name(rh_batch *batch)                         \
    {                                                         \
        if (same(rh_world_name(batch->world), RH_MAIN_WORLD)) \
            NOTE(#name);                                      \
    }                                                         \
    RH_SYSTEM(name, __VA_ARGS__)

PHASE_SYSTEM(draw, RH_PHASE_DRAW);
PHASE_SYSTEM(post_tick, RH_PHASE_POST_TICK);
PHASE_SYSTEM(third, RH_PHASE_TICK, RH_AFTER("callbacks:second"));
PHASE_SYSTEM(second, RH_PHASE_TICK);
PHASE_SYSTEM(first, RH_PHASE_TICK, RH_BEFORE("callbacks:second"));
PHASE_SYSTEM(pre_tick, RH_PHASE_PRE_TICK);

static void increase(rh_batch *batch)
{
    rh_world *world = batch->world;
    CHECK(batch->struct_size >= sizeof *batch && batch->dt == 1.0F / 60);
    Count *counts = rh_write(batch, Count);
    for (uint32_t i = 0; i < batch->count; i++)
        counts[i].value += rh_alive(world, batch->entities[i]);
}
RH_SYSTEM(increase, RH_PHASE_DRAW, RH_WRITE(Count), RH_PARALLEL);

static const char *name_of_cause(rh_cause cause)
{
    switch (cause) {
    case RH_CAUSE_SPAWNED:
        return "spawned";
    case RH_CAUSE_ADDED:
        return "added";
    case RH_CAUSE_REMOVED:
        return "removed";
    case RH_CAUSE_DESTROYED:
        return "destroyed";
    case RH_CAUSE_ARRIVED:
        return "arrived";
    case RH_CAUSE_DEPARTED:
        return "departed";
    case RH_CAUSE_EXISTING:
        return "existing";
    default:
        return "?";
    }
}

static void entered(rh_batch *batch, rh_cause cause)
{
    NOTE("+%s:%d", name_of_cause(cause), rh_read(batch, Count)->value);
}
RH_ON_ENTER(entered, RH_READ(Count), RH_READ(Watched));

static void left(rh_batch *batch, rh_cause cause)
{
    NOTE("-%s:%d", name_of_cause(cause), rh_read(batch, Count)->value);
}
RH_ON_LEAVE(left, RH_READ(Count), RH_READ(Watched));

static void changed(rh_world *world, rh_entity entity, const Count *before, const Count *after)
{
    NOTE("%s:%d>%d", rh_name_of(world, entity), before->value, after->value);
}
RH_ON_CHANGE(changed, Count);

static bool answer(rh_world *world, rh_entity target, Knock *knock)
{
    CHECK(target == rh_find(world, "door"));
    return knock->force < 10;
}
RH_ON_EVENT(answer, Knock, RH_READ(Count));

static bool amplify(rh_world *world, rh_entity target, Knock *knock)
{
    CHECK(!target || rh_alive(world, target));
    knock->force *= 2;
    return true;
}
RH_ON_EVENT(amplify, Knock, RH_PRIORITY(1));

static void ring(rh_world *world, rh_entity entity)
{
    NOTE("ring:%s:%d", rh_name_of(world, entity), (int)rh_tick(world));
}
RH_TIMER(ring);

static void chore(rh_world *world, const int *number)
{
    NOTE("chore:%d:%d", *number, (int)rh_tick(world));
}
RH_TASK(chore, int);

static bool begin(rh_world *world)
{
    rh_entity door = rh_find(world, "door");
    Knock knock = {3};
    CHECK(rh_emit(world, door, Knock, &knock) && knock.force == 6);
    CHECK_FAILS(RH_ERROR_CANCELLED, rh_emit(world, door, Knock, &knock));
    CHECK(rh_emit(world, 0, Knock, &knock) && knock.force == 24);

    CHECK(rh_start_timer(world, ring, door, 2, 3) && rh_timer_left(world, ring, door) == 2);
    const int number = 7;
    CHECK(rh_post(world, chore, &number));
    return CHECK(rh_replay(world, entered));
}
RH_COMMAND(begin, "begin", "Emits events, and starts a timer, a task and a replay.");

static bool leave(rh_world *world)
{
    rh_entity door = rh_find(world, "door");
    CHECK(rh_timer_left(world, ring, door) == 3 && rh_stop_timer(world, ring, door));
    CHECK(rh_timer_left(world, ring, door) == 0);
    return CHECK(rh_move(world, door, rh_world_find(world, "yard")) != 0);
}
RH_COMMAND(leave, "leave", "Stops the timer, and takes the door to the yard.");

static bool build(rh_world *world)
{
    return rh_world_named(world, "yard") != NULL;
}
RH_COMMAND(build, "build", "Makes the yard.");

static void prepare(rh_world *world, rh_load_reason reason)
{
    CHECK(reason == RH_LOAD_FIRST);
    NOTE("world:%s", rh_world_name(world));
}
RH_ON_WORLD(prepare);
