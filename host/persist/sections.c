#include "persist/sections.h"

#include "base/array.h"

#include <assert.h>

const SectionFormat section_formats[] = {
    {"HOST", IN_EVERY_SAVE, write_host, read_host},
    {"LIST", ONLY_WITH_DATA, write_list_mark, read_list_mark},
    {"KEYS", IN_EVERY_SAVE, write_keys, read_keys},
    {"WRLD", IN_EVERY_SAVE, write_worlds, read_worlds},
    {"TABS", IN_EVERY_SAVE, write_tables, read_tables},
    {"ROWS", IN_EVERY_SAVE, write_rows, read_rows},
    {"BUFS", ONLY_WITH_DATA, write_buffers, read_buffers},
    {"PGES", ONLY_IN_CHECKPOINTS, write_page_list, read_page_list},
    {"HEAP", ONLY_IN_CHECKPOINTS, write_pages, read_pages},
    {"SLOT", ONLY_IN_CHECKPOINTS, write_slots, read_slots},
    {"FREE", IN_EVERY_SAVE, write_free, read_free},
    {"NAME", IN_EVERY_SAVE, write_names, read_names},
    {"TIME", IN_EVERY_SAVE, write_timers, read_timers},
    {"GENS", ONLY_WITH_DATA, write_generation, read_generation},
    {"GONE", ONLY_IN_CHECKPOINTS, write_transients, read_transients},
    {"OFFS", ONLY_WITH_DATA, write_switches, read_switches},
    {"RAND", ONLY_WITH_DATA, write_random, read_random},
};

const uint32_t section_count = LENGTH(section_formats);

static_assert(LENGTH(section_formats) <= MAX_SECTIONS, "raise MAX_SECTIONS");
