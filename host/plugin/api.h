// The function table that plugins call.
#ifndef PLUGIN_API_H
#define PLUGIN_API_H

#include "schedule/module.h"

extern const ApiTables api_tables;

#endif
