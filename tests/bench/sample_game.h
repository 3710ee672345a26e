#ifndef BENCH_SAMPLE_GAME_H
#define BENCH_SAMPLE_GAME_H

enum {
    SAMPLE_PLUGIN_COUNT = 8
};

extern const char *const sample_plugins[SAMPLE_PLUGIN_COUNT];

// Copies the built sample game and its data files into ./game.
void lay_out_sample_game(void);

#endif
