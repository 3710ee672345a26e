// Pins the ABI, level by level: each constant, type, offset, slot and function of abi.h and host.h.
// A line here never changes. What is appended to the ABI gets lines of its own.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A member that was later put into implicit padding would not show in struct_size.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include <rehull/abi.h>
#include <rehull/host.h>
#pragma GCC diagnostic pop

// clang-format off

#define PIN(condition, name) _Static_assert(condition, "ABI level 1 has changed: " name)
#define HAS_TYPE(lvalue, ...) __builtin_types_compatible_p(__typeof__(&(lvalue)), __typeof__(__VA_ARGS__) *)

#define CONSTANT(name, value) PIN((name) == (value), #name)
#define STRING(name, value) PIN(__builtin_strcmp(name, value) == 0, #name)
#define TYPEDEF(name, type) PIN(__builtin_types_compatible_p(name, type), #name)
#define FIXED(S, size) PIN(sizeof(S) == (size) && _Alignof(S) == 8, #S)
#define GROWING(S, size) PIN(sizeof(S) >= (size) && _Alignof(S) == 8, #S)
#define MEMBER(S, offset, name, ...) \
    PIN(offsetof(S, name) == (offset) && HAS_TYPE(((S *)0)->name, __VA_ARGS__), #S "." #name)
#define SLOT(index, name, Result, ...) MEMBER(rh_api, 8 + 8 * (index), name, Result (*)(__VA_ARGS__))
#define FUNCTION(name, Result, ...) PIN(HAS_TYPE(name, Result(__VA_ARGS__)), #name)

PIN(RH_ABI_LEVEL >= 1, "RH_ABI_LEVEL");

// ---- abi/types.h ----

TYPEDEF(rh_entity, uint64_t);

TYPEDEF(rh_id, uint32_t);

TYPEDEF(rh_query, uint32_t);
STRING(RH_MAIN_WORLD, "main");
STRING(RH_HOLDER_WORLD, "holder");
STRING(RH_SINGLETONS, "singletons");

FIXED(rh_world, 8);
MEMBER(rh_world, 0, api, const rh_api *);

GROWING(rh_batch, 32);
MEMBER(rh_batch, 0, struct_size, uint32_t);
MEMBER(rh_batch, 4, count, uint32_t);
MEMBER(rh_batch, 8, world, rh_world *);
MEMBER(rh_batch, 16, entities, const rh_entity *);
MEMBER(rh_batch, 24, dt, float);
MEMBER(rh_batch, 28, reserved, uint32_t);

FIXED(rh_ref, 24);
MEMBER(rh_ref, 0, entity, rh_entity);
MEMBER(rh_ref, 8, stamp, uint64_t);
MEMBER(rh_ref, 16, component, uint32_t);
MEMBER(rh_ref, 20, reserved, uint32_t);

FIXED(rh_value, 16);
MEMBER(rh_value, 0, data, const void *);
MEMBER(rh_value, 8, id, rh_id);
MEMBER(rh_value, 12, reserved, uint32_t);

GROWING(rh_invocation, 48);
MEMBER(rh_invocation, 0, struct_size, uint32_t);
MEMBER(rh_invocation, 4, reason, uint32_t);
MEMBER(rh_invocation, 8, world, rh_world *);
MEMBER(rh_invocation, 16, entity, rh_entity);
MEMBER(rh_invocation, 24, batch, rh_batch *);
MEMBER(rh_invocation, 32, value, void *);
MEMBER(rh_invocation, 40, previous, const void *);

TYPEDEF(rh_phase, uint32_t);
CONSTANT(RH_PHASE_PRE_TICK, 1);
CONSTANT(RH_PHASE_TICK, 2);
CONSTANT(RH_PHASE_POST_TICK, 3);
CONSTANT(RH_PHASE_DRAW, 4);

TYPEDEF(rh_load_reason, uint32_t);
CONSTANT(RH_LOAD_FIRST, 1);
CONSTANT(RH_LOAD_RELOAD, 2);
CONSTANT(RH_LOAD_RESTORED, 3);
CONSTANT(RH_LOAD_RESUMED, 4);

TYPEDEF(rh_cause, uint32_t);
CONSTANT(RH_CAUSE_SPAWNED, 1);
CONSTANT(RH_CAUSE_ADDED, 2);
CONSTANT(RH_CAUSE_REMOVED, 3);
CONSTANT(RH_CAUSE_DESTROYED, 4);
CONSTANT(RH_CAUSE_ARRIVED, 5);
CONSTANT(RH_CAUSE_DEPARTED, 6);
CONSTANT(RH_CAUSE_RESTORED, 7);
CONSTANT(RH_CAUSE_EXISTING, 8);

TYPEDEF(rh_verdict, uint32_t);
CONSTANT(RH_VERDICT_NEW, 1);
CONSTANT(RH_VERDICT_KEEP, 2);
CONSTANT(RH_VERDICT_DROP, 3);
CONSTANT(RH_VERDICT_MIGRATE, 4);
CONSTANT(RH_VERDICT_REFUSE, 5);
CONSTANT(RH_VERDICT_ORPHAN, 6);

TYPEDEF(rh_log_level, uint32_t);
CONSTANT(RH_LOG_INFO, 1);
CONSTANT(RH_LOG_WARNING, 2);
CONSTANT(RH_LOG_ERROR, 3);

TYPEDEF(rh_error, uint32_t);
CONSTANT(RH_OK, 0);
CONSTANT(RH_ERROR_NO_ENTITY, 1);
CONSTANT(RH_ERROR_ABSENT, 2);
CONSTANT(RH_ERROR_STALE, 3);
CONSTANT(RH_ERROR_NO_OWNER, 4);
CONSTANT(RH_ERROR_DENIED, 5);
CONSTANT(RH_ERROR_MISUSE, 6);
CONSTANT(RH_ERROR_NOT_FOUND, 7);
CONSTANT(RH_ERROR_TAKEN, 8);
CONSTANT(RH_ERROR_BAD_VALUE, 9);
CONSTANT(RH_ERROR_LIMIT, 10);
CONSTANT(RH_ERROR_NO_MEMORY, 11);
CONSTANT(RH_ERROR_CANCELLED, 12);
CONSTANT(RH_ERROR_FAULT, 13);
CONSTANT(RH_ERROR_IO, 14);
CONSTANT(RH_ERROR_BAD_PLUGIN, 15);
CONSTANT(RH_ERROR_REFUSED, 16);
CONSTANT(RH_ERROR_LOAD_FAILED, 17);
CONSTANT(RH_ERROR_BAD_SAVE, 18);
CONSTANT(RH_ERROR_USAGE, 19);
CONSTANT(RH_ERROR_EXPECTATION, 20);

TYPEDEF(rh_kind, uint32_t);
CONSTANT(RH_KIND_BOOL, 1);
CONSTANT(RH_KIND_CHAR, 2);
CONSTANT(RH_KIND_INT, 3);
CONSTANT(RH_KIND_UINT, 4);
CONSTANT(RH_KIND_FLOAT, 5);
CONSTANT(RH_KIND_ENTITY, 6);
CONSTANT(RH_KIND_ENUM, 7);
CONSTANT(RH_KIND_STRUCT, 8);
CONSTANT(RH_KIND_TAG, 9);

// ---- abi/manifest.h ----

CONSTANT(RH_ABI_MAGIC, 0x4c4c4852u);

TYPEDEF(rh_record_kind, uint32_t);
CONSTANT(RH_RECORD_PLUGIN, 1);
CONSTANT(RH_RECORD_DEPENDENCY, 2);
CONSTANT(RH_RECORD_SOFT_DEPENDENCY, 3);
CONSTANT(RH_RECORD_TYPE, 4);
CONSTANT(RH_RECORD_OPTION, 5);
CONSTANT(RH_RECORD_CALLBACK, 6);
CONSTANT(RH_RECORD_QUERY, 7);
CONSTANT(RH_RECORD_DATA, 8);

FIXED(rh_record, 24);
MEMBER(rh_record, 0, struct_size, uint32_t);
MEMBER(rh_record, 4, kind, rh_record_kind);
MEMBER(rh_record, 8, file, const char *);
MEMBER(rh_record, 16, line, uint32_t);
MEMBER(rh_record, 20, sequence, uint32_t);

GROWING(rh_identity, 40);
MEMBER(rh_identity, 0, record, rh_record);
MEMBER(rh_identity, 24, name, const char *);
MEMBER(rh_identity, 32, version, const char *);

GROWING(rh_field, 32);
MEMBER(rh_field, 0, declarator, const char *);
MEMBER(rh_field, 8, type, const rh_type *);
MEMBER(rh_field, 16, default_value, const void *);
MEMBER(rh_field, 24, offset, uint32_t);
MEMBER(rh_field, 28, size, uint32_t);

GROWING(rh_constant, 16);
MEMBER(rh_constant, 0, name, const char *);
MEMBER(rh_constant, 8, value, int64_t);

TYPEDEF(rh_role, uint32_t);
CONSTANT(RH_ROLE_COMPONENT, 1);
CONSTANT(RH_ROLE_EVENT, 2);
CONSTANT(RH_ROLE_SERVICE, 3);

GROWING(rh_type, 88);
MEMBER(rh_type, 0, record, rh_record);
MEMBER(rh_type, 24, name, const char *);
MEMBER(rh_type, 32, key, const char *);
MEMBER(rh_type, 40, id, rh_id *);
MEMBER(rh_type, 48, base, const rh_type *);
MEMBER(rh_type, 56, members, const void *);
MEMBER(rh_type, 64, member_count, uint32_t);
MEMBER(rh_type, 68, member_stride, uint32_t);
MEMBER(rh_type, 72, kind, rh_kind);
MEMBER(rh_type, 76, role, rh_role);
MEMBER(rh_type, 80, size, uint32_t);
MEMBER(rh_type, 84, align, uint32_t);

TYPEDEF(rh_option_kind, uint32_t);
CONSTANT(RH_OPTION_MIGRATE, 1);
CONSTANT(RH_OPTION_TRANSIENT, 2);
CONSTANT(RH_OPTION_OWNER_WRITES, 3);
CONSTANT(RH_OPTION_VERSION, 4);
CONSTANT(RH_OPTION_RENAMED, 5);

GROWING(rh_option, 56);
MEMBER(rh_option, 0, record, rh_record);
MEMBER(rh_option, 24, type, const rh_type *);
MEMBER(rh_option, 32, kind, rh_option_kind);
MEMBER(rh_option, 36, value, uint32_t);
MEMBER(rh_option, 40, old_name, const char *);
MEMBER(rh_option, 48, new_name, const char *);

TYPEDEF(rh_term_kind, uint32_t);
CONSTANT(RH_TERM_READ, 1);
CONSTANT(RH_TERM_WRITE, 2);
CONSTANT(RH_TERM_NONE, 3);
CONSTANT(RH_TERM_OPTIONAL_READ, 4);
CONSTANT(RH_TERM_OPTIONAL_WRITE, 5);
CONSTANT(RH_TERM_TAGGED, 6);
CONSTANT(RH_TERM_ALL, 7);
CONSTANT(RH_TERM_ANY, 8);
CONSTANT(RH_TERM_NOT, 9);
CONSTANT(RH_TERM_END, 10);
CONSTANT(RH_TERM_BEFORE, 11);
CONSTANT(RH_TERM_AFTER, 12);
CONSTANT(RH_TERM_PARALLEL, 13);
CONSTANT(RH_TERM_PRIORITY, 14);

GROWING(rh_term, 24);
MEMBER(rh_term, 0, type, const rh_type *);
MEMBER(rh_term, 8, text, const char *);
MEMBER(rh_term, 16, kind, rh_term_kind);
MEMBER(rh_term, 20, value, int32_t);

TYPEDEF(rh_callback_kind, uint32_t);
CONSTANT(RH_CALLBACK_LOAD, 1);
CONSTANT(RH_CALLBACK_UNLOAD, 2);
CONSTANT(RH_CALLBACK_WORLD, 3);
CONSTANT(RH_CALLBACK_SYSTEM, 4);
CONSTANT(RH_CALLBACK_ENTER, 5);
CONSTANT(RH_CALLBACK_LEAVE, 6);
CONSTANT(RH_CALLBACK_CHANGE, 7);
CONSTANT(RH_CALLBACK_HANDLER, 8);
CONSTANT(RH_CALLBACK_TIMER, 9);
CONSTANT(RH_CALLBACK_TASK, 10);
CONSTANT(RH_CALLBACK_SERVICE, 11);
CONSTANT(RH_CALLBACK_COMMAND, 12);
CONSTANT(RH_CALLBACK_CONVERT, 13);

GROWING(rh_callback, 80);
MEMBER(rh_callback, 0, record, rh_record);
MEMBER(rh_callback, 24, name, const char *);
MEMBER(rh_callback, 32, run, bool (*)(rh_invocation *));
MEMBER(rh_callback, 40, type, const rh_type *);
MEMBER(rh_callback, 48, text, const char *);
MEMBER(rh_callback, 56, terms, const rh_term *);
MEMBER(rh_callback, 64, term_count, uint32_t);
MEMBER(rh_callback, 68, term_stride, uint32_t);
MEMBER(rh_callback, 72, kind, rh_callback_kind);
MEMBER(rh_callback, 76, value, uint32_t);

GROWING(rh_named_query, 56);
MEMBER(rh_named_query, 0, record, rh_record);
MEMBER(rh_named_query, 24, name, const char *);
MEMBER(rh_named_query, 32, id, rh_query *);
MEMBER(rh_named_query, 40, terms, const rh_term *);
MEMBER(rh_named_query, 48, term_count, uint32_t);
MEMBER(rh_named_query, 52, term_stride, uint32_t);

GROWING(rh_data_file, 48);
MEMBER(rh_data_file, 0, record, rh_record);
MEMBER(rh_data_file, 24, name, const char *);
MEMBER(rh_data_file, 32, path, const char *);
MEMBER(rh_data_file, 40, type, const rh_type *);

GROWING(rh_manifest, 32);
MEMBER(rh_manifest, 0, magic, uint32_t);
MEMBER(rh_manifest, 4, struct_size, uint32_t);
MEMBER(rh_manifest, 8, abi_level, uint32_t);
MEMBER(rh_manifest, 12, flags, uint32_t);
MEMBER(rh_manifest, 16, records, const rh_record *const *);
MEMBER(rh_manifest, 24, records_end, const rh_record *const *);

// ---- abi/api.h ----

GROWING(rh_api, 440);
MEMBER(rh_api, 0, struct_size, uint32_t);
MEMBER(rh_api, 4, abi_level, uint32_t);
SLOT(0, spawn, rh_entity, rh_world *, const rh_value *, uint32_t);
SLOT(1, spawn_many, bool, rh_world *, uint32_t, rh_entity *, const rh_value *, uint32_t);
SLOT(2, named, rh_entity, rh_world *, const char *);
SLOT(3, find, rh_entity, rh_world *, const char *);
SLOT(4, name_of, const char *, rh_world *, rh_entity);
SLOT(5, alive, bool, rh_world *, rh_entity);
SLOT(6, destroy, bool, rh_world *, rh_entity);
SLOT(7, destroy_many, uint32_t, rh_world *, const rh_entity *, uint32_t);
SLOT(8, copy, rh_entity, rh_world *, rh_entity);
SLOT(9, move, rh_entity, rh_world *, rh_entity, rh_world *);
SLOT(10, has, bool, rh_world *, rh_entity, rh_id);
SLOT(11, add, bool, rh_world *, rh_entity, rh_id);
SLOT(12, remove, bool, rh_world *, rh_entity, rh_id);
SLOT(13, set, bool, rh_world *, rh_entity, rh_id, const void *);
SLOT(14, get, const void *, rh_world *, rh_entity, rh_id);
SLOT(15, get_many, uint32_t, rh_world *, const rh_entity *, uint32_t, rh_id, const void **);
SLOT(16, get_mut, void *, rh_world *, rh_entity, rh_id);
SLOT(17, ensure, void *, rh_world *, rh_entity, rh_id);
SLOT(18, defaults, const void *, rh_world *, rh_id);
SLOT(19, components, uint32_t, rh_world *, rh_entity, const char **, uint32_t);
SLOT(20, set_tag, bool, rh_world *, rh_entity, const char *, bool);
SLOT(21, has_tag, bool, rh_world *, rh_entity, const char *);
SLOT(22, get_json, uint64_t, rh_world *, rh_entity, char *, uint64_t);
SLOT(23, merge_json, bool, rh_world *, rh_entity, const char *);
SLOT(24, ref_to, bool, rh_world *, rh_entity, rh_id, rh_ref *);
SLOT(25, deref, const void *, rh_world *, const rh_ref *, rh_id);
SLOT(26, deref_mut, void *, rh_world *, const rh_ref *, rh_id);
SLOT(27, read, const void *, const rh_batch *, rh_id);
SLOT(28, write, void *, const rh_batch *, rh_id);
SLOT(29, parse_query, rh_query, rh_world *, const char *);
SLOT(30, count, uint64_t, rh_world *, rh_query);
SLOT(31, matches, bool, rh_world *, rh_entity, rh_query);
SLOT(32, each, bool, rh_world *, rh_query, bool (*)(rh_batch *, void *), void *);
SLOT(33, replay, bool, rh_world *, const char *);
SLOT(34, emit, bool, rh_world *, rh_entity, rh_id, void *);
SLOT(35, call, bool, rh_world *, rh_id, void *);
SLOT(36, start_timer, bool, rh_world *, const char *, rh_entity, uint32_t, uint32_t);
SLOT(37, stop_timer, bool, rh_world *, const char *, rh_entity);
SLOT(38, timer_left, uint32_t, rh_world *, const char *, rh_entity);
SLOT(39, post, bool, rh_world *, const char *, const void *);
SLOT(40, world_named, rh_world *, rh_world *, const char *);
SLOT(41, world_find, rh_world *, rh_world *, const char *);
SLOT(42, world_at, rh_world *, rh_world *, uint32_t);
SLOT(43, world_of, rh_world *, rh_world *, rh_entity);
SLOT(44, world_name, const char *, rh_world *);
SLOT(45, world_destroy, bool, rh_world *);
SLOT(46, tick, uint64_t, rh_world *);
SLOT(47, data, const void *, rh_world *, const char *);
SLOT(48, verdict, rh_verdict, rh_world *, rh_id);
SLOT(49, old_field, bool, rh_world *, const char *, rh_kind, uint32_t, void *);
SLOT(50, reply, bool, rh_world *, const char *);
SLOT(51, log, void, rh_world *, rh_log_level, const char *);
SLOT(52, last_error, rh_error, rh_world *);
SLOT(53, last_error_text, const char *, rh_world *);

// ---- host.h ----

TYPEDEF(rh_layout_policy, uint32_t);
CONSTANT(RH_LAYOUT_DROP, 0);
CONSTANT(RH_LAYOUT_MIGRATE, 1);
CONSTANT(RH_LAYOUT_REFUSE, 2);
CONSTANT(RH_HOST_NONE, UINT32_MAX);

GROWING(rh_host_options, 72);
MEMBER(rh_host_options, 0, struct_size, uint32_t);
MEMBER(rh_host_options, 4, on_layout_change, rh_layout_policy);
MEMBER(rh_host_options, 8, log, void (*)(void *, rh_log_level, const char *));
MEMBER(rh_host_options, 16, log_user, void *);
MEMBER(rh_host_options, 24, save_file, const char *);
MEMBER(rh_host_options, 32, trial_program, const char *);
MEMBER(rh_host_options, 40, sdk_include, const char *);
MEMBER(rh_host_options, 48, dt, float);
MEMBER(rh_host_options, 52, autosave_seconds, float);
MEMBER(rh_host_options, 56, budget_ms, uint32_t);
MEMBER(rh_host_options, 60, probation_ticks, uint32_t);
MEMBER(rh_host_options, 64, threads, uint32_t);
MEMBER(rh_host_options, 68, catch_signals, bool);
MEMBER(rh_host_options, 69, checked, bool);
MEMBER(rh_host_options, 70, manual_draw, bool);
MEMBER(rh_host_options, 71, reserved, bool);

FUNCTION(rh_host_create, rh_host *, const rh_host_options *, rh_error *);
FUNCTION(rh_host_destroy, bool, rh_host *);
FUNCTION(rh_host_load, bool, rh_host *, const char *const *, uint32_t);
FUNCTION(rh_host_watch, bool, rh_host *, const char *const *, uint32_t);
FUNCTION(rh_host_attach, rh_world *, rh_host *, const rh_manifest *);
FUNCTION(rh_host_descriptor, int, const rh_host *);
FUNCTION(rh_host_poll, bool, rh_host *);
FUNCTION(rh_host_tick, bool, rh_host *);
FUNCTION(rh_host_run_phase, bool, rh_host *, rh_phase);
FUNCTION(rh_host_command, const char *, rh_host *, const char *);
FUNCTION(rh_host_should_quit, bool, const rh_host *);
FUNCTION(rh_host_save, bool, rh_host *, const char *);
FUNCTION(rh_host_last_error, rh_error, const rh_host *);
FUNCTION(rh_host_last_error_text, const char *, const rh_host *);

// ---- Level 2 ----

#if RH_ABI_LEVEL >= 2
#undef PIN
#define PIN(condition, name) _Static_assert(condition, "ABI level 2 has changed: " name)

TYPEDEF(rh_unload_reason, uint32_t);
CONSTANT(RH_UNLOAD_RELOAD, 1);
CONSTANT(RH_UNLOAD_REMOVED, 2);
CONSTANT(RH_UNLOAD_REWIND, 3);
CONSTANT(RH_UNLOAD_END, 4);
CONSTANT(RH_ERROR_DIVERGED, 21);
CONSTANT(RH_KIND_TEXT, 10);
CONSTANT(RH_KIND_LIST, 11);
CONSTANT(RH_UNTIL_NUL, UINT64_MAX);

CONSTANT(RH_RECORD_USES, 9);
CONSTANT(RH_RECORD_INDEX, 10);
CONSTANT(RH_RECORD_SEARCH, 11);
CONSTANT(RH_RECORD_PREFABS, 12);
CONSTANT(RH_OPTION_TRANSIENT_ENTITY, 6);
CONSTANT(RH_OPTION_RELATION, 7);
CONSTANT(RH_OPTION_RENAMED_KEY, 8);
CONSTANT(RH_OPTION_RENAMED_TIMER, 9);
CONSTANT(RH_TERM_REPLACES, 15);
CONSTANT(RH_TERM_TARGETS_FIRST, 16);
CONSTANT(RH_CALLBACK_READY, 14);
CONSTANT(RH_SEARCH_BY_DISTANCE, UINT32_MAX);

TYPEDEF(rh_relation_rule, uint32_t);
CONSTANT(RH_DESTROY_WITH_TARGET, 1);
CONSTANT(RH_REMOVE_WITH_TARGET, 2);

GROWING(rh_callback, 88);
MEMBER(rh_callback, 80, function, const char *);

GROWING(rh_uses, 48);
MEMBER(rh_uses, 0, record, rh_record);
MEMBER(rh_uses, 24, type, const rh_type *);
MEMBER(rh_uses, 32, names, const char *);
MEMBER(rh_uses, 40, names_end, const char *);

GROWING(rh_prefab_file, 32);
MEMBER(rh_prefab_file, 0, record, rh_record);
MEMBER(rh_prefab_file, 24, path, const char *);

GROWING(rh_index, 72);
MEMBER(rh_index, 0, record, rh_record);
MEMBER(rh_index, 24, type, const rh_type *);
MEMBER(rh_index, 32, text, const char *);
MEMBER(rh_index, 40, field_count, uint32_t);
MEMBER(rh_index, 44, offsets, uint32_t[3]);
MEMBER(rh_index, 56, sizes, uint32_t[3]);
MEMBER(rh_index, 68, reserved, uint32_t);

GROWING(rh_search, 48);
MEMBER(rh_search, 0, record, rh_record);
MEMBER(rh_search, 24, type, const rh_type *);
MEMBER(rh_search, 32, function, const char *);
MEMBER(rh_search, 40, field, uint32_t);
MEMBER(rh_search, 44, reserved, uint32_t);

CONSTANT(RH_READABLE, 1);
CONSTANT(RH_WRITABLE, 2);
FIXED(rh_ready, 16);
MEMBER(rh_ready, 0, name, const char *);
MEMBER(rh_ready, 8, fd, int32_t);
MEMBER(rh_ready, 12, events, uint32_t);

SLOT(54, text, uint64_t, rh_world *, const char *, uint64_t);
SLOT(55, text_format, uint64_t, rh_world *, const char *, ...);
SLOT(56, chars, const char *, rh_world *, uint64_t);
SLOT(57, length, uint32_t, rh_world *, uint64_t, uint32_t);
SLOT(58, items, const void *, rh_world *, const uint64_t *, uint32_t);
SLOT(59, items_mut, void *, rh_world *, uint64_t *, uint32_t);
SLOT(60, push, bool, rh_world *, uint64_t *, uint32_t, const void *);
SLOT(61, insert, bool, rh_world *, uint64_t *, uint32_t, uint64_t, const void *);
SLOT(62, erase, bool, rh_world *, uint64_t *, uint32_t, uint64_t, uint64_t);
SLOT(63, resize, bool, rh_world *, uint64_t *, uint32_t, uint64_t);
SLOT(64, old_length, uint32_t, rh_world *, const char *);
SLOT(65, relate, bool, rh_world *, rh_entity, rh_id, rh_entity);
SLOT(66, target, rh_entity, rh_world *, rh_entity, rh_id);
SLOT(67, sources, uint32_t, rh_world *, rh_entity, rh_id, rh_entity *, uint32_t);
SLOT(68, keep, bool, rh_world *, const char *, void *);
SLOT(69, kept, void *, rh_world *, const char *);
SLOT(70, why_unloading, uint32_t, rh_world *);
SLOT(71, lookup, uint32_t, rh_world *, rh_id, uint32_t, const void *, rh_entity *, uint32_t);
SLOT(72, within, uint32_t, rh_world *, rh_id, const void *, double, rh_entity *, uint32_t);
SLOT(73, nearest, uint32_t, rh_world *, rh_id, const void *, double, rh_entity *, uint32_t);
SLOT(74, instantiate, rh_entity, rh_world *, const char *);
SLOT(75, fill, bool, rh_world *, rh_entity, const char *);
SLOT(76, enqueue, bool, rh_world *, rh_entity, rh_id, const void *);
SLOT(77, keep_fd, bool, rh_world *, const char *, int);
SLOT(78, kept_fd, int, rh_world *, const char *);
SLOT(79, close_fd, bool, rh_world *, const char *);
SLOT(80, kept_fd_name, const char *, rh_world *, uint32_t);
SLOT(81, watch_fd, bool, rh_world *, const char *, const char *, uint32_t);
SLOT(82, random, uint64_t, rh_world *);
SLOT(83, seed_random, bool, rh_world *, uint64_t);

GROWING(rh_host_options, 80);
MEMBER(rh_host_options, 72, checkpoint_memory, uint64_t);
#endif

// clang-format on
