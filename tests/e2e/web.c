// The inspector's HTTP server, through a plain socket. tests/web has the page.
#include "base/array.h"
#include "base/text.h"
#include "control/web_commands.h"
#include "support/live.h"
#include "support/search.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

TestSuite(web, .init = scratch_enter, .fini = scratch_leave);

enum {
    PATIENCE_MS = 60000
};

typedef struct Site {
    Live *host;
    int port;
    const char *token;
    const char *own; // A Host header that passes.
} Site;

static Site start_on(const char *option)
{
    const char *plugin = compile_plugin("game", "RH_PLUGIN(\"game\", \"1.0.0\");");
    Site site = {.host = live_start("--paused", option, plugin)};
    const char *log = live_log(site.host);
    const char *port = search_all(log, "http://127\\.0\\.0\\.1:([0-9]+)/")[0];
    site.token = search_all(log, "http://[0-9.:]+/([0-9a-f]{32})/")[0];
    cr_assert(port && site.token, "no address in:\n%s", log);
    site.port = (int)strtol(port, NULL, 10);
    site.own = formatted("Host: 127.0.0.1:%d\r\n", site.port);
    return site;
}

static Site start(void)
{
    return start_on("--web");
}

static int dial(const Site *site)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(site->port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    return client;
}

// The server may refuse and hang up before it has read everything.
static int dial_and_send(const Site *site, const char *bytes)
{
    int client = dial(site);
    send(client, bytes, strlen(bytes), MSG_NOSIGNAL);
    return client;
}

// All that comes until the server hangs up.
static const char *receive(int client)
{
    Text text = {0};
    char bytes[4096];
    for (ssize_t got = 1; got > 0;) {
        struct pollfd slot = {.fd = client, .events = POLLIN};
        cr_assert_eq(poll(&slot, 1, PATIENCE_MS), 1, "no reply");
        if ((got = recv(client, bytes, sizeof bytes, 0)) > 0)
            text_add_bytes(&text, bytes, (size_t)got);
    }
    close(client);
    const char *reply = formatted("%s", text_string(&text));
    text_free(&text);
    return reply;
}

static const char *
request(const char *method, const char *path, const char *headers, const char *body)
{
    return formatted("%s %s HTTP/1.1\r\n%sConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                     method,
                     path,
                     headers,
                     strlen(body),
                     body);
}

static const char *route(const Site *site, const char *name)
{
    return formatted("/%s/%s", site->token, name);
}

static const char *exchange(const Site *site, const char *bytes)
{
    return receive(dial_and_send(site, bytes));
}

static const char *get(const Site *site, const char *path)
{
    return exchange(site, request("GET", path, site->own, ""));
}

static int begin_command(const Site *site, const char *line)
{
    return dial_and_send(site, request("POST", route(site, "command"), site->own, line));
}

static const char *post(const Site *site, const char *line)
{
    return receive(begin_command(site, line));
}

#define assert_status(reply, status) assert_contains(reply, "HTTP/1.1 " #status " ")

static json_int_t tick_of(const Site *site)
{
    return json_integer_value(json_object_get(live_json(site->host, "status"), "tick"));
}

static bool is_still(const Site *site)
{
    json_int_t before = tick_of(site);
    post(site, "status"); // A `tick` that is pending gets a turn meanwhile.
    return tick_of(site) == before;
}

Test(web, serves_the_page_and_confines_it)
{
    Site site = start();
    const char *page = get(&site, route(&site, ""));
    assert_status(page, 200);
    assert_contains(page, "Content-Type: text/html");
    assert_contains(page, read_file(SOURCE_DIR "/host/control/web/index.html", NULL));
    assert_contains(get(&site, route(&site, "main.js")), "Content-Type: text/javascript");

    const char *replies[] = {page, post(&site, "status"), get(&site, "/")};
    for (size_t i = 0; i < LENGTH(replies); i++) {
        assert_contains(replies[i], "Content-Security-Policy: default-src 'none';");
        assert_contains(replies[i], "Referrer-Policy: no-referrer");
        cr_assert_not(search_has(replies[i], "Set-Cookie|Access-Control|unsafe-"));
    }
    const char *absent[] = {"package.json", "eslint.config.js", "../game.c", "command/"};
    for (size_t i = 0; i < LENGTH(absent); i++)
        assert_status(get(&site, route(&site, absent[i])), 404);
    assert_contains(get(&site, formatted("/%s", site.token)), "needs a '/'");
    live_quit(site.host);
}

Test(web, listens_on_loopback_alone)
{
    Site site = start();
    FILE *table = fopen("/proc/net/tcp", "re");
    cr_assert_not_null(table);
    const char *listening =
        formatted("%08X:%04X 00000000:0000 0A", htonl(INADDR_LOOPBACK), site.port);
    bool is_listed = false;
    for (char line[256]; fgets(line, sizeof line, table);)
        is_listed |= strstr(line, listening) != NULL;
    fclose(table);
    cr_assert(is_listed);
    live_quit(site.host);
}

Test(web, answers_as_the_console_does)
{
    Site site = start();
    assert_contains(post(&site, "spawn imp\n"), "\r\n\r\n{\"ok\": true, \"result\": \"@");
    assert_contains(post(&site, "tick 5"), "{\"ok\": true, \"result\": {\"tick\": 5}}");
    assert_contains(post(&site, "load game.so"), "{\"ok\": true");
    assert_contains(post(&site, "spawn imp"), "\"code\": \"taken\"");
    assert_contains(post(&site, "spawn \xff"), "\"ok\": false");
    assert_contains(post(&site, ""), "{\"ok\": true, \"result\": null}");
    assert_contains(post(&site, "quit"), "{\"ok\": true");
    cr_assert_eq(live_wait(site.host), 0);
}

Test(web, every_request_needs_the_token)
{
    Site site = start();
    Site other = start();
    const char *prefixes[] = {
        "",
        "/",
        formatted("/%s", other.token),
        formatted("/%.31s", site.token),
        formatted("/%.31sx", site.token),
        formatted("/x%s", site.token + 1),
        formatted("/%s0", site.token),
    };
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        assert_status(get(&site, formatted("%s/", prefixes[i])), 403);
        assert_status(get(&site, formatted("%s/main.js", prefixes[i])), 403);
        const char *path = formatted("%s/command", prefixes[i]);
        const char *reply = exchange(&site, request("POST", path, site.own, "tick"));
        assert_status(reply, 403);
        cr_assert_null(strstr(reply, site.token));
    }
    cr_assert_eq(tick_of(&site), 0);
    live_quit(other.host);
    live_quit(site.host);
}

Test(web, refuses_a_foreign_host_or_origin)
{
    Site site = start();
    const char *foreign[] = {
        "",
        "Host: 127.0.0.1\r\n",
        formatted("Host: game.example:%d\r\n", site.port),
        formatted("Host: localhost.game.example:%d\r\n", site.port),
        formatted("Host: 127.0.0.1:%d0\r\n", site.port),
        formatted("%sOrigin: null\r\n", site.own),
        formatted("%sOrigin: http://game.example\r\n", site.own),
        formatted("%sOrigin: http://127.0.0.1:%d\r\n", site.own, site.port ^ 1),
        formatted("%sOrigin: http://127.0.0.1:%d.game.example\r\n", site.own, site.port),
    };
    const char *command = route(&site, "command");
    for (size_t i = 0; i < LENGTH(foreign); i++) {
        assert_status(exchange(&site, request("POST", command, foreign[i], "tick")), 403);
        assert_status(exchange(&site, request("GET", route(&site, ""), foreign[i], "")), 403);
    }
    cr_assert_eq(tick_of(&site), 0);

    const char *own =
        formatted("Host: localhost:%d\r\nOrigin: http://localhost:%d\r\n", site.port, site.port);
    assert_status(exchange(&site, request("POST", command, own, "tick")), 200);
    cr_assert_eq(tick_of(&site), 1);
    live_quit(site.host);
}

Test(web, commands_come_only_by_post)
{
    Site site = start();
    const char *methods[] = {"GET", "HEAD", "PUT", "OPTIONS"};
    for (size_t i = 0; i < LENGTH(methods); i++) {
        const char *reply =
            exchange(&site, request(methods[i], route(&site, "command"), site.own, "tick"));
        assert_status(reply, 405);
        assert_contains(reply, "Allow: POST");
    }
    assert_status(exchange(&site, request("POST", route(&site, ""), site.own, "tick")), 405);
    cr_assert_eq(tick_of(&site), 0);
    live_quit(site.host);
}

Test(web, bounds_the_body_and_the_headers)
{
    Site site = start();
    const char *longest = formatted("%-*s", MAX_WEB_BODY, "tick");
    assert_contains(post(&site, longest), "{\"tick\": 1}");

    const char *head =
        formatted("POST %s HTTP/1.1\r\n%sConnection: close\r\n", route(&site, "command"), site.own);
    const char *declared = formatted("%sContent-Length: %d\r\n\r\n", head, MAX_WEB_BODY + 1);
    assert_status(exchange(&site, declared), 413);
    const char *chunked =
        formatted("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n1\r\n \r\n0\r\n\r\n",
                  head,
                  MAX_WEB_BODY,
                  longest);
    assert_contains(exchange(&site, chunked), "passes the limit of 1048576 bytes");
    assert_status(exchange(&site, formatted("%sCookie: %070000d\r\n\r\n", head, 0)), 431);
    cr_assert_eq(tick_of(&site), 1);
    live_quit(site.host);
}

Test(web, a_body_that_is_cut_short_does_not_run)
{
    Site site = start();
    const char *whole = request("POST", route(&site, "command"), site.own, "tick 10");
    int client = dial_and_send(&site, formatted("%.*s", (int)strlen(whole) - 1, whole));
    shutdown(client, SHUT_WR);
    receive(client);
    cr_assert_eq(tick_of(&site), 0);
    live_quit(site.host);
}

Test(web, stalled_clients_stop_neither_the_tick_nor_later_clients)
{
    Site site = start();
    int stalled[MAX_WEB_CONNECTIONS];
    for (size_t i = 0; i < LENGTH(stalled); i++)
        stalled[i] = dial_and_send(&site, "GET / HT");
    int late = begin_command(&site, "status");
    live_do(site.host, "resume");
    await_condition(tick_of(&site) > 5);
    for (size_t i = 0; i < LENGTH(stalled); i++)
        close(stalled[i]);
    // It came while the host was paused, and had to wait for a place.
    assert_contains(receive(late), "\"paused\": false");
    live_quit(site.host);
}

Test(web, a_long_tick_lets_others_in_and_ends_with_its_client)
{
    Site site = start();
    int client = begin_command(&site, "tick 1000000000000");
    await_condition(tick_of(&site) > 0);
    assert_contains(post(&site, "count"), "\"result\": 0");
    close(client);
    await_condition(is_still(&site));

    json_int_t stopped_at = tick_of(&site);
    client = begin_command(&site, "tick 1000000000000");
    await_condition(tick_of(&site) > stopped_at);
    live_signal(site.host, SIGTERM);
    assert_contains(receive(client), "the host stopped before the command was done");
    cr_assert_eq(live_wait(site.host), 0);
}

Test(web, a_port_in_use_is_an_error_until_its_host_has_ended)
{
    Site site = start();
    assert_status(get(&site, route(&site, "")), 200);
    const char *option = formatted("--web=%d", site.port);
    Outcome second = run_rehull("run", "--socket", "second", option, "game.so");
    cr_assert_eq(second.status, 2);
    assert_contains(second.err, formatted("port %d is in use", site.port));
    live_quit(site.host);

    Site next = start_on(option);
    cr_assert_eq(next.port, site.port);
    assert_status(get(&next, route(&site, "")), 403);
    live_quit(next.host);
}
