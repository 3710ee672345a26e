#include "cli/output.h"

#include "base/text.h"
#include "os/files.h"
#include "json/write.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const escapes[] = {
    [STYLE_PLAIN] = "\x1b[0m",
    [STYLE_BOLD] = "\x1b[1m",
    [STYLE_DIM] = "\x1b[2m",
    [STYLE_GOOD] = "\x1b[32m",
    [STYLE_WARNING] = "\x1b[1;33m",
    [STYLE_ERROR] = "\x1b[1;31m",
};

static int errors = STDERR_FILENO;

const Log output_errors = {.write = output_log};

bool output_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if ((refusal && *refusal) || (terminal && strcmp(terminal, "dumb") == 0))
        return false;
    return isatty(fileno(stream));
}

static void add_styled(Text *text, FILE *stream, Style style, const char *string)
{
    bool is_styled = style != STYLE_PLAIN && output_has_colour(stream);
    text_add(text, is_styled ? escapes[style] : "");
    text_add_printable(text, string);
    text_add(text, is_styled ? escapes[STYLE_PLAIN] : "");
}

void output_send_errors_to(int descriptor)
{
    errors = descriptor;
}

// In one write, and after what went to standard output, since both may lead to one place. It never
// waits for a stream's lock, which a plugin's thread may hold.
static void print_error(const char *string)
{
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    file_write_all(errors, string, strlen(string));
}

static bool print_and_free(Text *text, FILE *stream)
{
    bool is_whole = !text->failed;
    if (!is_whole)
        print_error("error: out of memory\n");
    else if (stream == stderr)
        print_error(text_string(text));
    else
        fputs(text_string(text), stream);
    text_free(text);
    return is_whole;
}

void output_styled(FILE *stream, Style style, const char *format, ...)
{
    Text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&raw, format, arguments);
    va_end(arguments);
    Text shown = {.failed = raw.failed};
    add_styled(&shown, stream, style, text_string(&raw));
    text_free(&raw);
    print_and_free(&shown, stream);
}

static bool print_json(json_t *json, unsigned indent, FILE *stream)
{
    Text text = {0};
    json_text_write(json, indent, &text);
    json_decref(json);
    text_add(&text, "\n");
    return print_and_free(&text, stream);
}

bool output_json(json_t *json, unsigned indent)
{
    return print_json(json, indent, stdout);
}

void output_log(void *user, rh_log_level level, const char *message)
{
    (void)user;
    Text line = {0};
    if (level == RH_LOG_ERROR)
        add_styled(&line, stderr, STYLE_ERROR, "error: ");
    else if (level == RH_LOG_WARNING)
        add_styled(&line, stderr, STYLE_WARNING, "warning: ");
    text_format(&line, "%s\n", message);
    print_and_free(&line, stderr);
}

void output_log_json(void *user, rh_log_level level, const char *message)
{
    (void)user;
    const char *name = level == RH_LOG_ERROR     ? "error"
                       : level == RH_LOG_WARNING ? "warning"
                                                 : "info";
    print_json(json_pack("{s:s, s:s}", "level", name, "message", message), 0, stderr);
}
