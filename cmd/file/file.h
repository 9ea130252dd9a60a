// Opens, commits and removes files. A function here that returns false has printed a message.
#pragma once

#include <sys/stat.h>

#include "cmd/options/options.h"

// Call this first. It makes sure that no file gets descriptor 0, 1 or 2, and that a fatal signal
// removes unfinished outputs.
bool files_prepare(void);

// For -r: replaces each folder among the files with the files in it, at any depth, that the mode
// can use. The new list is never freed. Returns false if part of a folder could not be read.
bool folders_expand(options *given);

// Returns how many inputs, with their outputs, may be open within the limit on descriptors.
unsigned files_open_at_once(void);

typedef struct {
    const char *name; // the path that was given, which must last; or, for messages, STDIN_NAME
    bool is_stdin;
    int fd;
    struct stat opened_as;
    uint64_t size;      // what lay ahead when it was opened; 0 if it cannot seek
    uint8_t *preloaded; // all of a small file, or NULL
    int copy_fd;        // of a temporary copy that is read in its place, or -1
} input_file;

// "-" is standard input.
bool input_open(input_file *input, const char *path, const options *given);
// Checks, after `bytes_read` bytes were compressed, that the file did not grow or shrink.
bool input_kept_its_size(const input_file *input, const options *given, uint64_t bytes_read);
// The input as the library takes it.
gcz_input input_for_job(const input_file *input);
void input_close(input_file *input);

// Whether it is the file of --patch-from, by any name.
bool file_is_reference(const struct stat *file, const options *given);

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
    bool may_be_held, is_held; // see outputs_commit_held()
    struct stat target;        // of the file that had the name before; all zeros if there was none
    char *temporary_name;
    output_file *next_temporary;
    int fd;
};

static inline bool output_is_new(const output_file *output) {
    return output->kind == OUTPUT_UNNAMED || output->kind == OUTPUT_TEMPORARY;
}

// A NULL `path` is standard output. The output must not be the same file as `input`, which may be
// NULL; then check each input with output_differs_from().
bool output_open(output_file *output, const char *path, const input_file *input,
                 const options *given);
bool output_differs_from(const output_file *output, const input_file *input);

// Each of these closes the output. Only a commit that succeeds puts a file under the name.
// A new file gets the owner, permissions and times of `original`, if that is a regular file that
// was opened by name. `original` may be NULL.
bool output_commit(output_file *output, const input_file *original);
void output_discard(output_file *output);

// Among many files, a small one that must be synced may be held back by its commit, together with
// the removal of its source. This finishes those; call it while no commit is running. It returns
// false if any held file has ever failed.
bool outputs_commit_held(void);

// For --rm, call this before any file is opened. From then on, no output replaces an input of the
// command, or an output whose source is gone.
bool removal_prepare(const options *given);
// Removes the source, straight after `output` was committed. A source that must stay gets a
// warning, or an error if it has changed.
bool input_remove(const input_file *input, const output_file *output);
