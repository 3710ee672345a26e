// rehull build: compiles a plugin as `run` would, but for any machine of this kind.
#include "cli/cli.h"

#include "compile/compiler.h"
#include "image/build.h"
#include "os/stamp.h"
#include "json/write.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add_sources(const char *path, Recipes *found, Strings *sources, Diag *diag)
{
    uint32_t before = found->list.count;
    if (!sources_find(path, NULL, found, diag))
        return false;
    uint32_t plugin_count = 0;
    for (uint32_t i = before; i < found->list.count; i++) {
        const Recipe *recipe = &found->list.items[i];
        if (!recipe->source_count && !recipe->found)
            return diag_fail(diag,
                             RH_ERROR_USAGE,
                             "%s: not a C or C++ source; objects and libraries go after \"--\"",
                             path);
        plugin_count += recipe->source_count > 0;
        for (uint32_t k = 0; k < recipe->source_count; k++)
            strings_add(sources, recipe->sources[k]);
    }
    if (plugin_count != 1)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "%s: holds the sources of %u plugins, and a build makes one",
                         path,
                         plugin_count);
    return !sources->failed || diag_no_memory(diag);
}

// The first plugin or source that was named gives the origin, and so the compile_flags.txt.
static bool find_recipe(const CommandLine *command,
                        Recipes *found,
                        Strings *sources,
                        Recipe *recipe,
                        Diag *diag)
{
    for (int i = 0; i < command->argument_count; i++)
        if (!add_sources(command->arguments[i], found, sources, diag))
            return false;
    for (uint32_t i = found->list.count; i-- > 0;)
        if (found->list.items[i].source_count)
            *recipe = found->list.items[i];
    strings_sort(sources);
    recipe->sources = sources->list.items;
    recipe->source_count = sources->list.count;
    return true;
}

static bool may_replace(const char *output, const Recipe *recipe, Diag *diag)
{
    bool is_source = source_language(output) != LANGUAGE_NONE;
    for (uint32_t i = 0; i < recipe->source_count; i++)
        is_source |= same_file(output, recipe->sources[i]);
    if (is_source)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "%s: the output would take a source's place",
                         output);
    mode_t mode = stamp_take(output).mode;
    return !mode || S_ISREG(mode) ||
           diag_fail(diag, RH_ERROR_USAGE, "%s: the output must be a regular file", output);
}

// The compilers have process groups of their own, so the terminal's signals do not reach them. A
// signal that arrives here stops them, and takes its usual course once the scratch files are gone.
static bool compile(Compiler *compiler,
                    const Recipe *recipe,
                    const char *output,
                    Compilation *compilation,
                    Diag *diag)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    int cancel = signalfd(-1, &signals, SFD_CLOEXEC);
    if (cancel < 0)
        return diag_errno(diag, "cannot wait for signals");
    sigset_t before;
    sigprocmask(SIG_BLOCK, &signals, &before);
    bool done = compiler_build(compiler, recipe, output, cancel, compilation, diag);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(cancel);
    return done;
}

// Whether the file can load is for `check` and the host to decide, so that is only a warning here.
static int report(const CommandLine *command, const char *output, Text *messages)
{
    Diag diag;
    Build *build = build_create(NULL, (BuildSource){.file = output}, &diag);
    if (!build)
        text_format(messages, "warning: it will not load: %s\n", diag.message);
    bool printed = true;
    if (command->json) {
        json_t *json = json_pack("{s:b, s:{s:o, s:s?, s:s?, s:s?, s:o}}",
                                 "ok",
                                 true,
                                 "result",
                                 "output",
                                 json_printable(output),
                                 "name",
                                 build ? build->plugin->name : NULL,
                                 "version",
                                 build ? build->plugin->version : NULL,
                                 "build",
                                 build ? build->label : NULL,
                                 "warnings",
                                 json_printable(text_string(messages)));
        printed = output_json(json, 0);
    } else {
        output_styled(stderr, STYLE_PLAIN, "%s", text_string(messages));
    }
    build_release(build);
    return printed ? STATUS_OK : STATUS_FAILED;
}

static int report_failure(const CommandLine *command, const Text *messages, Diag *diag)
{
    if (!command->json)
        output_styled(stderr, STYLE_PLAIN, "%s", text_string(messages));
    else if (messages->length)
        diag_append(diag, "\n%s", text_string(messages));
    return command_fail(command, STATUS_FAILED, diag);
}

static Compiler *create_compiler(const CommandLine *command, Diag *diag)
{
    char *sdk = paths_find_sdk(diag);
    if (!sdk)
        return NULL;
    Strings flags = {0};
    for (int i = 0; i < command->passed_count; i++)
        strings_add(&flags, command->passed[i]);
    CompilerOptions options = {.include_folder = sdk, .flags = flags.list.items};
    Compiler *compiler = flags.failed ? NULL : compiler_create(&options);
    if (!compiler)
        diag_no_memory(diag);
    strings_free(&flags);
    free(sdk);
    return compiler;
}

static int build_recipe(const CommandLine *command, const Recipe *recipe, const char *output)
{
    Diag diag;
    Compiler *compiler = create_compiler(command, &diag);
    Compilation compilation = {0};
    int status = compiler && compile(compiler, recipe, output, &compilation, &diag)
                     ? report(command, output, &compilation.messages)
                     : report_failure(command, &compilation.messages, &diag);
    compilation_free(&compilation);
    compiler_destroy(compiler);
    return status;
}

int verb_build(int count, char **words)
{
    const char *output = NULL;
    const Option options[] = {
        {.name = "output",
         .letter = 'o',
         .value = "FILE",
         .help = "the shared object to write",
         .read = option_text,
         .into = &output},
    };
    CommandLine command = {
        .usage = "SOURCE... -o FILE [-- FLAGS]",
        .description =
            "Compiles C and C++ sources to one plugin, as `run` would, with $CC and $CXX.\n"
            "A SOURCE may be a folder that holds one plugin. FLAGS go to the compiler,\n"
            "after those of a compile_flags.txt beside the first source. FILE is replaced\n"
            "in one step, and only if the build succeeds.",
        .epilogue = "Example:\n"
                    "  rehull build mana.c -o mana.so -- -O0 -fsanitize=address",
        .options = options,
        .option_count = LENGTH(options),
        .least = 1,
        .most = ANY_NUMBER,
        .passes_on = true,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    if (!output)
        return command_misused(&command, "name the file to write with -o FILE");
    Recipes found = {0};
    Strings sources = {0};
    Recipe recipe = {0};
    Diag diag;
    bool usable = find_recipe(&command, &found, &sources, &recipe, &diag) &&
                  may_replace(output, &recipe, &diag);
    int status = usable ? build_recipe(&command, &recipe, output)
                        : command_fail(&command, STATUS_USAGE, &diag);
    strings_free(&sources);
    recipes_free(&found);
    return status;
}
