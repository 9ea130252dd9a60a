// Closes outputs. A new file gets its name only once it is complete.
//
// Waiting for the disk takes much longer than compressing a small file. So small outputs that must
// be synced are held back, and go through each step as a group: their bytes are synced, they get
// their names, the names are synced, and only then are their sources removed.
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"
#include "util/clock.h"

#define HELD_SIZE_MAX MIB(1)
#define GROUP_SECONDS                                                                              \
    2.0 // an older group takes no more files, so that an interrupt loses little work

#ifndef XFS_SUPER_MAGIC // before Linux 4.20
#define XFS_SUPER_MAGIC 0x58465342
#endif

typedef struct {
    output_file output; // it owns its name
    input_file source;  // closed; its name is NULL unless it is to be removed
    bool is_committed;
} held_file;

// Outputs are committed one at a time, so this needs no lock.
static struct {
    held_file files[GROUP_MAX];
    size_t count;
    dev_t device;
    double started;
    bool any_failed;
} group;

static bool report_write_error(const output_file *output) {
    return message_write_failed(output->name);
}

// Some file systems report write errors only at close(). Closing a duplicate reveals them while the
// file is still open, and can still be dropped.
static bool survives_close(int fd) {
    int duplicate = dup(fd);
    return duplicate >= 0 && close(duplicate) == 0;
}

// Fails with EEXIST if the name is taken. NFS lacks RENAME_NOREPLACE, but has hard links. Many FUSE
// mounts have neither; link() still reports EEXIST there, so a plain rename() follows only when the
// name was free a moment before.
static bool take_free_name(output_file *output) {
    if (output->kind == OUTPUT_UNNAMED)
        return temporary_link(output, output->name);
    if (renameat2(AT_FDCWD, output->temporary_name, AT_FDCWD, output->name, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    if (link(output->temporary_name, output->name) == 0)
        return true;
    bool has_no_links = errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS;
    return has_no_links && rename(output->temporary_name, output->name) == 0;
}

// Pipes, terminals and some file systems have nothing to sync.
static bool reaches_disk(int fd) {
    return fsync(fd) == 0 || errno == EINVAL;
}

// A folder may be writable and yet not readable; then its whole file system is synced. A failure
// leaves its cause in errno.
static bool folder_reaches_disk(const output_file *output) {
    int folder = open(folder_of(output->name).path, O_RDONLY);
    if (folder < 0)
        return syncfs(output->fd) == 0;
    bool synced = reaches_disk(folder);
    int cause = errno;
    close(folder);
    errno = cause;
    return synced;
}

// The file is synced again because its link count has changed: it was 0 while the file had no name.
static bool sync_name(const output_file *output) {
    return (reaches_disk(output->fd) && folder_reaches_disk(output)) || report_write_error(output);
}

// If the output replaces a file, `*replaced` is set. It is then synced first unless it has been, or
// a power cut could destroy both files.
static bool take_name(output_file *output, bool *replaced) {
    if (take_free_name(output))
        return true;
    if (errno != EEXIST)
        return report_write_error(output);
    if (!output->may_replace)
        return output_refuse_existing(output);
    if (!removal_allows_replacing(output->name))
        return false;
    if (!output->sync && !reaches_disk(output->fd))
        return report_write_error(output);
    if ((output->kind == OUTPUT_UNNAMED && !temporary_take_name(output)) ||
        rename(output->temporary_name, output->name) != 0)
        return message_errno(output->name);
    return *replaced = true;
}

// Returns false if the files must be synced one by one. Without a journal, ext4 writes some of its
// records after syncfs() has emptied the disk's cache, so syncing a folder empties that again.
static bool sync_group(void) {
    const output_file *first = &group.files[0].output;
    return group.count >= GROUP_MIN && syncfs(first->fd) == 0 && folder_reaches_disk(first);
}

// Before Linux 5.8, syncfs() reports no errors. This gets a file's own, without using the disk.
static bool was_written(int fd) {
    return sync_file_range(fd, 0, 0,
                           SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                               SYNC_FILE_RANGE_WAIT_AFTER) == 0;
}

// An output is protected as soon as it has its name, or the next could replace it before its source
// is removed.
static bool name_held_file(held_file *file, bool is_synced) {
    output_file *output = &file->output;
    if (!(is_synced ? was_written : reaches_disk)(output->fd))
        return report_write_error(output);
    return take_name(output, &(bool){false}) && (!file->source.name || removal_protect(output));
}

static bool finish_held_file(const held_file *file, bool is_synced) {
    return file->is_committed && (is_synced || sync_name(&file->output)) &&
           (!file->source.name || removal_remove(&file->source, &file->output));
}

bool outputs_commit_held(void) {
    held_file *end = group.files + group.count;
    bool is_synced = sync_group();
    for (held_file *file = group.files; file < end; file++)
        file->is_committed = name_held_file(file, is_synced);
    is_synced = sync_group();
    for (held_file *file = group.files; file < end; file++) {
        group.any_failed |= !finish_held_file(file, is_synced);
        output_discard(&file->output);
        free((void *)file->output.name);
    }
    group.count = 0;
    return !group.any_failed;
}

// On some others, such as FUSE, syncfs() does not reach the disk, or hides errors.
static bool can_sync_file_system(int fd) {
    struct statfs info;
    return fstatfs(fd, &info) == 0 &&
           (info.f_type == EXT4_SUPER_MAGIC || info.f_type == XFS_SUPER_MAGIC ||
            info.f_type == BTRFS_SUPER_MAGIC);
}

// Outputs get their names in order. So one that needs no sync joins a group that has begun, and the
// caller commits the group before one that cannot join.
static bool try_to_hold(output_file *output) {
    bool needs_sync = output->sync || output->target.st_nlink > 0;
    struct stat info;
    if (!output->may_be_held || output->kind != OUTPUT_UNNAMED ||
        !(needs_sync || group.count > 0) || fstat(output->fd, &info) != 0 ||
        (size_t)info.st_size > HELD_SIZE_MAX)
        return false;
    if (group.count >= descriptors_group_limit() || info.st_dev != group.device ||
        clock_seconds() - group.started > GROUP_SECONDS)
        outputs_commit_held();
    if (group.count == 0) {
        group.device = info.st_dev;
        group.started = clock_seconds();
    }
    char *name = group.count > 0 || can_sync_file_system(output->fd) ? strdup(output->name) : NULL;
    if (!name)
        return false;
    held_file *file = &group.files[group.count++];
    *file = (held_file){.output = *output};
    file->output.name = name;
    file->output.sync = true;
    return output->is_held = true;
}

static bool complete(const output_file *output, const input_file *original) {
    if (output_is_new(output))
        attributes_set(output, original);
    return survives_close(output->fd) || report_write_error(output);
}

static bool commit_alone(output_file *output) {
    bool replaced = false;
    outputs_commit_held();
    if (output->sync && !reaches_disk(output->fd))
        return report_write_error(output);
    return !output_is_new(output) ||
           (take_name(output, &replaced) && (!(output->sync || replaced) || sync_name(output)));
}

bool output_commit(output_file *output, const input_file *original) {
    bool committed = complete(output, original) && (try_to_hold(output) || commit_alone(output));
    if (!output->is_held)
        output_discard(output);
    return committed;
}

bool input_remove(const input_file *input, const output_file *output) {
    if (!output->is_held)
        return removal_remove(input, output);
    group.files[group.count - 1].source = *input;
    return true;
}

void output_discard(output_file *output) {
    if (output->kind != OUTPUT_INHERITED)
        close(output->fd);
    if (output->kind == OUTPUT_TEMPORARY)
        temporary_drop_name(output);
}
