// The command line of `rehull run`, and the process that hosts its plugins.
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/host_options.h"
#include "control/servers.h"
#include "supervisor/supervised.h"

#define DEFAULT_RATE 60.0

typedef struct Run {
    CommandLine command;
    HostOptions settings;
    ServerOptions servers;
    double rate;
    double autosave;
    uint64_t ticks; // UINT64_MAX unless `has_ticks`.
    const char *save;
    const char *scene;
    bool has_ticks;
    bool paused;
    bool no_watch;
    bool no_supervisor;
} Run;

// Hosts the plugins in this process until it is stopped, and gives the exit status. `supervised` is
// NULL if there is no supervisor.
int run_host(const Run *run, Supervised *supervised);

#endif
