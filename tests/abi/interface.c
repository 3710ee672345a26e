// What scripts rely on: verbs, options, exit statuses, console commands, JSON keys and routes. The
// frozen file level2/interface.txt uses each, and says at its top how it is read.
#include "abi/levels.h"
#include "base/array.h"
#include "support/live.h"

#include <arpa/inet.h>
#include <unistd.h>

TestSuite(interface, .init = scratch_enter, .fini = scratch_leave);

// Adds a line with the path of each value, and another with the type of each that has one.
static void list_keys(Text *keys, const char *path, json_t *value)
{
    text_format(keys, "\n%s\n", path);
    const char *type = json_is_string(value)    ? "string"
                       : json_is_number(value)  ? "number"
                       : json_is_boolean(value) ? "bool"
                                                : NULL;
    if (type)
        text_format(keys, "%s=%s\n", path, type);
    const char *key;
    size_t at;
    json_t *part;
    json_object_foreach (value, key, part)
        list_keys(keys, formatted("%s.%s", path, key), part);
    json_array_foreach (value, at, part)
        list_keys(keys, formatted("%s[]", path), part);
}

static const char *keys_of(json_t *value)
{
    Text keys = {0};
    list_keys(&keys, "", value);
    return keep_text(&keys);
}

static const char *keys_of_text(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    const char *keys = keys_of(value);
    json_decref(value);
    return keys;
}

static const char *run_verb(const char *line)
{
    const char *const *words = search_all(line, "([^ ]+)");
    const char *arguments[48] = {REHULL_PROGRAM};
    cr_assert_lt(search_count(words), LENGTH(arguments));
    memcpy(arguments + 1, words + 1, search_count(words + 1) * sizeof *words);
    Outcome outcome = run_arguments(NULL, arguments);
    cr_assert_eq(outcome.status, *words[0] - '0', "%s:\n%s%s", line, outcome.out, outcome.err);
    return outcome.out;
}

// Gives the body of the reply, which must have status 200.
static const char *post(const Live *host, const char *route, const char *body)
{
    const char *port = search_all(live_log(host), "http://127\\.0\\.0\\.1:([0-9]+)/")[0];
    const char *token = search_all(live_log(host), "http://[0-9.:]+/([0-9a-f]+)/")[0];
    cr_assert(port && token, "%s", live_log(host));
    struct sockaddr_in address = {AF_INET,
                                  htons((uint16_t)strtol(port, NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    dprintf(client,
            "POST /%s/%s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nConnection: close\r\n"
            "Content-Length: %zu\r\n\r\n%s",
            token,
            route,
            port,
            strlen(body),
            body);
    Text reply = {0};
    char bytes[4096];
    for (ssize_t got; (got = read(client, bytes, sizeof bytes)) > 0;)
        text_add_bytes(&reply, bytes, (size_t)got);
    close(client);
    const char *text = keep_text(&reply);
    assert_contains(text, "HTTP/1.1 200 ");
    return strstr(text, "\r\n\r\n") + strlen("\r\n\r\n");
}

static Live *start_host(void)
{
    level_build(&levels[1], levels[1].headers, "-g0");
    write_file("scene.json", "[{\"name\": \"imp\", \"extends\": \"realm:squire\"}]");
    compile_plugin("bare", "RH_PLUGIN(\"realm\", \"2.0.0\");");
    write_file("short.rh", "load realm.so\ntick 2\n");
    Live *host =
        live_spawn(REHULL_PROGRAM, "run", "--paused", "--web", "--socket", "s", "realm.so");
    live_connect(host, "s");
    return host;
}

Test(interface, each_verb_option_command_and_key_is_still_there)
{
    Live *host = start_host();
    const char *asked = NULL;
    const char *keys = "";
    const char *const *lines = search_lines(read_file(LEVEL2 "/interface.txt", NULL));
    for (const char *const *line = lines; *line; line++) {
        if (**line == '>' || **line == '$') {
            asked = *line + strlen("> ");
            keys = **line == '>' ? keys_of(live_json(host, "%s", asked))
                                 : keys_of_text(run_verb(asked));
        } else if (**line == ' ') {
            for (const char *const *key = search_all(*line, "([^ ]+)"); *key; key++)
                cr_expect(strstr(keys, formatted("\n%s\n", *key)), "%s lacks %s", asked, *key);
        }
    }
    cr_assert_eq(live_wait(host), 0);
}

Test(interface, each_route_is_still_there)
{
    Live *host = start_host();
    assert_contains(keys_of_text(post(host, "command", "tick 2")), "\n.result.tick=number\n");
    cr_assert_eq(memcmp(post(host, "recording", ""), "\x89RHPLAY\n", 8), 0);
    live_quit(host);
}
