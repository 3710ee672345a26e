#include "plugin/manifest_reader.h"

#include "base/limits.h"

enum {
    MAX_STRUCT_SIZE = 1024 // Far more than any level will make a record.
};

bool reader_fail_unknown(Reader *reader, const char *what, uint32_t value)
{
    return reader_fail(reader,
                       "unknown %s %u; the plugin is built for ABI level %u, and this host has "
                       "level %u",
                       what,
                       value,
                       reader->level,
                       RH_ABI_LEVEL);
}

bool reader_blame(Reader *reader, const Record *record)
{
    if (*record->path)
        diag_prefix(reader->diag, "%s:%u: ", record->path, record->line);
    return false;
}

bool reader_charge(Reader *reader, uint64_t bytes)
{
    if (bytes > MAX_MANIFEST_BYTES - reader->spent)
        return reader_fail(reader,
                           "its declarations take more than %d MiB",
                           MAX_MANIFEST_BYTES >> 20);
    reader->spent += bytes;
    return true;
}

void *reader_allocate(Reader *reader, Arena *arena, size_t count, size_t size)
{
    if (!reader_charge(reader, (uint64_t)count * size))
        return NULL;
    void *memory = arena_array(arena, count, size);
    if (!memory)
        (void)diag_no_memory(reader->diag);
    return memory;
}

static bool leads_nowhere(Reader *reader, uint64_t address)
{
    if (!address)
        return reader_fail(reader, "the manifest has a null pointer, or one set only at run time");
    if (address == UNRESOLVED)
        return reader_fail(reader, "the manifest points to something in another library");
    return reader_fail(reader, "the manifest is damaged: a pointer leads outside the file");
}

bool reader_bytes(Reader *reader, uint64_t address, void *out, size_t size)
{
    if (!reader_charge(reader, size))
        return false;
    if (!address || (reader->file && !elf_file_segment(reader->file, PT_LOAD, address, size)))
        return leads_nowhere(reader, address);
    if (!reader->file) {
        memcpy(out, (const void *)(uintptr_t)address, size);
        return true;
    }
    // A segment is zero beyond what the file holds of it.
    memset(out, 0, size);
    uint64_t available;
    const char *bytes = elf_file_bytes_from(reader->file, address, &available);
    if (bytes)
        memcpy(out, bytes, size < available ? size : available);
    relocations_apply(reader->relocations, address, out, size);
    return true;
}

bool reader_struct(Reader *reader, uint64_t address, uint32_t given, void *out, size_t size)
{
    unsigned char bytes[MAX_STRUCT_SIZE];
    if (!given || given % sizeof(uint32_t) || given > sizeof bytes)
        return reader_fail(reader, "the manifest is damaged: a size or stride is %u", given);
    memset(bytes, 0, size);
    if (!reader_bytes(reader, address, bytes, given))
        return false;
    for (uint32_t at = (uint32_t)size; at < given; at++) {
        if (bytes[at])
            return reader_fail_unknown(reader, "member of a record, at byte", at);
    }
    memcpy(out, bytes, size);
    return true;
}

bool reader_record(Reader *reader, uint64_t address, rh_record_kind kind, void *out, size_t size)
{
    rh_record head;
    if (!reader_bytes(reader, address, &head, sizeof head))
        return false;
    if (head.kind != kind || head.struct_size < sizeof head)
        return reader_fail(reader, "the manifest is damaged: a record has the wrong kind or size");
    return reader_struct(reader, address, head.struct_size, out, size);
}

bool reader_element(Reader *reader,
                    const void *array,
                    uint32_t stride,
                    uint32_t index,
                    void *out,
                    size_t size)
{
    return reader_struct(reader, ADDRESS(array) + (uint64_t)index * stride, stride, out, size);
}

static bool find_text(Reader *reader, const char *pointer, const char *what, const char **text)
{
    if (!pointer)
        return reader_fail(reader, "%s is missing", what);
    uint64_t available = UINT64_MAX;
    *text =
        reader->file ? elf_file_bytes_from(reader->file, ADDRESS(pointer), &available) : pointer;
    if (!*text)
        return leads_nowhere(reader, ADDRESS(pointer));
    size_t most = available > MAX_MANIFEST_TEXT ? MAX_MANIFEST_TEXT + 1 : available;
    size_t length = strnlen(*text, most);
    if (length == most)
        return reader_fail(reader, "%s does not end within %d bytes", what, MAX_MANIFEST_TEXT);
    return reader_charge(reader, length);
}

const char *reader_text(Reader *reader, const char *pointer, const char *what)
{
    const char *text = NULL;
    return find_text(reader, pointer, what, &text) ? text : NULL;
}

static bool check_name(Reader *reader, const char *name, const char *what)
{
    size_t length = strlen(name);
    if (!length || length > MAX_NAME)
        return reader_fail(reader, "%s must have 1 to %d bytes", what, MAX_NAME);
    bool is_printable = utf8_is_valid(name, length);
    for (size_t i = 0; i < length; i++)
        is_printable &= (unsigned char)name[i] >= ' ' && name[i] != '\x7f';
    return is_printable || reader_fail(reader, "%s, '%s', is not printable UTF-8", what, name);
}

const char *reader_name(Reader *reader, const char *pointer, const char *what)
{
    const char *name = reader_text(reader, pointer, what);
    return name && check_name(reader, name, what) ? name : NULL;
}

const char *reader_keep(Reader *reader, const char *text)
{
    if (!text)
        return NULL;
    const char *copy = arena_string(&reader->plugin->arena, text);
    if (!copy)
        (void)diag_no_memory(reader->diag);
    return copy;
}

static bool has_access(const Reader *reader, uint64_t address, uint64_t size, uint32_t flag)
{
    if (!address || !reader->file)
        return address != 0;
    const Elf64_Phdr *segment = elf_file_segment(reader->file, PT_LOAD, address, size);
    if (!segment || !(segment->p_flags & flag))
        return false;
    return flag != PF_W || !elf_file_segment(reader->file, PT_GNU_RELRO, address, 1);
}

bool reader_check_function(Reader *reader, uint64_t address)
{
    return has_access(reader, address, 1, PF_X) ||
           reader_fail(reader, "its function is not an ordinary one that this plugin defines");
}

bool reader_add_slot(Reader *reader, uint64_t address, uint32_t id)
{
    if (address % sizeof id || !has_access(reader, address, sizeof id, PF_W))
        return reader_fail(reader, "its id slot is missing, misaligned or not writable");
    return array_push(&reader->slots, (IdSlot){address, id}) || diag_no_memory(reader->diag);
}

Records reader_records(const Reader *reader, rh_record_kind kind)
{
    Records records = {0};
    for (uint32_t i = 0; i < reader->records.count; i++) {
        if (reader->records.items[i].kind == kind && !records.count++)
            records.items = &reader->records.items[i];
    }
    return records;
}
