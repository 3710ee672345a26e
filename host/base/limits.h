// The limits of size, count and nesting that more than one layer enforces. docs/limits.md lists
// these and the rest.
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

enum {
    MAX_PLUGIN_NAME = 64, // Bytes.
    MAX_KEY = 255,        // Bytes of "plugin:name".
    MAX_TAG_NAME = 200,   // Bytes.
    MAX_NAME = 255,       // Bytes of the name of an entity, a world, a field or a callback.
    MAX_TYPE_SIZE = 1 << 20,
    MAX_TYPE_ALIGN = 64,
    MAX_TYPE_DEPTH = 16,
    MAX_SPAWN_VALUES = 4096, // Components given to one spawn.
    MAX_TERMS = 4096,        // In one query.
    MAX_TERM_DEPTH = 32,     // Of groups in one query.
    MAX_COMPONENT_TYPES = 1 << 20,
    MAX_WORLDS = 1 << 16,
    MAX_ENTITIES = 1 << 30,
    MAX_QUEUED_CHANGES = 1 << 24, // Between two flushes.
    MAX_QUEUED_BYTES = 1 << 30,
};

#endif
