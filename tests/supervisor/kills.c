// Kills the host at random moments. SOAK_KILLS and SOAK_SEED make it more than CI's few.
#include "base/array.h"
#include "os/clock.h"
#include "os/socket.h"
#include "supervisor/killer.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(kills, .init = scratch_enter, .fini = scratch_leave);

// Each tick raises both columns of every entity, and replaces one entity. In a world that is not
// torn, every value is thus the clock's, and the count never changes.
// clang-format off
static const char ledger[] = SOURCE(
    RH_PLUGIN("ledger", "1.0.0");
    RH_COMPONENT(Debit, "ledger:debit", (int64_t, n));
    RH_COMPONENT(Credit, "ledger:credit", (int64_t, n));
    RH_COMPONENT(Mark, "ledger:mark", (int, round));
    enum { COUNT = 20000 };
    int build = BUILD;
    static void debit(rh_batch *b)
    {
        for (uint32_t i = 0; i < b->count; i++)
            rh_write(b, Debit)[i].n++;
    }
    RH_SYSTEM(debit, RH_PHASE_PRE_TICK, RH_WRITE(Debit));
    static void credit(rh_batch *b)
    {
        Credit *credits = rh_write(b, Credit);
        for (uint32_t i = 0; i < b->count; i++)
            credits[i].n++;
        uint32_t row = (uint32_t)(credits[0].n * 7919 % b->count);
        rh_spawn_with(b->world, (Debit, {rh_read(b, Debit)[row].n}), (Credit, {credits[row].n}));
        rh_destroy(b->world, b->entities[row]);
    }
    RH_SYSTEM(credit, RH_PHASE_TICK, RH_WRITE(Credit), RH_READ(Debit));
    static bool start(rh_world *w, rh_load_reason why)
    {
        for (int i = 0; why == RH_LOAD_FIRST && i < COUNT; i++)
            rh_spawn_with(w, (Debit), (Credit));
        return true;
    }
    RH_ON_LOAD(start);
    RH_QUERY(accounts, RH_READ(Debit), RH_READ(Credit));
    static bool is_sound(rh_batch *b, void *unused)
    {
        int64_t tick = (int64_t)rh_tick(b->world);
        for (uint32_t i = 0; i < b->count; i++)
            if (rh_read(b, Debit)[i].n != tick || rh_read(b, Credit)[i].n != tick)
                return false;
        return true;
    }
    static bool audit(rh_world *w)
    {
        return rh_count(w, accounts) == COUNT && rh_each(w, accounts, is_sound, NULL);
    }
    RH_COMMAND(audit, "audit", "");
);
// clang-format on

// What a finished checkpoint holds.
typedef struct Floor {
    json_int_t tick;
    json_int_t round;
} Floor;

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void sleep_at_random(uint64_t *seed)
{
    struct timespec time =
        clock_timespec(random_below(seed, 1U << random_below(seed, 15)) * MICROSECOND);
    nanosleep(&time, NULL);
}

static const char *random_command(uint64_t *seed, json_int_t checkpoint)
{
    const char *const commands[] = {
        "count",
        "tick 5",
        "checkpoint",
        "save",
        "restart",
        formatted("rewind checkpoint %lld", checkpoint),
        "load one.so",
        "load two.so",
    };
    return commands[random_below(seed, LENGTH(commands))];
}

// It may be starting, or not there at all.
static void kill_whichever_host(const Live *host)
{
    const char *path = formatted("/proc/%d/task/%d/children", live_pid(host), live_pid(host));
    pid_t pid = (pid_t)strtol(read_file(path, NULL), NULL, 10);
    if (pid > 0)
        kill(pid, SIGKILL);
}

static void assert_whole(Live *host, Floor floor)
{
    live_do(host, "ledger:audit");
    cr_assert_str_eq(live_do(host, "count ledger:debit"), "20000");
    json_int_t round =
        json_integer_value(json_object_get(live_json(host, "get mark ledger:mark"), "round"));
    cr_assert(round >= floor.round && status_number(host, "tick") >= floor.tick,
              "%s",
              live_log(host));
    cr_assert_not(status_is_paused(host), "%s", live_log(host));
}

// A death goes back to before a recent load. That may be one of an earlier round: it can have
// waited for the next host, or the kill can have struck a host that had already handed over.
static bool last_death_found_no_load(Live *host)
{
    const json_t *events = live_json(host, "history");
    for (size_t i = json_array_size(events); i-- > 0;) {
        const char *message =
            json_string_value(json_object_get(json_array_get(events, i), "message"));
        if (strstr(message, "restarting"))
            return strstr(message, "died of") && !strstr(message, "before the latest load");
    }
    return false;
}

Test(kills, no_world_comes_back_torn_or_older_than_its_checkpoint)
{
    uint64_t seed = setting("SOAK_SEED", 1);
    json_int_t rounds = (json_int_t)setting("SOAK_KILLS", 24);
    compile_plugin("two", ledger, "-DBUILD=2", "-O1");
    Live *host = live_start("--rate=200",
                            "--no-watch",
                            "--save=world",
                            "--autosave=0.05",
                            compile_plugin("one", ledger, "-DBUILD=1", "-O1"));
    live_do(host, "spawn mark {\"ledger:mark\": {}}");
    Diag diag;
    int client = socket_connect(live_socket(host), &diag);
    Floor floor = {0};
    uint32_t cut_short = 0;
    bool may_undo_load = false;
    for (json_int_t round = 1; round <= rounds; round++) {
        live_do(host, "set mark ledger:mark {\"round\": %lld}", round);
        const json_t *taken = live_json(host, "checkpoint");
        if (!may_undo_load)
            floor = (Floor){json_integer_value(json_object_get(taken, "tick")), round};
        json_int_t restarts = status_number(host, "restarts");
        const char *line =
            formatted("%s\n",
                      random_command(&seed, json_integer_value(json_object_get(taken, "id"))));
        bool is_load = has_prefix(line, "load");
        cr_assert(socket_send_all(client, line, strlen(line)));
        sleep_at_random(&seed);
        kill_whichever_host(host);
        const char *answer = live_receive(client);
        cr_assert(answer && (strstr(answer, "\"ok\": true") || strstr(answer, "died of SIGKILL")),
                  "%s%s",
                  line,
                  answer);
        cut_short += strstr(answer, "\"ok\": false") != NULL;
        await_restarts(host, restarts + 1);
        assert_whole(host, floor);
        may_undo_load = is_load || (may_undo_load && !last_death_found_no_load(host));
    }
    printf("%lld kills, %" PRIu32 " of them in the middle of a command\n", rounds, cut_short);
    live_quit(host);
    host = live_start("--save=world", "one.so");
    assert_whole(host, floor);
    live_quit(host);
}
