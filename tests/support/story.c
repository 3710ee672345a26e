#include "support/story.h"

#include "base/array.h"

static const char preamble[] =
    "#include <assert.h>\n"
    "#include <pthread.h>\n"
    "#include <stdlib.h>\n"
    "#include <string.h>\n"
    "#include <unistd.h>\n"
    "#define SAY(w, ...) rh_log(w, RH_LOG_INFO, \"> \" __VA_ARGS__)\n"
    "#define CHECK(w, c) do { if (!(c)) SAY(w, \"not %s\", #c); } while (0)\n"
    "#line 1\n";

const char *story_arguments(const char *name, const char *const *source_and_flags)
{
    const char *arguments[16] = {formatted("%s%s", preamble, source_and_flags[0])};
    for (size_t i = 1; source_and_flags[i]; i++) {
        cr_assert(i + 1 < LENGTH(arguments));
        arguments[i] = source_and_flags[i];
    }
    return compile_arguments(name, arguments);
}

const char *said_in(const char *log)
{
    const char *said = "";
    for (const char *at = log; (at = strstr(at, ": > "));) {
        at += strlen(": > ");
        said = formatted("%s%s%.*s", said, *said ? "; " : "", (int)strcspn(at, "\n"), at);
    }
    return said;
}

const char *heard(TestHost *host)
{
    const char *log = test_take_log(host);
    const char *about_trials = strstr(log, "warning: ");
    bool only_about_trials = count_in(log, "warning: ") == 1 && strstr(about_trials, "trial");
    cr_assert(!strstr(log, "error: ") && (!about_trials || only_about_trials), "%s", log);
    return said_in(log);
}

size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at += strlen(part))
        count++;
    return count;
}
