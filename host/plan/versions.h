// Semantic versions, and the ranges of them that a dependency accepts. docs/sdk.md has the
// grammar.
#ifndef PLAN_VERSIONS_H
#define PLAN_VERSIONS_H

#include "base/diag.h"

enum {
    MAX_VERSION_TEXT = 255 // Bytes of a version or a range.
};

// Each fails with RH_ERROR_BAD_VALUE, the text and the rule that was broken.
bool version_check(const char *version, Diag *diag);
bool range_check(const char *range, Diag *diag);

// False too if either is malformed.
bool range_matches(const char *range, const char *version);

#endif
