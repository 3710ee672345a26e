#include "loader/rig.h"

#include "plugins/history_json.h"

#include "os/clock.h"

#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

Rig *rig_create_with(LoaderOptions options)
{
    Rig *rig = calloc(1, sizeof *rig);
    cr_assert(rig);
    rig->host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    rig->plugin_set = rig->host->console->plugin_set;
    options.include_folder = SOURCE_DIR "/sdk/include";
    rig->loader = loader_create(rig->plugin_set, &options, &rig->diag);
    cr_assert(rig->loader, "%s", rig->diag.message);
    return rig;
}

Rig *rig_create(void)
{
    return rig_create_with((LoaderOptions){.trial_program = REHULL_PROGRAM});
}

void rig_destroy(Rig *rig)
{
    loader_destroy(rig->loader);
    test_host_destroy(rig->host);
    free(rig);
}

bool rig_request(Rig *rig, unsigned how, const char *const *paths)
{
    uint32_t count = 0;
    while (paths[count])
        count++;
    LoadRequest *request = loader_request(rig->loader, paths, count, how, &rig->diag);
    return request && loader_finish(rig->loader, request, NULL, &rig->diag);
}

Rig *rig_watching_paths(const char *const *paths)
{
    Rig *rig = rig_create();
    cr_assert(rig_request(rig, LOAD_WATCH | LOAD_WHAT_CAN, paths), "%s", rig_log(rig));
    return rig;
}

const char *rig_log(const Rig *rig)
{
    return text_string(&rig->host->log);
}

static int count_in(const char *whole, const char *text)
{
    int count = 0;
    for (const char *at = whole; (at = strstr(at, text)); at++)
        count++;
    return count;
}

int rig_said(const Rig *rig, const char *text)
{
    // A compiler's own "error: " never starts a line.
    if (*text == '\n')
        return count_in(formatted("\n%s", rig_log(rig)), text);
    return count_in(rig_log(rig), text);
}

int rig_version(const Rig *rig, const char *name)
{
    const Plugin *plugin = plugin_set_find(rig->plugin_set, name);
    return plugin ? (int)strtol(plugin->image->build->plugin->version + strlen("1.0."), NULL, 10)
                  : 0;
}

json_t *rig_last_event(const Rig *rig)
{
    const History *history = &rig->plugin_set->history;
    cr_assert(history->count);
    static json_t *latest;
    json_decref(latest);
    return latest = history_event_to_json(history_next(history, history->count - 1));
}

bool rig_step(Rig *rig, int64_t deadline)
{
    struct pollfd bell = {.fd = loader_descriptor(rig->loader), .events = POLLIN};
    poll(&bell, 1, loader_deadline(rig->loader) > clock_now() ? 5 : 0);
    loader_poll(rig->loader);
    return clock_now() < deadline;
}

static bool has_jobs(void)
{
    glob_t names;
    cr_assert(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0);
    bool found = false;
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32] = "";
        FILE *file = fopen(names.gl_pathv[i], "re");
        found |= file && fgets(name, sizeof name, file) && strcmp(name, "rehull job\n") == 0;
        if (file)
            fclose(file);
    }
    globfree(&names);
    return found;
}

// A request for nothing makes the loader take a round and a step. A file needs three steps to load,
// and a few more if its job is repeated.
void rig_settle(Rig *rig)
{
    for (int quiet = 0; quiet < 6; quiet++) {
        cr_assert(rig_request(rig, 0, (const char *const[]){NULL}));
        if (has_jobs())
            quiet = 0;
        rig_await(rig, !has_jobs());
    }
}

const char *rig_source(const char *name, int version, const char *rest)
{
    return formatted("#include <rehull/plugin.h>\nRH_PLUGIN(\"%s\", \"1.0.%d\");\n%s\n",
                     name,
                     version,
                     rest);
}

static const char *fresh_name(void)
{
    static int count;
    return formatted(".made/%d", ++count);
}

const char *rig_compile(const char *name, int version, const char *rest)
{
    return compile_plugin(fresh_name(), rig_source(name, version, rest));
}

const char *rig_reversion(const char *file, int version)
{
    size_t size;
    char *bytes = (char *)read_file(file, &size);
    char *old = memmem(bytes, size, "1.0.1", sizeof "1.0.1");
    cr_assert(old);
    old[strlen("1.0.")] = (char)('0' + version);
    const char *copy = formatted("%s%s", fresh_name(), strrchr(file, '.'));
    write_bytes(copy, bytes, size);
    return copy;
}

void rig_place(const char *file, const char *path)
{
    size_t size;
    const char *bytes = read_file(file, &size);
    const char *partial = formatted("%s.partial", path);
    write_bytes(partial, bytes, size);
    cr_assert(rename(partial, path) == 0);
}

void rig_spy_on_compiler(void)
{
    write_file("compilations", "");
    write_file("spy",
               "#!/bin/sh\n"
               "cc \"$@\" || failed=yes\n"
               "case \"$*\" in *' -c '*)\n"
               "  echo $$ >> compilations\n"
               "  while [ -e stall ]; do sleep 0.01; done\n"
               "esac\n"
               "[ -z \"$failed\" ]\n");
    cr_assert(chmod("spy", 0755) == 0);
    setenv("CC", "./spy", true);
}

int rig_compilations(void)
{
    return count_in(read_file("compilations", NULL), "\n");
}
