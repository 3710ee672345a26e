#include "plugins/data_files.h"

#include "os/files.h"
#include "types/heap.h"
#include "types/value.h"
#include "types/value_json.h"
#include "json/parse.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static bool parse(const DataFile *file, const Text *text, void *value, Diag *diag)
{
    const Layout *layout = file->decl->layout;
    json_t *json = json_text_parse(file->path, text_string(text), text->length, diag);
    if (!json)
        return false;
    ValueReader reader = {.needs_nul = true, .heap = file->heap};
    memcpy(value, layout->defaults, layout->type->size);
    bool parsed = value_from_json(layout->type, json, value, &reader, diag);
    json_decref(json);
    if (!parsed)
        json_text_blame(file->path, text->bytes, text->length, reader.path, diag);
    return parsed;
}

static bool take_candidate(DataFile *file, const Text *text, Diag *diag)
{
    text_clear(&file->candidate);
    text_add_bytes(&file->candidate, text->bytes, text->length);
    file->has_candidate = !file->candidate.failed;
    return file->has_candidate || diag_no_memory(diag);
}

static bool take(DataFile *file, const Text *text, Diag *diag)
{
    Text good = {0};
    text_add_bytes(&good, text->bytes, text->length);
    void *value = good.failed ? NULL : value_allocate(file->decl->layout);
    bool taken = value ? parse(file, text, value, diag) : diag_no_memory(diag);
    if (taken) {
        memcpy(file->value, value, file->decl->layout->type->size);
        Text older = file->good;
        file->good = good;
        good = older;
    }
    free(value);
    text_free(&good);
    return taken;
}

DataChange data_file_refresh(DataFile *file, Diag *diag)
{
    Text text = {0};
    bool read = file_read(file->path, MAX_DATA_FILE, &text, diag);
    uint64_t seen = read ? XXH3_64bits(text.bytes, text.length)
                         : XXH3_64bits(diag->message, strlen(diag->message));
    DataChange change = DATA_SAME;
    if (seen != file->seen && !file->decl->layout)
        change = read && take_candidate(file, &text, diag) ? DATA_CANDIDATE : DATA_BAD;
    else if (seen != file->seen)
        change = read && take(file, &text, diag) ? DATA_TAKEN : DATA_BAD;
    file->seen = seen;
    text_free(&text);
    return change;
}

static bool open_prefabs(DataFile *file, const DataFile *earlier, const Log *log, Diag *diag)
{
    if (earlier)
        text_add_bytes(&file->good, earlier->good.bytes, earlier->good.length);
    if (!file->path || file->good.failed)
        return diag_no_memory(diag);
    if (earlier && earlier->is_recorded)
        return take_candidate(file, &earlier->good, diag);
    if (data_file_refresh(file, diag) == DATA_CANDIDATE)
        return true;
    if (diag->code == RH_ERROR_IO)
        diag_append(diag, "\n  RH_PREFABS reads this file, which belongs beside the plugin");
    if (!earlier || diag->code == RH_ERROR_NO_MEMORY)
        return false;
    log_warning(log, "%s\n  " LAST_GOOD_PREFABS, diag->message);
    return true;
}

bool data_file_open(DataFile *file,
                    const DataDecl *decl,
                    Heap *heap,
                    const char *folder,
                    const DataFile *earlier,
                    const Log *log,
                    Diag *diag)
{
    *file = (DataFile){.decl = decl, .heap = heap, .path = path_join(folder, decl->path)};
    if (!decl->layout)
        return open_prefabs(file, earlier, log, diag);
    file->value = value_allocate(decl->layout);
    if (!file->path || !file->value || !heap_add_literals(heap, decl->layout->type->literals))
        return diag_no_memory(diag);
    // Builds other than the recorded ones may need their own file.
    if (earlier && earlier->is_recorded && take(file, &earlier->good, diag))
        return true;
    if (data_file_refresh(file, diag) == DATA_TAKEN)
        return true;
    Diag ignored;
    if (diag->code == RH_ERROR_IO)
        diag_append(diag,
                    "\n  RH_DATA(%s) reads this file, which belongs beside the plugin",
                    decl->name);
    if (!earlier || diag->code == RH_ERROR_NO_MEMORY || !take(file, &earlier->good, &ignored))
        return false;
    log_warning(log,
                "%s\n  the last good values stay, but the next start would fail",
                diag->message);
    return true;
}

DataChange data_file_take(DataFile *file, Bytes bytes, Diag *diag)
{
    Text text = {.bytes = (char *)bytes.data, .length = bytes.size};
    if (!file->decl->layout)
        return take_candidate(file, &text, diag) ? DATA_CANDIDATE : DATA_BAD;
    return take(file, &text, diag) ? DATA_TAKEN : DATA_BAD;
}

void data_file_free(DataFile *file)
{
    free(file->path);
    free(file->value);
    text_free(&file->good);
    text_free(&file->candidate);
}
