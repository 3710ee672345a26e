// How a statement becomes a constant record, with its address in the rh_records section.
// Nothing here is for direct use.
#ifndef REHULL_DETAIL_RECORDS_H
#define REHULL_DETAIL_RECORDS_H

#include "../abi.h"
#include "each.h"

// Under -Wpedantic, clang 22 warns wherever __COUNTER__ is expanded, so this must stay in force.
#if defined(__clang__) && __clang_major__ >= 22
#pragma clang diagnostic ignored "-Wc2y-extensions"
#endif

// clang-format off

// Attributes are spelt __attribute, since glibc erases __attribute__ for tcc.
#ifdef __cplusplus
// constexpr forbids initialisation at run time, which a reader of the file would not see.
#define RH_CONST_ __attribute((unused)) static constexpr const
#define RH_EXTERN_(scope) extern "C" __attribute((visibility(scope)))
#define RH_ASSERT_(condition, message) static_assert(condition, message)
#define RH_CAST_(T, value) static_cast<T>(value)
#define RH_HAS_TYPE_(value, ...) sizeof(rh_exactly_<__VA_ARGS__>(value))
extern "C++" template <class T> struct rh_exactly_ { rh_exactly_(T); };
#else
#define RH_CONST_ __attribute((unused)) static const
#define RH_EXTERN_(scope) extern __attribute((visibility(scope)))
#define RH_ASSERT_(condition, message) _Static_assert(condition, message)
#define RH_CAST_(T, value) ((T)(value))
#define RH_HAS_TYPE_(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#endif

// Initialisers may omit fields, and offsetof is given a declarator's bounds as indices.
#ifdef __GNUC__
#define RH_QUIET_ \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic ignored \"-Warray-bounds\"") \
    _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"") \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")
#define RH_RESTORE_ _Pragma("GCC diagnostic pop")
#else
#define RH_QUIET_
#define RH_RESTORE_
#endif

// `used` protects an entry from the compiler, and `retain` from the linker's --gc-sections.
#ifdef __has_attribute
#if __has_attribute(retain)
#define RH_KEEP_ __attribute((used, retain, section("rh_records")))
#define RH_USES_SECTION_ ".pushsection rh_uses, \"aR\"\n"
#endif
#endif
#ifndef RH_KEEP_
#define RH_KEEP_ __attribute((used, section("rh_records")))
#define RH_USES_SECTION_ ".pushsection rh_uses, \"a\"\n"
#endif

#define RH_LENGTH_(array) (sizeof(array) / sizeof((array)[0]))
#define RH_UNIQUE_ RH_CAT_(rh_record_, __COUNTER__)

#define RH_RECORD_(Record, kind, name, ...) \
    RH_CONST_ Record name = { \
        {sizeof(Record), kind, __FILE__, __LINE__, __COUNTER__}, __VA_ARGS__}; \
    RH_KEEP_ static const rh_record *const RH_CAT_(name, entry_) = &name.record

// Code that reads a type's id adds the type's name to the rh_uses section. That takes no
// instruction, and happens only for code that the compiler emits, so a header's helper that nobody
// calls does not count. With other compilers every type that a plugin declares counts as used.
#ifdef __GNUC__
__asm__(RH_USES_SECTION_ ".byte 0\n.popsection");
RH_EXTERN_("hidden") const char __start_rh_uses[];
RH_EXTERN_("hidden") const char __stop_rh_uses[];
#define RH_MARK_USE_(name, id) \
    __asm__(RH_USES_SECTION_ ".asciz \"" name "\"\n.popsection" : "+r"(id))
#define RH_USES_(T) \
    RH_RECORD_(rh_uses, RH_RECORD_USES, rh_uses_of_##T, &rh_type_of_##T, __start_rh_uses, \
               __stop_rh_uses)
#else
#define RH_MARK_USE_(name, id) (void)0
#define RH_USES_(T) struct rh_uses_of_##T
#endif

// A keyed type has a slot and a constant named after its role, so that using an event as a
// component does not compile.
#define RH_SLOT_(T, role) \
    static rh_id rh_id_of_##T; \
    __attribute((unused)) static inline rh_id rh_use_of_##T(void) \
    { \
        rh_id rh_id_ = rh_id_of_##T; \
        RH_MARK_USE_(#T, rh_id_); \
        return rh_id_; \
    } \
    enum { rh_##role##_called_##T = 1 }
#define RH_TYPE_OF_(T, role) (rh_##role##_called_##T == 1 ? &rh_type_of_##T : NULL)
#define RH_ID_(T, role) ((void)rh_##role##_called_##T, rh_use_of_##T())
#define RH_DATA_ID_(T) ((void)sizeof(T), RH_ID_(T, component))

#define RH_OPTION_(T, name, kind, value) \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, name, RH_TYPE_OF_(T, component), kind, value, \
               NULL, NULL)

// Appends WITH_ to `stem` if there is a second or third item, and WITHOUT_ if not.
#define RH_BY_SECOND_(stem, ...) RH_CHOOSE_(stem, RH_SECOND_(__VA_ARGS__, RH_ABSENT_, ~))
#define RH_BY_THIRD_(stem, first, ...) RH_BY_SECOND_(stem, __VA_ARGS__)
#define RH_CHOOSE_(stem, item) RH_CAT_(stem, RH_SECOND_(item(), WITH_, ~))
#define RH_ABSENT_() ~, WITHOUT_

#define RH_TERM_(T, kind) {RH_TYPE_OF_(T, component), NULL, kind, 0}
#define RH_GROUP_(kind, ...) {NULL, NULL, kind, 0}, __VA_ARGS__, {NULL, NULL, RH_TERM_END, 0}

// A list of terms ends in a spare one, because C has no empty arrays or empty variadic arguments.
#define RH_SPARE_ {NULL, NULL, 0, 0}

#define RH_SIGNATURE_(fn, Result, ...) \
    RH_ASSERT_(RH_HAS_TYPE_(&fn, Result (*)(__VA_ARGS__)), \
               #fn " must be " #Result "(" #__VA_ARGS__ ")")

// Every callback has one signature in the ABI. `body` adapts the author's function to it.
#define RH_ADAPTER_(stem, body) static bool stem##run_(rh_invocation *rh_in_) { body; }

#define RH_CALLBACK_(stem, fn, kind, type, text, value, body) \
    RH_CALLBACK_NAMED_(stem, #fn, NULL, kind, type, text, value, body)
#define RH_CALLBACK_NAMED_(stem, name, function, kind, type, text, value, body) \
    RH_ADAPTER_(stem, body) \
    RH_RECORD_(rh_callback, RH_RECORD_CALLBACK, stem, name, stem##run_, type, text, NULL, 0, \
               sizeof(rh_term), kind, value, function)

#define RH_WITH_TERMS_(stem, fn, kind, type, value, body, ...) \
    RH_ADAPTER_(stem, body) \
    RH_CONST_ rh_term stem##terms_[] = {__VA_ARGS__}; \
    RH_RECORD_(rh_callback, RH_RECORD_CALLBACK, stem, #fn, stem##run_, type, NULL, stem##terms_, \
               RH_LENGTH_(stem##terms_) - 1, sizeof(rh_term), kind, value, NULL)

#define RH_SYSTEM_(fn, phase, ...) \
    RH_SIGNATURE_(fn, void, rh_batch *); \
    RH_WITH_TERMS_(rh_system_##fn##_, fn, RH_CALLBACK_SYSTEM, NULL, phase, \
                   fn(rh_in_->batch); return true, __VA_ARGS__)

#define RH_OBSERVER_(stem, fn, kind, ...) \
    RH_SIGNATURE_(fn, void, rh_batch *, rh_cause); \
    RH_WITH_TERMS_(stem, fn, kind, NULL, 0, \
                   fn(rh_in_->batch, rh_in_->reason); return true, __VA_ARGS__, RH_SPARE_)

#define RH_HANDLER_(fn, T, ...) \
    RH_SIGNATURE_(fn, bool, rh_world *, rh_entity, T *); \
    RH_WITH_TERMS_(rh_handler_##fn##_, fn, RH_CALLBACK_HANDLER, RH_TYPE_OF_(T, event), 0, \
                   return fn(rh_in_->world, rh_in_->entity, RH_CAST_(T *, rh_in_->value)), \
                   __VA_ARGS__)

#define RH_CONVERSION_(stem, fn, T, from) \
    RH_SIGNATURE_(fn, bool, const rh_old *, T *); \
    RH_CALLBACK_(stem, fn, RH_CALLBACK_CONVERT, RH_TYPE_OF_(T, component), NULL, from, \
                 return fn(rh_in_, RH_CAST_(T *, rh_in_->value)))

#define RH_COMMAND_WITH_(fn, name, help, T) \
    RH_SIGNATURE_(fn, bool, rh_world *, const T *); \
    RH_CALLBACK_NAMED_(rh_command_##fn##_, "" name, #fn, RH_CALLBACK_COMMAND, &rh_type_of_##T, \
                       "" help, 0, return fn(rh_in_->world, RH_CAST_(const T *, rh_in_->value)))
#define RH_COMMAND_WITHOUT_(fn, name, help) \
    RH_SIGNATURE_(fn, bool, rh_world *); \
    RH_CALLBACK_NAMED_(rh_command_##fn##_, "" name, #fn, RH_CALLBACK_COMMAND, NULL, "" help, 0, \
                       return fn(rh_in_->world))

// clang-format on

#endif
