// Puts the results in files, and says where.
#ifndef BENCH_PUBLISH_H
#define BENCH_PUBLISH_H

#include "report.h"

void publish_chart(const Results *results, const char *path);
// Replaces the generated part of docs/performance.md, and its chart.
void publish_docs(const Results *results);

#endif
