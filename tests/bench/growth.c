#include "growth.h"

#include "measure.h"

#include <sys/stat.h>
#include <unistd.h>

static void measure_in_folder(void *data)
{
    Run *run = data;
    char folder[16];
    snprintf(folder, sizeof folder, "%u", run->size);
    require(mkdir(folder, 0700) == 0 && chdir(folder) == 0, folder);
    run->row->measure(run);
}

static Figures measure_at(const Run *outer, uint32_t size)
{
    Row row = *(const Row *)outer->row->detail;
    row.name = outer->row->name;
    Run run = {.row = &row, .size = size, .rounds = outer->rounds, .figures = NO_FIGURES};
    if (!in_child(measure_in_folder, &run, sizeof run))
        fail("a fresh process failed");
    return run.figures;
}

void measure_row_growth(Run *run)
{
    Figures small = measure_at(run, run->size / 10);
    Figures large = measure_at(run, run->size);
    run->figures.ours = large.ours / small.ours;
    run->figures.baseline = large.baseline / small.baseline;
    add_note(run,
             "%.*f to %.*f %s",
             small.ours < 100,
             small.ours,
             large.ours < 100,
             large.ours,
             ((const Row *)run->row->detail)->unit);
}
