// A plugin's source is the origin of its running build, so an explicit load moves it to another
// file, and a rollback moves it back.
#include "loader/screen.h"

typedef struct Question {
    const Build *build;
    bool is_running;
} Question;

static void ask_if_running(Rendezvous *rendezvous, void *argument)
{
    Question *question = argument;
    const Plugin *plugin = plugin_set_find(rendezvous->plugin_set, question->build->plugin->name);
    question->is_running =
        plugin && plugin->image->build->id == question->build->id && !plugin->module->suspended;
}

// Its running namesake, if that came from another file.
static const Build *find_rival(const Pipeline *pipeline, const Unit *unit)
{
    const Build *running = census_find(pipeline->census, unit->name);
    return running && !same_file(running->origin, unit->origin) ? running : NULL;
}

// A file that has been renamed takes its plugin along.
static bool check_against_plugin_set(Pipeline *pipeline, Unit *unit)
{
    const Build *rival = find_rival(pipeline, unit);
    if (rival && (!rival->copy_path || stamp_take(rival->origin).mode)) {
        Diag diag;
        diag_set(&diag,
                 RH_ERROR_REFUSED,
                 "%s: also declares the plugin '%s', which was loaded from %s\n"
                 "  rename one of the two, or `load` this file to make it the plugin's source",
                 unit->origin,
                 unit->name,
                 rival->origin);
        unit->optional = true;
        pipeline_fail(pipeline, unit, &diag, "");
        return false;
    }
    const Build *running = census_find(pipeline->census, unit->name);
    Question question = {.build = unit->candidate};
    if (running && running->id == unit->candidate->id)
        pipeline_ask(pipeline, ask_if_running, &question);
    if (!question.is_running)
        return true;
    if (unit->failed)
        pipeline_note(pipeline,
                      RH_LOG_INFO,
                      "",
                      "%s: back to build %s, which is running",
                      unit->name,
                      unit->candidate->label);
    pipeline_rest(pipeline, unit);
    return false;
}

static bool check_against_earlier(Pipeline *pipeline, uint32_t index)
{
    Unit *unit = pipeline->units.items[index];
    for (uint32_t i = 0; i < index; i++) {
        const Unit *earlier = pipeline->units.items[i];
        if (!unit_is_ready_in(earlier, unit->group) || strcmp(earlier->name, unit->name) != 0)
            continue;
        if (same_file(earlier->origin, unit->origin)) {
            pipeline_rest(pipeline, unit);
            return false;
        }
        Diag diag;
        diag_set(&diag,
                 RH_ERROR_REFUSED,
                 "%s: declares the plugin '%s', and so does %s\n"
                 "  two plugins cannot have one name; rename or remove one",
                 unit->origin,
                 unit->name,
                 earlier->origin);
        pipeline_fail(pipeline, unit, &diag, "");
        return false;
    }
    return true;
}

bool screen_group(Pipeline *pipeline, uint64_t group)
{
    bool passed = true;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit_is_ready_in(unit, group))
            passed &= (unit->requested || check_against_plugin_set(pipeline, unit)) &&
                      check_against_earlier(pipeline, i);
    }
    return passed;
}

void screen_mention_move(Pipeline *pipeline, const Unit *unit)
{
    const Build *rival = unit->requested ? NULL : find_rival(pipeline, unit);
    if (rival)
        pipeline_note(pipeline,
                      RH_LOG_INFO,
                      "",
                      "%s: %s is gone, and %s takes its place",
                      unit->name,
                      rival->origin,
                      unit->origin);
}
