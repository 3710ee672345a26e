// Kept descriptors outlive the process, and the sample game's players stay connected.
#include "supervisor/killer.h"
#include "support/keeper.h"
#include "support/search.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(kept, .init = scratch_enter, .fini = scratch_leave);

static size_t count_descriptors(pid_t pid)
{
    return count_in(run_program("ls", formatted("/proc/%d/fd", pid)).out, "\n");
}

Test(kept, ten_thousand_outlive_a_restart_and_a_death)
{
    struct rlimit limit;
    cr_assert(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_max < 11000)
        cr_skip_test("the hard limit on descriptors is too low");
    cr_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, limit.rlim_max}) == 0);
    Live *host = live_start("--budget=0", compile_keeper("keeper", "true", ""));
    live_do(host, "count");
    size_t before = count_descriptors(live_pid(host));
    live_do(host, "keeper:many 10000");
    live_do(host, "keeper:close n5");
    live_do(host, "restart");
    kill_host(host);
    await_restarts(host, 2);
    cr_assert_str_eq(live_do(host, "keeper:list"), "\"9999 n0 n1 n10 n100\"");
    live_do(host, "keeper:poke n9999");
    live_await_log(host, "got n9999");
    live_do(host, "unload keeper");
    cr_assert_eq(count_descriptors(live_pid(host)), before);
    live_quit(host);
}

Test(kept, a_load_that_a_death_undoes_leaves_none)
{
    cr_assert(mkdir("none", 0777) == 0);
    Live *host = live_start("none");
    live_do(host, "count");
    size_t before = count_descriptors(live_pid(host));
    live_do(host, "load %s", compile_keeper("keeper", "keep_pair(w, \"a\")", ""));
    live_do(host, "load %s", compile_killer("counter", NULL));
    kill_host(host);
    await_restarts(host, 1);
    cr_assert_str_eq(live_do(host, "keeper:list"), "\"2 a far:a\"");
    kill_host(host);
    await_restarts(host, 2);
    await_condition(count_descriptors(live_pid(host)) == before);
    live_quit(host);
}

// ---- The sample ----

static int port;

static Live *start_game(void)
{
    write_file("game/.keep", "");
    for (const char *const *plugins = WORDS("players", "net"); *plugins; plugins++) {
        const char *folder = formatted(SOURCE_DIR "/sample_plugins/%s", *plugins);
        Outcome built =
            run_rehull("build", folder, "-o", formatted("game/%s.so", *plugins), "--", "-O0");
        cr_assert_eq(built.status, 0, "%s", built.err);
    }
    Live *host = live_start("--no-watch", "--rate", "500", "game");
    port = (int)strtol(*search_all(live_do(host, "net:listen"), "127.0.0.1 ([0-9]+)"), NULL, 10);
    return host;
}

static void type(int client, const char *text)
{
    cr_assert(send(client, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text));
}

static const char *await_line(int client, const char *part)
{
    for (const char *line; (line = live_receive(client));) {
        if (strstr(line, part))
            return line;
    }
    cr_assert_fail("the connection ended before \"%s\"", part);
    return NULL;
}

static int connect_to_port(void)
{
    struct sockaddr_in address = {AF_INET,
                                  htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){4096}, sizeof(int)) == 0);
    cr_assert(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    return client;
}

static int dial(void)
{
    int client = connect_to_port();
    await_line(client, "name?");
    return client;
}

static int join(const char *name)
{
    int client = dial();
    type(client, formatted("%s\r\n", name));
    await_line(client, "Welcome");
    return client;
}

Test(kept, players_stay_connected_through_everything)
{
    Live *host = start_game();
    int ann = join("ann");
    int gone = join("gone");
    live_do(host, "checkpoint early");
    close(gone);
    int bob = join("bob");
    const char *const events[] = {"load game",
                                  "rollback net",
                                  "rewind checkpoint early",
                                  "restart",
                                  NULL};
    for (size_t i = 0; i < LENGTH(events); i++) {
        type(bob, "say half a ");
        if (events[i]) {
            live_do(host, "%s", events[i]);
        } else {
            kill_host(host);
            await_restarts(host, 2);
        }
        type(bob, formatted("line %zu\n", i));
        cr_assert_str_eq(await_line(ann, "bob says"), formatted("bob says: half a line %zu", i));
        type(ann, "say heard\n");
        await_line(bob, "ann says: heard");
        cr_assert_str_eq(live_do(host, "count net:remote"), "2");
    }
    close(join("late"));
    // The supervisor's copy must be gone too, or the port would still be taken.
    for (int i = 0; i < 20; i++) {
        live_do(host, "net:stop");
        live_do(host, "net:listen %d", port);
    }
    live_do(host, "unload net");
    while (live_receive(ann))
        continue;
    cr_assert_eq(recv(ann, &(char){0}, 1, MSG_DONTWAIT), 0);
    live_quit(host);
}

Test(kept, the_sample_copes_with_its_clients)
{
    Live *host = start_game();
    int ann = join("ann");
    type(ann, formatted("say %0500d\nsay \x1b[2J%%s\xff\n", 1));
    await_line(ann, "too long");
    cr_assert_str_eq(await_line(ann, "says"), "ann says: ?[2J%s?");

    int twin = dial();
    type(twin, "ann\nno spaces\n");
    await_line(twin, "has that name");
    await_line(twin, "not letters and digits");

    // More silent ones than there is room for keep nobody out.
    for (int i = 0; i < 70; i++)
        dial();
    int vanishing = join("vanishing");
    type(vanishing, "say unfinis");
    close(vanishing);
    live_await(host, "expect error no_entity get vanishing");

    int deaf = join("deaf");
    await_condition(
        send(deaf, "look\nlook\nlook\nlook\nlook\nlook\n", 30, MSG_NOSIGNAL | MSG_DONTWAIT) < 0);
    live_await(host, "expect error no_entity get deaf");

    for (int i = 0; i < 20; i++)
        type(ann, "say again\n");
    await_line(ann, "Not so fast");
    live_do(host, "players:kick ann");
    await_line(ann, "Goodbye");
    live_quit(host);
}

Test(kept, the_recipe_of_the_docs_works)
{
    Live *host = live_start(SOURCE_DIR "/sdk/examples/socket");
    port = (int)strtol(*search_all(live_do(host, "door:listen"), "port ([0-9]+)"), NULL, 10);
    int client = connect_to_port();
    type(client, "\n");
    cr_assert_str_eq(live_receive(client), "1");
    live_do(host, "restart");
    type(client, "\n");
    cr_assert_str_eq(live_receive(client), "2");
    live_quit(host);
}
