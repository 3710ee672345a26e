#include "soak/usage.h"

#include "checkpoints/retention.h"
#include "support/search.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    // The allocator keeps some of what is freed, and the threads' stacks and arenas come and go.
    SPARE_KIB = 8 << 10,
    SPARE_BYTES_AN_ENTITY = 300,
    SPARE_MAPPINGS = 16,
    HISTORY_KIB = 2 << 10, // In a short run the host's history is still filling.
    // Dead texts and lists may take as much as the live ones before they are collected.
    GARBAGE_KIB = 2 << 10,
    GARBAGE_BYTES_AN_ENTITY = 100,
};

static const char *const names[MEASURES] = {
    "host KiB",
    "descriptors",
    "mappings",
    "threads",
    "supervisor KiB",
    "its descriptors",
    "its mappings",
    "its threads",
    "malloc KiB",
    "private copies",
};

static uint64_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    cr_assert(listing, "%s", folder);
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

uint64_t usage_count_files(const char *folder)
{
    return search_count(search_files(folder, "."));
}

static void measure_process(pid_t pid, uint64_t *of)
{
    const char *status = read_file(formatted("/proc/%d/status", pid), NULL);
    of[RESIDENT_KIB] = strtoull(*search_all(status, "^VmRSS:[ \t]*([0-9]+)"), NULL, 10);
    of[DESCRIPTORS] = count_entries(formatted("/proc/%d/fd", pid));
    of[MAPPINGS] = search_count(search_lines(read_file(formatted("/proc/%d/maps", pid), NULL)));
    of[THREADS] = count_entries(formatted("/proc/%d/task", pid));
}

static Usage usage_now(Live *host, const char *temporary)
{
    Usage usage;
    measure_process(live_host_pid(host), usage.of + OF_HOST);
    measure_process(live_pid(host), usage.of + OF_SUPERVISOR);
    usage.of[ALLOCATED_KIB] = strtoull(json_string_value(live_json(host, "herd:weigh")), NULL, 10);
    usage.of[COPIES] = usage_count_files(temporary);
    return usage;
}

Usage usage_at_rest(Live *host, const char *temporary)
{
    Usage least = usage_now(host, temporary);
    for (int i = 0; i < 4; i++) {
        live_do(host, "save");
        live_pause(0);
        Usage now = usage_now(host, temporary);
        for (int measure = 0; measure < MEASURES; measure++)
            least.of[measure] = MIN(least.of[measure], now.of[measure]);
    }
    return least;
}

uint64_t usage_checkpoint_mib(uint64_t entities)
{
    return 4 + entities / 1000;
}

static uint64_t allowance(int measure, uint64_t first, uint64_t entities)
{
    switch (measure) {
    case OF_HOST + RESIDENT_KIB:
    case OF_SUPERVISOR + RESIDENT_KIB:
        if (is_emulated())
            return UINT32_MAX; // qemu keeps its translation of every build.
        return SPARE_KIB + entities * SPARE_BYTES_AN_ENTITY / 1024;
    case OF_HOST + MAPPINGS:
        return SPARE_MAPPINGS;
    case OF_SUPERVISOR + MAPPINGS:
        // Each checkpoint has mappings of its own, of up to 1 MiB.
        return MAX_UNNAMED_CHECKPOINTS + usage_checkpoint_mib(entities);
    case ALLOCATED_KIB:
        return first / 8 + HISTORY_KIB + GARBAGE_KIB + entities * GARBAGE_BYTES_AN_ENTITY / 1024;
    default:
        return 0;
    }
}

const char *usage_growth(Usage first, Usage now, uint64_t entities)
{
    for (int measure = 0; measure < MEASURES; measure++) {
        if (now.of[measure] > first.of[measure] + allowance(measure, first.of[measure], entities))
            return names[measure];
    }
    return NULL;
}

void usage_print_heading(void)
{
    printf(" steps  seconds");
    for (int measure = 0; measure < MEASURES; measure++)
        printf("  %s", names[measure]);
    printf("\n");
}

void usage_print(Usage usage, uint64_t steps, double seconds)
{
    printf("%6" PRIu64 " %8.1f", steps, seconds);
    for (int measure = 0; measure < MEASURES; measure++)
        printf("  %*" PRIu64, (int)strlen(names[measure]), usage.of[measure]);
    printf("\n");
    fflush(stdout);
}
