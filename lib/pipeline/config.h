// What a pipeline is asked to do with all its jobs, and the totals that it reports.
#pragma once

#include "cuda/gpu.h"
#include "lib/formats/formats.h"

enum {
    THREADS_MAX = 1024
};

typedef enum {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
} device_choice;

typedef struct {
    task what;
    device_choice device;
    int gpu_index;
    unsigned threads; // 1 to THREADS_MAX
    size_t memory;    // the cap on host buffers, and on GPU memory; 0 for the defaults
    bool verify;      // encoding: the CPU decodes and compares each block before it is written
    format_id format; // encoding; any but gcz's own overrides all of `what` but the level
    seekable_choice seekable; // encoding
    // Encoding: after this long, input that waits in a partial block is written. 0 means never.
    unsigned flush_timeout_ms;
    const char *reference_path; // of --patch-from, or NULL; it must outlive the pipeline
    size_t job_count;           // how many jobs will be submitted, or 0 if that is not known
    bool reads_first;           // pipeline_open() does not wait for the GPU
} pipeline_config;

// Why DEVICE_AUTO gave no block to the GPU.
typedef enum {
    GPU_NOT_SKIPPED,    // it did get some, or the user chose the device
    GPU_SKIPPED_CODEC,  // the blocks have a codec that only the CPU runs
    GPU_SKIPPED_SMALL,  // the CPU needs less time than starting the GPU would take
    GPU_SKIPPED_CPU,    // the CPU is as fast as a GPU can be
    GPU_SKIPPED_IO,     // the CPU waits for reading or writing
    GPU_SKIPPED_LATE,   // the CPU finished while the GPU was starting
    GPU_SKIPPED_BROKEN, // it cannot be used, for the reason in `gpu_failure`
} gpu_skip;

// Seconds are summed over threads and streams, so they can exceed the time that passed.
typedef struct {
    uint64_t bytes_in, bytes_out;
    uint64_t cpu_blocks, gpu_blocks;
    double gpu_start, read, cpu_coding, verifying, write;
    gpu_times gpu;
    unsigned threads; // these two are as configured
    int gpu_index;
    gpu_skip gpu_skipped;
    failure gpu_failure;    // why the GPU could not start or go on
    bool gpu_failed_midway; // with DEVICE_AUTO: it had started, and had enough memory
} pipeline_stats;
