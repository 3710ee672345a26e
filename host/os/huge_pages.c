#include "os/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>

void *huge_pages_map(size_t size)
{
    char *start = mmap(NULL,
                       size + HUGE_PAGE_BYTES,
                       PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                       -1,
                       0);
    if (start == MAP_FAILED)
        return MAP_FAILED;
    size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + size, HUGE_PAGE_BYTES - skipped);
    madvise(start + skipped, size, MADV_HUGEPAGE);
    return start + skipped;
}
