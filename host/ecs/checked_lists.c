// A loan for reading is a read-only copy. A loan for writing is the buffer itself: it has a page of
// the heap to itself, which is moved into the mapping and moved back when the loan ends.
#include "ecs/checked_lists.h"

#include "ecs/checked.h"

#include <sys/mman.h>

typedef struct Loan {
    BufferHandle handle;
    Block mapping; // Empty once it has ended.
    char *items;
    void *home; // Where the page of a loan for writing came from. Otherwise NULL.
} Loan;

typedef struct Loans {
    ARRAY(Loan) all;
    Map by_list;  // By the address of its handle: the index of its latest loan.
    Map by_items; // The indexes of the loans for writing.
    Map by_site;  // How many each call has had.
} Loans;

static Loan *latest_loan(const Loans *loans, const BufferHandle *list)
{
    const MapEntry *entry = loans ? map_find(&loans->by_list, (uintptr_t)list) : NULL;
    return entry ? &loans->all.items[entry->number] : NULL;
}

// Whether there may be another loan. If so, there is room to record it.
static bool may_lend(Ecs *ecs, uintptr_t site)
{
    if (!ecs->loans && !(ecs->loans = calloc(1, sizeof *ecs->loans)))
        return false;
    Loans *loans = ecs->loans;
    MapEntry *count = loans->all.count < MOST_LOANS ? map_put(&loans->by_site, site | 1) : NULL;
    return count && count->number++ < MOST_LOANS_PER_SITE && array_reserve(&loans->all, 1) &&
           map_reserve(&loans->by_list, 1) && map_reserve(&loans->by_items, 1);
}

static void record_loan(Loans *loans, const BufferHandle *list, Loan loan)
{
    map_put(&loans->by_list, (uintptr_t)list)->number = loans->all.count;
    if (loan.home)
        map_put(&loans->by_items, (uintptr_t)loan.items)->number = loans->all.count;
    loans->all.items[loans->all.count++] = loan;
}

// Gives the message about the stale range, for the caller to finish.
static Text *end_loan(Ecs *ecs, Loan *loan)
{
    if (loan->home)
        heap_move(&ecs->heap, loan->handle, loan->home);
    Text *message = checked_quarantine(ecs, loan->mapping, "the items of a list");
    loan->mapping = (Block){0};
    return message;
}

// A buffer that is lent for writing moves when that loan ends. Another list that shares the buffer
// is therefore pointed at the buffer's home, which is brought up to date.
static const void *lasting_items(const Ecs *ecs, Contents contents)
{
    const MapEntry *lent =
        ecs->loans ? map_find(&ecs->loans->by_items, (uintptr_t)contents.bytes) : NULL;
    const Loan *loan = lent ? &ecs->loans->all.items[lent->number] : NULL;
    if (!loan || !loan->mapping.data)
        return contents.bytes;
    return memcpy((char *)loan->home + (loan->items - (char *)loan->mapping.data),
                  contents.bytes,
                  contents.size);
}

const void *
checked_lend_items(Ecs *ecs, const BufferHandle *list, Contents contents, uintptr_t site)
{
    const Loan *latest = latest_loan(ecs->loans, list);
    if (latest && latest->mapping.data && latest->handle == *list)
        return latest->items;
    Loan loan = {.handle = *list};
    if (!may_lend(ecs, site) || !block_resize(&loan.mapping, contents.size, 0, true))
        return lasting_items(ecs, contents);
    loan.items = memcpy(loan.mapping.data, contents.bytes, contents.size);
    (void)mprotect(loan.mapping.data, loan.mapping.bytes, PROT_READ);
    record_loan(ecs->loans, list, loan);
    return loan.items;
}

char *
checked_lend_copy(Ecs *ecs, BufferHandle *list, uint32_t item_size, Contents old, uintptr_t site)
{
    Heap *heap = &ecs->heap;
    Loan loan = {0};
    bool lends = may_lend(ecs, site);
    char *items = lends ? heap_allocate_alone(heap, item_size, old.size, &loan.handle)
                        : heap_allocate(heap, item_size, old.size, old.size, &loan.handle);
    if (!items)
        return NULL;
    memcpy(items, old.bytes, old.size);
    checked_list_changed(ecs, list, *list, "rh_items_mut");
    *list = loan.handle;
    if (!lends || !block_resize(&loan.mapping, heap_page_size_of(heap, loan.handle), 0, true))
        return items;
    loan.home = heap_move(heap, loan.handle, loan.mapping.data);
    loan.items = heap_find(heap, loan.handle, item_size).bytes;
    record_loan(ecs->loans, list, loan);
    return loan.items;
}

void checked_list_changed(Ecs *ecs, const BufferHandle *list, BufferHandle old, const char *call)
{
    Loan *loan = latest_loan(ecs->loans, list);
    if (!loan || !loan->mapping.data || loan->handle != old)
        return;
    Text *message = end_loan(ecs, loan);
    text_add(message, call);
    if (ecs->actor)
        text_format(message, " in %s", ecs->actor);
}

void checked_end_loans(Ecs *ecs)
{
    Loans *loans = ecs->loans;
    if (!loans)
        return;
    for (uint32_t i = 0; i < loans->all.count; i++) {
        if (loans->all.items[i].mapping.data)
            text_add(end_loan(ecs, &loans->all.items[i]), "the return of the callback that got it");
    }
    array_free(&loans->all);
    map_free(&loans->by_list);
    map_free(&loans->by_items);
    map_free(&loans->by_site);
    free(loans);
    ecs->loans = NULL;
}
