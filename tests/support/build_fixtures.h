// What the tests of manifests, builds, images and trials share.
#ifndef TESTS_PLUGIN_BUILD_FIXTURES_H
#define TESTS_PLUGIN_BUILD_FIXTURES_H

#include "image/build.h"
#include "support/scratch.h"

#define SDK_FLAG "-I" SOURCE_DIR "/sdk/include"
#define PLUGIN_P "RH_PLUGIN(\"p\", \"1.0.0\");\n"

// Uses every statement of the SDK, in C and C++ alike. It has no include.
extern const char every_statement[];

// Enters a scratch folder, whose subfolder "tmp" is TMPDIR and holds `fixture_copies`.
void builds_enter(void);
void builds_leave(void);
extern Copies *fixture_copies;

// Runs a compiler, which must succeed.
void require_success(Outcome outcome);

// A build with a private copy. It must be good.
Build *good_build(const char *file);
// The message for a file that must be refused as a bad plugin.
const char *refusal_of(const char *file);

// The plugin as JSON, without line numbers, which compilers count differently.
const char *declared_text(const PluginDecl *plugin);

size_t entries_in(const char *folder);

#endif
