// Formats the message of every failure: its cause, and a remedy where there is one.
#include "lib/api/explain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/formats/formats.h"
#include "util/descriptor.h"
#include "util/size.h"
#include "util/usable.h"

#define LIMITS_REMEDY "raise ulimit -v, ulimit -d or the cgroup's limit"
#define ZSTD_REMEDY "if it is a patch, give --patch-from; if it needs a dictionary, use zstd -d -D"

__attribute__((format(printf, 2, 3))) static explanation with_remedy(const char *remedy,
                                                                     const char *format, ...) {
    explanation result = {.remedy = remedy};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.cause.text, sizeof result.cause.text, format, arguments);
    va_end(arguments);
    return result;
}

static explanation damage(failure what, const char *finding) {
    const char *remedy = what.format ? "use another copy, or -d --recover for what comes before"
                                     : "use another copy, or -d --recover for the rest";
    if (what.block == 0)
        return with_remedy(remedy, "corrupt at offset %" PRIu64 ": %s", what.offset, finding);
    return with_remedy(remedy, "corrupt at block %" PRIu64 ", offset %" PRIu64 ": %s", what.block,
                       what.offset, finding);
}

// A zstd frame need not name its dictionary, and then it fails just as a damaged one does.
static bool may_lack_dictionary(failure what) {
    return what.code == STATUS_BAD_PAYLOAD && what.format &&
           strcmp(what.format, formats[FORMAT_ZSTD].name) == 0;
}

static explanation bad_payload(failure what) {
    explanation result = damage(what, "the data does not decode");
    if (may_lack_dictionary(what))
        result.remedy = "use another copy, or -d --recover for what comes before; " ZSTD_REMEDY;
    return result;
}

const char *explain_unrecovered(failure what) {
    return may_lack_dictionary(what) ? "use another copy; " ZSTD_REMEDY : "use another copy";
}

static explanation misplaced(failure what) {
    if (what.block > 0)
        return damage(what, "a block is missing, repeated or out of order");
    return with_remedy(
        "use another copy",
        "corrupt: the end record at offset %" PRIu64
        " does not match the blocks of its frame, so one of them may be from another archive",
        what.offset);
}

static failure_text expected_kind(failure what) {
    failure_text kind = {"a gcz archive"};
    if (what.format)
        snprintf(kind.text, sizeof kind.text, "in %s format", what.format);
    return kind;
}

static explanation unnamed_format(const char *guess) {
    if (guess)
        return with_remedy(NULL, "has no magic number, but looks like %s; say so with --format=%s",
                           guess, guess);
    return with_remedy("if it is Snappy at all, give --format=snappy-raw or --format=snappy-hadoop",
                       "cannot tell the format from the suffix");
}

static explanation truncated(failure what) {
    if (!what.format)
        return with_remedy("copy the archive again, or use -d --recover",
                           "truncated: it ends inside a frame");
    return with_remedy("copy the file again, or use -d --recover",
                       "truncated: it ends inside block %" PRIu64
                       ", which starts at offset %" PRIu64,
                       what.block, what.offset);
}

// The size is rounded up, so that a cap that is copied from the message is enough.
static explanation needs(uint64_t bytes, const char *remedy) {
    return with_remedy(remedy, "needs at least %" PRIu64 " MiB of memory",
                       DIVIDE_UP(bytes, MIB(1)));
}

static explanation too_little_memory(uint64_t buffers, adjustable_options adjustable) {
    const char *limits = adjustable.block_size ? LIMITS_REMEDY ", or lower -B" : LIMITS_REMEDY;
    if (buffers + USABLE_OVERHEAD > usable_memory())
        return needs(buffers + USABLE_OVERHEAD, limits);
    return needs(buffers, adjustable.block_size ? "raise --memory, or lower -B" : "raise --memory");
}

static explanation window_too_large(failure what, adjustable_options adjustable) {
    if (what.needed == 0)
        return with_remedy("it may be damaged",
                           "has a window of %s, which is more than libzstd can decode",
                           size_format(what.stated).text);
    explanation need = too_little_memory(what.needed, adjustable);
    return with_remedy(need.remedy, "has a window of %s, so it %s", size_format(what.stated).text,
                       need.cause.text);
}

// `way_out` says how to do without that memory.
static explanation window_not_held(failure what, const char *way_out) {
    explanation need = too_little_memory(what.needed, (adjustable_options){0});
    return with_remedy(need.remedy, "a window of %s %s here; %s", size_format(what.stated).text,
                       need.cause.text, way_out);
}

static explanation wrong_reference(failure what) {
    const char *remedy = "give the file that the patch was made from";
    if (what.format)
        return with_remedy(remedy, "wrong reference, or a damaged patch: it does not restore "
                                   "with the file of --patch-from");
    if (what.needed == what.stated)
        return with_remedy(remedy, "wrong reference: the file of --patch-from has the right size, "
                                   "but other bytes");
    return with_remedy(
        remedy, "wrong reference: the file of --patch-from has %" PRIu64 " bytes, not %" PRIu64,
        what.needed, what.stated);
}

static explanation unreadable_reference(int error_number) {
    if (error_number == ESPIPE)
        return with_remedy("copy it into one", "the reference of --patch-from is not a file");
    return with_remedy(NULL, "cannot read the reference of --patch-from: %s",
                       strerror(error_number));
}

explanation explain(failure what, adjustable_options adjustable) {
    switch (what.code) {
    case STATUS_OK:
        break;
    case STATUS_EMPTY:
        return with_remedy(NULL, "is empty, not %s", expected_kind(what).text);
    case STATUS_NOT_ARCHIVE:
        return with_remedy(NULL, "not %s", expected_kind(what).text);
    case STATUS_FOREIGN:
        return with_remedy("use that tool", "not %s: written by %s", expected_kind(what).text,
                           what.detail);
    case STATUS_UNNAMED_FORMAT:
        return unnamed_format(what.detail);
    case STATUS_TRAILING_GARBAGE:
        return with_remedy("-d --recover keeps what comes before it",
                           "trailing garbage at offset %" PRIu64, what.offset);
    case STATUS_TRUNCATED:
        return truncated(what);
    case STATUS_NEWER:
        return with_remedy(NULL, "needs a newer gcz: unknown version, flag or codec");
    case STATUS_NEEDS_DICTIONARY:
        return with_remedy("use zstd -d -D with that dictionary",
                           "needs dictionary %" PRIu64 ", and gcz reads no dictionaries",
                           what.stated);
    case STATUS_WINDOW_TOO_LARGE:
        return window_too_large(what, adjustable);
    case STATUS_WINDOW_NOT_HELD:
        return window_not_held(what, "restore all of it to a file, which needs none of that");
    case STATUS_INPUT_NOT_HELD:
        return window_not_held(what, "lower --long, or give a file in place of the pipe");
    case STATUS_NEEDS_REFERENCE:
        return with_remedy("name it with --patch-from",
                           "is a patch, and needs its reference of %" PRIu64 " bytes", what.stated);
    case STATUS_WRONG_REFERENCE:
        return wrong_reference(what);
    case STATUS_REFERENCE_CHANGED:
        return with_remedy("run gcz again when it is at rest",
                           "the reference of --patch-from changed while it was read");
    case STATUS_REFERENCE_UNREADABLE:
        return unreadable_reference(what.error_number);
    case STATUS_LOST_START:
        return with_remedy("if its start is damaged, use -d --recover",
                           "not a gcz archive, but it has part of one at offset %" PRIu64,
                           what.offset);
    case STATUS_TOO_LARGE:
        return with_remedy("use --format=sz, or cut it with --range",
                           "too large for %s, which holds less than %s", what.format,
                           size_format(what.needed).text);
    case STATUS_CANNOT_HOLD:
        return with_remedy(
            "give a file, raise --memory, or use --format=sz",
            "%s starts with the length, and this input is too long to hold in memory", what.format);
    case STATUS_SHRANK:
        return with_remedy(
            NULL, "shrank while it was read, and %s states the length first; try again, or use %s",
            what.format, what.detail);
    case STATUS_TOO_MANY_FRAMES:
        return with_remedy("raise -B, or leave out --seekable", "too many frames for a seek table");
    case STATUS_CHANGED:
        return with_remedy(NULL, "changed while it was read");
    case STATUS_CANCELLED:
        return with_remedy(NULL, "cancelled");
    case STATUS_OUTPUT_FULL:
        return with_remedy(NULL, "the output does not fit into %" PRIu64 " bytes", what.stated);
    case STATUS_BAD_LENGTH:
        return damage(what, "a length does not fit the data");
    case STATUS_RESERVED_CHUNK:
        return damage(what, "a chunk of a reserved type");
    case STATUS_BAD_HEADER:
        return damage(what, "bad header");
    case STATUS_MISPLACED:
        return misplaced(what);
    case STATUS_BAD_PAYLOAD:
        return bad_payload(what);
    case STATUS_BAD_CHECKSUM:
        return damage(what, "checksum mismatch");
    case STATUS_NOT_VERIFIED:
        return with_remedy(what.format
                               ? "try another --device, and test this machine's memory"
                               : "try another --device or --codec, and test this machine's memory",
                           "verification failed for the block at offset %" PRIu64, what.offset);
    case STATUS_READ_FAILED:
        return with_remedy(NULL, "cannot read: %s", strerror(what.error_number));
    case STATUS_WRITE_FAILED:
        return with_remedy(descriptor_write_remedy(what.error_number), "cannot write: %s",
                           strerror(what.error_number));
    case STATUS_NO_RESOURCES:
        return with_remedy(adjustable.threads ? "lower -T or --memory"
                                              : "free some memory, or raise ulimit -v or ulimit -u",
                           "out of memory or threads");
    case STATUS_MEMORY_LIMIT:
        return too_little_memory(what.needed, adjustable);
    case STATUS_GPU_NOT_BUILT:
        return with_remedy("rebuild with the CUDA Toolkit, or use --device=cpu",
                           "this gcz was built without CUDA");
    case STATUS_GPU_NO_DRIVER:
        return with_remedy("install one, or use --device=cpu", "no NVIDIA driver is loaded");
    case STATUS_GPU_OLD_DRIVER:
        return with_remedy("update it, or use --device=cpu",
                           "the NVIDIA driver is older than this build's CUDA");
    case STATUS_GPU_NO_DEVICE:
        return with_remedy("see --list-devices and CUDA_VISIBLE_DEVICES, or use --device=cpu",
                           "no such GPU");
    case STATUS_GPU_UNSUPPORTED:
        return with_remedy("see --list-devices, or use --device=cpu",
                           "this build does not support the GPU's architecture");
    case STATUS_GPU_FULL:
        return with_remedy("choose another, or use --device=cpu",
                           "the GPU's memory is too full to start");
    case STATUS_GPU_FAILED:
        return with_remedy("use --device=cpu", "the GPU failed: %s", what.detail);
    }
    return with_remedy(NULL, "no error");
}

explanation explain_gap(const part_chain *whole) {
    if (!whole->broken)
        return with_remedy(NULL, "a part is missing: the source goes on at offset %" PRIu64,
                           whole->next);
    return with_remedy(NULL,
                       "a part is missing, repeated or out of order: one starts at offset %" PRIu64
                       " of the source, where %" PRIu64 " is due",
                       whole->found, whole->expected);
}
