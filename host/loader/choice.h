// Chooses the set of builds that a group loads: its members and the waiting builds that the plan
// asks for as partners or, failing that, as many of them as the plan accepts. A unit's `choice`
// marks the set, and is CHOICE_NO between steps.
#ifndef LOADER_CHOICE_H
#define LOADER_CHOICE_H

#include "loader/pipeline.h"

// Marks such a set as planned, in the leader's group. If there is none, it reports the refusal,
// once, and has the members wait.
void choice_plan_group(Pipeline *pipeline, Unit *leader);

// Puts the candidates of the chosen units in pipeline->builds.
void choice_gather(Pipeline *pipeline);
void choice_change(Pipeline *pipeline, Choice from, Choice to);
// `refusal` is NULL if it has not been reported.
void choice_make_wait(Pipeline *pipeline, const Diag *refusal);

#endif
