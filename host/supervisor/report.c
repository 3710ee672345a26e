#include "supervisor/report.h"

#include <inttypes.h>

void report_death(const Child *child, Death death, Text *text)
{
    static const char *const places[ACTIVITIES] = {
        [ACTIVITY_STARTING] = "while it started",
        [ACTIVITY_IDLE] = "between ticks",
        [ACTIVITY_TICK] = "during a tick",
        [ACTIVITY_POLL] = "during a load, a checkpoint or a readiness callback",
        [ACTIVITY_COMMAND] = "during a command",
        [ACTIVITY_SAVING] = "during the final save",
        [ACTIVITY_ENDING] = "while it unloaded its plugins",
    };
    text_format(text, "the host (process %d) ", (int)child->pid);
    if (death.was_hang)
        text_add(text, "hung");
    else
        child_describe_end(child, text);
    text_format(text, " %s", places[death.activity]);
    if (death.activity != ACTIVITY_STARTING)
        text_format(text, ", with the clock at tick %" PRIu64, death.tick);
}

void report_resumption(Resumption next, Death death, Text *text)
{
    const CheckpointInfo *from = next.checkpoint;
    text_format(text,
                "\nrestarting from checkpoint %" PRIu64 " at tick %" PRIu64 "%s",
                from->id,
                from->tick,
                next.is_before_load ? ", from before the latest load" : "");
    uint64_t ticks = death.tick > from->tick ? death.tick - from->tick : 0;
    int64_t age = death.time > from->taken ? death.time - from->taken : 0;
    text_format(text,
                "\nlost: %" PRIu64 " tick%s, and whatever else changed in the last %.1f s",
                ticks,
                plural(ticks),
                (double)age / SECOND);
    if (next.remedy >= REMEDY_NO_BUILDS)
        text_add(text,
                 "\nhosts keep dying, so this one is paused and has no plugins; their values are "
                 "kept\n'load' builds that work, and then 'resume'");
    else if (next.remedy == REMEDY_PAUSED)
        text_add(text,
                 "\nhosts keep dying, so this one is paused\nmend or 'unload' the plugin, or "
                 "'rewind', and then 'resume'");
}

void report_builds(const char *label, const CheckpointBuilds *builds, Text *text)
{
    enum {
        LABEL_SHIFT = 40 // A build's label is the first six hexadecimal digits of its id.
    };
    for (uint32_t i = 0; i < builds->count; i++) {
        if (!i)
            text_format(text, "\n%s:", label);
        const CheckpointBuild *build = &builds->items[i];
        text_format(text,
                    "%s %s %06" PRIx64,
                    i ? "," : "",
                    build->plugin,
                    build->id >> LABEL_SHIFT);
    }
}
