// A query that parses must match what a plain reading of its terms does.
#include "ecs/query.h"

#include "ecs/component.h"
#include "ecs/entity.h"
#include "fuzz/fuzz.h"

// Reads one term or group, and leaves `at` after it.
static bool holds(Ecs *ecs, rh_entity entity, const Term **at)
{
    const Term *term = (*at)++;
    if (term->key) {
        Component *component = component_find(ecs, term->key);
        bool has = component && entity_get(ecs, ecs->main, entity, component);
        return has != (term->kind == RH_TERM_NONE);
    }
    bool all = true;
    bool any = false;
    while ((*at)->kind != RH_TERM_END) {
        bool one = holds(ecs, entity, at);
        all &= one;
        any |= one;
    }
    (*at)++;
    return term->kind == RH_TERM_ALL ? all : term->kind == RH_TERM_ANY ? any : !any;
}

static uint64_t count_plainly(Ecs *ecs, Terms terms)
{
    uint64_t count = 0;
    for (uint32_t slot = 0; slot < ecs->index.count; slot++) {
        rh_entity entity = entity_make(slot, ecs->index.slots[slot].generation);
        bool matches = entity_table(ecs, entity)->world == ecs->main;
        for (const Term *at = terms.items;
             matches && terms.count && at < terms.items + terms.count;)
            matches = holds(ecs, entity, &at);
        count += matches;
    }
    return count;
}

// One host serves all inputs, as a query must leave nothing behind. It has an entity with each
// choice of four keys.
static Ecs *shared_ecs(void)
{
    static const char *const keys[] = {"zoo:place", "zoo:tame", "tag:a", "tag:b"};
    static rh_host *host;
    if (host)
        return host_console(host)->ecs;
    host = zoo_host();
    for (uint32_t choice = 0; choice < 1 << LENGTH(keys); choice++) {
        Text line = {0};
        text_add(&line, "spawn {\"zoo:mana\": {}");
        for (size_t i = 0; i < LENGTH(keys); i++) {
            if (choice >> i & 1)
                text_format(&line, ", \"%s\": {}", keys[i]);
        }
        text_add(&line, "}");
        require(strstr(rh_host_command(host, text_string(&line)), "\"ok\": true"));
        text_free(&line);
    }
    return host_console(host)->ecs;
}

static void use(Terms terms)
{
    Diag diag;
    require_with(terms_check(terms, &diag), diag.message);
    Text described = {0};
    terms_describe(terms, &described);
    Ecs *ecs = shared_ecs();
    Query *query = query_acquire(ecs, terms, true);
    require(query);
    require_with(query_count(query, ecs->main) == count_plainly(ecs, terms),
                 text_string(&described));
    query_release(ecs, query);
    text_free(&described);
}

static bool run_query(const char *bytes, size_t size)
{
    char *text = strndup(bytes, size);
    require(text);
    Arena arena = {0};
    Diag diag = {0};
    Terms terms;
    bool parsed = terms_parse(&arena, text, &terms, &diag);
    if (parsed)
        use(terms);
    else
        require_explained(&diag);
    arena_free(&arena);
    free(text);
    return parsed;
}

static void add_queries(Seeds *seeds)
{
    seeds_add_parts(seeds, SEEDS "queries.txt", "\n");
}

const Target query_target = {"query", run_query, add_queries};
