#include "support/examples.h"
#include "types/diff.h"
#include "types/migrate.h"
#include "types/number.h"
#include "types/value.h"

#include <float.h>
#include <math.h>

static void *
migrate(const Layout *from, const Layout *to, bool backwards, const void *values, size_t count)
{
    void *result = memset(lasting(count * to->type->size), 0xee, count * to->type->size);
    Migration *migration = migration_create(from, to, backwards);
    migration_run(migration, &example_heap, values, result, count);
    migration_free(migration);
    return result;
}

Test(migration, follows_the_documented_rules)
{
    static const struct {
        const char *from, *value, *to, *defaults, *result;
    } cases[] = {
        {"a:u8 b:u8", "{'a': 1, 'b': 2}", "b:u8 c:u8", "{'c': 9}", "{'b': 2, 'c': 9}"},
        {"", "{}", "c:u8", "{'c': 9}", "{'c': 9}"},
        {"a:u8", "{'a': 1}", "", NULL, "{}"},
        {"a:u8 b:u8", "{'a': 1, 'b': 2}", "a<b:u8 b<a:u16", NULL, "{'a': 2, 'b': 1}"},
        {"a<b:u8 b<a:u8", "{'a': 1, 'b': 2}", "a<b:u8 b<a:u16", NULL, "{'a': 1, 'b': 2}"},
        {"a:u8", "{'a': 1}", "a:u8 b<a:u8", "{'a': 9}", "{'a': 9, 'b': 1}"},
        {"p:{a:u8 b:u8}",
         "{'p': {'a': 1}}",
         "p:{a<b:u8 b<a:u8} c:u8",
         NULL,
         "{'p': {'a': 0, 'b': 1}, 'c': 0}"},
        {"a:i32[3]", "{'a': [-5, 300, 7]}", "a:u8[3]", NULL, "{'a': [0, 255, 7]}"},
        {"a:f64[4]",
         "{'a': [-2.9, 'NaN', 1e300, '-inf']}",
         "a:i8[4]",
         NULL,
         "{'a': [-2, 0, 127, -128]}"},
        {"a:f64[2]",
         "{'a': [1e300, 'inf']}",
         "a:f32[2]",
         NULL,
         "{'a': [3.4028235e38, 'Infinity']}"},
        {"a:i8[2]", "{'a': [-1, 0]}", "a:bool[2]", NULL, "{'a': [true, false]}"},
        {"a:u64", "{'a': 1}", "a:entity", NULL, "{'a': null}"},
        {"a:u8[2][2]",
         "{'a': [[1, 2], [3, 4]]}",
         "a:u8[2][3]",
         "{'a': [[], [0, 0, 9]]}",
         "{'a': [[1, 2, 0], [3, 4, 9]]}"},
        {"a:u8", "{'a': 1}", "a:u8[2]", NULL, "{'a': [1, 0]}"},
        {"s:char[8]", "{'s': 'abcdef'}", "s:char[4]", NULL, "{'s': 'abc'}"},
        {"s:char[8]", "{'s': 'a\\u20acb'}", "s:char[4]", NULL, "{'s': 'a'}"},
        {"s:char[8]", "{'s': 'a\\u20acb'}", "s:char[5]", NULL, "{'s': 'a\xe2\x82\xac'}"},
        {"s:char[2]", "{'s': 'ab'}", "s:char[8]", "{'s': 'default'}", "{'s': 'ab'}"},
        {"e:(u16 A=1 B=2)[4]",
         "{'e': ['A', 'B', 70, 700]}",
         "e:(u8 C=1 A=5)[4]",
         "{'e': [0, 'C', 0, 'A']}",
         "{'e': ['A', 'C', 70, 'A']}"},
        {"e:(u8 A=1 B=1)", "{'e': 'A'}", "e:(u8 B=3)", NULL, "{'e': 'B'}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Layout *from = layout_of(cases[i].from);
        const Layout *to = layout_with_defaults(cases[i].to, cases[i].defaults);
        void *result = migrate(from, to, false, value_of(from, cases[i].value), 1);
        cr_expect_str_eq(value_text(to, result),
                         cases[i].result,
                         "case %zu: %s",
                         i,
                         value_text(to, result));
    }
}

// The reference converter: one element at a time, in long double, which holds every number.
static void convert_struct(const Type *from, const char *old, const Type *to, char *new);

static void convert_number(const Type *from, const char *old, const Type *to, char *new)
{
    long double number = from->kind == RH_KIND_FLOAT ? (long double)real_load(from, old)
                                                     : (long double)integer_load(from, old);
    if (to->kind == RH_KIND_FLOAT && to->size == 4)
        memcpy(
            new,
            &(float){(float)(isfinite(number) ? fminl(fmaxl(number, -FLT_MAX), FLT_MAX) : number)},
            4);
    else if (to->kind == RH_KIND_FLOAT)
        memcpy(new, &(double){(double)number}, 8);
    else if (isnan(number) || to->kind == RH_KIND_BOOL)
        integer_store(to, new, !isnan(number) && number != 0);
    else
        integer_store(to, new, (Integer)fminl(fmaxl(number, integer_min(to)), integer_max(to)));
}

static void convert_element(const Type *from, const char *old, const Type *to, char *new)
{
    if (from->kind == RH_KIND_ENUM && to->kind == RH_KIND_ENUM) {
        for (uint32_t i = from->constant_count; i-- > 0;) {
            const Constant *now = type_find_constant(to, from->constants[i].name);
            if (now && from->constants[i].value == integer_load(from, old))
                integer_store(to, new, now->value);
        }
    } else if (type_is_number(from) && type_is_number(to)) {
        convert_number(from, old, to, new);
    } else if (from->kind == RH_KIND_STRUCT && to->kind == RH_KIND_STRUCT) {
        convert_struct(from, old, to, new);
    } else if (from->kind == to->kind) {
        memcpy(new, old, to->size);
    }
}

// The old element that has the same indexes as new element number `flat`, or -1.
static int64_t same_indexes(const Field *from, const Field *to, uint32_t flat, bool are_strings)
{
    uint32_t indexes[MAX_DIMENSIONS] = {0};
    for (uint32_t i = to->dimension_count - are_strings; i-- > 0; flat /= to->dimensions[i])
        indexes[i] = flat % to->dimensions[i];
    int64_t old = 0;
    for (uint32_t i = 0; i < MAX_DIMENSIONS; i++) {
        uint32_t bound = i < from->dimension_count - are_strings ? from->dimensions[i] : 1;
        if (indexes[i] >= bound)
            return -1;
        old = old * bound + indexes[i];
    }
    return old;
}

static void convert_field(const Field *from, const char *old, const Field *to, char *new)
{
    bool are_strings = field_string_size(to);
    if (are_strings != (field_string_size(from) != 0))
        return;
    uint32_t old_size = are_strings ? field_string_size(from) : from->type->size;
    uint32_t new_size = are_strings ? field_string_size(to) : to->type->size;
    for (uint32_t i = 0; i * new_size < field_size(to); i++) {
        int64_t source = same_indexes(from, to, i, are_strings);
        if (source >= 0 && are_strings)
            snprintf(new + i *new_size, new_size, "%s", old + source * old_size);
        else if (source >= 0)
            convert_element(from->type, old + source * old_size, to->type, new + i *new_size);
    }
}

static void convert_struct(const Type *from, const char *old, const Type *to, char *new)
{
    for (const Field *field = to->fields; field < to->fields + to->field_count; field++) {
        const Field *source =
            type_find_field(from, field->old_name_count ? field->old_names[0] : field->name);
        if (source)
            convert_field(source, old + source->offset, field, new + field->offset);
    }
}

static void
check_pair(uint64_t *seed, const Layout *from, const Layout *to, const Diff *diff, size_t rows)
{
    size_t old_size = from->type->size;
    size_t new_size = to->type->size;
    char *old = lasting(rows * old_size);
    for (size_t row = 0; row < rows; row++)
        memcpy(old + row * old_size, random_value(seed, from->type, true), old_size);
    char *new = migrate(from, to, false, old, rows);
    char *back = migrate(to, from, true, new, rows);
    char *expected = lasting(new_size);
    for (size_t row = 0; row < rows; row++, old += old_size, new += new_size, back += old_size) {
        convert_struct(from->type, old, to->type, memcpy(expected, to->defaults, new_size));
        if (!value_equal(&example_heap, to, new, expected))
            cr_assert_fail("from %s\ngot %s\nnot %s",
                           value_text(from, old),
                           value_text(to, new),
                           value_text(to, expected));
        if (!diff->loses && !diff->keeps && !value_equal(&example_heap, from, old, back))
            cr_assert_fail("%s\ncame back as %s", value_text(from, old), value_text(from, back));
    }
}

Test(migration, agrees_with_the_reference_and_loses_only_where_it_says)
{
    uint64_t seed = 3;
    int lossless = 0;
    for (int round = 0; round < 2000; round++) {
        const Type *old_type = random_type(&seed);
        Type *new_type = round % 8 ? random_edit(&seed, old_type) : random_type(&seed);
        new_type->defaults = random_value(&seed, new_type, true);
        const Layout *from = layout_of_type(old_type, 0);
        const Layout *to = layout_of_type(new_type, 0);
        Arena arena = {0};
        Diff diff;
        cr_assert(diff_layouts(from, to, false, &arena, &diff));
        cr_assert_eq(diff.line_count == 0, from->hash == to->hash);
        lossless += !diff.loses && !diff.keeps;
        check_pair(&seed, from, to, &diff, round % 50 ? 4 : 131);
        arena_free(&arena);
    }
    cr_assert_gt(lossless, 300);
}

Test(migration, converts_between_every_two_scalars)
{
    static const char *const names[] =
        {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", "bool"};
    uint64_t seed = 5;
    for (size_t i = 0; i < LENGTH(names) * LENGTH(names); i++) {
        const Layout *from = layout_of(formatted("a:u8 x:%s[3]", names[i / LENGTH(names)]));
        const Layout *to = layout_of(formatted("x:%s[3] a:u8", names[i % LENGTH(names)]));
        Arena arena = {0};
        Diff diff;
        cr_assert(diff_layouts(from, to, false, &arena, &diff));
        check_pair(&seed, from, to, &diff, 70);
        arena_free(&arena);
    }
}

Test(migration, copies_runs_of_every_size)
{
    uint64_t seed = 4;
    for (int size = 1; size <= 70; size++) {
        const Layout *from = layout_of(formatted("a:u8[%d] z:u8", size));
        const Layout *to = layout_of(formatted("z:u8 new:u8[%d] a:u8[%d]", size, size));
        check_pair(&seed, from, to, &(Diff){0}, 65);
    }
    check_pair(&seed,
               layout_of("a:{x:u8}[60000]"),
               layout_of("a:{y:u8 x:u16}[70000]"),
               &(Diff){0},
               2);
}

Test(migration, reads_old_fields_by_path)
{
    const Layout *layout =
        layout_of("aim:{x:f32}[2] grid:i16[2][2] name:char[8] e:(u8 ICE=2) who:entity");
    const void *value = value_of(layout,
                                 "{'aim': [{}, {'x': 300.5}], 'grid': [[], [-4]], 'name': "
                                 "'Merlin', 'e': 'ICE', 'who': '@1.1'}");
    double real;
    uint8_t byte;
    rh_entity entity;
    char text[4];
    cr_assert(value_read_path((StoredValue){&example_heap, layout, value},
                              "aim[1].x",
                              RH_KIND_FLOAT,
                              8,
                              &real) &&
              real == 300.5);
    cr_assert(value_read_path((StoredValue){&example_heap, layout, value},
                              "grid[1][0]",
                              RH_KIND_FLOAT,
                              8,
                              &real) &&
              real == -4);
    cr_assert(value_read_path((StoredValue){&example_heap, layout, value},
                              "aim[1].x",
                              RH_KIND_UINT,
                              1,
                              &byte) &&
              byte == 255);
    cr_assert(
        value_read_path((StoredValue){&example_heap, layout, value}, "e", RH_KIND_UINT, 1, &byte) &&
        byte == 2);
    cr_assert(value_read_path((StoredValue){&example_heap, layout, value},
                              "who",
                              RH_KIND_ENTITY,
                              8,
                              &entity) &&
              entity == 0x100000001);
    cr_assert(
        value_read_path((StoredValue){&example_heap, layout, value}, "e", RH_KIND_CHAR, 4, text) &&
        !strcmp(text, "ICE"));
    cr_assert(value_read_path((StoredValue){&example_heap, layout, value},
                              "name",
                              RH_KIND_CHAR,
                              4,
                              text) &&
              !strcmp(text, "Mer"));
    static const char *const bad[] = {"",
                                      "aim",
                                      "aim.x",
                                      "aim[0]",
                                      "aim[2].x",
                                      "aim[0].",
                                      "aim[].x",
                                      "grid[1]",
                                      "grid[0][0][0]",
                                      "grid[0][0]x",
                                      "grid[-1][0]",
                                      "e.ICE",
                                      "name",
                                      "who",
                                      "nothing"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        cr_assert_not(value_read_path((StoredValue){&example_heap, layout, value},
                                      bad[i],
                                      RH_KIND_UINT,
                                      1,
                                      &byte),
                      "%s",
                      bad[i]);
    cr_assert_not(
        value_read_path((StoredValue){&example_heap, layout, value}, "e", RH_KIND_UINT, 3, &byte));
    cr_assert_not(value_read_path((StoredValue){&example_heap, layout, value},
                                  "name",
                                  RH_KIND_CHAR,
                                  0,
                                  &byte));
    cr_assert_eq(byte, 2);
}
