// Huge pages are several times as fast as small ones to get, to protect and to give back.
#ifndef OS_HUGE_PAGES_H
#define OS_HUGE_PAGES_H

#include <stddef.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

// Maps private, writable memory that starts where a huge page can, and asks for such pages. The
// system may give small ones. `size` is a multiple of the small page's. MAP_FAILED on failure.
void *huge_pages_map(size_t size);

#endif
