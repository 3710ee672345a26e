// Runs the chosen rows, each in a process of its own, and reports them.
#include "measure.h"
#include "publish.h"

#include <fnmatch.h>
#include <ftw.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "Usage: ./dev bench [OPTION...] [ROW...]\n"
    "\n"
    "Measures the rows that are named, or all. A name may be a pattern, such as 'spawn*'.\n"
    "\n"
    "  --list        List the rows\n"
    "  --rounds N    Take the least of N rounds, instead of each row's own number\n"
    "  --json        Report as JSON\n"
    "  --docs        Rewrite the results and the chart in docs/performance.md; needs every row\n"
    "  --smoke       Only show that the rows run and verify, at tiny sizes\n";

static const RowGroup sections[] = {
    {"A whole game", game_rows},
    {"Inside a system", ecs_rows},
    {"For embedders: outside any callback", embedder_rows},
    {"Texts and lists", list_rows},
    {"Trees", tree_rows},
    {"Reloads", reload_rows},
    {"Checkpoints and replay", time_rows},
    {"Restarts", restart_rows},
    {"Saves", save_rows},
    {"Indexes", index_rows},
    {"Ticks", tick_rows},
    {"Scale", scale_rows},
};

#ifdef ENTT_RELEASE
static const bool has_entt = true;
#else
static const bool has_entt = false;
#endif

enum {
    EXIT_USAGE = 2,
    MAX_ROUNDS = 1000000,
    SMOKE_DIVISOR = 1000,
    SMALLEST_SMOKE = 20,
};

typedef struct Options {
    int list;
    int json;
    int docs;
    int smoke;
    uint32_t rounds;
    char **patterns;
    int pattern_count;
} Options;

// ---- Options ----

PRINTF(1) static _Noreturn void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("; see --help\n", stderr);
    va_end(arguments);
    exit(EXIT_USAGE);
}

static uint32_t read_rounds(const char *text)
{
    char *end;
    long rounds = strtol(text, &end, 10);
    if (*end || rounds < 1 || rounds > MAX_ROUNDS)
        refuse("--rounds takes a number from 1 to %d, not '%s'", MAX_ROUNDS, text);
    return (uint32_t)rounds;
}

static Options read_options(int count, char **arguments)
{
    Options options = {0};
    const struct option known[] = {
        {"list", no_argument, &options.list, true},
        {"json", no_argument, &options.json, true},
        {"docs", no_argument, &options.docs, true},
        {"smoke", no_argument, &options.smoke, true},
        {"rounds", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (option == 'r') {
            options.rounds = read_rounds(optarg);
        } else if (option) {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    options.patterns = arguments + optind;
    options.pattern_count = count - optind;
    if (options.docs && (options.pattern_count || options.smoke))
        refuse("--docs needs every row, at full size");
    if (options.docs && !has_entt)
        refuse("--docs needs EnTT, and this build found none");
    return options;
}

static bool is_chosen(const Options *options, const Row *row)
{
    for (int i = 0; i < options->pattern_count; i++)
        if (fnmatch(options->patterns[i], row->name, 0) == 0)
            return true;
    return !options->pattern_count;
}

static Results choose_rows(const Options *options)
{
    Results results = {0};
    for (const RowGroup *section = sections; section < sections + LENGTH(sections); section++)
        for (const Row *row = section->rows; row->name; row++)
            if (is_chosen(options, row))
                require(array_push(&results, (Result){section, row, NO_FIGURES, false}), "malloc");
    for (int i = 0; i < options->pattern_count; i++) {
        bool matches = false;
        for (uint32_t k = 0; k < results.count; k++)
            matches |= fnmatch(options->patterns[i], results.items[k].row->name, 0) == 0;
        if (!matches)
            refuse("no row is called '%s'", options->patterns[i]);
    }
    return results;
}

// ---- Running ----

// Which row is running, of how many.
static char progress[32];

// On a terminal it is one line, which each round rewrites. Elsewhere it is a line a row.
bool next_round(Run *run)
{
    bool goes_on = run->round++ < run->rounds;
    if (!isatty(STDERR_FILENO)) {
        if (run->round == 1)
            fprintf(stderr, "%s %s\n", progress, run->row->name);
    } else if (goes_on) {
        fprintf(stderr,
                "\033[K%s %s, round %u of %u\r",
                progress,
                run->row->name,
                run->round,
                run->rounds);
    } else {
        fputs("\033[K", stderr);
    }
    return goes_on;
}

static void measure_row(void *data)
{
    Run *run = data;
    run->row->measure(run);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static uint32_t smoke_size(uint32_t size)
{
    return size / SMOKE_DIVISOR > SMALLEST_SMOKE ? size / SMOKE_DIVISOR : SMALLEST_SMOKE;
}

// The folder is in the build tree because /tmp is often memory, where fsync does nothing.
static void run_row(const Options *options, Result *result)
{
    const Row *row = result->row;
    uint32_t rounds = options->smoke ? 2 : row->rounds;
    Run run = {
        .row = row,
        .size = options->smoke ? smoke_size(row->size) : row->size,
        .rounds = options->rounds ? options->rounds : rounds,
        .figures = NO_FIGURES,
    };
    char folder[] = BENCH_DIR "/scratch-XXXXXX";
    require(mkdtemp(folder) && chdir(folder) == 0, folder);
    // Each row starts with an empty cache of compiled objects, and never touches the user's.
    char cache[sizeof folder + sizeof "/.cache"];
    snprintf(cache, sizeof cache, "%s/.cache", folder);
    setenv("XDG_CACHE_HOME", cache, true);
    result->failed = !in_child(measure_row, &run, sizeof run);
    require(chdir("..") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0, folder);
    if (result->failed)
        fprintf(stderr, "bench: the row %s failed\n", row->name);
    else
        result->figures = run.figures;
}

static bool run_rows(const Options *options, const Results *results)
{
    if (!has_entt)
        fputs("bench: this build found no EnTT, so the EnTT column is missing\n", stderr);
    bool all_ran = true;
    for (uint32_t i = 0; i < results->count; i++) {
        Result *result = &results->items[i];
        snprintf(progress, sizeof progress, "[%u/%u]", i + 1, results->count);
        run_row(options, result);
        all_ran &= !result->failed;
        if (!options->json)
            print_result(result, i ? result - 1 : NULL);
    }
    if (options->json)
        print_json(results);
    return all_ran;
}

int main(int count, char **arguments)
{
    Options options = read_options(count, arguments);
    Results results = choose_rows(&options);
    bool succeeded = true;
    if (options.list) {
        for (uint32_t i = 0; i < results.count; i++)
            printf("%-22s %s\n", results.items[i].row->name, results.items[i].row->title);
    } else {
        succeeded = run_rows(&options, &results);
        if (!options.smoke)
            publish_chart(&results, BENCH_DIR "/performance.svg");
        if (options.docs && succeeded)
            publish_docs(&results);
    }
    array_free(&results);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
