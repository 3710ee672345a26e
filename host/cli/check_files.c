// Reads the data files of NEW with the function that a load uses.
#include "cli/check.h"
#include "plugins/data_files.h"
#include "types/heap.h"

// A running host may fall back on the text that it last read, but its next start would fail. So a
// bad file is a refusal either way.
static bool check_file(Plan *plan, const Build *build, const DataDecl *data)
{
    Heap heap = {0};
    DataFile file;
    Diag diag;
    bool is_good = data_file_open(&file, data, &heap, build->folder, NULL, NULL, &diag);
    data_file_free(&file);
    heap_free(&heap);
    if (is_good)
        return true;
    plan->refused = true;
    text_format(&plan->refusal,
                "%s  plugin '%s' cannot read its data: %s",
                plan->refusal.length ? "\n" : "",
                build->plugin->name,
                diag.message);
    return diag.code != RH_ERROR_NO_MEMORY && !plan->refusal.failed;
}

bool check_data_files(Check *check)
{
    bool done = true;
    for (uint32_t i = 0; i < check->new.builds.count; i++) {
        const Build *build = check->new.builds.items[i]; // A baseline has none, and no files.
        for (uint32_t k = 0; done && build && k < build->plugin->data_count; k++) {
            const DataDecl *data = &build->plugin->data[k]; // One without a layout holds prefabs.
            done = !data->layout || check_file(&check->plan, build, data);
        }
    }
    return done;
}
