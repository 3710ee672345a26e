#include "abi/levels.h"

#include "base/array.h"

// clang-format off
const Level levels[LEVEL_COUNT] = {{
    .folder = LEVEL1,
    .headers = LEVEL1 "/include",
    .builds = {
        {"bank.c", "bank.so", "-DFIRST"},
        {"calls.c", "calls.so", "-DFIRST"},
        {"callbacks.c", "callbacks.so", "-DFIRST"},
        {"layouts.c", "layouts.so", "-DFIRST"},
        {"layouts.c", "layouts_second.so", "-DSECOND"},
    },
    .files = {"plugins.rh", "settings.json"},
    .breaks = {
        {"abi/api.h", {{"bool (*alive)", "void (*inserted)(void); bool (*alive)"}}, "rh_api.alive"},
        {"abi/api.h", {{"(*has)", "(*_)"}, {"(*add)", "(*has)"}, {"(*_)", "(*add)"}}, "rh_api.has"},
        {"abi/api.h", {{"rh_entity (*spawn)", "uint32_t (*spawn)"}}, "rh_api.spawn"},
        {"abi/types.h", {{"RH_LOAD_RELOAD = 2", "RH_LOAD_RELOAD = 9"}}, "RH_LOAD_RELOAD"},
        {"abi/types.h", {{"float dt;", "uint32_t dt;"}}, "rh_batch.dt"},
        {"abi/types.h", {{"\"holder\"", "\"limbo\""}}, "RH_HOLDER_WORLD"},
        {"abi/manifest.h", {{"RH_TERM_NONE = 3", "RH_TERM_NONE = 4"}}, "RH_TERM_NONE"},
    },
    .subtle_breaks = {
        {"abi/api.h", {{"const void *(*get)", "void *(*get)"}}, "rh_api.get"},
        {"abi/types.h", {{"} rh_ref;", "uint64_t more; } rh_ref;"}}, "rh_ref"},
        {"abi/types.h", {{"} rh_batch;", "uint32_t half; } rh_batch;"}}, "padded"},
        {"host.h", {{"rh_host_tick(rh_host *host", "rh_host_tick(rh_host *host, int n"}}, "rh_host_tick"},
    },
}, {
    .folder = LEVEL2,
    .headers = LEVEL2 "/include",
    .builds = {
        {"lists.c", "lists.so", "-DFIRST"},
        {"realm.c", "realm.so", "-DFIRST"},
        {"mod.c", "mod.so", "-DFIRST"},
        {"native.c", "native.so", "-DFIRST"},
        {"faulty.c", "faulty.so", "-DFIRST"},
        {"renames.c", "renames.so", "-DFIRST"},
        {"renames.c", "renames_second.so", "-DSECOND"},
    },
    .files = {"plugins.rh", "prefabs.json", "laws.json"},
    .breaks = {
        {"abi/api.h", {{"(*within)", "(*_)"}, {"(*nearest)", "(*within)"}, {"(*_)", "(*nearest)"}}, "rh_api.within"},
        {"abi/types.h", {{"RH_UNLOAD_REWIND = 3", "RH_UNLOAD_REWIND = 5"}}, "RH_UNLOAD_REWIND"},
        {"abi/manifest.h", {{"WITH_TARGET = 1", "WITH_TARGET = 2"}}, "RH_DESTROY_WITH_TARGET"},
    },
    .subtle_breaks = {
        {"abi/api.h", {{"} rh_ready;", "uint64_t more; } rh_ready;"}}, "rh_ready"},
        {"abi/api.h", {{"uint64_t (*random)", "int64_t (*random)"}}, "rh_api.random"},
        {"abi/manifest.h", {{"uint32_t sizes[3];", "int32_t sizes[3];"}}, "rh_index.sizes"},
        {"host.h", {{"uint64_t checkpoint_memory", "double checkpoint_memory"}}, "checkpoint_memory"},
    },
}};
// clang-format on

void level_build(const Level *level, const char *headers, const char *flag)
{
    for (size_t i = 0; level->builds[i][0]; i++) {
        const char *const *build = level->builds[i];
        const char *source = formatted("%s/%s", level->folder, build[0]);
        must_run("cc", "-shared", "-fPIC", flag, build[2], "-I", headers, source, "-o", build[1]);
    }
    for (const char *const *file = level->files; *file; file++)
        write_file(*file, read_file(formatted("%s/%s", level->folder, *file), NULL));
}

void level_build_program(const Level *level)
{
    must_run("cc",
             *SANITIZERS ? "-fsanitize=" SANITIZERS : "-g",
             formatted("-I%s", level->headers),
             formatted("%s/embed.c", level->folder),
             "-L" BINARY_DIR "/lib",
             "-Wl,-rpath," BINARY_DIR "/lib",
             "-lrehull",
             "-o",
             "embed");
}

const char *edited_copy(const char *headers, const Edit *edit)
{
    must_run("rm", "-rf", "include");
    must_run("cp", "-r", "--no-preserve=mode", headers, "include");
    const char *path = formatted("include/rehull/%s", edit->header);
    for (size_t i = 0; i < LENGTH(edit->steps) && edit->steps[i][0]; i++)
        replace_in_file(path, edit->steps[i][0], edit->steps[i][1]);
    return "include";
}
