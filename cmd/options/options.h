// What the command line asks for.
#pragma once

#include <stdbool.h>

#include "lib/gcz.h"

typedef enum {
    MODE_COMPRESS,
    MODE_DECOMPRESS,
    MODE_TEST,
    MODE_LIST,
    MODE_ANALYZE,
    MODE_COUNT_WORDS,
    MODE_BENCHMARK, // this and all modes above take files
    MODE_LIST_DEVICES,
    MODE_SHORT_HELP,
    MODE_LONG_HELP,
    MODE_VERSION,
} run_mode;

typedef enum {
    PROGRESS_ON_TERMINAL,
    PROGRESS_ALWAYS,
    PROGRESS_NEVER,
} progress_choice;

typedef struct {
    run_mode mode;
    gcz_context *context;                      // it has the options that the library takes
    const char *format, *reference, *seekable; // copies of three of those, or NULL if not given
    bool to_stdout, force, recursive, remove, sync, recover, stats, json, fold;
    bool has_range;
    uint64_t range_start, range_end; // the end is not included
    progress_choice progress;
    const char *suffix; // -S, or that of the format
    const char *device; // --device, or NULL
    const char *keyword_list;
    const char *output; // -o, or NULL
    int verbosity;      // the number of -v, minus the number of -q
    char *const *files; // "-" is standard input
    size_t file_count;
} options;

// Returns whether the mode reads plain files and archives alike.
static inline bool mode_looks_inside(run_mode mode) {
    return mode == MODE_ANALYZE || mode == MODE_COUNT_WORDS;
}

static inline bool mode_restores(run_mode mode) {
    return mode == MODE_DECOMPRESS || mode == MODE_TEST;
}

typedef struct {
    char text[16];
} gpu_name;

// Returns the GPU's name as --device takes it, such as "gpu:0".
gpu_name options_gpu_name(int index);

// These report a failure, and return false: that of the context's last call, and the refusal of an
// option, which `name` gives as the library knows it.
bool options_report(const options *parsed, gcz_status result);
bool options_report_refusal(const options *parsed, const char *name, const char *reason);

// Returns false after a message.
bool options_parse(options *parsed, int argc, char **argv);
