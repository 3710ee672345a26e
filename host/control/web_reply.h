// The inspector's HTTP responses. Every one carries the headers that confine the page.
#ifndef CONTROL_WEB_REPLY_H
#define CONTROL_WEB_REPLY_H

#include "base/diag.h"
#include "base/text.h"

#include <microhttpd.h>

// Each gives what an access handler returns: MHD_NO, which hangs up, if out of memory.

// One of the page's files, or 404.
enum MHD_Result web_reply_file(struct MHD_Connection *connection, const char *name);

// A line of JSON. Takes the text's bytes, and leaves it empty.
enum MHD_Result web_reply_json(struct MHD_Connection *connection, unsigned status, Text *json);

// The bytes of an open file, whose descriptor it takes.
enum MHD_Result web_reply_download(struct MHD_Connection *connection, int file, size_t size);

// A refusal, in the form of a command's failed answer.
enum MHD_Result
web_reply_failure(struct MHD_Connection *connection, unsigned status, const Diag *diag);

// 405, for a route that takes only these methods.
enum MHD_Result web_reply_methods(struct MHD_Connection *connection, const char *allowed);

#endif
