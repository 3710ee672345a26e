// What C can learn of another language's exception, by the Itanium C++ ABI.
#ifndef GUARD_EXCEPTIONS_H
#define GUARD_EXCEPTIONS_H

#include <stddef.h>
#include <unwind.h>

// Describes an exception in flight, and disposes of it as a `catch (...)` would.
void exception_catch(struct _Unwind_Exception *exception, char *text, size_t size);

#endif
