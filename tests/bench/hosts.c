#include "hosts.h"

#include "measure.h"

#include <jansson.h>
#include <poll.h>
#include <string.h>

static void hear(void *unused, rh_log_level level, const char *message)
{
    (void)unused;
    if (level != RH_LOG_INFO)
        fail("the host says: %s", message);
}

static void check(rh_host *host, bool succeeded)
{
    if (!succeeded)
        fail("%s", rh_host_last_error_text(host));
}

rh_host *open_host(rh_host_options options)
{
    options.struct_size = sizeof options;
    options.log = hear;
    options.trial_program = REHULL_PROGRAM;
    options.sdk_include = SOURCE_DIR "/sdk/include";
    options.catch_signals = true;
    // On a busy machine, 10M gets outlast the default. The watchdog wakes as often with either.
    options.budget_ms = PATIENCE / MILLISECOND;
    rh_host *host = rh_host_create(&options, NULL);
    if (!host)
        fail("no host could be made");
    return host;
}

void close_host(rh_host *host)
{
    if (!rh_host_destroy(host))
        fail("the last save failed");
}

void load_plugin(rh_host *host, const char *path)
{
    check(host, rh_host_load(host, &path, 1));
}

void watch_plugin(rh_host *host, const char *path)
{
    check(host, rh_host_watch(host, &path, 1));
}

void save_host(rh_host *host)
{
    check(host, rh_host_save(host, NULL));
}

void run_ticks(rh_host *host, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        check(host, rh_host_tick(host));
}

static json_t *answer_to(rh_host *host, const char *line)
{
    const char *text = rh_host_command(host, line);
    json_t *answer = json_loads(text, 0, NULL);
    if (!json_is_true(json_object_get(answer, "ok")))
        fail("%s: %s", line, text);
    return answer;
}

static bool has_probation(rh_host *host)
{
    json_t *answer = answer_to(host, "plugins");
    const json_t *plugins = json_object_get(answer, "result");
    bool has = false;
    for (size_t i = 0; i < json_array_size(plugins); i++)
        has |= !json_is_false(json_object_get(json_array_get(plugins, i), "on_probation"));
    json_decref(answer);
    return has;
}

void end_probation(rh_host *host)
{
    while (has_probation(host))
        run_ticks(host, 16);
}

uint64_t command(rh_host *host, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    json_t *answer = answer_to(host, line);
    const json_t *result = json_object_get(answer, "result");
    uint64_t number = json_is_string(result) ? strtoull(json_string_value(result), NULL, 10)
                                             : (uint64_t)json_integer_value(result);
    json_decref(answer);
    return number;
}

double serve(rh_host *host, int64_t deadline)
{
    int64_t now = clock_now();
    struct timespec timeout = clock_timespec(deadline > now ? deadline - now : 0);
    struct pollfd slot = {.fd = rh_host_descriptor(host), .events = POLLIN};
    if (ppoll(&slot, 1, &timeout, NULL) <= 0)
        return 0;
    int64_t start = clock_now();
    check(host, rh_host_poll(host));
    return nanoseconds_since(start);
}
