// Gives logged inputs to a host again, each at its tick. Meanwhile the tasks and events that the
// host's own plugins post are dropped, since the log has those that counted.
#ifndef CONSOLE_PLAYER_H
#define CONSOLE_PLAYER_H

#include "console/console.h"
#include "persist/recording.h"

typedef struct Player {
    Console *console;
    ByteReader inputs; // Those that are left.
    // Is given each hash, load and change of a data file. With NULL they are passed over.
    void (*on_other)(struct Player *player, const LoggedInput *input);
    bool has_warned;
} Player;

// Takes the place of the host's mailbox, until it is stopped.
void player_start(Player *player, Console *console, Bytes inputs);
void player_stop(Player *player);

// Passes over the inputs that the state at the end of that tick has had, and with `all` also those
// that came before the next.
void player_skip(Player *player, uint64_t tick, bool all);

// Gives the next input, if it comes before the next tick. False if there is none such.
bool player_give_next(Player *player);

#endif
