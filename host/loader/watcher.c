// The watcher compares states, and does not follow events: a unit is built again exactly when the
// hashes of its inputs differ from those of its last attempt. So no way of writing a file needs a
// case of its own, a lost event costs nothing but time, and nothing is ever tried twice.
#include "loader/watcher.h"

#include "os/clock.h"

// For this long we remember what was tried from a file that has vanished.
#define MEMORY_SPAN (60 * SECOND)

bool watcher_add_root(Pipeline *pipeline, const char *path)
{
    Tracker *tracker = &pipeline->tracker;
    if (!tracker->watch && !(tracker->watch = watch_create(sources_consider, pipeline->poll_files)))
        return false;
    for (uint32_t i = 0; i < pipeline->roots.count; i++)
        if (strcmp(pipeline->roots.items[i], path) == 0)
            return true;
    char *copy = array_reserve(&pipeline->roots, 1) ? strdup(path) : NULL;
    if (copy)
        pipeline->roots.items[pipeline->roots.count++] = copy;
    return copy != NULL;
}

void watcher_drop_roots(Pipeline *pipeline, uint32_t count)
{
    while (pipeline->roots.count > count)
        free(pipeline->roots.items[--pipeline->roots.count]);
}

// ---- Which units there are ----

static bool search_roots(Pipeline *pipeline, Recipes *recipes)
{
    Watch *watch = pipeline->tracker.watch;
    bool complete = true;
    for (uint32_t i = 0; i < pipeline->roots.count; i++) {
        const char *root = pipeline->roots.items[i];
        watch_file(watch, root);
        // One that is gone may come back.
        Diag diag;
        complete &= sources_find(root, pipeline->memory, recipes, &diag) ||
                    diag.code == RH_ERROR_BAD_PLUGIN;
    }
    for (uint32_t i = 0; i < recipes->folders.count; i++)
        watch_folder(watch, recipes->folders.items[i]);
    for (uint32_t i = 0; i < recipes->links.count; i++)
        complete &= tracker_track(&pipeline->tracker, recipes->links.items[i]) != NULL;
    return complete;
}

static void find_units(Pipeline *pipeline)
{
    Recipes recipes = {0};
    bool complete = search_roots(pipeline, &recipes);
    int64_t now = clock_now();
    for (uint32_t i = 0; i < recipes.list.count; i++) {
        Unit *unit = pipeline_unit(pipeline, &recipes.list.items[i]);
        complete &= unit != NULL;
        if (unit) {
            unit->watched = true;
            unit->found_at = now;
        }
    }
    recipes_free(&recipes);
    source_memory_prune(pipeline->memory);
    pipeline->round_complete &= complete;
    for (uint32_t i = pipeline->units.count; complete && i-- > 0;) {
        Unit *unit = pipeline->units.items[i];
        unit->watched = unit->found_at == now;
        bool forgotten = !unit->found_at || now - unit->found_at > MEMORY_SPAN;
        if (forgotten && !unit->requested && !unit->job && !unit_is_under_way(unit))
            pipeline_remove_unit(pipeline, i);
    }
}

// ---- Which have changed ----

static bool holds_anybody(const Pipeline *pipeline, const Unit *unit)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        const Unit *mate = pipeline->units.items[i];
        if (mate->group == unit->group && (mate->state == UNIT_HELD || unit_is_under_way(mate)))
            return true;
    }
    return false;
}

static bool has_new_contents(const Tracker *tracker, const TrackedFile *file)
{
    return file->changed == tracker->round && file->hash != HASH_ABSENT;
}

// A load that failed for a bad data file may work once that has changed.
static void update_files(Tracker *tracker, Unit *unit)
{
    for (uint32_t i = 0; i < unit->inputs.count; i++)
        tracker_update(tracker, unit->inputs.items[i].file);
    for (uint32_t i = 0; i < unit->data.count; i++) {
        tracker_update(tracker, unit->data.items[i]);
        if (unit->failed && unit->state == UNIT_IDLE &&
            has_new_contents(tracker, unit->data.items[i]))
            unit->tried_recipe = 0;
    }
}

static void review(Pipeline *pipeline, Unit *unit)
{
    bool is_due = unit->watched && !unit->requested && unit_is_new(unit);
    if (unit->state == UNIT_PREPARING && (is_due || unit->requested))
        unit_cancel_if_stale(unit);
    else if (unit->state == UNIT_PREPARING)
        unit_make_idle(unit);
    else if (is_due)
        pipeline_restart(pipeline, unit);
}

static void merge_groups(Pipeline *pipeline, uint64_t kept, uint64_t merged)
{
    for (uint32_t i = 0; kept != merged && i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->group == merged)
            pipeline->units.items[i]->group = kept;
}

// Units reach a shared header by different paths.
static uint64_t identity_of(const TrackedFile *file)
{
    return file->stamp.mode ? (file->stamp.inode ^ file->stamp.device << 40) | 1ull << 63
                            : (uintptr_t)file;
}

// The units that one change set off form one group.
static void group_by_cause(Pipeline *pipeline)
{
    Map first_reader = {0};
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        for (uint32_t k = 0;
             unit->state == UNIT_PREPARING && !unit->requested && k < unit->inputs.count;
             k++) {
            const Input *input = &unit->inputs.items[k];
            if (input->file->hash == input->tried)
                continue;
            MapEntry *entry = map_put(&first_reader, identity_of(input->file));
            pipeline->round_complete &= entry != NULL;
            if (entry && entry->pointer)
                merge_groups(pipeline, ((const Unit *)entry->pointer)->group, unit->group);
            else if (entry)
                entry->pointer = unit;
        }
    }
    map_free(&first_reader);
}

// ---- Data files ----

static void refresh_data(Rendezvous *rendezvous, void *name)
{
    Plugin *plugin = plugin_set_find(rendezvous->plugin_set, name);
    if (plugin)
        plugin_set_refresh_data(rendezvous->plugin_set, plugin);
}

static bool data_has_changed(Pipeline *pipeline, const Build *build)
{
    bool changed = false;
    for (uint32_t i = 0; i < build->plugin->data_count; i++) {
        const TrackedFile *file = track_data_file(&pipeline->tracker, build, i);
        pipeline->round_complete &= file != NULL;
        changed |= file && has_new_contents(&pipeline->tracker, file);
    }
    return changed;
}

static void review_data(Pipeline *pipeline)
{
    // An errand may bring a newer census, which then gets a round of its own.
    Census *census = pipeline->census;
    pipeline->census = NULL;
    for (uint32_t i = 0; census && i < census->count; i++)
        if (data_has_changed(pipeline, census->builds[i]))
            pipeline_ask(pipeline, refresh_data, (void *)census->builds[i]->plugin->name);
    if (pipeline->census)
        census_free(census);
    else
        pipeline->census = census;
}

static void mention_polling(Pipeline *pipeline)
{
    const char *trouble = watch_trouble(pipeline->tracker.watch);
    if (trouble && !pipeline->said_polling)
        pipeline_note(pipeline,
                      RH_LOG_INFO,
                      "",
                      "looking at the files ten times a second, because %s",
                      trouble);
    pipeline->said_polling = trouble != NULL;
}

void watcher_survey(Pipeline *pipeline)
{
    find_units(pipeline);
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        update_files(&pipeline->tracker, unit);
        unit->spoils = unit->spoils && holds_anybody(pipeline, unit);
    }
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        review(pipeline, pipeline->units.items[i]);
    group_by_cause(pipeline);
    if (pipeline->roots.count) {
        review_data(pipeline);
        mention_polling(pipeline);
    }
}
