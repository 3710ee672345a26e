// Include one of these instead.
#include "json/parse.h"
#include "json/write.h"
