#include "cli/prompt.h"

#include "cli/output.h"
#include "console/words.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REMEMBERED_LINES = 1000,
    DEFAULT_WIDTH = 80,
};

struct Prompt {
    Client *client;
    EditLine *editor;
    History *history;
    Text history_file; // Empty if there is nowhere to keep it.
    Text line;
};

static char *prompt_text(EditLine *editor)
{
    (void)editor;
    return "rehull> ";
}

static const char *match_at(const json_t *matches, size_t index)
{
    const char *match = json_string_value(json_array_get(matches, index));
    return match ? match : "";
}

// In bytes, but of whole characters.
static size_t common_length(const json_t *matches)
{
    const char *first = match_at(matches, 0);
    size_t length = strlen(first);
    for (size_t i = 1; i < json_array_size(matches); i++)
        while (strncmp(first, match_at(matches, i), length) != 0)
            length--;
    while (!utf8_is_valid(first, length))
        length--;
    return length;
}

static void list_matches(const json_t *matches, size_t total)
{
    size_t count = json_array_size(matches);
    size_t width = 2;
    for (size_t i = 0; i < count; i++)
        if (strlen(match_at(matches, i)) + 2 > width)
            width = strlen(match_at(matches, i)) + 2;
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t columns = (window.ws_col ? window.ws_col : DEFAULT_WIDTH) / width;
    for (size_t i = 0; i < count; i++)
        output_text("%s%-*s",
                    !columns || i % columns == 0 ? "\n" : "",
                    (int)width,
                    match_at(matches, i));
    if (total > count)
        output_text("\nand %zu more", total - count);
    output_text("\n");
    fflush(stdout);
}

// `typed` is what stands between the start of the word and the cursor.
static unsigned char
apply_matches(EditLine *editor, const char *typed, const json_t *matches, size_t total)
{
    size_t common = common_length(matches);
    if (total > 1 && common <= strlen(typed)) {
        list_matches(matches, total);
        return CC_REDISPLAY;
    }
    Text word = {0};
    text_format(&word, "%.*s%s", (int)common, match_at(matches, 0), total == 1 ? " " : "");
    if (!word.failed) {
        el_deletestr(editor, (int)utf8_count(typed, strlen(typed)));
        el_insertstr(editor, text_string(&word));
    }
    text_free(&word);
    return CC_REFRESH;
}

static json_t *ask_for_matches(Client *client, const char *text)
{
    Text line = {0};
    text_add(&line, "complete ");
    word_quote(text, &line);
    Diag diag;
    json_t *result = line.failed ? NULL : client_result(client, line.bytes, &diag);
    text_free(&line);
    return result;
}

static unsigned char complete(EditLine *editor, int key)
{
    (void)key;
    Prompt *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    const LineInfo *line = el_line(editor);
    char *text = strndup(line->buffer, (size_t)(line->cursor - line->buffer));
    json_t *result = text ? ask_for_matches(prompt->client, text) : NULL;
    const json_t *matches = json_object_get(result, "matches");
    size_t start = (size_t)json_integer_value(json_object_get(result, "start"));
    size_t total = (size_t)json_integer_value(json_object_get(result, "total"));
    unsigned char outcome = CC_ERROR;
    if (text && json_array_size(matches) && start <= strlen(text))
        outcome = apply_matches(editor, text + start, matches, total);
    json_decref(result);
    free(text);
    return outcome;
}

// $XDG_STATE_HOME/rehull/history. Its folders are made; if they cannot be, nothing is kept.
static void find_history_file(Text *path)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0] == '/')
        text_format(path, "%s/rehull/history", state);
    else if (home && home[0] == '/')
        text_format(path, "%s/.local/state/rehull/history", home);
    for (char *slash = path->bytes; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path->bytes, 0700);
        *slash = '/';
    }
}

static void set_up_history(Prompt *prompt)
{
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, REMEMBERED_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    find_history_file(&prompt->history_file);
    if (prompt->history_file.length)
        history(prompt->history, &event, H_LOAD, prompt->history_file.bytes);
}

static void set_up_editor(Prompt *prompt)
{
    EditLine *editor = prompt->editor;
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, prompt->history);
    // The narrow form of this call leaks its strings.
    el_wset(editor, EL_ADDFN, L"rehull-complete", L"Complete the word", complete);
    el_set(editor, EL_BIND, "^I", "rehull-complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(editor, NULL);
}

Prompt *prompt_create(Client *client, Diag *diag)
{
    // The host speaks UTF-8, and in any other locale libedit would drop or recode what is typed.
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
    Prompt *prompt = calloc(1, sizeof *prompt);
    if (!prompt || !(prompt->history = history_init()) ||
        !(prompt->editor = el_init("rehull", stdin, stdout, stderr))) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "cannot set up the terminal");
        prompt_destroy(prompt);
        return NULL;
    }
    prompt->client = client;
    set_up_history(prompt);
    set_up_editor(prompt);
    return prompt;
}

void prompt_destroy(Prompt *prompt)
{
    if (!prompt)
        return;
    if (prompt->editor)
        el_end(prompt->editor);
    if (prompt->history)
        history_end(prompt->history);
    text_free(&prompt->history_file);
    text_free(&prompt->line);
    free(prompt);
}

static void interrupt_reading(int number)
{
    (void)number;
}

// Ctrl-C abandons the line. While a command runs it keeps its usual meaning.
static const char *read_line(Prompt *prompt)
{
    struct sigaction usual;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_reading}, &usual);
    int count;
    const char *line = el_gets(prompt->editor, &count);
    bool was_interrupted = !line && count < 0 && errno == EINTR;
    sigaction(SIGINT, &usual, NULL);
    if (!line)
        putchar('\n');
    return was_interrupted ? "" : line;
}

const char *prompt_read(Prompt *prompt)
{
    const char *line;
    do
        line = read_line(prompt);
    while (line && line_is_blank(line, strlen(line)));
    if (!line)
        return NULL;
    text_clear(&prompt->line);
    text_add_bytes(&prompt->line, line, strcspn(line, "\n"));
    HistEvent event;
    history(prompt->history, &event, H_ENTER, text_string(&prompt->line));
    if (prompt->history_file.length)
        history(prompt->history, &event, H_SAVE, prompt->history_file.bytes);
    return text_string(&prompt->line);
}
