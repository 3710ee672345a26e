// A program that calls each function of host.h, and sets each option: `embed REHULL SDK`. It runs
// in a folder that holds bank.so and layouts.so.
#include "shared.h"

#include <rehull/host.h>

#include <poll.h>
#include <stdlib.h>

#define REQUIRE(...)                                                           \
    do {                                                                       \
        if (!(__VA_ARGS__)) {                                                  \
            fprintf(stderr, "wrong at line %d: %s\n", __LINE__, #__VA_ARGS__); \
            exit(1);                                                           \
        }                                                                      \
    } while (0)

RH_PLUGIN("embed", "1.0.0");
RH_DEPENDS("bank", "^1.0");
RH_COMPONENT(Clock, "embed:clock", (float, seconds), (int, frames));

static void advance(rh_batch *batch)
{
    rh_write(batch, Clock)->seconds += batch->dt;
}
RH_SYSTEM(advance, RH_PHASE_TICK, RH_WRITE(Clock));

static void draw(rh_batch *batch)
{
    rh_write(batch, Clock)->frames++;
}
RH_SYSTEM(draw, RH_PHASE_DRAW, RH_WRITE(Clock));

static void count_messages(void *count, rh_log_level level, const char *message)
{
    REQUIRE(level >= RH_LOG_INFO && level <= RH_LOG_ERROR);
    fprintf(stderr, "%s\n", message);
    ++*(int *)count;
}

static void watch_a_plugin_arrive(rh_host *host)
{
    REQUIRE(rh_host_watch(host, (const char *[]){"layouts.so"}, 1));
    while (!strstr(rh_host_command(host, "plugins"), "\"layouts\"")) {
        REQUIRE(poll(&(struct pollfd){rh_host_descriptor(host), POLLIN, 0}, 1, 60000) == 1);
        REQUIRE(rh_host_poll(host));
    }
}

static void first_run(const rh_host_options *options)
{
    rh_error error = RH_ERROR_IO;
    rh_host *host = rh_host_create(options, &error);
    REQUIRE(host && error == RH_OK);
    REQUIRE(!rh_host_load(host, (const char *[]){"settings.json"}, 1));
    REQUIRE(rh_host_last_error(host) == RH_ERROR_BAD_PLUGIN);
    REQUIRE(strstr(rh_host_last_error_text(host), "settings.json"));
    REQUIRE(rh_host_load(host, (const char *[]){"bank.so"}, 1));
    watch_a_plugin_arrive(host);
    REQUIRE(!rh_host_load(host, (const char *[]){"layouts_second.so"}, 1));
    REQUIRE(rh_host_last_error(host) == RH_ERROR_REFUSED);

    rh_world *world = rh_host_attach(host, &rh_plugin);
    REQUIRE(world && rh_get(world, rh_find(world, "vault"), Gold)->coins == 50);
    REQUIRE(rh_singleton_mut(world, Clock));
    REQUIRE(rh_host_tick(host) && rh_host_tick(host) && rh_host_run_phase(host, RH_PHASE_DRAW));
    REQUIRE(rh_singleton(world, Clock)->seconds == 0.5F && rh_singleton(world, Clock)->frames == 1);
    REQUIRE(rh_host_save(host, "copy.sav"));

    REQUIRE(!rh_host_should_quit(host) && rh_host_command(host, "quit"));
    REQUIRE(rh_host_should_quit(host) && rh_host_destroy(host));
}

static void resume(const char *save)
{
    const rh_host_options options = {.struct_size = sizeof options, .save_file = save};
    rh_host *host = rh_host_create(&options, NULL);
    REQUIRE(host && strstr(rh_host_command(host, "get singletons embed:clock"), "0.5"));
    REQUIRE(rh_host_destroy(host));
}

int main(int count, char **words)
{
    REQUIRE(count == 3);
    int messages = 0;
    first_run(&(rh_host_options){
        .struct_size = sizeof(rh_host_options),
        .on_layout_change = RH_LAYOUT_REFUSE,
        .log = count_messages,
        .log_user = &messages,
        .save_file = "world.sav",
        .trial_program = words[1],
        .sdk_include = words[2],
        .dt = 0.25F,
        .autosave_seconds = 3600,
        .budget_ms = RH_HOST_NONE,
        .probation_ticks = 5,
        .threads = 2,
        .catch_signals = true,
        .checked = true,
        .manual_draw = true,
    });
    REQUIRE(messages > 0);
    resume("world.sav");
    resume("copy.sav");
    return 0;
}
