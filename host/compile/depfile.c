// gcc and clang write "$$" for '$' and "\#" for '#'. Before a blank, 2N + 1 backslashes stand for N
// and the blank itself; elsewhere a backslash is itself.
#include "compile/depfile.h"

#include "base/text.h"
#include "compile/flags.h"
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

static void add_input(Strings *inputs, const char *path)
{
    char here[PATH_MAX];
    if (path[0] == '/')
        strings_add(inputs, path);
    else if (getcwd(here, sizeof here))
        strings_format(inputs, "%s/%s", here, path);
}

static bool read_depfile(const char *depfile, Strings *paths, Diag *diag)
{
    // Not every compiler writes one.
    if (access(depfile, F_OK) != 0)
        return true;
    Text text = {0};
    bool done = file_read(depfile, MAX_DEPFILE, &text, diag);
    depfile_parse(text_string(&text), paths);
    text_free(&text);
    return done && (!paths->failed || diag_no_memory(diag));
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0;
}

// A header that was not found is listed as the source spells it. It could turn up on the include
// path, or beside any file that was read.
static void add_places_of_missing(const Strings *flags, const Strings *listed, Strings *inputs)
{
    Strings folders = {0};
    flags_include_folders(flags, &folders);
    for (uint32_t i = 0; i < inputs->list.count; i++) {
        const char *path = inputs->list.items[i];
        strings_add_bytes(&folders, path, (size_t)(path_name(path) - path - 1));
    }
    strings_sort(&folders);
    Strings places = {.failed = folders.failed};
    for (uint32_t i = 0; i < listed->list.count; i++) {
        const char *name = listed->list.items[i];
        if (name[0] == '/' || !is_missing(name))
            continue;
        for (uint32_t k = 0; k < folders.list.count; k++)
            strings_format(&places, "%s/%s", folders.list.items[k], name);
    }
    inputs->failed |= places.failed;
    for (uint32_t i = 0; i < places.list.count; i++)
        add_input(inputs, places.list.items[i]);
    strings_free(&places);
    strings_free(&folders);
}

static bool is_systems(const char *path)
{
    static const char *const folders[] = {"/usr/include/", "/usr/lib/", "/usr/bin/../lib/"};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (has_prefix(path, folders[i]))
            return true;
    return false;
}

bool depfile_read_inputs(const char *depfile, const Strings *flags, Strings *inputs, Diag *diag)
{
    Strings listed = {0};
    bool done = read_depfile(depfile, &listed, diag);
    bool some_missing = false;
    for (uint32_t i = 0; i < listed.list.count; i++) {
        const char *path = listed.list.items[i];
        if (path[0] != '/' && is_missing(path))
            some_missing = true;
        else if (!is_systems(path))
            add_input(inputs, path);
    }
    if (some_missing)
        add_places_of_missing(flags, &listed, inputs);
    strings_free(&listed);
    return done;
}
