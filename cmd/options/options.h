// What the command line asks for.
#pragma once

#include "lib/private.h"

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
    gcz_context *context;     // it has the options that the library takes
    pipeline_config pipeline; // a copy of those, with the defaults filled in
    bool codec_given;         // --codec named one; "auto" does not count
    bool auto_given;          // the last --codec said "auto"
    bool format_given, block_size_given;
    bool to_stdout, force, recursive, remove, sync, recover, stats, json, fold;
    bool has_range;
    byte_range range;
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

typedef struct {
    char text[16];
} gpu_name;

// Returns the GPU's name as --device takes it, such as "gpu:0".
gpu_name options_gpu_name(int index);

// Returns false after a message.
bool options_parse(options *parsed, int argc, char **argv);
