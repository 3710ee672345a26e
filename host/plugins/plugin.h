// One build of a plugin while it is loaded, with what is needed to go back to the one before.
#ifndef PLUGINS_PLUGIN_H
#define PLUGINS_PLUGIN_H

#include "image/image.h"
#include "plugins/data_files.h"
#include "plugins/losses.h"
#include "schedule/schedule.h"

typedef struct Plugin {
    Image *image;    // image->build->plugin->name is the plugin's name.
    Module *module;  // module->suspended is its state.
    Build *previous; // What rollback would restore, or NULL.
    uint64_t group;  // The same for all that were loaded together.
    // What plugin_can_roll_back last found, and at which PluginSet.changes.
    bool rollback_is_refused;
    uint64_t rollback_checked_at;
    uint64_t checkpoint; // That was taken before its load, or zero.
    Loss *losses;
    DataFile *data;          // One for each that the build declares.
    DataFile *previous_data; // Those of `previous`, whose files may have changed beyond its grasp.
    bool started;            // Its load hook has run, and its unload hook has not.
    bool host_ends;
} Plugin;

static inline const char *plugin_name(const Plugin *plugin)
{
    return plugin->image->build->plugin->name;
}

// Maps the build and reads its data files. `earlier` is the build that it will replace, or NULL.
// Its texts, or else those of `saved`, stand in for data files that are bad. `saved` may be NULL.
Plugin *plugin_open(Schedule *schedule,
                    Build *build,
                    const Plugin *earlier,
                    const DataTexts *saved,
                    Diag *diag);

// For one that is not wired. NULL does nothing.
void plugin_close(Schedule *schedule, Plugin *plugin);

// Runs the load hook and the world hooks, within a transaction. False if one refuses or faults.
bool plugin_start(Schedule *schedule, Plugin *plugin, rh_load_reason reason, Diag *diag);

// Runs the unload hook if the plugin has started, even if it is suspended, and settles. A fault
// there is reported, and has no other effect. False if there was no hook to run.
// The reason becomes RH_UNLOAD_REMOVED if no other build of the plugin has been opened.
bool plugin_stop(Schedule *schedule, Plugin *plugin, rh_unload_reason reason);

// Starts a plugin again whose unload hook ran for a change that then failed.
void plugin_resume(Schedule *schedule, Plugin *plugin);

// Keeps what a rollback to `old` needs. `old` must be closed next.
void plugin_succeed(Plugin *plugin, Plugin *old);
void plugin_forget_losses(Plugin *plugin);

#endif
