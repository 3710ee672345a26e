// Texts and lists in layouts: their hashes, JSON, diffs and migration.
#include "support/examples.h"
#include "support/inject.h"
#include "types/diff.h"
#include "types/layout_json.h"
#include "types/migrate.h"
#include "types/value_json.h"

#include <inttypes.h>
#include <xxhash.h>

static uint64_t hash_of_text(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

Test(list_layouts, hash_as_documented)
{
    const char *form = formatted("struct 16 8\na 0 text\nb 8 %016" PRIx64 "\nversion 0\n",
                                 hash_of_text("list u8\n"));
    cr_assert_eq(layout_of("a:text b:*u8")->hash, hash_of_text(form));
}

Test(list_layouts, keep_their_defaults_through_json)
{
    Type *type = type_of("a:text b:**{c:text d:u8}");
    Type *item = (Type *)type->fields[1].type->item->item;
    item->defaults = value_of(layout_of_type(item, 0), "{'c': 'inner', 'd': 4}");
    type->defaults = value_of(layout_of_type(type, 0), "{'a': 'outer'}");
    type->literals = &example_heap;
    const Layout *layout = layout_of_type(type, 0);
    json_t *json = layout_to_json(layout);
    Diag diag;
    Layout *back = layout_from_json(json, &diag);
    cr_assert(back, "%s", diag.message);
    cr_assert_eq(back->hash, layout->hash);
    cr_assert_str_eq(value_text(back, value_of(back, "{'b': [[{}]]}")),
                     "{'a': 'outer', 'b': [[{'c': 'inner', 'd': 4}]]}");
    layout_release(back);
    json_object_set(json_array_get(json_object_get(json, "fields"), 1), "default", json_of("[[]]"));
    cr_assert_null(layout_from_json(json, &diag));
    assert_contains(diag.message, "the default of a list must be empty");
    json_decref(json);
}

Test(list_layouts, nest_no_deeper_than_structs)
{
    Diag diag;
    cr_assert(layout_of("a:***************u8"));
    cr_assert_null(layout_create(type_of("a:****************u8"), 0, &diag));
    assert_contains(diag.message, "nest more than 16 deep");
}

static const struct {
    const char *from, *value, *to, *result, *change;
} cases[] = {
    {"a:char[4]", "'abcd'", "a:text", "'abcd'", "~ a  char[4] -> text"},
    {"a:char[4]", "[97, 255]", "a:text", "'a\xef\xbf\xbd'", "~ a  char[4] -> text"},
    {"a:text",
     "'a\\u20acb'",
     "a:char[4]",
     "'a'",
     "~ a  text -> char[4] (loses the end of a long text)"},
    {"a:char[2][4]", "['x', 'y']", "a:text[3]", "['x', 'y', '']", "~ a  char[2][4] -> text[3]"},
    {"a:char[2][4]", "['x', 'y']", "a:*text", "['x', 'y']", "~ a[]  char[4] -> text"},
    {"a:char[2]", "'x'", "a:*char", "['x', '']", "~ a  char[2] -> List (list of char)"},
    {"a:u8[3]", "[1, 2]", "a:*u16", "[1, 2, 0]", "~ a[]  u8 -> u16"},
    {"a:u8", "7", "a:*u8", "[7]", "~ a  u8 -> List (list of u8)"},
    {"a:u8[2][2]",
     "[[1], [2, 3]]",
     "a:**u8",
     "[[1, 0], [2, 3]]",
     "~ a[]  u8[2] -> List (list of u8)"},
    {"a:u8[2][2]",
     "[[1], [2, 3]]",
     "a:*u8[1]",
     "[[1, 0]]",
     "~ a  u8[2][2] -> List[1] (list of u8) (loses elements)"},
    {"a:*u8[2]",
     "[[1], [2, 3]]",
     "a:**u8",
     "[[1], [2, 3]]",
     "~ a  List[2] (list of u8) -> List (list of List)"},
    {"a:*u8",
     "[1, 2, 3]",
     "a:u8[2]",
     "[1, 2]",
     "~ a  List (list of u8) -> u8[2] (loses the end of a long list)"},
    {"a:*u8",
     "[1]",
     "a:u8[2]",
     "[1, 0]",
     "~ a  List (list of u8) -> u8[2] (loses the end of a long list)"},
    {"a:*i32", "[-1, 300]", "a:*u8", "[0, 255]", "~ a[]  i32 -> u8 (loses range or precision)"},
    {"a:*u64",
     "[1]",
     "a:*entity",
     "[]",
     "~ a  List (list of u64) -> List (list of entity) (loses its values)"},
    {"a:text", "'x'", "a:u64", "0", "~ a  text -> u64 (loses its values)"},
    {"a:*(u8 A=1 B=2)", "['B']", "a:*(u8 A=2 B=1)", "['B']", "~ a[].B  constant 2 -> 1"},
    {"a:**{x:u8 s:char[4]}",
     "[[{'x': 1, 's': 'hi'}], []]",
     "a:**{s:text y<x:u8 z:*u8}",
     "[[{'s': 'hi', 'y': 1, 'z': []}], []]",
     "+ a[][].z  List at offset 16"},
};

static bool has_line(const Diff *diff, const char *line)
{
    for (uint32_t i = 0; i < diff->line_count; i++) {
        if (strcmp(diff->lines[i], line) == 0)
            return true;
    }
    return false;
}

Test(list_layouts, migrate_and_differ_as_documented)
{
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Layout *from = layout_of(cases[i].from);
        const Layout *to = layout_of(cases[i].to);
        const void *old = value_of(from, formatted("{'a': %s}", cases[i].value));
        void *result = lasting(to->type->size);
        for (uint64_t n = 1, failed = true; failed; n++) {
            inject_failure(INJECT_MEMORY, n);
            Migration *migration = migration_create(from, to, false);
            bool done = migration && migration_run(migration, &example_heap, old, result, 1);
            migration_free(migration);
            failed = inject_stop();
            cr_assert(done || failed);
        }
        const char *text = value_text(to, result);
        cr_expect_str_eq(text, formatted("{'a': %s}", cases[i].result), "case %zu: %s", i, text);
        Arena arena = {0};
        Diff diff;
        cr_assert(diff_layouts(from, to, false, &arena, &diff));
        cr_expect(!diff.keeps && has_line(&diff, cases[i].change),
                  "case %zu: %s",
                  i,
                  diff.lines[0]);
        cr_expect_eq(diff.loses, strstr(cases[i].change, "loses") != NULL, "case %zu", i);
        arena_free(&arena);
    }
}

Test(list_layouts, a_rename_in_place_within_items_keeps_the_values)
{
    bool keeps = false;
    cr_assert(diff_keeps(layout_of("a:*{x:u8}"), layout_of("a:*{y:u8}"), &keeps) && keeps);
    cr_assert(diff_keeps(layout_of("a:*{x:u8}"), layout_of("a:*{x:i8}"), &keeps) && !keeps);
}

Test(list_layouts, values_that_share_a_long_list_still_do_after_migration)
{
    const Layout *from = layout_of("a:*u32");
    BufferHandle old[2];
    memset(heap_allocate(&example_heap, 4, 4000, 4000, &old[0]), 0, 4000);
    old[1] = old[0];
    BufferHandle new[2];
    Migration *migration = migration_create(from, layout_of("a:*u64"), false);
    cr_assert(migration_run(migration, &example_heap, old, new, 2));
    migration_free(migration);
    cr_assert(new[0] == new[1] && heap_items(&example_heap, new[0], 8).count == 1000);
}

Test(list_layouts, bad_json_names_the_item)
{
    static const char *const bad[][2] = {
        {"{'a': {}}", "field 'a': expected an array, got an object"},
        {"{'a': [{}, {'t': 5}]}", "field 'a[1].t': expected a string, got 5"},
        {"{'a': [{'t': null}]}", "field 'a[0].t': expected a string, got null"},
    };
    const Layout *layout = layout_of("a:*{t:text}");
    for (size_t i = 0; i < LENGTH(bad); i++) {
        BufferHandle value = 0;
        Diag diag;
        cr_assert_not(value_from_json(layout->type,
                                      json_of(bad[i][0]),
                                      &value,
                                      &(ValueReader){.heap = &example_heap},
                                      &diag));
        cr_expect_str_eq(diag.message, bad[i][1]);
        cr_expect_eq(value, 0);
    }
}
