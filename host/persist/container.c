// Each checksum seeds the next, so sections can be neither reordered nor taken from another save.
#include "persist/container.h"

#include "os/files.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are saved as memory holds them");

// Every later format starts like this too, which tells a newer file from a damaged one.
typedef struct FileHead {
    char magic[SAVE_MAGIC_SIZE];
    uint32_t format;
    uint32_t reserved;
    uint64_t size;
    uint64_t checksum;
} FileHead;

typedef struct SectionHead {
    char tag[4];
    uint32_t flags;
    uint64_t size;
} SectionHead;

enum {
    SECTION_OPTIONAL = 1,
    SECTION_FRAME = sizeof(SectionHead) + sizeof(uint64_t),
    BUFFER_SIZE = 64 << 10,
    // Small enough that the second of the checksum and the copy finds the bytes in the cache.
    CHUNK_SIZE = 256 << 10,
    WRITE_AHEAD = 16 * CHUNK_SIZE,
};

const ContainerFormat save_container = {"\x89RHSAVE\n", SAVE_FORMAT, "save"};

static uint64_t head_checksum(const FileHead *head)
{
    return XXH3_64bits(head, offsetof(FileHead, checksum));
}

uint64_t section_size(const Section *section)
{
    uint64_t size = 0;
    for (size_t i = 0; i < section->count; i++)
        size += section->parts[i].size;
    return size;
}

// Small parts are gathered, so that a world of many tables is not a system call for each column.
typedef struct Writer {
    int descriptor;
    XXH3_state_t *hash;
    char *buffer;
    size_t buffered;
    size_t unsynced;
} Writer;

static bool write_through(Writer *writer, const void *bytes, size_t size)
{
    if (!file_write_all(writer->descriptor, bytes, size))
        return false;
    // The disk starts on this much while the rest is written. Only the fsync promises anything.
    if ((writer->unsynced += size) >= WRITE_AHEAD) {
        sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        writer->unsynced = 0;
    }
    return true;
}

static bool flush(Writer *writer)
{
    size_t size = writer->buffered;
    writer->buffered = 0;
    return write_through(writer, writer->buffer, size);
}

static bool write_hashed(Writer *writer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += CHUNK_SIZE) {
        const char *chunk = (const char *)bytes + done;
        size_t length = MIN(size - done, CHUNK_SIZE);
        XXH3_64bits_update(writer->hash, chunk, length);
        if (length > BUFFER_SIZE - writer->buffered && !flush(writer))
            return false;
        if (length <= BUFFER_SIZE) {
            memcpy(writer->buffer + writer->buffered, chunk, length);
            writer->buffered += length;
        } else if (!write_through(writer, chunk, length)) {
            return false;
        }
    }
    return true;
}

static bool write_section(Writer *writer, const Section *section, uint64_t *checksum)
{
    SectionHead head = {.size = section_size(section)};
    memcpy(head.tag, section->tag, sizeof head.tag);
    XXH3_64bits_reset_withSeed(writer->hash, *checksum);
    bool done = write_hashed(writer, &head, sizeof head);
    for (size_t i = 0; done && i < section->count; i++)
        done = write_hashed(writer, section->parts[i].data, section->parts[i].size);
    *checksum = XXH3_64bits_digest(writer->hash);
    return done && write_hashed(writer, checksum, sizeof *checksum);
}

bool container_write(const ContainerFormat *format,
                     int descriptor,
                     const Section *sections,
                     uint32_t count,
                     uint64_t *size)
{
    FileHead head = {.format = format->number, .size = sizeof head};
    memcpy(head.magic, format->magic, sizeof head.magic);
    for (uint32_t i = 0; i < count; i++)
        head.size += SECTION_FRAME + section_size(&sections[i]);
    head.checksum = head_checksum(&head);
    *size = head.size;
    Writer writer = {.descriptor = descriptor, XXH3_createState(), malloc(BUFFER_SIZE)};
    uint64_t checksum = head.checksum;
    bool done = writer.hash && writer.buffer && write_through(&writer, &head, sizeof head);
    for (uint32_t i = 0; done && i < count; i++)
        done = write_section(&writer, &sections[i], &checksum);
    done = done && flush(&writer);
    int cause = errno;
    XXH3_freeState(writer.hash);
    free(writer.buffer);
    errno = cause;
    return done;
}

void container_reseal(void *bytes, size_t size)
{
    FileHead head;
    if (size < sizeof head)
        return;
    memcpy(&head, bytes, sizeof head);
    head.size = size;
    head.checksum = head_checksum(&head);
    memcpy(bytes, &head, sizeof head);
    uint64_t checksum = head.checksum;
    for (size_t at = sizeof head; size - at >= SECTION_FRAME;) {
        char *start = (char *)bytes + at;
        SectionHead section;
        memcpy(&section, start, sizeof section);
        if (section.size > size - at - SECTION_FRAME)
            return;
        checksum = XXH3_64bits_withSeed(start, sizeof section + section.size, checksum);
        memcpy(start + sizeof section + section.size, &checksum, sizeof checksum);
        at += SECTION_FRAME + section.size;
    }
}

// The message follows "the save" or "the recording".
#define refuse(reader, ...)                                          \
    (diag_set((reader)->diag, RH_ERROR_BAD_SAVE, __VA_ARGS__),       \
     diag_prefix((reader)->diag, "the %s ", (reader)->format->noun), \
     false)

static bool read_exactly(ContainerReader *reader, unsigned char *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(reader->descriptor, to + done, size - done, reader->offset + done);
        if (got == 0)
            return refuse(reader, "is truncated: it shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return diag_errno(reader->diag, "cannot read the save");
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

// The file must have that many bytes left. Large pieces go straight to their place.
static bool take(ContainerReader *reader, void *to, size_t size)
{
    size_t ready = MIN(size, reader->window_size);
    if (ready) {
        memcpy(to, reader->window, ready);
        reader->window += ready;
        reader->window_size -= ready;
        reader->offset += ready;
    }
    unsigned char *rest = (unsigned char *)to + ready;
    size -= ready;
    if (!size)
        return true;
    if (size >= BUFFER_SIZE / 2) {
        bool done = read_exactly(reader, rest, size);
        reader->offset += size;
        return done;
    }
    reader->window = reader->buffer;
    reader->window_size = MIN(reader->size - reader->offset, BUFFER_SIZE);
    return read_exactly(reader, reader->buffer, reader->window_size) && take(reader, rest, size);
}

static bool check_size(ContainerReader *reader, uint64_t expected)
{
    if (reader->size == expected)
        return true;
    return refuse(reader,
                  "is %s: it has %" PRIu64 " bytes, and should have %" PRIu64,
                  reader->size < expected ? "truncated" : "damaged",
                  reader->size,
                  expected);
}

static bool read_head(ContainerReader *reader)
{
    reader->buffer = malloc(BUFFER_SIZE);
    reader->hash = XXH3_createState();
    if (!reader->buffer || !reader->hash)
        return diag_no_memory(reader->diag);
    if (!reader->size)
        return diag_fail(reader->diag,
                         RH_ERROR_BAD_SAVE,
                         "the file is empty: it is a truncated %s, or none",
                         reader->format->noun);
    FileHead head = {0};
    if (!take(reader, &head, MIN(reader->size, sizeof head)))
        return false;
    if (memcmp(head.magic, reader->format->magic, MIN(reader->size, sizeof head.magic)) != 0)
        return diag_fail(reader->diag,
                         RH_ERROR_BAD_SAVE,
                         "the file is not a %s, or its first bytes are damaged",
                         reader->format->noun);
    if (reader->size < sizeof head)
        return refuse(reader, "is truncated: it ends within its header");
    if (head.checksum != head_checksum(&head))
        return refuse(reader, "is damaged: the checksum of its header is wrong");
    if (head.format > reader->format->number)
        return refuse(reader,
                      "has format %" PRIu32 ", which is newer than this rehull's format %u",
                      head.format,
                      reader->format->number);
    if (!head.format || head.reserved)
        return refuse(reader, "is damaged: its header names no format");
    reader->checksum = head.checksum;
    return check_size(reader, head.size);
}

static bool open_descriptor_as(ContainerReader *reader,
                               const ContainerFormat *format,
                               int descriptor,
                               Diag *diag)
{
    *reader = (ContainerReader){.format = format, .descriptor = descriptor, .diag = diag};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return diag_errno(diag, "cannot read the %s", format->noun);
    if (!S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "not a regular file");
    reader->size = (uint64_t)status.st_size;
    return read_head(reader);
}

bool container_open_descriptor(ContainerReader *reader, int descriptor, Diag *diag)
{
    return open_descriptor_as(reader, &save_container, descriptor, diag);
}

bool container_check_header(const ContainerFormat *format, const char *path, Diag *diag)
{
    size_t size;
    int descriptor = file_open_regular(path, &size, diag);
    if (descriptor < 0)
        return false;
    ContainerReader reader;
    bool is_sound = open_descriptor_as(&reader, format, descriptor, diag);
    container_close(&reader);
    close(descriptor);
    if (!is_sound)
        diag_prefix(diag, "%s: ", path);
    return is_sound;
}

bool container_open_as(ContainerReader *reader,
                       const ContainerFormat *format,
                       const void *bytes,
                       size_t size,
                       Diag *diag)
{
    *reader = (ContainerReader){
        .format = format,
        .descriptor = -1,
        .size = size,
        .window = bytes,
        .window_size = size,
        .diag = diag,
    };
    return read_head(reader);
}

bool container_open_bytes(ContainerReader *reader, const void *bytes, size_t size, Diag *diag)
{
    return container_open_as(reader, &save_container, bytes, size, diag);
}

void container_close(ContainerReader *reader)
{
    free(reader->buffer);
    XXH3_freeState(reader->hash);
}

static bool enter_any(ContainerReader *reader, SectionHead *head)
{
    uint64_t start = reader->offset;
    uint64_t room = reader->size - start;
    if (room >= SECTION_FRAME && !take(reader, head, sizeof *head))
        return false;
    if (room < SECTION_FRAME || head->size > room - SECTION_FRAME)
        return refuse(reader,
                      "is damaged: the section at byte %" PRIu64 " runs past its end",
                      start);
    for (size_t i = 0; i < sizeof head->tag; i++)
        reader->tag[i] = head->tag[i] >= ' ' && head->tag[i] <= '~' ? head->tag[i] : '?';
    reader->left = head->size;
    XXH3_64bits_reset_withSeed(reader->hash, reader->checksum);
    XXH3_64bits_update(reader->hash, head, sizeof *head);
    return true;
}

bool container_read(ContainerReader *reader, void *to, size_t size)
{
    assert(size <= reader->left);
    reader->left -= size;
    for (size_t done = 0; done < size; done += CHUNK_SIZE) {
        size_t chunk = MIN(size - done, CHUNK_SIZE);
        if (!take(reader, (char *)to + done, chunk))
            return false;
        XXH3_64bits_update(reader->hash, (char *)to + done, chunk);
    }
    return true;
}

bool container_leave(ContainerReader *reader)
{
    unsigned char skipped[4096];
    while (reader->left) {
        if (!container_read(reader, skipped, MIN(reader->left, sizeof skipped)))
            return false;
    }
    if (!take(reader, &reader->checksum, sizeof reader->checksum))
        return false;
    if (reader->checksum == XXH3_64bits_digest(reader->hash))
        return true;
    return refuse(reader, "is damaged: the checksum of section %s is wrong", reader->tag);
}

static bool refuse_unexpected(ContainerReader *reader)
{
    return container_leave(reader) &&
           refuse(reader,
                  "is newer than this rehull, which expects no section %s there",
                  reader->tag);
}

// Enters the next section that is not optional, unless the file ends first.
static bool look_ahead(ContainerReader *reader)
{
    while (!reader->is_ahead && reader->offset < reader->size) {
        SectionHead head;
        if (!enter_any(reader, &head))
            return false;
        if (head.flags > SECTION_OPTIONAL)
            return refuse_unexpected(reader);
        reader->is_ahead = !head.flags;
        if (head.flags && !container_leave(reader))
            return false;
    }
    return true;
}

bool container_enter(ContainerReader *reader, const char *tag, bool required, bool *found)
{
    if (!look_ahead(reader))
        return false;
    *found = reader->is_ahead && strcmp(reader->tag, tag) == 0;
    if (*found)
        reader->is_ahead = false;
    if (*found || !required)
        return true;
    return reader->is_ahead ? refuse_unexpected(reader)
                            : refuse(reader, "is damaged: it lacks section %s", tag);
}

bool container_finish(ContainerReader *reader)
{
    return look_ahead(reader) && (!reader->is_ahead || refuse_unexpected(reader));
}

bool container_file_is(const ContainerFormat *format, const char *path)
{
    int descriptor = file_open(path);
    if (descriptor < 0)
        return false;
    char magic[SAVE_MAGIC_SIZE];
    ssize_t got = pread(descriptor, magic, sizeof magic, 0);
    close(descriptor);
    return got > 0 && memcmp(magic, format->magic, (size_t)got) == 0;
}
