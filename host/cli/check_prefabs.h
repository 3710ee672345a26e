// For `rehull check`: whether the prefabs would fit the layouts after a load.
#ifndef CLI_CHECK_PREFABS_H
#define CLI_CHECK_PREFABS_H

#include "cli/declared.h"

// Refuses the plan if they would not, as the load would be. Only a plugin that was given as a
// source or a shared object has its files at hand. False if out of memory.
bool check_prefabs(Plan *plan, const Declared *old, const Declared *new, Diag *diag);

#endif
