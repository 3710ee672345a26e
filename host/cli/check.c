// rehull check: says what a load would do. It asks the same function that a live reload asks.
#include "base/map.h"
#include "base/sort.h"
#include "cli/check_prefabs.h"
#include "cli/cli.h"
#include "cli/declared.h"
#include "plan/keys.h"
#include "json/build.h"
#include "json/write.h"

#include <inttypes.h>

typedef struct Check {
    Declared old;
    Declared new;
    LayoutPolicy policy;
    Plan plan;
} Check;

static bool check_distinct(const Declared *declared, Diag *diag)
{
    StringMap paths = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < declared->plugins.count; i++) {
        const char *name = declared->plugins.items[i]->name;
        const char *path = declared->paths.items[i];
        const char *first = string_map_get(&paths, name);
        if (first)
            done = diag_fail(diag,
                             RH_ERROR_BAD_VALUE,
                             "two plugins are named %s, so no host runs both: %s and %s",
                             name,
                             first,
                             path);
        else
            done = string_map_set(&paths, name, (void *)path) || diag_no_memory(diag);
    }
    map_free(&paths);
    return done;
}

static bool add_new(Declared *declared, const char *path, Diag *diag)
{
    InputKind kind = input_kind(path);
    bool is_state = kind == INPUT_SAVE || kind == INPUT_SOCKET;
    if (!is_state && !declared_add(declared, path, diag))
        return false;
    if (is_state || declared->is_save)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "%s: a save or a host can only be OLD, which comes first",
                         path);
    return true;
}

static bool read_inputs(Check *check, const CommandLine *command, Diag *diag)
{
    if (!declared_add(&check->old, command->arguments[0], diag) ||
        !check_distinct(&check->old, diag))
        return false;
    for (int i = 1; i < command->argument_count; i++) {
        if (!add_new(&check->new, command->arguments[i], diag))
            return false;
    }
    return true;
}

static const PluginDecl *owner_of(const Declared *declared, const char *key)
{
    for (uint32_t i = 0; i < declared->plugins.count; i++) {
        if (key_is_owned_by(key, declared->plugins.items[i]->name))
            return declared->plugins.items[i];
    }
    return NULL;
}

// Zero if it does not declare the key.
static rh_role role_in(const PluginDecl *plugin, const char *key)
{
    const KeyDecl *declaration = plugin ? plugin_decl_find_key(plugin, key) : NULL;
    return declaration ? declaration->role : 0;
}

static bool is_abandoned(const Declared *new, const char *key)
{
    const PluginDecl *owner = owner_of(new, key);
    return owner && role_in(owner, key) != RH_ROLE_COMPONENT;
}

// If a component's key becomes an event's or a service's, its values stay as orphans. So it is
// still listed as a component.
static rh_role role_of(const Check *check, const PlanItem *item)
{
    bool was_component = role_in(owner_of(&check->old, item->key), item->key) == RH_ROLE_COMPONENT;
    return item->verdict == RH_VERDICT_ORPHAN && was_component ? RH_ROLE_COMPONENT : item->role;
}

// A save's components all start as orphans, so the plan does not list one that its owner has
// stopped declaring. The operator should still be told of it.
static bool add_abandoned(Check *check)
{
    for (uint32_t i = 0; i < check->old.orphans.count; i++) {
        const StoredKey *stored = &check->old.orphans.items[i];
        PlanItem item = {
            .key = stored->key,
            .role = RH_ROLE_COMPONENT,
            .verdict = RH_VERDICT_ORPHAN,
            .old_layout = stored->layout,
        };
        if (is_abandoned(&check->new, stored->key) && !array_push(&check->plan.items, item))
            return false;
    }
    sort_by(key, check->plan.items.items, check->plan.items.count);
    return true;
}

static bool make_plan(Check *check, Diag *diag)
{
    PlanInput input = {
        .loaded = check->old.plugins.items,
        .loaded_count = check->old.plugins.count,
        .orphans = check->old.orphans.items,
        .orphan_count = check->old.orphans.count,
        .incoming = check->new.plugins.items,
        .incoming_count = check->new.plugins.count,
        .policy = check->policy,
        .partial = !check->old.has_policy,
    };
    return (plan_make(&input, &check->plan) && (!check->old.is_save || add_abandoned(check))) ||
           diag_no_memory(diag);
}

static uint64_t values_of(const Check *check, const PlanItem *item)
{
    return (uint64_t)json_integer_value(json_object_get(check->old.values, item->key));
}

// A refused load loses nothing.
static uint64_t values_lost(const Check *check)
{
    uint64_t lost = 0;
    for (uint32_t i = 0; !check->plan.refused && i < check->plan.items.count; i++) {
        if (check->plan.items.items[i].loses)
            lost += values_of(check, &check->plan.items.items[i]);
    }
    return lost;
}

static const char *verdict_of(const Plan *plan)
{
    return plan->refused ? "refused" : plan->loses ? "loss" : "safe";
}

static json_t *list_items(const Check *check, rh_role role)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < check->plan.items.count; i++) {
        const PlanItem *item = &check->plan.items.items[i];
        if (role_of(check, item) != role)
            continue;
        json_t *json = plan_item_to_json(item);
        if (check->old.values && role == RH_ROLE_COMPONENT)
            json_put(&json, "values", json_integer(values_of(check, item)));
        json_push(&list, json);
    }
    return list;
}

static bool print_json(const Check *check)
{
    const Plan *plan = &check->plan;
    json_t *unchecked = json_array();
    for (uint32_t i = 0; i < plan->unchecked.count; i++)
        json_push(&unchecked, json_string(plan->unchecked.items[i]));
    json_t *report = json_object();
    json_put(&report, "verdict", json_string(verdict_of(plan)));
    json_put(&report, "policy", json_string(policy_name(check->policy)));
    json_put(&report, "components", list_items(check, RH_ROLE_COMPONENT));
    json_put(&report, "events", list_items(check, RH_ROLE_EVENT));
    json_put(&report, "services", list_items(check, RH_ROLE_SERVICE));
    json_put(&report, "unchecked", unchecked);
    if (plan->refused)
        json_put(&report, "refusal", json_printable(text_string(&plan->refusal)));
    if (check->old.values)
        json_put(&report, "values_lost", json_integer(values_lost(check)));
    return output_json(report, 0);
}

static Style style_of(const PlanItem *item)
{
    if (item->verdict == RH_VERDICT_REFUSE || item->loses)
        return STYLE_ERROR;
    return item->verdict == RH_VERDICT_ORPHAN ? STYLE_WARNING : STYLE_GOOD;
}

static const char *consequence_of(const PlanItem *item)
{
    if (item->verdict == RH_VERDICT_DROP)
        return "every value is lost";
    if (item->verdict == RH_VERDICT_ORPHAN)
        return "warning: no longer declared, so its values lie dormant";
    if (item->verdict != RH_VERDICT_MIGRATE)
        return NULL;
    if (item->converts)
        return "the plugin's own conversion may lose information";
    return item->loses ? "information may be lost" : "nothing is lost";
}

static void print_item(const Check *check, const PlanItem *item)
{
    output_styled(stdout, style_of(item), "%-8s", verdict_name(item->verdict));
    output_text("%s", item->key);
    bool is_component = role_of(check, item) == RH_ROLE_COMPONENT;
    uint64_t values = values_of(check, item);
    if (!is_component)
        output_text("  (%s)", role_name(item->role));
    else if (check->old.values && item->old_layout)
        output_text("  (%" PRIu64 " value%s)", values, plural(values));
    if (is_component && consequence_of(item))
        output_text("  %s", consequence_of(item));
    output_text("\n");
    for (uint32_t i = 0; i < item->change_count; i++)
        output_text("          %s\n", item->changes[i]);
}

static void print_verdict(const Check *check)
{
    const Plan *plan = &check->plan;
    Style style = plan->refused || plan->loses ? STYLE_ERROR : STYLE_GOOD;
    output_styled(stdout, style, "%s: ", verdict_of(plan));
    uint64_t lost = values_lost(check);
    const char *refusal = text_string(&plan->refusal);
    if (plan->refused)
        output_text("nothing would be loaded\n%s\n", refusal + strspn(refusal, "\n"));
    else if (!plan->loses)
        output_text("nothing would be lost\n");
    else if (check->old.values)
        output_text("%" PRIu64 " value%s would be lost, in whole or in part\n", lost, plural(lost));
    else
        output_text("data would be lost\n");
}

static void print_text(const Check *check)
{
    const Plan *plan = &check->plan;
    bool could_migrate = false;
    bool could_rename = false;
    for (uint32_t i = 0; i < plan->items.count; i++) {
        const PlanItem *item = &plan->items.items[i];
        print_item(check, item);
        could_rename |= plan_item_may_hide_rename(item);
        could_migrate |= item->verdict == RH_VERDICT_DROP && item->loses &&
                         item->old_layout->version == item->new_layout->version;
    }
    for (uint32_t i = 0; i < plan->unchecked.count; i++) {
        output_styled(stdout, STYLE_WARNING, "unchecked: ");
        output_text("NEW refers to plugin %s, which OLD does not include\n",
                    plan->unchecked.items[i]);
    }
    print_verdict(check);
    if (could_migrate && !plan->refused)
        output_text("  RH_MIGRATE, or --on-layout-change migrate, carries values over by name\n");
    if (could_rename && !plan->refused)
        output_text("  " RENAME_ADVICE "\n");
}

static int report(const Check *check, const CommandLine *command)
{
    if (!command->json)
        print_text(check);
    else if (!print_json(check))
        return STATUS_USAGE; // Not STATUS_FAILED, which here means a loss.
    return check->plan.refused ? STATUS_REFUSED : check->plan.loses ? STATUS_FAILED : STATUS_OK;
}

int verb_check(int count, char **words)
{
    uint32_t policy = POLICY_DROP;
    bool policy_given = false;
    const Option options[] = {OPTION_POLICY(&policy, &policy_given)};
    CommandLine command = {
        .usage = "OLD NEW...",
        .description =
            "Says what loading NEW over OLD would do to each component. No plugin code runs.\n"
            "OLD is a plugin, a source, a folder of these, a baseline from `inspect --json`,\n"
            "a save or a running host's socket; the last two also count the values at stake.\n"
            "Each plugin of NEW replaces its namesake in OLD.",
        .epilogue = "Exit status:\n"
                    "  0  nothing is lost\n"
                    "  1  data would be lost\n"
                    "  2  bad usage or unreadable input\n"
                    "  3  the load would be refused",
        .options = options,
        .option_count = LENGTH(options),
        .least = 2,
        .most = ANY_NUMBER,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    Check check = {0};
    Diag diag;
    bool is_read = read_inputs(&check, &command, &diag);
    check.policy = check.old.has_policy && !policy_given ? check.old.policy : policy;
    int status = is_read && make_plan(&check, &diag) &&
                         check_prefabs(&check.plan, &check.old, &check.new, &diag)
                     ? report(&check, &command)
                     : command_fail(&command, STATUS_USAGE, &diag);
    plan_free(&check.plan);
    declared_free(&check.new);
    declared_free(&check.old);
    return status;
}
