#include "schedule/dispatch.h"

Ending dispatch_keeping_payload(Schedule *schedule,
                                const Callback *callback,
                                rh_invocation *invocation,
                                uint32_t size)
{
    static const JournalKind keeps_bytes = {0};
    void *payload = invocation->value;
    void *before = journal_add(schedule->ecs, &keeps_bytes, size);
    if (before)
        memcpy(before, payload, size);
    Ending ending = invoke_through(schedule, callback, callback->run, invocation);
    // One that is unchanged may be in read-only memory.
    if (before && ending == ENDING_FAULT && memcmp(payload, before, size) != 0)
        memcpy(payload, before, size);
    return ending;
}
