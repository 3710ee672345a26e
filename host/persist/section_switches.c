// The section OFFS, of a checkpoint or a recording: the systems that are switched off. So they stay
// off in a new process, and a replay runs the systems that the live run did.
#include "persist/restore_steps.h"
#include "persist/snapshot.h"

bool write_switches(Snapshot *snapshot)
{
    const Strings *off = &snapshot->state->switched_off;
    for (uint32_t i = 0; i < off->list.count; i++)
        put_string(snapshot->text, off->list.items[i]);
    return true;
}

static bool read_label(Restore *restore)
{
    const char *label = take_string(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    strings_add(&restore->state->switched_off, label);
    return !restore->state->switched_off.failed || diag_no_memory(restore->diag);
}

bool read_switches(Restore *restore)
{
    return !restore->left || (restore_load(restore) && restore_records(restore, read_label));
}
