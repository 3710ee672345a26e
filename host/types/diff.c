// Two walks over both types. The first asks whether the bytes mean the same. The second lists the
// changes: as renames in place if they do, and otherwise as a migration would see them.
#include "types/diff.h"

#include "base/array.h"
#include "base/limits.h"
#include "base/sort.h"
#include "types/layout_print.h"
#include "types/match.h"
#include "types/number.h"

static bool constants_keep(const Type *from, const Type *to)
{
    for (uint32_t i = 0; i < from->constant_count; i++) {
        const Constant *now = match_constant(&from->constants[i], to, true);
        if (!now || now->value != from->constants[i].value)
            return false;
    }
    return true;
}

// A field keeps its place if it is matched with the one that was there, or if neither is matched
// with any, which is taken for a rename.
static bool type_keeps(const Type *from, const Type *to, bool *failed)
{
    if (from->hash == to->hash && !to->has_old_names)
        return true;
    if (from->kind != to->kind || from->size != to->size || from->align != to->align ||
        from->is_signed != to->is_signed || from->field_count != to->field_count)
        return false;
    if (from->kind == RH_KIND_LIST)
        return type_keeps(from->item, to->item, failed);
    if (from->kind != RH_KIND_STRUCT)
        return constants_keep(from, to);
    FieldMatch match;
    if (!match_fields(from, to, false, &match)) {
        *failed = true;
        return false;
    }
    bool keeps = true;
    for (uint32_t i = 0; keeps && i < to->field_count; i++) {
        const Field *a = &from->fields[i];
        const Field *b = &to->fields[i];
        bool is_unmatched = match.sources[i] == NO_FIELD && match.targets[i] == NO_FIELD;
        keeps = (match.sources[i] == i || is_unmatched) && a->offset == b->offset &&
                bounds_equal(a, b) && type_keeps(a->type, b->type, failed);
    }
    field_match_free(&match);
    return keeps;
}

bool diff_keeps(const Layout *from, const Layout *to, bool *keeps)
{
    bool failed = false;
    *keeps = from->hash == to->hash ||
             (from->version == to->version && from->type->relation == to->type->relation &&
              type_keeps(from->type, to->type, &failed));
    return !failed;
}

typedef struct Differ {
    Diff *diff;
    bool backwards;
    Arena *arena;
    ARRAY(const char *) lines;
    uint32_t left_out;
    // The fields that lead to the types at hand, and "[]" for the items of a list on either side.
    const char *path[2 * MAX_TYPE_DEPTH];
    uint32_t depth;
    Text line; // Its `failed` is also set when any other allocation fails.
} Differ;

static void diff_field(Differ *differ, const Field *from, const Field *to);

// Begins a line about a member of the types at hand, or with NULL about themselves.
static Text *begin_line(Differ *differ, char sign, const char *member)
{
    Text *line = &differ->line;
    line->length = 0;
    text_format(line, "%c ", sign);
    for (uint32_t i = 0; i < differ->depth; i++)
        text_format(line, "%s%s", i && *differ->path[i] != '[' ? "." : "", differ->path[i]);
    if (member)
        text_format(line, "%s%s", differ->depth ? "." : "", member);
    if (member || differ->depth)
        text_add(line, "  ");
    return line;
}

static void keep_line(Differ *differ)
{
    const char *line = arena_string(differ->arena, text_string(&differ->line));
    differ->line.failed |= !line || !array_push(&differ->lines, line);
}

// `loss` says what may be lost, or is NULL.
static void end_line(Differ *differ, const char *loss)
{
    if (loss && !differ->diff->keeps) {
        text_format(&differ->line, " (loses %s)", loss);
        differ->diff->loses = true;
    }
    if (differ->lines.count < MAX_DIFF_LINES)
        keep_line(differ);
    else
        differ->left_out++;
}

static void list_constant(Differ *differ, char sign, const Type *type, const Constant *constant)
{
    char digits[INTEGER_TEXT_SIZE];
    integer_format(constant_value(type, constant), digits);
    text_format(begin_line(differ, sign, constant->name), "constant %s", digits);
}

typedef struct Renumbering {
    int64_t from;
    int64_t to;
    const char *name;
} Renumbering;

static int compare_new_numbers(const void *left, const void *right)
{
    const Renumbering *a = left;
    const Renumbering *b = right;
    return a->to != b->to ? COMPARE(a->to, b->to) : strcmp(a->name, b->name);
}

// Reports constants that had different numbers and now share one.
static void diff_merges(Differ *differ, Renumbering *kept, uint32_t count)
{
    qsort(kept, count, sizeof *kept, compare_new_numbers);
    for (uint32_t i = 1; i < count; i++) {
        if (kept[i].to != kept[i - 1].to || kept[i].from == kept[i - 1].from)
            continue;
        text_format(begin_line(differ, '~', kept[i].name), "now equals %s", kept[i - 1].name);
        end_line(differ, "the difference");
    }
}

static void diff_constants(Differ *differ, const Type *from, const Type *to)
{
    Renumbering *kept = malloc((from->constant_count + 1) * sizeof *kept);
    if (!kept) {
        differ->line.failed = true;
        return;
    }
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < from->constant_count; i++) {
        const Constant *before = &from->constants[i];
        const Constant *now = match_constant(before, to, !differ->backwards);
        if (now && strcmp(now->name, before->name) != 0) {
            text_format(begin_line(differ, '~', now->name), "renamed from %s", before->name);
            end_line(differ, NULL);
        }
        if (now)
            kept[kept_count++] = (Renumbering){before->value, now->value, now->name};
        if (now && constant_value(from, before) == constant_value(to, now))
            continue;
        list_constant(differ, now ? '~' : '-', from, before);
        char digits[INTEGER_TEXT_SIZE];
        if (now)
            text_format(&differ->line, " -> %s", integer_format(constant_value(to, now), digits));
        end_line(differ, now ? NULL : "that value");
    }
    for (uint32_t i = 0; i < to->constant_count; i++) {
        if (match_constant(&to->constants[i], from, differ->backwards))
            continue;
        list_constant(differ, '+', to, &to->constants[i]);
        end_line(differ, NULL);
    }
    diff_merges(differ, kept, kept_count);
    free(kept);
}

static void list_field(Differ *differ, char sign, const Field *field, const char *loss)
{
    field_print_type(field, begin_line(differ, sign, field->name));
    text_format(&differ->line, " at offset %u", field->offset);
    end_line(differ, loss);
}

static void diff_member(Differ *differ, const Field *from, const Field *to, bool is_assumed)
{
    differ->path[differ->depth++] = to->name;
    if (strcmp(from->name, to->name) != 0) {
        const char *how = is_assumed ? "assumed rename of" : "renamed from";
        text_format(begin_line(differ, '~', NULL), "%s %s", how, from->name);
        end_line(differ, NULL);
    }
    if (from->offset != to->offset) {
        text_format(begin_line(differ, '~', NULL),
                    "moved from offset %u to %u",
                    from->offset,
                    to->offset);
        end_line(differ, NULL);
    }
    diff_field(differ, from, to);
    differ->depth--;
}

static void diff_fields(Differ *differ, const Type *from, const Type *to)
{
    FieldMatch match;
    if (!match_fields(from, to, differ->backwards, &match)) {
        differ->line.failed = true;
        return;
    }
    bool keeps = differ->diff->keeps;
    for (uint32_t i = 0; !keeps && i < from->field_count; i++) {
        if (match.targets[i] == NO_FIELD)
            list_field(differ, '-', &from->fields[i], "its values");
    }
    for (uint32_t i = 0; i < to->field_count; i++) {
        uint32_t source = keeps ? i : match.sources[i];
        if (source == NO_FIELD)
            list_field(differ, '+', &to->fields[i], NULL);
        else
            diff_member(differ, &from->fields[source], &to->fields[i], source != match.sources[i]);
    }
    field_match_free(&match);
}

static bool shrinks(const Field *from, const Field *to)
{
    for (uint32_t i = 0; i < MAX_DIMENSIONS; i++) {
        if (element_bound(to, i) < element_bound(from, i))
            return true;
    }
    return false;
}

// What the change of type and bounds may lose, leaving aside fields, constants and what happens to
// each item of a list. NULL if nothing.
static const char *loss_of(const Field *from, const Field *to, Carry carry)
{
    if (carry == CARRY_NOTHING)
        return "its values";
    if (carry == CARRY_ITEMS) {
        Sequence before = match_sequence(from, to);
        Sequence after = match_sequence(to, from);
        if (shrinks(&before.outer, &after.outer))
            return "elements";
        return after.is_list ? NULL : "the end of a long list";
    }
    if (shrinks(from, to))
        return "elements";
    if (carry == CARRY_TEXT)
        return field_string_size(to) ? "the end of a long text" : NULL;
    if (field_string_size(to) < field_string_size(from))
        return "the end of a long string";
    bool is_number = carry == CARRY_NUMBER || carry == CARRY_CONSTANT;
    return is_number && !number_always_fits(from->type, to->type) ? "range or precision" : NULL;
}

static void print_stored_type(const Field *field, Text *text)
{
    if (field->type->kind == RH_KIND_TAG || field->type->kind == RH_KIND_STRUCT)
        text_format(text, "%s ", type_storage_name(field->type));
    field_print_type(field, text);
    if (field->type->item)
        text_format(text, " (list of %s)", type_label(field->type->item));
    if (field->type->kind == RH_KIND_ENUM)
        text_format(text, " as %s", type_storage_name(field->type));
}

static void diff_field(Differ *differ, const Field *from, const Field *to)
{
    Carry carry = match_elements(from, to);
    if (carry == CARRY_NOTHING || from->type->kind != to->type->kind || !bounds_equal(from, to) ||
        strcmp(type_storage_name(from->type), type_storage_name(to->type)) != 0) {
        Text *line = begin_line(differ, '~', NULL);
        print_stored_type(from, line);
        text_add(line, " -> ");
        print_stored_type(to, line);
        end_line(differ, loss_of(from, to, carry));
    }
    if (carry == CARRY_FIELDS)
        diff_fields(differ, from->type, to->type);
    if (carry == CARRY_CONSTANT)
        diff_constants(differ, from->type, to->type);
    if (carry == CARRY_ITEMS) {
        Sequence before = match_sequence(from, to);
        Sequence after = match_sequence(to, from);
        differ->path[differ->depth++] = "[]";
        diff_field(differ, &before.item, &after.item);
        differ->depth--;
    }
}

static void diff_relations(Differ *differ, rh_relation_rule from, rh_relation_rule to)
{
    if (from == to)
        return;
    text_format(begin_line(differ, '~', NULL),
                "relation: %s -> %s",
                from ? relation_rule_name(from) : "none",
                to ? relation_rule_name(to) : "none");
    bool is_stricter = !from || to == RH_DESTROY_WITH_TARGET;
    end_line(differ, is_stricter ? "any link that the new rule refuses" : NULL);
}

static void diff_whole(Differ *differ, const Layout *from, const Layout *to)
{
    Field before = field_of_type(from->type);
    Field after = field_of_type(to->type);
    diff_field(differ, &before, &after);
    if (!differ->lines.count && from->type->hash != to->type->hash) {
        text_format(begin_line(differ, '~', NULL),
                    "padding or alignment: size %u -> %u, align %u -> %u",
                    from->type->size,
                    to->type->size,
                    from->type->align,
                    to->type->align);
        end_line(differ, NULL);
    }
    diff_relations(differ, from->type->relation, to->type->relation);
    if (differ->left_out) {
        text_format(begin_line(differ, '~', NULL),
                    "and %u more change%s",
                    differ->left_out,
                    plural(differ->left_out));
        keep_line(differ);
    }
    if (from->version != to->version) {
        text_format(begin_line(differ, '~', NULL),
                    "layout version %u -> %u",
                    from->version,
                    to->version);
        keep_line(differ);
    }
}

bool diff_layouts(const Layout *from, const Layout *to, bool backwards, Arena *arena, Diff *diff)
{
    *diff = (Diff){.keeps = true};
    if (from->hash == to->hash)
        return true;
    // A rollback keeps the values exactly when the load that it undoes kept them.
    if (!(backwards ? diff_keeps(to, from, &diff->keeps) : diff_keeps(from, to, &diff->keeps)))
        return false;
    Differ differ = {.diff = diff, .backwards = backwards, .arena = arena};
    diff_whole(&differ, from, to);
    diff->lines = arena_copy(arena, differ.lines.items, differ.lines.count * sizeof(char *));
    diff->line_count = diff->lines ? differ.lines.count : 0;
    bool whole = diff->lines && !differ.line.failed;
    array_free(&differ.lines);
    text_free(&differ.line);
    return whole;
}
