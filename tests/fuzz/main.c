// fuzz TARGET CORPUS [OPTION...]: puts the target's seeds into the folder CORPUS, and runs
// libFuzzer with the options. With files in place of the folder, it runs just those.
#include "fuzz/fuzz.h"
#include "os/files.h"

#include <stdio.h>
#include <sys/stat.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const Target *target;

static void write_seeds(const char *corpus)
{
    Seeds seeds = {0};
    target->add_seeds(&seeds);
    for (uint32_t i = 0; i < seeds.count; i++) {
        Text path = {0};
        Diag diag;
        text_format(&path, "%s/seed-%u", corpus, i);
        require_with(file_replace(path.bytes, seeds.items[i].bytes, seeds.items[i].length, &diag),
                     diag.message);
        text_free(&path);
    }
    seeds_free(&seeds);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    char **words = *arguments;
    if (*count < 3 || !(target = target_named(words[1]))) {
        fprintf(stderr, "usage: %s TARGET CORPUS|FILE... [OPTION...]\n", words[0]);
        exit(2);
    }
    struct stat status;
    if (stat(words[2], &status) == 0 && S_ISDIR(status.st_mode))
        write_seeds(words[2]);
    words[1] = words[0];
    ++*arguments;
    --*count;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->run((const char *)bytes, size);
    return 0;
}
