// What a host and the checkpoint store say to each other, on a socket that keeps messages apart.
// Checkpoints themselves pass through a buffer of shared memory, which the host makes.
#ifndef CHECKPOINTS_MESSAGES_H
#define CHECKPOINTS_MESSAGES_H

#include "base/bytes.h"
#include "base/diag.h"
#include "checkpoints/checkpoint_info.h"
#include "persist/sections.h"

enum {
    MAX_MESSAGE_BODY = 48 << 10,
    // After the sections of a save, a checkpoint describes the plugins that were running, and the
    // builds that were about to be loaded.
    PLUGINS_SECTION = MAX_SECTIONS,
    INCOMING_SECTION,
    CHECKPOINT_SECTIONS,
};

// Each is answered with a message of the same kind, unless its comment says otherwise. A failure's
// answer has a code, and its text as the body.
typedef enum MessageKind {
    // The body is the RecordedSettings.
    // Answer: `id` is the next checkpoint's; the body is the save's path, if there is one.
    MESSAGE_HELLO = 1,
    // `number` is the id of a new buffer.
    MESSAGE_BUFFER,
    // The body is a CheckpointInfo. The buffer has a TakeHead, the CheckpointBuilds, the
    // PieceHeads, and the bytes of the pieces that changed. It is the store's until the answer.
    MESSAGE_TAKE,
    // The load after checkpoint `id` succeeded. `number` is whether it lost values. No answer.
    MESSAGE_LOADED,
    // A rewind went to checkpoint `id` with its builds. `number` is the checkpoint before that
    // rewind. No answer.
    MESSAGE_REWOUND,
    // Checkpoint `id` loses its name. No answer.
    MESSAGE_FORGET,
    // Answer: the body is the CheckpointInfos. `number` is the bytes held, and `id` the budget.
    MESSAGE_LIST,
    // Answer: the buffer has the sizes of checkpoint `id`'s sections as u64s, and then their bytes.
    MESSAGE_FETCH,
    // Writes checkpoint `id` to the path in the body. `number` is a FileKind. The path follows a
    // LogRange, which says what a recording is to hold. Other messages are served meanwhile.
    // Answer: the body is a WrittenFile.
    MESSAGE_WRITE,
    // Keeps the save as it was opened.
    MESSAGE_KEEP_OPENED,
    // The body goes on the end of the log of inputs. No answer.
    MESSAGE_INPUTS,
    // See stored_log_add_gap: `number` is the last tick, and `id` the parent. No answer.
    MESSAGE_GAP,
    // A replay can pass this point only from checkpoint `id` or an earlier one. No answer.
    MESSAGE_NEED,
    // From the store, unasked. `number` is the level, and the body the text.
    MESSAGE_LOG,
} MessageKind;

typedef enum FileKind {
    FILE_SAVE,
    FILE_DUMP,
    FILE_RECORDING,
} FileKind;

typedef struct WrittenFile {
    uint64_t bytes;
    uint64_t from; // The first and the last tick that it holds.
    uint64_t to;
    uint64_t checkpoint; // That it starts from.
    uint64_t is_exact;   // That is the very tick that was wanted, so no recording was written.
} WrittenFile;

typedef struct Message {
    uint32_t kind;
    rh_error code;
    uint64_t id;
    uint64_t number;
    Bytes body; // A NUL follows one that was received.
} Message;

typedef struct TakeHead {
    uint32_t build_count;
    uint32_t piece_count;
} TakeHead;

typedef struct PieceHead {
    uint64_t id;
    uint64_t size; // Zero if it is unchanged.
    uint32_t section;
    uint32_t unchanged;
} PieceHead;

typedef struct Inbox {
    _Alignas(8) char body[MAX_MESSAGE_BODY + 1];
} Inbox;

// With `flags` as for send and recv. These fail with errno set: EPIPE if the other end has closed,
// and EBADMSG for bytes that are no message, such as a plugin's stray write.
bool message_send(int socket, Message message, int flags);
bool message_receive(int socket, Message *message, Inbox *inbox, int flags);

// The answer that reports a failure. It borrows the text.
Message message_failure(uint32_t kind, const Diag *diag);

static inline Bytes string_bytes(const char *string)
{
    return (Bytes){string, strlen(string)};
}

#endif
