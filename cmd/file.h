// A file's life from open to unlink. Whatever returns false here has printed a message.
#pragma once

#include <sys/stat.h>

#include "cmd/options.h"

// Call first. Keeps files off descriptors 0 to 2, and has signals remove temporary names.
bool files_prepare(void);

typedef struct {
    const char *name; // for messages
    bool is_stdin;
    struct stat opened_as;
    source bytes;
} input_file;

// "-" is standard input.
bool input_open(input_file *input, const char *path, const options *given);
bool input_kept_its_size(const input_file *input);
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
    bool may_replace;
    struct stat target; // what the name led to at first; zeros for nothing
    char *temporary_name;
    output_file *next_temporary;
    sink bytes;
};

// A NULL `path` is standard output. It refuses to be `input`, if there is one yet.
bool output_open(output_file *output, const char *path, const input_file *input,
                 const options *given);
bool output_differs_from(const output_file *output, const input_file *input);

// Each of these closes the output. Only a commit that succeeds puts a file under the name.
// It takes its owner, mode and times from `model`, if that is a regular file opened by name.
bool output_commit(output_file *output, const input_file *model);
void output_discard(output_file *output);
