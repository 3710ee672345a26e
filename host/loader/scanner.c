#include "loader/scanner.h"

#include "os/thread.h"
#include "os/watch.h"

#include <unistd.h>
#include <xxhash.h>

#define RETRY_DELAY (100 * MILLISECOND)

typedef ARRAY(Build *) Builds;

struct Scanner {
    pthread_t thread;
    Doorbell *doorbell;
    int bell; // Wakes the thread.
    bool poll_files;

    pthread_mutex_t lock; // Over these five, and never held for long.
    ScanQuery next_query;
    bool has_next_query;
    Scan *scan; // One that has not been taken.
    Builds unwanted;
    bool stopping;

    // The rest is the thread's own.
    ScanQuery query;
    Watch *watch; // NULL until something is watched.
    SourceMemory *memory;
    FileSet known;   // From the scan before.
    bool doubt;      // Events were lost, so stamps prove nothing in this scan.
    uint64_t digest; // Of what this scan has seen.
};

static void query_free(ScanQuery *query)
{
    strings_free(&query->watched);
    strings_free(&query->requested);
    strings_free(&query->files);
}

void scan_free(Scan *scan)
{
    if (!scan)
        return;
    array_free(&scan->found);
    array_free(&scan->errors);
    file_set_free(&scan->files);
    recipes_free(&scan->recipes);
    free(scan);
}

static void release_all(Builds *builds)
{
    for (uint32_t i = 0; i < builds->count; i++)
        build_release(builds->items[i]);
    array_free(builds);
}

// ---- One scan ----

static void look_at(Scanner *scanner, Scan *scan, const char *path)
{
    scanner->digest = XXH3_64bits_withSeed(path, strlen(path), scanner->digest);
    if (file_set_find(&scan->files, path))
        return;
    const FileState *earlier = file_set_find(&scanner->known, path);
    FileState state = earlier ? *earlier : (FileState){.path = path};
    state.being_written = scanner->watch && watch_file(scanner->watch, path);
    if (!state.being_written)
        state = file_state_take(path, scanner->doubt ? NULL : earlier);
    file_set_add(&scan->files, state);
    uint64_t seen[] = {state.hash, (uint64_t)state.stamp.changed, state.being_written};
    scanner->digest = XXH3_64bits_withSeed(seen, sizeof seen, scanner->digest);
}

// A source that is named, and also found in its folder, is built with the folder's other sources.
static void merge_recipes(Scan *scan, uint32_t requested_count)
{
    const Recipes *recipes = &scan->recipes;
    StringMap by_origin = {0};
    scan->files.failed |= !array_reserve(&scan->found, recipes->list.count) ||
                          !map_reserve(&by_origin, recipes->list.count);
    for (uint32_t i = 0; !scan->files.failed && i < recipes->list.count; i++) {
        const Recipe *recipe = &recipes->list.items[i];
        Found *found = string_map_get(&by_origin, recipe->origin);
        if (!found) {
            found = &scan->found.items[scan->found.count++];
            *found = (Found){.recipe = *recipe};
            string_map_set(&by_origin, recipe->origin, found);
        }
        if (recipe->source_count > found->recipe.source_count) {
            found->recipe.sources = recipe->sources;
            found->recipe.source_count = recipe->source_count;
        }
        found->recipe.found &= recipe->found;
        found->requested |= i < requested_count;
        found->watched |= i >= requested_count;
    }
    map_free(&by_origin);
}

static void find_plugins(Scanner *scanner, Scan *scan)
{
    const ScanQuery *query = &scanner->query;
    Diag diag;
    for (uint32_t i = 0; i < query->requested.list.count; i++) {
        if (sources_find(query->requested.list.items[i], scanner->memory, &scan->recipes, &diag))
            continue;
        scan->files.failed |= !array_push(&scan->errors, diag);
        scan->complete &= diag.code == RH_ERROR_BAD_PLUGIN;
    }
    uint32_t requested_count = scan->recipes.list.count;
    for (uint32_t i = 0; i < query->watched.list.count; i++) {
        const char *path = query->watched.list.items[i];
        watch_file(scanner->watch, path);
        // One that is gone may come back.
        scan->complete &= sources_find(path, scanner->memory, &scan->recipes, &diag) ||
                          diag.code == RH_ERROR_BAD_PLUGIN;
    }
    source_memory_prune(scanner->memory);
    merge_recipes(scan, requested_count);
}

static void look_at_files(Scanner *scanner, Scan *scan)
{
    for (uint32_t i = 0; scanner->watch && i < scan->recipes.folders.count; i++)
        watch_folder(scanner->watch, scan->recipes.folders.items[i]);
    for (uint32_t i = 0; i < scan->recipes.links.count; i++)
        look_at(scanner, scan, scan->recipes.links.items[i]);
    for (uint32_t i = 0; i < scan->found.count; i++) {
        const Recipe *recipe = &scan->found.items[i].recipe;
        look_at(scanner, scan, recipe->origin);
        for (uint32_t k = 0; k < recipe->source_count; k++)
            look_at(scanner, scan, recipe->sources[k]);
    }
    for (uint32_t i = 0; i < scanner->query.files.list.count; i++)
        look_at(scanner, scan, scanner->query.files.list.items[i]);
}

// NULL if out of memory.
static Scan *make_scan(Scanner *scanner)
{
    if (!scanner->watch && scanner->query.watched.list.count &&
        !(scanner->watch = watch_create(sources_consider, scanner->poll_files)))
        return NULL;
    Scan *scan = calloc(1, sizeof *scan);
    if (!scan)
        return NULL;
    scanner->doubt |= scanner->watch && watch_begin_round(scanner->watch);
    scan->complete = true;
    find_plugins(scanner, scan);
    scanner->digest = scan->complete;
    look_at_files(scanner, scan);
    if (scanner->watch) {
        watch_end_round(scanner->watch, scan->complete && !scan->files.failed);
        scan->why_polling = watch_trouble(scanner->watch);
    }
    if (scan->files.failed) {
        scan_free(scan);
        return NULL;
    }
    scanner->doubt = false;
    file_set_free(&scanner->known);
    file_set_add_all(&scanner->known, &scan->files);
    return scan;
}

// ---- The thread ----

static void hand_over(Scanner *scanner, Scan *scan)
{
    pthread_mutex_lock(&scanner->lock);
    bool is_wanted = !scanner->has_next_query;
    Scan *spare = is_wanted ? scanner->scan : scan;
    if (is_wanted)
        scanner->scan = scan;
    pthread_mutex_unlock(&scanner->lock);
    scan_free(spare);
    if (is_wanted)
        doorbell_ring(scanner->doorbell);
}

static void *run(void *argument)
{
    Scanner *scanner = argument;
    int64_t due = NEVER;
    uint64_t handed_over = 0; // The digest of the last scan that was, under this query.
    for (;;) {
        Watch *watch = scanner->watch;
        struct pollfd sources[] = {
            {.fd = scanner->bell, .events = POLLIN},
            {.fd = watch ? watch_descriptor(watch) : -1, .events = POLLIN},
        };
        int64_t watch_due = watch ? watch_deadline(watch) : NEVER;
        wait_until(due < watch_due ? due : watch_due, sources, LENGTH(sources));
        bell_silence(scanner->bell);

        pthread_mutex_lock(&scanner->lock);
        bool stopping = scanner->stopping;
        Builds unwanted = scanner->unwanted;
        scanner->unwanted = (Builds){0};
        if (scanner->has_next_query) {
            ScanQuery earlier = scanner->query;
            scanner->query = scanner->next_query;
            scanner->next_query = earlier;
            scanner->has_next_query = false;
            due = 0;
            handed_over = 0;
        }
        pthread_mutex_unlock(&scanner->lock);
        release_all(&unwanted);
        if (stopping)
            return NULL;

        if (watch)
            watch_read(watch);
        if (due > clock_now() && (!watch || watch_deadline(watch) > clock_now()))
            continue;
        Scan *scan = make_scan(scanner);
        due = scan && scan->complete ? NEVER : clock_now() + RETRY_DELAY;
        if (scan && (scanner->digest | 1) != handed_over) {
            handed_over = scanner->digest | 1;
            hand_over(scanner, scan);
        } else {
            scan_free(scan);
        }
    }
}

// ---- For the host's thread ----

static void destroy(Scanner *scanner)
{
    if (scanner->bell >= 0)
        close(scanner->bell);
    pthread_mutex_destroy(&scanner->lock);
    query_free(&scanner->next_query);
    query_free(&scanner->query);
    scan_free(scanner->scan);
    watch_destroy(scanner->watch);
    source_memory_destroy(scanner->memory);
    file_set_free(&scanner->known);
    free(scanner);
}

Scanner *scanner_start(Doorbell *doorbell, bool poll_files, Diag *diag)
{
    Scanner *scanner = diag_allocated(diag, malloc(sizeof *scanner));
    if (!scanner)
        return NULL;
    *scanner = (Scanner){
        .doorbell = doorbell,
        .bell = bell_open(diag),
        .poll_files = poll_files,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .memory = diag_allocated(diag, source_memory_create()),
    };
    if (scanner->bell >= 0 && scanner->memory &&
        thread_start(&scanner->thread, "rehull scanner", run, scanner, diag))
        return scanner;
    destroy(scanner);
    return NULL;
}

void scanner_stop(Scanner *scanner)
{
    if (!scanner)
        return;
    pthread_mutex_lock(&scanner->lock);
    scanner->stopping = true;
    pthread_mutex_unlock(&scanner->lock);
    bell_ring(scanner->bell);
    pthread_join(scanner->thread, NULL);
    destroy(scanner);
}

bool scanner_set_query(Scanner *scanner, ScanQuery *query)
{
    if (query->watched.failed || query->requested.failed || query->files.failed) {
        query_free(query);
        return false;
    }
    pthread_mutex_lock(&scanner->lock);
    query_free(&scanner->next_query);
    scanner->next_query = *query;
    scanner->has_next_query = true;
    scan_free(scanner->scan);
    scanner->scan = NULL;
    pthread_mutex_unlock(&scanner->lock);
    bell_ring(scanner->bell);
    return true;
}

Scan *scanner_take(Scanner *scanner)
{
    pthread_mutex_lock(&scanner->lock);
    Scan *scan = scanner->scan;
    scanner->scan = NULL;
    pthread_mutex_unlock(&scanner->lock);
    return scan;
}

void scanner_release_build(Scanner *scanner, Build *build)
{
    pthread_mutex_lock(&scanner->lock);
    bool queued = array_push(&scanner->unwanted, build);
    pthread_mutex_unlock(&scanner->lock);
    if (queued)
        bell_ring(scanner->bell);
    else
        build_release(build);
}
