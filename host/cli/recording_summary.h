// What a recording holds, for `rehull inspect`. None of its code runs.
#ifndef CLI_RECORDING_SUMMARY_H
#define CLI_RECORDING_SUMMARY_H

#include "base/diag.h"
#include "base/text.h"

#include <jansson.h>

// {"kind": "recording", "recording_format", "bytes", "from", "to", "dt", "entities", "hash",
//  "builds": [{"plugin", "build", "origin", "bytes", "loaded_later"}], "inputs": {KIND: count}}.
// It checks the whole file.
json_t *recording_summarise(const char *path, Diag *diag);

// The same for people.
void recording_describe(const json_t *summary, Text *text);

#endif
