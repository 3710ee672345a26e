// gcc and clang write "$$" for '$' and "\#" for '#'. Before a blank, 2N + 1 backslashes stand for N
// and the blank itself; elsewhere a backslash is itself.
#include "compile/depfile.h"

#include "base/text.h"
#include "os/files.h"

#include <limits.h>
#include <unistd.h>

enum {
    MAX_DEPFILE = 16 << 20 // Bytes.
};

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

void depfile_parse(const char *text, Strings *paths)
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
            strings_add(paths, path.bytes);
        text_clear(&path);
    }
    text_free(&path);
}

void depfile_add_absolute(Strings *paths, const char *path)
{
    char here[PATH_MAX];
    if (path[0] == '/')
        strings_add(paths, path);
    else if (getcwd(here, sizeof here))
        strings_format(paths, "%s/%s", here, path);
    else
        paths->failed = true;
}

bool depfile_read(const char *depfile, Strings *read, Strings *missing, Diag *diag)
{
    // Not every compiler writes one.
    if (access(depfile, F_OK) != 0)
        return true;
    Text text = {0};
    Strings listed = {0};
    bool done = file_read(depfile, MAX_DEPFILE, &text, diag);
    depfile_parse(text_string(&text), &listed);
    for (uint32_t i = 0; i < listed.list.count; i++) {
        const char *path = listed.list.items[i];
        if (path[0] != '/' && access(path, F_OK) != 0)
            strings_add(missing, path);
        else
            depfile_add_absolute(read, path);
    }
    done = done && ((!listed.failed && !read->failed && !missing->failed) || diag_no_memory(diag));
    strings_free(&listed);
    text_free(&text);
    return done;
}
