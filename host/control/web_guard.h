// Who may use the web inspector. Its commands run code, and loopback is open to every user of the
// machine and to every page in a browser. So a request must know the token, and must not come by
// another name (DNS rebinding) or from another site.
#ifndef CONTROL_WEB_GUARD_H
#define CONTROL_WEB_GUARD_H

#include "base/diag.h"

#define WEB_ADDRESS "127.0.0.1"

enum {
    WEB_TOKEN_LENGTH = 32 // Hexadecimal digits.
};

typedef struct WebGuard {
    char token[WEB_TOKEN_LENGTH + 1];
    uint16_t port;
} WebGuard;

// Draws a new token.
bool web_guard_init(WebGuard *guard, uint16_t port, Diag *diag);

// Gives what follows "/TOKEN" in the path, or NULL with the reason. `host` and `origin` are the
// request's headers, and NULL if it has none.
const char *web_guard_admit(const WebGuard *guard,
                            const char *host,
                            const char *origin,
                            const char *path,
                            Diag *diag);

#endif
