#include "base/log.h"

#include "base/text.h"

#include <string.h>

static void add_indented(Text *message, char *lines)
{
    for (char *line; (line = strsep(&lines, "\n"));) {
        if (!*line)
            continue;
        if (message->length)
            text_add(message, *line == ' ' ? "\n" : "\n  ");
        text_add_printable(message, line);
    }
}

void log_write(const Log *log, rh_log_level level, const char *format, ...)
{
    if (!log->write)
        return;
    Text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&raw, format, arguments);
    va_end(arguments);

    Text message = {0};
    add_indented(&message, raw.bytes);
    bool lost = raw.failed || message.failed;
    log->write(log->user, level, lost ? "out of memory for a message" : text_string(&message));
    text_free(&raw);
    text_free(&message);
}
