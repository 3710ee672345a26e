// Layouts, values and plugins for the tests of this folder. They last until the test ends.
#ifndef TESTS_LAYOUT_EXAMPLES_H
#define TESTS_LAYOUT_EXAMPLES_H

#include "base/array.h"
#include "plan/declaration.h"
#include "support/scratch.h"
#include "types/heap.h"

#include <jansson.h>

void *lasting(size_t size);

// Lays fields out as C does: "hp<health:i32 name:char[8] aim:{x:f32 y:f32} mood:(u8 CALM=0 MAD=1)".
// "path:*u8" is a list. After '<' is an old name.
// "" is a tag, and "v2 " at the start gives a layout version.
Type *type_of(const char *fields);
Layout *layout_of(const char *fields);
Layout *layout_with_defaults(const char *fields, const char *defaults);
Layout *layout_of_type(const Type *type, uint32_t version);

// Holds the texts and lists of the values below.
extern Heap example_heap;

// JSON in the tests has ' for ".
json_t *json_of(const char *text);
const char *text_of(const json_t *json);
void *value_of(const Layout *layout, const char *json);
const char *value_text(const Layout *layout, const void *value);

// Statements, between semicolons, after "NAME VERSION":
//     component KEY FIELDS    event KEY FIELDS    service KEY FIELDS
//     migrate KEY    convert KEY    needs NAME RANGE    wants NAME RANGE
//     system NAME PHASE <BEFORE >AFTER ...
// Keys and dependencies come in order.
const PluginDecl *plugin_of(const char *statements);

Type *random_type(uint64_t *seed);
// A copy with a few edits, of the kinds that people make.
Type *random_edit(uint64_t *seed, const Type *type);
// A tame value has named constants, ended strings, and bools of zero or one. Any other is any
// bytes.
void *random_value(uint64_t *seed, const Type *type, bool tame);

#endif
