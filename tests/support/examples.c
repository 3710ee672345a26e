#include "support/examples.h"

#include "plan/keys.h"
#include "types/value_json.h"
#include "json/parse.h"
#include "json/write.h"

enum {
    MOST_MEMBERS = 12
};

Heap example_heap;
static Arena memory;
static ARRAY(void *) kept;

void *lasting(size_t size)
{
    void *bytes = arena_array(&memory, 1, size);
    if (!bytes)
        abort();
    return bytes;
}

static void *keep(void *pointer)
{
    cr_assert(array_push(&kept, pointer));
    return pointer;
}

static bool skip(const char **at, char character)
{
    *at += strspn(*at, " ");
    if (**at != character)
        return false;
    ++*at;
    return true;
}

static char *take(const char **at, const char *ends)
{
    *at += strspn(*at, " ");
    size_t length = strcspn(*at, ends);
    *at += length;
    return memcpy(lasting(length + 1), *at - length, length);
}

static const char *take_word(const char **at)
{
    return take(at, " <:[]{}()=");
}

static uint32_t round_up(uint32_t size, uint32_t align)
{
    return (size + align - 1) / align * align;
}

static Type *make_struct(Field *fields, uint32_t count)
{
    Type *type = lasting(sizeof *type);
    *type = (Type){.kind = count ? RH_KIND_STRUCT : RH_KIND_TAG,
                   .name = "Thing",
                   .align = 1,
                   .fields = fields,
                   .field_count = count};
    for (Field *field = fields; field < fields + count; field++) {
        field->count = 1;
        for (uint32_t i = 0; i < field->dimension_count; i++)
            field->count *= field->dimensions[i];
        field->offset = round_up(type->size, field->type->align);
        type->size = field->offset + field_size(field);
        if (type->align < field->type->align)
            type->align = field->type->align;
    }
    type->size = round_up(type->size, type->align);
    return type;
}

static Type *make_enum(const Type *base, const Constant *constants, uint32_t count)
{
    Type *type = lasting(sizeof *type);
    *type = (Type){.kind = RH_KIND_ENUM,
                   .name = "Choice",
                   .size = base->size,
                   .align = base->size,
                   .is_signed = base->kind == RH_KIND_INT,
                   .constants = constants,
                   .constant_count = count};
    return type;
}

static void give_old_name(Field *field, const char *name)
{
    const char **names = lasting(sizeof *names);
    *names = name;
    field->old_names = names;
    field->old_name_count = 1;
}

static const Type *take_scalar(const char **at)
{
    const Type *type = scalar_named(take_word(at));
    if (!type)
        abort();
    return type;
}

static Type *take_enum(const char **at)
{
    const Type *base = take_scalar(at);
    Constant *constants = lasting(MOST_MEMBERS * sizeof *constants);
    uint32_t count = 0;
    for (; !skip(at, ')'); count++) {
        constants[count].name = take_word(at);
        cr_assert(skip(at, '='));
        constants[count].value = strtoll(take_word(at), NULL, 10);
    }
    return make_enum(base, constants, count);
}

static Type *take_struct(const char **at);

static const Type *take_type(const char **at)
{
    if (!skip(at, '*'))
        return skip(at, '{') ? take_struct(at) : skip(at, '(') ? take_enum(at) : take_scalar(at);
    Type *list = lasting(sizeof *list);
    *list =
        (Type){.kind = RH_KIND_LIST, .name = "List", .size = 8, .align = 8, .item = take_type(at)};
    return list;
}

static Type *take_struct(const char **at)
{
    Field *fields = lasting(MOST_MEMBERS * sizeof *fields);
    uint32_t count = 0;
    for (; !skip(at, '}') && **at; count++) {
        Field *field = &fields[count];
        field->name = take_word(at);
        if (skip(at, '<'))
            give_old_name(field, take_word(at));
        cr_assert(skip(at, ':'), "at: %s", *at);
        field->type = take_type(at);
        for (; skip(at, '['); skip(at, ']'))
            field->dimensions[field->dimension_count++] =
                (uint32_t)strtoul(take_word(at), NULL, 10);
    }
    return make_struct(fields, count);
}

Type *type_of(const char *fields)
{
    return take_struct(&fields);
}

Layout *layout_of_type(const Type *type, uint32_t version)
{
    Diag diag;
    Layout *layout = layout_create(type, version, &diag);
    if (!layout)
        cr_assert_fail("%s", diag.message);
    cr_assert(heap_add_literals(&example_heap, layout->type->literals));
    return keep(layout);
}

Layout *layout_with_defaults(const char *fields, const char *defaults)
{
    bool has_version = fields[0] == 'v' && fields[1] >= '0' && fields[1] <= '9';
    Type *type = type_of(has_version ? fields + 2 : fields);
    type->literals = &example_heap;
    if (defaults)
        type->defaults = value_of(layout_of_type(type, 0), defaults);
    return layout_of_type(type, has_version ? (uint32_t)(fields[1] - '0') : 0);
}

Layout *layout_of(const char *fields)
{
    return layout_with_defaults(fields, NULL);
}

static void replace(char *text, char from, char to)
{
    for (char *at = strchr(text, from); at; at = strchr(at, from))
        *at = to;
}

json_t *json_of(const char *text)
{
    char *real = take(&text, "");
    replace(real, '\'', '"');
    Diag diag;
    json_t *json = json_text_parse(NULL, real, strlen(real), &diag);
    cr_assert(json, "%s: %s", real, diag.message);
    return keep(json);
}

const char *text_of(const json_t *json)
{
    Text text = {0};
    json_text_write(json, 0, &text);
    replace(text.bytes, '"', '\'');
    return keep(text.bytes);
}

void *value_of(const Layout *layout, const char *json)
{
    void *value = memcpy(lasting(layout->type->size), layout->defaults, layout->type->size);
    Diag diag;
    cr_assert(value_from_json(layout->type,
                              json_of(json),
                              value,
                              &(ValueReader){.heap = &example_heap},
                              &diag),
              "%s: %s",
              json,
              diag.message);
    return value;
}

const char *value_text(const Layout *layout, const void *value)
{
    return text_of(keep(value_to_json(&example_heap, layout->type, value)));
}

static void take_system(const char *at, CallbackDecl *system)
{
    OrderDecl *orders = lasting(MOST_MEMBERS * sizeof *orders);
    *system = (CallbackDecl){.kind = RH_CALLBACK_SYSTEM,
                             .name = take_word(&at),
                             .file = "main.c",
                             .orders = orders};
    system->phase = (rh_phase)strtoul(take_word(&at), NULL, 10);
    for (bool before; (before = skip(&at, '<')) || skip(&at, '>');) {
        OrderDecl *order = &orders[system->order_count++];
        *order = (OrderDecl){.before = before, .plugin = take_word(&at)};
        if (skip(&at, ':'))
            order->system = take_word(&at);
    }
}

static void take_statement(const char *at, PluginDecl *plugin)
{
    const char *verb = take_word(&at);
    if (strcmp(verb, "system") == 0) {
        take_system(at, (CallbackDecl *)&plugin->callbacks[plugin->callback_count++]);
        return;
    }
    const char *name = take(&at, " ");
    const char *rest = take(&at, "");
    KeyDecl *key = (KeyDecl *)plugin_decl_find_key(plugin, name);
    if (key) {
        key->migrate |= strcmp(verb, "migrate") == 0;
        key->converts |= strcmp(verb, "convert") == 0;
    }
    if (strcmp(verb, "needs") == 0 || strcmp(verb, "wants") == 0)
        ((DependencyDecl *)plugin->dependencies)[plugin->dependency_count++] =
            (DependencyDecl){name, rest, verb[0] == 'w'};
    for (rh_role role = RH_ROLE_COMPONENT; role <= RH_ROLE_SERVICE; role++) {
        if (strcmp(verb, role_name(role)) == 0)
            ((KeyDecl *)plugin->keys)[plugin->key_count++] =
                (KeyDecl){.key = name,
                          .role = role,
                          .layout = layout_of(rest),
                          .owned = key_is_owned_by(name, plugin->name)};
    }
}

const PluginDecl *plugin_of(const char *statements)
{
    size_t room = strlen(statements) / 8;
    PluginDecl *plugin = lasting(sizeof *plugin);
    plugin->name = take_word(&statements);
    plugin->version = take(&statements, ";");
    plugin->abi_level = RH_ABI_LEVEL;
    plugin->dependencies = lasting(room * sizeof(DependencyDecl));
    plugin->keys = lasting(room * sizeof(KeyDecl));
    plugin->callbacks = lasting(room * sizeof(CallbackDecl));
    while (skip(&statements, ';'))
        take_statement(take(&statements, ";"), plugin);
    return plugin;
}

static const char *const field_names[] = {"a", "b", "c", "d", "e", "f"};
static const char *const constant_names[] = {"RED", "GREEN", "BLUE", "GREY"};
static const char *const scalar_names[] =
    {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64", "bool", "char", "entity"};

static Type *random_struct(uint64_t *seed, uint32_t depth);

static const Type *random_element(uint64_t *seed, uint32_t depth)
{
    uint32_t choice = random_below(seed, 20);
    if (choice < LENGTH(scalar_names))
        return scalar_named(scalar_names[choice]);
    if (choice < 16 && depth < 2)
        return random_struct(seed, depth + 1);
    if (choice < 17)
        return scalar_named("char");
    Constant *constants = lasting(LENGTH(constant_names) * sizeof *constants);
    uint32_t count = 1 + random_below(seed, LENGTH(constant_names));
    for (uint32_t i = 0; i < count; i++)
        constants[i] = (Constant){constant_names[i], .value = random_below(seed, 6)};
    return make_enum(scalar_named(scalar_names[random_below(seed, 8)]), constants, count);
}

static void random_bounds(uint64_t *seed, Field *field)
{
    field->dimension_count = random_below(seed, 2) * random_below(seed, 4);
    for (uint32_t i = 0; i < field->dimension_count; i++)
        field->dimensions[i] = 1 + random_below(seed, i + 1 < field->dimension_count ? 2 : 5);
}

static Field random_field(uint64_t *seed, const char *name, uint32_t depth)
{
    Field field = {.name = name, .type = random_element(seed, depth)};
    random_bounds(seed, &field);
    return field;
}

static Type *random_struct(uint64_t *seed, uint32_t depth)
{
    Field *fields = lasting(LENGTH(field_names) * sizeof *fields);
    uint32_t count = 1 + random_below(seed, depth ? 3 : LENGTH(field_names));
    for (uint32_t i = 0; i < count; i++)
        fields[i] = random_field(seed, field_names[i], depth);
    return make_struct(fields, count);
}

Type *random_type(uint64_t *seed)
{
    return random_struct(seed, 0);
}

static Field edit_field(uint64_t *seed, Field field)
{
    uint32_t choice = random_below(seed, 10);
    if (choice == 0 || (choice < 4 && field.type->kind == RH_KIND_ENUM)) {
        rh_kind kind = field.type->kind;
        do {
            field.type = random_element(seed, 1);
        } while (choice && field.type->kind != kind);
    } else if (choice == 1) {
        random_bounds(seed, &field);
    } else if (choice == 2 && field.dimension_count) {
        field.dimensions[random_below(seed, field.dimension_count)]++;
    } else if (field.type->kind == RH_KIND_STRUCT) {
        field.type = random_edit(seed, field.type);
    }
    if (!random_below(seed, 8)) {
        give_old_name(&field, field.name);
        field.name = formatted("new_%s", field.name);
    }
    return field;
}

Type *random_edit(uint64_t *seed, const Type *type)
{
    Field *fields = lasting((type->field_count + 1) * sizeof *fields);
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (random_below(seed, 12))
            fields[count++] = edit_field(seed, type->fields[i]);
    }
    if (!count || random_below(seed, 2))
        fields[count++] = random_field(seed, "added", 1);
    if (random_below(seed, 2)) {
        Field *other = &fields[random_below(seed, count)];
        Field first = fields[0];
        fields[0] = *other;
        *other = first;
    }
    return make_struct(fields, count);
}

static void tame_value(uint64_t *seed, const Type *type, char *value)
{
    if (type->kind == RH_KIND_BOOL)
        *value &= 1;
    if (type->kind == RH_KIND_ENUM)
        integer_store(type, value, type->constants[random_below(seed, type->constant_count)].value);
    for (const Field *field = type->fields; field && field < type->fields + type->field_count;
         field++) {
        uint32_t string_size = field_string_size(field);
        for (uint32_t i = 0; i < field->count; i++) {
            char *element = value + field->offset + i * field->type->size;
            tame_value(seed, field->type, element);
            if (string_size)
                *element = (char)((i + 1) % string_size ? *element & 0x7f : 0);
        }
    }
}

void *random_value(uint64_t *seed, const Type *type, bool tame)
{
    // These make the edges of every type likely: zeroes, extremes, infinities and NaNs.
    static const unsigned char edges[] = {0, 0, 0, 0x7f, 0x80, 0xff, 0xff, 0xf0, 'a'};
    unsigned char *value = lasting(type->size);
    bool is_edgy = random_below(seed, 2);
    for (uint32_t i = 0; i < type->size; i++)
        value[i] =
            is_edgy ? edges[random_below(seed, sizeof edges)] : (unsigned char)random_next(seed);
    if (tame)
        tame_value(seed, type, (char *)value);
    return value;
}
