// `rehull run`: hosts and watches plugins.
#include "cli/cli.h"

#include "cli/host_options.h"
#include "cli/loop.h"
#include "cli/stop.h"
#include "control/local_executor.h"
#include "os/socket.h"

#define DEFAULT_RATE 60.0
#define LEAST_RATE 0.001
#define LEAST_AUTOSAVE 0.001

typedef struct Run {
    CommandLine command;
    HostOptions settings;
    double rate;
    double autosave;
    uint64_t ticks;
    uint64_t web_port; // Zero is any that is free.
    const char *socket;
    const char *save;
    const char *scene;
    bool has_ticks;
    bool has_web;
    bool paused;
    bool no_watch;
    Loop loop;
    LocalExecutor executor;
} Run;

static const char description[] =
    "Hosts plugins, and reloads each when its files change. A PATH is a shared\n"
    "object, a C or C++ source, or a folder of these. The log goes to standard error.";

static const char epilogue[] =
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
        {.name = "socket", .value = "PATH", .read = option_text, .into = &run->socket,
         .help = "listen here (where 'rehull ctl' looks from this folder)"},
        {.name = "save", .value = "FILE", .read = option_text, .into = &run->save,
         .help = "open this save if it exists, and write it at the end"},
        {.name = "autosave", .value = "SECONDS", .read = option_real, .into = &run->autosave,
         .most = 1e9, .help = "also write it this often; 0 is never (0)"},
        {.name = "scene", .value = "FILE", .read = option_text, .into = &run->scene,
         .help = "spawn this scene, unless a save was opened"},
        HOST_OPTION_ROWS(&run->settings),
        {.name = "web", .value = "PORT", .implied = "0", .read = option_integer,
         .into = &run->web_port, .most = UINT16_MAX, .given = &run->has_web,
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
    return command_parse(&run->command, count, words);
}

static bool make_host(Run *run, Diag *diag)
{
    rh_host_options options = {
        .dt = (float)(1 / (run->rate > 0 ? run->rate : DEFAULT_RATE)),
        .save_file = run->save,
        .autosave_seconds = (float)run->autosave,
    };
    run->loop.host = host_from_options(&run->settings, options, run->command.json, diag);
    if (!run->loop.host)
        return false;
    Console *console = host_console(run->loop.host);
    local_executor_init(&run->executor, console);
    console->rate = run->rate;
    console->paused = run->paused;
    run->loop.last_tick = run->has_ticks ? console->schedule->state->tick + run->ticks : UINT64_MAX;
    return true;
}

static Status load_plugins(Run *run, Diag *diag)
{
    rh_host *host = run->loop.host;
    const char *const *paths = (const char *const *)run->command.arguments;
    if (!host_start(host, paths, (uint32_t)run->command.argument_count, !run->no_watch, diag))
        return STATUS_USAGE;
    while (host_start_state(host) == START_PENDING && !stop_is_asked())
        loop_serve(&run->loop, NEVER);
    // Otherwise the next build may mend it.
    if (host_start_state(host) != START_PARTIAL || !(run->no_watch || run->has_ticks))
        return STATUS_OK;
    diag_set(diag, RH_ERROR_LOAD_FAILED, "stopping, because a plugin did not load");
    return STATUS_FAILED;
}

// The socket comes last: whoever finds it finds the world ready.
static Status start(Run *run, Diag *diag)
{
    Status status = load_plugins(run, diag);
    if (status != STATUS_OK || stop_is_asked())
        return status;
    if (run->scene && !host_apply_first_scene(run->loop.host, run->scene, diag))
        return STATUS_USAGE;
    ServerOptions options = {run->socket, run->has_web, (uint16_t)run->web_port};
    Loop *loop = &run->loop;
    if (!servers_open(&loop->servers,
                      &options,
                      &run->executor.executor,
                      host_log(loop->host),
                      diag))
        return STATUS_USAGE;
    return STATUS_OK;
}

// A `quit` can be refused, so that the only copy of the world does not end with the process.
static bool save_or_refuse_quit(Run *run)
{
    rh_host *host = run->loop.host;
    bool is_saved = !run->save || rh_host_save(host, NULL);
    Diag refusal;
    if (!is_saved)
        diag_set(&refusal,
                 rh_host_last_error(host),
                 "the host runs on, because the final save failed: %s\n"
                 "mend that and quit again, or 'save' to another file and send SIGTERM",
                 rh_host_last_error_text(host));
    local_executor_answer_quit(&run->executor, is_saved ? NULL : &refusal);
    return is_saved;
}

// Gives whether the world was saved.
static bool run_until_stopped(Run *run)
{
    do {
        loop_run(&run->loop);
        if (!run->executor.executor.is_stopping)
            return host_save_last(run->loop.host);
    } while (!save_or_refuse_quit(run));
    return true;
}

int verb_run(int count, char **words)
{
    Run run = {.rate = DEFAULT_RATE};
    if (!parse(&run, count, words))
        return run.command.status;
    Diag diag;
    if (!check_options(&run, &diag))
        return command_misused(&run.command, "%s", diag.message);
    if (!stop_catch_signals(&diag) || (run.socket && !socket_is_free(run.socket, &diag)) ||
        !make_host(&run, &diag))
        return command_fail(&run.command, STATUS_USAGE, &diag);

    Status status = start(&run, &diag);
    // A world that never got going is not saved: its save would keep the scene from the next start.
    bool is_saved = status != STATUS_OK || stop_is_asked() || run_until_stopped(&run);
    servers_stop(&run.loop.servers);
    host_discard(run.loop.host);
    servers_destroy(&run.loop.servers);
    if (!is_saved)
        return STATUS_FAILED;
    return status == STATUS_OK ? STATUS_OK : command_fail(&run.command, status, &diag);
}
