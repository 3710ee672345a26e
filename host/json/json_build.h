// Include json/build.h instead.
#include "json/build.h"
