#include "replay/replay.h"

#include "persist/state_hash.h"
#include "rewind/timeline.h"

#include <inttypes.h>
#include <sys/param.h>

static Replay *replay_of(Player *player)
{
    return (Replay *)(void *)((char *)player - offsetof(Replay, player));
}

static Console *console_of(const Replay *replay)
{
    return host_console(replay->playback.host);
}

// ---- Builds ----

static bool is_recorded(const SavedPlugins *saved, const char *plugin)
{
    for (uint32_t i = 0; i < saved->builds.count; i++) {
        if (strcmp(saved->builds.items[i].plugin, plugin) == 0)
            return true;
    }
    return false;
}

// One of a plugin that the recording never loads comes with the first plugins that it does.
static bool put_in_others(Replay *replay, BuildList *builds, Diag *diag)
{
    bool adds = builds->count && !replay->has_added_others;
    replay->has_added_others |= adds;
    for (uint32_t i = 0; i < replay->options.other_count; i++) {
        Build *other = replay->options.other_builds[i];
        uint32_t at = 0;
        while (at < builds->count &&
               strcmp(builds->items[at]->plugin->name, other->plugin->name) != 0)
            at++;
        if (at < builds->count) {
            build_release(builds->items[at]);
            builds->items[at] = build_retain(other);
        } else if (adds && !is_recorded(&replay->loads, other->plugin->name)) {
            if (!array_push(builds, other))
                return diag_no_memory(diag);
            build_retain(other);
        }
    }
    return true;
}

static bool add_recorded_build(Replay *replay, uint64_t id, BuildList *builds, Diag *diag)
{
    const Console *console = console_of(replay);
    for (uint32_t i = 0; i < replay->loads.builds.count; i++) {
        if (replay->loads.builds.items[i].id == id)
            return saved_build_make(&replay->loads.builds.items[i],
                                    console->plugin_set,
                                    &console->timeline->copies,
                                    builds,
                                    diag);
    }
    return diag_fail(diag,
                     RH_ERROR_BAD_SAVE,
                     "the recording is damaged: it lacks a build that it loads");
}

static bool mark_recorded(DataTexts *data)
{
    for (uint32_t i = 0; i < data->count; i++)
        data->items[i].is_recorded = true;
    return true;
}

static bool next_is_failure_of_load(const Replay *replay)
{
    ByteReader in = replay->player.inputs;
    LoggedInput next;
    return logged_input_take(&in, &next) && next.kind == LOGGED_LOAD && !next.payload.size;
}

// A load that failed when it was recorded fails again, and the host logs that.
static bool give_builds_or_data(Replay *replay, const LoggedInput *input, Diag *diag)
{
    PluginSet *plugin_set = console_of(replay)->plugin_set;
    ByteReader in = byte_reader(input->payload.data, input->payload.size);
    bool is_load = input->kind == LOGGED_LOAD;
    BuildList builds = {0};
    DataTexts data = {0};
    bool done = true;
    while (done && in.left && !in.overrun) {
        uint64_t id = take_u64(&in);
        done = (data_texts_read(&in, take_string(&in), &data) || diag_no_memory(diag)) &&
               (!is_load || add_recorded_build(replay, id, &builds, diag));
    }
    done = done && put_in_others(replay, &builds, diag);
    mark_recorded(&data);
    Diag ignored;
    tracer_switch(replay->options.tracer, "load");
    if (next_is_failure_of_load(replay))
        plugin_set->schedule->excused_hooks = EXCUSE_RESUMED;
    if (done && is_load && builds.count)
        plugin_set_load_recorded(plugin_set, builds.items, builds.count, &data, &ignored);
    plugin_set->schedule->excused_hooks = EXCUSE_ALL;
    for (uint32_t i = 0; done && !is_load && i < data.count; i++)
        plugin_set_give_data(plugin_set, &data.items[i]);
    build_list_free(&builds);
    array_free(&data);
    return done;
}

// ---- Hashes ----

static bool check_hash(Replay *replay, const LoggedInput *input, Diag *diag)
{
    StateHash recorded;
    StateHash hash;
    ByteReader in = byte_reader(input->payload.data, input->payload.size);
    take_into(&in, &recorded, sizeof recorded);
    if (!state_hash(console_of(replay)->schedule->state, &hash, diag))
        return false;
    if (hash.world != recorded.world || hash.future != recorded.future)
        return diag_fail(diag,
                         RH_ERROR_DIVERGED,
                         "the replay diverged between ticks %" PRIu64 " and %" PRIu64 ": %s\n"
                         "  a plugin depends on something that a save does not hold; `rehull test "
                         "--determinism` finds what",
                         replay->checked_tick,
                         input->tick,
                         hash.world != recorded.world
                             ? "the world, or the order of its rows, is not as it was"
                             : "a free slot, a timer or a random source is not as it was");
    replay->checked_tick = input->tick;
    replay->hashes++;
    return true;
}

// ---- Steps ----

static void give_other(Player *player, const LoggedInput *input)
{
    Replay *replay = replay_of(player);
    Diag diag;
    bool done = input->kind == LOGGED_HASH
                    ? replay->options.other_count || check_hash(replay, input, &diag)
                    : give_builds_or_data(replay, input, &diag);
    if (!done)
        replay->failure = diag;
}

bool replay_has_input_now(const Replay *replay)
{
    ByteReader in = replay->player.inputs;
    LoggedInput input;
    return logged_input_take(&in, &input) && input.tick <= playback_tick(&replay->playback);
}

static Step take_step(Playback *playback, Diag *diag)
{
    Replay *replay = (Replay *)playback;
    replay->failure.code = RH_OK;
    if (player_give_next(&replay->player)) {
        if (replay->failure.code)
            *diag = replay->failure;
        return replay->failure.code ? STEP_FAILED : STEP_INPUT;
    }
    if (playback_tick(playback) >= replay->recording->parts.to)
        return STEP_END;
    console_tick(console_of(replay));
    return STEP_TICK;
}

// ---- Opening ----

static void close_replay(Playback *playback)
{
    Replay *replay = (Replay *)playback;
    if (playback->host)
        playback_schedule(playback)->tracer = NULL;
    host_discard(playback->host);
    saved_plugins_free(&replay->loads);
    free(replay);
}

static bool make_host(Replay *replay, Diag *diag)
{
    enum {
        BUDGET_FACTOR = 10 // This machine may be slower, and tracing is.
    };
    const RecordedSettings *settings = &replay->recording->parts.settings;
    rh_host_options options = replay->options.host;
    options.struct_size = sizeof options;
    options.dt = settings->dt;
    options.on_layout_change = replay->options.other_count ? RH_LAYOUT_MIGRATE : settings->policy;
    options.probation_ticks = settings->probation ? settings->probation : RH_HOST_NONE;
    options.budget_ms = settings->budget_ms
                            ? MIN(settings->budget_ms, UINT32_MAX / 16) * BUDGET_FACTOR
                            : RH_HOST_NONE;
    options.manual_draw = !settings->draws;
    options.catch_signals = true;
    options.checkpoint_memory = RH_HOST_NONE;
    replay->playback.host = host_create(&options, NULL, diag);
    return replay->playback.host != NULL;
}

static bool load_first(Replay *replay, Diag *diag)
{
    Console *console = console_of(replay);
    SavedPlugins saved;
    StateSwap swap = {.data = &saved.data};
    bool done = saved_plugins_read(&saved, replay->recording->parts.plugins, diag) &&
                mark_recorded(&saved.data) &&
                (swap.state =
                     recording_open_state(replay->recording, replay->options.host.checked, diag)) &&
                saved_plugins_make_builds(&saved,
                                          console->plugin_set,
                                          &console->timeline->copies,
                                          &swap.builds,
                                          diag) &&
                put_in_others(replay, &swap.builds, diag) &&
                plugin_set_swap_state(console->plugin_set, &swap, diag);
    if (done)
        saved_plugins_restore_standing(&saved, console->plugin_set);
    console->after_work(console->user);
    state_destroy(swap.state);
    build_list_free(&swap.builds);
    saved_plugins_free(&saved);
    return done;
}

Replay *replay_open(const Recording *recording, ReplayOptions options, Diag *diag)
{
    Replay *replay = diag_allocated(diag, calloc(1, sizeof *replay));
    if (!replay)
        return NULL;
    replay->playback = (Playback){.step = take_step, .close = close_replay};
    replay->recording = recording;
    replay->checked_tick = recording->parts.from;
    replay->options = options;
    replay->player.on_other = give_other;
    if (saved_plugins_read(&replay->loads, recording->parts.loads, diag) &&
        make_host(replay, diag)) {
        Console *console = console_of(replay);
        console->paused = true;
        console->schedule->tracer = options.tracer;
        console->schedule->kept_fds.is_refusing = true;
        console->schedule->excused_hooks = EXCUSE_ALL;
        player_start(&replay->player, console, recording->parts.inputs);
        if (load_first(replay, diag))
            return replay;
    }
    close_replay(&replay->playback);
    return NULL;
}
