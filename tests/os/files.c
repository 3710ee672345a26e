#include "os/files.h"

#include "support/inject.h"
#include "support/scratch.h"
#include "support/search.h"

#include <errno.h>
#include <unistd.h>

TestSuite(files, .init = scratch_enter, .fini = scratch_leave);

static void replace(const char *path, const char *text)
{
    Diag diag;
    cr_assert(file_replace(path, text, strlen(text), &diag), "%s", diag.message);
}

Test(files, replacing_follows_a_link_to_a_file_that_is_yet_to_be_made)
{
    write_file("dumps/other", "");
    cr_assert(symlink("first.json", "dumps/latest") == 0 && symlink("dumps/latest", "link") == 0);
    replace("link", "new");
    cr_assert_str_eq(read_file("dumps/first.json", NULL), "new");
    struct stat status;
    cr_assert(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
}

Test(files, replacing_keeps_the_permissions_whatever_the_umask)
{
    write_file("shared", "old");
    cr_assert(chmod("shared", 0664) == 0);
    umask(077);
    replace("shared", "new");
    struct stat status;
    cr_assert(stat("shared", &status) == 0);
    cr_assert_eq(status.st_mode & 0777, 0664);
}

Test(files, a_failed_replacement_leaves_only_what_was_there)
{
    write_file("file", "old");
    for (uint64_t n = 1;; n++) {
        Diag diag;
        inject_failure(INJECT_ALL, n);
        bool done = file_replace("file", "new", 3, &diag);
        cr_assert_eq(done, !inject_stop());
        cr_assert_str_eq(read_file("file", NULL), done ? "new" : "old");
        cr_assert_eq(search_count(search_files(".", ".")), 1);
        if (done)
            break;
    }
}

Test(files, creating_spares_a_file_that_is_there)
{
    write_file("file", "old");
    cr_assert(!file_create("file", 0666, "new", 3) && errno == EEXIST);
    cr_assert_str_eq(read_file("file", NULL), "old");
}
