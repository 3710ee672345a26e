#include "loader/pipeline.h"

void pipeline_free(Pipeline *pipeline)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        job_cancel(pipeline->units.items[i]->job);
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        unit_free(pipeline->units.items[i]);
    for (uint32_t i = 0; i < pipeline->roots.count; i++)
        free(pipeline->roots.items[i]);
    for (uint32_t i = 0; i < pipeline->notes.count; i++)
        free(pipeline->notes.items[i].text);
    array_free(&pipeline->units);
    array_free(&pipeline->builds);
    array_free(&pipeline->roots);
    array_free(&pipeline->notes);
    map_free(&pipeline->by_origin);
    census_free(pipeline->census);
    source_memory_destroy(pipeline->memory);
    tracker_free(&pipeline->tracker);
    compiler_destroy(pipeline->workshop.compiler);
    copies_release(pipeline->workshop.copies);
}

// ---- Talking to the host's thread ----

typedef struct Visit {
    const Pipeline *pipeline;
    Errand *errand;
    void *argument;
} Visit;

static void visit_host(Rendezvous *rendezvous, void *argument)
{
    const Visit *visit = argument;
    for (uint32_t i = 0; i < visit->pipeline->notes.count; i++) {
        const Note *note = &visit->pipeline->notes.items[i];
        log_write(rendezvous->plugin_set->log, note->level, "%s", note->text);
    }
    if (visit->errand)
        visit->errand(rendezvous, visit->argument);
}

bool pipeline_ask(Pipeline *pipeline, Errand *errand, void *argument)
{
    Visit visit = {pipeline, errand, argument};
    bool ran = rendezvous_ask(pipeline->rendezvous, visit_host, &visit);
    while (pipeline->notes.count)
        free(pipeline->notes.items[--pipeline->notes.count].text);
    pipeline_take_census(pipeline);
    return ran;
}

void pipeline_take_census(Pipeline *pipeline)
{
    Census *census = rendezvous_take_census(pipeline->rendezvous);
    if (!census)
        return;
    census_free(pipeline->census);
    pipeline->census = census;
    pipeline->plugin_set_changed = true;
    pipeline->round_due = true;
}

// Every line moves by as much, so that a compiler's carets still point at the right column.
static void add_indented(Text *text, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_add(text, "\n  ");
        text_add_bytes(text, lines, length);
        lines += length + (lines[length] == '\n');
    }
}

void pipeline_note(Pipeline *pipeline,
                   rh_log_level level,
                   const char *details,
                   const char *format,
                   ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    add_indented(&text, details);
    if (text.failed || !array_push(&pipeline->notes, (Note){level, text.bytes}))
        text_free(&text);
}

// ---- Units ----

static Unit *add_unit(Pipeline *pipeline, const Recipe *recipe)
{
    if (!array_reserve(&pipeline->units, 1) || !map_reserve(&pipeline->by_origin, 1))
        return NULL;
    pipeline->builds.count = 0;
    Unit *unit = array_reserve(&pipeline->builds, pipeline->units.count + 1)
                     ? unit_create(recipe->origin)
                     : NULL;
    if (!unit)
        return NULL;
    if (!unit_set_recipe(unit, recipe, &pipeline->tracker)) {
        unit_free(unit);
        return NULL;
    }
    pipeline->units.items[pipeline->units.count++] = unit;
    string_map_set(&pipeline->by_origin, unit->origin, unit);
    return unit;
}

Unit *pipeline_unit(Pipeline *pipeline, const Recipe *recipe)
{
    Unit *unit = string_map_get(&pipeline->by_origin, recipe->origin);
    if (!unit)
        unit = add_unit(pipeline, recipe);
    else if (unit->recipe_round == pipeline->tracker.round &&
             unit->recipe.source_count >= recipe->source_count)
        unit->recipe.found &= recipe->found;
    else if (!unit_set_recipe(unit, recipe, &pipeline->tracker))
        return NULL;
    if (unit)
        unit->recipe_round = pipeline->tracker.round;
    return unit;
}

void pipeline_remove_unit(Pipeline *pipeline, uint32_t index)
{
    Unit *unit = pipeline->units.items[index];
    map_remove(&pipeline->by_origin, string_map_find(&pipeline->by_origin, unit->origin));
    array_remove(&pipeline->units, index);
    unit_free(unit);
}

void pipeline_replan(Pipeline *pipeline, const Unit *unit)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->group == unit->group)
            pipeline->units.items[i]->planned = false;
}

static void release_held(Pipeline *pipeline, uint64_t group)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *mate = pipeline->units.items[i];
        if (mate->group == group && mate->state == UNIT_HELD && mate->watched)
            mate->state = UNIT_READY;
    }
}

void pipeline_restart(Pipeline *pipeline, Unit *unit)
{
    if (unit->spoils) {
        release_held(pipeline, unit->group);
    } else if (!unit_is_under_way(unit)) {
        unit->group = ++pipeline->last_group;
        // It was broken before whatever starts the group.
        unit->optional = unit->failed;
    }
    // Even if the files return to what was tried, the candidate has to be made again.
    if (unit->candidate)
        unit->tried_recipe = 0;
    pipeline_replan(pipeline, unit);
    unit_make_idle(unit);
    unit->spoils = false;
    unit->state = UNIT_PREPARING;
}

void pipeline_rest(Pipeline *pipeline, Unit *unit)
{
    pipeline_replan(pipeline, unit);
    unit_make_idle(unit);
    unit->failed = false;
    pipeline->round_due = true;
}

uint64_t pipeline_running_id(const Pipeline *pipeline, const Unit *unit)
{
    const Build *running = census_find(pipeline->census, unit->name);
    return running ? running->id : 0;
}

void pipeline_park(Pipeline *pipeline, Unit *unit, UnitState state)
{
    unit->state = state;
    unit->planned = false;
    unit->replaces = pipeline_running_id(pipeline, unit);
}

// ---- Failures ----

void request_note_failure(LoadRequest *request, const Diag *diag)
{
    if (!request->failed_count++)
        request->failure = *diag;
}

void pipeline_give_up(Pipeline *pipeline, Unit *unit, const Diag *diag)
{
    pipeline_rest(pipeline, unit);
    unit_mark_tried(unit);
    unit->failed = true;
    unit->spoils = !unit->optional;
    if (unit->requested)
        request_note_failure(pipeline->request, diag);
}

typedef struct Complaint {
    HistoryKind kind;
    const char *plugin; // Empty if unknown.
    const char *message;
} Complaint;

static void report_failure(Rendezvous *rendezvous, void *argument)
{
    const Complaint *complaint = argument;
    PluginSet *plugin_set = rendezvous->plugin_set;
    log_error(plugin_set->log, "%s", complaint->message);
    history_add(&plugin_set->history,
                &(HistoryEntry){.kind = complaint->kind,
                                .tick = plugin_set->schedule->state->tick,
                                .message = complaint->message,
                                .plugins = &complaint->plugin,
                                .plugin_count = *complaint->plugin != 0});
}

void pipeline_fail(Pipeline *pipeline, Unit *unit, Diag *diag, const char *details)
{
    if (diag->code != RH_ERROR_BAD_PLUGIN && diag->code != RH_ERROR_REFUSED)
        diag->code = RH_ERROR_LOAD_FAILED;
    const char *name = unit ? unit->name : "";
    const Build *running = census_find(pipeline->census, name);
    Text text = {0};
    if (running)
        text_format(&text, "%s: not reloaded; build %s is still running\n  ", name, running->label);
    text_add(&text, diag->message);
    add_indented(&text, details);
    Complaint complaint = {history_failure_kind(diag->code),
                           name,
                           text.failed ? diag->message : text.bytes};
    pipeline_ask(pipeline, report_failure, &complaint);
    if (!text.failed)
        diag_set(diag, diag->code, "%s", text.bytes);
    text_free(&text);
    if (unit)
        pipeline_give_up(pipeline, unit, diag);
    else
        request_note_failure(pipeline->request, diag);
}
