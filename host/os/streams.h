// The C library's streams, after a jump out of one of its functions.
#ifndef OS_STREAMS_H
#define OS_STREAMS_H

// Unlocks every open FILE that the calling thread has locked.
void streams_unlock_own(void);

#endif
