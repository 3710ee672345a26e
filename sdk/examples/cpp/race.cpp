// A plugin in C++17: `rehull run race.cpp`, then `rehull ctl race:standings`.
//
// Components are plain data, but the code around them is ordinary C++. Catch what you throw: an
// exception that leaves a callback counts as a fault.
#include <rehull/plugin.h>

#include <algorithm>
#include <string>
#include <vector>

RH_PLUGIN("race", "1.0.0");

// A struct of your own, with member functions, can be a field once it is described.
struct Motion {
    float distance;
    float speed;

    void advance(float seconds)
    {
        distance += speed * seconds;
    }
};
RH_DESCRIBE(Motion, (float, distance), (float, speed));

// A std::string or a std::vector cannot be a field. A text and a list take their places.
RH_LIST(Ticks, uint64_t);
RH_COMPONENT(Runner, "race:runner", (Motion, motion), (rh_text, team, "no team"), (Ticks, laps));

static constexpr float LAP = 50; // Metres.
RH_QUERY(runners, RH_READ(Runner));

static void run(rh_batch *batch)
{
    Runner *first = rh_write(batch, Runner);
    std::for_each(first, first + batch->count, [=](Runner &runner) {
        runner.motion.advance(batch->dt);
        if (runner.motion.distance >= LAP * (rh_length(batch->world, runner.laps) + 1))
            rh_push(batch->world, &runner.laps, rh_tick(batch->world));
    });
}
RH_SYSTEM(run, RH_PHASE_TICK, RH_WRITE(Runner));

// Lets rh_each take a lambda that captures.
template <class Visit> static void each_batch(rh_world *world, rh_query query, Visit visit)
{
    auto call = [](rh_batch *batch, void *user) {
        (*static_cast<Visit *>(user))(batch);
        return true;
    };
    rh_each(world, query, call, &visit);
}

static bool standings(rh_world *world)
{
    std::vector<std::pair<float, std::string>> field;
    each_batch(world, runners, [&](rh_batch *batch) {
        const Runner *runner = rh_read(batch, Runner);
        for (uint32_t i = 0; i < batch->count; i++) {
            const char *name = rh_name_of(world, batch->entities[i]);
            const std::string team = rh_chars(world, runner[i].team);
            field.emplace_back(runner[i].motion.distance,
                               (name ? name : "a stranger") + (" of " + team));
        }
    });
    std::sort(field.rbegin(), field.rend());

    int place = 0;
    for (const auto &[distance, name] : field) {
        const std::string line = std::to_string(++place) + ". " + name;
        rh_reply(world, "%s, %.0f m", line.c_str(), distance);
    }
    return true;
}
RH_COMMAND(standings, "standings", "List the runners, the leader first.");

static bool start(rh_world *world, rh_load_reason reason)
{
    if (reason != RH_LOAD_FIRST)
        return true;
    const rh_text team = rh_text_from(world, "the meadow");
    return rh_set(world, rh_named(world, "hare"), Runner, {{0, 60}, team}) &&
           rh_set(world, rh_named(world, "tortoise"), Runner, {{100, 6}, team});
}
RH_ON_LOAD(start);
