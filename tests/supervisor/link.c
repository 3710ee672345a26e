// Messages of any size arrive whole and in order, whatever else is written to the socket.
#include "supervisor/link.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static Link sender;
static Link receiver;

static void open_links(void)
{
    int ends[2];
    Diag diag;
    cr_assert(link_make_sockets(ends, &diag));
    sender = (Link){.socket = ends[0]};
    receiver = (Link){.socket = ends[1]};
}

static void close_links(void)
{
    link_close(&sender);
    link_close(&receiver);
}

TestSuite(link, .init = open_links, .fini = close_links);

static LinkMessage next_message(void)
{
    LinkMessage message;
    while (!link_receive(&receiver, &message)) {
        cr_assert(!receiver.is_broken);
        link_flush(&sender);
    }
    return message;
}

Test(link, messages_survive_junk_between_their_packets)
{
    enum {
        LARGEST = 1 << 20
    };
    uint64_t seed = 1;
    char *bytes = keep_memory(malloc(LARGEST));
    for (size_t i = 0; i < LARGEST; i++)
        bytes[i] = (char)random_next(&seed);
    cr_assert(fcntl(sender.socket, F_SETFL, O_NONBLOCK) == 0);
    for (uint64_t round = 0; round < 200; round++) {
        size_t size = random_below(&seed, 1U << random_below(&seed, 21));
        bool has_descriptor = round % 3 == 0;
        (void)!write(sender.socket, bytes, round % 2 ? random_below(&seed, 50000) : 0);
        link_post(&sender, (LinkMessage){7, round, bytes, size, has_descriptor, STDERR_FILENO});
        (void)!write(sender.socket, bytes, random_below(&seed, 40));
        LinkMessage message = next_message();
        cr_assert(message.kind == 7 && message.number == round && message.size == size);
        cr_assert(memcmp(message.bytes, bytes, size) == 0);
        cr_assert(has_descriptor ? close(message.descriptor) == 0 : message.descriptor < 0);
    }
}

Test(link, what_was_sent_before_a_death_is_read_before_the_link_breaks)
{
    link_post(&receiver, (LinkMessage){.kind = 1}); // Left unread, which resets the connection.
    link_send(&sender, (LinkMessage){.kind = 2});
    link_close(&sender);
    link_post(&receiver, (LinkMessage){.kind = 1});
    cr_assert_eq(next_message().kind, 2);
    LinkMessage message;
    cr_assert(!link_receive(&receiver, &message) && receiver.is_broken);
}
