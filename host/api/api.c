#include "api/api.h"

#include "api/api_calls.h"

// Every function of the table takes its world first and returns at most one integer or pointer, so
// on the machines that we run on, one signature can stand in for all.
#if defined(__clang__) && __clang_major__ >= 17
#define ANY_SIGNATURE __attribute__((no_sanitize("function")))
#else
#define ANY_SIGNATURE
#endif

static uint64_t refuse(Call call, const char *name)
{
    if (call.context->head.api == call.context->module->api->ready)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "'%s' cannot be called in a readiness callback, which no replay would "
                           "run; use rh_enqueue",
                           name);
    const char *where = call.context->worker_buffer
                            ? "a parallel system, where it could not be safe and deterministic"
                            : "a conversion, while the world is being changed";
    return call_refuse(call, RH_ERROR_MISUSE, "'%s' cannot be called in %s", name, where);
}

// The host may be gone.
ANY_SIGNATURE static uint64_t do_nothing(void)
{
    return 0;
}

// clang-format off
#define DEFINE_REFUSAL(name) \
    ANY_SIGNATURE static uint64_t refuse_##name(rh_world *world) \
    { \
        return refuse(THIS_CALL(world), #name); \
    }
API_ALSO_IN_PARALLEL(DEFINE_REFUSAL)
API_OTHERWISE_IN_PARALLEL(DEFINE_REFUSAL)
API_SERIAL(DEFINE_REFUSAL)
API_DESCRIPTORS(DEFINE_REFUSAL)
API_LISTS(DEFINE_REFUSAL)

#define AS_SLOT(name, function) .name = (__typeof__(((rh_api *)0)->name))(void (*)(void))(function),
#define USUAL(name) .name = api_##name,
#define PARALLEL(name) .name = api_parallel_##name,
#define REFUSED(name) AS_SLOT(name, refuse_##name)
#define IGNORED(name) AS_SLOT(name, do_nothing)
#define HEAD .struct_size = sizeof(rh_api), .abi_level = RH_ABI_LEVEL, API_ANYWHERE(USUAL)

static const rh_api whole = {
    HEAD API_ALSO_IN_CONVERSIONS(USUAL) API_ALSO_IN_PARALLEL(USUAL)
    API_OTHERWISE_IN_PARALLEL(USUAL) API_SERIAL(USUAL) API_LISTS(USUAL)
    API_DESCRIPTORS(USUAL)
};

static const rh_api parallel = {
    HEAD API_ALSO_IN_CONVERSIONS(USUAL) API_ALSO_IN_PARALLEL(USUAL)
    API_OTHERWISE_IN_PARALLEL(PARALLEL) API_SERIAL(REFUSED) API_LISTS(REFUSED)
    API_DESCRIPTORS(REFUSED)
};

static const rh_api converting = {
    HEAD API_ALSO_IN_CONVERSIONS(USUAL) API_ALSO_IN_PARALLEL(REFUSED)
    API_OTHERWISE_IN_PARALLEL(REFUSED) API_SERIAL(REFUSED) API_LISTS(USUAL)
    API_DESCRIPTORS(REFUSED)
};

static const rh_api retired = {
    HEAD API_ALSO_IN_CONVERSIONS(IGNORED) API_ALSO_IN_PARALLEL(IGNORED)
    API_OTHERWISE_IN_PARALLEL(IGNORED) API_SERIAL(IGNORED) API_LISTS(IGNORED)
    API_DESCRIPTORS(IGNORED)
};

// A few of the calls that their groups would refuse change no world.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverride-init"
static const rh_api ready = {
    HEAD API_ALSO_IN_CONVERSIONS(USUAL) API_ALSO_IN_PARALLEL(USUAL)
    API_OTHERWISE_IN_PARALLEL(REFUSED) API_SERIAL(REFUSED) API_LISTS(USUAL)
    API_DESCRIPTORS(USUAL)
    USUAL(get) USUAL(keep) USUAL(kept)
};
#pragma GCC diagnostic pop

#define NAME_SLOT(name) char name;
struct Slots { API_ALL(NAME_SLOT) };
// clang-format on

_Static_assert(offsetof(rh_api, spawn) + sizeof(struct Slots) * sizeof whole.spawn ==
                   sizeof(rh_api),
               "api_calls.h must list every function of rh_api");

const ApiTables api_tables = {&whole, &parallel, &converting, &retired, &ready};
