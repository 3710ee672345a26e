// The types that a field may have without declaring them, and the check that refuses any type that
// is neither one of these nor declared. Nothing here is for direct use.
#ifndef REHULL_DETAIL_FIELD_TYPES_H
#define REHULL_DETAIL_FIELD_TYPES_H

#include "records.h"

// clang-format off

// ---- Texts and lists ----

// The members of a text's or a list's union. Only handle_ is ever read. It is an array, so that the
// calls can take its address even in a temporary. The double comes first so that a string literal
// in an initialiser is an error; use rh_text_from. The type of unit_ gives the size of an item.
#define RH_HANDLE_(item_size) \
    double no_literal_; uint64_t handle_[1]; char (*unit_)[(item_size) + 1]
#define RH_ITEM_SIZE_(value) RH_CAST_(uint32_t, sizeof(*(value).unit_) - 1)
#define RH_ITEM_(list) __typeof__(*(list).item_)
#define RH_TO_CHANGE_(list) (list)->handle_, RH_CAST_(uint32_t, sizeof(*(list)->item_))

typedef union rh_text { RH_HANDLE_(0); } rh_text;

static inline __attribute((always_inline, unused)) rh_text rh_text_of_(uint64_t handle)
{
    rh_text text;
    text.handle_[0] = handle;
    return text;
}

// The type that holds a field's default. A text's is a C string.
typedef const char *rh_literal_;
#define RH_DEFAULT_TYPE_(T) RH_SECOND_(RH_LITERAL_IF_##T, T, ~)
#define RH_LITERAL_IF_rh_text ~, rh_literal_

// ---- Scalars ----

// Every type that a field may have is marked by this.
#define RH_KNOWN_(T) typedef char rh_known_##T __attribute((unused))

// Scalars are reached through fields, and have no entry in the section.
#define RH_SCALAR_(T, kind) \
    RH_KNOWN_(T); \
    RH_CONST_ rh_type rh_type_of_##T = { \
        {sizeof(rh_type), RH_RECORD_TYPE, NULL, 0, 0}, \
        #T, NULL, NULL, NULL, NULL, 0, 0, kind, 0, sizeof(T), __alignof__(T)}

RH_SCALAR_(bool, RH_KIND_BOOL);
RH_SCALAR_(char, RH_KIND_CHAR);
RH_SCALAR_(int, RH_KIND_INT);
RH_SCALAR_(int8_t, RH_KIND_INT);
RH_SCALAR_(int16_t, RH_KIND_INT);
RH_SCALAR_(int32_t, RH_KIND_INT);
RH_SCALAR_(int64_t, RH_KIND_INT);
RH_SCALAR_(uint8_t, RH_KIND_UINT);
RH_SCALAR_(uint16_t, RH_KIND_UINT);
RH_SCALAR_(uint32_t, RH_KIND_UINT);
RH_SCALAR_(uint64_t, RH_KIND_UINT);
RH_SCALAR_(float, RH_KIND_FLOAT);
RH_SCALAR_(double, RH_KIND_FLOAT);
RH_SCALAR_(rh_entity, RH_KIND_ENTITY);
RH_SCALAR_(rh_text, RH_KIND_TEXT);
#define rh_type_of__Bool rh_type_of_bool // In C17, bool is a macro.

// ---- C's other integers ----
// A type that starts with one of these words is described by its size and sign. It may have several
// words, as `unsigned long long` has.

#define RH_INTEGER_IF_unsigned ~, INTEGER_, ~
#define RH_INTEGER_IF_signed ~, INTEGER_, ~
#define RH_INTEGER_IF_short ~, INTEGER_, ~
#define RH_INTEGER_IF_long ~, INTEGER_, ~
#define RH_INTEGER_IF_size_t ~, INTEGER_, ~
#define RH_INTEGER_IF_ssize_t ~, INTEGER_, ~
#define RH_INTEGER_IF_ptrdiff_t ~, INTEGER_, ~
#define RH_INTEGER_IF_intptr_t ~, INTEGER_, ~
#define RH_INTEGER_IF_uintptr_t ~, INTEGER_, ~
#define RH_INTEGER_IF_time_t ~, INTEGER_, ~
#define RH_BY_TYPE_(stem, T) RH_CAT_(stem, RH_SECOND_(RH_INTEGER_IF_##T, NAMED_, ~))(T)

// The address of the rh_type of a field's type.
#define RH_FIELD_TYPE_(T) RH_BY_TYPE_(RH_FIELD_TYPE_, T)
#define RH_FIELD_TYPE_NAMED_(T) &rh_type_of_##T
#define RH_FIELD_TYPE_INTEGER_(T) \
    (RH_CAST_(T, -1) > RH_CAST_(T, 0) ? RH_BY_SIZE_(T, uint) : RH_BY_SIZE_(T, int))
#define RH_BY_SIZE_(T, family) \
    (sizeof(T) == 1 ? &rh_type_of_##family##8_t : sizeof(T) == 2 ? &rh_type_of_##family##16_t : \
     sizeof(T) == 4 ? &rh_type_of_##family##32_t : &rh_type_of_##family##64_t)

// ---- The check ----
// It comes before any other use of the type, so that the compiler's first error says what to write.

#define RH_CHECK_TYPE_(T, where) \
    RH_ASSERT_(!RH_IS_POINTER_(T), \
               where " cannot be stored. For a string write rh_text, for an array that grows " \
               "RH_LIST, and for a link rh_entity. Give a type with :: or <> a plain name first"); \
    RH_ASSERT_(RH_BY_TYPE_(RH_IS_KNOWN_, T), \
               where " has no description. Write bool, char, an integer, float, double, " \
               "rh_entity or rh_text, or the bare name from RH_STRUCT, RH_ENUM, RH_LIST, " \
               "RH_DESCRIBE or RH_DESCRIBE_AS");

// If rh_known_T names a type, the parameter here is a function. If not, it is an int of that name.
#define RH_IS_KNOWN_NAMED_(T) RH_SAME_TYPE_(void (*)(int (rh_known_##T)), void (*)(int (*)(char)))
#define RH_IS_KNOWN_INTEGER_(T) (sizeof(T) <= 8 && !RH_SAME_TYPE_(T, long double))
// These keep that well formed, and false, for a type that starts with a keyword.
#define rh_known_const const volatile
#define rh_known_volatile const volatile
#define rh_known_struct struct
#define rh_known_union union
#define rh_known_enum enum

#ifdef __cplusplus
extern "C++" {
template <class A, class B> struct rh_same_type_ { static constexpr bool value = false; };
template <class A> struct rh_same_type_<A, A> { static constexpr bool value = true; };
constexpr bool rh_has_punctuation_(const char *type)
{
    return *type && (*type == '*' || *type == '&' || *type == ':' || *type == '<' ||
                     rh_has_punctuation_(type + 1));
}
}
#define RH_SAME_TYPE_(A, B) (rh_same_type_<A, B>::value)
#define RH_IS_POINTER_(T) rh_has_punctuation_(#T)
#else
#define RH_SAME_TYPE_(A, B) __builtin_types_compatible_p(A, B)
#if defined(__GNUC__) || defined(__clang__)
// An array is classed as a pointer too, but it does not survive the conditional operator.
#define RH_IS_POINTER_(T) \
    (__builtin_classify_type(*(T *)0) == __builtin_classify_type((void *)0) && \
     RH_SAME_TYPE_(T, __typeof__(1 ? *(T *)0 : *(T *)8)))
#else
#define RH_IS_POINTER_(T) 0
#endif
#endif

// clang-format on

#endif
