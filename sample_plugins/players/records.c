#include "records.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_ENTITY_NAME =
        255 // The host's limit. A player's record and body have the player's name.
};

RH_QUERY(records, RH_READ(Record));

rh_world *holder_of(rh_world *world)
{
    return rh_world_find(world, RH_HOLDER_WORLD);
}

bool is_player_name(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const size_t length = strlen(name);
    return length > 0 && length <= LONGEST_ENTITY_NAME && strspn(name, allowed) == length &&
           strcmp(name, RH_SINGLETONS) != 0;
}

// A version 8 UUID from the name and the record's handle, which no other entity will ever have.
// Taking nothing from the clock or from chance keeps runs repeatable.
static void make_uuid(char uuid[UUID_SIZE], const char *name, rh_entity record)
{
    uint64_t hash = 0xcbf29ce484222325U; // FNV-1a.
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    snprintf(uuid,
             UUID_SIZE,
             "%08" PRIx32 "-%04x-8%03x-8%03x-%012" PRIx64,
             (uint32_t)hash,
             (unsigned)(record >> 48),
             (unsigned)(hash >> 32) & 0xfff,
             (unsigned)(hash >> 52),
             record & 0xffffffffffffU);
}

rh_entity record_named(rh_world *world, const char *name)
{
    rh_world *holder = holder_of(world);
    const rh_entity entity = rh_named(holder, name);
    Record *record = rh_ensure(holder, entity, Record);
    if (record && !record->uuid[0]) {
        make_uuid(record->uuid, name, entity);
        record->name = rh_text_from(world, name);
    }
    return entity;
}

typedef struct Search {
    const char *text;
    rh_entity found;
    uint32_t matches;
} Search;

static bool search_batch(rh_batch *batch, void *user)
{
    Search *search = user;
    const Record *record = rh_read(batch, Record);
    for (uint32_t i = 0; i < batch->count; i++) {
        const char *name = rh_chars(batch->world, record[i].name);
        if (strncmp(record[i].uuid, search->text, UUID_SIZE) == 0 ||
            strcmp(name, search->text) == 0) {
            search->found = batch->entities[i];
            search->matches = 1;
            return false; // An exact match ends the search.
        }
        const size_t length = strlen(search->text);
        if (length > 0 && strncmp(name, search->text, length) == 0) {
            search->found = batch->entities[i];
            search->matches++;
        }
    }
    return true;
}

Record *record_look_up(rh_world *world, const char *text)
{
    Search search = {.text = text};
    rh_each(holder_of(world), records, search_batch, &search);
    if (search.matches == 1)
        return rh_get_mut(holder_of(world), search.found, Record);
    if (search.matches == 0)
        rh_reply(world, "no player is called '%s'", text);
    else
        rh_reply(world, "'%s' is ambiguous: %" PRIu32 " names start so", text, search.matches);
    return NULL;
}
