// The sample game: its scripts, its determinism, its load hooks and its hot loops.
#include "support/live.h"
#include "support/search.h"

#include <stdlib.h>

#define SAMPLES SOURCE_DIR "/sample_plugins"

TestSuite(samples, .init = scratch_enter, .fini = scratch_leave);

static const char *const PLUGINS[] =
    {"motion", "mana", "combat", "players", "interactions", "village", "maze", "net", "view", NULL};

Test(samples, each_script_passes_and_is_deterministic)
{
    const char *arguments[16] = {REHULL_PROGRAM, "test", "--determinism"};
    for (int i = 0; PLUGINS[i]; i++)
        arguments[3 + i] = formatted(SAMPLES "/%s/%s.rh", PLUGINS[i], PLUGINS[i]);
    must_run_arguments(arguments);
}

// Enough of one kind for the parallel systems to be shared among threads.
static const char CROWD[] = "#include \"mana/mana.h\"\n#include \"motion/motion.h\"\n" SOURCE(
    RH_PLUGIN("crowd", "1.0.0"); static bool start(rh_world *world, rh_load_reason reason) {
        for (int i = 0; i < 20000 && reason == RH_LOAD_FIRST; i++)
            rh_spawn_with(world, (Position, {i % 39, i % 15}), (Velocity, {i % 7, 1}), (Mana));
        return true;
    } RH_ON_LOAD(start););

// Compiles the game once, into ./game.
static void build_game(void)
{
    write_file("game/creatures.json", read_file(SAMPLES "/maze/creatures.json", NULL));
    write_file("game/chains.json", read_file(SAMPLES "/interactions/chains.json", NULL));
    for (int i = 0; PLUGINS[i]; i++) {
        const char *folder = formatted(SAMPLES "/%s", PLUGINS[i]);
        const char *arguments[16] = {REHULL_PROGRAM, "build", "-o"};
        arguments[3] = formatted("game/%s.so", PLUGINS[i]);
        const char *const *sources = search_files(folder, "\\.c$");
        for (int j = 0; sources[j]; j++)
            arguments[4 + j] = formatted("%s/%s", folder, sources[j]);
        must_run_arguments(arguments);
    }
    must_run("mv", compile_plugin("crowd", CROWD, "-I" SAMPLES), "game");
}

static void assert_no_complaint(const char *log)
{
    cr_assert_not(search_has(log, "warning|error|refused"), "%s", log);
}

static const char *finish(Live *host)
{
    const char *hash = live_do(host, "hash");
    live_quit(host);
    assert_no_complaint(live_log(host));
    return hash;
}

static const char *play(Live *host, int ticks)
{
    live_do(host, "tick %d", ticks);
    return finish(host);
}

// The hero has just frightened the ghosts, the wizard is in the middle of a spell, and a ghost is
// poisoned and boosted: every kind of timer is pending.
static Live *play_to_a_busy_moment(Live *host)
{
    live_do(host, "tick 300");
    live_do(host, "set hero motion:teleport {\"x\": 19, \"y\": 1}");
    live_do(host, "set wisp combat:poison {}");
    live_do(host, "set wisp motion:boost {}");
    live_do(host, "tick 5");
    live_do(host, "expect count maze:fleeing 4");
    return host;
}

Test(samples, the_game_plays_the_same_however_it_is_hosted)
{
    build_game();
    const char *plain = play(play_to_a_busy_moment(live_start("--paused", "game")), 400);

    Live *checked = live_start("--paused", "--checked", "game");
    cr_assert_str_eq(play(play_to_a_busy_moment(checked), 400), plain);
    Live *threaded = live_start("--paused", "--threads", "2", "game");
    cr_assert_str_eq(play(play_to_a_busy_moment(threaded), 400), plain);

    Live *reloaded = play_to_a_busy_moment(live_start("--paused", "game"));
    live_do(reloaded, "load game");
    cr_assert_str_eq(play(reloaded, 400), plain);

    const char *saved =
        finish(play_to_a_busy_moment(live_start("--paused", "--save", "s", "game")));
    cr_assert_str_neq(saved, plain);
    cr_assert_str_eq(play(live_start("--paused", "--save", "s", "game"), 400), plain);

    // Without a terminal, the view's summaries show a firefly in different places.
    must_run("rm", "game/crowd.so");
    const char *output = must_run(REHULL_PROGRAM, "run", "--rate", "0", "--ticks", "120", "game");
    const char *const *places = search_all(output, "firefly (\\([^)]+\\))");
    cr_assert_eq(search_count(places), 3, "%s", output);
    cr_assert_str_neq(places[0], places[1]);
    cr_assert_null(strchr(output, '\033'));
}

Test(samples, load_hooks_refill_what_a_new_field_drops)
{
    must_run("cp", "-r", SAMPLES, "game");
    Live *host = live_start("--paused", "--no-watch", "game");
    live_do(host, "tick 5");
    live_do(host, "combat:hurt shade 7");
    const char *moving = live_do(host, "count motion:position motion:velocity motion:look");
    const char *casters = live_do(host, "count mana:mana");

    replace_in_file("game/motion/motion.h", "position\", ", "position\", (float, z), ");
    replace_in_file("game/motion/motion.h", "velocity\", ", "velocity\", (float, z), ");
    replace_in_file("game/mana/mana.h", "(float, max, 100)", "(float, max, 100), (int, rank)");
    replace_in_file("game/combat/combat.h", "(float, max, 100)", "(float, max, 100), (int, rank)");
    live_do(host, "load game");
    assert_contains(live_log(host), "dropped");
    cr_assert_str_eq(live_do(host, "count motion:position motion:velocity motion:look"), moving);
    cr_assert_str_eq(live_do(host, "count mana:mana"), casters);
    live_do(host, "expect count maze:pellet !motion:position 0");
    live_do(host, "expect count motion:look !motion:position 0");
    live_do(host, "expect hero motion:position {\"x\": 10, \"y\": 9}");
    live_do(host, "expect shade combat:health {\"value\": 23, \"rank\": 0}");
    live_do(host, "tick 60");
    cr_assert_str_eq(live_do(host, "count maze:ghost"), "4");
    live_quit(host);
}

// gcc and clang both name the line of each loop that they vectorise.
Test(samples, the_hot_loops_vectorise)
{
    skip_under_sanitizers();
    const char *compiler = getenv("CC") ? getenv("CC") : "cc";
    const bool is_clang = strstr(must_run(compiler, "--version"), "clang");
    const char *flag = is_clang ? "-Rpass=loop-vectorize" : "-fopt-info-vec-optimized";
    int loops = 0;
    for (const char *const *name = WORDS("motion", "mana"); *name; name++) {
        const char *source = formatted(SAMPLES "/%s/%s.c", *name, *name);
        const Outcome outcome = run_rehull("build", source, "-o", "plugin.so", "--", flag);
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
        const char *const *lines = search_lines(read_file(source, NULL));
        for (int i = 0; lines[i]; i++) {
            if (!strstr(lines[i], "// Vectorised."))
                continue;
            const char *pattern =
                formatted("%s\\.c:%d:.*(loop vectorized|vectorized loop)", *name, i + 1);
            cr_assert(search_has(outcome.err, pattern), "no %s in:\n%s", pattern, outcome.err);
            loops++;
        }
    }
    cr_assert_eq(loops, 4);
}
