#include "console/at_command.h"

#include "console/commands.h"
#include "ecs/world.h"
#include "rewind/timeline.h"

// No plugin is loaded on a checkpoint, so every key there is an orphan's, in its layout of then.
static const char *const readers[] =
    {"get", "count", "query", "page", "sample", "sources", "links", "worlds", "components", "hash"};

// It has copies of the call's words, which it runs once the checkpoint is open.
typedef struct Looking {
    Pending pending;
    CheckpointInfo info;
    bool is_reader; // It counts in Past.readers.
    CommandCall call;
    const char *world;
    Arena arena;
} Looking;

static bool check_only_reads(CommandCall *call)
{
    uint32_t at = 1;
    while (at + 2 < call->count && strcmp(call->words[at].text, "in") == 0)
        at += 2;
    for (size_t i = 0; i < LENGTH(readers); i++) {
        if (strcmp(call->words[at].text, readers[i]) == 0)
            return true;
    }
    diag_set(call->diag,
             RH_ERROR_USAGE,
             "'%s' cannot be run on a checkpoint; `at` takes `in WORLD` and one of:",
             call->words[at].text);
    for (size_t i = 0; i < LENGTH(readers); i++)
        diag_append(call->diag, " %s", readers[i]);
    return false;
}

static void read_past(Looking *looking, Past *past, Request *request)
{
    if (!past->state) {
        request->diag = past->failure;
        past->id = past->readers == 1 ? 0 : past->id; // The next tries anew.
        return;
    }
    CommandCall *call = &looking->call;
    call->request = request;
    call->ecs = &past->state->ecs;
    call->world = world_find(call->ecs, looking->world);
    if (call->world)
        commands_run(call, 1);
    else
        diag_set(&request->diag, RH_ERROR_NOT_FOUND, "there was no world '%s'", looking->world);
}

static void join_readers(Looking *looking, Past *past)
{
    if (looking->is_reader || past->id != looking->info.id)
        return;
    looking->is_reader = true;
    past->readers++;
}

static bool poll_looking(Pending *pending, Request *request)
{
    Looking *looking = (Looking *)pending;
    Console *console = request->console;
    Past *past = &console->timeline->past;
    if (past->id != looking->info.id) {
        if (!past_is_free(past))
            return false;
        if (!past_open(past, &console->timeline->store, &looking->info, &request->diag))
            return true;
        console->after_work(console->user);
    }
    join_readers(looking, past);
    if (!past_is_ready(past))
        return false;
    read_past(looking, past, request);
    return true;
}

static void free_looking(Pending *pending, Console *console)
{
    Looking *looking = (Looking *)pending;
    console->timeline->past.readers -= looking->is_reader;
    arena_free(&looking->arena);
    free(looking);
}

static bool copy_call(Looking *looking, const CommandCall *call)
{
    Arena *arena = &looking->arena;
    Word *words = arena_new(arena, Word, call->count);
    for (uint32_t i = 0; words && i < call->count; i++) {
        words[i] = call->words[i];
        if (!(words[i].text = arena_string(arena, words[i].text)))
            return false;
    }
    looking->call = (CommandCall){
        .console = call->console,
        .line = arena_substring(arena, call->line, call->words[call->count - 1].end),
        .words = words,
        .count = call->count,
        .depth = call->depth,
        .arena = arena,
    };
    looking->world = arena_string(arena, call->world->name);
    return words && looking->call.line && looking->world;
}

// The one that is open can still be read after the store has thinned it out.
static bool find_checkpoint(CommandCall *call, CheckpointInfo *info)
{
    Timeline *timeline = call->console->timeline;
    const char *word = call->words[0].text;
    *info = (CheckpointInfo){.id = timeline->past.id};
    bool is_open =
        info->id && !word[strspn(word, "0123456789")] && strtoull(word, NULL, 10) == info->id;
    return is_open || timeline_find(timeline, word, info, call->diag);
}

bool at_command_run(CommandCall *call)
{
    CheckpointInfo info;
    if (!check_only_reads(call) || !find_checkpoint(call, &info))
        return false;
    Looking *looking = malloc(sizeof *looking);
    if (!looking)
        return diag_no_memory(call->diag);
    *looking = (Looking){.pending = {.poll = poll_looking, .free = free_looking}, .info = info};
    if (copy_call(looking, call)) {
        join_readers(looking, &call->console->timeline->past);
        return call_defer(call, &looking->pending);
    }
    free_looking(&looking->pending, call->console);
    return diag_no_memory(call->diag);
}
