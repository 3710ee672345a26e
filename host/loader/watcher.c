// The watcher compares states, and does not follow events: a unit is built again exactly when the
// hashes of its inputs differ from those of its last attempt. So no way of writing a file needs a
// case of its own, a lost event costs nothing but time, and nothing is ever tried twice. Nor does a
// rollback, an unload or a rewind bring a file back in: what runs is no part of the comparison.
#include "loader/parts.h"

#include "os/files.h"

#include <xxhash.h>

// For this long we remember what was tried from a file that has vanished.
#define MEMORY_SPAN (60 * SECOND)

// ---- What the scanner looks at ----

static void add_paths(Strings *paths, const FileSet *files)
{
    for (uint32_t i = 0; i < files->list.count; i++)
        strings_add(paths, files->list.items[i].path);
}

void watcher_ask_for_scan(Loader *loader)
{
    ScanQuery query = {0};
    strings_add_all(&query.watched, &loader->watched);
    const LoadRequest *request = loader->request;
    for (uint32_t i = 0; request && i < request->paths.list.count; i++) {
        const char *path = request->paths.list.items[i];
        strings_add(&query.requested, path);
        if (request->how & LOAD_WATCH && path[0] == '/')
            strings_add(&query.watched, path);
    }
    for (uint32_t i = 0; i < loader->units.count; i++) {
        add_paths(&query.files, &loader->units.items[i]->inputs);
        add_paths(&query.files, &loader->units.items[i]->data_files);
    }
    const PluginList *plugins = &loader->plugin_set->plugins;
    for (uint32_t i = 0; query.watched.list.count && i < plugins->count; i++) {
        const Build *build = plugins->items[i]->image->build;
        if (build->copy_path)
            strings_add(&query.files, build->origin);
        for (uint32_t k = 0; k < build->plugin->data_count; k++)
            strings_add(&query.files, plugins->items[i]->data[k].path);
    }
    if (scanner_set_query(loader->scanner, &query))
        loader->scan_state = SCAN_AWAITED;
}

// ---- Which units have changed ----

uint64_t hash_recipe(const Recipe *recipe)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < recipe->source_count; i++)
        hash = XXH3_64bits_withSeed(recipe->sources[i], strlen(recipe->sources[i]), hash);
    return hash | 1;
}

// The file's state in the scan, if its contents are no longer those of `earlier`.
static const FileState *changed_file(const Scan *scan, const FileState *earlier)
{
    const FileState *now = file_set_find(&scan->files, earlier->path);
    return now && now->hash != earlier->hash ? now : NULL;
}

static bool has_changed(const Scan *scan, const FileSet *files, bool counts_removal)
{
    for (uint32_t i = 0; i < files->list.count; i++) {
        const FileState *now = changed_file(scan, &files->list.items[i]);
        if (now && (counts_removal || now->hash != HASH_ABSENT))
            return true;
    }
    return false;
}

// If memory is short, the next scan tries again.
static void start_attempt(Loader *loader, Unit *unit)
{
    bool holds_group = unit->state == UNIT_FAILED && unit->group;
    if (!unit->group || (group_is_waiting(unit->group) && !holds_group)) {
        Group *group = group_create(loader);
        if (!group || !group_add(group, unit)) {
            loader->scan_state = SCAN_NEEDED;
            return;
        }
        // It was broken before whatever starts the group.
        unit->optional = unit->state == UNIT_FAILED;
    }
    unit_rebuild(unit);
}

static void review(Loader *loader, Unit *unit)
{
    const Scan *scan = loader->scan;
    if (!unit->found || !unit->found->watched) {
        // What it had on the way is made again if the file comes back.
        if (unit->candidate)
            unit->recipe_hash = 0;
        if (unit->state != UNIT_FAILED)
            unit_rest(unit);
        return;
    }
    // A load that failed for a bad data file may work once that has changed.
    if (unit->state == UNIT_FAILED && has_changed(scan, &unit->data_files, false))
        unit->recipe_hash = 0;
    uint64_t recipe_hash = hash_recipe(&unit->found->recipe);
    bool is_due = recipe_hash != unit->recipe_hash || has_changed(scan, &unit->inputs, true);
    if (unit->state != UNIT_BUILDING) {
        if (is_due)
            start_attempt(loader, unit);
    } else if (!is_due) {
        unit_rest(unit);
    } else if (unit->job && (recipe_hash != hash_recipe(&unit->job->input.recipe) ||
                             has_changed(scan, &unit->job->input.files, true))) {
        unit_drop_job(unit);
    }
}

static bool merge_groups(Group *kept, Group *merged)
{
    while (kept != merged && merged->members.count)
        if (!group_add(kept, merged->members.items[0]))
            return false;
    return true;
}

// The units that one change set off form one group.
static bool group_by_cause(Loader *loader)
{
    Map first_reader = {0};
    bool done = true;
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        if (unit->state != UNIT_BUILDING || unit_request(unit))
            continue;
        for (uint32_t k = 0; k < unit->inputs.list.count; k++) {
            const FileState *file = changed_file(loader->scan, &unit->inputs.list.items[k]);
            if (!file)
                continue;
            // Units reach a shared header by different paths.
            uint64_t identity =
                file->stamp.mode ? file->stamp.inode ^ file->stamp.device << 40 : (uintptr_t)file;
            MapEntry *entry = map_put(&first_reader, identity | 1ull << 63);
            if (entry && !entry->pointer)
                entry->pointer = unit;
            done &= entry && merge_groups(((const Unit *)entry->pointer)->group, unit->group);
        }
    }
    map_free(&first_reader);
    return done;
}

static void review_units(Loader *loader)
{
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        if (!unit_request(unit) && (unit->found || loader->scan->complete))
            review(loader, unit);
    }
    if (!group_by_cause(loader))
        loader->scan_state = SCAN_NEEDED;
    int64_t now = clock_now();
    for (uint32_t i = loader->units.count; loader->scan->complete && i-- > 0;) {
        const Unit *unit = loader->units.items[i];
        if (!unit->found && !unit_request(unit) &&
            (!unit->watched_at || now - unit->watched_at > MEMORY_SPAN))
            unit_remove(loader, i);
    }
}

// ---- Taking a scan ----

static void match_units(Loader *loader)
{
    int64_t now = clock_now();
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        if (unit->found && unit->found->watched)
            unit->watched_at = now;
        unit->found = NULL;
    }
    for (uint32_t i = 0; i < loader->scan->found.count; i++) {
        const Found *found = &loader->scan->found.items[i];
        Unit *unit = unit_for(loader, found->recipe.origin);
        if (unit)
            unit->found = found;
        else
            loader->scan_state = SCAN_NEEDED;
    }
}

static void refresh_data(Loader *loader, const Scan *before)
{
    const PluginList *plugins = &loader->plugin_set->plugins;
    for (uint32_t i = 0; i < plugins->count; i++) {
        Plugin *plugin = plugins->items[i];
        bool changed = false;
        for (uint32_t k = 0; k < plugin->image->build->plugin->data_count; k++) {
            const char *path = plugin->data[k].path;
            const FileState *now = file_set_find(&loader->scan->files, path);
            const FileState *then = before ? file_set_find(&before->files, path) : NULL;
            changed |= now && now->hash != HASH_ABSENT && (!then || then->hash != now->hash);
        }
        if (changed)
            plugin_set_refresh_data(loader->plugin_set, plugin);
    }
}

void watcher_take_scan(Loader *loader, Scan *scan)
{
    Scan *before = loader->scan;
    loader->scan = scan;
    loader->scan_number++;
    loader->scan_state = SCAN_CURRENT;
    match_units(loader);
    if (scan->why_polling && !(before && before->why_polling))
        log_write(loader->plugin_set->log,
                  RH_LOG_INFO,
                  "looking at the files ten times a second, because %s",
                  scan->why_polling);
    // The paths of a request that has failed as a whole are not to be watched.
    const LoadRequest *request = loader->request;
    if (!request || request->state != REQUEST_SEARCHING || load_request_gather_units(loader, scan))
        review_units(loader);
    if (loader->watched.list.count || (request && request->how & LOAD_WATCH))
        refresh_data(loader, before);
    scan_free(before);
}
