// rehull check: says what a load would do. It asks the same function that a live reload asks.
#include "cli/check.h"

#include "base/map.h"
#include "cli/check_prefabs.h"
#include "cli/cli.h"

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

static bool has_values(const void *check, const char *key)
{
    return check_values(check, key) != 0;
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
        .has_values = check->old.values ? has_values : NULL,
        .user = check,
    };
    return (plan_make(&input, &check->plan) && check_find_ownerless(check) &&
            check_data_files(check)) ||
           diag_no_memory(diag);
}

int verb_check(int count, char **words)
{
    uint32_t policy = POLICY_DROP;
    bool policy_given = false;
    Check check = {0};
    const Option options[] = {
        OPTION_POLICY(&policy, &policy_given),
        {.name = "strict",
         .help = "also exit with 1 if values or pending timers would be left without an owner",
         .read = option_flag,
         .into = &check.strict},
    };
    CommandLine command = {
        .usage = "OLD NEW...",
        .description =
            "Says what loading NEW over OLD would do to each component. No plugin code runs.\n"
            "OLD is a plugin, a source, a folder of these, a baseline from `inspect --json`,\n"
            "a save or a running host's socket; the last two also count the values at stake.\n"
            "Each plugin of NEW replaces its namesake in OLD.",
        .epilogue = "Exit status:\n"
                    "  0  nothing is lost\n"
                    "  1  data would be lost or, with --strict, left without an owner\n"
                    "  2  bad usage or unreadable input\n"
                    "  3  the load would be refused, or a data file is bad",
        .options = options,
        .option_count = LENGTH(options),
        .least = 2,
        .most = ANY_NUMBER,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    Diag diag;
    bool is_read = read_inputs(&check, &command, &diag);
    check.policy = check.old.has_policy && !policy_given ? check.old.policy : policy;
    int status = is_read && make_plan(&check, &diag) &&
                         check_prefabs(&check.plan, &check.old, &check.new, &diag)
                     ? check_report(&check, command.json)
                     : command_fail(&command, STATUS_USAGE, &diag);
    array_free(&check.ownerless);
    plan_free(&check.plan);
    declared_free(&check.new);
    declared_free(&check.old);
    return status;
}
