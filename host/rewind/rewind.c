#include "rewind/rewind.h"

#include "checkpoints/checkpoint.h"
#include "os/clock.h"
#include "persist/state_hash.h"
#include "rewind/saved_plugins.h"

#include <inttypes.h>
#include <stdio.h>

// ---- Choosing ----

typedef bool Wanted(const CheckpointInfo *info, const void *argument);

// info->id is zero if none is wanted.
static bool find_newest(Timeline *timeline,
                        Wanted *wanted,
                        const void *argument,
                        CheckpointInfo *info,
                        Diag *diag)
{
    CheckpointList list = {0};
    *info = (CheckpointInfo){0};
    bool listed = store_client_list(&timeline->store, &list, NULL, diag);
    for (uint32_t i = 0; listed && i < list.count; i++) {
        if (wanted(&list.items[i], argument))
            *info = list.items[i];
    }
    array_free(&list);
    return listed;
}

static bool
check_found(const Timeline *timeline, const CheckpointInfo *info, const char *what, Diag *diag)
{
    return info->id || diag_fail(diag,
                                 RH_ERROR_NOT_FOUND,
                                 "there is no checkpoint %s; %s",
                                 what,
                                 timeline->is_on ? "`checkpoints` lists those that there are"
                                                 : "this host runs with checkpoints off");
}

static bool is_before_load(const CheckpointInfo *info, const void *unused)
{
    (void)unused;
    return info->flags & LOAD_DONE;
}

bool rewind_find_before_load(Timeline *timeline, CheckpointInfo *info, Diag *diag)
{
    return find_newest(timeline, is_before_load, NULL, info, diag) &&
           check_found(timeline, info, "from before the latest load", diag);
}

static bool is_before_rewind(const CheckpointInfo *info, const void *unused)
{
    (void)unused;
    return info->reason == CHECKPOINT_REWIND;
}

bool rewind_find_before_rewind(Timeline *timeline, CheckpointInfo *info, Diag *diag)
{
    return find_newest(timeline, is_before_rewind, NULL, info, diag) &&
           check_found(timeline, info, "from before a rewind", diag);
}

static bool was_taken_by(const CheckpointInfo *info, const void *time)
{
    return (double)info->taken <= *(const double *)time;
}

bool rewind_find_by_age(Timeline *timeline, double seconds, CheckpointInfo *info, Diag *diag)
{
    double time = (double)clock_now() - seconds * SECOND;
    return find_newest(timeline, was_taken_by, &time, info, diag) &&
           check_found(timeline, info, "that old", diag);
}

static bool has_id(const CheckpointInfo *info, const void *id)
{
    return info->id == *(const uint64_t *)id;
}

static bool has_tick(const CheckpointInfo *info, const void *tick)
{
    return info->tick == *(const uint64_t *)tick;
}

bool rewind_find_at_tick(Timeline *timeline, uint64_t tick, uint64_t id, CheckpointInfo *info)
{
    Diag ignored;
    return find_newest(timeline, id ? has_id : has_tick, id ? &id : &tick, info, &ignored) &&
           info->id;
}

// ---- Opening ----

// A checkpoint that is ready to be swapped in.
typedef struct Opened {
    StateSwap swap;
    SavedPlugins saved;
    // The data texts, since the next checkpoint overwrites the buffer that they came in.
    Arena texts;
    const char *advice; // More lines for the log, or NULL.
} Opened;

static bool keep_texts(Opened *opened)
{
    for (uint32_t i = 0; i < opened->saved.data.count; i++) {
        DataText *text = &opened->saved.data.items[i];
        text->plugin = arena_string(&opened->texts, text->plugin);
        text->name = arena_string(&opened->texts, text->name);
        text->text.data = arena_substring(&opened->texts, text->text.data, text->text.size);
        if (!text->plugin || !text->name || !text->text.data)
            return false;
    }
    opened->swap.data = &opened->saved.data;
    return true;
}

static bool open_state(Timeline *timeline,
                       const CheckpointInfo *info,
                       Opened *opened,
                       Bytes *plugins,
                       Diag *diag)
{
    Bytes flat;
    bool checked = timeline->plugin_set->schedule->ecs->checked != NULL;
    return store_client_fetch(&timeline->store, info, &flat, diag) &&
           (opened->swap.state = checkpoint_open_flat(flat, checked, plugins, diag));
}

static bool open_builds(Timeline *timeline, Bytes plugins, Opened *opened, Diag *diag)
{
    return saved_plugins_read(&opened->saved, plugins, diag) &&
           saved_plugins_make_builds(&opened->saved,
                                     timeline->plugin_set,
                                     &timeline->copies,
                                     &opened->swap.builds,
                                     diag) &&
           (keep_texts(opened) || diag_no_memory(diag));
}

static void close_opened(Opened *opened)
{
    state_destroy(opened->swap.state);
    build_list_free(&opened->swap.builds);
    saved_plugins_free(&opened->saved);
    arena_free(&opened->texts);
}

// ---- Swapping ----

static bool swap(Timeline *timeline, Opened *opened, uint64_t parent, Diag *diag)
{
    uint64_t last_tick = timeline->plugin_set->schedule->state->tick;
    bool done = plugin_set_swap_state(timeline->plugin_set, &opened->swap, diag);
    if (done)
        store_client_forget_pieces(&timeline->store);
    // Even a swap that fails has run hooks.
    timeline_open_gap(timeline, last_tick, done ? parent : timeline->last_logged);
    return done;
}

static bool
swap_in(Timeline *timeline, Opened *opened, uint64_t parent, const char *what, Diag *diag)
{
    // Like the pause, the switches are the user's, and stay as they are.
    Strings *switched_off = &opened->swap.state->switched_off;
    strings_free(switched_off);
    strings_add_all(switched_off, &timeline->plugin_set->schedule->state->switched_off);
    if (switched_off->failed)
        return diag_no_memory(diag);
    CheckpointInfo before;
    if (!timeline_take(timeline, CHECKPOINT_REWIND, NULL, &before, diag) ||
        !store_client_confirm(&timeline->store, diag))
        return false;
    char heading[512];
    snprintf(heading,
             sizeof heading,
             "rewound from tick %" PRIu64 " to tick %" PRIu64 " (%s)\n"
             "  `rehull ctl rewind undo` goes back; that world is checkpoint %" PRIu64 "%s",
             before.tick,
             opened->swap.state->tick,
             what,
             before.id,
             opened->advice ? opened->advice : "");
    opened->swap.heading = heading;
    bool done = swap(timeline, opened, parent, diag);
    if (done && !opened->swap.keeps_builds)
        store_client_tell(&timeline->store,
                          (Message){MESSAGE_REWOUND, .id = parent, .number = before.id});
    return done;
}

static bool finish(Opened *opened, bool done, Diag *diag)
{
    close_opened(opened);
    if (!done)
        diag_prefix(diag,
                    "the rewind failed, and the world goes on as it was\n%s",
                    *diag->message == ' ' ? "" : "  ");
    return done;
}

bool rewind_to(Timeline *timeline, const CheckpointInfo *info, RewindBuilds builds, Diag *diag)
{
    char what[80];
    snprintf(what,
             sizeof what,
             "checkpoint %" PRIu64 "%s",
             info->id,
             builds == SAVED_BUILDS ? ", with its builds" : "");
    Opened opened = {.swap.keeps_builds = builds == PRESENT_BUILDS};
    // It is natural to save the fix first, and the latest load is then the fix.
    if (builds == SAVED_BUILDS && info->flags & LOAD_DONE)
        opened.advice = "\n  if the harm came with an earlier load, `history` names the checkpoint "
                        "before each;\n  undo this, and then `rewind checkpoint ID`";
    Bytes plugins;
    bool done = open_state(timeline, info, &opened, &plugins, diag) &&
                (builds == PRESENT_BUILDS || open_builds(timeline, plugins, &opened, diag)) &&
                swap_in(timeline, &opened, info->id, what, diag);
    return finish(&opened, done, diag);
}

bool rewind_to_state(Timeline *timeline,
                     State *state,
                     uint64_t start,
                     RewindPurpose purpose,
                     Diag *diag)
{
    Opened opened = {
        .swap = {.state = state, .keeps_builds = true, .is_quiet = purpose == REWIND_NEXT_LAP}};
    LayoutPolicy *policy = &timeline->plugin_set->options.policy;
    LayoutPolicy usual = *policy;
    *policy = purpose == REWIND_ONCE ? usual : POLICY_MIGRATE;
    const char *what = purpose == REWIND_ONCE ? "by a replay" : "the start of a loop";
    bool done = purpose == REWIND_NEXT_LAP ? swap(timeline, &opened, start, diag)
                                           : swap_in(timeline, &opened, start, what, diag);
    *policy = usual;
    return finish(&opened, done, diag);
}

bool rewind_in_place(Timeline *timeline, Diag *diag)
{
    State *state = state_reopen(timeline->plugin_set->schedule->state, diag);
    Opened opened = {.swap = {.state = state, .keeps_builds = true, .is_quiet = true}};
    bool done = state && plugin_set_swap_state(timeline->plugin_set, &opened.swap, diag);
    store_client_forget_pieces(&timeline->store);
    close_opened(&opened);
    return done;
}

static bool resume(Timeline *timeline, const CheckpointInfo *info, bool with_builds, Diag *diag)
{
    Opened opened = {0};
    Bytes plugins;
    bool done = open_state(timeline, info, &opened, &plugins, diag) &&
                (!with_builds || open_builds(timeline, plugins, &opened, diag)) &&
                plugin_set_swap_state(timeline->plugin_set, &opened.swap, diag);
    close_opened(&opened);
    return done;
}

bool rewind_resume(Timeline *timeline, uint64_t id, bool with_builds, Diag *diag)
{
    CheckpointInfo info;
    if (!find_newest(timeline, has_id, &id, &info, diag) ||
        !check_found(timeline, &info, "to resume from", diag))
        return false;
    timeline->has_worked = !(info.flags & BEFORE_START);
    input_log_gap(&timeline->inputs, UNKNOWN_TICK, id);
    timeline->next_periodic = clock_now() + SECOND;
    if (with_builds && resume(timeline, &info, true, diag))
        return true;
    if (with_builds)
        log_error(timeline->plugin_set->log,
                  "the builds of checkpoint %" PRIu64 " do not load: %s",
                  id,
                  diag->message);
    return resume(timeline, &info, false, diag);
}
