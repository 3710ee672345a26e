#include "publish.h"

#include "chart.h"
#include "measure.h"

#define PAGE SOURCE_DIR "/docs/performance.md"
#define OPENING "<!-- ./dev bench --docs writes from here... -->\n"
#define CHART "![Each row's ratio to its baseline, beside its target](performance.svg)\n"
#define CLOSING "<!-- ...to here. -->\n"

void publish_chart(const Results *results, const char *path)
{
    Text svg = {0};
    draw_chart(results, &svg);
    write_whole(path, &svg);
    text_free(&svg);
    fprintf(stderr, "bench: drew %s\n", path);
}

void publish_docs(const Results *results)
{
    Text old = read_whole(PAGE);
    const char *opening = strstr(text_string(&old), OPENING);
    const char *closing = opening ? strstr(opening, CLOSING) : NULL;
    if (!closing)
        fail("%s needs these two lines:\n%s%s", PAGE, OPENING, CLOSING);
    Text page = {0};
    text_add_bytes(&page, old.bytes, (size_t)(opening - old.bytes));
    text_add(&page, OPENING "\n" CHART "\n");
    write_markdown(results, &page);
    text_format(&page, "\n%s", closing);
    write_whole(PAGE, &page);
    fprintf(stderr, "bench: rewrote the results in %s\n", PAGE);
    publish_chart(results, SOURCE_DIR "/docs/performance.svg");
    text_free(&page);
    text_free(&old);
}
