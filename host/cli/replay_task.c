// `rehull replay-task FOLDER TASK...`: the other side of rewind/replay_job.h.
#include "cli/cli.h"

#include "os/files.h"
#include "persist/state_hash.h"
#include "replay/changes.h"
#include "replay/replay.h"
#include "rewind/replay_job.h"
#include "types/value_json.h"
#include "json/build.h"
#include "json/write.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MAX_BLAMED_CHANGES = 10000
};

typedef struct ReplayTask {
    const char *folder;
    char path[PATH_MAX];
    Recording recording;
    Replay *replay;
    int progress;
} ReplayTask;

static const char *file_of(ReplayTask *task, const char *name)
{
    path_format(task->path, "%s/%s", task->folder, name);
    return task->path;
}

static bool open_replay(ReplayTask *task, Tracer *tracer, Diag *diag)
{
    ReplayOptions options = {.host.log = output_log, .tracer = tracer};
    task->progress = open(file_of(task, REPLAY_PROGRESS), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return recording_read(&task->recording, file_of(task, REPLAY_RECORDING), diag) &&
           (task->replay = replay_open(&task->recording, options, diag));
}

static Step take_step(ReplayTask *task, Diag *diag)
{
    enum {
        TICKS_BETWEEN_REPORTS = 16
    };
    Playback *playback = &task->replay->playback;
    Step step = playback->step(playback, diag);
    uint64_t tick = playback_tick(playback);
    if (step == STEP_TICK && tick % TICKS_BETWEEN_REPORTS == 0)
        (void)!pwrite(task->progress, &tick, sizeof tick, 0);
    return step;
}

static bool run_to_end(ReplayTask *task, Diag *diag)
{
    Step step;
    do
        step = take_step(task, diag);
    while (step < STEP_END);
    return step == STEP_END;
}

// ---- save TICK ----

static bool fill_save(void *snapshot, int descriptor)
{
    uint64_t size;
    return snapshot_write(snapshot, descriptor, &size);
}

// The recording lacks the end of the tick that it starts at, so there the last moment is taken.
static bool is_at(const ReplayTask *task, uint64_t tick)
{
    return playback_tick(&task->replay->playback) == tick &&
           (tick > task->recording.parts.from || !replay_has_input_now(task->replay));
}

// It goes on past the tick, since only a later hash can show that the replay was true.
static bool save_tick(ReplayTask *task, uint64_t tick, Diag *diag)
{
    if (!open_replay(task, NULL, diag))
        return false;
    while (!is_at(task, tick)) {
        Step step = take_step(task, diag);
        if (step == STEP_END)
            diag_set(diag, RH_ERROR_NOT_FOUND, "the recording ends before tick %" PRIu64, tick);
        if (step >= STEP_END)
            return false;
    }
    Snapshot snapshot = {0};
    State *state = state_reopen(playback_schedule(&task->replay->playback)->state, diag);
    bool done = state && run_to_end(task, diag) &&
                (snapshot_take(&snapshot, state, NULL) || diag_no_memory(diag)) &&
                file_replace_by(file_of(task, REPLAY_RESULT), fill_save, &snapshot, diag);
    snapshot_free(&snapshot);
    state_destroy(state);
    return done;
}

// ---- blame WORLD ENTITY KEY ----

static json_t *describe_change(const ValueChange *change)
{
    json_t *json = json_object();
    json_put(&json, "tick", json_integer((json_int_t)change->tick));
    json_put(&json, "key", change->key ? json_string(change->key) : json_null());
    json_put(&json, "by", json_printable(change->by));
    json_put(&json, "before", change->before ? json_incref(change->before) : json_null());
    json_put(&json, "after", change->after ? json_incref(change->after) : json_null());
    json_put(&json, "entity", handle_to_json(change->entity));
    if (change->lifetime != LIFE_GOES_ON)
        json_put(&json,
                 "event",
                 json_string(change->lifetime == LIFE_BEGINS ? "spawned" : "destroyed"));
    return json;
}

static bool is_of_key(const ValueChange *change, const char *key)
{
    return !*key || (change->key && strcmp(change->key, key) == 0);
}

// Of too many changes, the oldest are left out, but not those by which an entity came or went.
static bool write_changes(ReplayTask *task, const ChangeLog *log, const char *key, Diag *diag)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < log->changes.count; i++)
        left += is_of_key(&log->changes.items[i], key);
    json_t *list = json_array();
    for (uint32_t i = 0; i < log->changes.count; i++) {
        const ValueChange *change = &log->changes.items[i];
        if (is_of_key(change, key) &&
            (left-- <= MAX_BLAMED_CHANGES || change->lifetime != LIFE_GOES_ON))
            json_push(&list, describe_change(change));
    }
    Text text = {0};
    json_text_write(list, 0, &text);
    json_decref(list);
    bool done = ((!text.failed && !log->failed) || diag_no_memory(diag)) &&
                file_replace(file_of(task, REPLAY_RESULT), text.bytes, text.length, diag);
    text_free(&text);
    return done;
}

static bool
blame(ReplayTask *task, const char *world, const char *entity, const char *key, Diag *diag)
{
    ChangeLog log = {0};
    Followed followed = {0};
    if (!handle_parse(entity, &followed.entity))
        followed = (Followed){world, entity, .entity = 0};
    bool done = (array_push(&log.followed, followed) || diag_no_memory(diag)) &&
                open_replay(task, &log.tracer, diag);
    if (done) {
        change_log_start(&log, playback_schedule(&task->replay->playback));
        done = run_to_end(task, diag);
        change_log_stop(&log);
    }
    if (done && !log.has_seen_one)
        done = diag_fail(diag,
                         RH_ERROR_NO_ENTITY,
                         "no entity '%s' has lived since tick %" PRIu64,
                         entity,
                         task->recording.parts.from);
    done = done && write_changes(task, &log, key, diag);
    change_log_free(&log);
    return done;
}

// ---- The process ----

// A plugin that draws on the terminal, or reads keys from it, must find none.
static void leave_terminal(void)
{
    int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0)
        return;
    ioctl(terminal, TIOCNOTTY);
    close(terminal);
}

static void write_failure(ReplayTask *task, const Diag *failure)
{
    Text text = {0};
    Diag ignored;
    put_string(&text, error_name(failure->code));
    put_string(&text, failure->message);
    file_replace(file_of(task, REPLAY_FAILURE), text.bytes, text.length, &ignored);
    text_free(&text);
}

// No unload hook runs: the answer is on disk, and nothing of this process is to last.
int verb_replay_task(int count, char **words)
{
    bool saves = count == 4 && strcmp(words[2], "save") == 0;
    if (!saves && (count != 6 || strcmp(words[2], "blame") != 0))
        return STATUS_USAGE;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    leave_terminal();
    ReplayTask task = {.folder = words[1]};
    setenv("TMPDIR", task.folder, true); // So that its private copies go with the folder.
    Diag diag;
    bool done = saves ? save_tick(&task, strtoull(words[3], NULL, 10), &diag)
                      : blame(&task, words[3], words[4], words[5], &diag);
    if (!done)
        write_failure(&task, &diag);
    _exit(done ? STATUS_OK : STATUS_FAILED);
}
