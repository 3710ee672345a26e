// Lets several people play over TCP: `rehull ctl net:listen 4000`, and then `nc 127.0.0.1 4000`.
//
// This half plays the game, and sees the clients only as events. Given those, it does the same in a
// replay, where there are no connections.
#include "connections.h"
#include "interactions/interactions.h"
#include "maze/maze.h"

#include <stdio.h>
#include <string.h>

RH_PLUGIN("net", "1.0.0");
RH_DEPENDS("players", "^1.0");
RH_SOFT_DEPENDS("motion", "^1.0");
RH_SOFT_DEPENDS("maze", "^1.0");
RH_SOFT_DEPENDS("interactions", "^1.0");

// On the body of a player who came over TCP. It names the connection, since a descriptor's number
// may change in a new process.
RH_COMPONENT(Remote,
             "net:remote",
             (char, name[NAME_SIZE]),
             (uint64_t, talked_until), // A tick. Each thing that the player says moves it on.
             (bool, has_hung_up));
RH_MIGRATE(Remote);

// A flood from one player would make all the others fall behind, and be dropped.
enum {
    TICKS_PER_SAYING = 15,
    SAYINGS_AT_ONCE = 10,
};

static const char HELP[] = "w a s d: walk, x: stop, look, sword, fireball, dash, say TEXT, quit";

RH_QUERY(remotes, RH_READ(Remote));
RH_QUERY(visible, RH_READ(Position), RH_READ(Look));

typedef struct Body {
    rh_world *world;
    rh_entity entity; // Zero unless that player is here, and came over TCP.
} Body;

static Body body_of(rh_world *world, const char *name)
{
    rh_world *holder = rh_world_find(world, RH_HOLDER_WORLD);
    const Record *record = rh_get(holder, rh_find(holder, name), Record);
    rh_world *home = record ? rh_world_of(world, record->body) : NULL;
    return home && rh_has(home, record->body, Remote) ? (Body){home, record->body} : (Body){0};
}

// ---- Coming and going ----

static bool arrive(rh_world *world, rh_entity target, Arrive *event)
{
    (void)target;
    if (body_of(world, event->name).entity)
        return true;
    Join request = {.name = rh_text_from(world, event->name)};
    Remote remote = {0};
    memcpy(remote.name, event->name, NAME_SIZE);
    if (rh_call(world, Join, &request) && rh_set(world, request.body, Remote, remote))
        connection_send(world, event->name, HELP);
    else
        connection_close(world, event->name, "That name is taken, or is not letters and digits.");
    return true;
}
RH_ON_EVENT(arrive, Arrive);

static bool hang_up(rh_world *world, rh_entity target, HangUp *event)
{
    (void)target;
    const Body body = body_of(world, event->name);
    if (!body.entity)
        return true;
    rh_get_mut(body.world, body.entity, Remote)->has_hung_up = true;
    return rh_call(body.world, Dismiss, &(Dismiss){body.entity});
}
RH_ON_EVENT(hang_up, HangUp);

// After a hang-up, a connection of that name is somebody's next one.
static void see_off(rh_batch *batch, rh_cause cause)
{
    const Remote *remote = rh_read(batch, Remote);
    if (cause != RH_CAUSE_DEPARTED && !remote->has_hung_up)
        connection_close(batch->world, remote->name, "Goodbye.");
}
RH_ON_LEAVE(see_off, RH_READ(Remote));

static bool require_connections(rh_batch *batch, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < batch->count; i++)
        connection_require(batch->world, rh_read(batch, Remote)[i].name);
    return true;
}

// A rewind, a crash or a save brings back the players of another time, but the connections are
// those of now. Who has no body gets one, and a body that has nobody goes.
static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    rh_world *each;
    for (uint32_t i = 0; (each = rh_world_at(world, i)); i++)
        rh_each(each, remotes, require_connections, NULL);
    connections_announce(world);
    return true;
}
RH_ON_LOAD(start);

// ---- Playing ----

static bool forward(rh_world *world, rh_entity body, Message *message)
{
    connection_send(world, rh_get(world, body, Remote)->name, rh_chars(world, message->text));
    return true;
}
RH_ON_EVENT(forward, Message, RH_PRIORITY(-100), RH_READ(Remote));

static void say(Body body, const char *name, const char *text)
{
    Remote *remote = rh_get_mut(body.world, body.entity, Remote);
    const uint64_t now = rh_tick(body.world);
    if (remote->talked_until >= now + (uint64_t)SAYINGS_AT_ONCE * TICKS_PER_SAYING) {
        connection_send(body.world, name, "Not so fast.");
        return;
    }
    remote->talked_until =
        (remote->talked_until > now ? remote->talked_until : now) + TICKS_PER_SAYING;
    Message message = {rh_text_format(body.world, "%s says: %s", name, text)};
    rh_emit(body.world, 0, Message, &message);
}

static bool paint(rh_batch *batch, void *user)
{
    Maze *picture = user;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Look *look = &rh_read(batch, Look)[i];
        const int x = cell_of(rh_read(batch, Position)[i].x);
        const int y = cell_of(rh_read(batch, Position)[i].y);
        const char under = maze_tile(picture, x, y);
        if (under != TILE_WALL && (under == TILE_FLOOR || look->layer != GROUND))
            picture->rows[y].tiles[x] = look->glyph[0];
    }
    return true;
}

static void look(Body body, const char *name)
{
    Maze picture = *rh_singleton(body.world, Maze);
    rh_each(body.world, visible, paint, &picture);
    for (int y = 0; y < FIELD_HEIGHT; y++) {
        picture.rows[y].tiles[FIELD_WIDTH] = '\0';
        connection_send(body.world, name, picture.rows[y].tiles);
    }
    const Position *at = rh_get(body.world, body.entity, Position);
    char text[MAX_LINE];
    snprintf(text,
             sizeof text,
             "You are the @ at %d, %d.",
             at ? cell_of(at->x) : 0,
             at ? cell_of(at->y) : 0);
    connection_send(body.world, name, text);
}

static bool walk(Body body, const char *text)
{
    static const char keys[] = "xwasd"; // In the order of Direction.
    const char *key = strlen(text) == 1 ? strchr(keys, text[0]) : NULL;
    Walker *walker = key ? rh_get_mut(body.world, body.entity, Walker) : NULL;
    if (walker)
        walker->wish = (Direction)(key - keys);
    return walker != NULL;
}

static bool act(Body body, const char *text)
{
    if (strcmp(text, "sword") != 0 && strcmp(text, "fireball") != 0 && strcmp(text, "dash") != 0)
        return false;
    Perform request = {.actor = body.entity, .chain = rh_text_from(body.world, text)};
    rh_call(body.world, Perform, &request);
    return true;
}

static bool obey(rh_world *world, rh_entity target, Line *line)
{
    (void)target;
    const Body body = body_of(world, line->name);
    if (!body.entity)
        return true;
    if (strncmp(line->text, "say ", strlen("say ")) == 0)
        say(body, line->name, line->text + strlen("say "));
    else if (strcmp(line->text, "look") == 0)
        look(body, line->name);
    else if (strcmp(line->text, "quit") == 0)
        rh_call(body.world, Dismiss, &(Dismiss){body.entity});
    else if (!walk(body, line->text) && !act(body, line->text))
        connection_send(world, line->name, HELP);
    return true;
}
RH_ON_EVENT(obey, Line);
