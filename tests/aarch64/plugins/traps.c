// What x86-64 and AArch64 would each compute in their own way, were it not for the host's flags.
#include <rehull/plugin.h>

#include <unistd.h>

enum {
    TURNS = 64
};

RH_PLUGIN("traps", "1.0.0");
RH_STRUCT(Vector, (float, x), (float, y));
RH_COMPONENT(Turns, "traps:turns", (Vector, from[TURNS]), (Vector, by[TURNS]), (Vector, to[TURNS]));
RH_COMPONENT(Letter, "traps:letter", (char, raw), (int, widened), (float, not_a_number));
RH_COMPONENT(Spot, "traps:spot", (double, x), (double, y));
RH_SPATIAL(Spot, x, y);
RH_STRUCT(Number, (int, value));

// gcc takes this for a complex product.
__attribute__((noinline)) void
turn(Vector *restrict to, const Vector *a, const Vector *b, int count);
void turn(Vector *restrict to, const Vector *a, const Vector *b, int count)
{
    for (int i = 0; i < count; i++) {
        to[i].x = a[i].x * b[i].x - a[i].y * b[i].y;
        to[i].y = a[i].x * b[i].y + a[i].y * b[i].x;
    }
}

static bool compute(rh_world *world, const Number *count)
{
    Turns *turns = rh_singleton_mut(world, Turns);
    for (int i = 0; i < TURNS; i++) {
        turns->from[i] = (Vector){rh_random_float(world) * 0.3F + 0.1F, rh_random_float(world)};
        turns->by[i] = (Vector){rh_random_float(world), rh_random_float(world)};
    }
    turn(turns->to, turns->from, turns->by, count->value);

    // The two give a NaN different signs.
    volatile float zero = 0;
    Letter *letter = rh_singleton_mut(world, Letter);
    letter->raw = (char)(136 + count->value);
    letter->widened = letter->raw;      // NOLINT(bugprone-signed-char-misuse)
    letter->not_a_number = zero / zero; // NOLINT(misc-redundant-expression)

    // Each lies on the unit circle, but for rounding.
    for (int i = 0; i < 1000; i++) {
        double x = rh_random_float(world) / 1.1;
        rh_spawn_with(world, (Spot, {x, __builtin_sqrt(1 - x * x)}));
    }
    return true;
}
RH_COMMAND(compute, "compute", "", Number);

static bool count_within(rh_world *world)
{
    rh_reply(world, "%u", rh_within(world, Spot, &(Spot){0}, 1, NULL, 0));
    return true;
}
RH_COMMAND(count_within, "within", "");

static bool divide(rh_world *world, const Number *divisor)
{
    rh_reply(world, "%d", 12 / divisor->value);
    return true;
}
RH_COMMAND(divide, "divide", "", Number);

static bool page_size(rh_world *world)
{
    rh_reply(world, "%d", getpagesize());
    return true;
}
RH_COMMAND(page_size, "page-size", "");
