// Kept descriptors and readiness callbacks, in the library.
#include "support/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(kept_fds, .init = scratch_enter, .fini = scratch_leave);

static TestHost *start(void)
{
    TestHost *host = test_host((rh_host_options){.probation_ticks = RH_HOST_NONE});
    test_load(host, compile_keeper("keeper", "true", ""));
    return host;
}

// Gives the test's own end of a connection that the plugin keeps and watches.
static int connect_as(TestHost *host, const char *name)
{
    int ends[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    test_run(host, "keeper:keep %s %d", name, ends[0]);
    test_run(host, "keeper:watch %s", name);
    return ends[1];
}

static bool is_connected(int client)
{
    return send(client, "", 0, MSG_NOSIGNAL) == 0;
}

static bool has_ready_descriptor(TestHost *host)
{
    int set = host->console->schedule->kept_fds.epoll;
    return poll(&(struct pollfd){.fd = set, .events = POLLIN}, 1, 0) > 0;
}

static void assert_serves(TestHost *host, int client, const char *expected)
{
    test_take_log(host);
    cr_assert(write(client, "x", 1) == 1);
    cr_assert(poll(&(struct pollfd){rh_host_descriptor(host->host), POLLIN, 0}, 1, 0) > 0);
    rh_host_poll(host->host);
    test_run(host, "tick");
    assert_heard(host, expected);
    cr_assert_not(has_ready_descriptor(host));
}

Test(kept_fds, last_through_reloads_and_rewinds_and_close_at_an_unload)
{
    TestHost *host = start();
    test_run(host, "checkpoint before");
    int client = connect_as(host, "ann");
    assert_serves(host, client, "got ann");
    const char *const commands[] = {"load keeper.so",
                                    "rollback keeper",
                                    "rewind checkpoint before"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        test_run(host, "%s", commands[i]);
        assert_serves(host, client, "got ann");
    }
    test_run(host, "keeper:watch ann %d", RH_WRITABLE);
    rh_host_poll(host->host);
    assert_heard(host, "writable");

    close(connect_as(host, "bob"));
    cr_assert_str_eq(test_text(host, "keeper:list"), "2 ann bob");
    rh_host_poll(host->host);
    assert_heard(host, "ended bob");
    test_run(host, "unload keeper");
    cr_assert_not(is_connected(client));

    test_load(host, "keeper.so");
    client = connect_as(host, "ann");
    test_host_destroy(host);
    cr_assert_not(is_connected(client));
}

Test(kept_fds, a_failed_load_closes_its_own_and_gives_back_what_it_replaced)
{
    TestHost *host = start();
    int ann = connect_as(host, "ann");
    int bob = connect_as(host, "bob");
    const char *deeds =
        "keep_pair(w, \"new\") && keep_pair(w, \"ann\") && rh_watch_fd(w, \"bob\", on_ready, 0)";
    const char *bad = compile_keeper("bad", formatted("!(%s)", deeds), "");
    int next = dup(0);
    close(next);
    test_fail(host, "load_failed", "load %s", bad);
    cr_assert_str_eq(test_text(host, "keeper:list"), "2 ann bob");
    assert_serves(host, ann, "got ann");
    assert_serves(host, bob, "got bob");
    cr_assert(fcntl(next, F_GETFD) < 0);

    test_load(host, compile_keeper("good", deeds, ""));
    cr_assert_str_eq(test_text(host, "keeper:list"), "5 ann bob far:ann far:new");
    cr_assert(!is_connected(ann) && is_connected(bob));
    test_host_destroy(host);
}

Test(kept_fds, one_without_a_callback_to_run_waits_quietly_for_the_next_build)
{
    TestHost *host = start();
    int client = connect_as(host, "ann");
    const char *source = SOURCE(RH_PLUGIN("keeper", "1.0.0"););
    const char *const builds[] = {compile_keeper("crash", "true", "abort()"),
                                  compile_plugin("bare", source)};
    const char *const messages[] = {"fault in readiness callback 'on_ready'",
                                    "has no RH_ON_READY(on_ready)"};
    for (int i = 0; i < 2; i++) {
        test_load(host, builds[i]);
        cr_assert(write(client, "x", 1) == 1);
        rh_host_poll(host->host);
        rh_host_poll(host->host);
        assert_contains(test_take_log(host), messages[i]);
        cr_assert_not(has_ready_descriptor(host));
        test_load(host, "keeper.so");
        rh_host_poll(host->host);
        test_run(host, "tick");
        assert_heard(host, "got ann");
    }
    test_host_destroy(host);
}

Test(kept_fds, mistakes_are_refused_and_harm_nothing)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, compile_keeper("keeper", "true", "rh_spawn(w)"));
    assert_contains(test_fail(host, "cancelled", "keeper:keep a 900"), "not an open descriptor");
    assert_contains(test_fail(host, "cancelled", "keeper:keep a 2"), "standard stream");
    int file = open("keeper.c", O_RDONLY);
    test_run(host, "keeper:keep file %d", file);
    test_run(host, "keeper:keep file %d", file);
    assert_contains(test_fail(host, "cancelled", "keeper:keep b %d", file), "kept already");
    test_fail(host, "cancelled", "keeper:watch file");
    assert_contains(test_take_log(host), "is a plain file");
    test_fail(host, "cancelled", "keeper:close nothing");

    // The plugin closes it by itself, and the number goes to somebody else.
    cr_assert(dup2(open("/dev/null", O_RDONLY), file) == file);
    test_run(host, "keeper:close file");
    cr_assert(fcntl(file, F_GETFD) >= 0);

    cr_assert(write(connect_as(host, "ann"), "x", 1) == 1);
    rh_host_poll(host->host);
    assert_contains(test_take_log(host), "'spawn' cannot be called in a readiness callback");
    assert_result(host, "count", "0");

    cr_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200}) == 0);
    assert_contains(test_fail(host, "cancelled", "keeper:many 200"), "100 descriptors are kept");
    test_host_destroy(host);
}
