// Nothing is read while a whole line waits, and no command starts while much is unsent. So a client
// that floods or stalls fills the kernel's buffers and blocks itself, and costs the host at most
// one line and one answer.
#include "control/connection.h"

#include "console/console.h"
#include "control/answer.h"
#include "json/parse.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
    MAX_UNSENT = 64 << 10,
    MAX_IDLE_BUFFER = 256 << 10, // A larger one is given back once it is empty.
};

typedef struct Buffer {
    Text text;
    size_t start; // What comes before is used up.
} Buffer;

struct Connection {
    int socket;
    Executor *executor;
    char *folder;
    Buffer input;
    size_t searched; // Bytes of input that are known to hold no newline.
    Buffer output;
    Job *job;         // Of the line that awaits its answer, or NULL.
    bool is_skipping; // The rest of a line that was too long.
    bool can_read;
    bool can_write;
    bool has_ended; // No more input will come.
    bool is_gone;   // Nobody will read the answers.
};

static size_t buffer_length(const Buffer *buffer)
{
    return buffer->text.length - buffer->start;
}

static const char *buffer_bytes(const Buffer *buffer)
{
    return text_string(&buffer->text) + buffer->start;
}

static void buffer_use(Buffer *buffer, size_t length)
{
    buffer->start += length;
    size_t left = buffer_length(buffer);
    if (!buffer->start || left > buffer->start)
        return;
    memmove(buffer->text.bytes, buffer_bytes(buffer), left);
    buffer->text.length = left;
    buffer->start = 0;
    if (!left && buffer->text.capacity > MAX_IDLE_BUFFER && !buffer->text.failed)
        text_free(&buffer->text);
}

Connection *connection_create(int socket, Executor *executor)
{
    Connection *connection = malloc(sizeof *connection);
    if (connection)
        *connection = (Connection){.socket = socket,
                                   .executor = executor,
                                   .can_read = true,
                                   .can_write = true};
    return connection;
}

void connection_notice(Connection *connection, uint32_t events)
{
    connection->is_gone |= (events & (EPOLLHUP | EPOLLERR)) != 0;
    connection->can_read |= (events & EPOLLIN) || connection->is_gone;
    connection->can_write |= (events & EPOLLOUT) != 0;
}

static void use_input(Connection *connection, size_t length)
{
    buffer_use(&connection->input, length);
    connection->searched = 0;
}

static void drop_input(Connection *connection)
{
    use_input(connection, buffer_length(&connection->input));
    connection->has_ended = true;
}

static void flush(Connection *connection)
{
    Buffer *output = &connection->output;
    // After a lost answer, the later ones would be taken for the wrong commands.
    if (output->text.failed) {
        drop_input(connection);
        connection->is_gone = true;
    }
    if (connection->is_gone)
        buffer_use(output, buffer_length(output));
    if (!buffer_length(output) || !connection->can_write)
        return;
    ssize_t sent =
        send(connection->socket, buffer_bytes(output), buffer_length(output), MSG_NOSIGNAL);
    if (sent >= 0)
        buffer_use(output, (size_t)sent);
    else if (errno == EAGAIN)
        connection->can_write = false;
    else if (errno != EINTR)
        connection->is_gone = true;
}

// A client that only shut down its sending side meant its last line, newline or not. One that
// vanished may have been cut off in the middle of it.
static void end_input(Connection *connection)
{
    connection->has_ended = true;
    bool is_listening = send(connection->socket, "", 0, MSG_NOSIGNAL) == 0;
    if (buffer_length(&connection->input) && is_listening)
        text_add(&connection->input.text, "\n");
}

static void receive(Connection *connection)
{
    Text *text = &connection->input.text;
    if (!text_reserve(text, READ_SIZE)) {
        drop_input(connection);
        return;
    }
    ssize_t got = recv(connection->socket, text->bytes + text->length, READ_SIZE, 0);
    if (got > 0)
        text->length += (size_t)got;
    else if (got < 0 && errno == EAGAIN)
        connection->can_read = false;
    else if (got == 0 || errno != EINTR)
        end_input(connection);
}

static bool set_folder(Connection *connection, const json_t *object, Diag *diag)
{
    const char *folder = json_string_value(json_object_get(object, "folder"));
    if (!folder || folder[0] != '/' || json_object_size(object) != 1)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "send a console command, or {\"folder\": \"/absolute/path\"}");
    char *copy = strdup(folder);
    if (!copy)
        return diag_no_memory(diag);
    free(connection->folder);
    connection->folder = copy;
    return true;
}

static void start_line(Connection *connection, const char *line, size_t length)
{
    if (!length || line[0] != '{') {
        Executor *executor = connection->executor;
        connection->job = executor->start(executor, line, length, connection->folder);
        if (!connection->job)
            text_add(&connection->output.text, NO_MEMORY_ANSWER "\n");
        return;
    }
    Diag diag;
    json_t *object = json_text_parse(NULL, line, length, &diag);
    if (object && set_folder(connection, object, &diag))
        text_add(&connection->output.text, "{\"ok\": true, \"result\": null}\n");
    else
        answer_write_failure(&diag, &connection->output.text);
    json_decref(object);
}

static void refuse_long_line(Connection *connection)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_LIMIT, "the line passes the limit of %d bytes", MAX_CONSOLE_LINE);
    answer_write_failure(&diag, &connection->output.text);
    connection->is_skipping = true;
}

static void take_line(Connection *connection)
{
    const char *line = buffer_bytes(&connection->input);
    size_t available = buffer_length(&connection->input);
    const char *end = memchr(line + connection->searched, '\n', available - connection->searched);
    size_t length = end ? (size_t)(end - line) : available;
    connection->searched = length;
    if (length > MAX_CONSOLE_LINE && !connection->is_skipping)
        refuse_long_line(connection);
    if (end && !connection->is_skipping)
        start_line(connection, line, length);
    if (end || connection->is_skipping)
        use_input(connection, length + (end != NULL));
    if (end)
        connection->is_skipping = false;
}

static void end_job(Connection *connection)
{
    // What was to follow a `tick` that was cut short must not run early.
    if (connection->job->was_cut_short)
        drop_input(connection);
    job_finish(connection->executor, connection->job, &connection->output.text);
    connection->job = NULL;
}

static void advance_job(Connection *connection)
{
    if (!connection->job->is_done)
        connection->executor->step(connection->executor, connection->job, connection->is_gone);
    if (connection->job->is_done)
        end_job(connection);
}

static bool has_unsearched_input(const Connection *connection)
{
    return connection->searched < buffer_length(&connection->input);
}

static bool can_take_input(const Connection *connection)
{
    if (connection->job || buffer_length(&connection->output) > MAX_UNSENT)
        return false;
    return has_unsearched_input(connection) || (connection->can_read && !connection->has_ended);
}

void connection_step(Connection *connection)
{
    if (can_take_input(connection)) {
        if (!has_unsearched_input(connection))
            receive(connection);
        take_line(connection);
    }
    if (connection->job)
        advance_job(connection);
    if (!connection->executor->is_stopping)
        flush(connection);
}

bool connection_is_eager(const Connection *connection)
{
    if (buffer_length(&connection->output) && (connection->can_write || connection->is_gone))
        return true;
    return connection->job ? connection->job->is_eager || connection->job->is_done
                           : can_take_input(connection);
}

bool connection_is_finished(const Connection *connection)
{
    return connection->has_ended && !has_unsearched_input(connection) && !connection->job &&
           !buffer_length(&connection->output);
}

int connection_socket(const Connection *connection)
{
    return connection->socket;
}

void connection_stop(Connection *connection)
{
    if (!connection->job)
        return;
    job_stop(connection->executor, connection->job);
    end_job(connection);
}

void connection_destroy(Connection *connection)
{
    flush(connection);
    close(connection->socket);
    text_free(&connection->input.text);
    text_free(&connection->output.text);
    free(connection->folder);
    free(connection);
}

void connection_refuse(int socket, const Diag *diag)
{
    Connection refused = {.socket = socket, .can_write = true};
    answer_write_failure(diag, &refused.output.text);
    flush(&refused);
    text_free(&refused.output.text);
    close(socket);
}
