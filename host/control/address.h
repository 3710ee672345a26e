// Where the socket is when nobody names it: in the user's own folder, /tmp/rehull-UID or else
// $REHULL_SOCKET_DIR, under a name made from the working folder's identity. Every spelling of that
// folder thus gives the same socket, and nothing is written into it.
#ifndef CONTROL_ADDRESS_H
#define CONTROL_ADDRESS_H

#include "base/diag.h"

// A path to free.
char *address_default(Diag *diag);

// Makes the folder that holds such a path, or checks that nobody else can write to it.
bool address_prepare_folder(const char *path, Diag *diag);

#endif
