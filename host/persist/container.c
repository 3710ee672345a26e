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

static const char tags[SECTION_COUNT][5] =
    {"HOST", "KEYS", "WRLD", "TABS", "ROWS", "FREE", "NAME", "TIME"};

static uint64_t head_checksum(const FileHead *head)
{
    return XXH3_64bits(head, offsetof(FileHead, checksum));
}

static bool write_hashed(int descriptor, XXH3_state_t *hash, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += CHUNK_SIZE) {
        size_t chunk = MIN(size - done, CHUNK_SIZE);
        XXH3_64bits_update(hash, (const char *)bytes + done, chunk);
        if (!file_write_all(descriptor, (const char *)bytes + done, chunk))
            return false;
        // The disk starts on this much while the rest is written. Only the fsync promises anything.
        if ((done + chunk) % WRITE_AHEAD == 0)
            sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

static bool
write_sections(int descriptor, XXH3_state_t *hash, const Bytes *sections, uint64_t checksum)
{
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++) {
        SectionHead head = {.size = sections[kind].size};
        memcpy(head.tag, tags[kind], sizeof head.tag);
        XXH3_64bits_reset_withSeed(hash, checksum);
        if (!write_hashed(descriptor, hash, &head, sizeof head) ||
            !write_hashed(descriptor, hash, sections[kind].data, sections[kind].size))
            return false;
        checksum = XXH3_64bits_digest(hash);
        if (!file_write_all(descriptor, &checksum, sizeof checksum))
            return false;
    }
    return true;
}

bool container_write(int descriptor, const Bytes sections[SECTION_COUNT], uint64_t *size)
{
    FileHead head = {.format = SAVE_FORMAT, .size = sizeof head};
    memcpy(head.magic, SAVE_MAGIC, sizeof head.magic);
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++)
        head.size += SECTION_FRAME + sections[kind].size;
    head.checksum = head_checksum(&head);
    *size = head.size;
    XXH3_state_t *hash = XXH3_createState();
    bool done = hash && file_write_all(descriptor, &head, sizeof head) &&
                write_sections(descriptor, hash, sections, head.checksum);
    int cause = errno;
    XXH3_freeState(hash);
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

#define refuse(reader, ...) diag_fail((reader)->diag, RH_ERROR_BAD_SAVE, __VA_ARGS__)

static bool read_exactly(ContainerReader *reader, unsigned char *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(reader->descriptor, to + done, size - done, reader->offset + done);
        if (got == 0)
            return refuse(reader, "the save is truncated: it shrank while it was being read");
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
                  "the save is %s: it has %" PRIu64 " bytes, and should have %" PRIu64,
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
        return refuse(reader, "the file is empty: it is a truncated save, or none");
    FileHead head = {0};
    if (!take(reader, &head, MIN(reader->size, sizeof head)))
        return false;
    if (memcmp(head.magic, SAVE_MAGIC, MIN(reader->size, sizeof head.magic)) != 0)
        return refuse(reader, "the file is not a save, or its first bytes are damaged");
    if (reader->size < sizeof head)
        return refuse(reader, "the save is truncated: it ends within its header");
    if (head.checksum != head_checksum(&head))
        return refuse(reader, "the save is damaged: the checksum of its header is wrong");
    if (head.format > SAVE_FORMAT)
        return refuse(reader,
                      "the save has format %" PRIu32
                      ", which is newer than this rehull's format %d",
                      head.format,
                      SAVE_FORMAT);
    if (!head.format || head.reserved)
        return refuse(reader, "the save is damaged: its header names no format");
    reader->checksum = head.checksum;
    return check_size(reader, head.size);
}

bool container_open_descriptor(ContainerReader *reader, int descriptor, Diag *diag)
{
    *reader = (ContainerReader){.descriptor = descriptor, .diag = diag};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return diag_errno(diag, "cannot read the save");
    if (!S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "not a regular file");
    reader->size = (uint64_t)status.st_size;
    return read_head(reader);
}

bool container_open_bytes(ContainerReader *reader, const void *bytes, size_t size, Diag *diag)
{
    *reader = (ContainerReader){
        .descriptor = -1,
        .size = size,
        .window = bytes,
        .window_size = size,
        .diag = diag,
    };
    return read_head(reader);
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
                      "the save is damaged: the section at byte %" PRIu64 " runs past its end",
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
    return refuse(reader, "the save is damaged: the checksum of section %s is wrong", reader->tag);
}

// With SECTION_COUNT, goes to the end of the file.
static bool seek_section(ContainerReader *reader, SectionKind kind)
{
    while (reader->offset < reader->size) {
        SectionHead head;
        if (!enter_any(reader, &head))
            return false;
        if (kind < SECTION_COUNT && !head.flags && strcmp(reader->tag, tags[kind]) == 0)
            return true;
        if (!container_leave(reader))
            return false;
        if (head.flags != SECTION_OPTIONAL)
            return refuse(reader,
                          "the save is newer than this rehull, which expects no section %s there",
                          reader->tag);
    }
    return kind == SECTION_COUNT ||
           refuse(reader, "the save is damaged: it lacks section %s", tags[kind]);
}

bool container_enter(ContainerReader *reader, SectionKind kind)
{
    return seek_section(reader, kind);
}

bool container_finish(ContainerReader *reader)
{
    return seek_section(reader, SECTION_COUNT);
}

bool container_read_section(ContainerReader *reader, SectionKind kind, Text *contents)
{
    text_clear(contents);
    if (!container_enter(reader, kind))
        return false;
    if (!text_reserve(contents, reader->left))
        return diag_no_memory(reader->diag);
    contents->length = reader->left;
    contents->bytes[contents->length] = '\0';
    return container_read(reader, contents->bytes, contents->length) && container_leave(reader);
}

bool container_verify(int descriptor, Diag *diag)
{
    ContainerReader reader;
    bool whole = container_open_descriptor(&reader, descriptor, diag);
    for (SectionKind kind = 0; whole && kind < SECTION_COUNT; kind++)
        whole = container_enter(&reader, kind) && container_leave(&reader);
    whole = whole && container_finish(&reader);
    container_close(&reader);
    return whole;
}
