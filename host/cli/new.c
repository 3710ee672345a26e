// `rehull new`: makes a plugin's folder from sdk/template, whole or not at all.
#include "cli/cli.h"

#include "control/embedded.h"
#include "os/files.h"
#include "plan/keys.h"
#include "json/write.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

extern const EmbeddedFile plugin_template[];

// A template called "plugin.c" becomes "NAME.c".
#define STEM "plugin"

typedef struct NewPlugin {
    const char *folder;
    const char *name;
    const char *sdk;
} NewPlugin;

static const char *after_prefix(const char *text, const char *prefix)
{
    return has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

// A name has a limit, so the result fits.
static void name_file(char file[NAME_MAX], const EmbeddedFile *source, const NewPlugin *plugin)
{
    const char *ending = after_prefix(source->name, STEM);
    snprintf(file, NAME_MAX, "%s%s", ending ? plugin->name : "", ending ? ending : source->name);
}

static void fill(Text *contents, const char *at, const NewPlugin *plugin)
{
    while (*at) {
        const char *rest;
        if ((rest = after_prefix(at, "@NAME@"))) {
            text_add(contents, plugin->name);
        } else if ((rest = after_prefix(at, "@SDK@"))) {
            text_add(contents, plugin->sdk);
        } else {
            text_add_bytes(contents, at, 1);
            rest = at + 1;
        }
        at = rest;
    }
}

static bool create_files(const NewPlugin *plugin, Diag *diag)
{
    bool created = true;
    for (const EmbeddedFile *source = plugin_template; created && source->name; source++) {
        char name[NAME_MAX];
        name_file(name, source, plugin);
        char path[PATH_MAX];
        Text contents = {0};
        fill(&contents, source->bytes, plugin);
        if (contents.failed)
            created = diag_no_memory(diag);
        else if (!path_format(path, "%s/%s", plugin->folder, name) ||
                 !file_create(path, 0666, contents.bytes, contents.length))
            created = diag_errno(diag, "cannot write %s/%s", plugin->folder, name);
        text_free(&contents);
    }
    return created;
}

static bool create_plugin(const NewPlugin *plugin, Diag *diag)
{
    if (mkdir(plugin->folder, 0777) != 0) {
        if (errno == EEXIST)
            return diag_fail(diag, RH_ERROR_TAKEN, "%s already exists", plugin->folder);
        return diag_errno(diag, "cannot make %s", plugin->folder);
    }
    bool created = create_files(plugin, diag);
    if (!created)
        folder_remove(plugin->folder);
    return created;
}

static bool report(const CommandLine *command, const NewPlugin *plugin)
{
    if (command->json)
        return output_json(
            json_pack("{ss so}", "name", plugin->name, "folder", json_printable(plugin->folder)),
            0);
    output_text("Made %s. Run it, then edit %s.c and save:\n\n", plugin->folder, plugin->name);
    output_text("    rehull run %s\n", plugin->folder);
    output_text("    rehull test %s/%s.rh\n", plugin->folder, plugin->name);
    return true;
}

int verb_new(int count, char **words)
{
    CommandLine command = {
        .usage = "NAME",
        .description = "Makes a plugin's folder, with a source, a test script, a CMakeLists.txt\n"
                       "and a compile_flags.txt that shows editors where the SDK is.\n"
                       "NAME may be a path, whose last part names the plugin.",
        .least = 1,
        .most = 1,
    };
    if (!command_parse(&command, count, words))
        return command.status;

    char *folder = command.arguments[0];
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/'; end--)
        folder[end - 1] = '\0';
    NewPlugin plugin = {.folder = folder, .name = path_name(folder)};
    Diag diag;
    if (!plugin_name_check(plugin.name, &diag))
        return command_fail(&command, STATUS_USAGE, &diag);

    char *sdk = paths_find_sdk(&diag);
    plugin.sdk = sdk;
    bool created = sdk && create_plugin(&plugin, &diag);
    free(sdk);
    if (!created)
        return command_fail(&command, STATUS_FAILED, &diag);
    return report(&command, &plugin) ? STATUS_OK : STATUS_FAILED;
}
