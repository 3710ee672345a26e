#include "json/members.h"

#include <inttypes.h>
#include <string.h>

static const json_t *member_of(const JsonReader *reader, const json_t *object, const char *key)
{
    if (reader->failed)
        return NULL;
    return key ? json_object_get(object, key) : object;
}

static void expect(JsonReader *reader, const char *key, const char *what)
{
    if (key)
        reader_fail(reader, "\"%s\" must be %s", key, what);
    else
        reader_fail(reader, "expected %s", what);
}

void *reader_allocate(JsonReader *reader, size_t count, size_t size)
{
    if (reader->failed)
        return NULL;
    void *memory = arena_array(reader->arena, count, size);
    reader_check(reader, memory || diag_no_memory(reader->diag));
    return memory;
}

void reader_blame_item(JsonReader *reader, const char *list, size_t index, const json_t *item)
{
    if (!reader->failed || reader->diag->code == RH_ERROR_NO_MEMORY)
        return;
    const json_t *key = json_object_get(item, "key");
    const char *name = json_string_value(key ? key : json_object_get(item, "name"));
    if (name)
        diag_prefix(reader->diag, "%s[%zu] (%.80s): ", list, index, name);
    else
        diag_prefix(reader->diag, "%s[%zu]: ", list, index);
}

const char *reader_text(JsonReader *reader, const json_t *object, const char *key, size_t limit)
{
    const json_t *member = member_of(reader, object, key);
    const char *text = json_string_value(member);
    size_t length = json_string_length(member);
    if (!text || length > limit || strlen(text) != length) {
        char what[64];
        snprintf(what, sizeof what, "a string of at most %zu bytes", limit);
        expect(reader, key, what);
        return "";
    }
    char *copy = reader_allocate(reader, length + 1, 1);
    return copy ? memcpy(copy, text, length) : "";
}

int64_t
reader_whole(JsonReader *reader, const json_t *object, const char *key, int64_t low, int64_t high)
{
    const json_t *member = member_of(reader, object, key);
    json_int_t number = json_integer_value(member);
    if (json_is_integer(member) && number >= low && number <= high)
        return number;
    char what[96];
    snprintf(what, sizeof what, "a whole number from %" PRId64 " to %" PRId64, low, high);
    expect(reader, key, what);
    return 0;
}

uint32_t reader_count(JsonReader *reader, const json_t *object, const char *key)
{
    return (uint32_t)reader_whole(reader, object, key, 0, UINT32_MAX);
}

bool reader_flag(JsonReader *reader, const json_t *object, const char *key)
{
    const json_t *member = member_of(reader, object, key);
    if (member && !json_is_boolean(member))
        expect(reader, key, "true or false");
    return json_is_true(member);
}

const json_t *reader_list(JsonReader *reader, const json_t *object, const char *key, size_t limit)
{
    const json_t *member = member_of(reader, object, key);
    if (!member || (json_is_array(member) && json_array_size(member) <= limit))
        return member;
    char what[64];
    snprintf(what, sizeof what, "an array of at most %zu items", limit);
    expect(reader, key, what);
    return NULL;
}
