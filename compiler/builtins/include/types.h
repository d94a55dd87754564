// Facts about the scalar types, for sources that are built for each T of several.
#pragma once

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define JOIN3(a, b, c) JOIN(JOIN(a, b), c)

// clang-format off
//                          bits signed unsigned float least     greatest   fraction bits
#define FACTS_char(F)   F( 8, char,  uchar,  0, CHAR_MIN,  CHAR_MAX,  0)
#define FACTS_uchar(F)  F( 8, char,  uchar,  0, 0,         UCHAR_MAX, 0)
#define FACTS_short(F)  F(16, short, ushort, 0, SHRT_MIN,  SHRT_MAX,  0)
#define FACTS_ushort(F) F(16, short, ushort, 0, 0,         USHRT_MAX, 0)
#define FACTS_int(F)    F(32, int,   uint,   0, INT_MIN,   INT_MAX,   0)
#define FACTS_uint(F)   F(32, int,   uint,   0, 0,         UINT_MAX,  0)
#define FACTS_long(F)   F(64, long,  ulong,  0, LONG_MIN,  LONG_MAX,  0)
#define FACTS_ulong(F)  F(64, long,  ulong,  0, 0,         ULONG_MAX, 0)
#define FACTS_half(F)   F(16, short, ushort, 1, -INFINITY, INFINITY,  10)
#define FACTS_float(F)  F(32, int,   uint,   1, -INFINITY, INFINITY,  23)
#define FACTS_double(F) F(64, long,  ulong,  1, -INFINITY, INFINITY,  52)
// clang-format on

#define COLUMN_0(a, ...) a
#define COLUMN_1(a, b, ...) b
#define COLUMN_2(a, b, c, ...) c
#define COLUMN_3(a, b, c, d, ...) d
#define COLUMN_4(a, b, c, d, e, ...) e
#define COLUMN_5(a, b, c, d, e, f, ...) f
#define COLUMN_6(a, b, c, d, e, f, g) g

#define BITS(type) JOIN(FACTS_, type)(COLUMN_0)
#define SIGNED(type) JOIN(FACTS_, type)(COLUMN_1)
#define UNSIGNED(type) JOIN(FACTS_, type)(COLUMN_2)
#define IS_FLOAT(type) JOIN(FACTS_, type)(COLUMN_3)
#define LEAST(type) (JOIN(FACTS_, type)(COLUMN_4))
#define GREATEST(type) (JOIN(FACTS_, type)(COLUMN_5))
#define FRACTION_BITS(type) JOIN(FACTS_, type)(COLUMN_6)
#define IS_SIGNED(type) (LEAST(type) < 0)
#define IS_INT(type) JOIN(IS_INT_, type)
#define IS_INT_int 1

// The integers as wide as T.
#define S SIGNED(T)
#define U UNSIGNED(T)

// The same bits as another type.
#define AS(type, x) __builtin_astype(x, type)
