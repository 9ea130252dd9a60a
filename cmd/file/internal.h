// What the files of this folder share, and the rest of gcz does not use.
#pragma once

#include <limits.h>

#include "cmd/file/file.h"
#include "util/portable.h"

// Until an output is complete, only its owner may read it.
#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

static inline bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// temporary.c. These print nothing, and leave the cause of a failure in errno.

typedef struct {
    char path[PATH_MAX + 1];
} folder_path;

folder_path folder_of(const char *path);

// Installs the signal handlers that remove temporary names.
void temporary_prepare(void);
// Creates an empty file in the output's folder, and sets the output's kind and descriptor.
bool temporary_create(output_file *output);
// Gives an OUTPUT_UNNAMED file the name `path`, which must be free.
bool temporary_link(output_file *output, const char *path);
// Turns an OUTPUT_UNNAMED file into an OUTPUT_TEMPORARY one.
bool temporary_take_name(output_file *output);
void temporary_drop_name(output_file *output);
// Returns the descriptor of an empty file that vanishes when it is closed, or -1.
int temporary_scratch_file(const char *folder);

// attributes.c

// Reads the umask, which cannot be done safely once there are threads.
void attributes_prepare(void);
// Sets the times, owner and permissions of a new file, as output_commit() describes.
void attributes_set(const output_file *output, const input_file *original);

// descriptors.c

// The limits on a group of outputs that are synced together. Syncing a file system also waits for
// other programs' data, which a few files do not repay.
enum {
    GROUP_MIN = 16,
    GROUP_MAX = 256,
};

// How many finished outputs may be kept open, up to GROUP_MAX.
size_t descriptors_group_limit(void);

// output.c

// Prints the error for an output that exists, and returns false.
bool output_refuse_existing(const output_file *output);

// removal.c

// Returns false, after a message, if the file may be the only copy of one of the command's inputs.
bool removal_allows_replacing(const char *path);
// From now on, no output replaces this one, which has its name.
bool removal_protect(const output_file *output);
// Does the work of input_remove().
bool removal_remove(const input_file *input, const output_file *output);
