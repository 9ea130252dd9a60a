// The types of numbers, as --type takes them and --analyze names them.
#pragma once

#include "codecs/choose/description.h"

typedef struct {
    const char *name;
    data_kind kind;
    unsigned size;
    bool is_big_endian;
} value_type;

// clang-format off
static const value_type value_types[] = {
    {"u8", DATA_UNSIGNED, 1, false},  {"i8", DATA_SIGNED, 1, false},
    {"u16", DATA_UNSIGNED, 2, false}, {"i16", DATA_SIGNED, 2, false},
    {"u32", DATA_UNSIGNED, 4, false}, {"i32", DATA_SIGNED, 4, false},
    {"u64", DATA_UNSIGNED, 8, false}, {"i64", DATA_SIGNED, 8, false},
    {"f16", DATA_FLOAT, 2, false},    {"bf16", DATA_BFLOAT, 2, false},
    {"f32", DATA_FLOAT, 4, false},    {"f64", DATA_FLOAT, 8, false},

    {"u16be", DATA_UNSIGNED, 2, true}, {"i16be", DATA_SIGNED, 2, true},
    {"u32be", DATA_UNSIGNED, 4, true}, {"i32be", DATA_SIGNED, 4, true},
    {"u64be", DATA_UNSIGNED, 8, true}, {"i64be", DATA_SIGNED, 8, true},
    {"f16be", DATA_FLOAT, 2, true},    {"bf16be", DATA_BFLOAT, 2, true},
    {"f32be", DATA_FLOAT, 4, true},    {"f64be", DATA_FLOAT, 8, true},
};
// clang-format on
