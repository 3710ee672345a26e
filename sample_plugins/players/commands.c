// The console's `players:` commands. The host parses each one's words into its struct.
#include "records.h"

// `who` is a UUID, a name or the start of one.
RH_STRUCT(Who, (rh_text, who));
RH_STRUCT(Newcomer, (rh_text, name));
RH_STRUCT(Journey, (rh_text, who), (rh_text, world));
RH_STRUCT(Letter, (rh_text, who), (rh_text, text));
RH_STRUCT(Dismissal, (rh_text, who), (rh_text, reason, "no reason given"));
RH_STRUCT(Body, (rh_entity, body));

static Record *look_up_online(rh_world *world, rh_text who)
{
    Record *record = record_look_up(world, rh_chars(world, who));
    if (!record || rh_world_of(world, record->body))
        return record;
    rh_reply(world, "%s is not online", rh_chars(world, record->name));
    return NULL;
}

static bool admit(rh_world *world, const Newcomer *newcomer)
{
    if (rh_call(world, Join, &(Join){.name = newcomer->name}))
        return true;
    const char *name = rh_chars(world, newcomer->name);
    if (is_player_name(name))
        rh_reply(world, "%s is online already, or the name is taken here", name);
    else
        rh_reply(world,
                 "a name is up to 255 letters, digits, '_' and '-', and not '" RH_SINGLETONS "'");
    return false;
}
RH_COMMAND(admit, "join", "Brings a player into this world.", Newcomer);

static bool leave(rh_world *world, const Who *player)
{
    const Record *record = look_up_online(world, player->who);
    return record && rh_destroy(rh_world_of(world, record->body), record->body);
}
RH_COMMAND(leave, "leave", "Ends a player's visit. The record stays.", Who);

static bool kick(rh_world *world, const Dismissal *dismissal)
{
    const Record *record = look_up_online(world, dismissal->who);
    if (!record)
        return false;
    rh_world *home = rh_world_of(world, record->body);
    Message notice = {rh_text_format(world,
                                     "%s was kicked: %s",
                                     rh_chars(world, record->name),
                                     rh_chars(world, dismissal->reason))};
    rh_emit(home, 0, Message, &notice);
    return rh_destroy(home, record->body);
}
RH_COMMAND(kick, "kick", "Throws a player out, and tells that world why.", Dismissal);

static bool switch_world(rh_world *world, const Journey *journey)
{
    Record *record = look_up_online(world, journey->who);
    if (!record)
        return false;
    rh_world *from = rh_world_of(world, record->body);
    rh_world *to = rh_world_named(world, rh_chars(world, journey->world));
    if (to == from || to == holder_of(world)) {
        rh_reply(world,
                 "%s cannot switch to %s",
                 rh_chars(world, record->name),
                 rh_chars(world, journey->world));
        return false;
    }
    const rh_entity body = to ? rh_move(from, record->body, to) : 0;
    if (body)
        record->body = body;
    else
        rh_reply(world, "%s", rh_last_error_text(world));
    return body != 0;
}
RH_COMMAND(switch_world, "switch", "Moves a player to a world, which is made if need be.", Journey);

static bool message(rh_world *world, const Letter *letter)
{
    const Record *record = look_up_online(world, letter->who);
    if (!record)
        return false;
    Message payload = {letter->text};
    const bool heard = rh_emit(rh_world_of(world, record->body), record->body, Message, &payload);
    return rh_reply(world, "%s", heard ? "delivered" : "not heard");
}
RH_COMMAND(message, "message", "Sends a player a message.", Letter);

static bool find(rh_world *world, const Who *player)
{
    const Record *record = record_look_up(world, rh_chars(world, player->who));
    if (!record)
        return false;
    rh_world *home = rh_world_of(world, record->body);
    if (!home)
        return rh_reply(world, "%s is away", rh_chars(world, record->name));
    return rh_reply(world, "%s is in %s", rh_chars(world, record->name), rh_world_name(home));
}
RH_COMMAND(find, "find", "Says where a player is, given a UUID, a name or the start of one.", Who);

static bool whose(rh_world *world, const Body *chosen)
{
    Identify answer = {.body = chosen->body};
    return rh_call(world, Identify, &answer) &&
           rh_reply(world, "%s %s", rh_chars(world, answer.name), answer.uuid);
}
RH_COMMAND(whose, "whose", "Gives the name and UUID of a body's player.", Body);
