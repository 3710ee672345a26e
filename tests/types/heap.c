// The heap of texts and lists: handles, collection, raw copies and packing.
#include "support/examples.h"
#include "support/inject.h"
#include "types/collector.h"
#include "types/packing.h"
#include "types/value.h"
#include "types/value_json.h"

static const char nested[] = "t:text rows:*{tag:u8 name:text cells:*i32} who:*entity";
static const char sample[] = "{'t': 'one', 'rows': [{'tag': 1, 'name': 'one', 'cells': [1, 2]}, "
                             "{'tag': 2, 'name': '', 'cells': []}], 'who': ['@1.1']}";

static void collect(Heap *heap, const Layout *layout, const void *values, size_t count)
{
    heap->policy = COLLECT_ALWAYS;
    Collector collector;
    cr_assert(collector_begin(&collector, heap));
    collector_keep(&collector, layout->type, values, count);
    collector_finish(&collector);
}

static const char *text_in(const Heap *heap, const Layout *layout, const void *value)
{
    json_t *json = value_to_json(heap, layout->type, value);
    const char *text = text_of(json);
    json_decref(json);
    return text;
}

Test(heap, a_freed_handle_never_reads_the_next_buffer)
{
    const Layout *layout = layout_of("t:text");
    static const uint32_t sizes[] = {1, 100, 9000};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        const char *bytes = memset(lasting(sizes[i]), 'x', sizes[i]);
        BufferHandle old[200];
        BufferHandle kept = 0;
        for (size_t round = 0; round < LENGTH(old); round++) {
            cr_assert(heap_add_text(&example_heap, bytes, sizes[i], &old[round]));
            for (size_t earlier = 0; earlier < round; earlier++)
                cr_assert_null(heap_text(&example_heap, old[earlier]).bytes);
            // With a neighbour the page stays, and without one it is freed too.
            if (round == LENGTH(old) / 2)
                cr_assert(heap_add_text(&example_heap, bytes, sizes[i], &kept));
            collect(&example_heap, layout, &kept, 1);
        }
        cr_assert_eq(heap_text(&example_heap, kept).size, sizes[i]);
    }
}

Test(heap, damaged_handles_read_as_empty_and_harm_nothing)
{
    const Layout *layout = layout_of(nested);
    const BufferHandle *good = value_of(layout, sample);
    const void *empty = value_of(layout, "{}");
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        BufferHandle both[6];
        for (int i = 0; i < 3; i++) {
            both[i] = round < 64    ? good[i] ^ UINT64_C(1) << round
                      : round == 64 ? good[(i + 1) % 3] // Of another type.
                      : round % 2   ? (uint64_t)round
                                    : random_next(&seed);
            both[3 + i] = good[i];
        }
        cr_assert(value_equal(&example_heap, layout, both, empty), "round %d", round);
        cr_assert_eq(value_hash(&example_heap, layout, both, 0),
                     value_hash(&example_heap, layout, empty, 0));
        collect(&example_heap, layout, both, 2);
    }
    cr_assert_str_eq(value_text(layout, good), sample);
}

Test(heap, a_list_in_a_field_of_another_type_does_not_hide_what_it_holds)
{
    const Layout *layout = layout_of("shallow:*text deep:***u8");
    BufferHandle *value = value_of(layout, "{'deep': [[[1], [2]]]}");
    value[0] = value[1];
    collect(&example_heap, layout, value, 1);
    cr_assert_str_eq(value_text(layout, value), "{'shallow': [''], 'deep': [[[1], [2]]]}");
}

Test(heap, values_are_equal_by_their_contents)
{
    const Layout *layout = layout_of("a:*text b:**f32");
    static const char *const distinct[] = {
        "{}",
        "{'a': ['']}",
        "{'a': ['', '']}",
        "{'a': ['x', '']}",
        "{'a': ['', 'x']}",
        "{'b': [[]]}",
        "{'b': [[0], []]}",
        "{'b': [[], [0]]}",
        "{'b': [['NaN']]}",
    };
    for (size_t i = 0; i < LENGTH(distinct); i++) {
        for (size_t j = 0; j < LENGTH(distinct); j++) {
            const void *a = value_of(layout, distinct[i]);
            const void *b = value_of(layout, distinct[j]);
            cr_assert_eq(value_equal(&example_heap, layout, a, b), i == j);
            cr_assert_eq(value_hash(&example_heap, layout, a, 0) ==
                             value_hash(&example_heap, layout, b, 0),
                         i == j);
        }
    }
}

static rh_entity next_entity(void *unused, rh_entity entity)
{
    (void)unused;
    return entity + 1;
}

Test(heap, remapping_entities_leaves_a_sharer_of_the_list_alone)
{
    const Layout *layout = layout_of("a:*{b:*entity}");
    BufferHandle *value = value_of(layout, "{'a': [{'b': ['@1.1', null]}]}");
    BufferHandle copy = *value;
    cr_assert(values_remap_entities(&example_heap,
                                    layout->type,
                                    &copy,
                                    1,
                                    (EntityMap){next_entity, NULL}));
    cr_assert_str_eq(value_text(layout, &copy), "{'a': [{'b': ['@2.1', null]}]}");
    cr_assert_str_eq(value_text(layout, value), "{'a': [{'b': ['@1.1', null]}]}");
}

Test(heap, handles_stay_valid_in_a_raw_copy_and_only_changed_parts_are_marked)
{
    const Layout *layout = layout_with_defaults(formatted("%s d:text", nested), "{'d': 'default'}");
    const void *value = value_of(layout, sample);
    BufferHandle large;
    cr_assert(heap_add_text(&example_heap, memset(lasting(50000), 'x', 50000), 50000, &large));
    Heap copy = {0};
    uint64_t writes[16];
    uint32_t count = heap_part_count(&example_heap);
    cr_assert(count <= LENGTH(writes));
    for (uint32_t i = 0; i < count; i++) {
        HeapPart part = heap_part(&example_heap, i);
        writes[i] = part.writes;
        cr_assert(heap_restore_part(&copy, i, part.bytes, part.size));
    }
    BufferHandle later;
    BufferHandle other;
    cr_assert(heap_add_text(&example_heap, "new", 3, &later) &&
              heap_add_text(&copy, "now", 3, &other));
    cr_assert_null(heap_text(&copy, later).bytes);
    cr_assert_str_eq(text_in(&copy, layout, value), value_text(layout, value));
    assert_contains(text_in(&copy, layout, value), "'d': 'default'");
    cr_assert_eq(heap_text(&copy, large).size, 50000);
    uint32_t changed = 0;
    for (uint32_t i = 0; i < count; i++)
        changed += heap_part(&example_heap, i).writes != writes[i];
    cr_assert_eq(changed, 1);
    heap_free(&copy);
}

// False if an allocation failed.
static bool pack(const Layout *layout, void *values, size_t count, Text *records)
{
    Packer packer = {.heap = &example_heap, .records = records};
    bool packed = packer_pack(&packer, layout->type, values, count);
    packer_free(&packer);
    return packed;
}

static bool unpack(const Layout *layout, void *values, const Text *records, Heap *heap, Diag *diag)
{
    Unpacker unpacker;
    bool done = unpacker_open(&unpacker, heap, records->bytes, records->length, diag) &&
                unpacker_unpack(&unpacker, layout->type, values, 1);
    unpacker_free(&unpacker);
    return done;
}

Test(packing, writes_equal_contents_once_and_survives_any_failed_allocation)
{
    const Layout *layout = layout_of(nested);
    for (uint64_t n = 1, failed = true; failed; n++) {
        BufferHandle values[6];
        memcpy(values, value_of(layout, sample), 24);
        memcpy(values + 3, value_of(layout, sample), 24);
        Text records = {0};
        Heap heap = {0};
        Diag diag;
        inject_failure(INJECT_MEMORY, n);
        bool packed = pack(layout, values, 2, &records);
        bool is_shared = memcmp(values, values + 3, 24) == 0;
        bool done = packed && unpack(layout, values, &records, &heap, &diag);
        failed = inject_stop();
        cr_assert(done || failed);
        if (done) {
            cr_assert(is_shared);
            cr_assert_eq(records.length, 4 * 8 + 3 + 8 + 2 * 24 + 8);
            cr_assert_str_eq(text_in(&heap, layout, values), sample);
        }
        text_free(&records);
        heap_free(&heap);
    }
}

Test(packing, damaged_records_are_refused_or_read_safely)
{
    const Layout *layout = layout_of(nested);
    void *packed = value_of(layout, sample);
    Text records = {0};
    cr_assert(pack(layout, packed, 1, &records));
    uint32_t refused = 0;
    for (size_t bit = 0; bit < records.length * 8; bit++) {
        BufferHandle value[3];
        Heap heap = {0};
        Diag diag;
        records.bytes[bit / 8] ^= (char)(1 << bit % 8);
        if (unpack(layout, memcpy(value, packed, sizeof value), &records, &heap, &diag))
            cr_assert(*text_in(&heap, layout, value));
        else
            refused += diag.code == RH_ERROR_BAD_SAVE;
        records.bytes[bit / 8] ^= (char)(1 << bit % 8);
        heap_free(&heap);
    }
    cr_assert(refused >= 4 * 64);
    text_free(&records);
}
