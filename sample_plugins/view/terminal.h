// The bottom lines of the terminal, and its keys. The lines above scroll as usual, so the host's
// log stays in sight and in the scrollback. Nothing here waits, bar a moment when closing.
#ifndef VIEW_TERMINAL_H
#define VIEW_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_LINES = 32,
    LINE_SIZE = 1024, // Bytes, with colours.
};

typedef struct Area {
    int columns;
    int lines;
} Area;

// False if standard output is not a terminal that can be drawn on.
bool terminal_open(void);

// Leaves the terminal as it was found.
void terminal_close(void);

// Call it before each frame. It takes up to so many lines, and gives none while the host is in the
// background, or the terminal is tiny or not reading.
Area terminal_begin_frame(int lines);

// Draws a line of that area, if it has changed.
void terminal_draw(int line, const char *text);

// The bytes that have been typed, if any.
size_t terminal_read(char *bytes, size_t capacity);

#endif
