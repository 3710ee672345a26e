// Looks for the RH_PLUGIN statement in the text of a C or C++ source, without a preprocessor.
#ifndef COMPILE_SOURCE_SCAN_H
#define COMPILE_SOURCE_SCAN_H

#include <stddef.h>
#include <stdint.h>

// Zero if there is none outside comments, literals, directives and `#if 0`. Otherwise a hash of how
// it spells the plugin's name.
uint64_t source_scan(const char *text, size_t length);

#endif
