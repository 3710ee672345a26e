#include "control/client.h"

#include "control/address.h"
#include "control/answer.h"
#include "os/socket.h"
#include "json/parse.h"
#include "json/write.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct Client {
    FILE *answers; // Owns the socket.
};

static bool receive(Client *client, Text *answer, Diag *diag)
{
    ssize_t length = getline(&answer->bytes, &answer->capacity, client->answers);
    answer->length = length > 0 ? (size_t)length : 0;
    return (length > 0 && answer->bytes[length - 1] == '\n') ||
           diag_fail(diag, RH_ERROR_IO, "the host went away unanswered");
}

json_t *client_parse_answer(const Text *answer, Diag *diag)
{
    json_t *json = json_text_parse(NULL, answer->bytes, answer->length, diag);
    if (json_is_boolean(json_object_get(json, "ok")))
        return json;
    if (json || diag->code == RH_ERROR_BAD_VALUE)
        diag_set(diag, RH_ERROR_IO, "what answered is not a rehull host");
    json_decref(json);
    return NULL;
}

// Frees the line.
static bool exchange(Client *client, Text *line, Text *answer, Diag *diag)
{
    text_add(line, "\n");
    if (line->failed) {
        text_free(line);
        return diag_no_memory(diag);
    }
    // A host that has hung up may have said why first, so its answer is read even then.
    if (!socket_send_all(fileno(client->answers), line->bytes, line->length))
        shutdown(fileno(client->answers), SHUT_WR);
    text_free(line);
    return receive(client, answer, diag);
}

static bool send_folder(Client *client, Diag *diag)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/cwd", (int)getpid());
    char *path = getcwd(NULL, 0);
    // The link serves for a path that JSON cannot spell.
    const char *folder = path && utf8_is_valid(path, strlen(path)) ? path : link;
    json_t *object = json_pack("{s:s}", "folder", folder);
    free(path);
    Text line = {0};
    json_text_write(object, 0, &line);
    json_decref(object);
    Text text = {0};
    json_t *answer = exchange(client, &line, &text, diag) ? client_parse_answer(&text, diag) : NULL;
    text_free(&text);
    bool is_accepted = answer && answer_is_ok(answer, diag);
    json_decref(answer);
    return is_accepted;
}

static int connect_by_folder(Diag *diag)
{
    char *path = address_default(diag);
    int socket = path ? socket_connect(path, diag) : -1;
    free(path);
    if (socket < 0 && diag->code == RH_ERROR_NOT_FOUND)
        diag_set(diag,
                 RH_ERROR_NOT_FOUND,
                 "no host is running in this folder: start one here with 'rehull run', or name "
                 "its socket with --socket");
    return socket;
}

Client *client_connect(const char *path, Diag *diag)
{
    int socket = path ? socket_connect(path, diag) : connect_by_folder(diag);
    if (socket < 0)
        return NULL;
    Client *client = calloc(1, sizeof *client);
    if (!client || !(client->answers = fdopen(socket, "r"))) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
        close(socket);
        free(client);
        return NULL;
    }
    if (send_folder(client, diag))
        return client;
    client_close(client);
    return NULL;
}

void client_close(Client *client)
{
    if (client)
        fclose(client->answers);
    free(client);
}

bool client_ask_text(Client *client, const char *line, Text *answer, Diag *diag)
{
    size_t length = strcspn(line, "\n");
    if (line[length] && line[length + 1]) {
        diag_set(diag, RH_ERROR_USAGE, "column %zu: a command must be on one line", length + 1);
        answer_write_failure(diag, answer);
        return !answer->failed || diag_no_memory(diag);
    }
    // The space keeps it from being taken for the line that names a folder.
    Text request = {0};
    text_add(&request, line[0] == '{' ? " " : "");
    text_add_bytes(&request, line, length);
    return exchange(client, &request, answer, diag);
}

json_t *client_ask(Client *client, const char *line, Diag *diag)
{
    Text text = {0};
    json_t *answer =
        client_ask_text(client, line, &text, diag) ? client_parse_answer(&text, diag) : NULL;
    text_free(&text);
    return answer;
}

json_t *client_result(Client *client, const char *line, Diag *diag)
{
    json_t *answer = client_ask(client, line, diag);
    json_t *result = NULL;
    if (answer && answer_is_ok(answer, diag)) {
        result = json_object_get(answer, "result");
        result = result ? json_incref(result) : json_null();
    }
    json_decref(answer);
    return result;
}
