#include "manifest/manifest_reading.h"

#include "base/limits.h"

enum {
    MAX_STRUCT_SIZE = 1024 // Far more than any level will make a record.
};

bool reading_fail_unknown(Reading *reading, const char *what, uint32_t value)
{
    return reading_fail(reading,
                        "unknown %s %u; the plugin is built for ABI level %u, and this host has "
                        "level %u",
                        what,
                        value,
                        reading->level,
                        RH_ABI_LEVEL);
}

bool reading_blame(Reading *reading, const Record *record)
{
    if (*record->path)
        diag_prefix(reading->diag, "%s:%u: ", record->path, record->line);
    return false;
}

bool reading_charge(Reading *reading, uint64_t bytes)
{
    if (bytes > MAX_MANIFEST_BYTES - reading->spent)
        return reading_fail(reading,
                            "its declarations take more than %d MiB",
                            MAX_MANIFEST_BYTES >> 20);
    reading->spent += bytes;
    return true;
}

void *reading_allocate(Reading *reading, Arena *arena, size_t count, size_t size)
{
    if (!reading_charge(reading, (uint64_t)count * size))
        return NULL;
    return diag_allocated(reading->diag, arena_array(arena, count, size));
}

static bool bad_pointer(Reading *reading, uint64_t address)
{
    if (!address)
        return reading_fail(reading,
                            "the manifest has a null pointer, or one set only at run time");
    if (address == UNRESOLVED)
        return reading_fail(reading, "the manifest points to something in another library");
    return reading_fail(reading, "the manifest is damaged: a pointer leads outside the file");
}

bool reading_bytes(Reading *reading, uint64_t address, void *out, size_t size)
{
    if (!reading_charge(reading, size))
        return false;
    if (!address || (reading->file && !elf_file_segment(reading->file, PT_LOAD, address, size)))
        return bad_pointer(reading, address);
    if (!reading->file) {
        memcpy(out, (const void *)(uintptr_t)address, size);
        return true;
    }
    // A segment is zero beyond what the file holds of it.
    memset(out, 0, size);
    uint64_t available;
    const char *bytes = elf_file_bytes_from(reading->file, address, &available);
    if (bytes)
        memcpy(out, bytes, size < available ? size : available);
    relocations_apply(reading->relocations, address, out, size);
    return true;
}

bool reading_struct(Reading *reading, uint64_t address, uint32_t given, void *out, size_t size)
{
    unsigned char bytes[MAX_STRUCT_SIZE];
    if (!given || given % sizeof(uint32_t) || given > sizeof bytes)
        return reading_fail(reading, "the manifest is damaged: a size or stride is %u", given);
    memset(bytes, 0, size);
    if (!reading_bytes(reading, address, bytes, given))
        return false;
    for (uint32_t at = (uint32_t)size; at < given; at++) {
        if (bytes[at])
            return reading_fail_unknown(reading, "member of a record, at byte", at);
    }
    memcpy(out, bytes, size);
    return true;
}

bool reading_record(Reading *reading, uint64_t address, rh_record_kind kind, void *out, size_t size)
{
    rh_record head;
    if (!reading_bytes(reading, address, &head, sizeof head))
        return false;
    if (head.kind != kind || head.struct_size < sizeof head)
        return reading_fail(reading,
                            "the manifest is damaged: a record has the wrong kind or size");
    return reading_struct(reading, address, head.struct_size, out, size);
}

bool reading_element(Reading *reading,
                     const void *array,
                     uint32_t stride,
                     uint32_t index,
                     void *out,
                     size_t size)
{
    return reading_struct(reading, ADDRESS(array) + (uint64_t)index * stride, stride, out, size);
}

static bool find_text(Reading *reading, const char *pointer, const char *what, const char **text)
{
    if (!pointer)
        return reading_fail(reading, "%s is missing", what);
    uint64_t available = UINT64_MAX;
    *text =
        reading->file ? elf_file_bytes_from(reading->file, ADDRESS(pointer), &available) : pointer;
    if (!*text)
        return bad_pointer(reading, ADDRESS(pointer));
    size_t most = available > MAX_MANIFEST_TEXT ? MAX_MANIFEST_TEXT + 1 : available;
    size_t length = strnlen(*text, most);
    if (length == most)
        return reading_fail(reading, "%s does not end within %d bytes", what, MAX_MANIFEST_TEXT);
    return reading_charge(reading, length);
}

const char *reading_text(Reading *reading, const char *pointer, const char *what)
{
    const char *text = NULL;
    return find_text(reading, pointer, what, &text) ? text : NULL;
}

static bool check_name(Reading *reading, const char *name, const char *what)
{
    size_t length = strlen(name);
    if (!length || length > MAX_NAME)
        return reading_fail(reading, "%s must have 1 to %d bytes", what, MAX_NAME);
    return utf8_is_printable(name, length) ||
           reading_fail(reading, "%s, '%s', is not printable UTF-8", what, name);
}

const char *reading_name(Reading *reading, const char *pointer, const char *what)
{
    const char *name = reading_text(reading, pointer, what);
    return name && check_name(reading, name, what) ? name : NULL;
}

const char *reading_keep(Reading *reading, const char *text)
{
    if (!text)
        return NULL;
    return diag_allocated(reading->diag, arena_string(&reading->plugin->arena, text));
}

static bool has_access(const Reading *reading, uint64_t address, uint64_t size, uint32_t flag)
{
    if (!address || !reading->file)
        return address != 0;
    const Elf64_Phdr *segment = elf_file_segment(reading->file, PT_LOAD, address, size);
    if (!segment || !(segment->p_flags & flag))
        return false;
    return flag != PF_W || !elf_file_segment(reading->file, PT_GNU_RELRO, address, 1);
}

bool reading_check_function(Reading *reading, uint64_t address)
{
    return has_access(reading, address, 1, PF_X) ||
           reading_fail(reading, "its function is not an ordinary one that this plugin defines");
}

bool reading_add_slot(Reading *reading, uint64_t address, uint32_t id)
{
    if (address % sizeof id || !has_access(reading, address, sizeof id, PF_W))
        return reading_fail(reading, "its id slot is missing, misaligned or not writable");
    return array_push(&reading->slots, (IdSlot){address, id}) || diag_no_memory(reading->diag);
}

Records reading_records(const Reading *reading, rh_record_kind kind)
{
    Records records = {0};
    for (uint32_t i = 0; i < reading->records.count; i++) {
        if (reading->records.items[i].kind == kind && !records.count++)
            records.items = &reading->records.items[i];
    }
    return records;
}
