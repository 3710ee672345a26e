// Events and service calls, which run within the callback that makes them.
#ifndef SCHEDULE_DISPATCH_H
#define SCHEDULE_DISPATCH_H

#include "schedule/schedule.h"

// Each gives RH_OK or why not. RH_ERROR_LIMIT means that callbacks nest too deeply; every dispatch
// then fails until the outermost has returned, so that a recursion that branches ends too.

// Runs the handlers whose terms the target matches, until one cancels.
rh_error dispatch_event(Schedule *schedule,
                        const Channel *channel,
                        World *world,
                        rh_entity target,
                        void *payload);

rh_error dispatch_call(Schedule *schedule, const Channel *channel, World *world, void *arguments);

#endif
