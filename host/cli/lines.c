#include "cli/lines.h"

#include "console/words.h"

#include <string.h>

static bool check_encoding(const Lines *lines, Diag *diag)
{
    const char *bytes = text_string(&lines->text);
    if (lines->number == 1 && has_utf16_mark(bytes, lines->text.length))
        return diag_fail(diag, RH_ERROR_BAD_VALUE, "this is UTF-16; save it as UTF-8");
    if (strlen(bytes) < lines->text.length)
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "a NUL byte: this is UTF-16 or not text; save it as UTF-8");
    return true;
}

static bool read_line(Lines *lines, Diag *diag)
{
    text_clear(&lines->text);
    lines->number++;
    int byte = getc(lines->stream);
    if (byte == '\n' && lines->after_return)
        byte = getc(lines->stream);
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(lines->stream)) {
        if (lines->text.length == MAX_CONSOLE_LINE)
            return diag_fail(diag,
                             RH_ERROR_LIMIT,
                             "the line passes the limit of %d bytes",
                             MAX_CONSOLE_LINE);
        text_add_bytes(&lines->text, &(char){(char)byte}, 1);
        if (lines->text.failed)
            return diag_no_memory(diag);
    }
    lines->after_return = byte == '\r';
    if (ferror(lines->stream))
        return diag_errno(diag, "cannot read");
    return check_encoding(lines, diag);
}

bool lines_next(Lines *lines, Diag *diag)
{
    diag->code = RH_OK;
    while (!feof(lines->stream) && read_line(lines, diag))
        if (!line_is_blank(text_string(&lines->text), lines->text.length))
            return true;
    return false;
}
