#include "fuzz/fuzz.h"

#include "os/files.h"
#include "json/write.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const Target *target_named(const char *name)
{
    static const Target *const targets[] = {&manifest_target,
                                            &baseline_target,
                                            &save_target,
                                            &scene_target,
                                            &console_target,
                                            &query_target,
                                            &prefabs_target,
                                            &recording_target,
                                            &compile_target};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        if (!strcmp(targets[i]->name, name))
            return targets[i];
    }
    return NULL;
}

void seeds_add(Seeds *seeds, Text text)
{
    require(!text.failed && array_push(seeds, text));
}

static Text contents_of(const char *path)
{
    Text text = {0};
    Diag diag;
    require_with(file_read(path, 1 << 20, &text, &diag), diag.message);
    return text;
}

void seeds_add_file(Seeds *seeds, const char *path)
{
    seeds_add(seeds, contents_of(path));
}

void seeds_add_json(Seeds *seeds, const json_t *json)
{
    require(json);
    Text text = {0};
    json_text_write(json, 0, &text);
    seeds_add(seeds, text);
}

void seeds_add_parts(Seeds *seeds, const char *path, const char *separator)
{
    Text whole = contents_of(path);
    for (const char *at = text_string(&whole); *at;) {
        const char *end = strstr(at, separator);
        Text part = {0};
        text_add_bytes(&part, at, end ? (size_t)(end - at) : strlen(at));
        at += part.length + (end ? strlen(separator) : 0);
        seeds_add(seeds, part);
    }
    text_free(&whole);
}

void seeds_free(Seeds *seeds)
{
    for (uint32_t i = 0; i < seeds->count; i++)
        text_free(&seeds->items[i]);
    array_free(seeds);
}

void requirement_failed(const char *file, int line, const char *what, const char *detail)
{
    Text printable = {0};
    text_add_printable(&printable, detail);
    fprintf(stderr, "%s:%d: not so: %s\n%s\n", file, line, what, text_string(&printable));
    abort();
}

void require_explained(const Diag *diag)
{
    require(diag->code != RH_OK && *diag->message);
    require_with(diag->code != RH_ERROR_NO_MEMORY, diag->message);
}

static bool mend_hash(char *bytes, size_t size, const Diag *diag)
{
    char stored[17];
    char right[17];
    const char *complaint = strstr(diag->message, "the stored hash is ");
    if (!complaint ||
        sscanf(complaint, "the stored hash is %16s, but the layout's is %16s", stored, right) != 2)
        return false;
    char *found = memmem(bytes, size, stored, 16);
    if (found)
        memcpy(found, right, 16);
    return found != NULL;
}

bool parse_mending_hashes(Parse *parse, const char *bytes, size_t size)
{
    // Of the exact size, so that the sanitizer sees a read past its end.
    char *copy = malloc(size + !size);
    require(copy);
    memcpy(copy, bytes, size);
    bool accepted = false;
    for (int tries = 0; tries < 4; tries++) {
        Diag diag = {0};
        if ((accepted = parse(copy, size, &diag)))
            break;
        require_explained(&diag);
        if (!mend_hash(copy, size, &diag))
            break;
    }
    free(copy);
    return accepted;
}

char *folder_make(void)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = path_join(temporary ? temporary : "/tmp", "rehull-fuzz-XXXXXX");
    require(folder && mkdtemp(folder));
    return folder;
}

int memory_file(const char *bytes, size_t size, char path[PATH_MAX])
{
    int file = memfd_create("input", MFD_CLOEXEC);
    require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    require(path_format(path, "/proc/self/fd/%d", file));
    return file;
}
