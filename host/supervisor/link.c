// The socket is SOCK_SEQPACKET. A message is a run of packets, each with a header.
#include "supervisor/link.h"

#include "base/array.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define MARK UINT64_C(0x6b6e696c6c756872)

enum {
    MAX_PACKET = 32 << 10, // Without its header.
    PACKETS_PER_CALL = 256,
    MAX_IDLE_BUFFER = 256 << 10,
};

typedef struct Header {
    uint64_t mark;
    uint64_t number;
    uint32_t kind;
    uint16_t is_last;
    uint16_t has_descriptor; // Only the last packet may.
} Header;

struct Packet {
    Packet *next;
    Header header;
    int descriptor;
    size_t size;
    char bytes[];
};

typedef union Control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Control;

bool link_make_sockets(int ends[2], Diag *diag)
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ||
           diag_errno(diag, "cannot make a link to a host");
}

static void drop_first(Link *link)
{
    Packet *packet = link->first;
    link->first = packet->next;
    free(packet);
}

void link_close(Link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    while (link->first)
        drop_first(link);
    text_free(&link->received);
    *link = (Link){.socket = NO_DESCRIPTOR, .is_broken = true};
}

// ---- Sending ----

// False if the socket has no room. What cannot be sent because the other end has gone is dropped,
// and the link breaks only once all that it had sent has been read.
static bool send_packet(Link *link, Header header, const void *bytes, size_t size, int descriptor)
{
    struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = LENGTH(parts)};
    Control control = {0};
    if (header.has_descriptor) {
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    if (link->is_broken || sendmsg(link->socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
        return true;
    if (errno == EAGAIN || errno == EINTR || errno == ETOOMANYREFS)
        return false;
    link->is_broken = errno != EPIPE && errno != ECONNRESET;
    return true;
}

// Moves the message past its next packet, and gives that packet's header.
static Header cut_packet(LinkMessage *message, const void **bytes, size_t *size)
{
    *bytes = message->size ? message->bytes : "";
    *size = message->size < MAX_PACKET ? message->size : MAX_PACKET;
    message->bytes = (const char *)*bytes + *size;
    message->size -= *size;
    bool is_last = !message->size;
    return (
        Header){MARK, message->number, message->kind, is_last, is_last && message->has_descriptor};
}

void link_flush(Link *link)
{
    for (const Packet *next; (next = link->first); drop_first(link)) {
        if (!send_packet(link, next->header, next->bytes, next->size, next->descriptor))
            return;
    }
}

void link_post(Link *link, LinkMessage message)
{
    do {
        const void *bytes;
        size_t size;
        Header header = cut_packet(&message, &bytes, &size);
        if (!link->first && send_packet(link, header, bytes, size, message.descriptor))
            continue;
        Packet *packet = malloc(sizeof *packet + size);
        if (!packet) {
            link->is_broken = true;
            return;
        }
        *packet = (Packet){.header = header, .descriptor = message.descriptor, .size = size};
        memcpy(packet->bytes, bytes, size);
        *(link->first ? &link->last->next : &link->first) = packet;
        link->last = packet;
    } while (message.size);
}

void link_send(Link *link, LinkMessage message)
{
    do {
        const void *bytes;
        size_t size;
        Header header = cut_packet(&message, &bytes, &size);
        while (!send_packet(link, header, bytes, size, message.descriptor))
            poll(&(struct pollfd){.fd = link->socket, .events = POLLOUT}, 1, -1);
    } while (message.size);
}

// ---- Receiving ----

// Closes all but the first. The buffer's padding leaves room for a second.
static int take_descriptor(struct msghdr *packet)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(packet);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return NO_DESCRIPTOR;
    int descriptors[sizeof(Control) / sizeof(int)] = {NO_DESCRIPTOR};
    size_t size = control->cmsg_len - CMSG_LEN(0);
    memcpy(descriptors, CMSG_DATA(control), size);
    for (size_t i = 1; i < size / sizeof(int); i++)
        close(descriptors[i]);
    return descriptors[0];
}

// An empty packet reads like the end.
static bool has_hung_up(int socket)
{
    struct pollfd slot = {.fd = socket, .events = POLLRDHUP};
    char byte;
    return poll(&slot, 1, 0) > 0 && recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) <= 0;
}

// False if none is there. The header of a packet that is not ours is zero.
static bool receive_packet(Link *link, Header *header, int *descriptor)
{
    Text *text = &link->received;
    link->is_broken |= !text_reserve(text, MAX_PACKET);
    if (link->is_broken)
        return false;
    Control control;
    struct iovec parts[] = {{header, sizeof *header}, {text->bytes + text->length, MAX_PACKET}};
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = LENGTH(parts),
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t got = recvmsg(link->socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    // A host that died with packets unread gives ECONNRESET once, before what it had sent.
    if (got < 0 && errno != ECONNRESET) {
        link->is_broken = errno != EAGAIN && errno != EINTR;
        return false;
    }
    *descriptor = got < 0 ? NO_DESCRIPTOR : take_descriptor(&packet);
    link->is_broken = got == 0 && has_hung_up(link->socket);
    if (got >= (ssize_t)sizeof *header && header->mark == MARK)
        text->length += (size_t)got - sizeof *header;
    else
        *header = (Header){0};
    text->bytes[text->length] = '\0';
    if (*descriptor >= 0 && !(header->is_last && header->has_descriptor))
        close(*descriptor);
    return true;
}

bool link_receive(Link *link, LinkMessage *message)
{
    if (!link->is_partial && link->received.capacity > MAX_IDLE_BUFFER)
        text_free(&link->received);
    if (!link->is_partial)
        text_clear(&link->received);
    link->is_partial = true;
    Header header;
    int descriptor;
    for (int i = 0; i < PACKETS_PER_CALL && receive_packet(link, &header, &descriptor); i++) {
        if (!header.is_last)
            continue;
        *message = (LinkMessage){
            .kind = header.kind,
            .number = header.number,
            .bytes = link->received.bytes,
            .size = link->received.length,
            .has_descriptor = header.has_descriptor,
            .descriptor = header.has_descriptor ? descriptor : NO_DESCRIPTOR,
        };
        link->is_partial = false;
        return true;
    }
    return false;
}
