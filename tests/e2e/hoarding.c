// The limits on texts, lists, prefabs, kept descriptors, checkpoints and recordings, under a cap on
// memory.
#include "e2e/capped.h"
#include "os/socket.h"
#include "plugins/data_files.h"
#include "support/host.h"

#include <poll.h>
#include <stdio.h>

static void enter(void)
{
    enter_capped();
    skip_under_emulation("qemu's own memory counts against the cap");
}

TestSuite(hoarding, .init = enter, .fini = scratch_leave);

// Each command repeats a call until it fails, and answers with the error.
// clang-format off
static const char hoarder_source[] = "#include <sys/eventfd.h>\n#include <unistd.h>\n" SOURCE(
    RH_PLUGIN("hoarder", "1.0.0");
    RH_LIST(Bytes, uint8_t);
    RH_COMPONENT(Sack, "hoarder:sack", (rh_text, label), (Bytes, bytes));
    RH_COMPONENT(Map, "hoarder:map", (uint8_t, cells[1 << 20]));
    RH_RELATION(In, "hoarder:in", RH_DESTROY_WITH_TARGET);
    RH_EVENT(Parcel, "hoarder:parcel", (uint8_t, bytes[60000]));
    RH_STRUCT(Number, (uint32_t, n));
    RH_PREFABS("prefabs.json");
    static bool tell(rh_world *w) { return !rh_reply(w, "%s", rh_last_error_text(w)); }
    static bool grow(rh_world *w, const Number *size) {
        Sack sack = {0};
        return rh_resize(w, &sack.bytes, size->n) || tell(w);
    }
    RH_COMMAND(grow, "grow", "", Number);
    static bool label(rh_world *w, const Number *size) {
        return rh_length(w, rh_text_format(w, "%*d", (int)size->n, 1)) || tell(w);
    }
    RH_COMMAND(label, "label", "", Number);
    static bool fill(rh_world *w) {
        while (grow(w, &(Number){16 << 20}))
            continue;
        return false;
    }
    RH_COMMAND(fill, "fill", "");
    static bool mail(rh_world *w) {
        static Parcel parcel;
        int count = 0;
        while (rh_enqueue(w, 0, Parcel, &parcel))
            count++;
        return rh_reply(w, "%d MiB", (int)(count * (sizeof parcel + 256) >> 20));
    }
    RH_COMMAND(mail, "mail", "");
    static bool keep(rh_world *w, const Number *width) {
        for (int i = 0;; i++) {
            char name[300];
            snprintf(name, sizeof name, "%0*d", (int)width->n, i);
            int fd = eventfd(0, 0);
            if (!rh_keep_fd(w, name, fd))
                return close(fd), tell(w);
        }
    }
    RH_COMMAND(keep, "keep", "", Number);
    static void linger(rh_batch *batch) {
        while (access("linger", F_OK) == 0)
            usleep(1000);
    }
    RH_SYSTEM(linger, RH_PHASE_TICK);
);
// clang-format on

static const char *hoarder(void)
{
    write_file("prefabs.json", "{\"good\": {}}");
    return compile_plugin("hoarder", hoarder_source);
}

static void try_texts_and_lists(Live *host)
{
    assert_refused(host, "hoarder:grow 67108865", "at most 64 MiB");
    assert_refused(host, "hoarder:grow 4294967295", "at most 64 MiB");
    assert_refused(host, "hoarder:label 67108865", "at most 64 MiB");
    assert_refused(host, "hoarder:fill", "memory");
    live_do(host, "tick");
    live_do(host, "hoarder:grow 67108864");
    live_do(host, "tick");
}

static void try_checkpoints(Live *host)
{
    assert_refused(host, formatted("checkpoint n%063d", 0), "at most 63 bytes");
    for (int i = 0; i < 100; i++)
        live_do(host, "checkpoint n%062d", i);
    assert_refused(host, "checkpoint more", "at most 100 named checkpoints");
}

// Each replay stands still in the plugin's system until the file is gone.
static void try_replays(Live *host)
{
    live_do(host, "tick 2");
    write_file("linger", "");
    struct pollfd clients[5];
    Diag diag;
    const char *line = "blame keeper\n";
    for (size_t i = 0; i < LENGTH(clients); i++) {
        clients[i] = (struct pollfd){socket_connect(live_socket(host), &diag), POLLIN, 0};
        cr_assert(socket_send_all(clients[i].fd, line, strlen(line)));
    }
    await_condition(poll(clients, LENGTH(clients), 0) > 0);
    unlink("linger");
    int refused = 0;
    for (size_t i = 0; i < LENGTH(clients); i++) {
        const char *answer = live_receive(clients[i].fd);
        refused += strstr(answer, "at most 4 replays at once") != NULL;
        cr_assert(strstr(answer, "at most 4") || strstr(answer, "\"ok\": true"), "%s", answer);
        close(clients[i].fd);
    }
    cr_assert_eq(refused, 1);
}

Test(hoarding, calls_and_commands_that_pass_a_limit_fail_and_say_which)
{
    Live *host = capped_host(hoarder());
    try_replays(host);
    try_checkpoints(host);
    assert_refused(host, "links keeper 100001", "from 0 to 100000");
    assert_refused(host, "hoarder:keep 256", "255");
    assert_refused(host, "hoarder:keep 255", "512 descriptors are kept");
    try_texts_and_lists(host);
    cr_assert_eq(json_integer_value(json_object_get(live_json(host, "restart"), "restarts")), 1);
    assert_refused(host, "hoarder:keep 1", "512 descriptors are kept");
    live_quit(host);
}

// So many templates with those members. Each of their children extends the template before.
static const char *templates(int count, const char *members)
{
    json_t *all = json_pack("{s{}}", "p0");
    for (int i = 1; i < count; i++) {
        json_t *made = json_loads(members, 0, NULL);
        size_t k;
        json_t *child;
        json_array_foreach (json_object_get(json_object_get(made, "children"), "hoarder:in"),
                            k,
                            child)
            json_object_set_new(child, "extends", json_sprintf("p%d", i - 1));
        cr_assert(json_object_set_new(all, formatted("p%d", i), made) == 0);
    }
    const char *text = json_line(all);
    json_decref(all);
    return text;
}

static void assert_prefabs_refused(Live *host, const char *text, const char *cause)
{
    write_file("next.json", text);
    cr_assert(rename("next.json", "prefabs.json") == 0);
    live_await_log(host, cause);
    live_do(host, "instantiate hoarder:good");
}

// These two limits are 256 MiB themselves, and the arena of prefabs reserves thrice what it uses.
Test(hoarding, prefabs_and_waiting_events_stop_at_their_limits)
{
    Live *host = host_capped_at(1024, hoarder());
    assert_prefabs_refused(host,
                           templates(300, "{\"children\": {\"hoarder:in\": [{}]}}"),
                           "more than 256 deep");
    assert_prefabs_refused(host,
                           templates(40, "{\"children\": {\"hoarder:in\": [{}, {}]}}"),
                           "more than 1048576 entities");
    assert_prefabs_refused(host,
                           templates(10000, "{\"hoarder:map\": {\"cells\": [1]}}"),
                           "more than 256 MiB");
    assert_contains(*search_all(live_log(host), "([^\n]*)more than 256 MiB"), "prefabs.json:1:");
    Text tags = {0};
    for (int i = 0; i <= 4096; i++)
        text_format(&tags, "%s\"t%d\"", i ? "," : "", i);
    assert_prefabs_refused(host, formatted("{\"a\": {\"tags\": [%s]}}", keep_text(&tags)), "4096");
    cr_assert(truncate("prefabs.json", MAX_DATA_FILE + 1) == 0);
    live_await_log(host, "prefabs.json: larger than the limit");

    long mib = strtol(json_string_value(live_json(host, "hoarder:mail")), NULL, 10);
    cr_assert(mib >= 254 && mib <= 257, "%ld MiB", mib);
    live_quit(host);
}

// No test can spare 4 GiB, so the heap is told that it has nearly that much.
Test(hoarding, all_texts_and_lists_together_have_a_limit)
{
    TestHost *host = test_host((rh_host_options){.checkpoint_memory = RH_HOST_NONE});
    test_load(host, hoarder());
    const uint64_t pretended = (UINT64_C(4) << 30) - (20 << 20);
    host->console->ecs->heap.page_bytes += pretended;
    assert_contains(test_fail(host, "cancelled", "hoarder:fill"), "4096 MiB");
    host->console->ecs->heap.page_bytes -= pretended;
    test_host_destroy(host);
}

Test(hoarding, declarations_that_pass_a_limit_refuse_the_build)
{
    Live *host = capped_host(hoarder());
    Text names = {0};
    Text systems = {0};
    for (int i = 0; i < 65; i++)
        text_format(&names, "RH_RENAMED_KEY(A, \"p:old%d\");\n", i);
    for (int i = 0; i < 1025; i++) {
        if (i % 41 == 0)
            text_format(&systems,
                        "static void s%d(rh_batch *b) {} RH_SYSTEM(s%d, RH_PHASE_TICK",
                        i,
                        i);
        text_format(&systems, ", RH_REPLACES(\"other:s%d\")%s", i, i % 41 == 40 ? ");\n" : "");
    }
    const char *const cases[][2] = {
        {keep_text(&names), "more than 64 former names"},
        {keep_text(&systems), "more than 1024 uses of RH_REPLACES"},
        {formatted("RH_COMPONENT(B, \"p:b\", (rh_text, t, \"%04097d\"));", 0), "4096"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        compile_plugin("p",
                       formatted("RH_PLUGIN(\"p\", \"1.0.0\"); RH_SOFT_DEPENDS(\"other\", \"*\"); "
                                 "RH_COMPONENT(A, \"p:a\", (int, n));\n%s",
                                 cases[i][0]),
                       "-w");
        assert_refused(host, "load p.so", cases[i][1]);
    }
    live_quit(host);
}

Test(hoarding, a_huge_file_that_is_no_whole_recording_is_refused_unread)
{
    write_sparse("other", "something else", 1 << 30);
    Live *host = capped_host(".");
    live_do(host, "record padded");
    live_quit(host);
    cr_assert(truncate("padded", 1 << 30) == 0);
    const char *const cases[][2] = {{"other", "not a"}, {"padded", "damaged"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Outcome outcome = run_program(CAPPED, "replay", cases[i][0]);
        cr_assert_eq(outcome.status, 2, "%s", outcome.err);
        assert_contains(outcome.err, cases[i][1]);
    }
}
