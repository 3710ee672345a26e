// What the verbs of the `rehull` program share. A verb is a file of this folder and a row in
// main.c:
//
//     int verb_inspect(int count, char **words)
//     {
//         CommandLine command = {
//             .usage = "FILE",
//             .description = "Shows a plugin or a save.",
//             .least = 1,
//             .most = 1,
//         };
//         if (!command_parse(&command, count, words))
//             return command.status;
//         Diag diag;
//         if (!inspect(command.arguments[0], &diag))
//             return command_fail(&command, STATUS_USAGE, &diag);
//         return STATUS_OK;
//     }
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "cli/options.h"
#include "cli/output.h"
#include "cli/paths.h"

// Each gets the command line from the verb's own name on, and gives the exit status. main flushes
// standard output afterwards, and reports a failure to write it.
int verb_run(int count, char **words);
int verb_build(int count, char **words);
int verb_inspect(int count, char **words);
int verb_check(int count, char **words);
int verb_ctl(int count, char **words);
int verb_test(int count, char **words);
int verb_new(int count, char **words);
// The host process of `run`, which only its supervisor starts.
int verb_supervised_run(int count, char **words);
int verb_replay(int count, char **words);
// `replay-task`, which the help leaves out: a host runs it to replay its past in another process.
int verb_replay_task(int count, char **words);
// `trial-load`, which the help leaves out: a host runs it to try a build in another process.
int verb_trial_load(int count, char **words);

#endif
