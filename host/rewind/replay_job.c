#include "rewind/replay_job.h"

#include "base/strings.h"
#include "os/files.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/wait.h"

#include <inttypes.h>
#include <unistd.h>

#define PROGRESS_INTERVAL SECOND
#define LONGEST_REPLAY (24 * 3600 * SECOND)

enum {
    MAX_REPLAY_JOBS = 4
};

struct ReplayJob {
    Timeline *timeline;
    Saver *saver;
    char *folder;
    char path[PATH_MAX];
    Strings command;
    SaveTicket *ticket;
    int64_t next_report;

    int cancel;
    bool has_thread;
    pthread_t thread;
    atomic_bool has_ended; // Until then, the next three are the thread's.
    bool has_run;
    ProcessResult process;
    Diag failure;
};

const char *replay_job_file(ReplayJob *job, const char *name)
{
    path_format(job->path, "%s/%s", job->folder, name);
    return job->path;
}

uint64_t replay_job_checkpoint(const ReplayJob *job)
{
    return job->ticket->file.is_exact ? job->ticket->file.checkpoint : 0;
}

uint64_t replay_job_start_id(const ReplayJob *job)
{
    return job->ticket->file.checkpoint;
}

static bool prepare(ReplayJob *job, LogRange range, const char *const *task, Diag *diag)
{
    Timeline *timeline = job->timeline;
    if (!timeline_check_log(timeline, diag))
        return false;
    if (!timeline->program)
        return diag_fail(
            diag,
            RH_ERROR_MISUSE,
            "a replay runs in the rehull program, so the host needs the option trial_program");
    if (timeline->replay_jobs > MAX_REPLAY_JOBS)
        return diag_fail(diag,
                         RH_ERROR_LIMIT,
                         "there can be at most %d replays at once",
                         MAX_REPLAY_JOBS);
    if (!timeline->copies && !(timeline->copies = copies_create(diag)))
        return false;
    if (!(job->folder = copies_make_folder(timeline->copies, diag)) ||
        (job->cancel = bell_open(diag)) < 0)
        return false;
    strings_add_each(&job->command, timeline->program, REPLAY_TASK_VERB, job->folder);
    strings_add_list(&job->command, task);
    if (job->command.failed)
        return diag_no_memory(diag);
    job->ticket =
        saver_request_recording(job->saver, range, replay_job_file(job, REPLAY_RECORDING), diag);
    return job->ticket != NULL;
}

ReplayJob *replay_job_start(Timeline *timeline,
                            Saver *saver,
                            LogRange range,
                            const char *const *task,
                            Diag *diag)
{
    ReplayJob *job = diag_allocated(diag, calloc(1, sizeof *job));
    if (!job)
        return NULL;
    job->timeline = timeline;
    job->saver = saver;
    job->cancel = -1;
    job->next_report = clock_now() + PROGRESS_INTERVAL;
    timeline->replay_jobs++;
    if (prepare(job, range, task, diag))
        return job;
    replay_job_free(job);
    return NULL;
}

static void *run_process(void *argument)
{
    ReplayJob *job = argument;
    job->has_run = process_run(job->command.list.items,
                               LONGEST_REPLAY,
                               job->cancel,
                               &job->process,
                               &job->failure);
    job->has_ended = true;
    return NULL;
}

static void report_progress(ReplayJob *job)
{
    if (clock_now() < job->next_report)
        return;
    job->next_report = clock_now() + PROGRESS_INTERVAL;
    Text text = {0};
    Diag ignored;
    file_read(replay_job_file(job, REPLAY_PROGRESS), sizeof(uint64_t), &text, &ignored);
    ByteReader in = byte_reader(text.bytes, text.length);
    uint64_t tick = take_u64(&in);
    const WrittenFile *file = &job->ticket->file;
    log_info(job->timeline->store.log,
             "replaying ticks %" PRIu64 " to %" PRIu64 ": at %" PRIu64,
             file->from,
             file->to,
             in.overrun ? file->from : tick);
    text_free(&text);
}

static void read_outcome(ReplayJob *job, Diag *diag)
{
    enum {
        SHOWN_OUTPUT = 2000
    };
    Text text = {0};
    const Text *output = &job->process.output;
    if (!job->has_run) {
        *diag = job->failure;
    } else if (file_read(replay_job_file(job, REPLAY_FAILURE),
                         2 * DIAG_MESSAGE_SIZE,
                         &text,
                         diag)) {
        ByteReader in = byte_reader(text.bytes, text.length);
        rh_error code = error_named(take_string(&in));
        diag_set(diag, code ? code : RH_ERROR_FAULT, "%s", take_string(&in));
    } else if (access(replay_job_file(job, REPLAY_RESULT), F_OK) == 0) {
        diag->code = RH_OK;
    } else {
        size_t skipped = output->length > SHOWN_OUTPUT ? output->length - SHOWN_OUTPUT : 0;
        diag_set(diag,
                 RH_ERROR_FAULT,
                 "the replay's process died\n%s",
                 text_string(output) + skipped);
    }
    text_free(&text);
}

bool replay_job_poll(ReplayJob *job, Diag *diag)
{
    if (!job->ticket->done)
        return false;
    if (job->ticket->diag.code || replay_job_checkpoint(job)) {
        *diag = job->ticket->diag;
        return true;
    }
    if (!job->has_thread &&
        !(job->has_thread = thread_start(&job->thread, "rehull-replay", run_process, job, diag)))
        return true;
    if (!job->has_ended) {
        report_progress(job);
        return false;
    }
    read_outcome(job, diag);
    return true;
}

void replay_job_free(ReplayJob *job)
{
    if (!job)
        return;
    if (job->has_thread) {
        bell_ring(job->cancel);
        pthread_join(job->thread, NULL);
    }
    if (job->ticket)
        saver_release(job->saver, job->ticket);
    if (job->cancel >= 0)
        close(job->cancel);
    if (job->folder)
        folder_remove(job->folder);
    job->timeline->replay_jobs--;
    text_free(&job->process.output);
    strings_free(&job->command);
    free(job->folder);
    free(job);
}
