// Closes outputs. A new file gets its name only once it is complete.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"

static bool report_write_error(const output_file *output) {
    return message_failure(output->name, (failure){STATUS_WRITE_FAILED, .error_number = errno});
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

// The file is synced again because its link count has changed: it was 0 while the file had no name.
// A folder may be writable and yet not readable; then its whole file system is synced.
static bool sync_name(const output_file *output) {
    if (!reaches_disk(output->bytes.fd))
        return report_write_error(output);
    int folder = open(folder_of(output->name).path, O_RDONLY);
    bool synced = (folder >= 0 ? reaches_disk(folder) : syncfs(output->bytes.fd) == 0) ||
                  report_write_error(output);
    if (folder >= 0)
        close(folder);
    return synced;
}

// The new file is synced before the rename, or a power cut could destroy both files.
static bool replace_existing(output_file *output) {
    if (!removal_allows_replacing(output->name))
        return false;
    if (!output->sync && !reaches_disk(output->bytes.fd))
        return report_write_error(output);
    if ((output->kind == OUTPUT_UNNAMED && !temporary_take_name(output)) ||
        rename(output->temporary_name, output->name) != 0)
        return message_errno(output->name);
    return sync_name(output);
}

static bool flush(const output_file *output) {
    int fd = output->bytes.fd;
    return (survives_close(fd) && (!output->sync || reaches_disk(fd))) ||
           report_write_error(output);
}

static bool publish(output_file *output, const input_file *original) {
    failure ending = sink_finish(&output->bytes);
    if (ending.code)
        return message_failure(output->name, ending);
    attributes_set(output, original);
    if (!flush(output))
        return false;
    if (take_free_name(output))
        return !output->sync || sync_name(output);
    if (errno != EEXIST)
        return report_write_error(output);
    return output->may_replace ? replace_existing(output) : output_refuse_existing(output);
}

bool output_commit(output_file *output, const input_file *original) {
    bool committed = output_is_new(output) ? publish(output, original) : flush(output);
    output_discard(output);
    return committed;
}

void output_discard(output_file *output) {
    if (output->kind != OUTPUT_INHERITED)
        close(output->bytes.fd);
    if (output->kind == OUTPUT_TEMPORARY)
        temporary_drop_name(output);
}
