#include "os/float_mode.h"

#include <ucontext.h>

#define NOT_ZERO (UINT64_C(1) << 63)

#if defined(__x86_64__)

enum {
    SSE_FLAGS = 0x3f, // Exceptions that have happened. They are no part of the mode.
    SSE_MASKS = 0x1f80,
    X87_MASKS = 0x3f,
    X87_PENDING = 0x80ff,
};

uint64_t float_mode_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return NOT_ZERO | (uint64_t)x87 << 32 | (__builtin_ia32_stmxcsr() & ~(uint32_t)SSE_FLAGS);
}

void float_mode_set(uint64_t mode)
{
    uint16_t x87 = (uint16_t)(mode >> 32);
    // An earlier exception would trap as soon as its trap is on.
    __asm__ volatile("fnclex; fldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr((uint32_t)mode);
}

void float_mode_stop_traps(void *signal_context)
{
    fpregset_t registers = ((ucontext_t *)signal_context)->uc_mcontext.fpregs;
    registers->mxcsr |= SSE_MASKS;
    registers->cwd |= X87_MASKS;
    registers->swd &= ~X87_PENDING;
}

#else

#include <fpu_control.h>
#include <signal.h>

enum {
    TRAPS = 0x9f00
};

uint64_t float_mode_get(void)
{
    fpu_control_t control;
    _FPU_GETCW(control);
    return NOT_ZERO | control;
}

void float_mode_set(uint64_t mode)
{
    _FPU_SETCW((fpu_control_t)mode);
}

// The kernel puts this record first.
void float_mode_stop_traps(void *signal_context)
{
    ((struct fpsimd_context *)((ucontext_t *)signal_context)->uc_mcontext.__reserved)->fpcr &=
        ~TRAPS;
}

#endif
