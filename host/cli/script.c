#include "cli/script.h"

#include "cli/determinism.h"
#include "cli/lines.h"
#include "console/words.h"
#include "os/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// In memory that both processes share, so that it outlives a crash.
typedef struct Progress {
    ScriptOutcome outcome;
    bool is_complete;
} Progress;

static bool run_command(rh_host *host, const Text *line, const char *folder, Diag *diag)
{
    Request request;
    request_start(&request, host_console(host), line->bytes, line->length, folder);
    host_finish_request(host, &request);
    *diag = request.diag;
    request_free(&request);
    return diag->code == RH_OK;
}

static bool expects_error(const Text *line)
{
    Arena arena = {0};
    Words words = words_of_command(&arena, line->bytes, line->length);
    bool expects = words_have(words, 0, "expect") && words_have(words, 1, "error");
    arena_free(&arena);
    return expects;
}

static Status run_lines(rh_host *host, Lines *lines, const char *folder, ScriptOutcome *outcome)
{
    const Console *console = host_console(host);
    Diag *diag = &outcome->diag;
    while (!console->quitting && lines_next(lines, diag)) {
        outcome->line = lines->number;
        uint64_t mark = console->plugin_set->history.count;
        if (!run_command(host, &lines->text, folder, diag))
            return STATUS_FAILED;
        // The host contains a fault and goes on, which a test must not take for success.
        if (!expects_error(&lines->text) && !console_is_faultless(console, mark, diag)) {
            diag_append(diag, "\nif that is meant, put 'expect error fault' before the command");
            return STATUS_FAILED;
        }
        outcome->commands++;
    }
    outcome->line = diag->code == RH_OK || diag->code == RH_ERROR_IO ? 0 : lines->number;
    return diag->code == RH_OK ? STATUS_OK : STATUS_USAGE;
}

static Status run_stream(FILE *stream,
                         const char *folder,
                         const HostOptions *settings,
                         bool json,
                         ScriptOutcome *outcome)
{
    rh_host *host = host_from_options(settings, (rh_host_options){0}, NULL, json, &outcome->diag);
    if (!host)
        return STATUS_FAILED;
    host_console(host)->paused = true;
    Lines lines = {.stream = stream};
    Status status = run_lines(host, &lines, folder, outcome);
    text_free(&lines.text);
    rh_host_destroy(host);
    return status;
}

static Status run_file(const char *path, const ScriptOptions *options, ScriptOutcome *outcome)
{
    char *folder = path_folder(path);
    FILE *stream = folder ? fopen(path, "re") : NULL;
    Status status = STATUS_USAGE;
    if (stream) {
        status = run_stream(stream, folder, &options->host, options->json, outcome);
        fclose(stream);
        if (status == STATUS_OK && options->determinism &&
            !determinism_check(path, folder, &options->host, &outcome->line, &outcome->diag))
            status = STATUS_FAILED;
    } else {
        diag_set_errno(&outcome->diag, "cannot read");
    }
    free(folder);
    return status;
}

static void collect(pid_t child, const Progress *progress, ScriptOutcome *outcome)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *outcome = progress->outcome;
    if (progress->is_complete && (status == 0 || outcome->status != STATUS_OK))
        return;
    outcome->status = STATUS_FAILED;
    if (WIFSIGNALED(status))
        diag_set(&outcome->diag, RH_ERROR_FAULT, "the host died: %s", strsignal(WTERMSIG(status)));
    else
        diag_set(&outcome->diag,
                 RH_ERROR_FAULT,
                 "the host exited with status %d",
                 WEXITSTATUS(status));
}

void script_run(const char *path, const ScriptOptions *options, ScriptOutcome *outcome)
{
    *outcome = (ScriptOutcome){.status = STATUS_FAILED};
    Progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        diag_set_errno(&outcome->diag, "cannot start a host");
        return;
    }
    signal(SIGCHLD, SIG_DFL);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // What plugins print must not spoil the report.
        if (options->json)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        progress->outcome.status = run_file(path, options, &progress->outcome);
        progress->is_complete = true;
        exit(0);
    }
    if (child > 0)
        collect(child, progress, outcome);
    else
        diag_set_errno(&outcome->diag, "cannot start a host");
    munmap(progress, sizeof *progress);
}
