#include "support/search.h"

#include "base/array.h"

#include <fts.h>
#include <regex.h>
#include <unistd.h>

typedef ARRAY(const char *) List;

static const char *const *finish(List *list)
{
    cr_assert(array_push(list, NULL));
    return keep_memory(list->items);
}

const char *const *search_all(const char *text, const char *pattern)
{
    regex_t compiled;
    cr_assert(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) == 0, "bad %s", pattern);
    List found = {0};
    regmatch_t match[2];
    for (const char *at = text; *at; at += match[0].rm_eo ? match[0].rm_eo : 1) {
        if (regexec(&compiled, at, 2, match, at == text || at[-1] == '\n' ? 0 : REG_NOTBOL) != 0)
            break;
        const regmatch_t *group = &match[match[1].rm_so >= 0];
        int length = group->rm_eo - group->rm_so;
        cr_assert(array_push(&found, formatted("%.*s", length, at + group->rm_so)));
    }
    regfree(&compiled);
    return finish(&found);
}

bool search_has(const char *text, const char *pattern)
{
    return search_all(text, pattern)[0] != NULL;
}

const char *const *search_lines(const char *text)
{
    List lines = {0};
    while (*text) {
        int length = (int)strcspn(text, "\n");
        cr_assert(array_push(&lines, formatted("%.*s", length, text)));
        text += length + (text[length] == '\n');
    }
    return finish(&lines);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_passed_over(const FTSENT *folder)
{
    return folder->fts_name[0] == '.' || strcmp(folder->fts_name, "node_modules") == 0 ||
           access(formatted("%s/CMakeCache.txt", folder->fts_path), F_OK) == 0;
}

const char *const *search_files(const char *folder, const char *pattern)
{
    char *const roots[] = {(char *)folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
    cr_assert(tree);
    List found = {0};
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_level == FTS_ROOTLEVEL)
            continue;
        const char *path = entry->fts_path + strlen(folder) + 1;
        if (entry->fts_info == FTS_D && is_passed_over(entry))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && search_has(path, pattern))
            cr_assert(array_push(&found, formatted("%s", path)));
    }
    fts_close(tree);
    return finish(&found);
}

size_t search_count(const char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

void replace_in_file(const char *path, const char *old, const char *replacement)
{
    const char *text = read_file(path, NULL);
    const char *at = strstr(text, old);
    cr_assert(at, "%s has no \"%s\"", path, old);
    write_file(path, formatted("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(old)));
}

const char *must_run_arguments(const char *const *arguments)
{
    Outcome outcome = run_arguments(NULL, arguments);
    cr_assert(outcome.status == 0,
              "%s %s exited with %d:\n%s%s",
              arguments[0],
              arguments[1] ? arguments[1] : "",
              outcome.status,
              outcome.out,
              outcome.err);
    return outcome.out;
}

bool program_exists(const char *name)
{
    return run_program("sh", "-c", "command -v \"$0\"", name).status == 0;
}
