#include "manifest/manifest_terms.h"

#include "base/limits.h"
#include "manifest/manifest_keys.h"
#include "plan/keys.h"

#include <stdio.h>

typedef struct TermReader {
    Reading *reading;
    CallbackDecl *callback;
    Term *terms;
    OrderDecl *orders;
    const char **replaces;
    int depth;
    bool has_priority;
} TermReader;

static bool add_term(TermReader *list, rh_term_kind kind, const char *key)
{
    list->terms[list->callback->terms.count++] = (Term){kind, key};
    return true;
}

static bool add_component(TermReader *list, const rh_term *term)
{
    const KeyDecl *key = keys_resolve(list->reading, term->type, RH_ROLE_COMPONENT);
    if (key && key->layout->type->relation &&
        (term->kind == RH_TERM_WRITE || term->kind == RH_TERM_OPTIONAL_WRITE))
        return reading_fail(
            list->reading,
            "%s is a relation, which cannot be written in place: use RH_READ and rh_relate",
            key->key);
    return key && add_term(list, term->kind, key->key);
}

static bool add_string_tag(TermReader *list, const rh_term *term)
{
    const char *name = reading_text(list->reading, term->text, "RH_TAGGED's name");
    if (!name)
        return false;
    char key[sizeof TAG_PREFIX + MAX_MANIFEST_TEXT];
    snprintf(key, sizeof key, TAG_PREFIX "%s", name);
    const char *kept =
        key_check(key, list->reading->diag) ? reading_keep(list->reading, key) : NULL;
    return kept && add_term(list, RH_TERM_READ, kept);
}

static bool check_place(TermReader *list, const char *spelling, rh_callback_kind kind)
{
    if (list->callback->kind != kind)
        return reading_fail(list->reading,
                            "%s is for a %s only",
                            spelling,
                            callback_kind_name(kind));
    return !list->depth || reading_fail(list->reading, "%s cannot stand in a group", spelling);
}

static bool add_order(TermReader *list, const rh_term *term)
{
    Reading *reading = list->reading;
    bool before = term->kind == RH_TERM_BEFORE;
    const char *spelling = before ? "RH_BEFORE" : "RH_AFTER";
    if (!check_place(list, spelling, RH_CALLBACK_SYSTEM))
        return false;
    char *plugin =
        (char *)reading_keep(reading, reading_text(reading, term->text, "an order's name"));
    if (!plugin)
        return false;
    char *system = strchr(plugin, ':');
    if (system)
        *system++ = '\0';
    if (!plugin_name_check(plugin, reading->diag) ||
        (system && !name_check(system, reading->diag))) {
        diag_prefix(reading->diag, "%s takes \"plugin\" or \"plugin:system\": ", spelling);
        return false;
    }
    list->orders[list->callback->order_count++] = (OrderDecl){before, plugin, system};
    return true;
}

static bool add_replaced(TermReader *list, const rh_term *term)
{
    Reading *reading = list->reading;
    if (!check_place(list, "RH_REPLACES", RH_CALLBACK_SYSTEM))
        return false;
    const char *label =
        reading_keep(reading, reading_text(reading, term->text, "RH_REPLACES's name"));
    list->replaces[list->callback->replaces_count++] = label;
    return label && system_label_check(label, reading->diag);
}

static bool set_priority(TermReader *list, const rh_term *term)
{
    if (!check_place(list, "RH_PRIORITY", RH_CALLBACK_HANDLER))
        return false;
    if (list->has_priority)
        return reading_fail(list->reading, "RH_PRIORITY is given twice");
    list->has_priority = true;
    list->callback->priority = term->value;
    return true;
}

static bool set_targets_first(TermReader *list, const rh_term *term)
{
    if (!check_place(list, "RH_TARGETS_FIRST", RH_CALLBACK_SYSTEM))
        return false;
    if (list->callback->targets_first)
        return reading_fail(list->reading, "RH_TARGETS_FIRST is given twice");
    const KeyDecl *key = keys_resolve(list->reading, term->type, RH_ROLE_COMPONENT);
    if (!key)
        return false;
    list->callback->targets_first = key->key;
    return key->layout->type->relation ||
           reading_fail(list->reading,
                        "RH_TARGETS_FIRST takes a relation, which %s is not",
                        key->key);
}

static bool read_term(TermReader *list, const rh_term *term)
{
    switch (term->kind) {
    case RH_TERM_READ:
    case RH_TERM_WRITE:
    case RH_TERM_NONE:
    case RH_TERM_OPTIONAL_READ:
    case RH_TERM_OPTIONAL_WRITE:
        return add_component(list, term);
    case RH_TERM_TAGGED:
        return add_string_tag(list, term);
    case RH_TERM_ALL:
    case RH_TERM_ANY:
    case RH_TERM_NOT:
    case RH_TERM_END:
        list->depth += term->kind == RH_TERM_END ? -1 : 1;
        return add_term(list, term->kind, NULL);
    case RH_TERM_BEFORE:
    case RH_TERM_AFTER:
        return add_order(list, term);
    case RH_TERM_REPLACES:
        return add_replaced(list, term);
    case RH_TERM_TARGETS_FIRST:
        return set_targets_first(list, term);
    case RH_TERM_PARALLEL:
        list->callback->parallel = true;
        return check_place(list, "RH_PARALLEL", RH_CALLBACK_SYSTEM);
    case RH_TERM_PRIORITY:
        return set_priority(list, term);
    default:
        return reading_fail_unknown(list->reading, "kind of term", term->kind);
    }
}

bool term_list_read(Reading *reading,
                    const rh_term *terms,
                    uint32_t count,
                    uint32_t stride,
                    CallbackDecl *callback)
{
    if (count > MAX_TERMS)
        return reading_fail(reading, "it has %u terms, and the limit is %d", count, MAX_TERMS);
    TermReader list = {.reading = reading, .callback = callback};
    Arena *arena = &reading->plugin->arena;
    if (!(callback->terms.items = list.terms = reading_new(reading, arena, Term, count)) ||
        !(callback->orders = list.orders = reading_new(reading, arena, OrderDecl, count)) ||
        !(callback->replaces = list.replaces = reading_new(reading, arena, const char *, count)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        rh_term term;
        if (!reading_element(reading, terms, stride, i, &term, sizeof term) ||
            !read_term(&list, &term))
            return false;
    }
    if (callback->parallel && !callback->terms.count)
        return reading_fail(reading, "RH_PARALLEL needs terms that match rows to share");
    if (callback->targets_first && !callback->terms.count)
        return reading_fail(reading,
                            "RH_TARGETS_FIRST needs terms that match rows to put in order");
    if (callback->targets_first && callback->parallel)
        return reading_fail(reading, "a system with RH_TARGETS_FIRST cannot be RH_PARALLEL");
    return terms_check(callback->terms, reading->diag);
}

typedef struct QueryCopy {
    QueryDecl query;
    uint64_t slot;
    const Record *record;
} QueryCopy;

static int by_name_and_terms(const void *left, const void *right)
{
    const QueryDecl *a = &((const QueryCopy *)left)->query;
    const QueryDecl *b = &((const QueryCopy *)right)->query;
    int order = strcmp(a->name, b->name);
    order = order ? order : (int)a->terms.count - (int)b->terms.count;
    for (uint32_t i = 0; !order && i < a->terms.count; i++) {
        const Term *mine = &a->terms.items[i];
        const Term *theirs = &b->terms.items[i];
        order = (int)mine->kind - (int)theirs->kind;
        if (!order && mine->key != theirs->key)
            order = strcmp(mine->key, theirs->key);
    }
    return order;
}

static bool read_query(Reading *reading, QueryCopy *copy)
{
    rh_named_query record;
    if (!reading_record(reading, copy->record->address, RH_RECORD_QUERY, &record, sizeof record))
        return false;
    copy->slot = ADDRESS(record.id);
    copy->query.name = reading_keep(reading, reading_name(reading, record.name, "a query's name"));
    if (!copy->query.name)
        return false;
    CallbackDecl holder = {0};
    if (!term_list_read(reading, record.terms, record.term_count, record.term_stride, &holder)) {
        diag_prefix(reading->diag, "query %s: ", copy->query.name);
        return false;
    }
    copy->query.terms = holder.terms;
    return true;
}

bool queries_read(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records records = reading_records(reading, RH_RECORD_QUERY);
    QueryCopy *copies = reading_new(reading, &reading->scratch, QueryCopy, records.count);
    QueryDecl *queries =
        copies ? reading_new(reading, &plugin->arena, QueryDecl, records.count) : NULL;
    if (!queries)
        return false;
    for (uint32_t i = 0; i < records.count; i++) {
        copies[i].record = &records.items[i];
        if (!read_query(reading, &copies[i]))
            return reading_blame(reading, copies[i].record);
    }
    qsort(copies, records.count, sizeof *copies, by_name_and_terms);
    plugin->queries = queries;
    for (uint32_t i = 0; i < records.count; i++) {
        if (!i || by_name_and_terms(&copies[i - 1], &copies[i]) != 0)
            queries[plugin->query_count++] = copies[i].query;
        if (!reading_add_slot(reading, copies[i].slot, plugin->query_count)) {
            diag_prefix(reading->diag, "query %s: ", copies[i].query.name);
            return reading_blame(reading, copies[i].record);
        }
    }
    return true;
}
