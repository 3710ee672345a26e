// What the store keeps, what that costs, and what it withstands.
#include "checkpoints/rig.h"

#include "checkpoints/retention.h"
#include "os/clock.h"
#include "persist/restore.h"
#include "support/inject.h"

#include <unistd.h>

TestSuite(store, .init = scratch_enter, .fini = scratch_leave);

#define PLENTY ((StoreOptions){.budget = 1 << 30})

static uint64_t take(Rig *rig, CheckpointRequest request)
{
    uint64_t id = rig_try_take(rig, request);
    cr_assert(id, "%s", rig->stage->diag.message);
    return id;
}

// Opening merges tables that differed in a transient component, so the bytes are of the reopened.
static const char *saved_bytes(Stage *stage, size_t *size)
{
    Text first = {0};
    Text second = {0};
    stage_save(stage, &first);
    Stage *again = stage_empty();
    cr_assert(restore_bytes(again->state, first.bytes, first.length, &again->diag));
    stage_save(again, &second);
    stage_free(again);
    text_free(&first);
    *size = second.length;
    return keep_memory(second.bytes);
}

static void assert_holds(Rig *rig, uint64_t id, const char *bytes, size_t size)
{
    Stage *opened = rig_open(rig, id);
    stage_check(opened);
    size_t opened_size;
    const char *opened_bytes = saved_bytes(opened, &opened_size);
    cr_assert(opened_size == size && !memcmp(opened_bytes, bytes, size), "checkpoint %d", (int)id);
    stage_free(opened);
}

Test(store, each_checkpoint_of_a_changing_world_equals_a_save_made_then)
{
    enum {
        ROUNDS = 60
    };
    for (uint64_t seed = 1; seed <= 8; seed++) {
        Rig *rig = rig_start(stage_random(seed, 200), PLENTY, 0);
        const char *saves[ROUNDS];
        size_t sizes[ROUNDS];
        uint64_t state = seed;
        for (uint64_t round = 0; round < ROUNDS; round++) {
            stage_stir(rig->stage, seed * 1000 + round, random_below(&state, round % 4 ? 3 : 60));
            cr_assert_eq(take(rig, (CheckpointRequest){0}), round + 1);
            saves[round] = saved_bytes(rig->stage, &sizes[round]);
        }
        for (uint64_t round = 0; round < ROUNDS; round++)
            assert_holds(rig, round + 1, saves[round], sizes[round]);
        rig_stop(rig);
    }
}

static rh_entity spawn_crowd(Stage *stage, uint32_t count)
{
    Initial initials[] = {{stage_component(stage, "game:position"), NULL},
                          {stage_component(stage, "game:pet"), NULL}};
    cr_assert(entity_spawn_many(stage->ecs, stage->ecs->main, initials, 2, count - 1, NULL));
    return entity_spawn(stage->ecs, stage->ecs->main, initials, 2);
}

static void move(Stage *stage, rh_entity entity)
{
    Position *position = entity_get_mut(stage->ecs,
                                        stage->ecs->main,
                                        entity,
                                        stage_component(stage, "game:position"));
    position->x++;
}

static CheckpointList list_of(Rig *rig, StoreUsage *usage)
{
    CheckpointList list = {0};
    cr_assert(store_client_list(&rig->client, &list, usage, &rig->stage->diag));
    keep_memory(list.items);
    return list;
}

Test(store, a_checkpoint_copies_the_columns_that_were_written_and_keeps_the_chunks_that_differ)
{
    enum {
        COUNT = 100000
    };
    Rig *rig = rig_start(stage_defined(), PLENTY, 0);
    rh_entity entity = spawn_crowd(rig->stage, COUNT);
    take(rig, (CheckpointRequest){0});
    cr_assert_eq(rig_try_take(rig, (CheckpointRequest){.only_if_changed = true}), 0);
    move(rig->stage, entity);
    take(rig, (CheckpointRequest){.only_if_changed = true});
    cr_assert_eq(rig->copied, COUNT * sizeof(Position));
    StoreUsage usage;
    CheckpointList list = list_of(rig, &usage);
    cr_assert(list.count == 2 && list.items[0].size == list.items[1].size);
    cr_assert(list.items[1].bytes > 0 && list.items[1].bytes <= CHUNK_BYTES);
    cr_assert(usage.bytes > list.items[0].size && usage.bytes < list.items[0].size * 11 / 10);
    rig_stop(rig);
}

Test(store, a_world_too_large_for_the_budget_keeps_those_that_must_stay_and_says_so_once)
{
    Rig *rig = rig_start(stage_defined(), (StoreOptions){.budget = 1 << 20}, 0);
    rh_entity entity = spawn_crowd(rig->stage, 100000);
    const CheckpointRequest requests[] = {
        {.reason = CHECKPOINT_LOAD, BEFORE_LOAD},
        {.reason = CHECKPOINT_MANUAL, .name = "mine"},
        {.reason = CHECKPOINT_LOAD, BEFORE_LOAD},
        {.reason = CHECKPOINT_REWIND},
        {.reason = CHECKPOINT_LOAD, BEFORE_LOAD}, // This load fails.
        {.reason = CHECKPOINT_REWIND},
        {.reason = CHECKPOINT_MANUAL},
        {.reason = CHECKPOINT_PERIODIC},
    };
    for (size_t i = 0; i < LENGTH(requests); i++) {
        move(rig->stage, entity);
        uint64_t id = take(rig, requests[i]);
        if (id == 1 || id == 3)
            store_client_tell(&rig->client, (Message){MESSAGE_LOADED, .id = id});
    }
    CheckpointList list = list_of(rig, NULL);
    const uint64_t expected[] = {2, 3, 5, 6, 8};
    cr_assert_eq(list.count, LENGTH(expected));
    for (uint32_t i = 0; i < list.count; i++)
        cr_assert_eq(list.items[i].id, expected[i]);
    const char *warning =
        strstr(text_string(&rig->stage->logged), "more than their budget of 1 MiB");
    cr_assert(warning && !strstr(warning + 1, "more than their budget"));
    rig_stop(rig);
}

Test(store, a_day_of_checkpoints_thins_out_with_age)
{
    enum {
        DAY = 86400
    };
    Checkpoints kept = {0};
    atomic_size_t held = 0;
    for (int64_t second = 1; second <= DAY; second += second < DAY - 2000 ? 50 : 1) {
        Checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
        *checkpoint = (Checkpoint){.info.taken = second * SECOND, .references = 1, .held = &held};
        cr_assert(array_push(&kept, checkpoint) && checkpoints_thin(&kept, &held, 1));
    }
    cr_assert_eq(kept.count, MAX_UNNAMED_CHECKPOINTS);
    cr_assert_eq(kept.items[0]->info.taken, SECOND);
    for (uint32_t i = 0; i + 1 < kept.count; i++) {
        int64_t age = DAY * SECOND - kept.items[i]->info.taken;
        int64_t gap = kept.items[i + 1]->info.taken - kept.items[i]->info.taken;
        cr_assert(gap <= SECOND || gap <= age / 5,
                  "%d s at %d s",
                  (int)(gap / SECOND),
                  (int)(age / SECOND));
    }
    for (uint32_t i = 0; i < kept.count; i++)
        checkpoint_release(kept.items[i]);
    array_free(&kept);
}

Test(store, a_load_whose_checkpoint_failed_is_not_taken_for_an_earlier_one)
{
    Rig *rig = rig_start(stage_empty(), PLENTY, 0);
    uint64_t id = take(rig, (CheckpointRequest){.reason = CHECKPOINT_LOAD, BEFORE_LOAD});
    store_client_tell(&rig->client, (Message){MESSAGE_LOADED, .id = id});
    cr_assert(list_of(rig, NULL).items[0].flags & LOAD_DONE);
    store_client_tell(&rig->client, (Message){MESSAGE_LOADED, .id = id + 1});
    cr_assert(!(list_of(rig, NULL).items[0].flags & LOAD_DONE));
    rig_stop(rig);
}

Test(store, names_move_and_are_limited)
{
    Rig *rig = rig_start(stage_empty(), (StoreOptions){0}, 0);
    for (int i = 0; i < MAX_NAMED_CHECKPOINTS; i++)
        take(rig, (CheckpointRequest){.name = formatted("n%d", i)});
    cr_assert(!rig_try_take(rig, (CheckpointRequest){.name = "more"}));
    cr_assert_eq(rig->stage->diag.code, RH_ERROR_LIMIT);
    uint64_t moved = take(rig, (CheckpointRequest){.name = "n0"});
    CheckpointList list = list_of(rig, NULL);
    cr_assert(list.count == MAX_NAMED_CHECKPOINTS && list.items[0].id == 2);
    cr_assert_eq(list.items[list.count - 1].id, moved);
    store_client_tell(&rig->client, (Message){MESSAGE_FORGET, .id = 2});
    take(rig, (CheckpointRequest){.name = "more"});
    rig_stop(rig);
}

Test(store, the_failure_of_any_call_harms_no_checkpoint)
{
    Rig *rig = rig_start(stage_random(1, 60), PLENTY, 0);
    size_t first_size;
    const char *first = saved_bytes(rig->stage, &first_size);
    take(rig, (CheckpointRequest){.name = "first"});
    uint64_t failures = 0;
    for (uint64_t n = 1, injected = true; injected; n++) {
        stage_stir(rig->stage, n, 1);
        store_client_forget_pieces(&rig->client);
        inject_failure(INJECT_ALL, n);
        uint64_t id = rig_try_take(rig, (CheckpointRequest){0});
        injected = inject_stop();
        cr_assert(id || injected);
        failures += !id;
        id = id ? id : take(rig, (CheckpointRequest){0});
        size_t size;
        const char *bytes = saved_bytes(rig->stage, &size);
        assert_holds(rig, id, bytes, size);
    }
    cr_assert_gt(failures, 20);
    assert_holds(rig, 1, first, first_size);
    rig_stop(rig);
}

Test(store, stray_writes_and_malformed_checkpoints_are_withstood)
{
    Rig *rig = rig_start(stage_random(1, 100), PLENTY, 0);
    size_t size;
    const char *bytes = saved_bytes(rig->stage, &size);
    take(rig, (CheckpointRequest){.name = "good"});
    const SharedMemory *buffer = &rig->client.buffer;
    Diag diag;
    cr_assert(shared_memory_allow_writes(buffer, buffer->size, true, &diag));
    uint64_t refusals = 0;
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        cr_assert_gt(write(rig->client.socket, buffer->data, 1 + random_below(&seed, 100)), 0);
        char *byte = buffer->data + random_below(&seed, 400);
        char was = *byte;
        *byte = (char)random_next(&seed);
        CheckpointInfo info = {.id = rig->client.next_id++};
        Message message = {MESSAGE_TAKE, .number = buffer->size, .body = {&info, sizeof info}};
        refusals += !store_client_ask(&rig->client, message, &message, &diag);
        *byte = was;
    }
    cr_assert_gt(refusals, 20);
    assert_holds(rig, 1, bytes, size);
    rig_stop(rig);
}

Test(store, a_checkpoint_that_was_sent_outlives_its_host)
{
    Rig *rig = rig_start(stage_random(1, 100), (StoreOptions){.save_file = "w", 1 << 30}, 0);
    Snapshot snapshot = {0};
    uint64_t id;
    Diag *diag = &rig->stage->diag;
    cr_assert(store_client_begin(&rig->client, rig->stage->state, false, &snapshot, diag) &&
              store_client_send(&rig->client,
                                &snapshot,
                                &(CheckpointRequest){0},
                                &id,
                                &rig->copied,
                                diag));
    snapshot_free(&snapshot);
    store_client_close(&rig->client);
    rig->client = (StoreClient){0};
    store_server_disconnect(rig->server);
    cr_assert(store_server_save(rig->server, id));
    cr_assert_eq(saved_hash("w"), world_hash(rig->stage->ecs));
    rig_stop(rig);
}

static bool write_faults(const char *address)
{
    int ends[2];
    cr_assert(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
    bool faults = read(ends[0], (char *)address, 1) < 0;
    close(ends[0]);
    close(ends[1]);
    return faults;
}

// They lie across pages, in small mappings and in huge ones.
Test(store, chunks_outlast_their_neighbours)
{
    enum {
        COUNT = 700,
        SIZE = 10000,
        APART = 7,
    };
    atomic_size_t held = 0;
    ChunkWriter writer = {.held = &held, .expected = (size_t)COUNT * SIZE};
    Chunk *chunks[COUNT];
    Chunk *kept[COUNT / APART];
    char bytes[SIZE];
    for (int i = 0; i < COUNT; i++)
        cr_assert(chunks[i] = chunk_write(&writer, memset(bytes, i % 255 + 1, SIZE), SIZE));
    cr_assert(chunk_writer_finish(&writer) && write_faults(chunks[COUNT / 2]->data));
    for (size_t i = 0; i < LENGTH(kept); i++)
        kept[i] = chunk_retain(chunks[i * APART]);
    size_t before = held;
    chunks_release(chunks, COUNT);
    cr_assert(held < before / 3 || getpagesize() > SIZE);
    for (size_t i = 0; i < LENGTH(kept); i++)
        cr_assert_arr_eq(kept[i]->data, memset(bytes, (int)(i * APART % 255 + 1), SIZE), SIZE);
    chunks_release(kept, LENGTH(kept));
    cr_assert_eq(held, 0);
}

Test(store, no_pointer_can_write_to_a_checkpoint)
{
    atomic_size_t held = 0;
    ChunkWriter writer = {.held = &held};
    Chunk *chunk = chunk_write(&writer, "abc", 3);
    cr_assert(chunk && !write_faults(chunk->data) && chunk_writer_finish(&writer));
    cr_assert(write_faults(chunk->data));
    chunks_release(&chunk, 1);
    cr_assert_eq(held, 0);

    Rig *rig = rig_start(stage_empty(), PLENTY, 0);
    take(rig, (CheckpointRequest){0});
    cr_assert(write_faults(rig->client.buffer.data));
    rig_stop(rig);
}
