// Rows that run another row's code at two sizes, to see whether its cost grows faster than that of
// its baseline.
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "row.h"

// The row's detail is a Row, of which `measure`, `detail` and `unit` count. The figures are by how
// many times each side's figure grows from a tenth of the size.
void measure_row_growth(Run *run);

// The last arguments are the `unit`, `measure` and `detail` of the row whose code it runs.
#define ROW_GROWTH(name, title, baseline, size, rounds, inner_unit, inner_measure, inner_detail) \
    {                                                                                            \
        name, title, "x", baseline, NO_GROWTH, size, rounds, measure_row_growth, &(const Row)    \
        {                                                                                        \
            .unit = (inner_unit), .measure = (inner_measure), .detail = (inner_detail)           \
        }                                                                                        \
    }

#endif
