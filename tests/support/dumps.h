#ifndef SUPPORT_DUMPS_H
#define SUPPORT_DUMPS_H

#include "persist/dump.h"
#include "json/parse.h"

// The dump, parsed. NULL if it could not be made, or is not JSON.
static inline json_t *dump_worlds(Ecs *ecs)
{
    Text text = {0};
    dump_to_text(ecs, &text);
    Diag diag;
    json_t *dump = text.failed ? NULL : json_text_parse("dump", text.bytes, text.length, &diag);
    text_free(&text);
    return dump;
}

#endif
