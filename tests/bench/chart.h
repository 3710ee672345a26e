// Draws each row's ratio beside its target, as SVG. A row that lacks either is left out.
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "report.h"

void draw_chart(const Results *results, Text *svg);

#endif
