// The plugins of a checkpoint: each build's file, where it came from, and the texts of its data
// files. That is enough to load them again in another process, or on another machine.
#ifndef REWIND_SAVED_PLUGINS_H
#define REWIND_SAVED_PLUGINS_H

#include "checkpoints/checkpoint_info.h"
#include "persist/snapshot.h"
#include "plugins/state_swap.h"

// Adds the loaded plugins and the incoming builds to the snapshot's current section, and lists
// them.
bool saved_plugins_write(Snapshot *snapshot,
                         const PluginSet *plugin_set,
                         Build *const *incoming,
                         uint32_t incoming_count,
                         CheckpointBuilds *builds);

typedef struct SavedBuild {
    uint64_t id;
    const char *plugin;
    const char *origin;
    const char *folder;
    bool suspended;
    uint64_t probation_end;
    Bytes file; // Empty for the embedding program's own declarations.
} SavedBuild;

// A zeroed one is empty. It points into the bytes that it was read from.
typedef struct SavedPlugins {
    ARRAY(SavedBuild) builds;
    DataTexts data;
} SavedPlugins;

// Free it either way.
bool saved_plugins_read(SavedPlugins *saved, Bytes section, Diag *diag);
void saved_plugins_free(SavedPlugins *saved);

// Adds the build to the list, retained. One that the plugin set still has is not made again.
// *copies is made if it is NULL and needed.
bool saved_build_make(const SavedBuild *saved,
                      const PluginSet *plugin_set,
                      Copies **copies,
                      BuildList *builds,
                      Diag *diag);
// The same for all but the embedding program's.
bool saved_plugins_make_builds(const SavedPlugins *saved,
                               const PluginSet *plugin_set,
                               Copies **copies,
                               BuildList *builds,
                               Diag *diag);
void build_list_free(BuildList *builds);

// For a replay: suspends the plugins that were, and so on. A rewind lets them start afresh.
void saved_plugins_restore_standing(const SavedPlugins *saved, PluginSet *plugin_set);

// The records of data texts, which the input log has too.
void data_texts_write(Text *to, const Plugin *plugin);
bool data_texts_read(ByteReader *in, const char *plugin, DataTexts *texts);

#endif
