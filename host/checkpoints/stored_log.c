#include "checkpoints/stored_log.h"

#include <inttypes.h>
#include <sys/param.h>

#define NO_NEED UINT64_MAX

enum {
    MAX_SEGMENTS = 4000, // A little over an hour.
    MAX_LOGGED_LOADS = 64,
    BUDGET_SHARE = 4, // The log takes at most one part in this many.
};

// ---- Writing ----

// NULL after a gap.
static Segment *open_segment(const StoredLog *log)
{
    Segment *last = log->segments.count ? &log->segments.items[log->segments.count - 1] : NULL;
    return last && last->needs ? last : NULL;
}

// The last tick that all of the segment's inputs are known for.
static uint64_t last_logged_tick(const Segment *segment)
{
    uint64_t tick = segment->tick;
    ByteReader in = byte_reader(segment->inputs.bytes, segment->inputs.length);
    for (LoggedInput input; logged_input_take(&in, &input);)
        tick = input.tick;
    return tick;
}

void stored_log_add_gap(StoredLog *log, uint64_t last_tick, uint64_t parent)
{
    Segment *segment = open_segment(log);
    if (segment) {
        segment->needs = 0;
        segment->last_tick =
            last_tick == UNKNOWN_TICK ? last_logged_tick(segment) : MAX(last_tick, segment->tick);
    }
    log->next_parent = parent;
}

static void lose_track(StoredLog *log)
{
    const Segment *segment = open_segment(log);
    if (segment)
        stored_log_add_gap(log, segment->tick, segment->id);
}

void stored_log_begin_segment(StoredLog *log, Checkpoint *checkpoint)
{
    Segment segment = {.id = checkpoint->info.id, .tick = checkpoint->info.tick, .needs = NO_NEED};
    if (open_segment(log) && open_segment(log)->tick > segment.tick)
        lose_track(log);
    segment.parent = open_segment(log) ? 0 : log->next_parent;
    bool has_loads = checkpoint->info.flags & BEFORE_LOAD;
    if (has_loads)
        segment.loads = checkpoint_extract(checkpoint, INCOMING_SECTION);
    if ((has_loads && !segment.loads) || !array_push(&log->segments, segment)) {
        checkpoint_release(segment.loads);
        lose_track(log);
    }
}

void stored_log_add(StoredLog *log, Bytes inputs)
{
    Segment *segment = open_segment(log);
    if (!segment)
        return;
    size_t before = segment->inputs.capacity;
    text_add_bytes(&segment->inputs, inputs.data, inputs.size);
    *log->held += segment->inputs.capacity - before;
    if (segment->inputs.failed)
        lose_track(log);
}

void stored_log_add_need(StoredLog *log, uint64_t checkpoint)
{
    Segment *segment = open_segment(log);
    if (segment)
        segment->needs = MIN(segment->needs, checkpoint);
}

// The count if there is none.
static uint32_t place_of(const StoredLog *log, uint64_t id)
{
    for (uint32_t at = log->segments.count; at-- > 0;) {
        if (log->segments.items[at].id == id)
            return at;
    }
    return log->segments.count;
}

void stored_log_set_hash(StoredLog *log, uint64_t id, StateHash hash)
{
    uint32_t at = place_of(log, id);
    if (at == log->segments.count)
        return;
    log->segments.items[at].hash = hash;
    log->segments.items[at].has_hash = true;
}

// ---- Trimming ----

static uint64_t bytes_of(const Segment *segment)
{
    return segment->inputs.capacity + (segment->loads ? segment->loads->info.size : 0);
}

static void drop_first(StoredLog *log, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        Segment *segment = &log->segments.items[i];
        *log->held -= segment->inputs.capacity;
        text_free(&segment->inputs);
        checkpoint_release(segment->loads);
    }
    log->segments.count -= count;
    if (count)
        memmove(log->segments.items,
                log->segments.items + count,
                log->segments.count * sizeof(Segment));
}

void stored_log_trim(StoredLog *log, const Checkpoints *checkpoints, uint64_t budget)
{
    const Segment *segments = log->segments.items;
    uint32_t count = log->segments.count;
    if (!count)
        return;
    uint32_t first = count - 1;
    uint64_t bytes = 0;
    for (uint32_t loads = 0; first > 0 && count - first < MAX_SEGMENTS; first--) {
        bytes += bytes_of(&segments[first - 1]);
        loads += segments[first - 1].loads != NULL;
        if (bytes > budget / BUDGET_SHARE || loads > MAX_LOGGED_LOADS)
            break;
    }
    while (first < count - 1 && !checkpoints_find(checkpoints, segments[first].id))
        first++;
    drop_first(log, first);
}

void stored_log_free(StoredLog *log)
{
    drop_first(log, log->segments.count);
    array_free(&log->segments);
}

// ---- Choosing an excerpt ----

// Places in the list of segments.
typedef struct Run {
    uint32_t first;
    uint32_t last;
} Run;

static Run run_around(const StoredLog *log, uint32_t at)
{
    const Segment *segments = log->segments.items;
    Run run = {at, at};
    while (run.first > 0 && segments[run.first - 1].needs)
        run.first--;
    while (segments[run.last].needs && run.last + 1 < log->segments.count)
        run.last++;
    return run;
}

static uint64_t last_tick_of(const StoredLog *log, Run run)
{
    const Segment *last = &log->segments.items[run.last];
    return last->needs ? last->tick : last->last_tick;
}

// The latest checkpoint before `tick` that a replay can go from as far as the segment `end`. If
// there is none so early, the earliest that there is. The count if there is none at all.
static uint32_t choose_start(const StoredLog *log,
                             const Checkpoints *checkpoints,
                             Run run,
                             uint32_t end,
                             uint64_t tick)
{
    const Segment *segments = log->segments.items;
    uint32_t start = log->segments.count;
    uint64_t needs = NO_NEED;
    for (uint32_t at = end + 1; at-- > run.first;) {
        if (at < end)
            needs = MIN(needs, segments[at].needs);
        if (segments[at].id > needs || !checkpoints_find(checkpoints, segments[at].id))
            continue;
        start = at;
        if (segments[at].tick < tick)
            break;
    }
    return start;
}

static void set_excerpt(const StoredLog *log,
                        const Checkpoints *checkpoints,
                        uint32_t start,
                        uint32_t end,
                        uint64_t to,
                        Excerpt *excerpt)
{
    Checkpoint *checkpoint = checkpoints_find(checkpoints, log->segments.items[start].id);
    *excerpt = (Excerpt){checkpoint_retain(checkpoint), log->segments.items[end].id, .to = to};
}

static bool choose_latest(const StoredLog *log,
                          const Checkpoints *checkpoints,
                          LogRange range,
                          Excerpt *excerpt)
{
    Run run = run_around(log, log->segments.count - 1);
    uint64_t to = last_tick_of(log, run);
    if (range.to != UNKNOWN_TICK)
        to = MAX(to, range.to);
    uint32_t start =
        choose_start(log, checkpoints, run, run.last, to > range.span ? to - range.span : 0);
    if (start < log->segments.count)
        set_excerpt(log, checkpoints, start, run.last, to, excerpt);
    return start < log->segments.count;
}

// Whether the segment's checkpoint is of the moment at which its tick ended.
static bool ends_its_tick(const StoredLog *log, Run run, uint32_t at)
{
    const Segment *segments = log->segments.items;
    if (at == run.first || segments[at - 1].tick == segments[at].tick)
        return false;
    ByteReader in = byte_reader(segments[at - 1].inputs.bytes, segments[at - 1].inputs.length);
    for (LoggedInput input; logged_input_take(&in, &input);) {
        if (input.tick == segments[at].tick && input.kind < LOGGED_TASK)
            return false;
    }
    return true;
}

// The excerpt goes on to the next checkpoint, whose hash shows whether the replay was true.
static bool choose_in_run(const StoredLog *log,
                          const Checkpoints *checkpoints,
                          Run run,
                          LogRange range,
                          Excerpt *excerpt)
{
    const Segment *segments = log->segments.items;
    if (range.from < segments[run.first].tick || range.to > last_tick_of(log, run))
        return false;
    uint32_t end = run.first;
    while (end < run.last &&
           (segments[end].tick < range.to || segments[end].tick == segments[run.first].tick))
        end++;
    uint64_t to = MAX(range.to, segments[end].tick);
    if (range.from == segments[end].tick && ends_its_tick(log, run, end) &&
        checkpoints_find(checkpoints, segments[end].id)) {
        set_excerpt(log, checkpoints, end, end, to, excerpt);
        excerpt->is_exact = true;
        return true;
    }
    uint32_t start = choose_start(log, checkpoints, run, end, range.from);
    if (start == log->segments.count || segments[start].tick > range.from)
        return false;
    set_excerpt(log, checkpoints, start, end, to, excerpt);
    return true;
}

// A tick may have been played several times, with rewinds in between. The one in the present
// world's own past is meant. Failing that, the latest is.
static bool
choose_ticks(const StoredLog *log, const Checkpoints *checkpoints, LogRange range, Excerpt *excerpt)
{
    const Segment *segments = log->segments.items;
    uint32_t count = log->segments.count;
    for (uint32_t at = count - 1; at < count;) {
        Run run = run_around(log, at);
        if (range.from > segments[run.first].tick) {
            if (choose_in_run(log, checkpoints, run, range, excerpt))
                return true;
            break;
        }
        at = place_of(log, segments[run.first].parent);
        at = at < run.first ? at : count;
    }
    // A run has only the state, and not the end, of the tick that it starts at. So that comes last.
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t at = count; at-- > 0;) {
            Run run = run_around(log, at);
            if ((pass || range.from > segments[run.first].tick) &&
                choose_in_run(log, checkpoints, run, range, excerpt))
                return true;
            at = run.first;
        }
    }
    return false;
}

// Of the runs that reach `first_end` or later, gives the one that starts first, and of those the
// longest. False if there is none.
static bool earliest_range(const StoredLog *log,
                           const Checkpoints *checkpoints,
                           uint64_t first_end,
                           LogRange *range)
{
    bool found = false;
    for (uint32_t at = log->segments.count; at-- > 0;) {
        Run run = run_around(log, at);
        at = run.first;
        uint32_t start = choose_start(log, checkpoints, run, run.last, 0);
        if (start == log->segments.count)
            continue;
        LogRange next = {.from = log->segments.items[start].tick, .to = last_tick_of(log, run)};
        if (next.to >= first_end && (!found || next.from < range->from ||
                                     (next.from == range->from && next.to > range->to))) {
            *range = next;
            found = true;
        }
    }
    return found;
}

// In order, and without those that lie within another. Two that overlap stay apart, since no replay
// passes from one to the other.
static void describe_runs(const StoredLog *log, const Checkpoints *checkpoints, Diag *diag)
{
    enum {
        MOST_SHOWN = 8
    };
    LogRange range = {0};
    for (uint32_t shown = 0; earliest_range(log, checkpoints, shown ? range.to + 1 : 0, &range);) {
        if (shown == MOST_SHOWN) {
            diag_append(diag, ", and later ones");
            return;
        }
        diag_append(diag,
                    "%s%" PRIu64 " to %" PRIu64,
                    shown++ ? ", and " : "; it covers ticks ",
                    range.from,
                    range.to);
    }
}

bool stored_log_choose(const StoredLog *log,
                       const Checkpoints *checkpoints,
                       LogRange range,
                       Excerpt *excerpt,
                       Diag *diag)
{
    *excerpt = (Excerpt){0};
    if (log->segments.count &&
        (range.span ? choose_latest : choose_ticks)(log, checkpoints, range, excerpt))
        return true;
    if (range.span)
        diag_set(diag, RH_ERROR_NOT_FOUND, "the log of inputs follows from no checkpoint yet");
    else if (range.from == range.to)
        diag_set(diag,
                 RH_ERROR_NOT_FOUND,
                 "the log of inputs does not cover tick %" PRIu64,
                 range.to);
    else
        diag_set(diag,
                 RH_ERROR_NOT_FOUND,
                 "the log of inputs does not cover ticks %" PRIu64 " to %" PRIu64 " without a gap",
                 range.from,
                 range.to);
    describe_runs(log, checkpoints, diag);
    return false;
}

// ---- Copying an excerpt ----

// An entry that the host's death cut short is left out.
static void copy_inputs(const Segment *segment, uint64_t to, Text *inputs)
{
    ByteReader in = byte_reader(segment->inputs.bytes, segment->inputs.length);
    size_t size = 0;
    for (LoggedInput input; logged_input_take(&in, &input) && input.tick <= to;)
        size = segment->inputs.length - in.left;
    text_add_bytes(inputs, segment->inputs.bytes, size);
}

bool stored_log_copy(const StoredLog *log,
                     const Excerpt *excerpt,
                     Text *loads,
                     Text *inputs,
                     Diag *diag)
{
    uint32_t first = place_of(log, excerpt->start->info.id);
    if (first == log->segments.count)
        return diag_fail(diag, RH_ERROR_NOT_FOUND, "that part of the log is no longer kept");
    for (uint32_t at = first;
         at < log->segments.count && log->segments.items[at].id <= excerpt->last_id;
         at++) {
        const Segment *segment = &log->segments.items[at];
        if (at > first && segment->has_hash) {
            size_t place = logged_input_begin(inputs, LOGGED_HASH, segment->tick);
            text_add_bytes(inputs, &segment->hash, sizeof segment->hash);
            logged_input_end(inputs, place);
        }
        // What follows the last checkpoint is wanted only if no other comes to end it.
        if (segment->id == excerpt->last_id && segment->needs && segment->tick == excerpt->to)
            break;
        if (segment->loads)
            checkpoint_copy_section(segment->loads, INCOMING_SECTION, loads);
        copy_inputs(segment, excerpt->to, inputs);
    }
    return (!loads->failed && !inputs->failed) || diag_no_memory(diag);
}
