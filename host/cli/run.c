// `rehull run`: hosts and watches plugins, in this process or under a supervisor.
#include "cli/run.h"

#include "cli/cli.h"
#include "os/socket.h"
#include "supervisor/log_relay.h"
#include "supervisor/stop.h"
#include "supervisor/supervisor.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#define LEAST_RATE 0.001
#define LEAST_AUTOSAVE 0.001

static const char description[] =
    "Hosts plugins, and reloads each when its files change. A PATH is a shared\n"
    "object, a C or C++ source, or a folder of these. The log goes to standard error.";

static const char epilogue[] =
    "If the process that runs the plugins dies, a new one goes on from a checkpoint.\n"
    "It stops, with a final save, on SIGINT, SIGTERM, SIGHUP or 'rehull ctl quit'.\n"
    "\n"
    "Exit status: 0 after a clean stop; 1 if the final save failed or, with\n"
    "--no-watch or --ticks, a plugin did not load; 2 for bad usage or input.\n"
    "\n"
    "Examples:\n"
    "  rehull run spells\n"
    "  rehull run --rate 0 --ticks 1000 --save world.save plugins";

static bool check_options(const Run *run, Diag *diag)
{
    if (run->rate > 0 && run->rate < LEAST_RATE)
        return diag_fail(diag, RH_ERROR_USAGE, "--rate takes 0, or at least %g", LEAST_RATE);
    if (run->autosave > 0 && run->autosave < LEAST_AUTOSAVE)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "--autosave takes 0, or at least %g",
                         LEAST_AUTOSAVE);
    if (run->autosave > 0 && !run->save)
        return diag_fail(diag, RH_ERROR_USAGE, "--autosave needs --save FILE");
    return true;
}

static bool parse(Run *run, int count, char **words)
{
    *run = (Run){.rate = DEFAULT_RATE, .ticks = UINT64_MAX};
    uint64_t web_port = 0;
    // clang-format off
    const Option options[] = {
        {.name = "rate", .value = "HZ", .read = option_real, .into = &run->rate, .most = 1e6,
         .help = "ticks a second; 0 is flat out, with dt 1/60 (60)"},
        {.name = "ticks", .value = "N", .read = option_integer, .into = &run->ticks, .most = 1e15,
         .given = &run->has_ticks, .help = "stop after this many ticks"},
        {.name = "paused", .read = option_flag, .into = &run->paused,
         .help = "start paused: only 'tick' and 'resume' move the clock"},
        {.name = "no-watch", .read = option_flag, .into = &run->no_watch,
         .help = "reload only on the console's 'load'"},
        {.name = "no-supervisor", .read = option_flag, .into = &run->no_supervisor,
         .help = "run as one process, which is not restarted if it dies"},
        {.name = "socket", .value = "PATH", .read = option_text, .into = &run->servers.socket,
         .help = "listen here (where 'rehull ctl' looks from this folder)"},
        {.name = "save", .value = "FILE", .read = option_text, .into = &run->save,
         .help = "open this save if it exists, and write it at the end"},
        {.name = "autosave", .value = "SECONDS", .read = option_real, .into = &run->autosave,
         .most = 1e9, .help = "also write it this often; 0 is never (0)"},
        {.name = "scene", .value = "FILE", .read = option_text, .into = &run->scene,
         .help = "spawn this scene, unless a save was opened"},
        HOST_OPTION_ROWS(&run->settings),
        {.name = "web", .value = "PORT", .implied = "0", .read = option_integer,
         .into = &web_port, .most = UINT16_MAX, .given = &run->servers.has_web,
         .help = "serve the web inspector on loopback (any free port)"},
    };
    // clang-format on
    run->command = (CommandLine){
        .usage = "PATH...",
        .description = description,
        .epilogue = epilogue,
        .options = options,
        .option_count = LENGTH(options),
        .least = 1,
        .most = ANY_NUMBER,
    };
    if (!command_parse(&run->command, count, words))
        return false;
    run->servers.web_port = (uint16_t)web_port;
    Diag diag;
    if (check_options(run, &diag))
        return true;
    run->command.status = command_misused(&run->command, "%s", diag.message);
    return false;
}

static SupervisorOptions describe_supervisor(const Run *run, char *const *arguments, const Log *log)
{
    rh_host_options settings = host_options_resolve(&run->settings);
    return (SupervisorOptions){
        .arguments = arguments,
        .orders = {.ticks_left = run->ticks, .paused = run->paused},
        .store = {run->save, settings.checkpoint_memory << 20, log},
        .servers = run->servers,
        .log = log,
        .log_descriptor = NO_DESCRIPTOR,
        .budget = settings.budget_ms * MILLISECOND,
        .death_ends_run = run->has_ticks || !settings.checkpoint_memory,
        .must_start = run->no_watch,
    };
}

static int run_supervisor(const Run *run, char *const *arguments)
{
    Log log = {.write = run->command.json ? output_log_json : output_log};
    SupervisorOptions options = describe_supervisor(run, arguments, &log);
    char program[PATH_MAX];
    options.program = paths_own_program(program);
    Diag diag;
    LogRelay *relay = NULL;
    if (log_relay_is_needed() && !(relay = log_relay_start(run->command.json, &diag)))
        return command_fail(&run->command, STATUS_USAGE, &diag);
    if (relay && isatty(STDERR_FILENO)) {
        options.log_descriptor = log_relay_input(relay);
        output_send_errors_to(options.log_descriptor);
    }
    RunOutcome outcome = {0};
    bool has_run = stop_catch_signals(relay ? log_relay_output(relay) : STDERR_FILENO, &diag) &&
                   supervisor_run(&options, &outcome, &diag);
    output_send_errors_to(STDERR_FILENO);
    log_relay_finish(relay, run->has_ticks);
    if (!has_run)
        return command_fail(&run->command, STATUS_USAGE, &diag);
    if (!outcome.signal)
        return outcome.status;
    // The host has left the core that is worth having, and this one would replace it.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    stop_die(outcome.signal);
}

// The usual soft limit, of 1,024, is there only for programs that use select.
static void make_room_for_kept_fds(void)
{
    struct rlimit limit;
    rlim_t wanted = MAX_KEPT_FDS + SPARE_FDS;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// `arguments` are the words as they came, since parsing reorders them.
static int run_with_arguments(int count, char **words, char *const *arguments)
{
    Run run;
    if (!parse(&run, count, words))
        return run.command.status;
    Diag diag;
    if (run.servers.socket && !socket_is_free(run.servers.socket, &diag))
        return command_fail(&run.command, STATUS_USAGE, &diag);
    make_room_for_kept_fds();
    if (!run.no_supervisor && supervisor_is_possible())
        return run_supervisor(&run, arguments);
    if (!stop_catch_signals(STDERR_FILENO, &diag))
        return command_fail(&run.command, STATUS_USAGE, &diag);
    return run_host(&run, NULL);
}

int verb_run(int count, char **words)
{
    char **arguments = (char **)calloc((size_t)count + 1, sizeof *arguments);
    if (!arguments) {
        log_error(&output_errors, "out of memory");
        return STATUS_FAILED;
    }
    memcpy((void *)arguments, (void *)words, (size_t)count * sizeof *arguments);
    arguments[0] = program_invocation_name;
    int status = run_with_arguments(count, words, arguments);
    free((void *)arguments);
    return status;
}

int verb_supervised_run(int count, char **words)
{
    Supervised supervised;
    Diag diag;
    int socket = count > 1 ? (int)strtol(words[1], NULL, 10) : NO_DESCRIPTOR;
    if (!supervised_open(&supervised, socket, &diag) || !stop_catch_signals(NO_DESCRIPTOR, &diag)) {
        log_error(&output_errors, "%s", diag.message);
        return STATUS_USAGE;
    }
    if (supervised.log >= 0)
        output_send_errors_to(supervised.log);
    Run run;
    words[1] = "run";
    if (!parse(&run, count - 1, words + 1))
        return run.command.status;
    return run_host(&run, &supervised);
}
