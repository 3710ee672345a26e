#include "schedule/report.h"

#include "ecs/checked.h"
#include "os/files.h"
#include "os/symbols.h"
#include "schedule/fences.h"

#include <signal.h>
#include <stdio.h>

enum {
    MOST_INLINED = 16
};

// The SDK's wrappers and adapters stand between the author's code and the host's.
static bool is_sdk(const Location *location)
{
    const char *function = location->function ? location->function : "";
    size_t length = strlen(function);
    bool is_adapter = strncmp(function, "rh_", 3) == 0 && function[length - 1] == '_';
    return (is_adapter && !location->may_be_inlined) ||
           (location->file && strstr(location->file, "/rehull/plugin/calls.h"));
}

static bool is_in(const Module *module, uintptr_t address)
{
    bool is_the_program = module->code_start == module->code_end;
    return is_the_program || (address >= module->code_start && address < module->code_end);
}

// Adds " at FILE:LINE" for the innermost place there that is the author's own.
static bool add_place(Text *text, Symbols *symbols, uintptr_t address)
{
    Location locations[MOST_INLINED];
    uint32_t count = symbols_locate(symbols, address, locations, MOST_INLINED);
    for (uint32_t i = 0; i < count; i++) {
        const Location *location = &locations[i];
        if (location->file && !is_sdk(location) && strncmp(location->file, "/usr/", 5) != 0) {
            text_format(text, " at %s:%d", location->file, location->line);
            return true;
        }
    }
    return false;
}

// The checks that compilers add end in abort too, by way of a function of the C library.
static const char *failed_check(Symbols *symbols, const Fault *fault)
{
    for (uint32_t i = 0; fault->signal == SIGABRT && i < fault->trace_length; i++) {
        Location location;
        symbols_locate(symbols, fault->trace[i], &location, 1);
        const char *function = location.function ? location.function : "";
        if (has_prefix(function, "__stack_chk_fail"))
            return "stack smashed: a write went past the end of a local array";
        if (has_prefix(function, "__chk_fail"))
            return "buffer overflow: the C library was asked to write past the end of an array";
    }
    return NULL;
}

static void add_signal(Text *text, const Ecs *ecs, const Fault *fault)
{
    const char *stale = fault->signal == SIGSEGV ? checked_explain(ecs, fault->address) : NULL;
    if (stale)
        text_add(text, stale);
    else if (fault->signal == SIGSEGV || fault->signal == SIGBUS)
        text_format(text, "bad pointer 0x%jx", (uintmax_t)fault->address);
    else if (fault->signal == SIGFPE)
        text_add(text, fault->signal_code == FPE_INTDIV ? "division by zero" : "arithmetic error");
    else if (fault->signal == SIGABRT)
        text_add(text, "abort, or a failed assert");
#if defined(__aarch64__)
    else if (fault->signal == SIGTRAP) // See toolchain_add_division_check.
        text_add(text, "division by zero, or a trap");
#endif
    else
        text_add(text, "illegal instruction or trap");
    text_format(text, " (SIG%s)", sigabbrev_np(fault->signal));
}

static void add_cause(Text *text, const Schedule *schedule, const Fault *fault)
{
    if (fault->kind == FAULT_SIGNAL)
        add_signal(text, schedule->ecs, fault);
    else if (fault->kind == FAULT_STACK)
        text_add(text, "stack overflow");
    else if (fault->kind == FAULT_BUDGET)
        text_format(text, "ran past its budget of %u ms", schedule->options.budget_ms);
    else
        text_add(text, fault->text);
}

static void add_frame(Text *text, Symbols *symbols, uintptr_t address, uint32_t *number)
{
    Location locations[MOST_INLINED];
    uint32_t count = symbols_locate(symbols, address, locations, MOST_INLINED);
    for (const Location *location = locations; location < locations + count; location++) {
        if (is_sdk(location))
            continue;
        if (!*number)
            text_add(text, "\n  backtrace:");
        text_format(text,
                    "\n    #%u %s",
                    (*number)++,
                    location->function ? location->function : "?");
        if (location->file)
            text_format(text, " at %s:%d", location->file, location->line);
        else if (location->object)
            text_format(text, " in %s", path_name(location->object));
    }
}

static void add_backtrace(Text *text, Symbols *symbols, const Module *module, const Fault *fault)
{
    uint32_t first = 0;
    uint32_t end = fault->trace_length;
    while (end && !is_in(module, fault->trace[end - 1]))
        end--;
    // What was called last matters only if the fault was found there.
    while (fault->kind != FAULT_SIGNAL && first < end && !is_in(module, fault->trace[first]))
        first++;
    if (!end && fault->kind == FAULT_SIGNAL)
        end = fault->trace_length;
    uint32_t number = 0;
    for (uint32_t i = first; i < end; i++) {
        uint32_t repeats = 0;
        for (; i + 1 < end && fault->trace[i + 1] == fault->trace[i]; i++)
            repeats++;
        add_frame(text, symbols, fault->trace[i], &number);
        if (repeats && number)
            text_add(text, ", again and again");
    }
}

void report_fault(Schedule *schedule, const Callback *callback, const Fault *fault, bool undone)
{
    Module *module = callback->module;
    const CallbackDecl *decl = callback->decl;
    module->faulted = module->has_ever_faulted = true;
    fences_forget(schedule->ecs);
    schedule->has_faulted = true;
    schedule->was_overdue |= fault->kind == FAULT_BUDGET;

    Symbols *symbols = symbols_open();
    Fault explained = {.kind = FAULT_OTHER};
    const char *check = failed_check(symbols, fault);
    if (check) {
        explained.trace_length = fault->trace_length;
        memcpy(explained.trace, fault->trace, sizeof fault->trace);
        (void)snprintf(explained.text, sizeof explained.text, "%s", check);
        fault = &explained;
    }
    Text text = {0};
    text_format(&text, "%s: fault in ", module->plugin->name);
    if (decl)
        text_format(&text, "%s '%s'", callback_kind_name(decl->kind), decl->name);
    else
        text_add(&text, callback->label);
    bool placed = false;
    for (uint32_t i = 0; !placed && i < fault->trace_length; i++)
        placed = is_in(module, fault->trace[i]) && add_place(&text, symbols, fault->trace[i]);
    if (!placed && decl)
        text_format(&text, " (declared at %s:%u)", decl->file, decl->line);
    text_add(&text, ": ");
    add_cause(&text, schedule, fault);
    add_backtrace(&text, symbols, module, fault);
    if (decl)
        text_add(&text,
                 undone ? "\n  all that it changed was undone"
                        : "\n  its queued changes were discarded; what it wrote in place stays");
    symbols_close(symbols);

    const char *report =
        text.failed ? "a plugin faulted, and there is no memory to say more" : text.bytes;
    log_error(schedule->log, "%s", report);
    if (schedule->on_fault)
        schedule->on_fault(schedule->user, callback, report);
    text_free(&text);
}

void report_misuse(Module *module, uintptr_t site, const char *text)
{
    if (map_find(&module->reported_sites, site) || !map_put(&module->reported_sites, site))
        return;
    Symbols *symbols = symbols_open();
    Text place = {0};
    if (is_in(module, site))
        add_place(&place, symbols, site - 1);
    log_warning(module->schedule->log,
                "%s: call refused%s: %s",
                module->plugin->name,
                text_string(&place),
                text);
    text_free(&place);
    symbols_close(symbols);
}
