#include "support/host.h"

#include "console/json_match.h"
#include "console/render.h"
#include "json/write.h"

static void capture(void *user, rh_log_level level, const char *message)
{
    static const char *const names[] = {
        [RH_LOG_INFO] = "info",
        [RH_LOG_WARNING] = "warning",
        [RH_LOG_ERROR] = "error",
    };
    TestHost *host = user;
    text_format(&host->log, "%s: %s\n", names[level], message);
}

TestHost *test_host(rh_host_options options)
{
    TestHost *host = keep_memory(calloc(1, sizeof *host));
    options.struct_size = sizeof options;
    options.log = capture;
    options.log_user = host;
    options.sdk_include = SOURCE_DIR "/sdk/include";
    options.catch_signals = true;
    host->host = rh_host_create(&options, NULL);
    cr_assert(host->host, "%s", text_string(&host->log));
    host->console = host_console(host->host);
    return host;
}

void test_host_destroy(TestHost *host)
{
    cr_assert(rh_host_destroy(host->host), "%s", text_string(&host->log));
    host->host = NULL;
    host->console = NULL;
}

const char *test_take_log(TestHost *host)
{
    const char *log = formatted("%s", text_string(&host->log));
    text_clear(&host->log);
    return log;
}

static json_t *answer_to(TestHost *host, const char *line, bool ok)
{
    const char *text = rh_host_command(host->host, line);
    json_t *answer = json_loads(text, JSON_ALLOW_NUL, NULL);
    cr_assert(json_equal(json_object_get(answer, "ok"), json_boolean(ok)),
              "%.1000s\nanswered %.4000s\nafter the log:\n%s",
              line,
              text,
              text_string(&host->log));
    return json_object_get(keep_memory(answer), ok ? "result" : "error");
}

json_t *test_run(TestHost *host, const char *format, ...)
{
    FORMAT_LINE(line, format);
    return answer_to(host, line, true);
}

const char *test_text(TestHost *host, const char *format, ...)
{
    FORMAT_LINE(line, format);
    Text rendered = {0};
    render_result(line, strlen(line), answer_to(host, line, true), &rendered);
    if (rendered.length)
        rendered.bytes[--rendered.length] = '\0';
    return keep_text(&rendered);
}

const char *test_fail(TestHost *host, const char *code, const char *format, ...)
{
    FORMAT_LINE(line, format);
    const json_t *error = answer_to(host, line, false);
    cr_assert(!strcmp(json_string_value(json_object_get(error, "code")), code),
              "%.1000s\nshould fail with %s, not %s",
              line,
              code,
              json_line(error));
    return json_string_value(json_object_get(error, "message"));
}

json_t *test_load_paths(TestHost *host, const char *const *paths)
{
    Text line = {0};
    text_add(&line, "load");
    for (; *paths; paths++) {
        text_add(&line, " ");
        word_quote(*paths, &line);
    }
    return answer_to(host, keep_text(&line), true);
}

const char *test_hash(TestHost *host)
{
    return json_string_value(test_run(host, "hash"));
}

const char *json_line(const json_t *json)
{
    if (!json)
        return "nothing";
    Text text = {0};
    json_text_write(json, 0, &text);
    return keep_text(&text);
}

json_t *json_find(const json_t *array, const char *key, const char *string)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *object = json_array_get(array, i);
        const char *member = json_string_value(json_object_get(object, key));
        if (member && !strcmp(member, string))
            return object;
    }
    cr_assert_fail("no %s \"%s\" in %s", key, string, json_line(array));
    return NULL;
}

void assert_json_at(const char *file, int line, const json_t *actual, const char *expected)
{
    char *text = keep_memory(strdup(expected));
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_error_t error;
    json_t *json = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    cr_assert(json, "%s:%d: %s in %s", file, line, error.text, text);
    cr_assert(json_matches(actual, keep_memory(json)),
              "%s:%d: expected %s\nfound %s",
              file,
              line,
              text,
              json_line(actual));
}
