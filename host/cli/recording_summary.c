#include "cli/recording_summary.h"

#include "console/grid.h"
#include "console/render.h"
#include "ecs/world_hash.h"
#include "persist/recording.h"
#include "rewind/saved_plugins.h"
#include "json/build.h"
#include "json/write.h"

#include <inttypes.h>

static bool list_builds(json_t **list, Bytes section, bool loaded_later, Diag *diag)
{
    SavedPlugins saved;
    bool done = saved_plugins_read(&saved, section, diag);
    for (uint32_t i = 0; done && i < saved.builds.count; i++) {
        const SavedBuild *build = &saved.builds.items[i];
        json_t *json = json_object();
        json_put(&json, "plugin", json_printable(build->plugin));
        json_put(&json, "build", json_sprintf("%06" PRIx64, build->id >> 40));
        json_put(&json, "origin", json_printable(build->origin));
        json_put(&json, "bytes", json_integer((json_int_t)build->file.size));
        json_put(&json, "loaded_later", json_boolean(loaded_later));
        json_push(list, json);
    }
    saved_plugins_free(&saved);
    return done;
}

static json_t *count_inputs(Bytes inputs)
{
    static const char *const names[LOGGED_KINDS] = {
        [LOGGED_HASH] = "hashes",
        [LOGGED_COMMAND] = "commands",
        [LOGGED_LOAD] = "loads",
        [LOGGED_DATA] = "data",
        [LOGGED_PHASE] = "phases",
        [LOGGED_TASK] = "tasks",
        [LOGGED_EVENT] = "events",
    };
    json_int_t counts[LOGGED_KINDS] = {0};
    ByteReader in = byte_reader(inputs.data, inputs.size);
    for (LoggedInput input; logged_input_take(&in, &input);)
        counts[input.kind] += input.payload.size != 0;
    json_t *json = json_object();
    for (int kind = LOGGED_HASH; kind < LOGGED_KINDS; kind++)
        json_put(&json, names[kind], json_integer(counts[kind]));
    return json;
}

static json_t *summarise(const Recording *recording, const Ecs *ecs, Diag *diag)
{
    const RecordingParts *parts = &recording->parts;
    json_t *builds = json_array();
    if (!list_builds(&builds, parts->plugins, false, diag) ||
        !list_builds(&builds, parts->loads, true, diag)) {
        diag_prefix(diag, "%s: the recording is damaged: ", recording->path);
        json_decref(builds);
        return NULL;
    }
    json_int_t entities = 0;
    for (uint32_t i = 0; i < ecs->active.count; i++)
        entities += ecs->active.items[i]->count;
    json_t *json = json_pack("{sssi}", "kind", "recording", "recording_format", RECORDING_FORMAT);
    json_put(&json, "bytes", json_integer((json_int_t)recording->file.length));
    json_put(&json, "from", json_integer((json_int_t)parts->from));
    json_put(&json, "to", json_integer((json_int_t)parts->to));
    json_put(&json, "dt", json_real(parts->settings.dt));
    json_put(&json, "entities", json_integer(entities));
    json_put(&json, "hash", json_sprintf("%016" PRIx64, world_hash(ecs)));
    json_put(&json, "builds", builds);
    json_put(&json, "inputs", count_inputs(parts->inputs));
    return diag_allocated(diag, json);
}

json_t *recording_summarise(const char *path, Diag *diag)
{
    Recording recording;
    State *state = recording_read(&recording, path, diag)
                       ? recording_open_state(&recording, false, diag)
                       : NULL;
    json_t *json = state ? summarise(&recording, &state->ecs, diag) : NULL;
    state_destroy(state);
    recording_free(&recording);
    return json;
}

void recording_describe(const json_t *summary, Text *text)
{
    render_pattern("a recording of ticks {from} to {to}, format {recording_format}, {bytes} bytes\n"
                   "at the start: {entities} entities, hash {hash}\n",
                   summary,
                   text);
    render_pattern("inputs: {commands} commands, {events} events, {tasks} tasks, {loads} loads, "
                   "{data} data files; {hashes} hashes\n\n",
                   json_object_get(summary, "inputs"),
                   text);
    grid_add(json_object_get(summary, "builds"),
             text,
             "plugin",
             "build",
             "bytes",
             "loaded_later",
             "origin");
    text_add(text,
             "\nit contains the code of these builds, so replay it only if you would run them\n");
}
