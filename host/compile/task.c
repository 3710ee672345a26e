#include "compile/task.h"

#include "os/files.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

void task_scratch_path(const Task *task, uint32_t index, const char *ending, char *path)
{
    snprintf(path, SCRATCH_PATH_SIZE, "%s/%u%s", task->scratch, index, ending);
}

bool task_run(const Task *task, const Strings *command, ProcessResult *result, Diag *diag)
{
    while (sem_wait(&task->compiler->slots) != 0 && errno == EINTR)
        continue;
    *result = (ProcessResult){0};
    struct pollfd cancel = {.fd = task->cancel, .events = POLLIN};
    bool ran = poll(&cancel, 1, 0) > 0
                   ? diag_fail(diag, RH_ERROR_CANCELLED, "the compiler was interrupted")
                   : toolchain_run(command, task->cancel, result, diag);
    sem_post(&task->compiler->slots);
    return ran;
}

Made task_make(const Task *task,
               const Strings *command,
               const char *product,
               const char *verb,
               Text *messages,
               Diag *diag)
{
    Strings whole = {0};
    strings_add_all(&whole, command);
    strings_add_each(&whole, "-o", product);
    ProcessResult result;
    bool ran = task_run(task, &whole, &result, diag);
    strings_free(&whole);
    text_add(messages, text_string(&result.output));
    if (result.output_cut)
        text_add(messages, "\n(the compiler said more, which is left out)\n");
    text_free(&result.output);
    if (!ran)
        return MADE_NOTHING;
    // A compiler that fails leaves no product, so this holds also where the status is lost.
    if (result.status == 0 && access(product, F_OK) == 0)
        return result.end == PROCESS_EXITED ? MADE_SURELY : MADE_PROBABLY;
    if (result.end == PROCESS_SIGNALLED)
        diag_set(diag,
                 RH_ERROR_IO,
                 "%s was killed by signal %d",
                 command->list.items[0],
                 result.status);
    else
        diag_set(diag, RH_ERROR_BAD_PLUGIN, "does not %s", verb);
    return MADE_NOTHING;
}

bool task_restore(const CacheEntry *entry, const char *product, Text *messages)
{
    if (!entry->product.length ||
        !file_create(product, ACCESSPERMS, entry->product.bytes, entry->product.length))
        return false;
    text_add(messages, text_string(&entry->messages));
    return true;
}
