#ifndef BENCH_SAMPLE_GAME_H
#define BENCH_SAMPLE_GAME_H

// Copies the built sample game and its data files into ./game.
void lay_out_sample_game(void);

#endif
