// The rows that start a real `rehull run` of the sample game, or kill its host, again and again.
#include "growth.h"
#include "hosts.h"
#include "measure.h"
#include "row.h"
#include "sample_game.h"

#include "base/array.h"
#include "os/files.h"
#include "os/socket.h"
#include "os/wait.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Longer than the lives after which a supervisor delays the next start.
#define PLAY_TIME (200 * MILLISECOND)

typedef struct Game {
    pid_t pid;
    FILE *answers;
} Game;

// `save` may be NULL.
static Game start_game(const char *folder, const char *save)
{
    // clang-format off
    char *words[] = {REHULL_PROGRAM, "run", "--socket", "control", (char *)folder,
                     save ? "--save" : NULL, (char *)save, NULL};
    // clang-format on
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions,
                                     STDOUT_FILENO,
                                     "log",
                                     O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    Game game;
    require(posix_spawn(&game.pid, words[0], &actions, NULL, words, environ) == 0, words[0]);
    posix_spawn_file_actions_destroy(&actions);
    Diag diag;
    int socket;
    for (int64_t start = clock_now(); (socket = socket_connect("control", &diag)) < 0;) {
        if (clock_now() - start > PATIENCE)
            fail("%s", diag.message);
        wait_until(clock_now() + MILLISECOND / 5, NULL, 0);
    }
    game.answers = fdopen(socket, "r");
    require(game.answers != NULL, "fdopen");
    return game;
}

// Gives that number of the result, or the result's length.
static uint64_t ask(const Game *game, const char *line, const char *key)
{
    char *text = NULL;
    size_t capacity = 0;
    require(socket_send_all(fileno(game->answers), line, strlen(line)) &&
                getline(&text, &capacity, game->answers) > 0,
            line);
    json_t *answer = json_loads(text, 0, NULL);
    if (!json_is_true(json_object_get(answer, "ok")))
        fail("%s%s", line, text);
    const json_t *result = json_object_get(answer, "result");
    uint64_t number =
        key ? (uint64_t)json_integer_value(json_object_get(result, key)) : json_array_size(result);
    json_decref(answer);
    free(text);
    return number;
}

static void add_time_to_tick(const Game *game, int64_t start, Samples *samples)
{
    ask(game, "tick\n", "tick");
    samples_add(samples, nanoseconds_since(start) / MILLISECOND);
}

static void quit_game(const Game *game)
{
    ask(game, "quit\n", NULL);
    fclose(game->answers);
    require(waitpid(game->pid, NULL, 0) == game->pid, "waitpid");
}

static void save_with_crowd(const char *save, uint32_t crowd)
{
    copy_file(PLUGIN("columns10"), "game/columns.so");
    Game game = start_game("game", save);
    char line[64];
    snprintf(line, sizeof line, "columns:spawn %u\n", crowd);
    ask(&game, line, NULL);
    quit_game(&game);
}

// If the row's detail names a save, the game starts from that, with a crowd of the row's size.
static void measure_restart(Run *run)
{
    const char *save = run->row->detail;
    lay_out_sample_game();
    if (save)
        save_with_crowd(save, run->size);
    Samples starts = {0};
    Samples restarts = {0};
    while (next_round(run)) {
        int64_t start = clock_now();
        Game game = start_game("game", save);
        add_time_to_tick(&game, start, &starts);
        uint64_t plugins = ask(&game, "plugins\n", NULL);
        wait_until(clock_now() + PLAY_TIME, NULL, 0);
        pid_t host = (pid_t)ask(&game, "status\n", "pid");
        start = clock_now();
        require(host > 0 && kill(host, SIGKILL) == 0, "kill");
        add_time_to_tick(&game, start, &restarts);
        verify("the number of restarts", ask(&game, "status\n", "restarts"), 1);
        verify("the number of plugins", ask(&game, "plugins\n", NULL), plugins);
        quit_game(&game);
    }
    add_note(run, "the median; the worst is %.1f ms", samples_worst(&restarts));
    run->figures.ours = samples_finish(&restarts);
    run->figures.baseline = samples_finish(&starts);
}

static void time_start(const char *folder, Samples *samples)
{
    int64_t start = clock_now();
    Game game = start_game(folder, NULL);
    add_time_to_tick(&game, start, samples);
    verify("the number of plugins", ask(&game, "plugins\n", NULL), SAMPLE_PLUGIN_COUNT);
    quit_game(&game);
}

static void measure_start(Run *run)
{
    lay_out_sample_game();
    require(mkdir("sources", 0700) == 0, "mkdir");
    for (size_t i = 0; i < SAMPLE_PLUGIN_COUNT; i++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        require(path_format(from, SOURCE_DIR "/sample_plugins/%s", sample_plugins[i]) &&
                    path_format(to, "sources/%s", sample_plugins[i]) && symlink(from, to) == 0,
                sample_plugins[i]);
    }
    Samples first = {0};
    Samples from_sources = {0};
    Samples from_objects = {0};
    time_start("sources", &first);
    while (next_round(run)) {
        time_start("sources", &from_sources);
        time_start("game", &from_objects);
    }
    add_note(run, "the median; with an empty cache it takes %.0f ms", samples_finish(&first));
    run->figures.ours = samples_finish(&from_sources);
    run->figures.baseline = samples_finish(&from_objects);
}

// clang-format off
const Row restart_rows[] = {
    {"start", "starting the sample game from sources that have not changed", "ms",
     "its start from shared objects", 3, 1, 15, measure_start, NULL},
    {"restart", "from the death of the process to the next tick, sample game", "ms",
     "its start from shared objects", 2, 1, 15, measure_restart, NULL},
    ROW_GROWTH("growth-restart", "that with a crowd, growth from 100,000 to 1M",
               "its start from a save", 1000000, 5, "ms", measure_restart, "crowd.save"),
    {0},
};
// clang-format on
