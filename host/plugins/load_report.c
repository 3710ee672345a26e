#include "plugins/load_report.h"

#include "plan/keys.h"

#include <inttypes.h>

static const char *name_at(const Transaction *transaction, uint32_t index)
{
    uint32_t builds = transaction->build_count;
    return index < builds ? transaction->builds[index]->plugin->name
                          : transaction->leaving[index - builds];
}

// NULL if out of memory.
static HistoryEvent *record(const Transaction *transaction, HistoryEntry entry)
{
    PluginSet *plugin_set = transaction->plugin_set;
    entry.tick = plugin_set->schedule->state->tick;
    entry.plugin_count = transaction->build_count + transaction->leaving_count;
    entry.checkpoint = transaction->checkpoint;
    entry.file_count = entry.build_count = transaction->build_count;
    const char **names = (const char **)calloc(3 * (size_t)entry.plugin_count + 1, sizeof *names);
    if (!names)
        return NULL;
    const char **files = names + entry.plugin_count;
    const char **builds = files + entry.plugin_count;
    for (uint32_t i = 0; i < entry.plugin_count; i++)
        names[i] = name_at(transaction, i);
    for (uint32_t i = 0; i < transaction->build_count; i++) {
        files[i] = transaction->builds[i]->origin;
        builds[i] = transaction->builds[i]->label;
    }
    entry.plugins = names;
    entry.files = files;
    entry.builds = builds;
    HistoryEvent *event = history_add(&plugin_set->history, &entry);
    free((void *)names);
    return event;
}

// ---- Failure ----

static void add_heading(Text *text, const Transaction *transaction, bool refused)
{
    enum {
        MOST_NAMED = 8
    };
    uint32_t count = transaction->build_count + transaction->leaving_count;
    const Plugin *running = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (i < MOST_NAMED)
            text_format(text, "%s%s", i ? ", " : "", name_at(transaction, i));
        running =
            running ? running : plugin_set_find(transaction->plugin_set, name_at(transaction, i));
    }
    if (count > MOST_NAMED)
        text_format(text, " and %u more", count - MOST_NAMED);
    const char *action = transaction->rollback       ? "rollback"
                         : !transaction->build_count ? "unload"
                         : running                   ? "reload"
                                                     : "load";
    text_format(text, ": %s %s", action, refused ? "refused" : "failed and was undone");
    if (running && count > 1)
        text_add(text, "; the builds that were loaded stay");
    else if (running)
        text_format(text,
                    "; build %s is still %s",
                    running->module->build,
                    module_is_running(running->module) ? "running" : "suspended");
}

void load_report_failure(const Transaction *transaction, Diag *diag)
{
    if (diag->code != RH_ERROR_REFUSED && diag->code != RH_ERROR_BAD_PLUGIN)
        diag->code = RH_ERROR_LOAD_FAILED;
    Text heading = {0};
    add_heading(&heading, transaction, diag->code == RH_ERROR_REFUSED);
    diag_prefix(diag, "%s\n%s", text_string(&heading), diag->message[0] == ' ' ? "" : "  ");
    text_free(&heading);
    for (size_t length = strlen(diag->message); diag->message[length - 1] == '\n';)
        diag->message[--length] = '\0';
    log_error(transaction->plugin_set->log, "%s", diag->message);
    record(transaction,
           (HistoryEntry){.kind = history_failure_kind(diag->code), .message = diag->message});
}

// ---- Success ----

static CountedItem count_item(const Transaction *transaction, const PlanItem *item)
{
    CountedItem counted = {item,
                           .values = transaction->counts[item - transaction->plan.items.items]};
    for (uint32_t i = 0; transaction->rollback && i < transaction->outgoing.count; i++) {
        for (const Loss *loss = transaction->outgoing.items[i]->losses; loss; loss = loss->next) {
            if (strcmp(loss->component->key, plan_item_stored_key(item)) != 0)
                continue;
            counted.restored += loss->restored;
            counted.overwritten += loss->overwritten;
        }
    }
    return counted;
}

static void describe_overwritten(Text *text, const Transaction *transaction, const PlanItem *item)
{
    uint64_t count = count_item(transaction, item).overwritten;
    if (!count)
        return;
    text_format(text,
                "%s: %" PRIu64 " value%s had changed since the reload, and the rollback undid that",
                item->key,
                count,
                plural(count));
    if (transaction->keep)
        text_add(text, " in the fields that the reload had lost");
    else
        text_format(text,
                    "\n  `rollback %.*s keep` restores only what a reload lost",
                    (int)strcspn(item->key, ":"),
                    item->key);
    if (transaction->checkpoint)
        text_format(text,
                    "\n  `rehull ctl recover %s %" PRIu64 "` brings back the values from just now",
                    item->key,
                    transaction->checkpoint);
}

static void add_plugin_line(Text *text, const Transaction *transaction, const Plugin *plugin)
{
    const Module *module = plugin->module;
    const Plugin *old = transaction_outgoing(transaction, plugin_name(plugin));
    if (!old) {
        text_format(text,
                    "%s: loaded version %s, build %s",
                    plugin_name(plugin),
                    module->plugin->version,
                    module->build);
        return;
    }
    const char *verb = transaction->rollback ? "rolled back to" : "reloaded as";
    text_format(text, "%s: %s build %s", plugin_name(plugin), verb, module->build);
    uint64_t kept = 0;
    uint64_t restored = 0;
    for (uint32_t i = 0; i < transaction->plan.items.count; i++) {
        const PlanItem *item = &transaction->plan.items.items[i];
        if (!key_is_owned_by(item->key, plugin_name(plugin)))
            continue;
        kept += item->verdict == RH_VERDICT_KEEP ? transaction->counts[i] : 0;
        restored += count_item(transaction, item).restored;
    }
    if (kept)
        text_format(text, "; %" PRIu64 " value%s kept", kept, plural(kept));
    if (restored)
        text_format(text, "; %" PRIu64 " value%s restored", restored, plural(restored));
}

static void add_cure(Text *text, const Transaction *transaction, const PlanItem *item)
{
    int length = (int)strcspn(item->key, ":");
    bool can_roll_back = false;
    for (uint32_t i = 0; i < transaction->incoming.count; i++) {
        const Plugin *plugin = transaction->incoming.items[i];
        can_roll_back |= plugin->previous && key_is_owned_by(item->key, plugin_name(plugin));
    }
    if (transaction->checkpoint)
        text_format(text,
                    "\n  `rehull ctl recover %s %" PRIu64
                    "` brings the old values back, also after "
                    "later edits",
                    item->key,
                    transaction->checkpoint);
    if (can_roll_back)
        text_format(
            text,
            "\n  `rehull ctl rollback %.*s keep` brings the old values back, until its next reload",
            length,
            item->key);
    else if (!transaction->programs)
        text_add(text, "\n  there is no earlier build to `rollback` to");
    if (plan_item_may_hide_rename(item))
        text_add(text, "\n  " RENAME_ADVICE);
    if (item->verdict != RH_VERDICT_DROP)
        return;
    const char *type = item->new_layout->type->name;
    if (item->old_layout->version != item->new_layout->version)
        text_format(text,
                    "\n  RH_MIGRATE does not cross a change of RH_LAYOUT_VERSION; "
                    "RH_CONVERT_FROM(fn, %s, %u) does",
                    type,
                    item->old_layout->version);
    else
        text_format(text, "\n  RH_MIGRATE(%s) would carry them over by field name", type);
}

// Gives the level to log the text at. It adds nothing if there is nothing to say.
static rh_log_level
describe_item(Text *text, const Transaction *transaction, const PlanItem *item, uint64_t count)
{
    bool loses = item->loses && !transaction->rollback;
    // What a rollback restores over these is counted in its plugin's line.
    if (transaction->rollback && item->verdict == RH_VERDICT_MIGRATE) {
        text_format(text, "%s has its earlier layout again", item->key);
        return RH_LOG_INFO;
    }
    if (item->verdict == RH_VERDICT_ORPHAN && count) {
        text_format(text,
                    "%s has no owner now; %" PRIu64 " orphaned value%s kept",
                    item->key,
                    count,
                    plural(count));
        return RH_LOG_WARNING;
    }
    if (item->verdict == RH_VERDICT_DROP || item->verdict == RH_VERDICT_MIGRATE) {
        const char *verb = item->verdict == RH_VERDICT_DROP ? "dropped"
                           : item->converts                 ? "converted"
                                                            : "migrated";
        text_format(text,
                    "%s changed layout: %" PRIu64 " value%s %s",
                    item->key,
                    count,
                    plural(count),
                    verb);
        if (loses && item->verdict == RH_VERDICT_MIGRATE)
            text_add(text, item->converts ? " by the plugin, which counts as loss" : ", with loss");
    } else if (item->verdict == RH_VERDICT_KEEP && item->change_count) {
        text_format(text,
                    "%s changed, but its bytes mean the same: %" PRIu64 " value%s kept",
                    item->key,
                    count,
                    plural(count));
    } else {
        return RH_LOG_INFO;
    }
    for (uint32_t i = 0; i < item->change_count; i++)
        text_format(text, "\n    %s", item->changes[i]);
    if (loses)
        add_cure(text, transaction, item);
    return loses ? RH_LOG_WARNING : RH_LOG_INFO;
}

// Logs the line, adds it to the whole and clears it.
static void say(const Transaction *transaction, rh_log_level level, Text *line, Text *whole)
{
    if (line->length) {
        log_write(transaction->plugin_set->log, level, "%s", line->bytes);
        text_format(whole, "%s%s", whole->length ? "\n" : "", line->bytes);
    }
    text_clear(line);
}

static HistoryKind kind_of(const Transaction *transaction)
{
    return transaction->rollback         ? HISTORY_ROLLBACK
           : !transaction->build_count   ? HISTORY_UNLOAD
           : transaction->outgoing.count ? HISTORY_RELOAD
                                         : HISTORY_LOAD;
}

static HistoryEvent *
record_success(const Transaction *transaction, HistoryKind kind, const char *message)
{
    CountedItem *components = calloc(transaction->plan.items.count + 1, sizeof *components);
    HistoryEntry entry = {.kind = kind, .message = message, .components = components};
    for (uint32_t i = 0; components && i < transaction->plan.items.count; i++) {
        const PlanItem *item = &transaction->plan.items.items[i];
        if (item->role == RH_ROLE_COMPONENT || transaction->counts[i])
            components[entry.component_count++] = count_item(transaction, item);
    }
    HistoryEvent *event = record(transaction, entry);
    free(components);
    return event;
}

static void say_items(const Transaction *transaction, Text *line, Text *whole)
{
    for (uint32_t i = 0; i < transaction->plan.items.count; i++) {
        const PlanItem *item = &transaction->plan.items.items[i];
        say(transaction,
            describe_item(line, transaction, item, transaction->counts[i]),
            line,
            whole);
        describe_overwritten(line, transaction, item);
        say(transaction, RH_LOG_WARNING, line, whole);
    }
}

void load_report_swap(const Transaction *transaction, const char *heading)
{
    Text line = {0};
    Text whole = {0};
    text_add(&line, heading ? heading : "");
    say(transaction, RH_LOG_INFO, &line, &whole);
    for (uint32_t i = 0; !heading && i < transaction->incoming.count; i++) {
        add_plugin_line(&line, transaction, transaction->incoming.items[i]);
        say(transaction, RH_LOG_INFO, &line, &whole);
    }
    say_items(transaction, &line, &whole);
    if (heading)
        record_success(transaction, HISTORY_REWIND, text_string(&whole));
    text_free(&line);
    text_free(&whole);
}

HistoryEvent *load_report_success(const Transaction *transaction)
{
    Text line = {0};
    Text whole = {0};
    for (uint32_t i = 0; i < transaction->incoming.count; i++) {
        add_plugin_line(&line, transaction, transaction->incoming.items[i]);
        say(transaction, RH_LOG_INFO, &line, &whole);
    }
    for (uint32_t i = 0; i < transaction->leaving_count; i++) {
        text_format(&line, "%s: unloaded", transaction->leaving[i]);
        say(transaction, RH_LOG_INFO, &line, &whole);
    }
    say_items(transaction, &line, &whole);
    for (uint32_t i = 0; i < transaction->plan.warnings.list.count; i++) {
        text_add(&line, transaction->plan.warnings.list.items[i]);
        say(transaction, RH_LOG_WARNING, &line, &whole);
    }
    HistoryEvent *event = record_success(transaction, kind_of(transaction), text_string(&whole));
    text_free(&line);
    text_free(&whole);
    return event;
}
