#include "support/build_fixtures.h"

#include "plan/declaration_json.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

const char every_statement[] =
    "RH_PLUGIN(\"mana\", \"1.2.3\");\n"
    "RH_DEPENDS(\"motion\", \"^1.0\");\n"
    "RH_SOFT_DEPENDS(\"audio\", \"*\");\n"
    "enum { ROWS = 2 };\n"
    "#define WIDTH (2 * 2 + 1)\n"
    "RH_STRUCT(Aim, (float, x), (float, y, -1));\n"
    "RH_ENUM(School, int8_t, (FIRE, -3), (FROST, 5));\n"
    "RH_COMPONENT(Mana, \"mana:mana\", (float, value, 20), (char, titles[ROWS][WIDTH], {\"a\"}),\n"
    "             (Aim, aims[2]), (School, school, FROST), (bool, on, true), (rh_entity, pet));\n"
    "RH_COMPONENT(Position, \"motion:position\", (double, x));\n"
    "RH_TAG(Silenced, \"mana:silenced\");\n"
    "RH_EVENT(Hit, \"mana:hit\", (int, amount, 3));\n"
    "RH_SERVICE(Pay, \"mana:pay\", (uint16_t, cost));\n"
    "RH_MIGRATE(Mana); RH_LAYOUT_VERSION(Mana, 2); RH_OWNER_WRITES(Mana); RH_TRANSIENT(Silenced);\n"
    "RH_RENAMED(Mana, amount, value); RH_RENAMED(Aim, up, y);\n"
    "RH_MIGRATE(Position); RH_LAYOUT_VERSION(Position, 7); RH_RENAMED(Position, left, x);\n"
    "RH_QUERY(casters, RH_READ(Mana), RH_ANY(RH_TAGGED(\"boss\"), RH_NOT(RH_READ(Silenced))));\n"
    "RH_DATA(tuning, Aim, \"data/tuning.json\");\n"
    "void step(rh_batch *b) { rh_count(b->world, casters); }\n"
    "RH_SYSTEM(step, RH_PHASE_POST_TICK, RH_AFTER(\"motion\"), RH_WRITE(Mana), RH_PARALLEL,\n"
    "          RH_OPTIONAL_READ(Position), RH_BEFORE(\"view:draw\"));\n"
    "static bool hit(rh_world *w, rh_entity e, Hit *h) { return true; }\n"
    "RH_ON_EVENT(hit, Hit, RH_PRIORITY(-3), RH_NONE(Silenced));\n"
    "static bool cast(rh_world *w, const Aim *aim) { return true; }\n"
    "RH_COMMAND(cast, \"cast-at\", \"casts a spell\", Aim);\n"
    "static void job(rh_world *w, const double *n) {} RH_TASK(job, double);\n"
    "static void ring(rh_world *w, rh_entity e) {} RH_TIMER(ring);\n"
    "static void see(rh_batch *b, rh_cause c) {}\n"
    "RH_ON_ENTER(see, RH_READ(Mana)); RH_ON_LEAVE(see, RH_READ(Mana));\n"
    "static void moved(rh_world *w, rh_entity e, const Position *a, const Position *b) {}\n"
    "RH_ON_CHANGE(moved, Position);\n"
    "static bool pay(rh_world *w, Pay *p) { return true; } RH_PROVIDE(pay, Pay);\n"
    "static bool convert(const rh_old *o, Mana *m) { return true; } RH_CONVERT(convert, Mana);\n"
    "static bool start(rh_world *w, rh_load_reason r) { return true; } RH_ON_LOAD(start);\n"
    "static void stop(rh_world *w) {} RH_ON_UNLOAD(stop);\n"
    "static void visit(rh_world *w, rh_load_reason r) {} RH_ON_WORLD(visit);\n";

Copies *fixture_copies;

void builds_enter(void)
{
    scratch_enter();
    cr_assert(mkdir("tmp", 0700) == 0);
    cr_assert(setenv("TMPDIR", "tmp", true) == 0);
    Diag diag;
    fixture_copies = copies_create(&diag);
    cr_assert(fixture_copies, "%s", diag.message);
}

void builds_leave(void)
{
    copies_release(fixture_copies);
    scratch_leave();
}

void require_success(Outcome outcome)
{
    cr_assert(outcome.status == 0, "%s", outcome.err);
}

Build *good_build(const char *file)
{
    Diag diag;
    Build *build = build_create(fixture_copies, (BuildSource){.file = file}, &diag);
    cr_assert(build, "%s", diag.message);
    return build;
}

const char *refusal_of(const char *file)
{
    Diag diag;
    Build *build = build_create(fixture_copies, (BuildSource){.file = file}, &diag);
    cr_assert(!build, "%s was accepted", file);
    cr_assert(diag.code == RH_ERROR_BAD_PLUGIN, "%s", diag.message);
    cr_assert(strstr(diag.message, file) == diag.message, "%s", diag.message);
    return formatted("%s", diag.message);
}

const char *declared_text(const PluginDecl *plugin)
{
    json_t *json = plugin_decl_to_json(plugin);
    static const char *const lists[] = {"systems", "callbacks"};
    for (size_t i = 0; i < 2; i++) {
        const json_t *list = json_object_get(json, lists[i]);
        for (size_t k = 0; k < json_array_size(list); k++)
            json_object_del(json_array_get(list, k), "line");
    }
    char *text = json_dumps(json, JSON_COMPACT);
    cr_assert(text);
    const char *kept = formatted("%s", text);
    free(text);
    json_decref(json);
    return kept;
}

size_t entries_in(const char *folder)
{
    DIR *entries = opendir(folder);
    cr_assert(entries, "%s", folder);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    return count - 2;
}
