#include "combat/combat.h"
#include "records.h"

#include <string.h>

RH_PLUGIN("players", "1.0.0");
RH_SOFT_DEPENDS("combat", "^1.0");

RH_OWNER_WRITES(Record);
RH_OWNER_WRITES(Player);
RH_MIGRATE(Record); // Nothing could refill a record.

// ---- Services ----

static void give_body(rh_world *world, rh_entity body, rh_entity record, rh_text team)
{
    if (!rh_has(world, body, Team))
        rh_set(world, body, Team, {team});
    rh_add(world, body, Inbox);
    rh_set(world, body, Player, {.record = record});
}

static bool join(rh_world *world, Join *request)
{
    const char *name = rh_chars(world, request->name);
    if (!is_player_name(name) || rh_find(world, name) || world == holder_of(world))
        return false;
    const rh_entity entity = record_named(world, name);
    Record *record = rh_get_mut(holder_of(world), entity, Record);
    if (!record || rh_world_of(world, record->body))
        return false;
    record->visits++;
    record->body = request->body = rh_named(world, name);
    give_body(world, request->body, entity, record->team);
    return true;
}
RH_PROVIDE(join, Join);

static bool dismiss(rh_world *world, Dismiss *request)
{
    return rh_has(world, request->body, Player) && rh_destroy(world, request->body);
}
RH_PROVIDE(dismiss, Dismiss);

static bool identify(rh_world *world, Identify *answer)
{
    const rh_entity body = answer->body;
    *answer = *rh_defaults(world, Identify);
    answer->body = body;
    rh_world *home = rh_world_of(world, body);
    const Player *player = home ? rh_get(home, body, Player) : NULL;
    const Record *record = player ? rh_get(holder_of(world), player->record, Record) : NULL;
    if (record) {
        answer->online = true;
        memcpy(answer->uuid, record->uuid, UUID_SIZE);
        answer->name = record->name;
    }
    return true;
}
RH_PROVIDE(identify, Identify);

// ---- Messages ----

RH_QUERY(bodies, RH_READ(Player));

static bool tell_each(rh_batch *batch, void *message)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        Message copy = *(Message *)message; // A handler may change it.
        rh_emit(batch->world, batch->entities[i], Message, &copy);
    }
    return true;
}

// Only a handler without terms hears a broadcast.
static bool spread(rh_world *world, rh_entity target, Message *message)
{
    return target || rh_each(world, bodies, tell_each, message);
}
RH_ON_EVENT(spread, Message);

static bool ignore(rh_world *world, rh_entity body, Message *message)
{
    (void)world, (void)body, (void)message;
    return false;
}
RH_ON_EVENT(ignore, Message, RH_PRIORITY(100), RH_TAGGED("deaf"));

static bool deliver(rh_world *world, rh_entity body, Message *message)
{
    Inbox *inbox = rh_get_mut(world, body, Inbox);
    inbox->last = message->text;
    inbox->count++;
    const char *name = rh_name_of(world, body);
    rh_log(world, RH_LOG_INFO, "to %s: %s", name ? name : "somebody", rh_chars(world, inbox->last));
    return true;
}
RH_ON_EVENT(deliver, Message, RH_PRIORITY(-100), RH_WRITE(Inbox));

// ---- Observers ----

static void welcome(rh_batch *batch, rh_cause cause)
{
    rh_world *world = batch->world;
    const Record *record = rh_get(holder_of(world), rh_read(batch, Player)->record, Record);
    if (!record || cause == RH_CAUSE_RESTORED)
        return;
    const char *greeting = record->visits > 1 ? "Welcome back" : "Welcome";
    Message message;
    if (cause == RH_CAUSE_ARRIVED)
        message.text = rh_text_format(world, "You are now in %s.", rh_world_name(world));
    else
        message.text = rh_text_format(world, "%s, %s!", greeting, rh_chars(world, record->name));
    rh_emit(world, batch->entities[0], Message, &message);
}
RH_ON_ENTER(welcome, RH_READ(Player), RH_READ(Inbox));

// The body is gone by now, but the batch still holds its values.
static void remember_team(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    Record *record = rh_get_mut(holder_of(batch->world), rh_read(batch, Player)->record, Record);
    if (record)
        record->team = rh_read(batch, Team)->name;
}
RH_ON_LEAVE(remember_team, RH_READ(Player), RH_READ(Team));

static const char *team_name(rh_world *world, const Team *team)
{
    return rh_length(world, team->name) ? rh_chars(world, team->name) : "no team";
}

static void announce_team(rh_world *world, rh_entity body, const Team *before, const Team *after)
{
    Identify who = {.body = body};
    identify(world, &who);
    Message notice = {rh_text_format(world,
                                     "%s went from %s to %s.",
                                     rh_chars(world, who.name),
                                     team_name(world, before),
                                     team_name(world, after))};
    rh_emit(world, 0, Message, &notice);
}
RH_ON_CHANGE(announce_team, Team);

// Without combat, this simply never runs.
static bool survive(rh_world *world, rh_entity body, Death *death)
{
    (void)death;
    rh_emit(world, body, Message, &(Message){rh_text_from(world, "You died.")});
    return false;
}
RH_ON_EVENT(survive, Death, RH_PRIORITY(-100), RH_READ(Player));

// ---- Loading ----

RH_QUERY(everybody, RH_READ(Record));

static bool refill_bodies(rh_batch *batch, void *unused)
{
    (void)unused;
    const Record *record = rh_read(batch, Record);
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_world *home = rh_world_of(batch->world, record[i].body);
        if (home)
            give_body(home, record[i].body, batch->entities[i], record[i].team);
    }
    return true;
}

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    if (rh_verdict_of(world, Player) == RH_VERDICT_DROP ||
        rh_verdict_of(world, Team) == RH_VERDICT_DROP ||
        rh_verdict_of(world, Inbox) == RH_VERDICT_DROP)
        rh_each(holder_of(world), everybody, refill_bodies, NULL);
    return true;
}
RH_ON_LOAD(start);
