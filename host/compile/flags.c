#include "compile/flags.h"

#include "os/files.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TAKES_VALUE = 1, // The rest of the word is its value or, if there is no rest, the next word.
    PATH = 2,
    SEARCHED = 4, // If its path is not in the folder, the compiler looks on the include path.
    INCLUDES = 8,
    LINK_ONLY = 16,
    DROPPED = 32,
    INPUT = 64,
    UNTRACKED = 128, // See flags_allow_caching.
};

typedef struct Flag {
    const char *name; // The first whose name starts a word describes it.
    unsigned traits;
} Flag;

static const Flag known_flags[] = {
    {"-I", TAKES_VALUE | PATH | INCLUDES},
    {"-iquote", TAKES_VALUE | PATH | INCLUDES},
    {"-isystem", TAKES_VALUE | PATH | INCLUDES},
    {"-idirafter", TAKES_VALUE | PATH | INCLUDES},
    {"-include-pch", TAKES_VALUE | PATH | UNTRACKED},
    {"-include", TAKES_VALUE | PATH | SEARCHED},
    {"-imacros", TAKES_VALUE | PATH | SEARCHED},
    {"-isysroot", TAKES_VALUE | PATH | UNTRACKED},
    {"--sysroot=", PATH | UNTRACKED},
    {"--sysroot", TAKES_VALUE | PATH | UNTRACKED},
    {"-B", TAKES_VALUE | PATH | UNTRACKED},
    {"@", PATH | INPUT | UNTRACKED},
    {"-D", TAKES_VALUE},
    {"-U", TAKES_VALUE},
    {"-target", TAKES_VALUE | UNTRACKED},
    {"--param", TAKES_VALUE},
    {"-mllvm", TAKES_VALUE | UNTRACKED},
    {"-Xclang", TAKES_VALUE | UNTRACKED},
    {"-Xpreprocessor", TAKES_VALUE | UNTRACKED},
    {"-Xassembler", TAKES_VALUE | UNTRACKED},
    {"-Wp,", UNTRACKED},
    {"-Wa,", UNTRACKED},
    {"-M", UNTRACKED},
    {"-i", UNTRACKED},
    {"--std=", 0},
    {"--", UNTRACKED},
    {"-specs", UNTRACKED},
    {"-stdlib", UNTRACKED},
    {"-save-temps", UNTRACKED},
    {"-fauto-profile", UNTRACKED},
    {"-fbranch-probabilities", UNTRACKED},
    {"-fprofile", UNTRACKED},
    {"-ftest-coverage", UNTRACKED},
    {"-fplugin", UNTRACKED},
    {"-fpass-plugin", UNTRACKED},
    {"-fmodule", UNTRACKED},
    {"-fdump", UNTRACKED},
    {"-fsanitize-blacklist", UNTRACKED},
    {"-fsanitize-ignorelist", UNTRACKED},
    {"-fsanitize-coverage-", UNTRACKED},
    // The files of split debug information would be lost with the objects.
    {"-gsplit-dwarf", DROPPED},
    {"-L", TAKES_VALUE | PATH | LINK_ONLY},
    {"-T", TAKES_VALUE | PATH | LINK_ONLY},
    {"-l", TAKES_VALUE | LINK_ONLY},
    {"-z", TAKES_VALUE | LINK_ONLY},
    {"-Xlinker", TAKES_VALUE | LINK_ONLY},
    {"-Wl,", LINK_ONLY},
    {"-fuse-ld=", LINK_ONLY},
    {"-static-", LINK_ONLY},
    {"-shared", LINK_ONLY},
    {"-rdynamic", LINK_ONLY},
    // It tells clangd the language of headers. That of a source follows from its name.
    {"-x", TAKES_VALUE | DROPPED},
    {"-", 0},
    // A further input, such as an archive.
    {"", PATH | LINK_ONLY | INPUT},
};

// A flag and its value, in one word or two.
typedef struct Argument {
    const Flag *flag;
    const char *const *words;
    uint32_t word_count;
    const char *value;
} Argument;

static bool next_argument(const Strings *flags, uint32_t *at, Argument *argument)
{
    if (*at >= flags->list.count)
        return false;
    const char *const *words = flags->list.items + *at;
    const Flag *flag = known_flags;
    while (!has_prefix(words[0], flag->name))
        flag++;
    const char *rest = words[0] + strlen(flag->name);
    bool apart = flag->traits & TAKES_VALUE && !*rest && *at + 1 < flags->list.count;
    *argument = (Argument){flag, words, apart ? 2 : 1, apart ? words[1] : rest};
    *at += argument->word_count;
    return true;
}

static void add_as_written(Strings *words, const Argument *argument)
{
    for (uint32_t i = 0; i < argument->word_count; i++)
        strings_add(words, argument->words[i]);
}

// `folder` is the start of `path`, with its final slash.
static void add_from_folder(Strings *flags, const Argument *argument, const char *path, int folder)
{
    // People write "-I include" on one line.
    const char *value = argument->value + strspn(argument->value, " \t");
    char joined[PATH_MAX];
    int length = snprintf(joined, sizeof joined, "%.*s%s", *value == '/' ? 0 : folder, path, value);
    unsigned traits = argument->flag->traits;
    if (!(traits & PATH) || !*value || length >= PATH_MAX ||
        (traits & SEARCHED && access(joined, F_OK) != 0))
        add_as_written(flags, argument);
    else if (traits & TAKES_VALUE)
        strings_add_each(flags, argument->flag->name, joined);
    else
        strings_format(flags, "%s%s", argument->flag->name, joined);
}

static void split_lines(const char *text, Strings *lines)
{
    text += utf8_mark_length(text, strlen(text));
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        size_t line_length = strcspn(text, "\r\n");
        size_t length = line_length;
        while (isspace((unsigned char)text[length - 1]))
            length--;
        if (*text != '#')
            strings_add_bytes(lines, text, length);
        text += line_length;
    }
}

static bool parse(const Text *text, const char *path, Strings *flags, Diag *diag)
{
    if (strlen(text_string(text)) != text->length)
        return diag_fail(diag,
                         RH_ERROR_BAD_PLUGIN,
                         "%s: has NUL bytes, as UTF-16 does; save it as UTF-8",
                         path);
    Strings lines = {0};
    split_lines(text_string(text), &lines);
    Argument argument;
    for (uint32_t at = 0; next_argument(&lines, &at, &argument);)
        add_from_folder(flags, &argument, path, (int)(path_name(path) - path));
    flags->failed |= lines.failed;
    strings_free(&lines);
    return !flags->failed || diag_no_memory(diag);
}

bool flags_read(const char *path, Strings *flags, Diag *diag)
{
    if (access(path, F_OK) != 0)
        return true;
    Text text = {0};
    bool was_read = file_read(path, MAX_FLAGS_FILE, &text, diag);
    if (!was_read && diag->code != RH_ERROR_NO_MEMORY)
        diag->code = RH_ERROR_BAD_PLUGIN;
    bool done = was_read && parse(&text, path, flags, diag);
    text_free(&text);
    return done;
}

static bool suits(const Argument *argument, Language language)
{
    const char *word = argument->words[0];
    if (argument->flag->traits & DROPPED)
        return false;
    if (argument->flag->traits & LINK_ONLY)
        return language == LANGUAGE_NONE;
    if (has_prefix(word, "-std=") || has_prefix(word, "--std="))
        return language == (strstr(word, "++") ? LANGUAGE_CXX : LANGUAGE_C);
    return true;
}

void flags_select(const Strings *flags, Language language, Strings *selected)
{
    Argument argument;
    for (uint32_t at = 0; next_argument(flags, &at, &argument);)
        if (suits(&argument, language))
            add_as_written(selected, &argument);
}

static bool has_trait(const Strings *flags, unsigned trait, unsigned unless)
{
    Argument argument;
    for (uint32_t at = 0; next_argument(flags, &at, &argument);)
        if (argument.flag->traits & trait && !(argument.flag->traits & unless))
            return true;
    return false;
}

bool flags_allow_caching(const Strings *flags)
{
    return !has_trait(flags, UNTRACKED, 0);
}

bool flags_affect_link(const Strings *flags, bool with_files)
{
    return has_trait(flags, LINK_ONLY, with_files ? 0 : INPUT);
}

static void add_values(const Strings *flags, unsigned trait, Strings *values)
{
    Argument argument;
    for (uint32_t at = 0; next_argument(flags, &at, &argument);)
        if (argument.flag->traits & trait)
            strings_add(values, argument.value);
}

void flags_include_folders(const Strings *flags, Strings *folders)
{
    add_values(flags, INCLUDES, folders);
}

void flags_input_files(const Strings *flags, Strings *files)
{
    add_values(flags, INPUT, files);
}

bool flags_have_sanitizer(const Strings *flags)
{
    for (uint32_t i = 0; i < flags->list.count; i++)
        if (has_prefix(flags->list.items[i], "-fsanitize"))
            return true;
    return false;
}
