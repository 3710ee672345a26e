// An input is a recording, which is read and then replayed for a while.
#include "fuzz/fuzz.h"
#include "os/files.h"
#include "replay/replay.h"

#include <unistd.h>
#include <xxhash.h>

enum {
    MOST_STEPS = 40
};

static uint64_t zoo_build(void)
{
    static uint64_t id;
    if (!id) {
        Seeds file = {0};
        seeds_add_file(&file, ZOO_PACKED);
        id = XXH3_64bits(file.items[0].bytes, file.items[0].length);
        seeds_free(&file);
    }
    return id;
}

// A recording holds code. Any other than the zoo's would be the fuzzer's, and crash by right.
static bool has_only_the_zoo(Bytes section)
{
    SavedPlugins saved;
    Diag ignored;
    saved_plugins_read(&saved, section, &ignored);
    bool only = true;
    for (uint32_t i = 0; i < saved.builds.count; i++) {
        const SavedBuild *build = &saved.builds.items[i];
        only &= build->id == zoo_build() ||
                build->id != XXH3_64bits(build->file.data, build->file.size);
    }
    saved_plugins_free(&saved);
    return only;
}

static bool stays_in_the_worlds(Bytes inputs)
{
    ByteReader log = byte_reader(inputs.data, inputs.size);
    for (LoggedInput input; logged_input_take(&log, &input);) {
        ByteReader in = byte_reader(input.payload.data, input.payload.size);
        take_string(&in);
        if (input.kind == LOGGED_COMMAND &&
            reach_of((const char *)in.next, in.left) != REACH_WORLDS)
            return false;
    }
    return true;
}

static bool play(const Recording *recording, Diag *diag)
{
    Replay *replay = replay_open(recording, (ReplayOptions){.host.log = require_printable}, diag);
    if (!replay)
        return false;
    Playback *playback = &replay->playback;
    Step step = STEP_INPUT;
    for (int i = 0; i < MOST_STEPS && step < STEP_END; i++)
        step = playback->step(playback, diag);
    require_worlds_survive(playback_schedule(playback)->state);
    playback_close(playback);
    return step != STEP_FAILED;
}

static bool parse_recording(char *bytes, size_t size, Diag *diag)
{
    container_reseal(bytes, size);
    char path[PATH_MAX];
    int file = memory_file(bytes, size, path);
    Recording recording;
    const RecordingParts *parts = &recording.parts;
    bool done = recording_read(&recording, path, diag) &&
                ((has_only_the_zoo(parts->plugins) && has_only_the_zoo(parts->loads) &&
                  stays_in_the_worlds(parts->inputs)) ||
                 diag_fail(diag, RH_ERROR_REFUSED, "it is not safe to run")) &&
                play(&recording, diag);
    recording_free(&recording);
    close(file);
    return done;
}

static bool run_recording(const char *bytes, size_t size)
{
    return parse_mending_hashes(parse_recording, bytes, size);
}

static void add_recording(Seeds *seeds, rh_host *host)
{
    char *folder = folder_make();
    Text line = {0};
    char *path = path_join(folder, "seed");
    text_add(&line, "record ");
    word_quote(path, &line);
    require_command(host, text_string(&line));
    seeds_add_file(seeds, path);
    require(rh_host_destroy(host));
    text_free(&line);
    free(path);
    folder_remove(folder);
    free(folder);
}

static void load_zoo(rh_host *host)
{
    require_with(rh_host_load(host, (const char *[]){ZOO_PACKED}, 1),
                 rh_host_last_error_text(host));
}

static void add_recordings(Seeds *seeds)
{
    rh_host *host = recording_host();
    load_zoo(host);
    // A scene leaves a gap in the log, so this recording starts with the zoo running.
    require_command(host, "scene \"" SEEDS "empty.json\"");
    require_command(host, "checkpoint");
    make_busy(host);
    require_command(host, "checkpoint");
    add_recording(seeds, host);

    host = recording_host();
    require_command(host, "checkpoint");
    load_zoo(host);
    make_busy(host);
    require_command(host, "unload zoo");
    add_recording(seeds, host);
}

const Target recording_target = {"recording", run_recording, add_recordings};
