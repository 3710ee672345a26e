// What `rehull check` prints, as text or as JSON, and the status that it exits with.
#include "cli/check.h"
#include "cli/cli.h"
#include "json/build.h"
#include "json/write.h"

#include <inttypes.h>

// A refused load loses nothing.
static uint64_t values_lost(const Check *check)
{
    uint64_t lost = 0;
    for (uint32_t i = 0; !check->plan.refused && i < check->plan.items.count; i++) {
        const PlanItem *item = &check->plan.items.items[i];
        lost += item->loses ? check_values(check, plan_item_stored_key(item)) : 0;
    }
    return lost;
}

static int status_of(const Check *check)
{
    if (check->plan.refused)
        return STATUS_REFUSED;
    return check->plan.loses || (check->strict && check->ownerless.count) ? STATUS_FAILED
                                                                          : STATUS_OK;
}

// ---- JSON ----

// Scripts rely on "safe" going with status 0.
static const char *json_verdict(const Check *check)
{
    if (check->plan.refused)
        return "refused";
    return check->plan.loses ? "loss" : status_of(check) == STATUS_OK ? "safe" : "ownerless";
}

static json_t *list_items(const Check *check, rh_role role)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < check->plan.items.count; i++) {
        const PlanItem *item = &check->plan.items.items[i];
        if (check_role(check, item) != role)
            continue;
        json_t *json = plan_item_to_json(item);
        if (check->old.values && role == RH_ROLE_COMPONENT)
            json_put(&json,
                     "values",
                     json_integer(check_values(check, plan_item_stored_key(item))));
        json_push(&list, json);
    }
    return list;
}

static json_t *list_ownerless(const Check *check)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < check->ownerless.count; i++) {
        const Ownerless *ownerless = &check->ownerless.items[i];
        json_t *json = json_pack("{ss}", "kind", ownerless->is_timer ? "timer" : "component");
        json_put(&json, "name", json_printable(ownerless->name));
        if (ownerless->is_counted)
            json_put(&json, "count", json_integer((json_int_t)ownerless->count));
        json_push(&list, json);
    }
    return list;
}

static json_t *list_strings(const char *const *strings, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_push(&list, json_printable(strings[i]));
    return list;
}

static bool print_json(const Check *check)
{
    const Plan *plan = &check->plan;
    json_t *report = json_object();
    json_put(&report, "verdict", json_string(json_verdict(check)));
    json_put(&report, "policy", json_string(policy_name(check->policy)));
    json_put(&report, "components", list_items(check, RH_ROLE_COMPONENT));
    json_put(&report, "events", list_items(check, RH_ROLE_EVENT));
    json_put(&report, "services", list_items(check, RH_ROLE_SERVICE));
    json_put(&report, "unchecked", list_strings(plan->unchecked.items, plan->unchecked.count));
    json_put(&report, "ownerless", list_ownerless(check));
    json_put(&report,
             "warnings",
             list_strings(plan->warnings.list.items, plan->warnings.list.count));
    if (plan->refused)
        json_put(&report, "refusal", json_printable(text_string(&plan->refusal)));
    if (check->old.values)
        json_put(&report, "values_lost", json_integer(values_lost(check)));
    return output_json(report, 0);
}

// ---- Text ----

static Style style_of(const PlanItem *item)
{
    if (item->verdict == RH_VERDICT_REFUSE || item->loses)
        return STYLE_ERROR;
    return item->verdict == RH_VERDICT_ORPHAN ? STYLE_WARNING : STYLE_GOOD;
}

static const char *consequence_of(const PlanItem *item)
{
    if (item->verdict == RH_VERDICT_DROP && item->declaration->transient && !item->was_orphan)
        return "transient: a reload loses its values, and a restart has none to lose";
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
    bool is_component = check_role(check, item) == RH_ROLE_COMPONENT;
    uint64_t values = check_values(check, plan_item_stored_key(item));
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

static void print_ownerless(const Ownerless *ownerless)
{
    output_styled(stdout, STYLE_WARNING, "no owner: ");
    if (ownerless->is_counted)
        output_text("%" PRIu64 " ", ownerless->count);
    const char *ending = ownerless->is_counted ? plural(ownerless->count) : "s";
    if (ownerless->is_timer)
        output_text("pending timer%s of %s would wait for ever\n", ending, ownerless->name);
    else
        output_text("value%s of %s would be out of the game's sight\n", ending, ownerless->name);
    if (ownerless->successor && ownerless->is_timer)
        output_text("  if it is now %s, add RH_RENAMED_TIMER(%s, %s)\n",
                    ownerless->successor,
                    strchr(ownerless->name, ':') + 1,
                    ownerless->successor);
    else if (ownerless->successor)
        output_text("  if it is now %s, give that RH_RENAMED_KEY(T, \"%s\")\n",
                    ownerless->successor,
                    ownerless->name);
}

static void print_verdict(const Check *check)
{
    const Plan *plan = &check->plan;
    uint64_t lost = values_lost(check);
    if (plan->refused) {
        output_styled(stdout, STYLE_ERROR, "refused: ");
        output_text("nothing would be loaded\n%s\n", text_string(&plan->refusal));
    } else if (plan->loses && check->old.values) {
        output_styled(stdout, STYLE_ERROR, "loss: ");
        output_text("%" PRIu64 " value%s would be lost, in whole or in part\n", lost, plural(lost));
    } else if (plan->loses) {
        output_styled(stdout, STYLE_ERROR, "loss: ");
        output_text("data would be lost\n");
    } else if (check->ownerless.count) {
        output_styled(stdout, check->strict ? STYLE_ERROR : STYLE_WARNING, "ownerless: ");
        output_text("the data would stay, but no plugin would use it\n%s",
                    check->strict ? "" : "  --strict makes this a failure\n");
    } else {
        output_styled(stdout, STYLE_GOOD, "safe: ");
        output_text("nothing would be lost\n");
    }
}

static void print_advice(const Plan *plan)
{
    bool could_migrate = false;
    bool could_rename = false;
    for (uint32_t i = 0; !plan->refused && i < plan->items.count; i++) {
        const PlanItem *item = &plan->items.items[i];
        could_rename |= plan_item_may_hide_rename(item);
        could_migrate |= item->verdict == RH_VERDICT_DROP && item->loses &&
                         item->old_layout->version == item->new_layout->version;
    }
    if (could_migrate)
        output_text("  RH_MIGRATE, or --on-layout-change migrate, carries values over by name\n");
    if (could_rename)
        output_text("  " RENAME_ADVICE "\n");
}

static void print_text(const Check *check)
{
    const Plan *plan = &check->plan;
    for (uint32_t i = 0; i < plan->items.count; i++)
        print_item(check, &plan->items.items[i]);
    for (uint32_t i = 0; i < plan->unchecked.count; i++) {
        output_styled(stdout, STYLE_WARNING, "unchecked: ");
        output_text("NEW refers to plugin %s, which OLD does not include\n",
                    plan->unchecked.items[i]);
    }
    for (uint32_t i = 0; i < plan->warnings.list.count; i++) {
        output_styled(stdout, STYLE_WARNING, "warning: ");
        output_text("%s\n", plan->warnings.list.items[i]);
    }
    for (uint32_t i = 0; i < check->ownerless.count; i++)
        print_ownerless(&check->ownerless.items[i]);
    print_verdict(check);
    print_advice(plan);
}

int check_report(const Check *check, bool as_json)
{
    if (!as_json)
        print_text(check);
    else if (!print_json(check))
        return STATUS_USAGE; // Not STATUS_FAILED, which here means a loss.
    return status_of(check);
}
