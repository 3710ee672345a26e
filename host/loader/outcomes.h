// Starts the jobs that units wait for, and takes their results.
#ifndef LOADER_OUTCOMES_H
#define LOADER_OUTCOMES_H

#include "loader/pipeline.h"

// Also frees those that were cancelled.
void outcomes_start_jobs(Pipeline *pipeline);

// Takes the results of trials. A build that has been made
// needs a round first, to show that its files have not changed since; this makes one due. Gives the
// clock_now at which to call it again although no job has ended, or NEVER.
int64_t outcomes_check_jobs(Pipeline *pipeline);

// Takes those builds, or the reasons why there are none. Call it in that round, after the survey.
void outcomes_take_builds(Pipeline *pipeline);

#endif
