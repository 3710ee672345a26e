#include "rewind/timeline.h"

#include "base/nearest.h"
#include "os/clock.h"
#include "plugins/transaction.h"
#include "rewind/saved_plugins.h"
#include "schedule/systems.h"

#include <inttypes.h>
#include <sys/param.h>

#define CHECKPOINT_INTERVAL SECOND
#define JOB_POLL_INTERVAL (2 * MILLISECOND)

typedef struct Taking {
    CheckpointRequest request;
    bool whole;
    Build *const *incoming;
    uint32_t incoming_count;
} Taking;

static void add_cost(CheckpointCosts *costs, int64_t pause, uint64_t copied)
{
    costs->count++;
    costs->last_copied = copied;
    costs->last_pause = pause;
    costs->total_pause += pause;
    costs->longest_pause = MAX(costs->longest_pause, pause);
}

// *id is zero if none was needed.
static bool take(Timeline *timeline, Taking taking, uint64_t *id, Diag *diag)
{
    Schedule *schedule = timeline->plugin_set->schedule;
    int64_t start = clock_now();
    Snapshot *snapshot = &timeline->snapshot;
    uint64_t copied;
    timeline->builds.count = 0;
    taking.request.builds = &timeline->builds;
    taking.request.flags |= timeline->has_worked ? 0 : BEFORE_START;
    taking.request.flags |= timeline->inputs.is_on ? 0 : UNLOGGED;
    taking.request.only_if_changed &= !timeline->has_gap;
    systems_count_writes(schedule);
    bool done =
        store_client_begin(&timeline->store, schedule->state, taking.whole, snapshot, diag) &&
        (saved_plugins_write(snapshot,
                             timeline->plugin_set,
                             taking.incoming,
                             taking.incoming_count,
                             &timeline->builds) ||
         diag_no_memory(diag)) &&
        store_client_send(&timeline->store, snapshot, &taking.request, id, &copied, diag);
    // The next periodic checkpoint needs far less memory, and its pause must not pay to free this.
    if (taking.whole) {
        snapshot_free(snapshot);
        *snapshot = (Snapshot){0};
    }
    timeline->may_have_changed = !done;
    timeline->has_failed = !done;
    timeline->next_periodic = start + CHECKPOINT_INTERVAL;
    if (done && *id)
        add_cost(&timeline->costs, clock_now() - start, copied);
    if (done && *id && !(taking.request.flags & UNLOGGED)) {
        timeline->has_gap = false;
        timeline->last_logged = *id;
    }
    if (!done)
        store_client_report_failure(&timeline->store, diag);
    return done;
}

bool timeline_take(Timeline *timeline,
                   CheckpointReason reason,
                   const char *name,
                   CheckpointInfo *info,
                   Diag *diag)
{
    *info = (CheckpointInfo){.tick = timeline->plugin_set->schedule->state->tick};
    return take(timeline, (Taking){{reason, .name = name}, .whole = true}, &info->id, diag);
}

static int64_t periodic_deadline(const Timeline *timeline)
{
    bool is_wanted = timeline->is_on && timeline->may_have_changed && !timeline->store.is_taking &&
                     !timeline->past.has_thread;
    return is_wanted ? timeline->next_periodic : NEVER;
}

int64_t timeline_deadline(const Timeline *timeline)
{
    int64_t past = past_deadline(&timeline->past);
    return MIN(MIN(periodic_deadline(timeline), past),
               timeline->replay_jobs ? timeline->next_job_poll : NEVER);
}

static void take_periodic(Timeline *timeline)
{
    uint64_t id;
    Diag ignored;
    take(timeline,
         (Taking){.request = {CHECKPOINT_PERIODIC, .only_if_changed = true}},
         &id,
         &ignored);
}

void timeline_poll(Timeline *timeline, int64_t now)
{
    if (now >= timeline->next_job_poll)
        timeline->next_job_poll = now + JOB_POLL_INTERVAL;
    past_poll(&timeline->past, now);
    if (now >= periodic_deadline(timeline))
        take_periodic(timeline);
}

// ---- Gaps in the log of inputs ----

// If the checkpoint fails, the next periodic one closes the gap.
void timeline_close_gap(Timeline *timeline)
{
    if (timeline->has_gap && !timeline->has_failed)
        take_periodic(timeline);
}

void timeline_open_gap(Timeline *timeline, uint64_t last_tick, uint64_t parent)
{
    // A crash must not undo the change, so the next checkpoint is due at once.
    timeline->may_have_changed = true;
    timeline->next_periodic = 0;
    timeline->has_gap = timeline->inputs.is_on;
    if (timeline->has_gap)
        input_log_gap(&timeline->inputs, last_tick, parent);
}

// The checkpoint's hash lets a replay of the ticks before the gap check itself.
void timeline_expect_unlogged_change(Timeline *timeline)
{
    if (timeline->inputs.is_on && timeline->has_worked)
        take_periodic(timeline);
}

void timeline_note_unlogged_change(Timeline *timeline)
{
    timeline_expect_unlogged_change(timeline);
    timeline_open_gap(timeline, timeline->plugin_set->schedule->state->tick, timeline->last_logged);
}

void timeline_note_chance_faults(Timeline *timeline)
{
    Schedule *schedule = timeline->plugin_set->schedule;
    uint64_t tick = schedule->state->tick;
    if (schedule->was_overdue || schedule->out_of_memory)
        timeline_open_gap(timeline, tick ? tick - 1 : 0, timeline->last_logged);
    schedule->was_overdue = schedule->out_of_memory = false;
}

static void log_tasks(void *user, const Task *first)
{
    input_log_tasks(user, first);
}

void timeline_note_program(Timeline *timeline)
{
    timeline_note_unlogged_change(timeline);
    timeline->has_program = true;
    timeline->inputs.is_on = timeline->has_gap = false;
}

bool timeline_check_log(const Timeline *timeline, Diag *diag)
{
    if (!timeline->is_on && timeline->plugin_set->schedule->play_posts)
        return diag_fail(diag,
                         RH_ERROR_NOT_FOUND,
                         "this host is a replay, and keeps no past; for an earlier tick, start it "
                         "again with another --stop-at");
    return timeline->inputs.is_on ||
           diag_fail(diag,
                     RH_ERROR_NOT_FOUND,
                     "this host logs no inputs, because %s",
                     timeline->is_on ? "a program is attached to it, and no replay has that code"
                                     : "it runs with checkpoints off");
}

// ---- Loads ----

static bool is_load(const Transaction *transaction)
{
    return transaction->build_count && !transaction->rollback;
}

// A host that cannot take checkpoints, as for want of memory, must still be able to take a fix.
static uint64_t before_change(void *user, const Transaction *transaction)
{
    Timeline *timeline = user;
    Taking taking = {.request = {.reason = CHECKPOINT_LOAD, UNLOGGED}};
    if (is_load(transaction))
        taking = (Taking){.request = {.reason = CHECKPOINT_LOAD, BEFORE_LOAD},
                          false,
                          transaction->builds,
                          transaction->build_count};
    uint64_t id = 0;
    Diag ignored;
    bool taken = timeline->is_on && take(timeline, taking, &id, &ignored);
    timeline->may_have_changed = true;
    return taken ? id : 0;
}

// A replay can roll a build back only if it has loaded that build itself.
static void log_rollback(Timeline *timeline, const Transaction *transaction)
{
    uint64_t needed = UINT64_MAX;
    for (uint32_t i = 0; i < transaction->outgoing.count; i++)
        needed = MIN(needed, transaction->outgoing.items[i]->checkpoint);
    if (needed)
        store_client_tell(&timeline->store, (Message){MESSAGE_NEED, .id = needed});
    else
        timeline_open_gap(timeline,
                          timeline->plugin_set->schedule->state->tick,
                          timeline->last_logged);
    // Later ticks then have a checkpoint to start from, whatever becomes of the one before the
    // load.
    timeline->has_gap = true;
    timeline->next_periodic = 0;
}

// An unload is a console command, and so in the log already.
static void log_change(void *user, const Transaction *transaction)
{
    Timeline *timeline = user;
    if (!timeline->inputs.is_on)
        return;
    if (transaction->rollback)
        log_rollback(timeline, transaction);
    else if (is_load(transaction) && transaction->checkpoint)
        input_log_load(&timeline->inputs, &transaction->incoming);
    else if (is_load(transaction))
        timeline_open_gap(timeline,
                          timeline->plugin_set->schedule->state->tick,
                          timeline->last_logged);
}

static void log_data(void *user, const Plugin *plugin)
{
    input_log_data(&((Timeline *)user)->inputs, plugin);
}

static void after_change(void *user, const Transaction *transaction)
{
    Timeline *timeline = user;
    input_log_end_load(&timeline->inputs, transaction->done);
    if (!transaction->done || !is_load(transaction))
        return;
    timeline->plugin_set->can_rewind_load = timeline->has_worked && transaction->checkpoint;
    bool lost_values = false;
    for (uint32_t i = 0; i < transaction->plan.items.count; i++)
        lost_values |= transaction->plan.items.items[i].loses && transaction->counts[i];
    timeline->store.awaits_log |= lost_values && *timeline->store.save_path && timeline->has_worked;
    store_client_tell(
        &timeline->store,
        (Message){MESSAGE_LOADED, .id = transaction->checkpoint, .number = lost_values});
}

static bool before_losing_orphans(void *user, Diag *diag)
{
    StoreClient *store = &((Timeline *)user)->store;
    Message message = {.kind = MESSAGE_KEEP_OPENED};
    return !*store->save_path || store_client_ask(store, message, &message, diag);
}

bool timeline_open(Timeline *timeline,
                   int socket,
                   PluginSet *plugin_set,
                   TimelineOptions options,
                   Diag *diag)
{
    timeline->plugin_set = plugin_set;
    timeline->is_on = timeline->has_gap = options.is_on;
    timeline->inputs = (InputLog){&timeline->store, plugin_set->schedule, .is_on = options.is_on};
    plugin_set->schedule->on_posts = log_tasks;
    plugin_set->schedule->posts_user = &timeline->inputs;
    plugin_set->listener = (LoadListener){before_change,
                                          log_change,
                                          before_losing_orphans,
                                          after_change,
                                          log_data,
                                          timeline};
    return store_client_open(&timeline->store, socket, options.settings, plugin_set->log, diag) &&
           (!options.program || diag_allocated(diag, timeline->program = strdup(options.program)));
}

void timeline_close(Timeline *timeline)
{
    past_close(&timeline->past);
    store_client_close(&timeline->store);
    snapshot_free(&timeline->snapshot);
    array_free(&timeline->builds);
    copies_release(timeline->copies);
    text_free(&timeline->inputs.entries);
    free(timeline->program);
}

// ---- Names ----

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

bool checkpoint_name_check(const char *name, Diag *diag)
{
    size_t length = strlen(name);
    if (length > MAX_CHECKPOINT_NAME)
        return diag_fail(diag,
                         RH_ERROR_LIMIT,
                         "a checkpoint's name has at most %d bytes",
                         MAX_CHECKPOINT_NAME);
    if (!length || !utf8_is_printable(name, length))
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "a checkpoint's name must be printable UTF-8, and not empty");
    return !is_number(name) ||
           diag_fail(diag,
                     RH_ERROR_BAD_VALUE,
                     "a checkpoint's name cannot be a number, which would pass for an id");
}

bool timeline_find(Timeline *timeline, const char *word, CheckpointInfo *info, Diag *diag)
{
    CheckpointList list = {0};
    bool listed = store_client_list(&timeline->store, &list, NULL, diag);
    uint64_t id = is_number(word) ? strtoull(word, NULL, 10) : 0;
    Nearest nearest = {.typed = word};
    bool found = false;
    for (uint32_t i = 0; listed && !found && i < list.count; i++) {
        *info = list.items[i];
        found = info->id == id || (*word && strcmp(info->name, word) == 0);
        if (*info->name)
            nearest_offer(&nearest, list.items[i].name);
    }
    if (listed && !found) {
        if (id && id < timeline->store.next_id)
            diag_set(diag, RH_ERROR_NOT_FOUND, "checkpoint %" PRIu64 " is no longer kept", id);
        else
            diag_set(diag, RH_ERROR_NOT_FOUND, "there is no checkpoint '%.100s'", word);
        nearest_suggest(&nearest, diag);
        if (!nearest.best)
            diag_append(diag, "; `checkpoints` lists them");
    }
    array_free(&list);
    return found;
}
