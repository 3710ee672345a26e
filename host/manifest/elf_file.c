// Only program headers say what is loaded. Section headers are read only to check that the
// file is complete, because linkers put them at its very end.
#include "manifest/elf_file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#error "Plugins can be read on x86-64 and aarch64 only."
#endif

#define refuse(diag, ...) diag_fail(diag, RH_ERROR_BAD_PLUGIN, __VA_ARGS__)
#define damaged(diag, cause) refuse(diag, "the file is damaged or half-written: " cause)

static bool within(uint64_t address, uint64_t size, uint64_t start, uint64_t length)
{
    return address >= start && size <= length && address - start <= length - size;
}

static bool check_extent(const ElfFile *file, uint64_t offset, uint64_t size, Diag *diag)
{
    if (within(offset, size, 0, file->size))
        return true;
    return refuse(diag,
                  "the file is truncated or half-written: it ends after %" PRIu64 " bytes",
                  file->size);
}

static const char *machine_name(unsigned machine)
{
    switch (machine) {
    case EM_X86_64:
        return "x86-64";
    case EM_AARCH64:
        return "aarch64";
    case EM_386:
        return "x86";
    case EM_ARM:
        return "arm";
    case EM_RISCV:
        return "riscv";
    default:
        return "an unknown processor";
    }
}

static bool check_machine(const Elf64_Ehdr *header, Diag *diag)
{
    bool is_wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    bool is_little = header->e_ident[EI_DATA] == ELFDATA2LSB;
    if (!header->e_machine)
        return damaged(diag, "its header is blank");
    if (is_wide && is_little && header->e_machine == OWN_MACHINE)
        return true;
    return refuse(
        diag,
        "built for another machine (%s%s%s); this one is %s",
        is_wide ? "" : "32-bit ",
        is_little ? "" : "big-endian ",
        machine_name(is_little ? header->e_machine : __builtin_bswap16(header->e_machine)),
        machine_name(OWN_MACHINE));
}

// libelf gives one error for every fault in a header. The header is zero past the file's end.
static bool check_header(const ElfFile *file, const Elf64_Ehdr *header, Diag *diag)
{
    static const Elf64_Ehdr blank;
    if (!file->size)
        return refuse(diag, "the file is empty");
    if (memcmp(header, &blank, sizeof blank) == 0)
        return damaged(diag, "it starts with zeroes");
    if (memcmp(header->e_ident, ELFMAG, file->size < SELFMAG ? file->size : SELFMAG) != 0)
        return refuse(diag, "not an ELF file, so not a shared library");
    if (!check_extent(file, 0, sizeof *header, diag) || !check_machine(header, diag))
        return false;
    if (header->e_type == ET_REL)
        return refuse(diag, "an object file, not a shared library; link it with -shared");
    if (header->e_type != ET_DYN && header->e_type != ET_EXEC)
        return refuse(diag, "an ELF file of type %u, not a shared library", header->e_type);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > MAX_SEGMENTS)
        return damaged(diag, "its program headers are malformed");
    if (header->e_shoff && (header->e_shentsize != sizeof(Elf64_Shdr) || !header->e_shnum))
        return damaged(diag, "its section headers are malformed");
    return check_extent(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), diag) &&
           (!header->e_shoff ||
            check_extent(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), diag));
}

static bool libelf_failed(Diag *diag)
{
    return refuse(diag, "the file is damaged or half-written: %s", elf_errmsg(-1));
}

static bool check_sections(const ElfFile *file, const Elf64_Ehdr *header, Diag *diag)
{
    for (unsigned i = 1; header->e_shoff && i < header->e_shnum; i++) {
        GElf_Shdr section;
        if (!gelf_getshdr(elf_getscn(file->elf, i), &section))
            return libelf_failed(diag);
        if (i + 1 == header->e_shnum && !section.sh_offset)
            return damaged(diag, "it ends in zeroes");
        if (section.sh_type != SHT_NOBITS &&
            !check_extent(file, section.sh_offset, section.sh_size, diag))
            return false;
    }
    return true;
}

static bool read_segments(ElfFile *file, const Elf64_Ehdr *header, Diag *diag)
{
    uint64_t end = 0;
    for (int i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr *segment = &file->segments[file->segment_count++].header;
        if (!gelf_getphdr(file->elf, i, segment))
            return libelf_failed(diag);
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_filesz && !check_extent(file, segment->p_offset, segment->p_filesz, diag))
            return false;
        if (segment->p_filesz > segment->p_memsz ||
            !within(segment->p_vaddr, segment->p_memsz, end, INT64_MAX - end))
            return damaged(diag, "its segments overlap or are out of range");
        end = segment->p_vaddr + segment->p_memsz;
    }
    return true;
}

static bool read_dynamic(ElfFile *file, Diag *diag)
{
    for (uint32_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i].header;
        if (segment->p_type != PT_DYNAMIC)
            continue;
        file->dynamic = elf_file_bytes(file, segment->p_vaddr, segment->p_filesz);
        file->dynamic_count = file->dynamic ? segment->p_filesz / sizeof(Elf64_Dyn) : 0;
    }
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        if (elf_file_dynamic_entry(file, i).d_tag == DT_NULL)
            file->dynamic_count = i;
    }
    if (file->dynamic_count > MAX_DYNAMIC_ENTRIES)
        return refuse(diag, "it has more than %d dynamic entries", MAX_DYNAMIC_ENTRIES);
    return file->dynamic_count || damaged(diag, "it has no dynamic section");
}

static uint32_t word_at(const char *table, uint64_t index)
{
    uint32_t word;
    memcpy(&word, table + index * sizeof word, sizeof word);
    return word;
}

// The chain of the highest bucket ends at the last symbol. Zero if the table is malformed.
static uint64_t count_by_gnu_hash(const char *table, uint64_t words)
{
    if (words < 4)
        return 0;
    uint64_t first = word_at(table, 1);
    uint64_t buckets = 4 + 2 * (uint64_t)word_at(table, 2);
    uint64_t chains = buckets + word_at(table, 0);
    if (chains > words)
        return 0;
    uint64_t last = 0;
    for (uint64_t i = buckets; i < chains; i++)
        last = word_at(table, i) > last ? word_at(table, i) : last;
    if (last < first)
        return first;
    for (; chains + last - first < words; last++) {
        if (word_at(table, chains + last - first) & 1)
            return last + 1;
    }
    return 0;
}

// Only the hash tables tell how many dynamic symbols there are.
static uint64_t count_symbols(ElfFile *file)
{
    uint64_t gnu = elf_file_dynamic(file, DT_GNU_HASH);
    uint64_t address = gnu ? gnu : elf_file_dynamic(file, DT_HASH);
    uint64_t available = 0;
    const char *table = address ? elf_file_bytes_from(file, address, &available) : NULL;
    uint64_t words = available / sizeof(uint32_t);
    if (!table || words < 2)
        return 0;
    return gnu ? count_by_gnu_hash(table, words) : word_at(table, 1);
}

static bool read_symbols(ElfFile *file, Diag *diag)
{
    uint64_t size = elf_file_dynamic(file, DT_STRSZ);
    const char *strings = elf_file_bytes(file, elf_file_dynamic(file, DT_STRTAB), size);
    if (!strings || !size || strings[size - 1])
        return damaged(diag, "its symbols have no names");
    file->strings = strings;
    file->strings_size = size;
    uint64_t count = count_symbols(file);
    if (count > MAX_SYMBOLS)
        return refuse(diag, "it has more than %d dynamic symbols", MAX_SYMBOLS);
    file->symbols =
        elf_file_bytes(file, elf_file_dynamic(file, DT_SYMTAB), count * sizeof(Elf64_Sym));
    if (!count || !file->symbols)
        return damaged(diag, "its symbol table is malformed");
    file->symbol_count = (uint32_t)count;
    return true;
}

static bool read_tables(ElfFile *file, const Elf64_Ehdr *header, Diag *diag)
{
    if (!file->elf)
        return libelf_failed(diag);
    if (!check_sections(file, header, diag) || !read_segments(file, header, diag))
        return false;
    if (header->e_type == ET_DYN && !read_dynamic(file, diag))
        return false;
    file->is_program = header->e_type == ET_EXEC || elf_file_dynamic(file, DT_FLAGS_1) & DF_1_PIE;
    if (file->is_program)
        return refuse(diag, "an executable, not a shared library; link it with -shared -fPIC");
    return read_symbols(file, diag);
}

bool elf_file_open(ElfFile *file, const void *bytes, size_t size, Diag *diag)
{
    *file = (ElfFile){.size = size};
    Elf64_Ehdr header = {0};
    if (size)
        memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    if (!check_header(file, &header, diag))
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)bytes, size); // It writes only when asked to change something.
    return read_tables(file, &header, diag);
}

bool elf_file_open_descriptor(ElfFile *file, int descriptor, Diag *diag)
{
    *file = (ElfFile){0};
    struct stat status;
    Elf64_Ehdr header = {0};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        pread(descriptor, &header, sizeof header, 0) < 0)
        return refuse(diag, "not a regular file that can be read");
    file->size = (uint64_t)status.st_size;
    if (!check_header(file, &header, diag))
        return false;
    elf_version(EV_CURRENT);
    // Not mapped: a linker may cut the file short meanwhile, which would raise SIGBUS.
    file->elf = elf_begin(descriptor, ELF_C_READ, NULL);
    return read_tables(file, &header, diag);
}

void elf_file_close(ElfFile *file)
{
    elf_end(file->elf);
    file->elf = NULL;
}

const Elf64_Phdr *
elf_file_segment(const ElfFile *file, uint32_t type, uint64_t address, uint64_t size)
{
    for (uint32_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i].header;
        if (segment->p_type == type && within(address, size, segment->p_vaddr, segment->p_memsz))
            return segment;
    }
    return NULL;
}

const char *elf_file_bytes_from(ElfFile *file, uint64_t address, uint64_t *available)
{
    for (uint32_t i = 0; i < file->segment_count; i++) {
        Segment *segment = &file->segments[i];
        const Elf64_Phdr *header = &segment->header;
        if (header->p_type != PT_LOAD || !within(address, 1, header->p_vaddr, header->p_filesz))
            continue;
        if (!segment->bytes) {
            Elf_Data *data = elf_getdata_rawchunk(file->elf,
                                                  (int64_t)header->p_offset,
                                                  header->p_filesz,
                                                  ELF_T_BYTE);
            if (!data)
                return NULL;
            segment->bytes = data->d_buf;
        }
        *available = header->p_filesz - (address - header->p_vaddr);
        return segment->bytes + (address - header->p_vaddr);
    }
    return NULL;
}

const char *elf_file_bytes(ElfFile *file, uint64_t address, uint64_t size)
{
    uint64_t available = 0;
    const char *bytes = elf_file_bytes_from(file, address, &available);
    return size <= available ? bytes : NULL;
}

Elf64_Dyn elf_file_dynamic_entry(const ElfFile *file, uint64_t index)
{
    Elf64_Dyn entry;
    memcpy(&entry, file->dynamic + index * sizeof entry, sizeof entry);
    return entry;
}

uint64_t elf_file_dynamic(const ElfFile *file, int64_t tag)
{
    // The loader takes the last of a tag that repeats.
    for (uint64_t i = file->dynamic_count; i > 0; i--) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i - 1);
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

const char *elf_file_string(const ElfFile *file, uint64_t offset)
{
    return offset < file->strings_size ? file->strings + offset : "";
}

Elf64_Sym elf_file_symbol(const ElfFile *file, uint64_t index)
{
    Elf64_Sym symbol = {0};
    if (index < file->symbol_count)
        memcpy(&symbol, file->symbols + index * sizeof symbol, sizeof symbol);
    return symbol;
}

bool elf_symbol_is_plain(Elf64_Sym symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol.st_info);
    return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && type != STT_GNU_IFUNC &&
           type != STT_TLS;
}

uint64_t elf_file_export(const ElfFile *file, const char *name)
{
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Elf64_Sym symbol = elf_file_symbol(file, i);
        if (elf_symbol_is_plain(symbol) && strcmp(elf_file_string(file, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

// A unit's static symbols follow a symbol that names its source.
static const char *unit_in_table(Elf *elf, Elf_Data *table, size_t names, uint64_t address)
{
    // libelf would inflate compressed names, to whatever size the file claims.
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(elf, names), &header) || header.sh_flags & SHF_COMPRESSED)
        return NULL;
    GElf_Sym symbol;
    uint32_t unit = 0;
    for (int i = 1; gelf_getsym(table, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            unit = symbol.st_name;
        if (type != STT_OBJECT || symbol.st_value != address)
            continue;
        const char *name = elf_strptr(elf, names, unit);
        return name && strchr(name, '.') ? name : NULL;
    }
    return NULL;
}

const char *elf_file_unit_of(const ElfFile *file, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return unit_in_table(file->elf, elf_getdata(section, NULL), header.sh_link, address);
    }
    return NULL;
}
