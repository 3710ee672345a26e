// Shows the main world, and turns keys into button presses. It owns no component and changes
// nothing by itself, so the game is the same without it. That is why it alone may read the clock.
#include "maze/maze.h"
#include "picture.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

RH_PLUGIN("view", "1.0.0");
RH_DEPENDS("motion", "^1.0");
RH_SOFT_DEPENDS("mana", "^1.0");
RH_SOFT_DEPENDS("combat", "^1.0");
RH_SOFT_DEPENDS("village", "^1.0");
RH_SOFT_DEPENDS("maze", "^1.0");

static const double FRAME_SECONDS = 0.03;
static const double SUMMARY_SECONDS = 5;

enum {
    SUMMARY_TICKS = 60,
    EARLY_SUMMARIES = 4, // These come however fast the ticks do, so that a short run shows motion.
};

static const char HELP[] = "arrows move  space sword  f fireball  b bow  r dash  e use  p possess";

static bool has_terminal;

static bool is_main(rh_world *world)
{
    return strcmp(rh_world_name(world), RH_MAIN_WORLD) == 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// ---- Keys ----

static void press_key(rh_world *world, char key)
{
    static const char keys[] = "xwasdpr fbe"; // In the order of Button.
    const char *found = key ? strchr(keys, key) : NULL;
    if (found) // Unlike rh_emit, this puts the key into the log, so that a replay has it.
        rh_enqueue(world, 0, Press, &(Press){.button = (Button)(found - keys)});
}

// An arrow is ESC, '[' or 'O', perhaps some numbers, then a letter from A to D. It may come in
// parts.
static void type_bytes(rh_world *world, const char *bytes, size_t size)
{
    static enum {
        PLAIN,
        ESCAPED,
        SEQUENCE
    } state;
    for (size_t i = 0; i < size; i++) {
        const char byte = bytes[i];
        if (byte == '\033') {
            state = ESCAPED;
        } else if (state == ESCAPED && (byte == '[' || byte == 'O')) {
            state = SEQUENCE;
        } else if (state != SEQUENCE) {
            state = PLAIN;
            press_key(world, byte);
        } else if (byte >= '@') {
            state = PLAIN;
            if (byte >= 'A' && byte <= 'D')
                press_key(world, "wsda"[byte - 'A']);
        }
    }
}

// With no terms, a system runs once a tick in each world.
static void read_keys(rh_batch *batch)
{
    char bytes[64];
    if (has_terminal && is_main(batch->world))
        type_bytes(batch->world, bytes, terminal_read(bytes, sizeof bytes));
}
RH_SYSTEM(read_keys, RH_PHASE_PRE_TICK);

// ---- Drawing ----

static void draw_caption(int line, int columns, const char *caption)
{
    char text[LINE_SIZE];
    snprintf(text, sizeof text, "%.*s", columns, caption);
    terminal_draw(line, text);
}

static void draw_frame(rh_world *world)
{
    const Area area = terminal_begin_frame(FIELD_HEIGHT + 2);
    if (area.lines == 0)
        return;
    const int rows = area.lines > FIELD_HEIGHT ? FIELD_HEIGHT : area.lines - 1;
    Picture picture;
    picture_take(&picture, world);
    const int top = first_in_sight(picture.focus_y, rows, FIELD_HEIGHT);
    char text[LINE_SIZE];
    for (int row = 0; row < rows; row++) {
        picture_row(&picture, top + row, area.columns, true, text);
        terminal_draw(row, text);
    }
    describe_game(world, text);
    draw_caption(rows, area.columns, text);
    if (rows + 1 < area.lines)
        draw_caption(rows + 1, area.columns, HELP);
}

// A reader that is slow or gone costs a line, never a tick.
static void print_summary(rh_world *world)
{
    struct pollfd room = {.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&room, 1, 0) != 1 || room.revents != POLLOUT)
        return;
    char game[LINE_SIZE], movers[LINE_SIZE];
    describe_game(world, game);
    describe_movers(world, movers);
    dprintf(STDOUT_FILENO, "%s\n  %s\n", game, movers);
}

static void draw(rh_batch *batch)
{
    static double last_time;
    static uint64_t count;
    if (!is_main(batch->world))
        return;
    if (has_terminal) {
        if (now() - last_time < FRAME_SECONDS)
            return;
        draw_frame(batch->world);
    } else {
        if (count > 0 && rh_tick(batch->world) % SUMMARY_TICKS != 0)
            return;
        if (count >= EARLY_SUMMARIES && now() - last_time < SUMMARY_SECONDS)
            return;
        print_summary(batch->world);
    }
    last_time = now();
    count++;
}
RH_SYSTEM(draw, RH_PHASE_DRAW);

// ---- Commands, for a host that has no terminal ----

RH_STRUCT(Rows, (uint8_t, first, 0), (uint8_t, count, FIELD_HEIGHT));
RH_STRUCT(Keys, (rh_text, keys));

static bool show(rh_world *world, const Rows *rows)
{
    Picture picture;
    picture_take(&picture, world);
    for (int y = rows->first; y < rows->first + rows->count && y < FIELD_HEIGHT; y++) {
        char text[LINE_SIZE];
        picture_row(&picture, y, FIELD_WIDTH, false, text);
        rh_reply(world, "%s", text);
    }
    return true;
}
RH_COMMAND(show, "show", "Gives the picture as plain text.", Rows);

static bool status(rh_world *world)
{
    char text[LINE_SIZE];
    describe_game(world, text);
    return rh_reply(world, "%s", text);
}
RH_COMMAND(status, "status", "Gives the line under the picture.");

static bool type_keys(rh_world *world, const Keys *typed)
{
    type_bytes(world, rh_chars(world, typed->keys), rh_length(world, typed->keys));
    return true;
}
RH_COMMAND(type_keys, "type", "Acts as if the keys had been typed.", Keys);

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)world, (void)reason;
    has_terminal = terminal_open();
    return true;
}
RH_ON_LOAD(start);

static void stop(rh_world *world)
{
    (void)world;
    terminal_close();
}
RH_ON_UNLOAD(stop);
