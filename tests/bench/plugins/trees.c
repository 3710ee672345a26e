// With PASS_DOWN this is another plugin, whose one system passes positions down the trees.
#include "trees.h"

#include <rehull/plugin.h>

RH_RELATION(ChildOf, "trees:child_of", RH_DESTROY_WITH_TARGET);
RH_COMPONENT(Local, "trees:local", (float, x, 1), (float, y), (float, z));
RH_COMPONENT(Global, "trees:global", (float, x), (float, y), (float, z));

#ifdef PASS_DOWN

RH_PLUGIN("descent", "1.0.0");
RH_DEPENDS("trees", "^1.0");

// Siblings lie together, so their parent is looked up once.
static void pass_down(rh_batch *batch)
{
    Global *global = rh_write(batch, Global);
    const Local *local = rh_read(batch, Local);
    const ChildOf *child = rh_read(batch, ChildOf);
    rh_entity parent = 0;
    Global origin = {0};
    for (uint32_t i = 0; i < batch->count; i++) {
        if (child && child[i].target != parent) {
            parent = child[i].target;
            origin = *rh_get(batch->world, parent, Global);
        }
        global[i] = (Global){origin.x + local[i].x, origin.y + local[i].y, origin.z + local[i].z};
    }
}
RH_SYSTEM(pass_down,
          RH_PHASE_TICK,
          RH_WRITE(Global),
          RH_READ(Local),
          RH_OPTIONAL_READ(ChildOf),
          RH_TARGETS_FIRST(ChildOf));

#else

RH_PLUGIN("trees", "1.0.0");
RH_STRUCT(Address, (uint64_t, value));
RH_QUERY(nodes, RH_READ(Global), RH_OPTIONAL_READ(ChildOf));

static Orders *orders;

static rh_entity spawn_alone(rh_world *world)
{
    return rh_spawn_with(world, (Local, {1, 0, 0}), (Global, {0, 0, 0}));
}

static void build(rh_world *world, rh_entity *tree, bool by_relating)
{
    tree[0] = spawn_alone(world);
    for (uint32_t i = 1; i < TREE_SIZE; i++) {
        rh_entity parent = tree[(i - 1) / BRANCHES];
        if (by_relating)
            rh_relate(world, tree[i] = spawn_alone(world), ChildOf, parent);
        else
            tree[i] =
                rh_spawn_with(world, (Local, {1, 0, 0}), (Global, {0, 0, 0}), (ChildOf, {parent}));
    }
}

static bool add_up(rh_batch *batch, void *sum)
{
    const Global *global = rh_read(batch, Global);
    uint64_t link = rh_read(batch, ChildOf) ? LINK_WEIGHT : 0;
    for (uint32_t i = 0; i < batch->count; i++)
        *(uint64_t *)sum += (uint64_t)global[i].x + link;
    return true;
}

static void fill(rh_world *world, rh_entity *handles)
{
    rh_entity target = 0;
    for (uint32_t i = 0; i < orders->count; i++) {
        target = i % orders->fan ? target : rh_spawn(world);
        handles[i] = rh_spawn_with(world, (Global), (ChildOf, {target}));
    }
}

static void obey(rh_batch *batch)
{
    rh_world *world = batch->world;
    if (!orders)
        return;
    rh_entity *handles = orders->handles;
    uint32_t count = orders->count;
    switch (orders->job) {
    case JOB_SPAWN_FLAT:
        for (uint32_t i = 0; i < count; i++)
            handles[i] = spawn_alone(world);
        break;
    case JOB_DESTROY_FLAT:
        rh_destroy_many(world, handles, count);
        break;
    case JOB_BUILD:
    case JOB_BUILD_BY_RELATING:
        for (uint32_t i = 0; i < count; i += TREE_SIZE)
            build(world, handles + i, orders->job == JOB_BUILD_BY_RELATING);
        break;
    case JOB_DESTROY_ROOTS:
        for (uint32_t i = 0; i < count; i += TREE_SIZE)
            rh_destroy(world, handles[i]);
        break;
    case JOB_FILL:
        fill(world, handles);
        break;
    case JOB_LEAVE:
        for (uint32_t i = 0; i < orders->leavers; i++)
            rh_remove(world, handles[(uint64_t)i * count / orders->leavers], ChildOf);
        orders->handles++; // The next round takes their neighbours.
        break;
    case JOB_SUM:
        orders->sum = 0;
        rh_each(world, nodes, add_up, &orders->sum);
        break;
    default:
        break;
    }
    orders->job = JOB_NONE;
}
RH_SYSTEM(obey, RH_PHASE_POST_TICK);

static bool connect_driver(rh_world *world, const Address *address)
{
    (void)world;
    orders = (Orders *)(uintptr_t)address->value;
    return true;
}
RH_COMMAND(connect_driver, "connect", "Takes the Orders at this address.", Address);

#endif
