// A host inside the test's own process, driven through its console. A step that fails, fails the
// test. Strings and JSON that these return last until the test ends; do not free them.
//
//     TestHost *host = test_host((rh_host_options){.on_layout_change = RH_LAYOUT_MIGRATE});
//     test_load(host, compile_plugin("mana", SOURCE(...)));
//     assert_result(host, "get wizard mana:mana", "{'value': 20, 'max': 100}");
//     assert_contains(test_fail(host, "not_found", "get wizzard"), "wizard");
//     test_host_destroy(host);
#ifndef SUPPORT_HOST_H
#define SUPPORT_HOST_H

#include "runtime/runtime.h"
#include "support/scratch.h"

typedef struct TestHost {
    rh_host *host;
    Console *console; // Leads to the Ecs, the Schedule and the PluginSet.
    Text log;         // Each message as "info: ", "warning: " or "error: ", its text and a newline.
} TestHost;

// Fills in struct_size, the log and the SDK's folder. It catches signals, whatever the options say.
TestHost *test_host(rh_host_options options);
// The final save, if there is one, must succeed. The log can still be read afterwards.
void test_host_destroy(TestHost *host);

// What was logged since the last call.
const char *test_take_log(TestHost *host);

// Runs a command that must succeed, and gives its result.
PRINTF(2) json_t *test_run(TestHost *host, const char *format, ...);
// The same, as a person would read it, without the last newline.
PRINTF(2) const char *test_text(TestHost *host, const char *format, ...);
// Runs a command that must fail with the code, such as "refused", and gives its message.
PRINTF(3) const char *test_fail(TestHost *host, const char *code, const char *format, ...);

// Loads shared objects, sources or folders as one group, and gives the report.
json_t *test_load_paths(TestHost *host, const char *const *paths);
#define test_load(host, ...) test_load_paths(host, (const char *const[]){__VA_ARGS__, NULL})

const char *test_hash(TestHost *host);

// The value on one line.
const char *json_line(const json_t *json);
// The first object in the array whose member `key` is that string. There must be one.
json_t *json_find(const json_t *array, const char *key, const char *string);

// `expected` is JSON in which ' stands for ". Numbers compare by value, and an object may have more
// members than are expected, unless none are.
void assert_json_at(const char *file, int line, const json_t *actual, const char *expected);
#define assert_json(actual, expected) assert_json_at(__FILE__, __LINE__, actual, expected)
#define assert_result(host, command, expected) assert_json(test_run(host, "%s", command), expected)

#endif
