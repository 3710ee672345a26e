#include "json/source.h"

#include "os/files.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 4096
};

bool json_source_open(JsonSource *source, const char *path, Diag *diag)
{
    *source = (JsonSource){.origin = path};
    source->descriptor = file_open_regular(path, &source->length, diag);
    return source->descriptor >= 0;
}

size_t json_source_read(const JsonSource *source, size_t offset, char *buffer, size_t size)
{
    if (offset >= source->length)
        return 0;
    size = MIN(size, source->length - offset);
    if (source->bytes) {
        memcpy(buffer, source->bytes + offset, size);
        return size;
    }
    ssize_t count = pread(source->descriptor, buffer, size, (off_t)offset);
    return count < 0 ? 0 : (size_t)count;
}

size_t json_source_start(const JsonSource *source)
{
    char first[3];
    return utf8_mark_length(first, json_source_read(source, 0, first, sizeof first));
}

size_t json_source_skip(const JsonSource *source, size_t offset, const char *skipped)
{
    for (;;) {
        char window[WINDOW_SIZE + 1];
        window[json_source_read(source, offset, window, WINDOW_SIZE)] = '\0';
        size_t count = strspn(window, skipped);
        offset += count;
        if (count < WINDOW_SIZE)
            return offset;
    }
}

typedef struct Place {
    size_t line;
    size_t column;
    char previous;
} Place;

// A line ends in LF, CRLF or CR.
static void advance(Place *place, char byte)
{
    if (byte == '\r' || (byte == '\n' && place->previous != '\r'))
        *place = (Place){.line = place->line + 1, .column = 1};
    else if (byte != '\n' && (byte & 0xc0) != 0x80)
        place->column++;
    place->previous = byte;
}

bool json_source_blame(const JsonSource *source, size_t offset, Diag *diag)
{
    Place place = {.line = 1, .column = 1};
    for (size_t at = json_source_start(source); at < offset; at += WINDOW_SIZE) {
        char window[WINDOW_SIZE];
        size_t count = json_source_read(source, at, window, MIN(sizeof window, offset - at));
        for (size_t i = 0; i < count; i++)
            advance(&place, window[i]);
    }
    if (source->origin)
        diag_prefix(diag, "%s:%zu:%zu: ", source->origin, place.line, place.column);
    else if (place.line > 1)
        diag_prefix(diag, "line %zu, column %zu: ", place.line, place.column);
    else
        diag_prefix(diag, "column %zu: ", place.column);
    return false;
}
