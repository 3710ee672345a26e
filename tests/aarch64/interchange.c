// This machine's rehull beside one for AArch64, which runs under qemu. REHULL_AARCH64 names it.
#include "support/live.h"
#include "support/search.h"

#include <signal.h>

#define SAMPLES SOURCE_DIR "/sample_plugins"
#define TRAPS SOURCE_DIR "/tests/aarch64/plugins/traps.c"
#define EMULATED(...) \
    SOURCE_DIR "/tests/emulation/emulate.sh", getenv("REHULL_AARCH64"), __VA_ARGS__

TestSuite(interchange, .init = scratch_enter, .fini = scratch_leave);

static void need_emulation(void)
{
    if (!getenv("REHULL_AARCH64"))
        cr_skip_test("`./dev test` and `./dev aarch64` build the other program, and run this");
}

// Emulated code is slow, so it has no budget.
static Live *start_emulated(const char *save, const char *plugins)
{
    const char *socket = formatted("%s.socket", save);
    Live *host = live_spawn(
        EMULATED("run", "--paused", "--budget", "0", "--socket", socket, "--save", save, plugins));
    live_connect(host, socket);
    return host;
}

static void assert_same_answer(Live *native, Live *emulated, const char *line)
{
    const char *expected = live_do(native, "%s", line);
    const char *actual = live_do(emulated, "%s", line);
    cr_assert_str_eq(actual, expected, "%s gives\n%s\nand not\n%s", line, actual, expected);
}

static const char *layout_hashes(Live *host)
{
    const char *hashes = "";
    size_t at;
    json_t *component;
    json_t *components = live_json(host, "components");
    json_array_foreach (components, at, component) {
        json_t *hash = json_object_get(json_object_get(component, "layout"), "hash");
        if (hash)
            hashes = formatted("%s%s ", hashes, json_string_value(hash));
    }
    return hashes;
}

static void play_both(Live *native, Live *emulated)
{
    assert_same_answer(native, emulated, "hash");
    assert_same_answer(native, emulated, "set wisp combat:poison {}");
    assert_same_answer(native, emulated, "tick 600");
    assert_same_answer(native, emulated, "hash");
}

Test(interchange, the_sample_game_plays_the_same_and_each_goes_on_from_the_others_save)
{
    need_emulation();
    Live *native = live_start("--paused", "--save", "x86", SAMPLES);
    Live *emulated = start_emulated("arm", SAMPLES);
    cr_assert_geq(strlen(layout_hashes(native)), 20 * 17);
    cr_assert_str_eq(layout_hashes(emulated), layout_hashes(native));
    play_both(native, emulated);
    const char *saved = live_do(native, "hash");
    live_quit(native);
    live_quit(emulated);
    must_run("cmp", "x86", "arm");

    native = live_start("--paused", "--save", "arm", SAMPLES);
    emulated = start_emulated("x86", SAMPLES);
    cr_assert_str_eq(live_do(native, "hash"), saved);
    play_both(native, emulated);
    cr_assert_str_neq(live_do(native, "hash"), saved);
    live_quit(native);
    live_quit(emulated);
}

static void try_traps(const char *page_size)
{
    need_emulation();
    setenv("QEMU_PAGESIZE", page_size, true);
    Live *native = live_start("--paused", "--save", "x86", TRAPS);
    Live *emulated = start_emulated("arm", TRAPS);
    assert_contains(live_do(emulated, "traps:page-size"), page_size);
    assert_same_answer(native, emulated, "traps:compute 64");
    assert_same_answer(native, emulated, "get singletons");
    live_do(emulated, "expect singletons traps:letter {\"raw\": 200, \"widened\": -56}");
    assert_same_answer(native, emulated, "traps:within");
    assert_same_answer(native, emulated, "tick 5");
    assert_same_answer(native, emulated, "hash");

    // Each of these starts the program again.
    live_do(emulated, "checkpoint");
    live_do(emulated, "record played");
    assert_same_answer(native, emulated, "blame singletons traps:letter");
    assert_same_answer(native, emulated, "rewind tick 2");
    live_do(emulated, "restart");
    assert_same_answer(native, emulated, "hash");
    cr_assert_eq(kill(live_host_pid(emulated), SIGKILL), 0);
    live_await(emulated, "expect result {\"restarts\": 2} status");
    assert_same_answer(native, emulated, "hash");

    assert_same_answer(native, emulated, "traps:divide 4");
    assert_contains(live_error(emulated, "traps:divide 0"), "fault: ");
    cr_assert(search_has(live_await_log(emulated, "division by zero"), "traps.c:[0-9]+"));
    live_quit(native);
    live_quit(emulated);

    must_run(EMULATED("replay", "played"));
    Outcome outcome = run_rehull("replay", "played");
    cr_assert_eq(outcome.status, 2, "%s", outcome.err);
    assert_contains(outcome.err, "aarch64");
}

Test(interchange, floats_chars_and_divisions_agree)
{
    try_traps("4096");
}

Test(interchange, they_also_agree_with_pages_of_64_kib)
{
    try_traps("65536");
}
