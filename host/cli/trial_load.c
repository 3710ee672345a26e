// `rehull trial-load FILE`: the short-lived process in which a host tries a build.
#include "base/array.h"
#include "cli/cli.h"
#include "image/trial.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

// A crash here is an answer. It needs no core dump and no sanitizer's report, and a hang must not
// outlive the host.
static void prepare_to_die(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < LENGTH(faults); i++)
        signal(faults[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int verb_trial_load(int count, char **words)
{
    CommandLine command = {
        .usage = "FILE",
        .description = "Loads and unloads a plugin. A host runs this before it loads a build.",
        .least = 1,
        .most = 1,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    prepare_to_die();
    // A constructor may close or redirect standard output.
    int report = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    _exit(trial_serve(command.arguments[0], report) ? STATUS_OK : STATUS_FAILED);
}
