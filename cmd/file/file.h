// A file's life from open to unlink. Whatever returns false here has printed a message.
#pragma once

#include <sys/stat.h>

#include "cmd/options/options.h"

// Call first. Keeps files off descriptors 0 to 2, and has signals remove temporary names.
bool files_prepare(void);

// How many inputs, with their outputs, the limit on descriptors has room for.
unsigned files_open_at_once(void);

typedef struct {
    const char *name; // for messages
    bool is_stdin;
    int fd;
    struct stat opened_as;
    uint8_t *preloaded;
    source bytes;
} input_file;

// "-" is standard input.
bool input_open(input_file *input, const char *path, const options *given);
// After `bytes_read` bytes of `range` were compressed.
bool input_kept_its_size(const input_file *input, byte_range range, uint64_t bytes_read);
void input_close(input_file *input);

typedef enum {
    OUTPUT_INHERITED, // a descriptor that gcz was started with
    OUTPUT_IN_PLACE,  // a FIFO or a device
    OUTPUT_UNNAMED,   // a new file, which the kernel drops unless it gets a name
    OUTPUT_TEMPORARY, // a new file under a temporary name
} output_kind;

// It must stay at one address from output_open() until it is committed or discarded.
typedef struct output_file output_file;
struct output_file {
    const char *name;
    output_kind kind;
    bool may_replace, sync;
    struct stat target; // what the name led to at first; zeros for nothing
    char *temporary_name;
    output_file *next_temporary;
    sink bytes;
};

static inline bool output_is_new(const output_file *output) {
    return output->kind == OUTPUT_UNNAMED || output->kind == OUTPUT_TEMPORARY;
}

// A NULL `path` is standard output. It refuses to be `input`, if there is one yet.
bool output_open(output_file *output, const char *path, const input_file *input,
                 const options *given);
bool output_differs_from(const output_file *output, const input_file *input);

// Each of these closes the output. Only a commit that succeeds puts a file under the name.
// It takes its owner, mode and times from `model`, if that is a regular file opened by name.
bool output_commit(output_file *output, const input_file *model);
void output_discard(output_file *output);

// --rm. Call this before any file is opened: from then on, no output replaces an input of the call,
// or an output whose source is gone.
bool removal_prepare(const options *given);
// After `output` was committed. A source that must stay gets a warning, or an error if it changed.
bool input_remove(const input_file *input, const output_file *output);
