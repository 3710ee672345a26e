// A loop repeats a stretch of ticks with its recorded inputs, under whatever builds are loaded.
// Each lap is a rewind to the same saved state.
#ifndef CONSOLE_TICK_LOOP_H
#define CONSOLE_TICK_LOOP_H

#include "checkpoints/checkpoint_info.h"
#include "console/player.h"

typedef struct TickLoop {
    uint64_t from;
    uint64_t to;
    uint64_t laps;
    Text save; // Of tick `from`.
    Recording recording;
    Player player;
} TickLoop;

// Goes to tick `from`, which is in the save, and makes that the console's loop. `start` is the
// checkpoint that the recording began at.
bool tick_loop_start(Console *console,
                     const char *recording,
                     const char *save,
                     LogRange range,
                     uint64_t start,
                     Diag *diag);

// Call it before each tick: it begins the next lap when one is over, and gives the inputs.
void tick_loop_advance(Console *console);

// The world goes on from where it is. It does nothing if there is no loop.
void tick_loop_stop(Console *console);

#endif
