// Commands that write the worlds to files, and read them back.
#include "checkpoints/saver.h"
#include "console/commands.h"
#include "console/render.h"
#include "persist/dump.h"
#include "persist/scene.h"
#include "persist/state_hash.h"
#include "rewind/timeline.h"
#include "json/write.h"

static json_t *describe_file(const char *path, uint64_t bytes)
{
    json_t *json = json_object();
    json_put(&json, "path", json_printable(path));
    json_put(&json, "bytes", json_integer((json_int_t)bytes));
    return json;
}

typedef struct Saving {
    Pending pending;
    FileKind kind;
    SaveTicket *ticket;
} Saving;

static bool poll_saving(Pending *pending, Request *request)
{
    const SaveTicket *ticket = ((Saving *)pending)->ticket;
    if (!ticket->done)
        return false;
    if (ticket->diag.code != RH_OK) {
        request->diag = ticket->diag;
        return true;
    }
    json_t *answer = describe_file(ticket->path, ticket->file.bytes);
    bool is_recording = ((Saving *)pending)->kind == FILE_RECORDING;
    if (is_recording)
        json_put(&answer, "from", json_integer((json_int_t)ticket->file.from));
    json_put(&answer, is_recording ? "to" : "tick", json_integer((json_int_t)ticket->file.to));
    request_answer(request, answer);
    return true;
}

static void free_saving(Pending *pending, Console *console)
{
    saver_release(console->saver, ((Saving *)pending)->ticket);
    free(pending);
}

static bool write_file(CommandCall *call, FileKind kind)
{
    const char *path = NULL;
    if (call->count && !(path = call_path(call, 0)))
        return false;
    Saving *saving = malloc(sizeof *saving);
    if (!saving)
        return diag_no_memory(call->diag);
    Saver *saver = call->console->saver;
    LogRange whole_log = {.to = UNKNOWN_TICK, .span = UINT64_MAX};
    *saving = (Saving){
        .pending = {.poll = poll_saving, .free = free_saving},
        .kind = kind,
        .ticket = kind == FILE_RECORDING
                      ? saver_request_recording(saver, whole_log, path, call->diag)
                      : saver_request(saver, kind, path, call->diag),
    };
    if (saving->ticket)
        return call_defer(call, &saving->pending);
    free(saving);
    return false;
}

static bool run_save(CommandCall *call)
{
    return write_file(call, FILE_SAVE);
}

static bool run_record(CommandCall *call)
{
    return timeline_check_log(call->console->timeline, call->diag) &&
           write_file(call, FILE_RECORDING);
}

static bool run_scene(CommandCall *call)
{
    const char *path = call_path(call, 0);
    SceneCounts counts;
    if (!path || !scene_apply_file(call->ecs,
                                   call->console->schedule->wiring.prefabs,
                                   call->world,
                                   path,
                                   &counts,
                                   call->diag))
        return false;
    json_t *answer = json_object();
    json_put(&answer, "spawned", json_integer(counts.spawned));
    json_put(&answer, "merged", json_integer(counts.merged));
    json_put(&answer, "destroyed", json_integer(counts.destroyed));
    return call_answer(call, answer);
}

static bool has_transient_entities(const Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->active.count; i++)
        if (ecs->active.items[i]->count && table_is_transient(ecs->active.items[i]))
            return true;
    return false;
}

// Transient entities are destroyed in a copy, as they are for a file, so that their links end too.
static bool run_dump(CommandCall *call)
{
    if (call->count)
        return write_file(call, FILE_DUMP);
    State *copy = NULL;
    if (has_transient_entities(call->ecs) &&
        !(copy = state_reopen(call->console->schedule->state, call->diag)))
        return false;
    dump_to_text(copy ? &copy->ecs : call->ecs, call_writer(call).text);
    state_destroy(copy);
    return call_answer_written(call);
}

static void render_dump(const json_t *result, Text *text)
{
    if (json_object_get(result, "path"))
        render_pattern("wrote {bytes} bytes to {path}\n", result, text);
    else
        render_document(result, text);
}

// clang-format off
const Builtin file_commands[] = {
    {"save", "[FILE]", 0, 1, run_save, .pattern = "saved tick {tick} to {path}, {bytes} bytes\n",
     .help = "save every world, and wait until it is on disk"},
    {"scene", "FILE", 1, 1, run_scene, .is_transaction = true, .input = LOG_A_GAP,
     .pattern = "{spawned} spawned, {merged} merged, {destroyed} destroyed\n",
     .help = "spawn the entities of a scene or a dump"},
    {"dump", "[FILE]", 0, 1, run_dump, .render = render_dump,
     .help = "write every world as a scene"},
    {"record", "FILE", 1, 1, run_record, .pattern = "recorded ticks {from} to {to} in {path}\n",
     .help = "write the recent past, with its builds and inputs, for `rehull replay`"},
    {0},
};
// clang-format on
