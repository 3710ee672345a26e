// The sample game in an SDL2 window: `window [FOLDER]`. The program keeps its own main loop and is
// itself a plugin, with a system that draws. The window is the program's, so no reload touches it.
#include <rehull/host.h>
#include <rehull/plugin.h>

#include "maze/maze.h"
#include "motion/motion.h"

#include <SDL.h>
#include <glob.h>
#include <unistd.h>

RH_PLUGIN("window", "1.0.0");
RH_DEPENDS("maze", "^1.0");

enum {
    CELL = 24, // Pixels.
    TICKS_A_SECOND = 60,
    MOST_TICKS_A_FRAME = 5,
};

static SDL_Window *window;
static SDL_Renderer *renderer;

// A square of `size` pixels about the centre of a cell.
static void draw_square(float x, float y, float size, Uint8 red, Uint8 green, Uint8 blue)
{
    const float margin = (CELL - size) / 2;
    SDL_SetRenderDrawColor(renderer, red, green, blue, SDL_ALPHA_OPAQUE);
    SDL_RenderFillRectF(renderer, &(SDL_FRect){x * CELL + margin, y * CELL + margin, size, size});
}

RH_QUERY(visible, RH_READ(Position), RH_READ(Look));

static bool draw_layer(rh_batch *batch, void *layer)
{
    const Position *position = rh_read(batch, Position);
    const Look *look = rh_read(batch, Look);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (look[i].layer != *(Layer *)layer)
            continue;
        const char glyph = look[i].glyph[0];
        const float size = look[i].layer == CREATURES || glyph == '@' ? 18 : glyph == '.' ? 4 : 10;
        const Colour bits = look[i].colour;
        draw_square(position[i].x,
                    position[i].y,
                    size,
                    bits & RED ? 245 : 95,
                    bits & GREEN ? 225 : 95,
                    bits & BLUE ? 245 : 95);
    }
    return true;
}

static void draw(rh_batch *batch)
{
    rh_world *world = batch->world;
    if (strcmp(rh_world_name(world), RH_MAIN_WORLD) != 0)
        return;
    const Maze *maze = rh_singleton(world, Maze);
    for (int y = 0; y < FIELD_HEIGHT; y++) {
        for (int x = 0; x < FIELD_WIDTH; x++) {
            if (maze_tile(maze, x, y) == TILE_WALL)
                draw_square(x, y, CELL, 40, 52, 120);
            else if (maze_tile(maze, x, y) == TILE_GATE)
                draw_square(x, y, CELL, 70, 50, 40);
        }
    }
    for (Layer layer = GROUND; layer <= AIR; layer++)
        rh_each(world, visible, draw_layer, &layer);

    char title[64];
    const Score *score = rh_singleton(world, Score);
    snprintf(title, sizeof title, "rehull: level %u, %u points", score->level, score->points);
    SDL_SetWindowTitle(window, title);
}
RH_SYSTEM(draw, RH_PHASE_DRAW);

// The keys are those of the `view` plugin.
static void press(rh_world *world, SDL_Keycode key)
{
    static const SDL_Keycode arrows[] = {SDLK_x, SDLK_UP, SDLK_LEFT, SDLK_DOWN, SDLK_RIGHT};
    static const char letters[] = "xwasdpr fbe"; // Both are in the order of Button.
    for (Button button = BUTTON_STOP; button <= BUTTON_USE; button++) {
        if (key == letters[button] || (button <= BUTTON_RIGHT && key == arrows[button]))
            rh_emit(world, 0, Press, &(Press){button});
    }
}

// False when it is time to go.
static bool take_input(rh_world *world)
{
    for (SDL_Event event; SDL_PollEvent(&event);) {
        const SDL_Keycode key = event.type == SDL_KEYDOWN ? event.key.keysym.sym : SDLK_UNKNOWN;
        if (event.type == SDL_QUIT || key == SDLK_ESCAPE)
            return false;
        if (key != SDLK_UNKNOWN && !event.key.repeat)
            press(world, key);
    }
    return true;
}

static void play(rh_host *host, rh_world *world)
{
    Uint64 ticked = SDL_GetTicks64() * TICKS_A_SECOND / 1000;
    while (take_input(world)) {
        rh_host_poll(host); // New builds come in here.
        const Uint64 due = SDL_GetTicks64() * TICKS_A_SECOND / 1000;
        if (due == ticked) {
            SDL_Delay(1);
            continue;
        }
        for (Uint64 owed = SDL_min(due - ticked, MOST_TICKS_A_FRAME); owed > 0; owed--)
            rh_host_tick(host);
        ticked = due;

        SDL_SetRenderDrawColor(renderer, 12, 12, 20, SDL_ALPHA_OPAQUE);
        SDL_RenderClear(renderer);
        rh_host_run_phase(host, RH_PHASE_DRAW);
        SDL_RenderPresent(renderer);
    }
}

// Loads and watches each subfolder of the working folder but `view`, which is for terminals.
static bool load_game(rh_host *host)
{
    glob_t found = {0};
    glob("*/", 0, NULL, &found);
    const char **paths = calloc(found.gl_pathc + 1, sizeof *paths);
    uint32_t count = 0;
    for (size_t i = 0; paths && i < found.gl_pathc; i++) {
        if (strcmp(found.gl_pathv[i], "view/") != 0)
            paths[count++] = found.gl_pathv[i];
    }
    const bool loaded = rh_host_watch(host, paths, count);
    free(paths);
    globfree(&found);
    return loaded;
}

static void print_log(void *user, rh_log_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "%s%s\n", level == RH_LOG_ERROR ? "error: " : "", message);
}

int main(int count, char **words)
{
    const char *folder = count > 1 ? words[1] : GAME_FOLDER;
    if (chdir(folder) != 0) {
        perror(folder);
        return 1;
    }
    const int width = FIELD_WIDTH * CELL, height = FIELD_HEIGHT * CELL;
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(width, height, SDL_WINDOW_RESIZABLE, &window, &renderer) != 0) {
        fprintf(stderr, "cannot open a window: %s\n", SDL_GetError());
        return 1;
    }
    SDL_RenderSetLogicalSize(renderer, width, height);

    const rh_host_options options = {
        .struct_size = sizeof options,
        .log = print_log,
        .trial_program = REHULL_PROGRAM,
        .sdk_include = REHULL_INCLUDE,
        .catch_signals = true,
        .manual_draw = true, // Once a frame, however many ticks the frame has.
    };
    rh_host *host = rh_host_create(&options, NULL);
    rh_world *world = host && load_game(host) ? rh_host_attach(host, &rh_plugin) : NULL;
    if (world)
        play(host, world);
    else if (host)
        fprintf(stderr, "cannot start the game: %s\n", rh_host_last_error_text(host));
    rh_host_destroy(host);
    SDL_Quit();
    return world ? 0 : 1;
}
