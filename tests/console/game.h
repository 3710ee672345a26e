// The plugin that the console's tests work on. It is this program's own, so nothing is compiled.
#ifndef TESTS_CONSOLE_GAME_H
#define TESTS_CONSOLE_GAME_H

#include "support/host.h"

// A fresh host with the plugin `game`, and in it "wizard", who has game:mana.
extern TestHost *host;
extern rh_world *game_world;

void game_begin(void);
void game_end(void);
#define GAME_SUITE(name) TestSuite(name, .init = game_begin, .fini = game_end)

// The command must fail with the code and with `part` in its message, log nothing, and change
// nothing.
void assert_refused(const char *code, const char *line, const char *part);

// Spawns entities whose game:place has x = 0, 1, 2... and y = -x.
void game_spawn_places(uint32_t count);

#endif
