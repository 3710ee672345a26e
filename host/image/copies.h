// A host's private folder, where each build's file is copied to a path that is never used again.
// Any thread may use it.
#ifndef IMAGE_COPIES_H
#define IMAGE_COPIES_H

#include "base/diag.h"

typedef struct Copies Copies;

// Makes the folder under $TMPDIR, or /tmp, for its owner alone, and removes those that dead hosts
// left there.
Copies *copies_create(Diag *diag);
Copies *copies_retain(Copies *copies);
// The last release removes the folder and all that is in it. NULL does nothing.
void copies_release(Copies *copies);

// Absolute. Others may keep files there, under names that do not start with a digit. If somebody
// has removed the folder, this makes another, with another name. The string lasts as `copies` does.
const char *copies_folder(Copies *copies);

// Makes a new, empty folder inside it. Gives a path to free. Fails if code cannot run there.
char *copies_make_folder(Copies *copies, Diag *diag);

#endif
