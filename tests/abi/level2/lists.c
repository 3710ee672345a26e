// Uses every statement and call for texts and lists, and each kind of field type. It is valid as
// C17 and as C++17.
#include <rehull/plugin.h>
#include <string.h>
#include <sys/types.h>

RH_PLUGIN("town", "1.0.0");

typedef float Lanes __attribute__((vector_size(16)));
RH_DESCRIBE_AS(Lanes, (float, x), (float, y), (float, z), (float, w));
typedef union __attribute__((aligned(32))) Wide {
    float all[6];
} Wide;
RH_DESCRIBE_AS(Wide, (float, all[6]));

RH_ENUM(Mood, unsigned char, (CALM, 0), (CROSS, 1));
RH_STRUCT(Point, (float, x), (float, y, 2));
RH_STRUCT(Note, (rh_text, words, "none"), (rh_entity, author));
RH_LIST(Path, Point);
RH_LIST(Paths, Path);
RH_LIST(Notes, Note);
RH_LIST(Names, rh_text);
RH_LIST(Flags, bool);
RH_LIST(Counts, unsigned long);
RH_LIST(Wides, Wide);
RH_COMPONENT(Npc,
             "town:npc",
             (rh_text, name, "Odo"),
             (rh_text, titles[2], {"Brewer", "Mayor"}),
             (Note, note),
             (Path, path),
             (Paths, trips),
             (Notes, notes),
             (Names, names),
             (Flags, flags),
             (Counts, counts),
             (Wides, wides));
RH_COMPONENT(Sizes,
             "town:sizes",
             (Lanes, lanes),
             (unsigned, a, 1),
             (unsigned char, b),
             (signed char, c),
             (short, d),
             (unsigned long long, e),
             (long, f),
             (size_t, g),
             (ssize_t, h),
             (Mood, mood));

static Path two_points(rh_world *w)
{
    Path path = {0};
    rh_resize(w, &path, 2);
    return path;
}

static bool start(rh_world *w, rh_load_reason reason)
{
    const rh_entity e = rh_named(w, "odo");
    Npc *npc = rh_ensure(w, e, Npc);
    const Point far = {9, 9};
    npc->name = rh_text_format(w, "%s the %s", rh_chars(w, npc->name), rh_chars(w, npc->titles[0]));
    rh_push(w, &npc->path, {3, 4});
    rh_push(w, &rh_get_mut(w, e, Npc)->path, far);
    rh_insert(w, &npc->path, 0, rh_items(w, two_points(w))[1]);
    rh_erase(w, &npc->path, 2, 1);
    rh_items_mut(w, &npc->path)[0].x = (float)rh_length(w, rh_get(w, e, Npc)->name);
    rh_push(w, &npc->trips, npc->path);
    rh_push(w, &rh_items_mut(w, &npc->trips)[0], far);
    rh_push(w, &npc->notes, {rh_text_from(w, "hi"), e});
    rh_push(w, &npc->names, npc->name);
    rh_push(w, &npc->flags, true);
    rh_push(w, &npc->counts, rh_length(w, rh_items(w, rh_get(w, e, Npc)->trips)[0]));
    rh_resize(w, &npc->wides, 1);
    rh_add(w, e, Sizes);
    return reason == RH_LOAD_FIRST && (uintptr_t)rh_items(w, rh_get(w, e, Npc)->wides) % 32 == 0;
}
RH_ON_LOAD(start);

static bool convert(const rh_old *old, Npc *npc)
{
    return rh_old_length(old, "names") == 0 || rh_old_field(old, "names[0]", rh_text, &npc->name);
}
RH_CONVERT(convert, Npc);
