// A range is parsed again each time that it is matched. A version in it may be partial, and then
// only the numbers that it gives are compared.
#include "plan/versions.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"

#define DIGITS "0123456789"
#define LABEL_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-"

enum {
    MAX_DIGITS = 18
};

typedef struct Version {
    uint64_t numbers[3];
    int count;              // Of the numbers that are given.
    const char *prerelease; // Its first label, or NULL.
} Version;

// Each reader gives the end of what it read, or NULL.
static const char *read_labels(const char *at)
{
    do {
        size_t length = strspn(++at, LABEL_CHARACTERS);
        if (!length)
            return NULL;
        at += length;
    } while (*at == '.');
    return at;
}

static const char *read_version(const char *at, Version *version)
{
    *version = (Version){0};
    for (int i = 0; i < 3 && (!i || *at == '.'); i++) {
        at += i > 0;
        size_t length = strspn(at, DIGITS);
        if (*at && strchr("*xX", *at))
            length = 1;
        else if (length && length <= MAX_DIGITS && version->count == i)
            version->numbers[version->count++] = strtoull(at, NULL, 10);
        else
            return NULL;
        at += length;
    }
    if (version->count == 3 && *at == '-') {
        version->prerelease = at + 1;
        at = read_labels(at);
    }
    return at && version->count == 3 && *at == '+' ? read_labels(at) : at;
}

static bool read_whole_version(const char *text, Version *version)
{
    const char *end = read_version(text, version);
    return end && !*end && version->count == 3;
}

// Numeric labels sort before other labels, and by value among themselves.
static int compare_label(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool a_is_word = strspn(a, DIGITS) < a_length;
    bool b_is_word = strspn(b, DIGITS) < b_length;
    if (a_is_word != b_is_word)
        return a_is_word - b_is_word;
    int by_length = COMPARE(a_length, b_length);
    int by_text = strncmp(a, b, a_length < b_length ? a_length : b_length);
    return (by_length && !a_is_word) || !by_text ? by_length : by_text;
}

static int compare_prereleases(const char *a, const char *b)
{
    if (!a || !b)
        return !a - !b;
    for (;; a++, b++) {
        size_t a_length = strspn(a, LABEL_CHARACTERS);
        size_t b_length = strspn(b, LABEL_CHARACTERS);
        int order = compare_label(a, a_length, b, b_length);
        a += a_length;
        b += b_length;
        if (order || *a != '.' || *b != '.')
            return order ? order : (*a == '.') - (*b == '.');
    }
}

static int compare_numbers(const Version *a, const Version *b, int count)
{
    for (int i = 0; i < count; i++) {
        if (a->numbers[i] != b->numbers[i])
            return COMPARE(a->numbers[i], b->numbers[i]);
    }
    return 0;
}

// How many numbers must match exactly under `^` or `~`.
static int fixed_numbers(char sign, const Version *bound)
{
    int count = sign == '~' ? 2 : 1;
    while (sign == '^' && count < 3 && !bound->numbers[count - 1])
        count++;
    return count < bound->count ? count : bound->count;
}

static const char *read_comparison(const char *at, const Version *version, bool *holds)
{
    char sign = '=';
    if (*at && strchr("<>=^~", *at))
        sign = *at++;
    bool or_equal = (sign == '<' || sign == '>') && *at == '=';
    at += or_equal;
    Version bound;
    at = read_version(at + strspn(at, " "), &bound);
    if (!at || (*at && !strchr(" ,|", *at)))
        return NULL;
    int order = compare_numbers(version, &bound, bound.count);
    if (!order && bound.count == 3)
        order = compare_prereleases(version->prerelease, bound.prerelease);
    if (sign == '^' || sign == '~')
        *holds = order >= 0 && !compare_numbers(version, &bound, fixed_numbers(sign, &bound));
    else if (!order)
        *holds = sign == '=' || or_equal;
    else
        *holds = sign == (order < 0 ? '<' : '>');
    return at;
}

// False if the range is malformed.
static bool evaluate(const char *range, const Version *version, bool *matches)
{
    *matches = false;
    bool all_hold = true;
    for (const char *at = range;;) {
        bool holds;
        at = read_comparison(at + strspn(at, " "), version, &holds);
        if (!at)
            return false;
        all_hold = all_hold && holds;
        at += strspn(at, " ");
        if (*at && strncmp(at, "||", 2) != 0) {
            at += *at == ',';
            continue;
        }
        *matches = *matches || all_hold;
        if (!*at)
            return true;
        all_hold = true;
        at += 2;
    }
}

static bool check_length(const char *what, const char *text, Diag *diag)
{
    return strnlen(text, MAX_VERSION_TEXT + 1) <= MAX_VERSION_TEXT ||
           diag_fail(diag,
                     RH_ERROR_BAD_VALUE,
                     "malformed %s '%.32s...': it is longer than %d bytes",
                     what,
                     text,
                     MAX_VERSION_TEXT);
}

bool version_check(const char *version, Diag *diag)
{
    Version parsed;
    if (!check_length("version", version, diag))
        return false;
    return read_whole_version(version, &parsed) ||
           diag_fail(
               diag,
               RH_ERROR_BAD_VALUE,
               "malformed version '%s': write MAJOR.MINOR.PATCH, such as 1.0.0 or 2.1.0-beta.1",
               version);
}

bool range_check(const char *range, Diag *diag)
{
    bool matches;
    if (!check_length("version range", range, diag))
        return false;
    return evaluate(range, &(Version){0}, &matches) ||
           diag_fail(
               diag,
               RH_ERROR_BAD_VALUE,
               "malformed version range '%s': write one such as '*', '1.2', '^1.2', '~1.2.3', "
               "'>=1.0 <3' or '1 || 2'",
               range);
}

bool range_matches(const char *range, const char *version)
{
    Version parsed;
    bool matches;
    return read_whole_version(version, &parsed) && evaluate(range, &parsed, &matches) && matches;
}
