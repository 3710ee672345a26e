#include "soak/usage.h"

#include "support/search.h"

#include <dirent.h>
#include <sys/param.h>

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

static Usage usage_now(Live *host, const char *temporary)
{
    pid_t pid = live_host_pid(host);
    const char *status = read_file(formatted("/proc/%d/status", pid), NULL);
    return (Usage){
        .resident_kib = strtoull(*search_all(status, "^VmRSS:[ \t]*([0-9]+)"), NULL, 10),
        .allocated_kib = strtoull(json_string_value(live_json(host, "herd:weigh")), NULL, 10),
        .descriptors = count_entries(formatted("/proc/%d/fd", pid)),
        .mappings = search_count(search_lines(read_file(formatted("/proc/%d/maps", pid), NULL))),
        .threads = count_entries(formatted("/proc/%d/task", pid)),
        .copies = usage_count_files(temporary),
    };
}

Usage usage_at_rest(Live *host, const char *temporary)
{
    Usage least = usage_now(host, temporary);
    for (int i = 0; i < 4; i++) {
        live_do(host, "save");
        live_pause(0);
        Usage now = usage_now(host, temporary);
        least = (Usage){MIN(least.resident_kib, now.resident_kib),
                        MIN(least.allocated_kib, now.allocated_kib),
                        MIN(least.descriptors, now.descriptors),
                        MIN(least.mappings, now.mappings),
                        MIN(least.threads, now.threads),
                        MIN(least.copies, now.copies)};
    }
    return least;
}
