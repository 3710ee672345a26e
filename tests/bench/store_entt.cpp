// EnTT's side of the workloads. Storages, views and the group are looked up once, and deferred work
// goes through plain vectors into EnTT's range operations.
#include "store.h"

#ifndef ENTT_RELEASE

Store *entt_store(const Workload *, bool)
{
    return nullptr;
}

#else

#include <entt/entity/registry.hpp>
#include <entt/signal/dispatcher.hpp>

#include <cstdlib>
#include <vector>

// Left to itself, the compiler folds them all into `run`, and then stops inlining EnTT's own calls.
#define TIMED [[gnu::noinline, gnu::flatten]]

namespace
{

struct Tag {
};

struct Part {
    uint32_t first;
    uint32_t others[3];
};

struct Ping {
    uint32_t number;
};

template <class T> using Storage = entt::storage_for_t<T>;
using Entities = std::vector<entt::entity>;
using Moving = entt::view<entt::get_t<Position, Velocity>>;
using Team = entt::view<entt::get_t<Position, Velocity, Tag>>;
using Group = entt::group<entt::owned_t<Position, Velocity>>;

struct EnttStore : Store {
    entt::registry registry;
    Storage<Position> &positions = registry.storage<Position>();
    Storage<Velocity> &velocities = registry.storage<Velocity>();
    Moving moving{positions, velocities};
    Group group;
    std::vector<Team> teams;
    std::vector<Storage<Part> *> parts;
    entt::dispatcher dispatcher;
    uint64_t pinged = 0;

    Entities handles;
    Entities shuffled;
    Entities queue;
    std::vector<Health> queued_healths;
    std::vector<Position> queued_positions;
    std::vector<Velocity> queued_velocities;

    EnttStore(Store head, bool grouped)
        : Store(head), handles(head.workload->count), shuffled(handles)
    {
        if (grouped)
            group = registry.group<Position, Velocity>();
        dispatcher.sink<Ping>().connect<&EnttStore::hear>(*this);
    }

    // Made on first use, since destroying an entity visits every storage.
    Storage<Health> &healths()
    {
        return registry.storage<Health>();
    }

    // ---- Entities ----

    TIMED void spawn()
    {
        for (uint32_t i = 0; i < workload->count; i++) {
            entt::entity entity = handles[i] = registry.create();
            positions.emplace(entity, workload->positions[i]);
            velocities.emplace(entity, workload->velocities[i]);
        }
    }

    TIMED void spawn_bulk(const Position *new_positions, const Velocity *new_velocities)
    {
        registry.create(handles.begin(), handles.end());
        positions.insert(handles.begin(), handles.end(), new_positions);
        velocities.insert(handles.begin(), handles.end(), new_velocities);
    }

    TIMED void spawn_queued()
    {
        queued_positions.clear();
        queued_velocities.clear();
        for (uint32_t i = 0; i < workload->count; i++) {
            queued_positions.push_back(workload->positions[i]);
            queued_velocities.push_back(workload->velocities[i]);
        }
        spawn_bulk(queued_positions.data(), queued_velocities.data());
    }

    TIMED void spawn_bulk_queued()
    {
        queued_positions.assign(workload->positions, workload->positions + workload->count);
        queued_velocities.assign(workload->velocities, workload->velocities + workload->count);
        spawn_bulk(queued_positions.data(), queued_velocities.data());
    }

    TIMED void destroy()
    {
        for (entt::entity entity : handles)
            registry.destroy(entity);
    }

    TIMED void destroy_queued()
    {
        queue = handles;
        registry.destroy(queue.begin(), queue.end());
    }

    // ---- Components ----

    TIMED void iterate()
    {
        auto move = [](Position &position, const Velocity &velocity) {
            advance(&position, &velocity, DT);
        };
        if (!teams.empty())
            for (const Team &team : teams)
                team.each(move);
        else if (group)
            group.each(move);
        else
            moving.each(move);
    }

    TIMED uint64_t get() const
    {
        uint64_t sum = 0;
        for (uint32_t i = 0; i < shuffled.size(); i++)
            sum += read_weight(&positions.get(shuffled[i]), i);
        return sum;
    }

    TIMED void add()
    {
        Storage<Health> &storage = healths();
        for (entt::entity entity : handles)
            storage.emplace(entity, Health{FULL_HEALTH});
    }

    TIMED void remove()
    {
        Storage<Health> &storage = healths();
        for (entt::entity entity : handles)
            storage.remove(entity);
    }

    TIMED void add_queued(const entt::entity *next, size_t count)
    {
        queue.clear();
        queued_healths.clear();
        for (size_t i = 0; i < count; i++) {
            queue.push_back(*next++);
            queued_healths.push_back(Health{FULL_HEALTH});
        }
        healths().insert(queue.begin(), queue.end(), queued_healths.begin());
    }

    TIMED void remove_queued(const entt::entity *next, size_t count)
    {
        queue.clear();
        for (size_t i = 0; i < count; i++)
            queue.push_back(*next++);
        healths().remove(queue.begin(), queue.end());
    }

    // ---- Events ----

    void hear(const Ping &ping)
    {
        pinged += ping.number;
    }

    TIMED uint64_t emit()
    {
        pinged = 0;
        for (uint32_t i = 0; i < workload->count; i++)
            dispatcher.trigger(Ping{i});
        return pinged;
    }

    // ---- The mixed workload ----

    TIMED void play(Script script)
    {
        while (parts.size() < PARTS)
            parts.push_back(&registry.storage<Part>(static_cast<entt::id_type>(parts.size())));
        for (uint32_t i = 0; i < script.count; i++) {
            Step step = script.steps[i];
            entt::entity &entity = handles[step.entity];
            if (step.action == STEP_SPAWN) {
                entity = registry.create();
                for (uint32_t k = 0; k < PARTS_AT_SPAWN; k++)
                    parts[(step.part + k) % PARTS]->emplace(entity, Part{step.entity, {}});
            } else if (step.action == STEP_ADD) {
                parts[step.part]->emplace(entity, Part{step.entity, {}});
            } else if (step.action == STEP_REMOVE) {
                parts[step.part]->remove(entity);
            } else {
                registry.destroy(entity);
            }
        }
    }

    // ---- Setting the scene ----

    void shuffle()
    {
        for (uint32_t i = 0; i < workload->count; i++)
            shuffled[i] = handles[workload->shuffled[i]];
    }

    void spread()
    {
        for (uint32_t i = 0; i < workload->count; i++)
            for (uint32_t bit = 0; bit < SPREAD_TAGS; bit++)
                if (i >> bit & 1)
                    registry.storage<Tag>(bit).emplace(handles[i]);
    }

    // A view that is made after its storages are filled leads with the smallest.
    void deal()
    {
        for (uint32_t i = 0; i < workload->count; i++)
            registry.storage<Tag>(i % TEAMS).emplace(handles[i]);
        for (uint32_t team = 0; team < TEAMS; team++)
            teams.emplace_back(positions, velocities, registry.storage<Tag>(team));
    }

    // ---- Checksums ----

    uint64_t sum_motion() const
    {
        uint64_t sum = 0;
        for (auto [entity, position, velocity] : moving.each())
            sum += motion_weight(&position, &velocity);
        return sum;
    }

    uint64_t sum_health()
    {
        uint64_t sum = 0;
        for (auto [entity, health] : healths().each())
            sum += motion_weight(&positions.get(entity), &velocities.get(entity)) * health.points;
        return sum;
    }

    uint64_t sum_parts() const
    {
        uint64_t sum = 0;
        for (uint32_t part = 0; part < parts.size(); part++)
            for (const Part &value : *parts[part])
                sum += part_weight(part, value.first);
        return sum;
    }
};

uint64_t run(Store *head, Operation operation)
{
    EnttStore &store = *static_cast<EnttStore *>(head);
    const Workload &work = *store.workload;
    // clang-format off
    switch (operation) {
    case SPAWN:                 store.spawn(); break;
    case SPAWN_BULK:            store.spawn_bulk(work.positions, work.velocities); break;
    case SPAWN_QUEUED:          store.spawn_queued(); break;
    case SPAWN_BULK_QUEUED:     store.spawn_bulk_queued(); break;
    case DESTROY:               store.destroy(); break;
    case DESTROY_QUEUED:        store.destroy_queued(); break;
    case ITERATE:               store.iterate(); break;
    case GET: case GET_BATCHED: return store.get();
    case ADD:                   store.add(); break;
    case REMOVE:                store.remove(); break;
    case ADD_QUEUED:            store.add_queued(store.positions.data(), work.count); break;
    case REMOVE_QUEUED:         store.remove_queued(store.healths().data(), work.count); break;
    case ADD_TENTH_QUEUED:      store.add_queued(store.shuffled.data(), work.count / 10); break;
    case REMOVE_TENTH_QUEUED:   store.remove_queued(store.shuffled.data(), work.count / 10); break;
    case EMIT:                  return store.emit();
    case MIX_FILL:              store.play(work.fill); break;
    case MIX:                   store.play(work.mix); break;
    case MIX_CLEAR:             store.play(work.clear); break;
    case SHUFFLE:               store.shuffle(); break;
    case SPREAD:                store.spread(); break;
    case DEAL:                  store.deal(); break;
    case COUNT:                 return store.positions.size();
    case SUM_MOTION:            return store.sum_motion();
    case SUM_HEALTH:            return store.sum_health();
    case SUM_PARTS:             return store.sum_parts();
    default:                    std::abort(); // The rest concern archetypes, and EnTT has none.
    }
    // clang-format on
    return 0;
}

void close_store(Store *store)
{
    delete static_cast<EnttStore *>(store);
}

} // namespace

Store *entt_store(const Workload *workload, bool grouped)
{
    return new EnttStore(Store{run, close_store, workload, nullptr, 0}, grouped);
}

#endif
