// The log's reader cannot hold the host up, and loses nothing unless it stops.
#include "supervisor/killer.h"
#include "supervisor/log_relay.h"
#include "support/search.h"
#include "support/story.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(log, .init = scratch_enter, .fini = scratch_leave);

enum {
    LINE = 1000,
    MANY = (MAX_LOG_BACKLOG + MAX_LOG_BACKLOG / 4) / LINE,
};

// clang-format off
static const char talker[] = SOURCE(
    RH_PLUGIN("talker", "1.0.0");
    static void talk(rh_batch *b)
    {
        if (rh_tick(b->world) % 2)
            rh_log(b->world, RH_LOG_INFO, "line %01000d", (int)rh_tick(b->world));
        else
            fprintf(stderr, "line %01000d\n", (int)rh_tick(b->world));
    }
    RH_SYSTEM(talk, RH_PHASE_TICK);
);
// clang-format on

static Live *start_talker(int *reader)
{
    int ends[2];
    cr_assert(pipe2(ends, O_CLOEXEC) == 0);
    Live *host = live_spawn_on(
        (int[]){-1, ends[1], ends[1]},
        WORDS(REHULL_PROGRAM, "run", "--paused", "--socket=s", story_plugin("talker", talker)));
    close(ends[1]);
    *reader = ends[0];
    live_connect(host, "s");
    return host;
}

// Gives how many whole lines came, which must be in order, and adds up those that were dropped.
static long read_to_end(int reader, long *dropped)
{
    FILE *stream = fdopen(reader, "r");
    long count = 0;
    long last = -1;
    char line[2 * LINE];
    while (fgets(line, sizeof line, stream)) {
        const char *number = strstr(line, "line 0");
        if (strstr(line, "were dropped"))
            *dropped += strtol(line + strlen("warning: "), NULL, 10);
        if (!number)
            continue;
        long next = strtol(number + strlen("line "), NULL, 10);
        cr_assert(strlen(number) == strlen("line \n") + LINE && next > last, "%s", line);
        last = next;
        count++;
    }
    fclose(stream);
    return count;
}

Test(log, a_reader_that_stops_costs_only_lines_and_they_are_counted)
{
    int reader;
    Live *host = start_talker(&reader);
    live_do(host, "tick %d", MANY);
    assert_contains(live_do(host, "plugins"), "running");
    live_signal(host, SIGTERM);
    long dropped = 0;
    long count = read_to_end(reader, &dropped);
    cr_assert(dropped > 0 && count + dropped == MANY, "%ld and %ld", count, dropped);
    cr_assert_eq(live_wait(host), 0);
}

Test(log, a_reader_that_is_late_loses_nothing)
{
    int reader;
    Live *host = start_talker(&reader);
    live_do(host, "tick %d", MANY / 2);
    live_do(host, "quit");
    long dropped = 0;
    cr_assert(read_to_end(reader, &dropped) == MANY / 2 && !dropped);
    cr_assert_eq(live_wait(host), 0);
}

Test(log, a_reader_that_never_comes_back_does_not_keep_the_program_from_stopping)
{
    int reader;
    Live *host = start_talker(&reader);
    live_do(host, "tick 500");
    live_signal(host, SIGTERM);
    cr_assert_eq(live_wait(host), 0);
}
