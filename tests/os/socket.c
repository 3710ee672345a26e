#include "os/socket.h"
#include "support/inject.h"
#include "support/scratch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(socket, .init = scratch_enter, .fini = scratch_leave);

enum {
    NOBODY = 65534
};

static Listener listen_at(const char *path)
{
    Listener listener;
    Diag diag;
    cr_assert(socket_listen(&listener, path, &diag), "%s", diag.message);
    return listener;
}

static void assert_reaches(const char *path, const Listener *listener)
{
    Diag diag;
    int client = socket_connect(path, &diag);
    cr_assert(client >= 0, "%s", diag.message);
    cr_assert(socket_send_all(client, "hi", 2));
    close(client);
    // A look at whether the path was free leaves an empty connection in the queue.
    char bytes[3] = "";
    for (int served; !bytes[0] && (served = socket_accept(listener)) >= 0; close(served))
        cr_assert(recv(served, bytes, 2, 0) >= 0);
    cr_assert_str_eq(bytes, "hi");
}

Test(socket, is_private_whatever_the_umask_and_leaves_nothing)
{
    umask(0);
    Listener listener = listen_at("s");
    struct stat status;
    cr_assert(stat("s", &status) == 0 && status.st_mode == (S_IFSOCK | 0600));
    assert_reaches("s", &listener);
    socket_stop_listening(&listener);
    cr_assert_str_empty(run_program("ls", "-A").out);
}

Test(socket, takes_a_path_longer_than_an_address)
{
    write_file(formatted("%0200d/x", 1), "");
    const char *path = formatted("%0200d/%0200d", 1, 2);
    Listener listener = listen_at(path);
    assert_reaches(path, &listener);
    socket_stop_listening(&listener);
}

Test(socket, replaces_only_a_stale_socket)
{
    Listener first = listen_at("s");
    Listener second;
    Diag diag;
    cr_assert_not(socket_listen(&second, "s", &diag));
    cr_assert_eq(diag.code, RH_ERROR_TAKEN);
    assert_reaches("s", &first);

    close(first.socket);
    cr_assert(socket_connect("s", &diag) < 0 && diag.code == RH_ERROR_NOT_FOUND);
    second = listen_at("s");
    assert_reaches("s", &second);

    write_file("notes", "mine");
    cr_assert(symlink("nowhere", "link") == 0 && mkdir("folder", 0700) == 0);
    for (const char *const *path = (const char *[]){"notes", "link", "folder", NULL}; *path;
         path++) {
        cr_assert_not(socket_listen(&first, *path, &diag));
        assert_contains(diag.message, "not a socket");
    }
    cr_assert_str_eq(read_file("notes", NULL), "mine");
    cr_assert_not(socket_is_free("absent/s", &diag));
}

Test(socket, leaves_its_successor_alone)
{
    Listener first = listen_at("s");
    cr_assert(unlink("s") == 0);
    Listener second = listen_at("s");
    socket_stop_listening(&first);
    assert_reaches("s", &second);
}

Test(socket, refuses_another_user_both_ways_even_if_the_mode_allows)
{
    if (geteuid() != 0 || seteuid(NOBODY) != 0 || seteuid(0) != 0)
        cr_skip_test("only root can play another user");
    Listener ours = listen_at("ours");
    cr_assert(chmod(".", 0777) == 0 && chmod("ours", 0666) == 0 && seteuid(NOBODY) == 0);
    int stranger = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "ours"};
    cr_assert(connect(stranger, (struct sockaddr *)&address, sizeof address) == 0);
    listen_at("theirs");
    cr_assert(seteuid(0) == 0);

    cr_assert(socket_accept(&ours) < 0 && errno == EACCES);
    cr_assert_eq(recv(stranger, (char[1]){0}, 1, 0), 0);
    Diag diag;
    cr_assert(socket_connect("theirs", &diag) < 0 && diag.code == RH_ERROR_DENIED);
}

Test(socket, a_failed_call_leaves_no_file_or_descriptor)
{
    const char *descriptors = formatted("/proc/%d/fd", (int)getpid());
    const char *before = run_program("ls", descriptors).out;
    bool injected = true;
    for (uint64_t n = 1; injected; n++) {
        Listener listener;
        Diag diag;
        inject_failure(INJECT_ALL, n);
        bool listens = socket_listen(&listener, "s", &diag);
        injected = inject_stop();
        cr_assert(listens || injected);
        if (listens)
            socket_stop_listening(&listener);
        cr_assert_str_empty(run_program("ls", "-A").out);
    }
    cr_assert_str_eq(run_program("ls", descriptors).out, before);
}

// The winner stays until all have tried, and each ends with whether it won.
static int count_winners(int rivals)
{
    int gate[2];
    int tried[2];
    cr_assert(pipe(gate) == 0 && pipe(tried) == 0);
    for (int i = 0; i < rivals; i++) {
        if (fork() != 0)
            continue;
        char byte;
        Listener listener;
        Diag diag;
        close(gate[1]);
        bool has_won = read(gate[0], &byte, 1) == 0 && socket_listen(&listener, "s", &diag);
        close(tried[1]);
        _exit(read(tried[0], &byte, 1) == 0 && has_won);
    }
    for (int end = 0; end < 2; end++)
        cr_assert(close(gate[end]) == 0 && close(tried[end]) == 0);
    int winners = 0;
    for (int status; wait(&status) > 0;)
        winners += WEXITSTATUS(status);
    return winners;
}

Test(socket, of_several_that_find_one_stale_socket_one_gets_it)
{
    // Each round's winner leaves a stale socket for the next.
    for (int round = 0; round < 100; round++)
        cr_assert_eq(count_winners(4), 1, "round %d", round);
    cr_assert_str_eq(run_program("ls", "-A").out, "s\n");
}

Test(socket, outlasts_systemd_tmpfiles)
{
    if (run_program("sh", "-c", "command -v systemd-tmpfiles").status)
        cr_skip_test("systemd-tmpfiles is not installed");
    write_file("tmp/other/junk", "");
    cr_assert(chmod("tmp", 01777) == 0 && mkdir("tmp/own", 0700) == 0);
    Listener in_shared = listen_at("tmp/s");
    Listener in_own = listen_at("tmp/own/s");
    const char *here = formatted("%s", getcwd((char[PATH_MAX]){0}, PATH_MAX));
    write_file("rule.conf", formatted("e \"%s/tmp\" - - - 0\n", here));
    run_program("systemd-tmpfiles", "--clean", "--prefix", here, formatted("%s/rule.conf", here));
    cr_assert(access("tmp/other", F_OK) != 0, "nothing was cleaned");
    assert_reaches("tmp/s", &in_shared);
    assert_reaches("tmp/own/s", &in_own);
}
