#include "sample_game.h"

#include "hosts.h"
#include "measure.h"

#include "os/files.h"

#include <sys/stat.h>

const char *const sample_plugins[SAMPLE_PLUGIN_COUNT] =
    {"combat", "interactions", "mana", "maze", "motion", "players", "view", "village"};

void lay_out_sample_game(void)
{
    require(mkdir("game", 0700) == 0, "mkdir");
    for (size_t i = 0; i < SAMPLE_PLUGIN_COUNT; i++) {
        char from[PATH_MAX];
        char to[PATH_MAX];
        require(path_format(from, BENCH_DIR "/../soak/%s.so", sample_plugins[i]) &&
                    path_format(to, "game/%s.so", sample_plugins[i]),
                sample_plugins[i]);
        copy_file(from, to);
    }
    copy_file(SOURCE_DIR "/sample_plugins/maze/creatures.json", "game/creatures.json");
    copy_file(SOURCE_DIR "/sample_plugins/interactions/chains.json", "game/chains.json");
}
