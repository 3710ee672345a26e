#include "checkpoints/messages.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define MESSAGE_MARK UINT64_C(0x65726f7473687289)

typedef struct Head {
    uint64_t mark;
    uint32_t kind;
    uint32_t code;
    uint64_t id;
    uint64_t number;
} Head;

bool message_send(int socket, Message message, int flags)
{
    Head head = {MESSAGE_MARK, message.kind, message.code, message.id, message.number};
    struct iovec parts[] = {
        {&head, sizeof head},
        {(void *)message.body.data, MIN(message.body.size, MAX_MESSAGE_BODY)},
    };
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = LENGTH(parts)};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, flags | MSG_NOSIGNAL)) >= 0;
}

bool message_receive(int socket, Message *message, Inbox *inbox, int flags)
{
    Head head;
    struct iovec parts[] = {{&head, sizeof head}, {inbox->body, MAX_MESSAGE_BODY}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = LENGTH(parts)};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, flags));
    // A peer that dies with messages unread causes this once. What it had sent can still be read.
    if (size < 0 && errno == ECONNRESET)
        size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, flags));
    if (size < 0)
        return false;
    if ((size_t)size < sizeof head || head.mark != MESSAGE_MARK) {
        errno = size ? EBADMSG : EPIPE;
        return false;
    }
    Bytes body = {inbox->body, (size_t)size - sizeof head};
    inbox->body[body.size] = '\0';
    *message = (Message){.kind = head.kind, head.code, head.id, head.number, body};
    return true;
}

Message message_failure(uint32_t kind, const Diag *diag)
{
    return (Message){kind, diag->code, .body = string_bytes(diag->message)};
}
