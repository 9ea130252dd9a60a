// libgcz: compresses and restores data on every core and on an NVIDIA GPU. gcz(3) has examples.
//
// All work goes through a context, which holds the options, and keeps its buffers and threads from
// one call to the next. One thread at a time may use a context, and contexts are independent.
// The library never prints or exits, and changes no signal handler and no process-wide setting.
#ifndef GCZ_H
#define GCZ_H

#include <stddef.h>
#include <stdint.h>

#define GCZ_VERSION "1.1.0"
#define GCZ_LEVEL_MAX 19

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Failures are negative. Later versions may add more of them.
typedef enum {
    GCZ_OK = 0,
    GCZ_NEEDS_INPUT = 1,  // only from gcz_stream()
    GCZ_NEEDS_OUTPUT = 2, // only from gcz_stream()

    GCZ_BAD_OPTION = -1,  // an unknown name, a wrong value, or options that do not go together
    GCZ_BAD_CALL = -2,    // a wrong argument, or a call out of turn
    GCZ_OUTPUT_FULL = -3, // the output does not fit into the memory given
    GCZ_CANCELLED = -4,
    GCZ_NOT_ARCHIVE = -5, // the input is empty, or in no format that gcz reads
    GCZ_UNSUPPORTED = -6, // it needs a newer gcz or a dictionary, or is too large for the format
    GCZ_TRUNCATED = -7,
    GCZ_CORRUPT = -8,
    GCZ_BAD_REFERENCE = -9,  // the file for "patch-from" is missing, or is not the right one
    GCZ_INPUT_CHANGED = -10, // the file changed while it was read
    GCZ_NOT_VERIFIED = -11,  // with "verify": a new block does not decode to its input
    GCZ_READ_FAILED = -12,
    GCZ_WRITE_FAILED = -13,
    GCZ_NO_MEMORY = -14,  // the system gives no more memory or threads, or "memory" is too low
    GCZ_NO_GPU = -15,     // a GPU was asked for, and cannot be used
    GCZ_GPU_FAILED = -16, // it did start, and then failed or ran out of memory
    GCZ_FOREIGN = -17,    // the input is another tool's archive, such as xz's
} gcz_status;

// The version of the library that is running, in the form of GCZ_VERSION.
const char *gcz_version(void);

// A short, static text for any status.
const char *gcz_status_text(gcz_status status);

// The suffixes of archives' names, such as ".gz", for each `index` from 0 until it returns NULL.
// `*format` is set to the name of the format. New files should get a format's first suffix.
const char *gcz_suffix(size_t index, const char **format);

// Contexts.

typedef struct gcz_context gcz_context;

// Returns NULL if there is no memory.
gcz_context *gcz_create(void);

// Waits for submitted jobs, abandons a stream, and frees everything. `context` may be NULL.
void gcz_free(gcz_context *context);

// Sets an option for the calls that follow. A NULL value restores the default. Names and values are
// those of the command's long options, such as "level" and "19"; gcz(3) lists them. A new value
// waits for submitted jobs, and is refused while a stream or a frame is open.
// Options that do not go together are refused by the first call that uses them.
gcz_status gcz_set(gcz_context *context, const char *name, const char *value);

// Why the context's last call failed, in one line. It is valid until the next call.
// If the value of an option is at fault, the line starts with the option's name and ": ".
const char *gcz_error(const gcz_context *context);

// What a user could do about that failure, in terms of the command's options; or NULL.
const char *gcz_remedy(const gcz_context *context);

// While a call is at work, `watcher` is called about every 50 ms, on the calling thread. `done`
// counts the bytes of input that the call has dealt with. If it returns anything but 0, the call
// and every unfinished job soon end with GCZ_CANCELLED. It must not use the context. NULL is none.
typedef int gcz_watcher(void *user, uint64_t done);
void gcz_watch(gcz_context *context, gcz_watcher *watcher, void *user);

// From memory to memory. The two must not overlap. After a failure the output's bytes mean nothing.

// A capacity that is enough to compress any `size` bytes with the context's options. It is 0 if
// they do not go together, or if no size_t is that large.
size_t gcz_compress_bound(gcz_context *context, size_t size);

gcz_status gcz_compress(gcz_context *context, const void *input, size_t size, void *output,
                        size_t capacity, size_t *written);

// The format is detected. Only snappy-raw and snappy-hadoop must be named, with "format".
gcz_status gcz_decompress(gcz_context *context, const void *input, size_t size, void *output,
                          size_t capacity, size_t *written);

// Adds up the sizes that an archive's headers state, and decodes nothing. The result is
// GCZ_SIZE_UNKNOWN if they state none, as in ordinary gzip. An archive from a stranger may state
// any size, so compare it with a limit before allocating that much.
#define GCZ_SIZE_UNKNOWN UINT64_MAX
gcz_status gcz_content_size(gcz_context *context, const void *input, size_t size,
                            uint64_t *content_size);

// Jobs, for all else: files, ranges, memory on a GPU, and streaming.
// Start each struct as zeros. Later versions give `reserved` meanings for which 0 changes nothing.

typedef enum {
    GCZ_COMPRESS = 1,
    GCZ_DECOMPRESS,
    GCZ_TEST, // decodes and checks, and has no output
} gcz_action;

typedef enum {
    GCZ_MEMORY = 1, // `bytes` and `size`
    // `bytes` and `size` in a GPU's memory. The job begins after the work that `cuda_stream` holds,
    // and is complete for every stream when it ends. That GPU codes it, unless "device" is cpu.
    GCZ_CUDA,
    GCZ_FD, // `fd`, of any kind; it is used from its offset, which is left after the last byte
    // Output only: `fd` is a regular file that is open for reading and writing, without O_APPEND,
    // and that nothing else uses. Several threads write it, from its end, and ignore its offset.
    GCZ_OWN_FILE,
    GCZ_STREAM, // the buffers of gcz_stream()
} gcz_kind;

typedef struct {
    gcz_kind kind;
    int fd;
    const void *bytes;
    size_t size;
    void *cuda_stream; // a cudaStream_t; NULL is the default stream
    uint64_t reserved[2];
} gcz_input;

typedef struct {
    gcz_kind kind;
    int fd;
    void *bytes;
    size_t size;
    void *cuda_stream;
    uint64_t reserved[2];
} gcz_output;

// A job's `flags`.
enum {
    // Take only `length` plain bytes from `offset` on, or as many as there are.
    GCZ_RANGE = 1,
    GCZ_COPY_UNKNOWN = 2, // restoring: input that gcz cannot read is copied as it is
    GCZ_SPARSE = 4,       // long runs of zeros become holes, if the output is a file
    // Compressing: the next job must have the same descriptor as output. It goes on with this one's
    // frame, in the formats where some readers would stop at a second frame.
    GCZ_LEAVE_OPEN = 8,
    // Restoring: the next job has further parts of the same source. The first job without this flag
    // tells whether they add up.
    GCZ_MORE_PARTS = 16,
};

// A job's `warnings`: the ways in which its output may not be whole.
enum {
    GCZ_NO_END_MARK = 1,   // BGZF without its end-of-file block
    GCZ_PARTS_MISSING = 2, // frames made from ranges do not add up to their source
    GCZ_CUT_SHORT = 4,     // with GCZ_INPUT_CHANGED: a valid archive of the first `bytes_in` bytes
    GCZ_LEFT_OPEN = 8,     // GCZ_LEAVE_OPEN took effect, so a job must follow, if only an empty one
};

typedef struct gcz_job gcz_job;
struct gcz_job {
    gcz_action action;
    unsigned flags;
    gcz_input from;
    gcz_output to;
    uint64_t offset, length;
    const char *name; // restoring: a file name whose suffix may tell the format; or NULL
    // Restoring a .gcz from memory or a file: if this is set, the job goes on after damage, with
    // zeros in place of `size` bytes. With `maybe_more`, an unknown amount is missing there too.
    void (*lost)(gcz_job *job, uint64_t offset, uint64_t size, int maybe_more);
    // If set, this is called when the job has ended, in the order of submission, and may free it.
    // Both run on any thread, and must not use the context. `error` and `remedy` are as from
    // gcz_error() and gcz_remedy(), until `done` returns. `error` also describes GCZ_PARTS_MISSING.
    void (*done)(gcz_job *job, const char *error, const char *remedy);
    void *user;
    uint64_t reserved[8];

    // The library sets these when the job ends.
    gcz_status status;
    int error_number; // errno, with GCZ_READ_FAILED and GCZ_WRITE_FAILED
    uint64_t bytes_in, bytes_out;
    uint64_t bytes_unchecked; // after damage, this many at the end of the output may be wrong
    const char *format;       // static text, as the option "format" takes it
    unsigned warnings;
};

// Does the job, and returns its status.
gcz_status gcz_run(gcz_context *context, gcz_job *job);

// Starts the job, and returns once its input is read or queued, so that many jobs overlap. Jobs
// that write to one descriptor do so in turn. The job, and all that it points to, must stay until
// it has ended. If this call fails, the job was not started and `done` is not called.
gcz_status gcz_submit(gcz_context *context, gcz_job *job);

// Waits until all submitted jobs have ended. Each has its own status.
void gcz_wait(gcz_context *context);

// Does now what the first job with this action would do: checks the options, and with "device" set
// to a GPU starts that. With `waits` it also waits for the GPU, and fails if that cannot be used.
// `jobs`, unless it is 0, says how many will follow, so that "device" auto can tell early whether a
// GPU will pay.
gcz_status gcz_prepare(gcz_context *context, gcz_action action, size_t jobs, int waits);

// Streaming, for a job whose input or output, or both, is of the kind GCZ_STREAM.

// gcz_stream() moves the pointers on and lowers the sizes. It keeps no pointer between calls.
typedef struct {
    const void *input;
    size_t input_size;
    void *output;
    size_t output_size;
} gcz_buffers;

typedef enum {
    GCZ_CONTINUE, // more input follows, and output may lag behind it
    GCZ_FLUSH,    // give all the output that the input so far allows, before asking for more
    GCZ_FINISH,   // no input follows this
} gcz_flush;

// The job must stay until the stream ends. Any call that starts other work abandons the stream.
gcz_status gcz_stream_begin(gcz_context *context, gcz_job *job);

// Returns GCZ_NEEDS_OUTPUT if the output buffer is full and there is more, GCZ_NEEDS_INPUT if all
// input is taken and `flush` is done, and GCZ_OK or a failure once the job has ended.
// After GCZ_NEEDS_OUTPUT, call it again with the rest of the input and the same `flush`.
gcz_status gcz_stream(gcz_context *context, gcz_buffers *buffers, gcz_flush flush);

// Statistics.

// Totals of all the context's work. Seconds are summed over threads, so they can exceed real time.
typedef struct {
    uint64_t progress; // the bytes of input that have been dealt with, also of unfinished blocks
    uint64_t bytes_in, bytes_out;
    uint64_t cpu_blocks, gpu_blocks;
    double start_up_seconds, copy_in_seconds, kernel_seconds, copy_out_seconds; // of the GPU
    double read_seconds, cpu_coding_seconds, verify_seconds, write_seconds;

    // These are of the latest action and options.
    unsigned threads; // the most that may code on the CPU
    int gpu_index;
    const char *gpu_unused; // why "device" auto gave the GPU no block, as a static word; or NULL
    int gpu_failed;         // with "device" auto: it failed midway, and the CPU took over
    char gpu_reason[256];   // either of those two, as a line for a user
    uint64_t reserved[16];
} gcz_stats;

// Unlike the others, this call may come from any thread while the context is at work.
void gcz_get_stats(gcz_context *context, gcz_stats *stats);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
