// Each connection has a thread, which serves the host's messages in order. Files are left to the
// FileWriter, so a long save does not hold up the next checkpoint.
#include "checkpoints/store_server.h"

#include "checkpoints/recorder.h"
#include "os/shared_memory.h"
#include "os/thread.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

static_assert((MAX_NAMED_CHECKPOINTS + MAX_UNNAMED_CHECKPOINTS) * sizeof(CheckpointInfo) <=
                  MAX_MESSAGE_BODY,
              "the list of checkpoints is one message");

struct StoreServer {
    Log log;
    uint64_t budget;
    FileWriter *writer;
    atomic_size_t held;

    pthread_mutex_t lock; // For the next five. Only the connection's thread changes the list.
    Recorder recorder;
    Checkpoints checkpoints;
    uint64_t last_id;
    int socket;          // Negative while no host is connected.
    uint64_t connection; // Counts them, so that no answer goes to a later host.

    // For the connection's thread.
    pthread_t thread;
    SharedMemory buffer;
    Checkpoint *base; // The latest from this host.
    bool has_warned_of_budget;
    Inbox inbox;
};

// A host that has stopped reading is not waited for.
static void send_to(StoreServer *server, uint64_t connection, Message message)
{
    pthread_mutex_lock(&server->lock);
    if (server->socket >= 0 && (!connection || connection == server->connection))
        message_send(server->socket, message, MSG_DONTWAIT);
    pthread_mutex_unlock(&server->lock);
}

static void send_log(void *server, rh_log_level level, const char *text)
{
    send_to(server, 0, (Message){MESSAGE_LOG, .number = level, .body = string_bytes(text)});
}

// ---- The host's messages ----

static Checkpoint *find(StoreServer *server, uint64_t id, Diag *diag)
{
    Checkpoint *checkpoint = checkpoints_find(&server->checkpoints, id);
    if (!checkpoint)
        diag_set(diag, RH_ERROR_NOT_FOUND, "checkpoint %" PRIu64 " is no longer kept", id);
    return checkpoint;
}

static void forget_name(StoreServer *server, const char *name)
{
    for (uint32_t i = 0; i < server->checkpoints.count; i++) {
        char *other = server->checkpoints.items[i]->info.name;
        if (strcmp(other, name) == 0)
            *other = '\0';
    }
}

static bool check_new(const StoreServer *server, const CheckpointInfo *info, Diag *diag)
{
    uint32_t others = 0;
    for (uint32_t i = 0; i < server->checkpoints.count; i++) {
        const char *name = server->checkpoints.items[i]->info.name;
        others += *name && strncmp(name, info->name, sizeof info->name) != 0;
    }
    if (*info->name && others >= MAX_NAMED_CHECKPOINTS)
        return diag_fail(diag,
                         RH_ERROR_LIMIT,
                         "there can be at most %d named checkpoints; 'forget NAME' frees one",
                         MAX_NAMED_CHECKPOINTS);
    return info->id > server->last_id ||
           diag_fail(diag, RH_ERROR_MISUSE, "the checkpoint's id is out of order");
}

static void warn_of_budget(StoreServer *server)
{
    if (server->budget && !server->has_warned_of_budget)
        log_warning(&server->log,
                    "checkpoints take %zu MiB, which is more than their budget of %" PRIu64 " MiB\n"
                    "only the newest, the named ones and those before the latest load and rewind "
                    "are kept; raise --checkpoint-memory to reach further back",
                    (server->held >> 20) + 1,
                    server->budget >> 20);
    server->has_warned_of_budget = true;
}

static bool serve_take(StoreServer *server, const Message *message, Diag *diag)
{
    CheckpointInfo info;
    ByteReader in = byte_reader(message->body.data, message->body.size);
    take_into(&in, &info, sizeof info);
    Bytes buffer = {server->buffer.data, server->buffer.size};
    if (message->number < buffer.size)
        buffer.size = message->number;
    Checkpoint *checkpoint =
        check_new(server, &info, diag)
            ? checkpoint_create(&info, buffer, server->base, &server->held, diag)
            : NULL;
    if (!checkpoint)
        return false;
    checkpoint_release(server->base);
    server->base = checkpoint;

    pthread_mutex_lock(&server->lock);
    bool has_room = array_reserve(&server->checkpoints, 1);
    if (has_room) {
        forget_name(server, checkpoint->info.name);
        server->checkpoints.items[server->checkpoints.count++] = checkpoint_retain(checkpoint);
        server->last_id = info.id;
    }
    bool is_logged = has_room && server->budget && !(info.flags & UNLOGGED);
    if (is_logged)
        stored_log_begin_segment(&server->recorder.log, checkpoint);
    stored_log_trim(&server->recorder.log, &server->checkpoints, server->budget);
    bool fits = checkpoints_thin(&server->checkpoints, &server->held, server->budget);
    pthread_mutex_unlock(&server->lock);
    if (is_logged)
        recorder_hash(&server->recorder, checkpoint);
    if (!fits)
        warn_of_budget(server);
    return has_room || diag_no_memory(diag);
}

// `rewind load` must not take an earlier load for the latest.
static void forget_loads(StoreServer *server)
{
    pthread_mutex_lock(&server->lock);
    for (uint32_t i = 0; i < server->checkpoints.count; i++)
        server->checkpoints.items[i]->info.flags &= ~LOAD_DONE;
    pthread_mutex_unlock(&server->lock);
}

// A rewind undoes the loads since its checkpoint. The undoing of a rewind reverses what that did.
static void note_rewind(StoreServer *server, uint64_t target, uint64_t before)
{
    pthread_mutex_lock(&server->lock);
    for (uint32_t i = 0; i < server->checkpoints.count; i++) {
        CheckpointInfo *info = &server->checkpoints.items[i]->info;
        bool undoes = info->id >= target && !(info->flags & LOAD_UNDONE);
        if (info->flags & BEFORE_LOAD && (undoes || info->turned_by == target)) {
            info->flags ^= LOAD_UNDONE;
            info->turned_by = before;
        }
    }
    pthread_mutex_unlock(&server->lock);
}

static void serve_note(StoreServer *server, const Message *message)
{
    Checkpoint *checkpoint = checkpoints_find(&server->checkpoints, message->id);
    if (!checkpoint && message->kind == MESSAGE_LOADED)
        forget_loads(server);
    if (!checkpoint)
        return;
    pthread_mutex_lock(&server->lock);
    if (message->kind == MESSAGE_FORGET)
        checkpoint->info.name[0] = '\0';
    else
        checkpoint->info.flags |= LOAD_DONE | (message->number ? LOAD_LOST : 0);
    pthread_mutex_unlock(&server->lock);
    if (message->kind == MESSAGE_LOADED)
        file_writer_note_load(server->writer, checkpoint, message->number);
}

static void serve_log(StoreServer *server, const Message *message)
{
    StoredLog *log = &server->recorder.log;
    ByteReader in = byte_reader(message->body.data, message->body.size);
    pthread_mutex_lock(&server->lock);
    if (message->kind == MESSAGE_HELLO)
        take_into(&in, &log->settings, sizeof log->settings);
    else if (message->kind == MESSAGE_INPUTS)
        stored_log_add(log, message->body);
    else if (message->kind == MESSAGE_GAP)
        stored_log_add_gap(log, message->number, message->id);
    else
        stored_log_add_need(log, message->id);
    pthread_mutex_unlock(&server->lock);
}

// The answer's body is the inbox.
static void serve_list(StoreServer *server, Message *answer)
{
    CheckpointInfo *infos = (CheckpointInfo *)(void *)server->inbox.body;
    uint32_t count = 0;
    for (; count < server->checkpoints.count && count < MAX_MESSAGE_BODY / sizeof *infos; count++)
        infos[count] = server->checkpoints.items[count]->info;
    answer->body = (Bytes){infos, count * sizeof *infos};
    answer->number = server->held;
    answer->id = server->budget;
}

static bool serve_fetch(StoreServer *server, uint64_t id, Diag *diag)
{
    const Checkpoint *checkpoint = find(server, id, diag);
    if (!checkpoint)
        return false;
    uint64_t size = checkpoint_flat_size(&checkpoint->info);
    if (size > server->buffer.size)
        return diag_fail(diag, RH_ERROR_MISUSE, "the buffer is too small for the checkpoint");
    if (!shared_memory_allow_writes(&server->buffer, size, true, diag))
        return false;
    checkpoint_flatten(checkpoint, server->buffer.data);
    return shared_memory_allow_writes(&server->buffer, size, false, diag);
}

static void answer_write(const FileJob *job, uint64_t size, const Diag *failure)
{
    const CheckpointInfo *start = &job->checkpoint->info;
    WrittenFile written = {size,
                           start->tick,
                           job->run ? job->last_tick : start->tick,
                           .checkpoint = start->id};
    Message answer = {MESSAGE_WRITE, .body = {&written, sizeof written}};
    send_to(job->user, job->tag, failure ? message_failure(MESSAGE_WRITE, failure) : answer);
}

// Sets *exact in place of writing, if that is not NULL and a checkpoint is all that is wanted.
static bool record(StoreServer *server, LogRange range, FileJob job, uint64_t *exact, Diag *diag)
{
    Excerpt excerpt;
    pthread_mutex_lock(&server->lock);
    bool done =
        stored_log_choose(&server->recorder.log, &server->checkpoints, range, &excerpt, diag);
    pthread_mutex_unlock(&server->lock);
    if (done && exact && excerpt.is_exact)
        *exact = excerpt.start->info.id;
    else
        done = done && recorder_write(&server->recorder, &excerpt, job, diag);
    checkpoint_release(excerpt.start);
    return done;
}

static bool serve_write(StoreServer *server, const Message *message, Diag *diag)
{
    ByteReader in = byte_reader(message->body.data, message->body.size);
    LogRange range;
    take_into(&in, &range, sizeof range);
    FileJob job = {
        .kind = (FileKind)message->number,
        .checkpoint = find(server, message->id, diag),
        .path = in.next,
        .done = answer_write,
        .user = server,
        .tag = server->connection,
    };
    if (!job.checkpoint || job.kind != FILE_RECORDING)
        return job.checkpoint && file_writer_add(server->writer, job, diag);
    WrittenFile written = {.from = range.from, .to = range.to, .is_exact = true};
    bool done = record(server, range, job, &written.checkpoint, diag);
    if (written.checkpoint)
        send_to(server, 0, (Message){MESSAGE_WRITE, .body = {&written, sizeof written}});
    return done;
}

// Clears the answer's kind if there is none to send now.
static bool serve(StoreServer *server, const Message *message, Message *answer, Diag *diag)
{
    switch (message->kind) {
    case MESSAGE_HELLO:
        serve_log(server, message);
        answer->id = server->last_id + 1;
        answer->body = string_bytes(file_writer_save_path(server->writer));
        return true;
    case MESSAGE_BUFFER:
        shared_memory_detach(&server->buffer);
        return shared_memory_attach(&server->buffer, (int)message->number, diag);
    case MESSAGE_TAKE:
        return serve_take(server, message, diag);
    case MESSAGE_LIST:
        serve_list(server, answer);
        return true;
    case MESSAGE_FETCH:
        return serve_fetch(server, message->id, diag);
    case MESSAGE_KEEP_OPENED:
        return file_writer_keep_opened(server->writer, diag);
    case MESSAGE_WRITE:
        answer->kind = 0;
        return serve_write(server, message, diag);
    case MESSAGE_REWOUND:
        note_rewind(server, message->id, message->number);
        break;
    case MESSAGE_LOADED:
    case MESSAGE_FORGET:
        serve_note(server, message);
        break;
    case MESSAGE_INPUTS:
    case MESSAGE_GAP:
    case MESSAGE_NEED:
        serve_log(server, message);
        break;
    }
    answer->kind = 0;
    return true;
}

static void *serve_host(void *argument)
{
    StoreServer *server = argument;
    for (;;) {
        Message message;
        if (!message_receive(server->socket, &message, &server->inbox, 0)) {
            if (errno == EBADMSG)
                continue;
            break;
        }
        Message answer = {.kind = message.kind};
        Diag diag;
        if (!serve(server, &message, &answer, &diag))
            answer = message_failure(message.kind, &diag);
        if (answer.kind)
            send_to(server, 0, answer);
    }
    serve_log(server, &(Message){MESSAGE_GAP, .number = UNKNOWN_TICK});
    // A host that still waits for an answer learns that none will come.
    shutdown(server->socket, SHUT_RDWR);
    shared_memory_detach(&server->buffer);
    checkpoint_release(server->base);
    server->base = NULL;
    return NULL;
}

// ---- For whoever runs the store ----

StoreServer *store_server_create(StoreOptions options, Diag *diag)
{
    StoreServer *server = diag_allocated(diag, calloc(1, sizeof *server));
    if (!server)
        return NULL;
    server->log = options.log ? *options.log : (Log){send_log, server};
    server->budget = options.budget;
    server->socket = -1;
    pthread_mutex_init(&server->lock, NULL);
    server->writer = file_writer_create(options.save_file, &server->log, diag);
    server->recorder =
        (Recorder){&server->lock, .log.held = &server->held, .writer = server->writer};
    if (server->writer)
        return server;
    store_server_destroy(server);
    return NULL;
}

void store_server_destroy(StoreServer *server)
{
    if (!server)
        return;
    store_server_disconnect(server);
    file_writer_destroy(server->writer);
    stored_log_free(&server->recorder.log);
    for (uint32_t i = 0; i < server->checkpoints.count; i++)
        checkpoint_release(server->checkpoints.items[i]);
    array_free(&server->checkpoints);
    pthread_mutex_destroy(&server->lock);
    free(server);
}

static void set_socket(StoreServer *server, int socket)
{
    pthread_mutex_lock(&server->lock);
    if (server->socket >= 0)
        close(server->socket);
    server->socket = socket;
    server->connection++;
    pthread_mutex_unlock(&server->lock);
}

int store_server_connect(StoreServer *server, Diag *diag)
{
    store_server_disconnect(server);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        diag_set_errno(diag, "cannot connect to the checkpoint store");
        return -1;
    }
    set_socket(server, ends[0]);
    if (thread_start(&server->thread, "rehull-store", serve_host, server, diag))
        return ends[1];
    set_socket(server, -1);
    close(ends[1]);
    return -1;
}

void store_server_disconnect(StoreServer *server)
{
    if (server->socket < 0)
        return;
    // What is queued can still be read.
    shutdown(server->socket, SHUT_RD);
    pthread_join(server->thread, NULL);
    set_socket(server, -1);
}

bool store_server_list(StoreServer *server, CheckpointList *list)
{
    pthread_mutex_lock(&server->lock);
    bool done = array_reserve(list, server->checkpoints.count);
    for (uint32_t i = 0; done && i < server->checkpoints.count; i++)
        list->items[list->count++] = server->checkpoints.items[i]->info;
    pthread_mutex_unlock(&server->lock);
    return done;
}

static Checkpoint *retain_by_id(StoreServer *server, uint64_t id, Diag *diag)
{
    pthread_mutex_lock(&server->lock);
    Checkpoint *checkpoint = checkpoint_retain(find(server, id, diag));
    pthread_mutex_unlock(&server->lock);
    return checkpoint;
}

bool store_server_builds(StoreServer *server, uint64_t id, CheckpointBuilds *builds)
{
    Diag ignored;
    Checkpoint *checkpoint = retain_by_id(server, id, &ignored);
    bool done = checkpoint && array_reserve(builds, checkpoint->builds.count);
    for (uint32_t i = 0; done && i < checkpoint->builds.count; i++)
        builds->items[builds->count++] = checkpoint->builds.items[i];
    checkpoint_release(checkpoint);
    return done;
}

static void keep_outcome(const FileJob *job, uint64_t size, const Diag *failure)
{
    (void)size;
    *(Diag *)job->user = failure ? *failure : (Diag){0};
}

static void log_failure(const FileJob *job, uint64_t size, const Diag *failure)
{
    (void)size;
    if (failure)
        log_warning(job->user, "the recording was not written: %s", failure->message);
}

bool store_server_record(StoreServer *server, const char *path, uint64_t tick)
{
    FileJob job = {FILE_RECORDING, .path = path, .done = log_failure, .user = &server->log};
    Diag ignored;
    return record(server, (LogRange){.to = tick, .span = RECENT_TICKS}, job, NULL, &ignored);
}

const char *store_server_save_path(const StoreServer *server)
{
    return file_writer_save_path(server->writer);
}

bool store_server_save(StoreServer *server, uint64_t id)
{
    const char *path = file_writer_save_path(server->writer);
    if (!*path)
        return true;
    Diag diag;
    FileJob job = {.kind = FILE_SAVE, retain_by_id(server, id, &diag), path, keep_outcome, &diag};
    if (job.checkpoint && file_writer_add(server->writer, job, &diag))
        file_writer_wait(server->writer);
    if (!job.checkpoint || diag.code)
        log_error(&server->log, "%s", diag.message);
    else
        log_info(&server->log, "saved %s at tick %" PRIu64, path, job.checkpoint->info.tick);
    checkpoint_release(job.checkpoint);
    return !diag.code;
}
