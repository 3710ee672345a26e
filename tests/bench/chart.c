// The axis is logarithmic, and each bar starts at the baseline. The chart brings its own
// background, since a page's theme need not be the one that the browser prefers.
#include "chart.h"

enum {
    WIDTH = 880,
    MARGIN = 16,
    LINE = 20, // The height of a row.
    TOP = 76,
    BASELINE_RIGHT = 440,
    PLOT_LEFT = 460,
    PLOT_WIDTH = 300,
    OCTAVES = 4, // To either side of the baseline.
};

static const char style[] =
    "<style>\n"
    "text{font:12px system-ui,sans-serif;fill:#1f2328}\n"
    ".strong{font-weight:600}.soft{fill:#59636e}.end{text-anchor:end}.middle{text-anchor:middle}\n"
    ".paper{fill:#fff}.grid{fill:#d8dee4}.target{fill:#1f2328}\n"
    ".met{fill:#2f7fd1}.missed{fill:#d9640f}\n"
    "@media(prefers-color-scheme:dark){\n"
    "text,.target{fill:#e6edf3}.soft{fill:#9198a1}.paper{fill:#0d1117}.grid{fill:#30363d}\n"
    ".met{fill:#4493f8}.missed{fill:#f0883e}}\n"
    "</style>\n";

static bool is_charted(const Result *result)
{
    return result->row->baseline && result_is_judged(result);
}

static double place(double ratio)
{
    double octaves = fmax(-OCTAVES, fmin(OCTAVES, log2(ratio)));
    return PLOT_LEFT + PLOT_WIDTH * (octaves + OCTAVES) / (2 * OCTAVES);
}

static void draw_box(Text *svg, const char *kind, double x, int y, double width, int height)
{
    text_format(svg,
                "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>\n",
                kind,
                x,
                y,
                width,
                height);
}

// Titles are Markdown, whose backticks are dropped.
static void draw_words(Text *svg, const char *kind, double x, int y, const char *words)
{
    text_format(svg, "<text class=\"%s\" x=\"%.1f\" y=\"%d\">", kind, x, y);
    for (; *words; words++) {
        if (strchr("<>&", *words))
            text_format(svg, "&#%d;", *words);
        else if (*words != '`')
            text_add_bytes(svg, words, 1);
    }
    text_add(svg, "</text>\n");
}

static void draw_row(Text *svg, const Result *result, int y)
{
    const Row *row = result->row;
    const char *verdict = result_is_met(result) ? "met" : "missed";
    double start = place(1);
    double end = place(result_score(result));
    char figures[80];
    snprintf(figures,
             sizeof figures,
             "%s / %s",
             digits(result_score(result)).text,
             digits(row->target).text);
    draw_words(svg, "", MARGIN, y, row->title);
    draw_words(svg, "soft end", BASELINE_RIGHT, y, row->baseline);
    draw_box(svg, verdict, fmin(start, end) - 1, y - 9, fabs(end - start) + 2, 10);
    draw_box(svg, "target", place(row->target) - 1, y - 12, 2, 16);
    draw_words(svg,
               result_is_met(result) ? "end" : "missed strong end",
               WIDTH - MARGIN,
               y,
               figures);
}

// Gives the chart's height.
static int draw_rows(Text *svg, const Results *results)
{
    int y = TOP;
    const RowGroup *section = NULL;
    for (uint32_t i = 0; i < results->count; i++) {
        const Result *result = &results->items[i];
        if (!is_charted(result))
            continue;
        if (result->section != section) {
            y += section ? LINE + LINE / 2 : 0;
            section = result->section;
            draw_words(svg, "strong", MARGIN, y, section->title);
        }
        y += LINE;
        draw_row(svg, result, y);
    }
    return y + LINE;
}

static void draw_frame(Text *svg, int height)
{
    static const char *const ticks[] = {"1/16", "1/4", "1", "4", "16"};
    draw_box(svg, "paper", 0, 0, WIDTH, height);
    draw_words(svg, "strong", MARGIN, 26, "rehull's cost as a multiple of its baseline's");
    draw_words(svg, "soft", MARGIN, 44, "Further left is better.");
    draw_box(svg, "met", PLOT_LEFT, 17, 16, 10);
    draw_words(svg, "", PLOT_LEFT + 22, 26, "met");
    draw_box(svg, "missed", PLOT_LEFT + 70, 17, 16, 10);
    draw_words(svg, "", PLOT_LEFT + 92, 26, "missed");
    draw_box(svg, "target", PLOT_LEFT + 160, 14, 2, 16);
    draw_words(svg, "", PLOT_LEFT + 168, 26, "target");
    draw_words(svg, "soft end", BASELINE_RIGHT, TOP - 8, "baseline");
    draw_words(svg, "soft end", WIDTH - MARGIN, TOP - 8, "ratio / target");
    for (int i = 0; i < (int)LENGTH(ticks); i++) {
        double x = place(exp2(2 * i - OCTAVES));
        draw_words(svg, "soft middle", x, TOP - 8, ticks[i]);
        draw_box(svg, "grid", x - 0.5, TOP, 1, height - TOP - LINE / 2);
    }
}

void draw_chart(const Results *results, Text *svg)
{
    Text rows = {0};
    int height = draw_rows(&rows, results);
    text_format(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" role=\"img\">\n"
                "<title>Each benchmark's ratio to its baseline, beside its target</title>\n%s",
                WIDTH,
                height,
                WIDTH,
                height,
                style);
    draw_frame(svg, height);
    text_format(svg, "%s</svg>\n", text_string(&rows));
    svg->failed |= rows.failed;
    text_free(&rows);
}
