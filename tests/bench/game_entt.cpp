// The game of game.h on EnTT, at its best: owning groups, storages that are looked up once, a bare
// signal for hits, and a grid by hand that holds all that a search needs. OpenMP shares out the
// loops that are parallel systems in the plugin.
#include "game.h"

#ifndef ENTT_RELEASE

EnttGame *entt_game_open(uint32_t, uint32_t)
{
    return nullptr;
}

void entt_game_tick(EnttGame *)
{
}

Outcome entt_game_outcome(const EnttGame *)
{
    return {};
}

void entt_game_close(EnttGame *)
{
}

#else

#include <entt/entity/registry.hpp>
#include <entt/signal/sigh.hpp>

#include <algorithm>
#include <vector>

// Each system is a function of its own, with all of EnTT's calls inlined.
#define SYSTEM [[gnu::noinline, gnu::flatten]]

namespace
{

struct Body {
    Vec at;
    uint32_t id;
    uint32_t team;
};

struct Velocity {
    Vec step;
};

struct Aim {
    entt::entity target = entt::null;
    uint16_t allies = 0;
    bool is_in_reach = false;
};

struct Weapon {
    uint32_t element;
    uint32_t reload;
};

struct Health {
    int32_t points;
};

struct Armour {
    int32_t absorbs;
};

struct Burning {
    uint32_t left;
};

struct Chilled {
    uint32_t left;
};

struct Carries {
    entt::entity items[MOST_ITEMS] = {entt::null, entt::null};
};

struct CarriedBy {
    entt::entity carrier;
};

struct Item {
    Vec offset;
    Vec at;
};

struct Hit {
    int32_t damage;
    uint32_t element;
};

// Its cells are SIGHT wide. A counting sort fills it each tick.
struct Grid {
    struct Entry {
        Body body;
        entt::entity entity;
    };

    int across;
    std::vector<uint32_t> starts;
    std::vector<uint32_t> cells;
    std::vector<Entry> entries;

    static int cell_along(float coordinate)
    {
        return static_cast<int>(coordinate / SIGHT);
    }

    Aim survey(const Body &self) const
    {
        int left = std::max(cell_along(self.at.x) - 1, 0);
        int right = std::min(cell_along(self.at.x) + 1, across - 1);
        int last_row = std::min(cell_along(self.at.y) + 1, across - 1);
        Aim aim;
        uint64_t least = NO_ENEMY;
        for (int row = std::max(cell_along(self.at.y) - 1, 0); row <= last_row; row++) {
            uint32_t end = starts[row * across + right + 1];
            for (uint32_t i = starts[row * across + left]; i < end; i++) {
                const Body &other = entries[i].body;
                float squared = squared_gap(self.at, other.at);
                bool is_seen = squared <= SIGHT * SIGHT;
                bool is_ally = other.team == self.team;
                uint64_t rank = enemy_rank(squared, other.id) | -uint64_t(!is_seen | is_ally);
                aim.allies += is_seen & is_ally;
                aim.target = rank < least ? entries[i].entity : aim.target;
                least = std::min(rank, least);
            }
        }
        return aim;
    }
};

template <class T> using Storage = entt::storage_for_t<T>;

// A group's members come first in each storage that it owns, in one order. Here they are all that
// those storages hold. So a page of one storage is a plain array that matches a page of the others.
constexpr size_t page_size = ENTT_PACKED_PAGE;

} // namespace

struct EnttGame {
    entt::registry registry;
    Storage<Body> &bodies = registry.storage<Body>();
    Storage<Velocity> &velocities = registry.storage<Velocity>();
    Storage<Aim> &aims = registry.storage<Aim>();
    Storage<Weapon> &weapons = registry.storage<Weapon>();
    Storage<Health> &healths = registry.storage<Health>();
    Storage<Armour> &armours = registry.storage<Armour>();
    Storage<Burning> &burning = registry.storage<Burning>();
    Storage<Chilled> &chilled = registry.storage<Chilled>();
    Storage<Carries> &carries = registry.storage<Carries>();
    Storage<CarriedBy> &links = registry.storage<CarriedBy>();
    Storage<Item> &items = registry.storage<Item>();
    entt::group<entt::owned_t<Body, Velocity, Aim, Weapon, Health>> agents =
        registry.group<Body, Velocity, Aim, Weapon, Health>();
    entt::group<entt::owned_t<Item, CarriedBy>> carried = registry.group<Item, CarriedBy>();
    entt::sigh<bool(entt::entity, Hit &)> on_hit;
    std::vector<entt::entity> dead;
    Grid grid;
    uint32_t count;
    uint32_t threads;
    float side;
    uint32_t tick = 0;
    Outcome outcome{};

    EnttGame(uint32_t agent_count, uint32_t thread_count)
        : count(agent_count), threads(thread_count), side(field_side(agent_count))
    {
        grid.across = Grid::cell_along(side) + 1;
        grid.cells.resize(count);
        grid.entries.resize(count);
        // The last to be connected is the first to be called.
        entt::sink{on_hit}.connect<&EnttGame::wound>(*this);
        entt::sink{on_hit}.connect<&EnttGame::absorb>(*this);
        for (uint32_t id = 0; id < count; id++)
            spawn_agent(id);
    }

    // Calls visit(page, rows) for each page of a group.
    template <class Visit> static void each_page(size_t size, Visit visit)
    {
        for (size_t first = 0; first < size; first += page_size)
            visit(first / page_size, std::min(size - first, page_size));
    }

    template <class Visit> void share_pages(size_t size, Visit visit) const
    {
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4)
#endif
        for (size_t first = 0; first < size; first += page_size)
            visit_page(visit, first / page_size, std::min(size - first, page_size));
    }

    template <class Visit> SYSTEM static void visit_page(Visit visit, size_t page, size_t rows)
    {
        visit(page, rows);
    }

    void spawn_agent(uint32_t id)
    {
        Recruit recruit = recruit_for(id, side);
        entt::entity agent = registry.create();
        bodies.emplace(agent, recruit.at, id, recruit.team);
        velocities.emplace(agent);
        aims.emplace(agent);
        weapons.emplace(agent, recruit.element, recruit.reload);
        healths.emplace(agent, recruit.health);
        if (recruit.is_armoured)
            armours.emplace(agent, ARMOUR);
        Carries &load = carries.emplace(agent);
        for (uint32_t i = 0; i <= recruit.is_armoured; i++) {
            load.items[i] = registry.create();
            items.emplace(load.items[i], item_offset(i), Vec{});
            links.emplace(load.items[i], agent);
        }
    }

    SYSTEM void fill_grid()
    {
        std::vector<uint32_t> &starts = grid.starts;
        starts.assign(grid.across * grid.across + 2, 0);
        each_page(agents.size(), [&](size_t page, size_t rows) {
            const Body *body = bodies.raw()[page];
            uint32_t *cell = &grid.cells[page * page_size];
            int across = grid.across;
            for (size_t i = 0; i < rows; i++)
                cell[i] = Grid::cell_along(body[i].at.y) * across + Grid::cell_along(body[i].at.x);
            for (size_t i = 0; i < rows; i++)
                starts[cell[i] + 2]++;
        });
        for (size_t i = 1; i < starts.size(); i++)
            starts[i] += starts[i - 1];
        each_page(agents.size(), [&](size_t page, size_t rows) {
            const Body *body = bodies.raw()[page];
            const uint32_t *cell = &grid.cells[page * page_size];
            const entt::entity *entity = bodies.data() + page * page_size;
            for (size_t i = 0; i < rows; i++)
                grid.entries[starts[cell[i] + 1]++] = {body[i], entity[i]};
        });
    }

    void look()
    {
        share_pages(agents.size(), [this](size_t page, size_t rows) {
            const Body *body = bodies.raw()[page];
            Aim *aim = aims.raw()[page];
            for (size_t i = 0; i < rows; i++)
                if (looks_now(body[i].id, tick))
                    aim[i] = grid.survey(body[i]);
        });
    }

    // As in the plugin, the targets are found first, so that their cache misses overlap.
    void steer()
    {
        share_pages(agents.size(), [this](size_t page, size_t rows) {
            const Body *body = bodies.raw()[page];
            Aim *aim = aims.raw()[page];
            Velocity *velocity = velocities.raw()[page];
            const Body *targets[page_size];
            for (size_t i = 0; i < rows; i++)
                targets[i] = bodies.contains(aim[i].target) ? &bodies.get(aim[i].target) : nullptr;
            for (size_t i = 0; i < rows; i++) {
                const Body *target = targets[i];
                aim[i].is_in_reach = target && squared_gap(body[i].at, target->at) <= REACH * REACH;
                velocity[i].step = target ? chase(body[i].at, target->at, aim[i].is_in_reach)
                                          : wander(body[i].id, tick);
            }
        });
    }

    SYSTEM void shiver()
    {
        for (auto [agent, chill] : chilled.each()) {
            Vec &step = velocities.get(agent).step;
            step = {step.x / 2, step.y / 2};
            if (--chill.left == 0)
                chilled.erase(agent);
        }
    }

    void move()
    {
        share_pages(agents.size(), [this, edge = side](size_t page, size_t rows) {
            Body *body = bodies.raw()[page];
            const Velocity *velocity = velocities.raw()[page];
            for (size_t i = 0; i < rows; i++)
                body[i].at = moved(body[i].at, velocity[i].step, edge);
        });
    }

    SYSTEM void attack()
    {
        each_page(agents.size(), [this](size_t page, size_t rows) {
            const Aim *aim = aims.raw()[page];
            Weapon *weapon = weapons.raw()[page];
            for (size_t i = 0; i < rows; i++) {
                if (weapon[i].reload) {
                    weapon[i].reload--;
                } else if (aim[i].is_in_reach) {
                    weapon[i].reload = RELOAD_TICKS;
                    Hit hit{damage_with(aim[i].allies), weapon[i].element};
                    bool is_cancelled = false;
                    on_hit.collect([&](bool goes_on) { return is_cancelled = !goes_on; },
                                   aim[i].target,
                                   hit);
                    outcome.hits += !is_cancelled;
                }
            }
        });
    }

    SYSTEM bool absorb(entt::entity victim, Hit &hit)
    {
        if (armours.contains(victim))
            hit.damage -= armours.get(victim).absorbs;
        return hit.damage > 0;
    }

    template <class Status>
    static void inflict(Storage<Status> &statuses, entt::entity victim, uint32_t ticks)
    {
        (statuses.contains(victim) ? statuses.get(victim) : statuses.emplace(victim)).left = ticks;
    }

    SYSTEM bool wound(entt::entity victim, Hit &hit)
    {
        healths.get(victim).points -= hit.damage;
        if (hit.element == FIRE)
            inflict<Burning>(burning, victim, BURN_TICKS);
        else if (hit.element == FROST)
            inflict<Chilled>(chilled, victim, CHILL_TICKS);
        return true;
    }

    SYSTEM void burn()
    {
        for (auto [agent, fire] : burning.each()) {
            healths.get(agent).points--;
            if (--fire.left == 0)
                burning.erase(agent);
        }
    }

    SYSTEM void replace_dead()
    {
        dead.clear();
        each_page(agents.size(), [this](size_t page, size_t rows) {
            const Health *health = healths.raw()[page];
            for (size_t i = 0; i < rows; i++)
                if (health[i].points <= 0)
                    dead.push_back(healths.data()[page * page_size + i]);
        });
        for (entt::entity agent : dead) {
            uint32_t id = bodies.get(agent).id;
            for (entt::entity item : carries.get(agent).items)
                if (item != entt::null)
                    registry.destroy(item);
            registry.destroy(agent);
            spawn_agent(id + count);
        }
        outcome.deaths += dead.size();
    }

    void carry()
    {
        share_pages(carried.size(), [this](size_t page, size_t rows) {
            Item *item = items.raw()[page];
            const CarriedBy *link = links.raw()[page];
            for (size_t i = 0; i < rows; i++) {
                Vec at = bodies.get(link[i].carrier).at;
                item[i].at = {at.x + item[i].offset.x, at.y + item[i].offset.y};
            }
        });
    }

    uint64_t checksum() const
    {
        uint64_t sum = 0;
        for (auto [agent, body, velocity, aim, weapon, health] : agents.each()) {
            uint32_t id = body.id;
            sum += vec_fact(id, FACT_PLACE, body.at) + vec_fact(id, FACT_STEP, velocity.step) +
                   fact(id, FACT_ALLIES, aim.allies) + fact(id, FACT_RELOAD, weapon.reload) +
                   fact(id, FACT_HEALTH, health.points);
            if (bodies.contains(aim.target))
                sum += fact(id, FACT_TARGET, bodies.get(aim.target).id);
            if (burning.contains(agent))
                sum += fact(id, FACT_BURNING, burning.get(agent).left);
            if (chilled.contains(agent))
                sum += fact(id, FACT_CHILLED, chilled.get(agent).left);
        }
        for (auto [entity, item, link] : carried.each())
            sum += vec_fact(bodies.get(link.carrier).id, FACT_ITEM, item.at);
        return sum;
    }
};

EnttGame *entt_game_open(uint32_t agents, uint32_t threads)
{
#ifndef _OPENMP
    if (threads > 1)
        return nullptr;
#endif
    return new EnttGame(agents, threads);
}

void entt_game_tick(EnttGame *game)
{
    game->tick++;
    game->fill_grid();
    game->look();
    game->steer();
    game->shiver();
    game->move();
    game->attack();
    game->burn();
    game->replace_dead();
    game->carry();
}

Outcome entt_game_outcome(const EnttGame *game)
{
    return {game->checksum(), game->outcome.hits, game->outcome.deaths};
}

void entt_game_close(EnttGame *game)
{
    delete game;
}

#endif
