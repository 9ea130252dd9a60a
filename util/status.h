// Every way in which work can fail. lib/api/explain.c puts them into words.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    STATUS_OK,

    // The input as a whole.
    STATUS_EMPTY,            // no bytes at all
    STATUS_NOT_ARCHIVE,      // no magic number that gcz knows
    STATUS_FOREIGN,          // another tool's format; `detail` names the tool
    STATUS_UNNAMED_FORMAT,   // it may be one without a magic number; `detail` is a guess, or NULL
    STATUS_LOST_START,       // no magic number either, but one of gcz's records is at `offset`
    STATUS_NEWER,            // a version, flag or codec from a later gcz
    STATUS_NEEDS_DICTIONARY, // the one with the `stated` number
    // The `stated` window takes `needed` bytes of memory in all. That is 0 if none would do.
    STATUS_WINDOW_TOO_LARGE,

    // Input for a format that states the plain size first.
    STATUS_TOO_LARGE,   // it has `needed` bytes or more
    STATUS_CANNOT_HOLD, // a pipe gives more than the cap on memory
    STATUS_SHRANK,      // `detail` is an option that would have avoided this

    STATUS_TOO_MANY_FRAMES, // for a seek table
    STATUS_CHANGED,         // the source was rewritten while it was read

    // Damage, at `block` and `offset`. The block is 0 if the fault is a frame's as a whole.
    STATUS_TRAILING_GARBAGE, // after a whole frame
    STATUS_TRUNCATED,        // the input ends inside a frame
    STATUS_BAD_HEADER,       // a header fails its own CRC or breaks a limit
    STATUS_BAD_LENGTH,       // a stated size is not that of the data
    STATUS_RESERVED_CHUNK,   // a kind that no reader may pass over
    STATUS_MISPLACED,        // a block was dropped, swapped or repeated
    STATUS_BAD_PAYLOAD,      // the codec's rules are broken
    STATUS_BAD_CHECKSUM,     // decodes, but to other bytes

    STATUS_NOT_VERIFIED, // a block just encoded does not decode to its input, at plain `offset`

    STATUS_CANCELLED,
    STATUS_OUTPUT_FULL, // the output is memory of `stated` bytes

    // The system; `error_number` is errno.
    STATUS_READ_FAILED,
    STATUS_WRITE_FAILED,

    STATUS_NO_RESOURCES, // the system gives no more memory or threads
    STATUS_MEMORY_LIMIT, // the cap is below `needed`

    // The GPU.
    STATUS_GPU_NOT_BUILT,
    STATUS_GPU_NO_DRIVER,
    STATUS_GPU_OLD_DRIVER,
    STATUS_GPU_NO_DEVICE,
    STATUS_GPU_UNSUPPORTED,
    STATUS_GPU_FULL,   // less than `needed` is free
    STATUS_GPU_FAILED, // `detail` is CUDA's own text

    // The `stated` window of far repeats takes `needed` bytes of memory in all.
    STATUS_WINDOW_NOT_HELD, // it would take none if the output could be read back
    STATUS_INPUT_NOT_HELD,  // it would take none if the input were a file

    // The file of --patch-from.
    STATUS_NEEDS_REFERENCE,      // none is given, and the frame needs one of the `stated` size
    STATUS_WRONG_REFERENCE,      // it has `needed` bytes, and the right one the `stated` number
    STATUS_REFERENCE_CHANGED,    // while it was in use
    STATUS_REFERENCE_UNREADABLE, // `error_number` is errno
} status;

static inline bool status_is_damage(status code) {
    return code >= STATUS_TRAILING_GARBAGE && code <= STATUS_BAD_CHECKSUM;
}

// A status with the particulars that its message needs.
typedef struct {
    status code;
    int error_number;
    const char *detail; // static text
    uint64_t block;     // counted from 1 through the whole input
    uint64_t offset;    // in the archive, of that block's header
    uint64_t needed;    // bytes
    uint64_t stated;    // a number that a header gives
    uint64_t unchecked; // plain bytes of the damaged block that were passed on all the same
    const char *format; // the name of the file format, unless that is gcz's own
} failure;

#define NO_RESOURCES ((failure){.code = STATUS_NO_RESOURCES})

// If the call fails, the calling function returns its failure.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        failure tried = (call);                                                                    \
        if (tried.code)                                                                            \
            return tried;                                                                          \
    } while (0)
