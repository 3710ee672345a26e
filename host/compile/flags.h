// The flags that users add: those of a compile_flags.txt, and of a command line.
#ifndef COMPILE_FLAGS_H
#define COMPILE_FLAGS_H

#include "base/strings.h"
#include "compile/sources.h"

#define FLAGS_FILE "compile_flags.txt"

enum {
    MAX_FLAGS_FILE = 1 << 20 // Bytes.
};

// Adds the flags of the file at the absolute path, if there is one, with the paths in them made
// absolute. What the user must mend is RH_ERROR_BAD_PLUGIN.
bool flags_read(const char *path, Strings *flags, Diag *diag);

// Adds those that are for compiling the language or, with LANGUAGE_NONE, for linking.
void flags_select(const Strings *flags, Language language, Strings *selected);

// False if a flag makes the compiler read or write a file that it does not list.
bool flags_allow_caching(const Strings *flags);
// Whether any is for the linker alone. Words without a dash count only `with_files`.
bool flags_affect_link(const Strings *flags, bool with_files);

// Adds the folders that the flags put on the include path.
void flags_include_folders(const Strings *flags, Strings *folders);
// Adds the files that they name for reading: archives, objects and response files.
void flags_input_files(const Strings *flags, Strings *files);

bool flags_have_sanitizer(const Strings *flags);

#endif
