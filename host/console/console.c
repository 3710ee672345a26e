#include "console/console.h"

#include "console/commands.h"
#include "console/tick_loop.h"
#include "plugins/garbage.h"
#include "rewind/timeline.h"
#include "json/parse.h"
#include "json/write.h"

void console_tick(Console *console)
{
    const Timing *timing = &console->schedule->timing;
    if (console->loop)
        tick_loop_advance(console);
    if (console->before_tick)
        console->before_tick(console->before_tick_user);
    timeline_close_gap(console->timeline);
    schedule_tick(console->schedule, console->draws);
    tick_times_add(&console->times, timing->tick_start, timing->tick_time);
    plugin_set_handle_faults(console->plugin_set);
    garbage_collect(console->plugin_set);
    console->after_work(console->user);
}

bool console_is_faultless(const Console *console, uint64_t mark, Diag *diag)
{
    const History *history = &console->plugin_set->history;
    for (const HistoryEvent *event; (event = history_next(history, mark)); mark = event->id) {
        const char *report = history_string(event, event->message);
        if (event->kind == HISTORY_FAULT)
            return diag_fail(diag, RH_ERROR_FAULT, "%.*s", (int)strcspn(report, "\n"), report);
    }
    return true;
}

static void settle(Console *console)
{
    schedule_settle(console->schedule);
    plugin_set_handle_faults(console->plugin_set);
}

static void run_line(CommandCall *call, size_t length)
{
    Words words;
    if (!words_split(call->arena, call->line, length, &words, call->diag))
        return;
    if (!words.count) {
        call_answer(call, json_null());
        return;
    }
    call->words = words.items;
    call->count = words.count;
    // The program may have changed the worlds through its own rh_world since the last tick.
    settle(call->console);
    commands_run(call, 0);
    settle(call->console);
    garbage_collect(call->console->plugin_set);
    call->console->after_work(call->console->user);
}

void request_start(Request *request,
                   Console *console,
                   const char *line,
                   size_t length,
                   const char *folder)
{
    *request = (Request){.console = console};
    Arena arena = {0};
    CommandCall call = {
        .request = request,
        .diag = &request->diag,
        .console = console,
        .ecs = console->ecs,
        .world = console->ecs->main,
        .folder = folder,
        .line = line,
        .arena = &arena,
    };
    run_line(&call, length);
    arena_free(&arena);
}

static void end_pending(Request *request)
{
    if (request->pending)
        request->pending->free(request->pending, request->console);
    request->pending = NULL;
}

bool request_poll(Request *request)
{
    if (request->pending && request->pending->poll(request->pending, request))
        end_pending(request);
    return !request->pending;
}

bool request_is_eager(const Request *request)
{
    return request->pending && request->pending->eager;
}

const json_t *request_result(Request *request)
{
    Diag diag;
    const Text *written = &request->written;
    if (!request->result)
        request->result = json_text_parse(NULL, written->bytes, written->length, &diag);
    return request->result;
}

void request_write_json(const Request *request, Text *text)
{
    if (request->diag.code == RH_OK) {
        text_add(text, "{\"ok\": true, \"result\": ");
        if (request->written.length)
            text_add_bytes(text, request->written.bytes, request->written.length);
        else
            json_text_write(request->result, 0, text);
        text_add(text, "}");
        return;
    }
    json_t *message = json_printable(request->diag.message);
    if (!message) {
        text_add(text, NO_MEMORY_ANSWER);
        return;
    }
    const char *code = error_name(request->diag.code);
    text_format(text, "{\"ok\": false, \"error\": {\"code\": \"%s\", \"message\": ", code);
    json_text_write(message, 0, text);
    text_add(text, "}}");
    json_decref(message);
}

void request_free(Request *request)
{
    end_pending(request);
    json_decref(request->result);
    request->result = NULL;
    text_free(&request->written);
}
