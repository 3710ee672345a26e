// Tells when files may have changed. Every event is only a hint: the user of a Watch looks at all
// its files afresh in each round, and names them again as it does.
#ifndef OS_WATCH_H
#define OS_WATCH_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Watch Watch;

// `matters` says which new files of a watched folder are worth a round. With `poll`, or where
// inotify cannot be used, a round is simply due several times a second. NULL if out of memory.
Watch *watch_create(bool (*matters)(const char *name), bool poll);
void watch_destroy(Watch *watch);

// Readable when watch_read has events to take. May be negative.
int watch_descriptor(const Watch *watch);
void watch_read(Watch *watch);

// The clock_now at which a round is due, a little after the last event, or NEVER.
int64_t watch_deadline(const Watch *watch);

// Why it has to poll, or NULL.
const char *watch_trouble(const Watch *watch);

// True if events were lost, or a file was closed long after its last write. A file may then have
// changed although its stamp has not.
bool watch_begin_round(Watch *watch);

// Name an absolute path before looking at it. It need not exist, and any folder or symbolic link on
// the way to it may come and go. True if somebody is in the middle of writing it.
bool watch_file(Watch *watch, const char *path);
// The same for a folder and its entries. It may have been read already.
void watch_folder(Watch *watch, const char *path);

// Stops watching whatever the round did not name. After one that is not `complete` it keeps all,
// and another is soon due.
void watch_end_round(Watch *watch, bool complete);

#endif
