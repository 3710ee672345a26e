#include "checkpoints/store_client.h"

#include "checkpoints/checkpoint.h"
#include "os/clock.h"
#include "os/files.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

// ---- Messages ----

static void read_failure(const Message *answer, Diag *diag)
{
    diag_set(diag, answer->code, "%s", answer->code ? (const char *)answer->body.data : "");
}

void store_client_report_failure(StoreClient *client, const Diag *failure)
{
    if (!client->is_failing)
        log_warning(
            client->log,
            "a checkpoint failed: %s\nuntil one succeeds, a crash or a rewind goes further back",
            failure->message);
    client->is_failing = true;
}

void store_client_forget_pieces(StoreClient *client)
{
    map_clear(&client->versions);
}

// Only a request passes a limit, and whoever made it is told.
static void end_taking(StoreClient *client)
{
    const Diag *failure = &client->take_failure;
    client->is_taking = false;
    if (!failure->code)
        client->is_failing = false;
    else
        store_client_forget_pieces(client);
    if (failure->code && failure->code != RH_ERROR_LIMIT)
        store_client_report_failure(client, failure);
}

static void take_in(StoreClient *client, const Message *message)
{
    if (message->kind == MESSAGE_LOG) {
        client->awaits_log = false;
        if (client->log->write)
            client->log->write(client->log->user,
                               (rh_log_level)message->number,
                               message->body.data);
    } else if (message->kind == MESSAGE_TAKE) {
        read_failure(message, &client->take_failure);
        end_taking(client);
    } else if (message->kind == MESSAGE_WRITE) {
        read_failure(message, &client->write_failure);
        ByteReader in = byte_reader(message->body.data, message->code ? 0 : message->body.size);
        take_into(&in, &client->written, sizeof client->written);
        client->is_writing = false;
    }
}

// Fails all that is awaited.
static bool lose_connection(StoreClient *client, Diag *diag)
{
    diag_set_errno(diag, "the connection to the checkpoint store is lost");
    if (client->is_writing)
        client->write_failure = *diag;
    client->is_writing = false;
    if (client->is_taking) {
        client->take_failure = *diag;
        end_taking(client);
    }
    return false;
}

static bool receive(StoreClient *client, Message *message, Diag *diag)
{
    if (!message_receive(client->socket, message, &client->inbox, 0))
        return lose_connection(client, diag);
    take_in(client, message);
    return true;
}

static bool send_message(StoreClient *client, Message message, Diag *diag)
{
    return message_send(client->socket, message, 0) ||
           diag_errno(diag, "cannot reach the checkpoint store");
}

static void wait_while(StoreClient *client, const bool *condition)
{
    Message message;
    Diag ignored;
    while (*condition)
        receive(client, &message, &ignored);
}

void store_client_lend_buffer(StoreClient *client, void (*wait)(void *borrower), void *borrower)
{
    client->wait_for_borrower = wait;
    client->borrower = borrower;
}

static void wait_for_buffer(StoreClient *client)
{
    wait_while(client, &client->is_taking);
    if (client->borrower)
        client->wait_for_borrower(client->borrower);
    client->borrower = NULL;
}

void store_client_poll(StoreClient *client)
{
    if (!client->is_taking && !client->is_writing && !client->awaits_log)
        return;
    Message message;
    Diag ignored;
    while (message_receive(client->socket, &message, &client->inbox, MSG_DONTWAIT))
        take_in(client, &message);
    if (errno != EAGAIN)
        lose_connection(client, &ignored);
}

bool store_client_ask(StoreClient *client, Message message, Message *answer, Diag *diag)
{
    if (!send_message(client, message, diag))
        return false;
    do {
        if (!receive(client, answer, diag))
            return false;
    } while (answer->kind != message.kind);
    if (answer->code)
        read_failure(answer, diag);
    return !answer->code;
}

void store_client_tell(StoreClient *client, Message message)
{
    message_send(client->socket, message, 0);
}

bool store_client_open(StoreClient *client,
                       int socket,
                       RecordedSettings settings,
                       const Log *log,
                       Diag *diag)
{
    client->socket = socket;
    client->log = log;
    Message answer;
    if (!store_client_ask(client,
                          (Message){MESSAGE_HELLO, .body = {&settings, sizeof settings}},
                          &answer,
                          diag))
        return false;
    client->next_id = answer.id;
    memccpy(client->save_path, answer.body.data, '\0', sizeof client->save_path - 1);
    return true;
}

void store_client_close(StoreClient *client)
{
    if (!client->log)
        return;
    close(client->socket);
    shared_memory_detach(&client->buffer);
    map_free(&client->versions);
}

// ---- The buffer ----

// Warm memory is ten times as fast to fill as fresh, so the buffer is kept.
static bool fit_buffer(StoreClient *client, size_t size, Diag *diag)
{
    enum {
        SMALLEST = 256 << 10
    };
    if (size <= client->buffer.size)
        return true;
    shared_memory_detach(&client->buffer);
    if (!shared_memory_create(&client->buffer, size + size / 4 + SMALLEST, diag))
        return false;
    Message message = {MESSAGE_BUFFER, .number = (uint64_t)client->buffer.id};
    if (store_client_ask(client, message, &message, diag))
        return true;
    shared_memory_detach(&client->buffer);
    return false;
}

// ---- Taking ----

bool store_client_begin(StoreClient *client,
                        State *state,
                        bool whole,
                        Snapshot *snapshot,
                        Diag *diag)
{
    wait_for_buffer(client);
    bool taken = snapshot_retake(snapshot, state, whole ? &(Map){0} : &client->versions);
    snapshot->versions = &client->versions;
    snapshot->section = PLUGINS_SECTION;
    return taken || diag_no_memory(diag);
}

static void fill_buffer(char *to, const Snapshot *snapshot, const CheckpointBuilds *builds)
{
    TakeHead counts = {builds->count, snapshot->pieces.count};
    to = mempcpy(to, &counts, sizeof counts);
    for (uint32_t i = 0; i < builds->count; i++)
        to = mempcpy(to, &builds->items[i], sizeof *builds->items);
    char *bytes = to + counts.piece_count * sizeof(PieceHead);
    for (uint32_t i = 0; i < counts.piece_count; i++) {
        const Piece *piece = &snapshot->pieces.items[i];
        PieceHead head = {piece->id, piece->bytes.size, piece->section, piece->unchanged};
        to = mempcpy(to, &head, sizeof head);
        if (head.size)
            bytes = mempcpy(bytes, piece->bytes.data, head.size);
    }
}

static CheckpointInfo describe(uint64_t id, const State *state, const CheckpointRequest *request)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    CheckpointInfo info = {
        .id = id,
        .tick = state->tick,
        .taken = clock_now(),
        .time = (double)now.tv_sec + floor((double)now.tv_nsec / MILLISECOND) / 1000,
        .reason = request->reason,
        .flags = request->flags,
    };
    if (request->name)
        memccpy(info.name, request->name, '\0', MAX_CHECKPOINT_NAME);
    return info;
}

static bool has_changed(const StoreClient *client, const Snapshot *snapshot)
{
    for (uint32_t i = 0; i < snapshot->pieces.count; i++) {
        if (!snapshot->pieces.items[i].unchanged)
            return true;
    }
    return snapshot->pieces.count != client->versions.count;
}

bool store_client_send(StoreClient *client,
                       const Snapshot *snapshot,
                       const CheckpointRequest *request,
                       uint64_t *id,
                       uint64_t *copied,
                       Diag *diag)
{
    *id = *copied = 0;
    if (request->only_if_changed && !has_changed(client, snapshot))
        return true;
    const CheckpointBuilds *builds = request->builds ? request->builds : &(CheckpointBuilds){0};
    const Piece *pieces = snapshot->pieces.items;
    for (uint32_t i = 0; i < snapshot->pieces.count; i++)
        *copied += pieces[i].bytes.size;
    size_t size = sizeof(TakeHead) + builds->count * sizeof *builds->items +
                  snapshot->pieces.count * sizeof(PieceHead) + *copied;
    if (!fit_buffer(client, size, diag) ||
        !shared_memory_allow_writes(&client->buffer, size, true, diag))
        return false;
    fill_buffer(client->buffer.data, snapshot, builds);
    CheckpointInfo info = describe(client->next_id, snapshot->state, request);
    if (!shared_memory_allow_writes(&client->buffer, size, false, diag) ||
        !send_message(client,
                      (Message){MESSAGE_TAKE, .number = size, .body = {&info, sizeof info}},
                      diag))
        return false;
    client->is_taking = true;
    *id = client->next_id++;
    // Without room for the versions, the next checkpoint just copies everything.
    map_clear(&client->versions);
    bool has_room = map_reserve(&client->versions, snapshot->pieces.count);
    for (uint32_t i = 0; has_room && i < snapshot->pieces.count; i++)
        map_put(&client->versions, pieces[i].id)->number = pieces[i].version;
    return true;
}

bool store_client_confirm(StoreClient *client, Diag *diag)
{
    wait_while(client, &client->is_taking);
    if (client->take_failure.code)
        *diag = client->take_failure;
    return !client->take_failure.code;
}

// ---- Reading and writing ----

bool store_client_list(StoreClient *client, CheckpointList *list, StoreUsage *usage, Diag *diag)
{
    Message answer;
    if (!store_client_ask(client, (Message){.kind = MESSAGE_LIST}, &answer, diag))
        return false;
    if (usage)
        *usage = (StoreUsage){answer.number, answer.id};
    const CheckpointInfo *infos = answer.body.data;
    for (size_t i = 0; i < answer.body.size / sizeof *infos; i++) {
        if (!array_push(list, infos[i]))
            return diag_no_memory(diag);
    }
    return true;
}

bool store_client_fetch(StoreClient *client, const CheckpointInfo *info, Bytes *flat, Diag *diag)
{
    wait_for_buffer(client);
    Message message = {MESSAGE_FETCH, .id = info->id};
    size_t size = checkpoint_flat_size(info);
    if (!fit_buffer(client, size, diag) || !store_client_ask(client, message, &message, diag))
        return false;
    *flat = (Bytes){client->buffer.data, size};
    return true;
}

bool store_client_write(StoreClient *client,
                        uint64_t id,
                        FileKind kind,
                        LogRange range,
                        const char *path,
                        Diag *diag)
{
    struct {
        LogRange range;
        char path[PATH_MAX];
    } body = {.range = range};
    if (!path_format(body.path, "%s", path))
        return diag_errno(diag, "cannot name the file");
    Message message = {MESSAGE_WRITE,
                       .id = id,
                       .number = kind,
                       .body = {&body, sizeof range + strlen(path)}};
    client->is_writing = send_message(client, message, diag);
    return client->is_writing;
}

void store_client_await_write(StoreClient *client)
{
    wait_while(client, &client->is_writing);
}
