// The trial writes a mark at each stage, among whatever the plugin prints. The last mark tells a
// constructor's fault from a destructor's, and a constructor that exits with zero from success.
#include "image/trial.h"

#include "image/image.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"

#define MARK "\n[rehull trial] "
#define STARTED MARK "started\n"
#define REFUSED MARK "refused\n" // What dlerror said follows.
#define LOADED MARK "loaded\n"
#define PASSED MARK "passed\n"

enum {
    LAST_WORDS = 512 // Bytes of the plugin's output that a message quotes.
};

static bool say(int report, const char *text)
{
    return file_write_all(report, text, strlen(text));
}

static bool refuse(int report, const char *cause)
{
    (void)(say(report, REFUSED) && say(report, cause));
    return false;
}

bool trial_serve(const char *file, int report)
{
    Diag diag;
    if (!say(report, STARTED))
        return false;
    Build *build = build_create(NULL, (BuildSource){.file = file}, &diag);
    if (!build)
        return refuse(report, diag.message);
    Image image = {.build = build};
    const char *error = image_open_for_trial(&image, file, &diag);
    if (error)
        return refuse(report, error);
    image_construct(&image);
    say(report, LOADED);
    // A host would not run them either.
    if (!image_is_still_in_use(&image))
        image_destruct(&image);
    return say(report, PASSED);
}

// What follows the mark, or NULL. The output may hold NULs.
static const char *after(const Text *output, const char *mark)
{
    const char *found = memmem(text_string(output), output->length, mark, strlen(mark));
    return found ? found + strlen(mark) : NULL;
}

static void append_end(const ProcessResult *result, int64_t timeout, Diag *diag)
{
    const char *signal = sigabbrev_np(result->status);
    if (result->end == PROCESS_TIMED_OUT)
        diag_append(diag, "hung, and was stopped after %g s", (double)timeout / SECOND);
    else if (result->end == PROCESS_EXITED)
        diag_append(diag, "exited with status %d", result->status);
    else if (result->end == PROCESS_SIGNALLED && signal)
        diag_append(diag, "crashed with SIG%s (%s)", signal, sigdescr_np(result->status));
    else
        diag_append(diag, "crashed or exited");
}

static void append_last_words(const Build *build, const char *words, Diag *diag)
{
    size_t length = strlen(words);
    while (length && words[length - 1] == '\n')
        length--;
    size_t start = length > LAST_WORDS ? length - LAST_WORDS : 0;
    char last[LAST_WORDS + 1] = {0};
    memcpy(last, words + start, length - start);
    if (!length)
        return;
    diag_append(diag, "\n%s", start ? "..." : "");
    build_append_unmasked(build, last, diag);
}

static bool judge(const Build *build, TrialOptions options, const ProcessResult *result, Diag *diag)
{
    const Text *output = &result->output;
    if (result->end == PROCESS_CANCELLED)
        return diag_fail(diag, RH_ERROR_CANCELLED, "%s: its trial was cancelled", build->origin);
    // A plugin that prints a great deal pushes the later marks out.
    bool ended_well = result->end == PROCESS_EXITED && result->status == 0;
    if (after(output, PASSED) || (result->output_cut && ended_well))
        return true;
    if (after(output, REFUSED))
        return build_explain_dlerror(build, after(output, REFUSED), diag);
    const char *words = after(output, LOADED);
    const char *culprit = words ? "a destructor" : "a constructor";
    if (words || (words = after(output, STARTED))) {
        diag_set(diag, RH_ERROR_BAD_PLUGIN, "%s: in a trial load, %s ", build->origin, culprit);
    } else {
        diag_set(diag,
                 RH_ERROR_IO,
                 "%s: `%s " TRIAL_VERB "` did not begin a trial load; it ",
                 build->origin,
                 options.program);
        words = text_string(output);
    }
    append_end(result, options.timeout, diag);
    append_last_words(build, words, diag);
    return false;
}

bool trial_run(Build *build, TrialOptions options, Diag *diag)
{
    if (!build_restore_copy(build, diag))
        return false;
    if (!options.timeout)
        options.timeout = TRIAL_DEFAULT_SECONDS * SECOND;
    const char *const arguments[] = {options.program, TRIAL_VERB, build->copy_path, NULL};
    ProcessResult result = {0};
    bool ran = process_run(arguments, options.timeout, options.cancel, &result, diag) &&
               (!result.output.failed || diag_no_memory(diag));
    if (!ran)
        diag_prefix(diag, "%s: cannot run a trial load: ", build->origin);
    bool passed = ran && judge(build, options, &result, diag);
    text_free(&result.output);
    return passed;
}
