#include "types/spans.h"

#include "support/examples.h"
#include "types/value.h"

// What each byte is, by a plain walk of the fields.
static void paint_fields(const Field *field, SpanKind *kinds)
{
    const Type *type = field->type;
    for (uint32_t at = 0; at < field_size(field); at++) {
        kinds[at] = field_string_size(field)       ? SPAN_STRING
                    : type->kind == RH_KIND_STRUCT ? SPAN_PADDING
                                                   : type_span_kind(type);
    }
    for (uint32_t at = 0; at < field_size(field); at += type->size) {
        for (uint32_t i = 0; i < type->field_count; i++)
            paint_fields(&type->fields[i], kinds + at + type->fields[i].offset);
    }
}

typedef struct Canvas {
    const char *values;
    SpanKind *kinds;
} Canvas;

static bool paint_runs(Runs runs, void *user)
{
    const Canvas *canvas = user;
    for (size_t i = 0; i < runs.count; i++) {
        SpanKind *kinds = canvas->kinds + (runs.first - canvas->values) + i * runs.stride;
        for (uint32_t at = 0; at < runs.span->size; at++)
            kinds[at] = kinds[at] ? SPAN_NESTED : runs.span->kind; // Twice is wrong too.
    }
    return true;
}

static void assert_spans_match_fields(const Type *type, uint32_t count)
{
    size_t size = (size_t)count * type->size;
    SpanKind *expected = lasting(size * sizeof(SpanKind));
    paint_fields(&(Field){.type = type, .count = count}, expected);
    Canvas canvas = {lasting(size), lasting(size * sizeof(SpanKind))};
    spans_visit(type, ~0, canvas.values, count, paint_runs, &canvas);
    cr_assert_eq(memcmp(canvas.kinds, expected, size * sizeof(SpanKind)), 0);
}

Test(spans, cover_each_byte_once_with_its_kind)
{
    uint64_t seed = 11;
    for (uint32_t round = 0; round < 600; round++)
        assert_spans_match_fields(layout_of_type(random_type(&seed), 0)->type, 1 + round % 3);
}

Test(spans, stay_few_however_long_the_arrays)
{
    static const struct {
        const char *fields;
        uint32_t spans;
    } cases[] = {
        {"a:f32[1000] b:f32", 1},
        {"a:char[500][20]", 1},
        {"a:{b:u8 c:f32}[20000]", 3},
        {"a:{b:{c:u8 d:f32}[100]}[100]", 3},
        {"a:{b:{c:u8 d:f32}[100] e:entity}[100]", 1},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Type *type = layout_of(cases[i].fields)->type;
        cr_expect_eq(type->span_count, cases[i].spans, "%s", cases[i].fields);
        assert_spans_match_fields(type, 2);
    }
}

static rh_entity add_hundred(void *unused, rh_entity entity)
{
    (void)unused;
    return entity + 100;
}

Test(spans, find_entities_and_padding)
{
    const Type *type = layout_of("n:u64 a:{b:u8 e:entity[2]}[2]")->type;
    uint64_t value[] = {1, 0xff02, 3, 0, 0xff04, 5, 6};
    values_remap_entities(&example_heap, type, value, 1, (EntityMap){add_hundred, NULL});
    values_clear_padding(type, value, 1);
    cr_assert_arr_eq(value, ((uint64_t[]){1, 2, 103, 0, 4, 105, 106}), sizeof value);
}
