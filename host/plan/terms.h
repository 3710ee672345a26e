// A query as it is written: by key, before any world gives the keys a meaning.
#ifndef PLAN_TERMS_H
#define PLAN_TERMS_H

#include "base/arena.h"
#include "base/diag.h"
#include "base/text.h"

// Only the kinds that match: READ, WRITE, NONE, the two OPTIONALs, ALL, ANY, NOT and END. A string
// tag is a READ of its key.
typedef struct Term {
    rh_term_kind kind;
    const char *key; // NULL for a group's start and end.
} Term;

// Groups are balanced and not empty, within MAX_TERMS and MAX_TERM_DEPTH.
typedef struct Terms {
    const Term *items;
    uint32_t count;
} Terms;

// Reads `a:x a:y !a:z (b:p | b:q)`. Fails with the column and the cause. An empty text has no
// terms, and matches every entity.
bool terms_parse(Arena *arena, const char *text, Terms *terms, Diag *diag);

// Checks the invariant of Terms, and that no optional term is inside a group.
bool terms_check(Terms terms, Diag *diag);

// For people: the query's text, with what is written and what is optional marked.
void terms_describe(Terms terms, Text *text);

#endif
