// The ABI's rules, on records that are written by hand and read as the program's own.
#include "base/array.h"
#include "base/limits.h"
#include "image/image.h"
#include "manifest/manifest_bounds.h"
#include "manifest/manifest_reading.h"
#include "support/scratch.h"

#define HEAD(T, kind)                          \
    {                                          \
        sizeof(T), kind, "hand.c", __LINE__, 0 \
    }
#define BOTH_LEVELS "the plugin is built for ABI level 2, and this host has level 2"

static bool run(rh_invocation *invocation)
{
    return invocation != NULL;
}

// Each test is a process of its own, so each may spoil these.
static rh_id slot;
static rh_identity identity = {HEAD(rh_identity, RH_RECORD_PLUGIN), "hand", "1.0.0"};
static rh_type number = {HEAD(rh_type, RH_RECORD_TYPE),
                         "int",
                         .kind = RH_KIND_INT,
                         .size = 4,
                         .align = 4};
static struct {
    rh_field field;
    uint64_t later;
} fields[] = {{{"x", &number, NULL, 0, 4}, 0}, {{"y", &number, NULL, 4, 4}, 0}};
static rh_type point = {HEAD(rh_type, RH_RECORD_TYPE),
                        "Point",
                        "hand:point",
                        &slot,
                        NULL,
                        fields,
                        2,
                        sizeof fields[0],
                        RH_KIND_STRUCT,
                        RH_ROLE_COMPONENT,
                        8,
                        4};
static rh_option option = {HEAD(rh_option, RH_RECORD_OPTION), &point, .kind = RH_OPTION_MIGRATE};
static rh_term term = {&point, NULL, RH_TERM_WRITE, 0};
static struct {
    rh_callback callback;
    uint64_t later;
} grown = {{HEAD(grown, RH_RECORD_CALLBACK),
            "move",
            run,
            NULL,
            NULL,
            &term,
            1,
            sizeof term,
            RH_CALLBACK_SYSTEM,
            RH_PHASE_TICK,
            NULL},
           0};
static const rh_record *records[] = {&grown.callback.record,
                                     NULL,
                                     &point.record,
                                     &identity.record,
                                     &option.record,
                                     &grown.callback.record};
static rh_manifest root =
    {RH_ABI_MAGIC, sizeof root, RH_ABI_LEVEL, 0, records, records + LENGTH(records)};

static const char *refusal(void)
{
    Diag diag;
    cr_assert_null(manifest_read_own(&root, &diag));
    cr_assert_eq(diag.code, RH_ERROR_BAD_PLUGIN);
    return formatted("%s", diag.message);
}

#define assert_refused_with(place, value, cause) \
    do {                                         \
        __typeof__(place) before = (place);      \
        (place) = (value);                       \
        assert_contains(refusal(), cause);       \
        (place) = before;                        \
    } while (0)

Test(manifest_records, may_be_longer_repeated_or_null_and_open_as_the_programs_own)
{
    Diag diag;
    Build *build = build_create_own(&root, NULL, &diag);
    cr_assert(build, "%s", diag.message);
    cr_assert(!build->copy_path && build->folder[0] == '/');
    cr_assert_eq(build->plugin->callback_count, 1);
    cr_assert_eq(build->plugin->keys[0].layout->type->fields[1].offset, 4);
    Image *image = image_open(build, NULL, &(Log){0}, &diag);
    cr_assert_eq(image->base + build->plugin->callbacks[0].address, (uintptr_t)run);
    cr_assert_eq(slot, 1);
    cr_assert(image_close(image, &(Log){0}));
    build_release(build);
}

Test(manifest_records, what_a_shorter_record_lacks_is_zero)
{
    option = (rh_option){option.record, &point, RH_OPTION_VERSION, 5, NULL, NULL};
    option.record.struct_size = offsetof(rh_option, value);
    Diag diag;
    Manifest *manifest = manifest_read_own(&root, &diag);
    cr_assert(manifest, "%s", diag.message);
    cr_assert_eq(manifest_plugin(manifest)->keys[0].layout->version, 0);
    manifest_free(manifest);
}

Test(manifest_records, whatever_is_unknown_is_refused_with_both_levels)
{
    assert_refused_with(root.abi_level, 3, "it needs level 3, and this host has level 2");
    assert_refused_with(root.flags, 4, "flags 4; " BOTH_LEVELS);
    assert_refused_with(option.record.kind, 90, "record 90; " BOTH_LEVELS);
    assert_refused_with(option.kind, 60, "option 60; " BOTH_LEVELS);
    assert_refused_with(number.kind, 60, "type 60; " BOTH_LEVELS);
    assert_refused_with(point.role, 4, "role 4; " BOTH_LEVELS);
    assert_refused_with(term.kind, 50, "term 50; " BOTH_LEVELS);
    assert_refused_with(grown.callback.kind, 70, "callback 70; " BOTH_LEVELS);
    assert_refused_with(grown.later, 1, BOTH_LEVELS);
    assert_refused_with(fields[1].later, 1, BOTH_LEVELS);
}

Test(manifest_records, each_broken_rule_has_its_cause)
{
    assert_refused_with(root.magic, 0, "not a manifest");
    assert_refused_with(records[3], NULL, "must name one plugin");
    assert_refused_with(records[2], NULL, "hand:point is not among the manifest's records");
    assert_refused_with(identity.name, "Hand", "Hand");
    assert_refused_with(identity.version, "1.0", "1.0");
    assert_refused_with(identity.version, NULL, "a version is missing");
    assert_refused_with(point.id, NULL, "id slot");
    assert_refused_with(point.role, 0, "both a key and a role");
    assert_refused_with(point.role, RH_ROLE_EVENT, "is no component");
    assert_refused_with(point.member_stride, 0, "stride is 0");
    assert_refused_with(fields[1].field.offset, 8, "Point.y: it lies outside");
    assert_refused_with(fields[1].field.offset, 0, "overlaps");
    assert_refused_with(fields[1].field.type, &point, "nest more than");
    assert_refused_with(term.type, &number, "int has no key");
    assert_refused_with(term.kind, RH_TERM_ANY, "group");
    assert_refused_with(grown.callback.run, NULL, "its function");
    assert_refused_with(grown.callback.name, "a\nb", "not printable");
    assert_refused_with(grown.callback.kind, RH_CALLBACK_TIMER, "takes no terms");
}

Test(manifest_records, limits_are_refused_by_name)
{
    assert_refused_with(grown.callback.term_count, MAX_TERMS + 1, "the limit is 4096");
    assert_refused_with(root.records_end,
                        (const rh_record **)((uintptr_t)records + 8 * (MAX_RECORDS + 1)),
                        "more than 1048576 records");
    assert_refused_with(identity.name, formatted("%5000d", 1), "within 4096 bytes");

    // Commands that share one large struct cost far more than their records.
    enum {
        COUNT = 300
    };
    static rh_callback commands[COUNT];
    static const rh_record *many[COUNT + 1] = {&identity.record};
    rh_type large = point;
    large.key = NULL;
    large.role = 0;
    large.size = MAX_TYPE_SIZE;
    for (int i = 0; i < COUNT; i++) {
        commands[i] = (rh_callback){HEAD(rh_callback, RH_RECORD_CALLBACK),
                                    formatted("c%d", i),
                                    run,
                                    &large,
                                    .kind = RH_CALLBACK_COMMAND};
        many[i + 1] = &commands[i].record;
    }
    root.records = many;
    root.records_end = many + LENGTH(many);
    assert_contains(refusal(), "more than 256 MiB");
}

static const char *bounds_of(const char *declarator, const char *type, uint32_t count)
{
    Field field = {.type = scalar_named(type), .count = count};
    Diag diag;
    if (!bounds_read(declarator, &field, &diag))
        return formatted("%s", diag.message);
    const char *text = "";
    for (uint32_t i = 0; i < field.dimension_count; i++)
        text = formatted("%s[%u]", text, field.dimensions[i]);
    return text;
}

Test(manifest_records, array_bounds_are_worked_out)
{
    cr_assert_str_eq(bounds_of("a", "f32", 1), "");
    cr_assert_str_eq(bounds_of("a", "f32", 3), "[3]");
    cr_assert_str_eq(bounds_of("a[1]", "f32", 1), "[1]");
    cr_assert_str_eq(bounds_of("a [0x10u] [(1 << 2) - 6 / 3]", "f32", 32), "[16][2]");
    cr_assert_str_eq(bounds_of("a[sizeof(b[2])][1 + 2 * 3]", "f32", 14), "[2][7]");
    cr_assert_str_eq(bounds_of("a[1 / 0]", "f32", 5), "[5]");
    cr_assert_str_eq(bounds_of("a[W][H]", "f32", 12), "[12]");
    cr_assert_str_eq(bounds_of("a[W][H][4]", "char", 24), "[6][4]");
    assert_contains(bounds_of("a[5]", "f32", 4), "do not give its 4 elements");
    assert_contains(bounds_of("a[1][1][1][1][1][1][1][1][1]", "f32", 1), "more than 8 dimensions");
}
