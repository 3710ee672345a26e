// A recording has the frame of a save, and the sections of one after four of its own.
#include "persist/recording.h"

#include "os/files.h"
#include "persist/restore.h"

#include <errno.h>
#include <math.h>
#include <rehull/host.h>

const ContainerFormat recording_container = {"\x89RHPLAY\n", RECORDING_FORMAT, "recording"};

enum {
    INFO,
    PLUGINS,
    LOADS,
    INPUTS,
    OWN_SECTIONS,
};

static const char *const tags[OWN_SECTIONS] = {"INFO", "PLUG", "LOAD", "INPT"};

size_t logged_input_begin(Text *log, LoggedKind kind, uint64_t tick)
{
    put_u32(log, kind);
    put_u64(log, tick);
    put_u64(log, 0);
    return log->length;
}

void logged_input_end(Text *log, size_t place)
{
    uint64_t size = log->length - place;
    if (!log->failed)
        memcpy(log->bytes + place - sizeof size, &size, sizeof size);
}

bool logged_input_take(ByteReader *log, LoggedInput *input)
{
    ByteReader in = *log;
    input->kind = (LoggedKind)take_u32(&in);
    input->tick = take_u64(&in);
    input->payload = take_block(&in);
    if (in.overrun || !input->kind || input->kind >= LOGGED_KINDS)
        return false;
    *log = in;
    return true;
}

bool recording_write(int descriptor, const RecordingParts *parts, Snapshot *save, uint64_t *size)
{
    Bytes info[] = {
        {&parts->from, sizeof parts->from},
        {&parts->to, sizeof parts->to},
        {&parts->settings, sizeof parts->settings},
    };
    Section sections[OWN_SECTIONS + MAX_SECTIONS] = {
        {tags[INFO], info, LENGTH(info)},
        {tags[PLUGINS], &parts->plugins, 1},
        {tags[LOADS], &parts->loads, 1},
        {tags[INPUTS], &parts->inputs, 1},
    };
    uint32_t count = snapshot_file_sections(save, sections + OWN_SECTIONS);
    errno = ENOMEM;
    return count &&
           container_write(&recording_container, descriptor, sections, OWN_SECTIONS + count, size);
}

bool file_is_recording(const char *path)
{
    return container_file_is(&recording_container, path);
}

// Leaves the reader at the save's first section.
static bool
read_own_sections(ContainerReader *reader, const Text *file, Bytes *sections, Diag *diag)
{
    if (!container_open_as(reader, &recording_container, file->bytes, file->length, diag))
        return false;
    for (size_t i = 0; i < OWN_SECTIONS; i++) {
        bool found;
        if (!container_enter(reader, tags[i], true, &found))
            return false;
        sections[i] = (Bytes){file->bytes + reader->offset, reader->left};
        if (!container_leave(reader))
            return false;
    }
    return true;
}

static bool refuse(Diag *diag, const char *cause)
{
    return diag_fail(diag, RH_ERROR_BAD_SAVE, "the recording is damaged: %s", cause);
}

static bool check_inputs(const RecordingParts *parts, Diag *diag)
{
    ByteReader log = byte_reader(parts->inputs.data, parts->inputs.size);
    uint64_t tick = parts->from;
    bool is_between_ticks = true;
    for (LoggedInput input; logged_input_take(&log, &input); tick = input.tick) {
        bool starts_tick = input.kind >= LOGGED_TASK;
        if (input.tick < tick || input.tick > parts->to ||
            (starts_tick && is_between_ticks && input.tick == tick))
            return refuse(diag, "its inputs are out of order");
        is_between_ticks = !starts_tick;
    }
    return !log.left || refuse(diag, "an input is cut short, or of an unknown kind");
}

static bool read_parts(RecordingParts *parts, const Bytes *sections, Diag *diag)
{
    ByteReader info = byte_reader(sections[INFO].data, sections[INFO].size);
    parts->from = take_u64(&info);
    parts->to = take_u64(&info);
    take_into(&info, &parts->settings, sizeof parts->settings);
    parts->plugins = sections[PLUGINS];
    parts->loads = sections[LOADS];
    parts->inputs = sections[INPUTS];
    const RecordedSettings *settings = &parts->settings;
    if (info.overrun || parts->to < parts->from || !isfinite(settings->dt) || settings->dt <= 0 ||
        settings->policy > RH_LAYOUT_REFUSE)
        return refuse(diag, "its ticks or its settings are impossible");
    return check_inputs(parts, diag);
}

bool recording_read(Recording *recording, const char *path, Diag *diag)
{
    *recording = (Recording){.path = path};
    if (!container_check_header(&recording_container, path, diag) ||
        !file_read(path, SIZE_MAX / 2, &recording->file, diag))
        return false;
    ContainerReader reader;
    Bytes sections[OWN_SECTIONS];
    bool done = read_own_sections(&reader, &recording->file, sections, diag) &&
                read_parts(&recording->parts, sections, diag);
    container_close(&reader);
    if (!done)
        diag_prefix(diag, "%s: ", path);
    return done;
}

void recording_free(Recording *recording)
{
    text_free(&recording->file);
}

State *recording_open_state(const Recording *recording, bool checked, Diag *diag)
{
    State *state = diag_allocated(diag, state_create(checked));
    if (!state)
        return NULL;
    ContainerReader reader;
    Bytes sections[OWN_SECTIONS];
    bool done =
        read_own_sections(&reader, &recording->file, sections, diag) &&
        restore_container(state, &reader, diag) &&
        (state->tick == recording->parts.from || refuse(diag, "its save is of another tick"));
    container_close(&reader);
    if (done)
        return state;
    diag_prefix(diag, "%s: ", recording->path);
    state_destroy(state);
    return NULL;
}
