// Records of little-endian numbers and strings, as saves and the store's messages hold them.
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/text.h"

#include <stdint.h>

typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

static inline void put_u32(Text *to, uint32_t number)
{
    text_add_bytes(to, &number, sizeof number);
}

static inline void put_u64(Text *to, uint64_t number)
{
    text_add_bytes(to, &number, sizeof number);
}

static inline void put_string(Text *to, const char *string)
{
    text_add_bytes(to, string, strlen(string) + 1);
}

// The size as a u64, and then the bytes.
static inline void put_block(Text *to, const void *bytes, size_t size)
{
    put_u64(to, size);
    text_add_bytes(to, bytes, size);
}

// Taking more than there is gives zero or nothing and sets `overrun`, so a reader need only look at
// the end of a record.
typedef struct ByteReader {
    const char *next;
    size_t left;
    bool overrun;
} ByteReader;

static inline ByteReader byte_reader(const void *bytes, size_t size)
{
    return (ByteReader){.next = bytes, .left = size};
}

static inline const char *take_bytes(ByteReader *from, size_t size)
{
    from->overrun |= size > from->left;
    if (from->overrun || !from->next)
        return NULL;
    from->next += size;
    from->left -= size;
    return from->next - size;
}

// Copies the bytes, or zeroes.
static inline void take_into(ByteReader *from, void *to, size_t size)
{
    const char *bytes = take_bytes(from, size);
    if (bytes)
        memcpy(to, bytes, size);
    else
        memset(to, 0, size);
}

static inline uint32_t take_u32(ByteReader *from)
{
    uint32_t number;
    take_into(from, &number, sizeof number);
    return number;
}

static inline uint64_t take_u64(ByteReader *from)
{
    uint64_t number;
    take_into(from, &number, sizeof number);
    return number;
}

static inline const char *take_string(ByteReader *from)
{
    const char *string = take_bytes(from, (from->left ? strnlen(from->next, from->left) : 0) + 1);
    return string ? string : "";
}

static inline Bytes take_block(ByteReader *from)
{
    size_t size = take_u64(from);
    const char *bytes = take_bytes(from, size);
    return (Bytes){bytes ? bytes : "", bytes ? size : 0};
}

#endif
