#include "base/diag.h"

#include "base/array.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *name;
    const char *meaning;
} errors[] = {
    [RH_OK] = {"ok", "nothing has failed"},
    [RH_ERROR_NO_ENTITY] = {"no_entity", "the entity does not live in this world"},
    [RH_ERROR_ABSENT] = {"absent", "the entity lacks the component"},
    [RH_ERROR_STALE] = {"stale", "the reference is stale"},
    [RH_ERROR_NO_OWNER] = {"no_owner", "the plugin that owns the key is not running"},
    [RH_ERROR_DENIED] = {"denied", "only the component's owner may do that"},
    [RH_ERROR_MISUSE] = {"misuse", "the call is wrong, or not allowed here"},
    [RH_ERROR_NOT_FOUND] = {"not_found", "nothing has that name"},
    [RH_ERROR_TAKEN] = {"taken", "the name is taken"},
    [RH_ERROR_BAD_VALUE] = {"bad_value", "a value is malformed or out of range"},
    [RH_ERROR_LIMIT] = {"limit", "a limit would be passed"},
    [RH_ERROR_NO_MEMORY] = {"no_memory", "out of memory"},
    [RH_ERROR_CANCELLED] = {"cancelled", "a callback returned false"},
    [RH_ERROR_FAULT] = {"fault", "the callback faulted"},
    [RH_ERROR_IO] = {"io", "a file or a process could not be used"},
    [RH_ERROR_BAD_PLUGIN] = {"bad_plugin", "the file is not a plugin that can load"},
    [RH_ERROR_REFUSED] = {"refused", "the load conflicts with what is loaded"},
    [RH_ERROR_LOAD_FAILED] = {"load_failed", "the load failed and was undone"},
    [RH_ERROR_BAD_SAVE] = {"bad_save", "the save is damaged or too new"},
    [RH_ERROR_USAGE] = {"usage", "the command is unknown or has wrong arguments"},
    [RH_ERROR_EXPECTATION] = {"expectation", "something else was expected"},
    [RH_ERROR_DIVERGED] = {"diverged", "a replay did not give what was recorded"},
};

static void write_from(Diag *diag, size_t start, const char *format, va_list arguments)
{
    size_t room = sizeof diag->message - start;
    int length = vsnprintf(diag->message + start, room, format, arguments);
    if (length > 0 && (size_t)length >= room)
        memcpy(diag->message + sizeof diag->message - sizeof "...", "...", sizeof "...");
}

void diag_set(Diag *diag, rh_error code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag->code = code;
    write_from(diag, 0, format, arguments);
    va_end(arguments);
}

void diag_append(Diag *diag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_from(diag, strlen(diag->message), format, arguments);
    va_end(arguments);
}

void diag_prefix(Diag *diag, const char *format, ...)
{
    char rest[sizeof diag->message];
    memcpy(rest, diag->message, strlen(diag->message) + 1);
    va_list arguments;
    va_start(arguments, format);
    write_from(diag, 0, format, arguments);
    va_end(arguments);
    diag_append(diag, "%s", rest);
}

void diag_set_errno(Diag *diag, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    diag->code = cause == ENOMEM ? RH_ERROR_NO_MEMORY : RH_ERROR_IO;
    write_from(diag, 0, format, arguments);
    va_end(arguments);
    char buffer[128];
    diag_append(diag, ": %s", strerror_r(cause, buffer, sizeof buffer));
    errno = cause;
}

const char *error_name(rh_error code)
{
    return code < LENGTH(errors) ? errors[code].name : "unknown";
}

rh_error error_named(const char *name)
{
    for (rh_error code = RH_OK; name && code < LENGTH(errors); code++) {
        if (strcmp(errors[code].name, name) == 0)
            return code;
    }
    return RH_OK;
}

const char *error_meaning(rh_error code)
{
    return code < LENGTH(errors) ? errors[code].meaning : "an unknown error";
}
