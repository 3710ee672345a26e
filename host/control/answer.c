#include "control/answer.h"

#include "json/write.h"

json_t *answer_failure(const Diag *diag)
{
    json_t *error = json_pack("{s:s, s:o}",
                              "code",
                              error_name(diag->code),
                              "message",
                              json_printable(diag->message));
    return json_pack("{s:b, s:o}", "ok", false, "error", error);
}

void answer_write_failure(const Diag *diag, Text *text)
{
    json_t *answer = answer_failure(diag);
    json_text_write(answer, 0, text);
    text_add(text, "\n");
    json_decref(answer);
}

void answer_write_stopped(Text *text)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_CANCELLED, "the host stopped before the command was done");
    answer_write_failure(&diag, text);
}

bool answer_is_ok(const json_t *answer, Diag *diag)
{
    if (json_is_true(json_object_get(answer, "ok")))
        return true;
    const json_t *error = json_object_get(answer, "error");
    const char *message = json_string_value(json_object_get(error, "message"));
    rh_error code = error_named(json_string_value(json_object_get(error, "code")));
    // A newer host may have codes that this program has not.
    code = code ? code : RH_ERROR_IO;
    return diag_fail(diag, code, "%s", message ? message : error_meaning(code));
}
