// The results, and the forms in which they are shown.
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "base/array.h"
#include "base/text.h"
#include "row.h"

typedef struct Result {
    const RowGroup *section;
    const Row *row;
    Figures figures;
    bool failed;
} Result;

typedef ARRAY(Result) Results;

// What the row's target bounds. NAN if a figure is missing.
double result_score(const Result *result);
// Whether it has both a score and a target.
bool result_is_judged(const Result *result);
bool result_is_met(const Result *result);

// A number to three significant digits or more, with no exponent. Empty for NAN.
typedef struct Digits {
    char text[32];
} Digits;
Digits digits(double number);

// The processor, memory, kernel and compiler, as a sentence.
void describe_machine(Text *text);

// For a terminal. `previous` is NULL for the first.
void print_result(const Result *result, const Result *previous);
void print_json(const Results *results);
void write_markdown(const Results *results, Text *text);

#endif
