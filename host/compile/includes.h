// Where a compiler looks for headers, and which other files could take the place of one it found.
#ifndef COMPILE_INCLUDES_H
#define COMPILE_INCLUDES_H

#include "base/strings.h"

// Whether it lies in a folder that only the system's packages or its administrator change.
bool include_is_systems(const char *path);
bool include_is_inside(const char *path, const char *folder);

// Adds each name by which an #include could have found the header in one of the folders.
void include_names(const char *header, const Strings *folders, Strings *names);

// Adds the names that the text asks about with __has_include. False if what the compiler makes of
// the text may depend on a file in some other way that it does not report.
bool include_scan(const char *text, Strings *names);

// The sources' folders are on the include path, where a file named like a system header would be
// taken for it, even by the system's other headers. If the headers that a compile read show this,
// it makes the folder `forwarders`, in which each of the other names leads to its header, and gives
// true. The compile should then be repeated with that folder in place of the sources' for <names>.
bool include_make_forwarders(const Strings *headers,
                             const Strings *source_folders,
                             const Strings *system_folders,
                             const char *forwarders);

#endif
