// The rules for where a restart goes, with a clock of the test's own.
#include "supervisor/fallback.h"
#include "support/scratch.h"

static Fallback fallback;
static CheckpointList list;
static int64_t now;
static int64_t started;

static void release(void)
{
    fallback_free(&fallback);
    array_free(&list);
}

TestSuite(fallback, .fini = release);

static uint64_t take(uint32_t flags)
{
    CheckpointInfo info = {.id = list.count + 1, .taken = ++now, .flags = flags};
    cr_assert(array_push(&list, info));
    return info.id;
}

// Gives the last checkpoint.
static uint64_t play(int seconds)
{
    for (int i = 0; i < seconds; i++) {
        now += SECOND;
        take(0);
    }
    return list.count;
}

static void start(void)
{
    take(BEFORE_LOAD | BEFORE_START);
    fallback.first = take(0);
}

static Resumption die(Death death)
{
    now += MILLISECOND;
    death.time = now;
    death.lifetime = now - started;
    started = now;
    return fallback_choose(&fallback, &list, death);
}

static uint64_t crash(void)
{
    return die((Death){.activity = ACTIVITY_TICK}).checkpoint->id;
}

Test(fallback, a_load_is_blamed_for_30_seconds_but_never_the_first)
{
    start();
    uint64_t newest = play(5);
    cr_assert_eq(crash(), newest);
    uint64_t load = take(BEFORE_LOAD);
    play(29);
    cr_assert_eq(crash(), load);
    take(BEFORE_LOAD);
    newest = play(31);
    cr_assert_eq(crash(), newest);
}

Test(fallback, a_load_that_a_rewind_undid_is_blamed_only_until_the_next_checkpoint)
{
    for (int seconds = 0; seconds < 2; seconds++) {
        uint64_t load = take(BEFORE_LOAD | LOAD_UNDONE);
        uint64_t before_rewind = take(0);
        list.items[load - 1].turned_by = before_rewind;
        uint64_t newest = play(seconds * 20);
        cr_assert_eq(crash(), seconds ? newest : load);
    }
}

Test(fallback, loads_are_undone_one_by_one_and_abandoned_play_never_returns)
{
    start();
    uint64_t first = take(BEFORE_LOAD);
    play(2);
    uint64_t second = take(BEFORE_LOAD);
    play(2);
    cr_assert_eq(crash(), second);
    cr_assert_eq(crash(), first);
    cr_assert_eq(fallback_newest(&fallback, &list)->id, first);
    cr_assert_eq(crash(), first);
}

Test(fallback, a_series_goes_further_back_and_then_pauses_where_it_loses_least)
{
    start();
    uint64_t load = take(BEFORE_LOAD);
    uint64_t newest = play(100);
    cr_assert_eq(crash(), newest);
    cr_assert_eq(crash(), newest);
    cr_assert_eq(crash(), newest - 2);
    cr_assert_eq(crash(), load);
    Resumption next = die((Death){.activity = ACTIVITY_TICK});
    cr_assert(next.remedy == REMEDY_PAUSED && next.checkpoint->id == newest);
    cr_assert_eq(die((Death){.activity = ACTIVITY_TICK}).remedy, REMEDY_PAUSED);
    next = die((Death){.activity = ACTIVITY_STARTING});
    cr_assert(next.remedy == REMEDY_NO_BUILDS && next.checkpoint->id == newest);
    for (uint64_t id = load; id >= fallback.first; id--)
        cr_assert_eq(die((Death){.activity = ACTIVITY_STARTING}).checkpoint->id, id);
    cr_assert_null(die((Death){.activity = ACTIVITY_STARTING}).checkpoint);
}

Test(fallback, a_load_of_long_ago_is_not_undone)
{
    start();
    take(BEFORE_LOAD);
    uint64_t newest = play(400);
    for (int i = 0; i < 6; i++)
        cr_assert_geq(crash(), newest - 2);
}

Test(fallback, slow_series_pause_early_and_a_stable_run_ends_one)
{
    start();
    for (int i = 0; i < 10; i++) {
        uint64_t newest = play(11);
        cr_assert_eq(crash(), newest);
    }
    play(3);
    crash();
    play(3);
    cr_assert_eq(die((Death){.activity = ACTIVITY_TICK}).remedy, REMEDY_PAUSED);
    play(20);
    Death hang = {.activity = ACTIVITY_TICK, .was_hang = true};
    cr_assert_eq(die(hang).remedy, REMEDY_NEWEST);
    cr_assert_eq(die(hang).remedy, REMEDY_PAUSED);
}

Test(fallback, deaths_that_somebody_caused_lose_nothing_more_and_never_spin)
{
    start();
    uint64_t newest = play(60);
    Resumption next = {0};
    for (uint64_t i = 1; i <= 30; i++) {
        Activity activity = i % 2 ? ACTIVITY_COMMAND : ACTIVITY_TICK;
        next = die((Death){.tick = i, .activity = activity, .was_killed = i % 2 == 0});
        cr_assert(next.remedy == REMEDY_NEWEST && next.checkpoint->id == newest);
    }
    cr_assert(next.delay > 0);
}
