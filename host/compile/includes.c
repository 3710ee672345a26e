#include "compile/includes.h"

#include "base/text.h"
#include "os/files.h"
#include "os/stamp.h"

#include <unistd.h>

// The rest of the path, or NULL if it does not start with the folder.
static const char *name_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    if (strncmp(path, folder, length) != 0 || path[length] != '/')
        return NULL;
    return path + length + strspn(path + length, "/");
}

bool include_is_inside(const char *path, const char *folder)
{
    return name_within(path, folder) != NULL;
}

bool include_is_systems(const char *path)
{
    static const char *const folders[] = {
        "/usr/include",
        "/usr/local/include",
        "/usr/lib",
        "/usr/bin/../lib",
        "/usr/aarch64-linux-gnu", // Of Debian's cross compilers.
        "/usr/x86_64-linux-gnu",
    };
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (include_is_inside(path, folders[i]))
            return true;
    return false;
}

void include_names(const char *header, const Strings *folders, Strings *names)
{
    for (uint32_t i = 0; i < folders->list.count; i++) {
        const char *name = name_within(header, folders->list.items[i]);
        if (name)
            strings_add(names, name);
    }
}

bool include_scan(const char *text, Strings *names)
{
    for (const char *at = text; (at = strstr(at, "__has_include"));) {
        at += strlen("__has_include");
        at += has_prefix(at, "_next") ? strlen("_next") : 0;
        at += strspn(at, " \t");
        if (*at != '(')
            continue;
        at += 1 + strspn(at + 1, " \t");
        if (*at != '"' && *at != '<')
            return false;
        strings_add_bytes(names, at + 1, strcspn(at + 1, "\">\n"));
    }
    // These have the assembler read a file, or the preprocessor search for one that may be absent.
    return !strstr(text, "incbin") && !strstr(text, ".include ") && !strstr(text, "__has_embed");
}

static bool hides_system_header(const char *header, const char *name, const Strings *system_folders)
{
    for (uint32_t i = 0; i < system_folders->list.count; i++) {
        char path[PATH_MAX];
        if (path_format(path, "%s/%s", system_folders->list.items[i], name) &&
            S_ISREG(stamp_take(path).mode))
            return !same_file(path, header);
    }
    return false;
}

// If this fails, the compiler says that the header is missing.
static void make_forwarder(const char *forwarders, const char *name, const char *header)
{
    char path[PATH_MAX];
    char text[PATH_MAX];
    if (!path_format(path, "%s/%s", forwarders, name) ||
        !path_format(text, "#include \"%s\"\n", header))
        return;
    for (char *slash = path + strlen(forwarders); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    file_create(path, S_IRUSR, text, strlen(text));
}

bool include_make_forwarders(const Strings *headers,
                             const Strings *source_folders,
                             const Strings *system_folders,
                             const char *forwarders)
{
    // The first pass looks for a header that hides one, and the second makes the forwarders.
    bool some_hide = false;
    for (int pass = 0; pass <= some_hide; pass++) {
        for (uint32_t f = 0; f < source_folders->list.count; f++) {
            for (uint32_t h = 0; h < headers->list.count; h++) {
                const char *header = headers->list.items[h];
                const char *name = name_within(header, source_folders->list.items[f]);
                if (!name || strstr(name, "../"))
                    continue;
                if (hides_system_header(header, name, system_folders))
                    some_hide = true;
                else if (pass)
                    make_forwarder(forwarders, name, header);
            }
        }
    }
    return some_hide;
}
