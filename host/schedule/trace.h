// Tells a listener each time that control passes from one callback to another, so that it can say
// who changed what. Only a replay uses it. It costs other hosts nothing, since it works by putting
// a function of its own in place of each callback's.
#ifndef SCHEDULE_TRACE_H
#define SCHEDULE_TRACE_H

#include "base/limits.h"
#include "schedule/module.h"

enum {
    LABEL_SIZE = MAX_PLUGIN_NAME + MAX_NAME + 2
};

typedef struct Tracer {
    // Whatever has changed since its last call, `actor` changed. It may be NULL.
    void (*look)(struct Tracer *tracer);
    char actor[LABEL_SIZE];
} Tracer;

// Looks, and then makes somebody else the actor. A NULL tracer does nothing.
void tracer_switch(Tracer *tracer, const char *actor);

// For a module's callback as it is made, if the schedule has a tracer.
void trace_callback(Callback *callback);

#endif
