// Include json/members.h instead.
#include "json/members.h"
