#include "control/web_guard.h"

#include "base/array.h"

#include <stdio.h>
#include <strings.h>
#include <sys/random.h>

enum {
    DEFAULT_HTTP_PORT = 80 // Browsers leave it out of both headers.
};

bool web_guard_init(WebGuard *guard, uint16_t port, Diag *diag)
{
    uint8_t bytes[WEB_TOKEN_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return diag_errno(diag, "cannot draw a token for the inspector");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(guard->token + 2 * i, sizeof "ff", "%02x", bytes[i]);
    guard->port = port;
    return true;
}

static bool names_this_server(const WebGuard *guard, const char *scheme, const char *header)
{
    static const char *const names[] = {WEB_ADDRESS, "localhost"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        char own[sizeof "http://localhost:65535"];
        snprintf(own, sizeof own, "%s%s:%u", scheme, names[i], guard->port);
        if (strcasecmp(header, own) == 0)
            return true;
        *strrchr(own, ':') = '\0';
        if (guard->port == DEFAULT_HTTP_PORT && strcasecmp(header, own) == 0)
            return true;
    }
    return false;
}

// Takes the same time however many digits are right.
static bool has_token(const WebGuard *guard, const char *path)
{
    if (path[0] != '/' || strcspn(path + 1, "/") != WEB_TOKEN_LENGTH)
        return false;
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < WEB_TOKEN_LENGTH; i++)
        difference |= (uint8_t)(path[1 + i] ^ guard->token[i]);
    return difference == 0;
}

const char *web_guard_admit(const WebGuard *guard,
                            const char *host,
                            const char *origin,
                            const char *path,
                            Diag *diag)
{
    if (!host || !names_this_server(guard, "", host))
        diag_set(diag,
                 RH_ERROR_DENIED,
                 "the Host header must be " WEB_ADDRESS ":%u or localhost:%u",
                 guard->port,
                 guard->port);
    else if (origin && !names_this_server(guard, "http://", origin))
        diag_set(diag, RH_ERROR_DENIED, "the Origin header names another site");
    else if (!has_token(guard, path))
        diag_set(diag,
                 RH_ERROR_DENIED,
                 "the token is missing or wrong; open the address that this host printed");
    else
        return path + 1 + WEB_TOKEN_LENGTH;
    return NULL;
}
