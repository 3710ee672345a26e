// The calling thread's floating-point traps, rounding and flushing to zero, as one number.
#ifndef OS_FLOAT_MODE_H
#define OS_FLOAT_MODE_H

#include <stdint.h>

// Never zero. It is much cheaper than fegetenv.
uint64_t float_mode_get(void);
void float_mode_set(uint64_t mode);

// In a signal handler: turns traps off in the code that it will return to.
void float_mode_stop_traps(void *signal_context);

#endif
