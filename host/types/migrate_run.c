// Runs each step over a block of rows that stays in the cache, so that a step is chosen once a
// block and its loop copies a size that the compiler knows.
#include "types/migrate_steps.h"
#include "types/value.h"

#include <sys/param.h>

enum {
    BLOCK_ROWS = 64,
    BLOCK_BYTES = 16384,
    LONG_LIST = 1024, // Bytes. One that several values share is migrated once.
};

// The same run of bytes in each row of a block.
typedef struct Rows {
    const char *from;
    char *to;
    size_t from_stride;
    size_t to_stride;
    size_t count;
} Rows;

// Copies `size` bytes, which is from one to two pieces, as a piece from each end.
ALWAYS_INLINE void copy_pieces(Rows rows, size_t size, size_t piece)
{
    size_t rest = size - piece;
    if (!rest) {
        for (; rows.count--; rows.from += rows.from_stride, rows.to += rows.to_stride)
            memcpy(rows.to, rows.from, piece);
        return;
    }
    for (; rows.count--; rows.from += rows.from_stride, rows.to += rows.to_stride) {
        memcpy(rows.to, rows.from, piece);
        memcpy(rows.to + rest, rows.from + rest, piece);
    }
}

static void copy_rows(Rows rows, size_t size)
{
    if (size > 64)
        copy_pieces(rows, size, size);
    else if (size >= 32)
        copy_pieces(rows, size, 32);
    else if (size >= 16)
        copy_pieces(rows, size, 16);
    else if (size >= 8)
        copy_pieces(rows, size, 8);
    else if (size >= 4)
        copy_pieces(rows, size, 4);
    else if (size >= 2)
        copy_pieces(rows, size, 2);
    else
        copy_pieces(rows, size, 1);
}

// Each run is `size` bytes in the old value.
#define DEFINE_CAST(From, To)                                                            \
    static void cast_##From##_to_##To(Rows rows, size_t size)                            \
    {                                                                                    \
        for (; rows.count--; rows.from += rows.from_stride, rows.to += rows.to_stride) { \
            for (size_t i = 0; i < size / sizeof(From); i++) {                           \
                From number;                                                             \
                memcpy(&number, rows.from + i * sizeof number, sizeof number);           \
                memcpy(rows.to + i * sizeof(To), &(To){(To)number}, sizeof(To));         \
            }                                                                            \
        }                                                                                \
    }

// The common changes of type for which C's own cast does what number_convert does.
// clang-format off
#define EACH_CAST(X) \
    X(float, double) X(int32_t, float) X(int32_t, double) \
    X(int8_t, int16_t) X(int8_t, int32_t) X(int16_t, int32_t) X(int32_t, int64_t) \
    X(uint8_t, uint16_t) X(uint8_t, uint32_t) X(uint16_t, uint32_t) X(uint32_t, uint64_t)
// clang-format on
EACH_CAST(DEFINE_CAST)

#define KIND_OF(T) ((T)0.5 > 0 ? RH_KIND_FLOAT : (T)-1 > 0 ? RH_KIND_UINT : RH_KIND_INT)
#define IS(type, T) ((type)->kind == KIND_OF(T) && (type)->size == sizeof(T))
#define TRY_CAST(From, To)                                    \
    if (IS(step->from_type, From) && IS(step->to_type, To)) { \
        cast_##From##_to_##To(rows, step->from_size);         \
        return true;                                          \
    }

static bool cast_rows(const MigrationStep *step, Rows rows)
{
    EACH_CAST(TRY_CAST)
    return false;
}

// A value without a name, such as a sum of flags, keeps its number if that fits.
static void
convert_constant(const MigrationStep *step, const char *from, char *to, const char *fallback)
{
    Integer value = integer_load(step->from_type, from);
    const ConstantRule *rule = constant_rule_find(step->rules, step->rule_count, (int64_t)value);
    if (rule ? rule->removed : !integer_fits(step->to_type, value))
        memcpy(to, fallback, step->to_type->size);
    else
        integer_store(step->to_type, to, rule ? rule->to : value);
}

static void convert_run(const MigrationStep *step, const char *from, char *to, const char *defaults)
{
    if (step->kind == STEP_STRING) {
        string_carry(from, step->from_size, to, step->to_size);
        return;
    }
    for (uint32_t at = 0; at < step->to_size; at += step->to_type->size) {
        if (step->kind == STEP_NUMBER)
            number_convert(step->from_type, from, step->to_type, to + at);
        else
            convert_constant(step, from, to + at, defaults + at);
        from += step->from_type->size;
    }
}

static bool run_program(const Program *program,
                        Heap *heap,
                        const char *from,
                        char *to,
                        size_t count,
                        const char *defaults);

static bool make_list(ItemMigration *migration, Heap *heap, Items items, BufferHandle *list)
{
    const Program *program = &migration->program;
    uint64_t size = (uint64_t)items.count * program->to_size;
    char *to = heap_allocate(heap, program->to_size, size, size, list);
    return to && run_program(program, heap, items.first, to, items.count, migration->defaults);
}

// `old` is the handle of the items, or zero if they are in an array.
static bool
convert_to_list(ItemMigration *migration, Heap *heap, BufferHandle old, Items items, char *to)
{
    bool is_long = old && (uint64_t)items.count * migration->program.from_size >= LONG_LIST;
    const MapEntry *known = is_long ? map_find(&migration->shared, old) : NULL;
    BufferHandle list = known ? known->number : 0;
    if (items.count && !known && !make_list(migration, heap, items, &list))
        return false;
    MapEntry *entry = is_long ? map_put(&migration->shared, old) : NULL;
    if (entry)
        entry->number = list;
    handle_store(to, list);
    return true;
}

static bool convert_items(const MigrationStep *step,
                          Heap *heap,
                          const char *from,
                          char *to,
                          const char *defaults)
{
    const Program *program = &step->items->program;
    BufferHandle old = step->items->from_list ? handle_load(from) : 0;
    Items items = step->items->from_list
                      ? heap_items(heap, old, program->from_size)
                      : (Items){(char *)from, step->from_size / program->from_size};
    if (step->items->to_list)
        return convert_to_list(step->items, heap, old, items, to);
    // Each element of an array may have other defaults.
    memcpy(to, defaults, step->to_size);
    for (size_t i = 0; i < MIN(items.count, step->to_size / program->to_size); i++) {
        size_t at = i * program->to_size;
        if (!run_program(program,
                         heap,
                         items.first + i * program->from_size,
                         to + at,
                         1,
                         defaults + at))
            return false;
    }
    return true;
}

static bool convert_text(const MigrationStep *step, Heap *heap, const char *from, char *to)
{
    if (step->kind == STEP_FROM_TEXT) {
        string_carry(heap_chars(heap, handle_load(from)), MAX_BUFFER, to, step->to_size);
        return true;
    }
    BufferHandle text = 0;
    bool added = heap_add_string(heap, from, step->from_size, &text);
    handle_store(to, text);
    return added;
}

static bool
convert_row(const MigrationStep *step, Heap *heap, const char *from, char *to, const char *defaults)
{
    if (step->kind == STEP_ITEMS)
        return convert_items(step, heap, from, to, defaults);
    if (step->kind == STEP_TO_TEXT || step->kind == STEP_FROM_TEXT)
        return convert_text(step, heap, from, to);
    convert_run(step, from, to, defaults);
    return true;
}

static bool run_step(const MigrationStep *step, Heap *heap, Rows rows, const char *defaults)
{
    rows.from += step->from;
    rows.to += step->to;
    defaults += step->to;
    if (step->kind == STEP_DEFAULT) {
        rows.from = defaults;
        rows.from_stride = 0;
    }
    if (step->kind == STEP_COPY || step->kind == STEP_DEFAULT) {
        copy_rows(rows, step->to_size);
        return true;
    }
    if (step->kind == STEP_NUMBER && cast_rows(step, rows))
        return true;
    for (; rows.count--; rows.from += rows.from_stride, rows.to += rows.to_stride) {
        if (!convert_row(step, heap, rows.from, rows.to, defaults))
            return false;
    }
    return true;
}

static bool run_program(const Program *program,
                        Heap *heap,
                        const char *from,
                        char *to,
                        size_t count,
                        const char *defaults)
{
    size_t block = MIN(BLOCK_BYTES / (program->from_size + program->to_size) + 1, BLOCK_ROWS);
    for (size_t done = 0; done < count; done += block) {
        Rows rows = {
            .from = from + done * program->from_size,
            .to = to + done * program->to_size,
            .from_stride = program->from_size,
            .to_stride = program->to_size,
            .count = MIN(count - done, block),
        };
        for (uint32_t i = 0; i < program->steps.count; i++) {
            if (!run_step(&program->steps.items[i], heap, rows, defaults))
                return false;
        }
    }
    return true;
}

bool migration_run(Migration *migration, Heap *heap, const void *from, void *to, size_t count)
{
    const Program *program = &migration->program;
    const char *source = program->from_size ? from : ""; // A tag's values may be at NULL.
    return !program->to_size ||
           run_program(program, heap, source, to, count, migration->to->defaults);
}
