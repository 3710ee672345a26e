// The console commands that HTTP requests carry. None runs inside libmicrohttpd: once its line is
// whole, its connection is suspended and it waits its turn here. So the time that a pass gives to
// commands does not grow with the number of clients.
#ifndef CONTROL_WEB_COMMANDS_H
#define CONTROL_WEB_COMMANDS_H

#include "control/executor.h"

#include <microhttpd.h>

enum {
    MAX_WEB_CONNECTIONS = 64,
    MAX_WEB_BODY = 1 << 20, // Bytes.
};

typedef struct WebCommand WebCommand;

typedef struct WebCommands {
    Executor *executor; // NULL once the host is stopping.
    WebCommand *waiting[MAX_WEB_CONNECTIONS];
    uint32_t count;
} WebCommands;

typedef enum WebRoute {
    ROUTE_COMMAND,   // The body is the line, and the reply its answer.
    ROUTE_RECORDING, // The line is a `record`, and the reply the file that it wrote.
} WebRoute;

// The access handler's part for a request that is a command: it gets that call's arguments, from
// the first call on. Whatever it puts in `*state` is for web_command_destroy.
enum MHD_Result web_commands_handle(WebCommands *commands,
                                    WebRoute route,
                                    struct MHD_Connection *connection,
                                    const char *upload,
                                    size_t *upload_size,
                                    void **state);
void web_command_destroy(WebCommand *command);

// Gives each waiting command at most one step, and starts none after `end`. True if it has resumed
// a connection, which only MHD_run will notice.
bool web_commands_advance(WebCommands *commands, int64_t end);

// Whether another advance would get on without anything to wait for.
bool web_commands_are_eager(const WebCommands *commands);

// Answers every waiting command, and all that come later, with the news that the host is stopping.
void web_commands_stop(WebCommands *commands);

#endif
