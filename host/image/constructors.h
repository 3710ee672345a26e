// The host runs a build's constructors and destructors itself. The dynamic loader would hold its
// lock while they run, which a fault would leave locked, and would run the destructors of every
// build that is still mapped when the process exits.
#ifndef IMAGE_CONSTRUCTORS_H
#define IMAGE_CONSTRUCTORS_H

#include "manifest/elf_file.h"

#include <link.h>

// Renames the dynamic entries that lead to them, such that the loader passes them over, or with
// `hidden` false gives them their names back. `bytes` are those of `file`.
void constructors_hide(const ElfFile *file, char *bytes, bool hidden);

// Those of one mapped image, with the destructors that its code has registered so far.
typedef struct Constructors Constructors;

// `size` is that of the image in memory. NULL if out of memory.
Constructors *constructors_create(const struct link_map *image, uintptr_t size);
void constructors_run(Constructors *constructors);
// Does nothing unless the constructors have all returned, and nothing a second time.
void constructors_run_destructors(Constructors *constructors);
// None of its destructors will run, not even those of thread-local variables.
void constructors_cancel_destructors(Constructors *constructors);

// Whether all of its destructors have run.
bool constructors_are_undone(const Constructors *constructors);
// Whether a thread still has the destructor of a thread-local variable to run.
bool constructors_await_thread(const Constructors *constructors);

// Of an image that `stays` mapped, only the destructors of thread-local variables may still run.
void constructors_release(Constructors *constructors, bool stays);

// An image calls these in place of __cxa_atexit, __cxa_finalize and __cxa_thread_atexit.
int constructors_at_exit(void (*function)(void *), void *argument, void *owner);
void constructors_finalize(void *owner);
int constructors_at_thread_exit(void (*function)(void *), void *argument, void *owner);

#endif
