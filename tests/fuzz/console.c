// An input is a few console lines for a fresh host.
#include "console/render.h"
#include "ecs/world_hash.h"
#include "fuzz/fuzz.h"
#include "os/files.h"
#include "json/parse.h"

enum {
    MOST_LINES = 16
};

// Any word may be a command, as after `in` and `expect`, and any a path.
Reach reach_of(const char *line, size_t length)
{
    Arena arena = {0};
    Diag diag;
    Words words;
    bool loads = false;
    bool uses_files = false;
    bool leaves = false;
    bool is_split = words_split(&arena, line, length, &words, &diag);
    for (uint32_t i = 0; is_split && i < words.count; i++) {
        const char *word = words.items[i].text;
        loads |= !strcmp(word, "load");
        uses_files |= !strcmp(word, "save") || !strcmp(word, "scene") || !strcmp(word, "dump") ||
                      !strcmp(word, "record");
        leaves |= *word == '.' || strchr(word, '/');
    }
    arena_free(&arena);
    if (loads || (uses_files && leaves))
        return REACH_OUTSIDE;
    return uses_files ? REACH_FOLDER : REACH_WORLDS;
}

static void require_readable(Request *request, const char *line, size_t length)
{
    Text text = {0};
    request_write_json(request, &text);
    require_with(utf8_is_valid(text.bytes, text.length) && !strpbrk(text.bytes, "\n\033"),
                 text.bytes);
    Diag diag;
    json_t *answer = json_text_parse("answer", text.bytes, text.length, &diag);
    require_with(answer, diag.message);
    json_decref(answer);
    text_clear(&text);
    if (request->diag.code == RH_OK)
        render_result(line, length, request_result(request), &text);
    const char *shown = text_string(&text);
    require_with(utf8_is_valid(shown, text.length) && !strchr(shown, '\033'), shown);
    text_free(&text);
}

// `expect` fails after its command has had its effect, and a plugin's command decides for itself.
static bool is_all_or_nothing(const Diag *failure)
{
    return failure->code != RH_ERROR_EXPECTATION && failure->code != RH_ERROR_CANCELLED;
}

static bool run_line(rh_host *host, const char *line, size_t length, const char *folder)
{
    Console *console = host_console(host);
    uint64_t before = world_hash(console->ecs);
    Request request;
    request_start(&request, console, line, length, folder);
    if (!request_is_eager(&request))
        host_finish_request(host, &request);
    // A long `tick` is abandoned, as when its client hangs up.
    if (request_poll(&request))
        require_readable(&request, line, length);
    bool succeeded = request.diag.code == RH_OK;
    if (!succeeded) {
        require_explained(&request.diag);
        if (is_all_or_nothing(&request.diag))
            require_with(world_hash(console->ecs) == before, request.diag.message);
    }
    request_free(&request);
    return succeeded;
}

static bool run_lines(const char *bytes, size_t size)
{
    rh_host *host = zoo_host();
    uint64_t before = world_hash(host_console(host)->ecs);
    char *folder = NULL;
    bool succeeded = true;
    for (uint32_t i = 0; size && i < MOST_LINES; i++) {
        const char *newline = memchr(bytes, '\n', size);
        size_t length = newline ? (size_t)(newline - bytes) + 1 : size;
        Reach reach = reach_of(bytes, length);
        if (reach == REACH_FOLDER && !folder)
            folder = folder_make();
        succeeded &= reach != REACH_OUTSIDE && run_line(host, bytes, length, folder);
        bytes += length;
        size -= length;
    }
    if (world_hash(host_console(host)->ecs) != before)
        require_worlds_survive(host_console(host)->schedule->state);
    require(rh_host_destroy(host));
    if (folder)
        folder_remove(folder);
    free(folder);
    return succeeded;
}

static void add_lines(Seeds *seeds)
{
    seeds_add_parts(seeds, SEEDS "console.txt", "\n\n");
}

const Target console_target = {"console", run_lines, add_lines};
