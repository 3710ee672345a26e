// The function table that plugins call.
#ifndef API_API_H
#define API_API_H

#include "schedule/module.h"

extern const ApiTables api_tables;

#endif
