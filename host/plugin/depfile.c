// gcc and clang write "$$" for '$' and "\#" for '#'. Before a blank, 2N + 1 backslashes stand for N
// and the blank itself; elsewhere a backslash is itself.
#include "plugin/depfile.h"

#include "base/text.h"

static const char *read_backslashes(const char *at, Text *path)
{
    size_t count = strspn(at, "\\");
    char next = at[count];
    bool is_blank = next == ' ' || next == '\t';
    bool escapes = next == '#' || (is_blank && count % 2);
    size_t kept = is_blank ? count / 2 : count - (next == '#' || next == '\n');
    text_add_bytes(path, at, kept);
    text_add_bytes(path, &next, escapes);
    return at + count + (escapes || next == '\n');
}

void depfile_parse(const char *text, Words *paths)
{
    const char *at = strchr(text, ':');
    if (!at)
        return;
    Text path = {0};
    for (at++; *at && *at != '\n'; at += strspn(at, " \t")) {
        while (*at && !strchr(" \t\n", *at)) {
            if (*at == '\\') {
                at = read_backslashes(at, &path);
            } else {
                text_add_bytes(&path, at, 1);
                at += at[0] == '$' && at[1] == '$' ? 2 : 1;
            }
        }
        paths->failed |= path.failed;
        if (path.length)
            words_add(paths, path.bytes);
        text_clear(&path);
    }
    text_free(&path);
}
