// Reads what a plugin declares from its file, running none of it.
#ifndef MANIFEST_MANIFEST_H
#define MANIFEST_MANIFEST_H

#include "plan/declaration.h"

enum {
    MAX_PLUGIN_FILE = 1 << 30,  // Bytes.
    MAX_TASK_PAYLOAD = 1 << 16, // Bytes.
};

typedef struct Manifest Manifest;

// Where the host writes an rh_id or an rh_query.
typedef struct IdSlot {
    uint64_t address; // From the image's base.
    uint32_t id;
} IdSlot;

// From the bytes of a shared object, which may be anything at all. A failure is
// RH_ERROR_BAD_PLUGIN (or RH_ERROR_NO_MEMORY), and its message has the cause but no file name.
Manifest *manifest_read(const void *bytes, size_t size, Diag *diag);
// From the running program's own rh_plugin. Its addresses are then from a base of zero.
Manifest *manifest_read_own(const rh_manifest *manifest, Diag *diag);
void manifest_free(Manifest *manifest);

const PluginDecl *manifest_plugin(const Manifest *manifest);
const IdSlot *manifest_slots(const Manifest *manifest, uint32_t *count);
// All zero for the program's own.
const struct Linkage *manifest_linkage(const Manifest *manifest);

typedef enum Probe {
    PROBE_PLUGIN,  // It exports rh_plugin. Its manifest may yet be bad.
    PROBE_LIBRARY, // A sound shared object or program that does not.
    PROBE_BROKEN,  // It cannot be told. Making a build of it gives the cause.
} Probe;

// Reads only the file's headers and symbols.
Probe manifest_probe(const char *path);

#endif
