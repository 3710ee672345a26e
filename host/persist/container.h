// The frame of a save: a header and a chain of checksummed sections, whatever they hold.
// docs/save-format.md gives every byte, and format 1 never changes.
#ifndef PERSIST_CONTAINER_H
#define PERSIST_CONTAINER_H

#include "base/bytes.h"
#include "base/diag.h"

enum {
    SAVE_FORMAT = 1,
    SAVE_MAGIC_SIZE = 8,
};

// A kind of file that has this frame.
typedef struct ContainerFormat {
    char magic[SAVE_MAGIC_SIZE + 1];
    uint32_t number;
    const char *noun;
} ContainerFormat;

extern const ContainerFormat save_container;

// Whether the file starts as one of that kind does, be it whole, damaged or of a newer format.
bool container_file_is(const ContainerFormat *format, const char *path);

// Checks the file's header, and its size against that, without reading the rest. A failure names
// it.
bool container_check_header(const ContainerFormat *format, const char *path, Diag *diag);

// Its contents are its parts, one after another.
typedef struct Section {
    const char *tag;
    const Bytes *parts;
    size_t count;
} Section;

uint64_t section_size(const Section *section);

// Writes a whole file, and gives its size. Fails with errno set.
bool container_write(const ContainerFormat *format,
                     int descriptor,
                     const Section *sections,
                     uint32_t count,
                     uint64_t *size);

// Makes the header's size and every checksum right, as far as the sections can be followed, so that
// a test or a fuzzer that changes a save reaches the checks behind them.
void container_reseal(void *bytes, size_t size);

// Reads a file once, from start to end. Its failures do not name the file.
typedef struct ContainerReader {
    const ContainerFormat *format;
    int descriptor; // Negative if the window is the whole file.
    uint64_t size;
    uint64_t offset; // Of the next byte to take.
    const unsigned char *window;
    size_t window_size; // The bytes at `offset` that have been read already.
    unsigned char *buffer;
    struct XXH3_state_s *hash;
    uint64_t checksum; // The latest, which seeds the next.
    char tag[5];       // Of the current section.
    uint64_t left;     // In the current section.
    bool is_ahead;     // The current section is one that nobody has asked for yet.
    Diag *diag;
} ContainerReader;

// These check the header. Close the reader either way; that leaves the descriptor open.
bool container_open_descriptor(ContainerReader *reader, int descriptor, Diag *diag);
bool container_open_bytes(ContainerReader *reader, const void *bytes, size_t size, Diag *diag);
// For bytes that are not a save.
bool container_open_as(ContainerReader *reader,
                       const ContainerFormat *format,
                       const void *bytes,
                       size_t size,
                       Diag *diag);
void container_close(ContainerReader *reader);

// Enters the next section that is not optional, if it has this tag. It must if it is `required`.
bool container_enter(ContainerReader *reader, const char *tag, bool required, bool *found);
// At most `left` bytes. They are not to be trusted until the section is left.
bool container_read(ContainerReader *reader, void *to, size_t size);
// Passes over the rest of the section, and checks its checksum.
bool container_leave(ContainerReader *reader);
// Checks that only optional sections remain.
bool container_finish(ContainerReader *reader);

#endif
