// Removes sources, and keeps the files of one command from destroying one another.
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"

typedef struct {
    dev_t device;
    ino_t inode;
} identity;

// A tsearch() tree of the files that no output may replace: the inputs, and the outputs whose
// sources are gone. Outputs are committed one at a time, so it needs no lock.
static void *protected_files;

static int compare(const void *left, const void *right) {
    const identity *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static identity *find(const struct stat *file) {
    identity **node =
        (identity **)tfind(&(identity){file->st_dev, file->st_ino}, &protected_files, compare);
    return node ? *node : NULL;
}

static bool protect(const char *path, const struct stat *file) {
    if (find(file))
        return true;
    identity *key = malloc(sizeof *key);
    if (key) {
        *key = (identity){file->st_dev, file->st_ino};
        if (tsearch(key, &protected_files, compare))
            return true;
    }
    free(key);
    return message_errno(path);
}

// Once a file is removed, a new one may get its inode number.
static void forget(const struct stat *file) {
    identity *key = find(file);
    if (key)
        tdelete(key, &protected_files, compare);
    free(key);
}

bool removal_prepare(const options *given) {
    struct stat file;
    for (size_t i = 0; given->force && i < given->file_count; i++)
        if (stat(given->files[i], &file) == 0 && !protect(given->files[i], &file))
            return false;
    return true;
}

bool removal_protect(const output_file *output) {
    struct stat file;
    return fstat(output->fd, &file) == 0 ? protect(output->name, &file)
                                         : message_errno(output->name);
}

bool removal_allows_replacing(const char *path) {
    struct stat file;
    return !protected_files || lstat(path, &file) != 0 || !find(&file) ||
           message_error(path, "is another input or output of this call, so --rm will not replace "
                               "it; name these files in separate calls");
}

// A program that writes the file can put the mtime back, as rsync --inplace does, but not the
// ctime.
static bool is_unchanged(const struct stat *before, const struct stat *now) {
    return same_file(before, now) && before->st_size == now->st_size &&
           same_time(before->st_mtim, now->st_mtim) && same_time(before->st_ctim, now->st_ctim);
}

static const char *reason_to_keep(const struct stat *entry, const output_file *output) {
    if (S_ISLNK(entry->st_mode))
        return "it is a symbolic link";
    if (!S_ISREG(entry->st_mode))
        return "it is not a regular file";
    if (entry->st_nlink > 1)
        return "it has other hard links";
    return output_is_new(output) ? NULL : "the output is not a regular file";
}

bool removal_remove(const input_file *input, const output_file *output) {
    struct stat entry, copy;
    if (input->is_stdin)
        return true;
    if (lstat(input->name, &entry) != 0)
        return message_errno(input->name);
    const char *reason = reason_to_keep(&entry, output);
    if (reason) {
        message_warning(input->name, "not removed: %s", reason);
        return true;
    }
    if (!is_unchanged(&input->opened_as, &entry))
        return message_error(input->name, "not removed: it changed while it was read; run gcz "
                                          "again when it is at rest");
    if (lstat(output->name, &copy) != 0)
        return message_error(input->name, "not removed: its output has vanished; run gcz again");
    if (!protect(output->name, &copy))
        return false;
    if (unlink(input->name) != 0)
        return message_error(input->name, "cannot remove: %s", strerror(errno));
    forget(&entry);
    return true;
}
