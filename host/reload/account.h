// Says what a transaction did, or why it did not: in the log, in the history and as JSON.
#ifndef RELOAD_ACCOUNT_H
#define RELOAD_ACCOUNT_H

#include "reload/transaction.h"

// Gives the history's event, which it keeps, or NULL if out of memory.
json_t *account_success(const Transaction *transaction);

// Puts a heading before the cause in `diag`, and gives it one of the console's three codes.
void account_failure(const Transaction *transaction, Diag *diag);

#endif
