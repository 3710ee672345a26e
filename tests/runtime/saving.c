// When a host saves by itself, and when it must not.
#include "runtime/program.h"
#include "support/inject.h"

#include <dirent.h>
#include <poll.h>
#include <unistd.h>

TestSuite(saving, .init = scratch_enter, .fini = scratch_leave);

static const rh_host_options saved = {.struct_size = sizeof saved, .save_file = "world.save"};

static const char *run_for(rh_host_options options, int ticks)
{
    TestHost *host = test_host(options);
    program_attach(host->host);
    test_run(host, "tick %d", ticks);
    const char *hash = test_hash(host);
    test_host_destroy(host);
    assert_contains(test_take_log(host), "unloading");
    return hash;
}

// Equal only if no file was made, removed or rewritten.
static const char *saves(void)
{
    return run_program("sh", "-c", "ls -i *.save*; cksum *.save*").out;
}

Test(saving, a_resumed_run_equals_an_unbroken_one_whatever_unload_hooks_do)
{
    run_for(saved, 3);
    cr_assert_str_eq(run_for(saved, 4), run_for((rh_host_options){0}, 7));
}

Test(saving, a_host_that_fails_at_the_start_leaves_the_save_alone)
{
    run_for(saved, 1);
    run_for(saved, 1);
    const char *before = saves();

    rh_host_options eager = saved;
    eager.autosave_seconds = 1e-6F;
    TestHost *host = test_host(eager);
    cr_assert(rh_host_poll(host->host));
    program_attach(host->host);
    cr_assert(!rh_host_load(host->host, (const char *[]){"missing.so"}, 1));
    cr_assert(rh_host_poll(host->host));
    rh_error error;
    cr_assert(!rh_host_create(&saved, &error) && error == RH_ERROR_TAKEN);
    test_host_destroy(host);

    host = test_host(saved);
    program_attach(host->host);
    host_discard(host->host);
    cr_assert_str_eq(saves(), before);
}

Test(saving, a_damaged_save_is_refused_and_kept)
{
    write_file("world.save", "not a save");
    rh_error error;
    cr_assert(!rh_host_create(&saved, &error) && error == RH_ERROR_BAD_SAVE);
    cr_assert_str_eq(read_file("world.save", NULL), "not a save");
}

Test(saving, destroy_says_that_the_last_save_failed)
{
    write_file("folder/file", "");
    TestHost *host = test_host((rh_host_options){.save_file = "folder/world.save"});
    test_run(host, "spawn");
    cr_assert_eq(run_program("rm", "-r", "folder").status, 0);
    cr_assert(!rh_host_save(host->host, NULL));
    cr_assert_eq(rh_host_last_error(host->host), RH_ERROR_IO);
    test_take_log(host);
    cr_assert(!rh_host_destroy(host->host));
    assert_contains(test_take_log(host), "error: ");
}

Test(saving, the_descriptor_wakes_the_host_for_an_autosave)
{
    TestHost *host = test_host((rh_host_options){.save_file = "a.save", .autosave_seconds = 0.01F});
    test_run(host, "spawn");
    while (access("a.save", F_OK) != 0) {
        struct pollfd ready = {.fd = rh_host_descriptor(host->host), .events = POLLIN};
        cr_assert(poll(&ready, 1, 120000) != 0);
        cr_assert(rh_host_poll(host->host));
    }
    test_host_destroy(host);
}

Test(saving, the_opened_file_is_kept_before_a_load_drops_its_values)
{
    run_for(saved, 1);
    size_t size;
    const char *opened = read_file("world.save", &size);
    write_bytes("opened", opened, size);
    TestHost *host = test_host(saved);
    test_load(host,
              compile_plugin("changed",
                             SOURCE(RH_PLUGIN("program", "2.0.0");
                                    RH_COMPONENT(Tally, "program:tally", (int, other));)));
    test_run(host, "save");
    test_host_destroy(host);
    const char *find_copy = "for file in world.save*; do cmp -s opened $file && echo $file; done";
    const char *copy = run_program("sh", "-c", find_copy).out;
    cr_assert_str_not_empty(copy);
    assert_contains(test_take_log(host), formatted("%.*s", (int)strcspn(copy, "\n"), copy));
}

static bool start(TestHost *host, const char *path)
{
    Diag diag;
    cr_assert(host_start(host->host, &path, 1, false, &diag));
    while (host_start_state(host->host) == START_PENDING) {
        poll(&(struct pollfd){.fd = rh_host_descriptor(host->host), .events = POLLIN}, 1, -1);
        rh_host_poll(host->host);
    }
    return host_start_state(host->host) == START_COMPLETE;
}

Test(saving, a_start_loads_what_it_can_and_the_scene_applies_only_without_a_save)
{
    write_file("plugins/good.c", "#include <rehull/plugin.h>\nRH_PLUGIN(\"good\", \"1.0.0\");");
    write_file("plugins/bad.c", "#include <rehull/plugin.h>\nRH_PLUGIN(\"bad\", \"1.0.0\"); oops");
    write_file("scene.json", "{\"entities\": [{}]}");
    Diag diag;
    TestHost *host = test_host(saved);
    cr_assert(!start(host, "plugins"));
    assert_result(host, "plugins", "[{'name': 'good'}]");
    cr_assert(host_apply_first_scene(host->host, "scene.json", &diag), "%s", diag.message);
    test_host_destroy(host);

    host = test_host(saved);
    cr_assert(host_apply_first_scene(host->host, "scene.json", &diag));
    assert_result(host, "count", "1");
    test_host_destroy(host);
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    cr_assert(folder && closedir(folder) == 0);
    return count;
}

Test(saving, creation_survives_any_one_failure)
{
    run_for(saved, 1);
    const char *before = saves();
    int descriptors = count_descriptors();
    bool failed_one = true;
    for (uint64_t n = 1; failed_one; n++) {
        rh_error error;
        inject_failure(INJECT_ALL, n);
        rh_host *host = rh_host_create(&saved, &error);
        failed_one = inject_stop();
        cr_assert(host ? error == RH_OK : failed_one && error != RH_OK);
        cr_assert(rh_host_destroy(host));
        cr_assert_eq(count_descriptors(), descriptors, "call %d", (int)n);
    }
    assert_contains(before, run_program("cksum", "world.save").out);
}
