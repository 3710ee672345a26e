#include "control/web_commands.h"

#include "base/array.h"
#include "console/console.h"
#include "control/answer.h"
#include "control/web_reply.h"
#include "os/clock.h"
#include "os/files.h"

#include <poll.h>

#define RECORDING "download.replay"

typedef enum Stage {
    RECEIVING,
    TOO_LONG, // The rest of the body is thrown away, since no reply can be sent in the middle.
    QUEUED,
    RUNNING,
    ANSWERED,
} Stage;

struct WebCommand {
    struct MHD_Connection *connection;
    Stage stage;
    Text text;             // The line, and then the answer.
    Job *job;              // While it is running.
    char folder[PATH_MAX]; // A private one, for a recording. Otherwise empty.
};

static enum MHD_Result refuse_long_body(struct MHD_Connection *connection)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_LIMIT, "the command passes the limit of %d bytes", MAX_WEB_BODY);
    return web_reply_failure(connection, MHD_HTTP_CONTENT_TOO_LARGE, &diag);
}

static enum MHD_Result begin(struct MHD_Connection *connection, void **state)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && strtoull(length, NULL, 10) > MAX_WEB_BODY)
        return refuse_long_body(connection);
    WebCommand *command = malloc(sizeof *command);
    if (!command)
        return MHD_NO;
    *command = (WebCommand){.connection = connection};
    *state = command;
    return MHD_YES;
}

static enum MHD_Result receive(WebCommand *command, const char *bytes, size_t *size)
{
    if (*size > MAX_WEB_BODY - command->text.length)
        command->stage = TOO_LONG;
    if (command->stage == RECEIVING)
        text_add_bytes(&command->text, bytes, *size);
    *size = 0;
    return command->text.failed ? MHD_NO : MHD_YES;
}

static void cancel(WebCommand *command)
{
    text_clear(&command->text);
    answer_write_stopped(&command->text);
    command->stage = ANSWERED;
}

static bool prepare_recording(WebCommand *command, Diag *diag)
{
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary == '/' ? temporary : "/tmp";
    if (!path_format(command->folder, "%s/rehull-download-XXXXXX", temporary) ||
        !mkdtemp(command->folder)) {
        *command->folder = '\0';
        return diag_errno(diag, "cannot make a folder for the recording in %s", temporary);
    }
    text_clear(&command->text);
    text_add(&command->text, "record " RECORDING);
    return !command->text.failed || diag_no_memory(diag);
}

// A `record` that fails leaves no file, and then its answer says why.
static enum MHD_Result reply(WebCommand *command)
{
    char path[PATH_MAX];
    size_t size;
    Diag ignored;
    int file = *command->folder && path_format(path, "%s/" RECORDING, command->folder)
                   ? file_open_regular(path, &size, &ignored)
                   : -1;
    return file >= 0 ? web_reply_download(command->connection, file, size)
                     : web_reply_json(command->connection, MHD_HTTP_OK, &command->text);
}

enum MHD_Result web_commands_handle(WebCommands *commands,
                                    WebRoute route,
                                    struct MHD_Connection *connection,
                                    const char *upload,
                                    size_t *upload_size,
                                    void **state)
{
    WebCommand *command = *state;
    if (!command)
        return begin(connection, state);
    if (*upload_size)
        return receive(command, upload, upload_size);
    if (command->stage == TOO_LONG)
        return refuse_long_body(connection);
    if (command->stage == RECEIVING && !commands->executor)
        cancel(command);
    if (command->stage == ANSWERED)
        return reply(command);
    Diag diag;
    if (route == ROUTE_RECORDING && !prepare_recording(command, &diag))
        return web_reply_failure(connection, MHD_HTTP_OK, &diag);
    // There is room, since a connection has one request at a time.
    commands->waiting[commands->count++] = command;
    command->stage = QUEUED;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

void web_command_destroy(WebCommand *command)
{
    if (!command)
        return;
    if (*command->folder)
        folder_remove(command->folder);
    text_free(&command->text);
    free(command);
}

// libmicrohttpd does not watch a suspended connection.
static bool has_hung_up(const WebCommand *command)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(command->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct pollfd slot = {.fd = info->connect_fd, .events = POLLRDHUP};
    return poll(&slot, 1, 0) > 0;
}

static bool is_eager(const WebCommand *command)
{
    return command->stage == QUEUED || command->job->is_eager || command->job->is_done;
}

static void end_job(WebCommand *command, Executor *executor)
{
    text_clear(&command->text);
    job_finish(executor, command->job, &command->text);
    command->stage = ANSWERED;
}

static void step(WebCommand *command, Executor *executor)
{
    bool is_new = command->stage == QUEUED;
    if (is_new) {
        const Text *line = &command->text;
        const char *folder = *command->folder ? command->folder : NULL;
        command->job = executor->start(executor, text_string(line), line->length, folder);
        command->stage = RUNNING;
    }
    if (!command->job) {
        text_clear(&command->text);
        text_add(&command->text, NO_MEMORY_ANSWER "\n");
        command->stage = ANSWERED;
        return;
    }
    if (!command->job->is_done)
        executor->step(executor, command->job, !is_new && has_hung_up(command));
    if (command->job->is_done)
        end_job(command, executor);
}

static WebCommand *take(WebCommands *commands, uint32_t index)
{
    WebCommand *command = commands->waiting[index];
    array_close_gap(commands->waiting, &commands->count, index, sizeof command);
    return command;
}

// One that has had its step goes to the back, so a long `tick` starves nobody.
bool web_commands_advance(WebCommands *commands, int64_t end)
{
    uint32_t count = commands->count;
    uint32_t skipped = 0;
    bool has_time = true;
    for (uint32_t i = 0; i < count && !commands->executor->is_stopping; i++) {
        // One that only waits costs nothing, and must not miss the pass in which it is done.
        if (!has_time && is_eager(commands->waiting[skipped])) {
            skipped++;
            continue;
        }
        WebCommand *command = take(commands, skipped);
        step(command, commands->executor);
        if (command->stage == ANSWERED)
            MHD_resume_connection(command->connection);
        else
            commands->waiting[commands->count++] = command;
        has_time = clock_now() < end;
    }
    return commands->count < count;
}

bool web_commands_are_eager(const WebCommands *commands)
{
    for (uint32_t i = 0; i < commands->count && !commands->executor->is_stopping; i++) {
        if (is_eager(commands->waiting[i]))
            return true;
    }
    return false;
}

void web_commands_stop(WebCommands *commands)
{
    while (commands->count) {
        WebCommand *command = take(commands, 0);
        if (command->stage == RUNNING) {
            job_stop(commands->executor, command->job);
            end_job(command, commands->executor);
        } else {
            cancel(command);
        }
        MHD_resume_connection(command->connection);
    }
    commands->executor = NULL;
}
