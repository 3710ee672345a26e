// Makes the set of prefabs from the plugins' files, at each load and whenever a file changes.
//
// Whether a file is good depends on the other files and on the layouts. So a DataFile of prefabs
// keeps its newest text as a candidate beside its last good one, and each time all are tried again.
#ifndef PLUGINS_PREFAB_FILES_H
#define PLUGINS_PREFAB_FILES_H

#include "persist/prefabs.h"
#include "plugins/plugin.h"

// Uses as many of the candidates as it can. If it leaves one out, `diag` says why, for `edited`
// before any other; that may be NULL. Otherwise the code is RH_OK. False if the last good texts do
// not serve either. *prefabs is NULL if no plugin has any.
bool prefab_files_choose(Plugin *const *plugins,
                         uint32_t count,
                         const DataFile *edited,
                         Prefabs **prefabs,
                         Diag *diag);

// Once the set is in use: the candidates that were chosen become the good texts.
void prefab_files_accept(Plugin *const *plugins, uint32_t count);

#endif
