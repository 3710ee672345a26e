#include "base/limits.h"
#include "support/examples.h"
#include "types/layout_json.h"
#include "types/layout_print.h"
#include "types/value.h"

#include <inttypes.h>
#include <xxhash.h>

#define SPELL "v2 cost:f32 school:(u8 ICE=2 FIRE=1) aim:{x:f32 y:f32} grid:i16[2][3]"

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

Test(hash, is_that_of_the_documented_form)
{
    const char *form = formatted("struct 28 4\n"
                                 "cost 0 f32\n"
                                 "school 4 %016" PRIx64 "\n"
                                 "aim 8 %016" PRIx64 "\n"
                                 "grid 16 i16[2][3]\n"
                                 "version 2\n",
                                 hash_of("enum u8\nFIRE 1\nICE 2\n"),
                                 hash_of("struct 8 4\nx 0 f32\ny 4 f32\n"));
    cr_assert_eq(layout_of(SPELL)->hash, hash_of(form));
}

// Saves and baselines hold hashes. If this fails, they no longer open.
Test(hash, never_changes)
{
    static const struct {
        const char *fields;
        uint64_t hash;
    } golden[] = {
        {"", 0x345e30c83004dc6a},
        {"value:f32 max:f32", 0xf81a735b3bef483e},
        {SPELL, 0xacc6a8ea4c90d246},
        {"a:bool b:char c:i8 d:u8 e:i16 f:u16 g:i32 h:u32 i:i64 j:u64 k:f64 l:entity",
         0x25b69724262a5ae1},
        {"e:(i64 LOW=-5 b=0 B=0)[2] s:char[3][4]", 0x37a3a392d799ebe1},
    };
    for (size_t i = 0; i < LENGTH(golden); i++)
        cr_expect_eq(layout_of(golden[i].fields)->hash, golden[i].hash, "%s", golden[i].fields);
}

Test(hash, leaves_out_what_does_not_place_bytes)
{
    Type *other = type_of("hp<health:i32 mood:(u8 MAD=1 CALM=0)");
    other->name = "Other";
    other->defaults = "defaults";
    cr_assert_eq(layout_of_type(other, 0)->hash, layout_of("hp:i32 mood:(u8 CALM=0 MAD=1)")->hash);
}

static void expect_refusal(const Type *type, rh_error code, const char *message)
{
    Diag diag;
    cr_assert_null(layout_create(type, 0, &diag), "%s", message);
    assert_contains(diag.message, message);
    cr_assert_eq(diag.code, code, "%s", message);
}

Test(layout, refuses_malformed_descriptions)
{
    static const char *const cases[][2] = {
        {"a:f32 a:f32", "two fields are called 'a'"},
        {"p:{q:{a:u8 a:u8}}", "field 'p.q': two fields are called 'a'"},
        {"e:(u8 A=1 A=2)", "field 'e': two constants are called 'A'"},
        {"e:(u8 A=256)", "constant A does not fit in u8"},
        {"e:(i8 A=-129)", "constant A does not fit in i8"},
        {"a:f32[0] b:u8", "field 'a': it has no elements"},
        {"a:{} b:u8", "field 'a': a tag has no data"},
        {"1st:f32", "'1st' is not an identifier"},
        {"a.b:f32", "'a.b' is not an identifier"},
        {"a\x1b:f32", "is not printable UTF-8"},
        {"a\xff:f32", "is not printable UTF-8"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_refusal(type_of(cases[i][0]), RH_ERROR_BAD_VALUE, cases[i][1]);
}

#define EXPECT_DAMAGE(edit, code, message)      \
    do {                                        \
        Type *type = type_of("a:f32 b:f32[2]"); \
        Field *b = (Field *)&type->fields[1];   \
        (void)b;                                \
        edit;                                   \
        expect_refusal(type, code, message);    \
    } while (0)

Test(layout, refuses_impossible_numbers)
{
    const Type odd = {.kind = RH_KIND_FLOAT, .size = 3};
    EXPECT_DAMAGE(b->offset = 3, RH_ERROR_BAD_VALUE, "field 'b': at offset 3 it overlaps");
    EXPECT_DAMAGE(b->offset = UINT32_MAX - 3, RH_ERROR_BAD_VALUE, "runs past the end");
    EXPECT_DAMAGE(b->count = b->dimensions[0] = 1u << 30, RH_ERROR_BAD_VALUE, "runs past the end");
    EXPECT_DAMAGE(b->dimensions[0] = 3, RH_ERROR_BAD_VALUE, "bounds do not make its 2 elements");
    EXPECT_DAMAGE(b->dimension_count = MAX_DIMENSIONS + 1, RH_ERROR_LIMIT, "at most 8 dimensions");
    EXPECT_DAMAGE(b->type = type,
                  RH_ERROR_BAD_VALUE,
                  "field 'b': a struct or a list contains itself");
    EXPECT_DAMAGE(b->type = NULL, RH_ERROR_BAD_VALUE, "it has no type");
    EXPECT_DAMAGE(b->type = &odd, RH_ERROR_BAD_VALUE, "no type of kind 5 with 3 bytes");
    EXPECT_DAMAGE(b->name = NULL, RH_ERROR_BAD_VALUE, "a field name is empty");
    EXPECT_DAMAGE(b->name = formatted("b%0255d", 0), RH_ERROR_LIMIT, "longer than 255 bytes");
    EXPECT_DAMAGE(type->align = 3, RH_ERROR_BAD_VALUE, "cannot be aligned to 3");
    EXPECT_DAMAGE(type->align = 0, RH_ERROR_BAD_VALUE, "cannot be aligned to 0");
    EXPECT_DAMAGE(type->align = 128, RH_ERROR_LIMIT, "alignment of 128");
    EXPECT_DAMAGE(type->size = MAX_TYPE_SIZE + 4, RH_ERROR_LIMIT, "over the limit of 1048576");
    EXPECT_DAMAGE(type->field_count = 0, RH_ERROR_BAD_VALUE, "a struct needs a field");
    EXPECT_DAMAGE(type->field_count = MAX_TYPE_MEMBERS + 1, RH_ERROR_LIMIT, "4097 fields");
}

// Each level has `width` fields of the one below.
static Type *tower(const Type *base, uint32_t levels, uint32_t width)
{
    Type *type = lasting(sizeof *type);
    Field *fields = lasting(width * sizeof *fields);
    const Type *below = levels > 1 ? tower(base, levels - 1, width) : base;
    for (uint32_t i = 0; i < width; i++)
        fields[i] = (Field){.name = formatted("f%u", i),
                            .type = below,
                            .offset = i * below->size,
                            .count = 1};
    *type = (Type){.kind = RH_KIND_STRUCT,
                   .size = width * below->size,
                   .align = 1,
                   .fields = fields,
                   .field_count = width};
    return type;
}

Test(layout, bounds_nesting_and_sharing)
{
    const Type *byte = scalar_named("u8");
    cr_assert_eq(layout_of_type(tower(byte, MAX_TYPE_DEPTH, 1), 0)->type->depth, MAX_TYPE_DEPTH);
    expect_refusal(tower(byte, MAX_TYPE_DEPTH + 1, 1), RH_ERROR_LIMIT, "nest more than 16 deep");
    expect_refusal(tower(byte, 10, 4), RH_ERROR_LIMIT, "more than 524288 nested fields");

    // The deep type is first met near the top, where it fits.
    Type *deep = tower(byte, MAX_TYPE_DEPTH - 1, 1);
    Type *both = tower(deep, 1, 2);
    ((Field *)both->fields)[1].type = tower(deep, 1, 1);
    expect_refusal(both, RH_ERROR_LIMIT, "nest more than 16 deep");
}

Test(layout, writes_a_shared_type_once)
{
    Layout *layout = layout_of_type(tower(scalar_named("u8"), MAX_TYPE_DEPTH, 2), 0);
    json_t *json = layout_to_json(layout);
    cr_assert_lt(strlen(text_of(json)), 8000);
    Diag diag;
    Layout *back = layout_from_json(json, &diag);
    cr_assert(back && back->hash == layout->hash && back->nested_count == MAX_TYPE_DEPTH - 1);
    Text text = {0};
    layout_print(layout, 0, &text);
    cr_assert_lt(text.length, 2000);
    text_free(&text);
    layout_release(back);
    json_decref(json);
}

Test(layout, has_aligned_defaults_without_padding)
{
    Type *type = type_of("a:u8 b:{c:u16 d:u8}[2] e:u8[54]");
    type->align = 64;
    type->defaults = memset(lasting(type->size), 7, type->size);
    const Layout *layout = layout_of_type(type, 0);
    cr_assert_eq((uintptr_t)layout->defaults % 64, 0);
    cr_assert_arr_eq(layout->defaults, "\7\0\7\7\7\0\7\7\7\0\7", 11);
}

Test(layout, takes_minus_one_as_c_does_in_an_unsigned_enum)
{
    const Layout *layout = layout_of("a:(u32 NONE=-1) b:(u64 ALL=-1)");
    cr_assert_str_eq(
        value_text(layout, value_of(layout, "{'a': 4294967295, 'b': 18446744073709551615}")),
        "{'a': 'NONE', 'b': 'ALL'}");
    json_t *json = layout_to_json(layout);
    Diag diag;
    Layout *back = layout_from_json(json, &diag);
    cr_assert(back, "%s", diag.message);
    layout_release(back);
    json_decref(json);
}

Test(layout, prints_offsets_holes_and_hash)
{
    Type *type = type_of("on:bool hp<health:i32 mood:(u8 CALM=0)[2]");
    ((Field *)type->fields)[1].has_default = true;
    type->defaults = (int32_t[]){0, 20, 0};
    const Layout *layout = layout_of_type(type, 3);
    Text text = {0};
    layout_print(layout, 1, &text);
    cr_assert_str_eq(text_string(&text),
                     formatted(" struct Thing: size 12, align 4, layout version 3, hash %016" PRIx64
                               "\n"
                               "      0  on    bool\n"
                               "      1  (hole of 3 bytes)\n"
                               "      4  hp    i32 = 20, was health\n"
                               "      8  mood  Choice[2]\n"
                               "     10  (hole of 2 bytes)\n"
                               " enum Choice: u8\n"
                               "      0  CALM\n",
                               layout->hash));
    text_free(&text);
}

Test(layout, survives_json)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        Type *type = random_edit(&seed, random_type(&seed));
        if (round % 10 == 0)
            *type = *type->fields[0].type;
        type->defaults = random_value(&seed, type, false);
        const Layout *layout = layout_of_type(type, (uint32_t)round);
        json_t *json = layout_to_json(layout);
        Diag diag;
        Layout *back = layout_from_json(json, &diag);
        cr_assert(back, "%s\n%s", diag.message, text_of(json));
        cr_assert(back->hash == layout->hash &&
                  value_equal(&example_heap, layout, layout->defaults, back->defaults));
        cr_assert_eq(back->type->parts, layout->type->parts, "old names were lost");
        layout_release(back);
        json_decref(json);
    }
}
