// Decodes many damaged copies of an archive through one open pipeline, from memory to memory.
#pragma once

#include "test/unit/sweep_archives.h"

typedef struct {
    status code;
    bool lacks_end_mark;
    byte_string output; // all that was written, also before a failure
    size_t unchecked;   // bytes at the end of the output
} sweep_result;

// Each result is success, or a status that blames the input. Those from the GPU are also checked to
// be the same as the CPU's.
const sweep_result *sweep_decode(const engine *on, const sweep_archive *original,
                                 const byte_string *inputs, size_t count);

// Defines the tests NAME_on_cpu and NAME_on_gpu, which run the body for each `archive`.
#define TEST_SWEEP(name)                                                                           \
    static void name(const engine *on, const sweep_archive *archive);                              \
    TEST(name##_on_cpu) {                                                                          \
        sweep_each(engine_cpu(), name);                                                            \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        sweep_each(engine_gpu(), name);                                                            \
    }                                                                                              \
    static void name(const engine *on, const sweep_archive *archive)

void sweep_each(const engine *on, void (*body)(const engine *on, const sweep_archive *archive));

void check_same(byte_string actual, byte_string expected);
void check_starts_with(byte_string whole, byte_string start);
