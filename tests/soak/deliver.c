#include "soak/deliver.h"

#include "os/files.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static Text compiled(const char *name)
{
    Text bytes = {0};
    Diag diag;
    const char *path = formatted(BINARY_DIR "/tests/soak/%s.so", name);
    cr_assert(file_read(path, SIZE_MAX, &bytes, &diag), "%s", diag.message);
    return bytes;
}

Text herd_build(unsigned shape, Flaw flaw, uint64_t number)
{
    Text bytes = compiled(formatted("herd%u", shape));
    Label label = {LABEL_MARK, FLAW_NONE, 0};
    void *place = memmem(bytes.bytes, bytes.length, &label, sizeof label);
    cr_assert(place);
    label.flaw = (char)flaw;
    label.number = number;
    memcpy(place, &label, sizeof label);
    return bytes;
}

Text sample_build(const char *name, uint64_t number)
{
    Text bytes = compiled(name);
    text_add_bytes(&bytes, &number, sizeof number);
    return bytes;
}

void deliver(const char *path, const void *bytes, size_t size, Way way)
{
    static const char elsewhere[] = "staged";
    if (way == WAY_RENAME || way == WAY_LINK)
        write_bytes(elsewhere, bytes, size);
    if (way == WAY_DELETE || way == WAY_LINK)
        cr_assert(unlink(path) == 0);
    if (way == WAY_EMPTY)
        write_bytes(path, "", 0);

    if (way == WAY_RENAME)
        cr_assert(rename(elsewhere, path) == 0);
    else if (way == WAY_LINK)
        cr_assert(link(elsewhere, path) == 0 && unlink(elsewhere) == 0);
    else
        write_bytes(path, bytes, size);
}

void deliver_more(const char *path, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    cr_assert(file >= 0 && file_write_all(file, bytes, size));
    close(file);
}
