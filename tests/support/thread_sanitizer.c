// Lets Criterion start under ThreadSanitizer. Criterion shares memory with its workers at the
// address 0x2000'0000'0000 + (rand_r() << 24), and on x86-64 the sanitizer keeps nearly all of that
// range for itself. This rand_r picks among the addresses from 0x5500'0000'0000, which it leaves to
// programs.
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__) && defined(__x86_64__)
int rand_r(unsigned *seed)
{
    *seed = *seed * 1103515245 + 12345;
    return 0x350000 + (int)(*seed >> 16) % 0x4000;
}
#endif
