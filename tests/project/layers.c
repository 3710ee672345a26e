// A folder of host/ includes only folders before it, and what stands outside includes only the SDK.
#include "base/array.h"
#include "base/text.h"
#include "support/search.h"

#include <unistd.h>

TestSuite(layers, .init = scratch_enter, .fini = scratch_leave);

#define SOURCES "\\.(c|h|cpp|hpp)$"

// clang-format off
static const char *const layers[] = {
    "base", "os", "json", "types", "plan", "ecs", "index", "state", "persist", "checkpoints",
    "guard", "schedule", "api",
    "manifest", "compile", "image", "plugins", "loader", "rewind",
    "console", "runtime", "replay", "control", "supervisor", "cli",
};
// clang-format on

// The place of the path's first folder among the layers, or -1.
static int layer_of(const char *path)
{
    size_t length = strcspn(path, "/");
    for (size_t i = 0; i < LENGTH(layers); i++) {
        if (path[length] == '/' && strlen(layers[i]) == length && !strncmp(layers[i], path, length))
            return (int)i;
    }
    return -1;
}

static const char *const *includes_of(const char *folder, const char *file)
{
    const char *text = read_file(formatted("%s/%s", folder, file), NULL);
    return search_all(text, "^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)");
}

static void check_host(const char *root, Text *faults)
{
    const char *host = formatted("%s/host", root);
    for (const char *const *file = search_files(host, SOURCES); *file; file++) {
        if (layer_of(*file) < 0) {
            text_format(faults, "host/%s is in no layer\n", *file);
            continue;
        }
        for (const char *const *include = includes_of(host, *file); *include; include++) {
            if (layer_of(*include) > layer_of(*file) || search_has(*include, "^[./]|/\\.\\./"))
                text_format(faults, "host/%s includes %s\n", *file, *include);
        }
    }
}

static void check_outsiders(const char *root, const char *name, Text *faults)
{
    const char *folder = formatted("%s/%s", root, name);
    for (const char *const *file = search_files(folder, SOURCES); *file; file++) {
        for (const char *const *include = includes_of(folder, *file); *include; include++) {
            bool is_internal = access(formatted("%s/host/%s", root, *include), F_OK) == 0;
            if (is_internal || search_has(*include, "^/|(^|/)(host|tests)/|^rehull/detail/"))
                text_format(faults, "%s/%s includes %s\n", name, *file, *include);
        }
    }
}

static const char *faults_of(const char *root)
{
    Text faults = {0};
    check_host(root, &faults);
    check_outsiders(root, "sample_plugins", &faults);
    check_outsiders(root, "sdk", &faults);
    const char *all = formatted("%s", text_string(&faults));
    text_free(&faults);
    return all;
}

Test(layers, includes_run_one_way)
{
    cr_assert(search_count(search_files(SOURCE_DIR "/host", SOURCES)) > LENGTH(layers));
    const char *faults = faults_of(SOURCE_DIR);
    cr_assert(!*faults, "%s", faults);
}

Test(layers, each_wrong_include_is_found)
{
    write_file("host/base/map.h", "#include <stdio.h>\n#include \"ecs/table.h\"\n");
    write_file("host/ecs/table.h", "#include \"base/map.h\"\n  #  include <cli/cli.h>\n");
    write_file("host/os/files.c", "#include \"os/files.h\"\n#include \"../ecs/table.h\"\n");
    write_file("host/util/misc.c", "");
    write_file("sample_plugins/a/a.c", "#include <rehull/plugin.h>\n#include \"base/map.h\"\n");
    write_file("sample_plugins/b/b.c", "#include \"a/a.h\"\n#include <rehull/detail/each.h>\n");
    write_file("sdk/examples/c.cpp", "#include <rehull/host.h>\n#include \"../../host/x.h\"\n");
    cr_assert_str_eq(faults_of("."),
                     "host/base/map.h includes ecs/table.h\n"
                     "host/ecs/table.h includes cli/cli.h\n"
                     "host/os/files.c includes ../ecs/table.h\n"
                     "host/util/misc.c is in no layer\n"
                     "sample_plugins/a/a.c includes base/map.h\n"
                     "sample_plugins/b/b.c includes rehull/detail/each.h\n"
                     "sdk/examples/c.cpp includes ../../host/x.h\n");
}
