// The thread that looks at the file system, so that the host's thread need not. It scans when it is
// given a new query and whenever a watched file may have changed, and decides nothing.
#ifndef LOADER_SCANNER_H
#define LOADER_SCANNER_H

#include "base/strings.h"
#include "compile/sources.h"
#include "image/build.h"
#include "os/file_set.h"
#include "os/wait.h"

typedef struct Scanner Scanner;

// What to look at, until the next query.
typedef struct ScanQuery {
    Strings watched;   // Paths to search for plugins, now and after each change.
    Strings requested; // Paths to search for the present request.
    Strings files;     // Headers, data files and others whose state is wanted.
} ScanQuery;

// A plugin's recipe, and which of the query's paths lead to it.
typedef struct Found {
    Recipe recipe;
    bool watched;
    bool requested;
} Found;

typedef struct Scan {
    ARRAY(Found) found; // One for each origin.
    ARRAY(Diag) errors; // Of the requested paths.
    FileSet files;      // The query's, and the origins and sources of all that was found.
    bool complete;      // If not, a folder could not be read, and another scan follows soon.
    const char *why_polling;
    Recipes recipes; // Holds the strings of `found`.
} Scan;

// It rings the doorbell when it has a scan.
Scanner *scanner_start(Doorbell *doorbell, bool poll_files, Diag *diag);
// NULL does nothing.
void scanner_stop(Scanner *scanner);

// Takes the query over. False if there was no memory for all of it.
bool scanner_set_query(Scanner *scanner, ScanQuery *query);
// The newest scan under the latest query, or NULL if there is none that has not been taken.
Scan *scanner_take(Scanner *scanner);
// NULL does nothing.
void scan_free(Scan *scan);

// Releases the build on the scanner's thread, since removing its private copy takes longer than
// the rest of a reload.
void scanner_release_build(Scanner *scanner, Build *build);

#endif
