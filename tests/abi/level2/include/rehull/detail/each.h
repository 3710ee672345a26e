// Iteration over a macro's arguments. Nothing here is for direct use.
//
// RH_EACH_(f, x, a, b) expands to f(x, 2, a) f(x, 1, b). It takes 1 to 64 parenthesised items.
#ifndef REHULL_DETAIL_EACH_H
#define REHULL_DETAIL_EACH_H

#define RH_CAT_(a, b) RH_PASTE_(a, b)
#define RH_PASTE_(a, b) a##b
#define RH_OPEN_(...) __VA_ARGS__
#define RH_CALL_(f, ...) f(__VA_ARGS__)
#define RH_SECOND_(...) RH_TAKE_SECOND_(__VA_ARGS__)
#define RH_TAKE_SECOND_(a, b, ...) b

#define RH_EACH_(f, x, ...) RH_CAT_(RH_EACH_, RH_LIMIT_(RH_COUNT_(__VA_ARGS__)))(f, x, __VA_ARGS__)

// Past the limit, RH_COUNT_ yields an item, whose parentheses then invoke RH_OVER_.
#define RH_LIMIT_(count) RH_SECOND_(RH_OVER_ count, count, ~)
#define RH_OVER_(...) ~, MANY
#define RH_EACH_MANY(...) _Pragma("GCC error \"a list has at most 64 items\"")

// clang-format off
#define RH_COUNT_(...) RH_65TH_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, \
    51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, \
    28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, \
    3, 2, 1, ~)
#define RH_65TH_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, \
    _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, \
    _37, _38, _39, _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, \
    _55, _56, _57, _58, _59, _60, _61, _62, _63, _64, n, ...) n
// clang-format on

#define RH_EACH_1(f, x, a) f(x, 1, a)
#define RH_EACH_2(f, x, a, ...) f(x, 2, a) RH_EACH_1(f, x, __VA_ARGS__)
#define RH_EACH_3(f, x, a, ...) f(x, 3, a) RH_EACH_2(f, x, __VA_ARGS__)
#define RH_EACH_4(f, x, a, ...) f(x, 4, a) RH_EACH_3(f, x, __VA_ARGS__)
#define RH_EACH_5(f, x, a, ...) f(x, 5, a) RH_EACH_4(f, x, __VA_ARGS__)
#define RH_EACH_6(f, x, a, ...) f(x, 6, a) RH_EACH_5(f, x, __VA_ARGS__)
#define RH_EACH_7(f, x, a, ...) f(x, 7, a) RH_EACH_6(f, x, __VA_ARGS__)
#define RH_EACH_8(f, x, a, ...) f(x, 8, a) RH_EACH_7(f, x, __VA_ARGS__)
#define RH_EACH_9(f, x, a, ...) f(x, 9, a) RH_EACH_8(f, x, __VA_ARGS__)
#define RH_EACH_10(f, x, a, ...) f(x, 10, a) RH_EACH_9(f, x, __VA_ARGS__)
#define RH_EACH_11(f, x, a, ...) f(x, 11, a) RH_EACH_10(f, x, __VA_ARGS__)
#define RH_EACH_12(f, x, a, ...) f(x, 12, a) RH_EACH_11(f, x, __VA_ARGS__)
#define RH_EACH_13(f, x, a, ...) f(x, 13, a) RH_EACH_12(f, x, __VA_ARGS__)
#define RH_EACH_14(f, x, a, ...) f(x, 14, a) RH_EACH_13(f, x, __VA_ARGS__)
#define RH_EACH_15(f, x, a, ...) f(x, 15, a) RH_EACH_14(f, x, __VA_ARGS__)
#define RH_EACH_16(f, x, a, ...) f(x, 16, a) RH_EACH_15(f, x, __VA_ARGS__)
#define RH_EACH_17(f, x, a, ...) f(x, 17, a) RH_EACH_16(f, x, __VA_ARGS__)
#define RH_EACH_18(f, x, a, ...) f(x, 18, a) RH_EACH_17(f, x, __VA_ARGS__)
#define RH_EACH_19(f, x, a, ...) f(x, 19, a) RH_EACH_18(f, x, __VA_ARGS__)
#define RH_EACH_20(f, x, a, ...) f(x, 20, a) RH_EACH_19(f, x, __VA_ARGS__)
#define RH_EACH_21(f, x, a, ...) f(x, 21, a) RH_EACH_20(f, x, __VA_ARGS__)
#define RH_EACH_22(f, x, a, ...) f(x, 22, a) RH_EACH_21(f, x, __VA_ARGS__)
#define RH_EACH_23(f, x, a, ...) f(x, 23, a) RH_EACH_22(f, x, __VA_ARGS__)
#define RH_EACH_24(f, x, a, ...) f(x, 24, a) RH_EACH_23(f, x, __VA_ARGS__)
#define RH_EACH_25(f, x, a, ...) f(x, 25, a) RH_EACH_24(f, x, __VA_ARGS__)
#define RH_EACH_26(f, x, a, ...) f(x, 26, a) RH_EACH_25(f, x, __VA_ARGS__)
#define RH_EACH_27(f, x, a, ...) f(x, 27, a) RH_EACH_26(f, x, __VA_ARGS__)
#define RH_EACH_28(f, x, a, ...) f(x, 28, a) RH_EACH_27(f, x, __VA_ARGS__)
#define RH_EACH_29(f, x, a, ...) f(x, 29, a) RH_EACH_28(f, x, __VA_ARGS__)
#define RH_EACH_30(f, x, a, ...) f(x, 30, a) RH_EACH_29(f, x, __VA_ARGS__)
#define RH_EACH_31(f, x, a, ...) f(x, 31, a) RH_EACH_30(f, x, __VA_ARGS__)
#define RH_EACH_32(f, x, a, ...) f(x, 32, a) RH_EACH_31(f, x, __VA_ARGS__)
#define RH_EACH_33(f, x, a, ...) f(x, 33, a) RH_EACH_32(f, x, __VA_ARGS__)
#define RH_EACH_34(f, x, a, ...) f(x, 34, a) RH_EACH_33(f, x, __VA_ARGS__)
#define RH_EACH_35(f, x, a, ...) f(x, 35, a) RH_EACH_34(f, x, __VA_ARGS__)
#define RH_EACH_36(f, x, a, ...) f(x, 36, a) RH_EACH_35(f, x, __VA_ARGS__)
#define RH_EACH_37(f, x, a, ...) f(x, 37, a) RH_EACH_36(f, x, __VA_ARGS__)
#define RH_EACH_38(f, x, a, ...) f(x, 38, a) RH_EACH_37(f, x, __VA_ARGS__)
#define RH_EACH_39(f, x, a, ...) f(x, 39, a) RH_EACH_38(f, x, __VA_ARGS__)
#define RH_EACH_40(f, x, a, ...) f(x, 40, a) RH_EACH_39(f, x, __VA_ARGS__)
#define RH_EACH_41(f, x, a, ...) f(x, 41, a) RH_EACH_40(f, x, __VA_ARGS__)
#define RH_EACH_42(f, x, a, ...) f(x, 42, a) RH_EACH_41(f, x, __VA_ARGS__)
#define RH_EACH_43(f, x, a, ...) f(x, 43, a) RH_EACH_42(f, x, __VA_ARGS__)
#define RH_EACH_44(f, x, a, ...) f(x, 44, a) RH_EACH_43(f, x, __VA_ARGS__)
#define RH_EACH_45(f, x, a, ...) f(x, 45, a) RH_EACH_44(f, x, __VA_ARGS__)
#define RH_EACH_46(f, x, a, ...) f(x, 46, a) RH_EACH_45(f, x, __VA_ARGS__)
#define RH_EACH_47(f, x, a, ...) f(x, 47, a) RH_EACH_46(f, x, __VA_ARGS__)
#define RH_EACH_48(f, x, a, ...) f(x, 48, a) RH_EACH_47(f, x, __VA_ARGS__)
#define RH_EACH_49(f, x, a, ...) f(x, 49, a) RH_EACH_48(f, x, __VA_ARGS__)
#define RH_EACH_50(f, x, a, ...) f(x, 50, a) RH_EACH_49(f, x, __VA_ARGS__)
#define RH_EACH_51(f, x, a, ...) f(x, 51, a) RH_EACH_50(f, x, __VA_ARGS__)
#define RH_EACH_52(f, x, a, ...) f(x, 52, a) RH_EACH_51(f, x, __VA_ARGS__)
#define RH_EACH_53(f, x, a, ...) f(x, 53, a) RH_EACH_52(f, x, __VA_ARGS__)
#define RH_EACH_54(f, x, a, ...) f(x, 54, a) RH_EACH_53(f, x, __VA_ARGS__)
#define RH_EACH_55(f, x, a, ...) f(x, 55, a) RH_EACH_54(f, x, __VA_ARGS__)
#define RH_EACH_56(f, x, a, ...) f(x, 56, a) RH_EACH_55(f, x, __VA_ARGS__)
#define RH_EACH_57(f, x, a, ...) f(x, 57, a) RH_EACH_56(f, x, __VA_ARGS__)
#define RH_EACH_58(f, x, a, ...) f(x, 58, a) RH_EACH_57(f, x, __VA_ARGS__)
#define RH_EACH_59(f, x, a, ...) f(x, 59, a) RH_EACH_58(f, x, __VA_ARGS__)
#define RH_EACH_60(f, x, a, ...) f(x, 60, a) RH_EACH_59(f, x, __VA_ARGS__)
#define RH_EACH_61(f, x, a, ...) f(x, 61, a) RH_EACH_60(f, x, __VA_ARGS__)
#define RH_EACH_62(f, x, a, ...) f(x, 62, a) RH_EACH_61(f, x, __VA_ARGS__)
#define RH_EACH_63(f, x, a, ...) f(x, 63, a) RH_EACH_62(f, x, __VA_ARGS__)
#define RH_EACH_64(f, x, a, ...) f(x, 64, a) RH_EACH_63(f, x, __VA_ARGS__)

#endif
