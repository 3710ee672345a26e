#include "report.h"

#include "os/process.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

double result_score(const Result *result)
{
    const Figures *figures = &result->figures;
    return result->row->baseline ? figures->ours / figures->baseline : figures->ours;
}

bool result_is_judged(const Result *result)
{
    return !isnan(result_score(result)) && !isnan(result->row->target);
}

bool result_is_met(const Result *result)
{
    return result_score(result) <= result->row->target;
}

static const char *verdict(const Result *result)
{
    if (result->failed)
        return "failed";
    if (!result_is_judged(result))
        return "";
    return result_is_met(result) ? "met" : "missed";
}

Digits digits(double number)
{
    Digits made = {""};
    int decimals = number == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : number >= 0.1 ? 2 : 3;
    if (!isnan(number))
        snprintf(made.text, sizeof made.text, "%.*f", decimals, number);
    return made;
}

static double ratio(const Result *result)
{
    return result->row->baseline ? result_score(result) : NAN;
}

// ---- The machine ----

static void add_processor(Text *text, const char *otherwise)
{
    static const char label[] = "model name\t: ";
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    const char *name = found ? line + strlen(label) : otherwise;
    text_add_bytes(text, name, strcspn(name, "\n"));
    if (file)
        fclose(file);
}

void describe_machine(Text *text)
{
    struct utsname system;
    uname(&system);
    add_processor(text, system.machine);
    text_format(text,
                ", %u cores, %.0f GiB, Linux %.*s, " COMPILER " (" BUILD_TYPE ")",
                process_core_count(),
                (double)sysconf(_SC_PHYS_PAGES) * getpagesize() / (1 << 30),
                (int)strspn(system.release, "0123456789."),
                system.release);
#ifdef ENTT_RELEASE
    text_add(text, ", EnTT " ENTT_RELEASE);
#endif
}

// ---- For a terminal ----

void print_result(const Result *result, const Result *previous)
{
    static const char format[] = "%-22s %9s %9s %s%*s %-22s %6s %6s  %-6s  %s\n";
    if (!previous || previous->section != result->section) {
        printf("%s%s\n", previous ? "\n" : "", result->section->title);
        printf(format, "", "rehull", "baseline", "", 5, "", "", "ratio", "target", "", "");
    }
    const Row *row = result->row;
    int unit_width = 0;
    for (const char *byte = row->unit; *byte; byte++)
        unit_width += (*byte & 0xc0) != 0x80;
    printf(format,
           row->name,
           digits(result->figures.ours).text,
           digits(result->figures.baseline).text,
           row->unit,
           5 - unit_width,
           "",
           row->baseline ? row->baseline : "",
           digits(ratio(result)).text,
           digits(row->target).text,
           verdict(result),
           result->figures.note);
    fflush(stdout);
}

// ---- For machines ----

static json_t *number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *result_json(const Result *result)
{
    const Row *row = result->row;
    // clang-format off
    return json_pack("{ss ss ss so ss? so so so ss? ss?}",
                     "name", row->name,
                     "title", row->title,
                     "unit", row->unit,
                     "rehull", number_or_null(result->figures.ours),
                     "against", row->baseline,
                     "baseline", number_or_null(result->figures.baseline),
                     "ratio", number_or_null(ratio(result)),
                     "target", number_or_null(row->target),
                     "verdict", *verdict(result) ? verdict(result) : NULL,
                     "note", *result->figures.note ? result->figures.note : NULL);
    // clang-format on
}

void print_json(const Results *results)
{
    json_t *rows = json_array();
    for (uint32_t i = 0; i < results->count; i++)
        json_array_append_new(rows, result_json(&results->items[i]));
    Text machine = {0};
    describe_machine(&machine);
    json_t *report = json_pack("{ss so}", "machine", text_string(&machine), "rows", rows);
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(report);
    text_free(&machine);
}

// ---- For the docs ----

static void write_figure(Text *text, double figure, const char *unit, const char *aside)
{
    if (!isnan(figure))
        text_format(text, " %s%s%s", digits(figure).text, *unit ? " " : "", unit);
    if (aside && *aside)
        text_format(text, " (%s)", aside);
    text_add(text, " |");
}

static void write_markdown_row(const Result *result, Text *text)
{
    const Row *row = result->row;
    text_format(text, "| `%s` | %s |", row->name, row->title);
    write_figure(text, result->figures.ours, row->unit, result->figures.note);
    write_figure(text, result->figures.baseline, row->unit, row->baseline);
    write_figure(text, ratio(result), "", NULL);
    write_figure(text, row->target, row->baseline ? "" : row->unit, NULL);
    const char *stress = result_is_judged(result) && !result_is_met(result) ? "**" : "";
    text_format(text, " %s%s%s |\n", stress, verdict(result), stress);
}

void write_markdown(const Results *results, Text *text)
{
    uint32_t judged = 0;
    uint32_t met = 0;
    for (uint32_t i = 0; i < results->count; i++) {
        judged += result_is_judged(&results->items[i]);
        met += result_is_met(&results->items[i]);
    }
    text_format(text, "%u of %u targets are met on this machine:\n", met, judged);
    describe_machine(text);
    text_add(text, ".\n");
    for (uint32_t i = 0; i < results->count; i++) {
        const Result *result = &results->items[i];
        if (!i || result[-1].section != result->section)
            text_format(text,
                        "\n### %s\n\n| Row | Workload | rehull | Baseline | Ratio | Target | |\n"
                        "|---|---|--:|--:|--:|--:|---|\n",
                        result->section->title);
        write_markdown_row(result, text);
    }
}
