// Says what a transaction did, or why it did not: in the log and in the history.
#ifndef PLUGINS_LOAD_REPORT_H
#define PLUGINS_LOAD_REPORT_H

#include "plugins/transaction.h"

// Gives the history's event, which it keeps, or NULL if out of memory.
HistoryEvent *load_report_success(const Transaction *transaction);

// For the first load on a state that replaces another; see StateSwap.heading.
void load_report_swap(const Transaction *transaction, const char *heading);

// Puts a heading before the cause in `diag`, and gives it one of the console's three codes.
void load_report_failure(const Transaction *transaction, Diag *diag);

#endif
