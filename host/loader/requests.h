// Serves one request at a time: its units form one group, and are loaded whatever was tried before.
#ifndef LOADER_REQUESTS_H
#define LOADER_REQUESTS_H

#include "loader/pipeline.h"

// Call it at the start of a round, with pipeline->request just taken.
void request_begin(Pipeline *pipeline);

// Answers the request, if there is one and none of its units is still under way.
void request_answer_if_done(Pipeline *pipeline);

#endif
