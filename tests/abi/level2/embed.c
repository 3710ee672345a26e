// A program that uses what host.h gained: `embed REHULL SDK`. It runs in a folder that holds the
// frozen plugins, and leaves there a recording with every kind of input.
#include <rehull/host.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(...)                                                           \
    do {                                                                       \
        if (!(__VA_ARGS__)) {                                                  \
            fprintf(stderr, "wrong at line %d: %s\n", __LINE__, #__VA_ARGS__); \
            exit(1);                                                           \
        }                                                                      \
    } while (0)

static rh_host *host;
static unsigned unloaded;

static void note(void *user, rh_log_level level, const char *message)
{
    const char *reason = strstr(message, "unloaded for reason ");
    if (reason)
        unloaded = (unsigned)(strrchr(reason, ' ')[1] - '0');
    fprintf(user, "%u %s\n", level, message);
}

static const char *command(const char *line)
{
    const char *answer = rh_host_command(host, line);
    fprintf(stderr, "%s: %s\n", line, answer ? answer : rh_host_last_error_text(host));
    REQUIRE(answer && !strstr(answer, "\"ok\": false"));
    return answer;
}

static void create(const char *program, uint64_t checkpoint_memory)
{
    const rh_host_options options = {
        .struct_size = sizeof options,
        .log = note,
        .log_user = stderr,
        .trial_program = program,
        .dt = 0.25F,
        .on_layout_change = RH_LAYOUT_MIGRATE,
        .budget_ms = 90000,
        .probation_ticks = 2,
        .catch_signals = true,
        .manual_draw = true,
        .checkpoint_memory = checkpoint_memory,
    };
    host = rh_host_create(&options, NULL);
    REQUIRE(host);
}

static void await_answer(const char *line, const char *part)
{
    while (!strstr(command(line), part)) {
        REQUIRE(poll(&(struct pollfd){rh_host_descriptor(host), POLLIN, 0}, 1, 60000) == 1);
        REQUIRE(rh_host_poll(host));
    }
}

static void change_the_laws(void)
{
    FILE *file = fopen("draft", "w");
    REQUIRE(file && fputs("{\"tax\": 30}\n", file) >= 0 && fclose(file) == 0);
    REQUIRE(rename("draft", "laws.json") == 0);
    await_answer("history", "\"data\"");
}

static void play(void)
{
    REQUIRE(rh_host_watch(host, (const char *[]){"realm.so"}, 1));
    await_answer("plugins", "\"realm\"");
    command("destroy flash"); // A replay would start without it, and so give out other handles.
    command("load faulty.so");
    command("switch-off realm:descend");
    command("tick 3");
    // The log starts afresh after this, so the recording starts with plugins and a switch.
    command("checkpoint start");
    command("recover realm:place start");

    command("realm:herald");
    command("tick 2");
    command("make-world yard");
    command("in yard instantiate realm:champion");
    REQUIRE(rh_host_run_phase(host, RH_PHASE_DRAW));
    command("checkpoint");
    change_the_laws();
    command("expect error load_failed load mod.so");
    command("tick 2");
    REQUIRE(rh_host_load(host, (const char *[]){"mod.so"}, 1));
    command("tick 2");
    command("checkpoint");
    command("expect singletons realm:ledger {\"coins\": 230, \"drawn\": 1}");
    command("record played.replay");
    command("rewind tick 4");
    command("expect singletons realm:ledger {\"coins\": 108, \"drawn\": 0}");
}

static void use_sockets(void)
{
    command("load native.so");
    command("native:open");
    command("native:send");
    REQUIRE(poll(&(struct pollfd){rh_host_descriptor(host), POLLIN, 0}, 1, 60000) == 1);
    REQUIRE(rh_host_poll(host) && rh_host_tick(host));
    command("expect singletons native:seen {\"byte\": 42, \"room\": 1}");
}

int main(int count, char **words)
{
    REQUIRE(count == 3);
    create(words[1], 3);
    play();
    command("expect result {\"checkpoints\": {\"budget\": 3145728}} stats");
    REQUIRE(rh_host_destroy(host));

    create(words[1], RH_HOST_NONE);
    use_sockets();
    command("expect result [] checkpoints");
    command("unload native");
    REQUIRE(unloaded == RH_UNLOAD_REMOVED);
    command("load native.so");
    REQUIRE(rh_host_destroy(host) && unloaded == RH_UNLOAD_END);
    return 0;
}
