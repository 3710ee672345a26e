// How a list of fields becomes both a C type and its description. Nothing here is for direct use.
#ifndef REHULL_DETAIL_FIELDS_H
#define REHULL_DETAIL_FIELDS_H

#include "field_types.h"

// clang-format off

#define RH_KEYED_(T, key, role, role_word, ...) \
    RH_DEFINE_(T, __VA_ARGS__); \
    RH_SLOT_(T, role_word); \
    RH_FIELDS_(T, "" key, &rh_id_of_##T, role, __VA_ARGS__); \
    RH_USES_(T)

#define RH_TYPE_(T, kind, key, id, role, base) \
    RH_KNOWN_(T); \
    RH_RECORD_(rh_type, RH_RECORD_TYPE, rh_type_of_##T, #T, key, id, base, \
               rh_members_of_##T, RH_LENGTH_(rh_members_of_##T), sizeof(rh_members_of_##T[0]), \
               kind, role, sizeof(T), __alignof__(T))

#define RH_DEFINE_(T, ...) \
    RH_EACH_(RH_SHAPE_, T, __VA_ARGS__) \
    typedef struct T { RH_EACH_(RH_MEMBER_, T, __VA_ARGS__) } T

#define RH_FIELDS_(T, key, id, role, ...) \
    RH_MEMBERS_(T, T, __VA_ARGS__) \
    RH_TYPE_(T, RH_KIND_STRUCT, key, id, role, NULL)

// Describes T's fields, at the offsets that they have in the struct S.
#define RH_MEMBERS_(T, S, ...) \
    RH_QUIET_ \
    RH_EACH_(RH_BOX_, S, __VA_ARGS__) \
    RH_CONST_ rh_field rh_members_of_##T[] = {RH_EACH_(RH_FIELD_, S, __VA_ARGS__)}; \
    RH_RESTORE_

// Compares a struct that is defined elsewhere with one made from its description.
#define RH_MIRROR_(T, ...) \
    RH_EACH_(RH_SHAPE_, T, __VA_ARGS__) \
    struct rh_mirror_of_##T { RH_EACH_(RH_MEMBER_, T, __VA_ARGS__) }; \
    RH_QUIET_ \
    RH_EACH_(RH_MATCHES_, T, __VA_ARGS__) \
    RH_RESTORE_ \
    RH_ASSERT_(sizeof(T) == sizeof(struct rh_mirror_of_##T), #T " is not described completely"); \
    RH_ALL_LISTED_(T, __VA_ARGS__)

// Makes the first error a readable one when a comma is missing or left over, or a type is wrong.
#define RH_SHAPE_(S, i, field) \
    RH_ASSERT_(RH_BY_SECOND_(RH_SHAPE_, RH_OPEN_ field), \
               #S ": expected (type, name) or (type, name, default), got <" #field ">"); \
    RH_BY_SECOND_(RH_TYPED_, RH_OPEN_ field)(#S, RH_OPEN_ field, ~)
#define RH_TYPED_WITHOUT_(...)
#define RH_TYPED_WITH_(...) RH_TYPED_(__VA_ARGS__)
#define RH_TYPED_(name, T, declarator, ...) RH_CHECK_TYPE_(T, name "." #declarator ": <" #T ">")
#define RH_SHAPE_WITH_ 1
#define RH_SHAPE_WITHOUT_ 0

#define RH_MEMBER_(S, i, field) RH_CALL_(RH_DECLARE_, RH_OPEN_ field, ~, ~)
#define RH_DECLARE_(T, declarator, ...) T declarator;

// A box is a struct of one field. It gives the field's size and holds its default.
#define RH_BOX_(S, i, field) RH_BOX_NAMED_(rh_box##i##_##S, RH_OPEN_ field)
#define RH_BOX_NAMED_(box, ...) RH_BY_THIRD_(RH_BOX_, __VA_ARGS__)(box, __VA_ARGS__)
#define RH_BOX_WITHOUT_(box, T, declarator) struct box { T declarator; };
#define RH_BOX_WITH_(box, T, declarator, ...) \
    struct box { RH_DEFAULT_TYPE_(T) declarator; }; \
    RH_CONST_ struct box box##_default = {__VA_ARGS__};

// Subtracting the offset within the box cancels the declarator's array bounds.
#define RH_FIELD_(S, i, field) RH_FIELD_NAMED_(S, rh_box##i##_##S, RH_OPEN_ field)
#define RH_FIELD_NAMED_(S, box, ...) \
    RH_FIELD_ENTRY_(S, box, RH_BY_THIRD_(RH_DEFAULT_, __VA_ARGS__)(box), __VA_ARGS__, ~)
#define RH_FIELD_ENTRY_(S, box, value, T, declarator, ...) \
    {#declarator, RH_FIELD_TYPE_(T), value, \
     offsetof(S, declarator) - offsetof(struct box, declarator), sizeof(struct box)},
#define RH_DEFAULT_WITH_(box) &box##_default
#define RH_DEFAULT_WITHOUT_(box) NULL

#define RH_MATCHES_(S, i, field) RH_CALL_(RH_MATCHES_MIRROR_, S, RH_OPEN_ field, ~)
#define RH_MATCHES_MIRROR_(S, T, declarator, ...) \
    RH_ASSERT_(RH_HAS_TYPE_(&RH_CAST_(S *, NULL)->declarator, T *), \
               #S "." #declarator " is not " #T); \
    RH_ASSERT_(offsetof(S, declarator) == offsetof(struct rh_mirror_of_##S, declarator), \
               #S "." #declarator " is out of order, or follows a field that is not described");

// An initialiser with one item for each listed field makes the compiler name any other member.
#if defined(__cplusplus) || defined(__clang__)
#define RH_ALL_LISTED_(T, ...) \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic error \"-Wmissing-field-initializers\"") \
    RH_ALLOW_BRACES_ \
    RH_CONST_ RH_LISTABLE_(T) rh_all_of_##T = {RH_EACH_(RH_ZERO_, T, __VA_ARGS__)}; \
    RH_RESTORE_
#elif defined(__GNUC__) && __GNUC__ >= 11
// In C, gcc warns of that initialiser's braces, and cannot be told not to. So a function that nobody
// calls compares the padding of the struct and of its mirror, at each place after a field where a
// member could start. The optimiser works the answer out, and keeps a call that fails the build.
#define RH_ALL_LISTED_(T, ...) \
    RH_QUIET_ \
    __attribute((error(#T " has a member that RH_DESCRIBE does not list, such as a bitfield; " \
                       "saves would lose it"))) void rh_unlisted_member_of_##T(void); \
    __attribute((used, optimize("O2"), no_sanitize("address", "thread", "undefined"))) \
    static void rh_all_of_##T(void) \
    { \
        union { T value; unsigned char bytes[sizeof(T)]; } rh_own_; \
        union { struct rh_mirror_of_##T value; unsigned char bytes[sizeof(T)]; } rh_listed_; \
        __builtin_memset(&rh_own_, 0xff, sizeof(T)); \
        __builtin_memset(&rh_listed_, 0xff, sizeof(T)); \
        __builtin_clear_padding(&rh_own_.value); \
        __builtin_clear_padding(&rh_listed_.value); \
        RH_EACH_(RH_PROBE_FIELD_, T, __VA_ARGS__) \
    } \
    RH_RESTORE_
#define RH_PROBE_FIELD_(S, i, field) RH_CALL_(RH_PROBE_AFTER_, S, RH_OPEN_ field, ~)
#define RH_PROBE_AFTER_(S, T, declarator, ...) \
    { \
        struct rh_box_ { T declarator; }; \
        const size_t rh_last_ = offsetof(S, declarator) - offsetof(struct rh_box_, declarator) + \
                                sizeof(struct rh_box_) - 1; \
        RH_PROBE_(S, 1) RH_PROBE_(S, 2) RH_PROBE_(S, 4) RH_PROBE_(S, 8) \
    }
#define RH_PROBE_(S, align) \
    { \
        const size_t rh_at_ = ((rh_last_ | (align - 1)) + 1) % sizeof(S); \
        const int rh_differs_ = rh_own_.bytes[rh_at_] != rh_listed_.bytes[rh_at_]; \
        if (__builtin_constant_p(rh_differs_) && rh_differs_) \
            rh_unlisted_member_of_##S(); \
    }
#else
#define RH_ALL_LISTED_(T, ...)
#endif
#ifdef __cplusplus
// A class with constructors takes no such initialiser, so its mirror stands in.
extern "C++" template <bool, class T, class> struct rh_if_ { typedef T type; };
extern "C++" template <class T, class Else> struct rh_if_<false, T, Else> { typedef Else type; };
#define RH_LISTABLE_(T) rh_if_<__is_aggregate(T), T, rh_mirror_of_##T>::type
#define RH_ALLOW_BRACES_
#define RH_ZERO_(S, i, field) {},
#else
#define RH_LISTABLE_(T) T
#define RH_ALLOW_BRACES_ \
    _Pragma("clang diagnostic ignored \"-Wbraced-scalar-init\"") \
    _Pragma("clang diagnostic ignored \"-Wmissing-braces\"")
#define RH_ZERO_(S, i, field) {0},
#endif

#define RH_CONSTANT_(T, i, item) RH_ASSIGN_ item
#define RH_ASSIGN_(name, value) name = (value),
#define RH_ENUMERATOR_(T, i, item) RH_QUOTE_ item
#define RH_QUOTE_(name, value) {#name, name},
#define RH_FITS_(T, i, item) \
    RH_ASSERT_(RH_CAST_(T, RH_TAKE_VALUE_ item) == RH_TAKE_VALUE_ item, #item " does not fit " #T);
#define RH_TAKE_VALUE_(name, value) (value)

// clang-format on

#endif
