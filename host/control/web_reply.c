#include "control/web_reply.h"

#include "base/array.h"
#include "control/answer.h"
#include "control/embedded.h"

extern const EmbeddedFile web_files[];

#define JSON_TYPE "application/json"

// With trusted types required and none allowed, the browser refuses to parse any string as markup.
#define POLICY                                                                          \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static const char *const headers[][2] = {
    {"Content-Security-Policy", POLICY},
    {"Referrer-Policy", "no-referrer"}, // The address holds the token.
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

static const char *const types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

// Takes the response, which may be NULL.
static enum MHD_Result queue(struct MHD_Connection *connection,
                             unsigned status,
                             const char *type,
                             struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    bool is_whole = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; is_whole && i < LENGTH(headers); i++)
        is_whole = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = is_whole ? MHD_queue_response(connection, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

static const char *type_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < LENGTH(types); i++) {
        if (strcmp(types[i][0], extension) == 0)
            return types[i][1];
    }
    return "application/octet-stream";
}

enum MHD_Result web_reply_file(struct MHD_Connection *connection, const char *name)
{
    const EmbeddedFile *file = web_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        Diag diag;
        diag_set(&diag, RH_ERROR_NOT_FOUND, "the inspector has no such file");
        return web_reply_failure(connection, MHD_HTTP_NOT_FOUND, &diag);
    }
    struct MHD_Response *response =
        MHD_create_response_from_buffer(file->size, (void *)file->bytes, MHD_RESPMEM_PERSISTENT);
    return queue(connection, MHD_HTTP_OK, type_of(name), response);
}

enum MHD_Result web_reply_download(struct MHD_Connection *connection, int file, size_t size)
{
    struct MHD_Response *response = MHD_create_response_from_fd(size, file);
    if (!response)
        close(file);
    return queue(connection, MHD_HTTP_OK, type_of(""), response);
}

static struct MHD_Response *take_text(Text *text)
{
    struct MHD_Response *response = NULL;
    if (!text->failed)
        response =
            MHD_create_response_from_buffer_with_free_callback(text->length, text->bytes, free);
    if (!response)
        text_free(text);
    *text = (Text){0};
    return response;
}

enum MHD_Result web_reply_json(struct MHD_Connection *connection, unsigned status, Text *json)
{
    return queue(connection, status, JSON_TYPE, take_text(json));
}

enum MHD_Result
web_reply_failure(struct MHD_Connection *connection, unsigned status, const Diag *diag)
{
    Text json = {0};
    answer_write_failure(diag, &json);
    return web_reply_json(connection, status, &json);
}

enum MHD_Result web_reply_methods(struct MHD_Connection *connection, const char *allowed)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_USAGE, "this address takes only %s", allowed);
    Text json = {0};
    answer_write_failure(&diag, &json);
    struct MHD_Response *response = take_text(&json);
    if (response && !MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, allowed)) {
        MHD_destroy_response(response);
        return MHD_NO;
    }
    return queue(connection, MHD_HTTP_METHOD_NOT_ALLOWED, JSON_TYPE, response);
}
