// Opens and closes outputs. A new file gets its name only once it is complete.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cmd/file/file.h"
#include "cmd/file/identity.h"
#include "cmd/file/removal.h"
#include "cmd/file/signals.h"
#include "cmd/messages/message.h"

#define DESCRIPTOR_FOLDER "/proc/self/fd"

enum {
    PRIVATE_MODE = S_IRUSR | S_IWUSR,
    DESCRIPTORS_EXPECTED = 512,
};

static output_file *temporaries; // changed only under signals_hold()
static mode_t default_mode;
static bool can_name_descriptors;

static void unlink_temporaries(void) {
    for (const output_file *output = temporaries; output; output = output->next_temporary)
        unlink(output->temporary_name);
}

// The filler is open the wrong way round, so that using it still fails.
static bool fill_if_closed(int fd) {
    return fcntl(fd, F_GETFD) >= 0 ||
           open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) == fd ||
           message_errno("/dev/null");
}

// Once there are threads, each time that Linux doubles the table takes it some 10 ms.
static void grow_descriptor_table(void) {
    int far = fcntl(STDERR_FILENO, F_DUPFD, DESCRIPTORS_EXPECTED - 1);
    if (far >= 0)
        close(far);
}

bool files_prepare(void) {
    grow_descriptor_table();
    mode_t mask = umask(0);
    umask(mask);
    default_mode = DEFFILEMODE & ~mask;
    can_name_descriptors = access(DESCRIPTOR_FOLDER, X_OK) == 0;
    signals_catch(unlink_temporaries);
    return fill_if_closed(STDIN_FILENO) && fill_if_closed(STDOUT_FILENO) &&
           fill_if_closed(STDERR_FILENO);
}

// A file takes two descriptors. Half of what is free stays so, for commits and for CUDA.
unsigned files_open_at_once(void) {
    struct rlimit limit;
    int lowest_free = dup(STDIN_FILENO);
    if (lowest_free < 0 || close(lowest_free) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 1;
    return (unsigned)MAX((MIN(limit.rlim_cur, INT_MAX) - (rlim_t)lowest_free) / 4, 1);
}

// Temporary names

static int folder_length(const char *path) {
    return (int)(basename(path) - path);
}

static int open_in_folder_of(const char *path, int flags) {
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return open(folder, flags, PRIVATE_MODE);
}

static int create_private(output_file *output, const char *path) {
    output->bytes.fd = open(path, O_RDWR | O_CREAT | O_EXCL, PRIVATE_MODE);
    return output->bytes.fd;
}

// The quick way needs Linux 6.10, or privileges.
static int link_unnamed(output_file *output, const char *path) {
    int result = linkat(output->bytes.fd, "", AT_FDCWD, path, AT_EMPTY_PATH);
    if (result == 0 || errno != ENOENT)
        return result;
    char descriptor[sizeof DESCRIPTOR_FOLDER "/2147483647" + 1];
    snprintf(descriptor, sizeof descriptor, DESCRIPTOR_FOLDER "/%d", output->bytes.fd);
    return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

// The name does not build on the final one, which may be as long as a name can be.
static bool take_temporary_name(output_file *output, int (*make)(output_file *, const char *)) {
    uint64_t tag;
    char *path;
    if (getrandom(&tag, sizeof tag, 0) < 0 ||
        asprintf(&path, "%.*s.gcz-%016" PRIx64, folder_length(output->name), output->name, tag) < 0)
        return false;
    signals_hold();
    bool made = make(output, path) >= 0;
    if (made) {
        output->kind = OUTPUT_TEMPORARY;
        output->temporary_name = path;
        output->next_temporary = temporaries;
        temporaries = output;
    }
    signals_release();
    if (!made)
        free(path);
    return made;
}

// After a rename there is nothing left to unlink, which does no harm.
static void drop_temporary_name(output_file *output) {
    unlink(output->temporary_name);
    signals_hold();
    output_file **link = &temporaries;
    while (*link != output)
        link = &(*link)->next_temporary;
    *link = output->next_temporary;
    signals_release();
    free(output->temporary_name);
}

// Opening outputs

static bool is_special(mode_t type) {
    return S_ISFIFO(type) || S_ISCHR(type) || S_ISBLK(type) || S_ISSOCK(type);
}

static bool refuse_existing(const output_file *output) {
    return message_error(output->name, "already exists; use -f to replace it");
}

// A terminal or a socket does not give back what is written to it.
bool output_differs_from(const output_file *output, const input_file *input) {
    mode_t type = output->target.st_mode;
    if (!same_file(&output->target, &input->opened_as) || S_ISCHR(type) || S_ISSOCK(type))
        return true;
    return message_error(output->name, "is also the input; choose another output");
}

static bool use_stream(output_file *output, output_kind kind, int fd, const options *given) {
    if (fd < 0)
        return message_errno(output->name);
    output->kind = kind;
    output->bytes = sink_from_stream(fd);
    if (given->mode != MODE_COMPRESS || given->force || !isatty(fd))
        return true;
    output_discard(output);
    return message_error(output->name, "is a terminal; use -f to write compressed bytes to it");
}

static bool create_new(output_file *output, const options *given) {
    output->kind = OUTPUT_UNNAMED;
    output->bytes.fd =
        can_name_descriptors ? open_in_folder_of(output->name, O_RDWR | O_TMPFILE) : -1;
    if (output->bytes.fd < 0 && !take_temporary_name(output, create_private))
        return message_errno(output->name);
    output->bytes = sink_from_new_file(output->bytes.fd, given->mode == MODE_DECOMPRESS);
    return true;
}

// Finds the descriptor behind a link such as /dev/stdout, which must never be replaced.
static int inherited_descriptor(const struct stat *target) {
    struct stat inherited;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &inherited) == 0 && same_file(&inherited, target))
            return fd;
    return -1;
}

// Links lead on to streams only if -o named them, as in -o /dev/stdout or -o >(command).
static bool open_over_existing(output_file *output, mode_t entry_type, const options *given) {
    bool follow = given->output && S_ISLNK(entry_type);
    int inherited = follow ? inherited_descriptor(&output->target) : -1;
    bool special = is_special(follow ? output->target.st_mode : entry_type);
    if (inherited >= 0)
        return use_stream(output, OUTPUT_INHERITED, inherited, given);
    if (S_ISDIR(entry_type))
        return message_error(output->name, "is a folder; choose another output");
    if (special && (given->output || given->force))
        return use_stream(output, OUTPUT_IN_PLACE, open(output->name, O_WRONLY | O_NOCTTY), given);
    return given->force ? create_new(output, given) : refuse_existing(output);
}

bool output_open(output_file *output, const char *path, const input_file *input,
                 const options *given) {
    *output = (output_file){
        .name = path ? path : STDOUT_NAME, .may_replace = given->force, .sync = given->sync};
    struct stat entry;
    if (path && lstat(path, &entry) != 0)
        return errno == ENOENT ? create_new(output, given) : message_errno(path);
    if ((path ? stat(path, &output->target) : fstat(STDOUT_FILENO, &output->target)) != 0)
        output->target = (struct stat){0};
    if (input && !output_differs_from(output, input))
        return false;
    return path ? open_over_existing(output, entry.st_mode, given)
                : use_stream(output, OUTPUT_INHERITED, STDOUT_FILENO, given);
}

// Closing outputs

static bool report_write_error(const output_file *output) {
    return message_failure(output->name, (failure){STATUS_WRITE_FAILED, .error_number = errno});
}

// Returns the mode that is safe to go with it: a different group gets no more than everyone.
static mode_t copy_owner(int fd, const struct stat *model) {
    mode_t mode = model->st_mode & ACCESSPERMS;
    if (fchown(fd, model->st_uid, model->st_gid) == 0 || fchown(fd, (uid_t)-1, model->st_gid) == 0)
        return mode;
    mode_t common = mode & (mode >> 3) & S_IRWXO;
    return (mode & S_IRWXU) | common << 3 | common;
}

static void set_attributes(const output_file *output, const input_file *model) {
    int fd = output->bytes.fd;
    mode_t mode = default_mode;
    if (model && !model->is_stdin && S_ISREG(model->opened_as.st_mode)) {
        const struct stat *from = &model->opened_as;
        if (futimens(fd, (struct timespec[]){from->st_atim, from->st_mtim}) != 0)
            message_warning(output->name, "cannot set the times: %s", strerror(errno));
        mode = copy_owner(fd, from);
    }
    if (fchmod(fd, mode) != 0)
        message_warning(output->name, "cannot set the mode: %s", strerror(errno));
}

// Closing a duplicate brings out delayed write errors, while the file can still be dropped.
static bool survives_close(int fd) {
    int duplicate = dup(fd);
    return duplicate >= 0 && close(duplicate) == 0;
}

// NFS cannot rename without replacing, but it links. Many FUSE mounts do neither; yet they too
// fail with EEXIST first, so there the name was free a moment before.
static bool take_free_name(output_file *output) {
    if (output->kind == OUTPUT_UNNAMED)
        return link_unnamed(output, output->name) == 0;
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

// The file is synced again for its count of links, which was 0 while it was unnamed.
// A folder may be writable and yet not readable; then its whole file system is synced.
static bool sync_name(const output_file *output) {
    if (!reaches_disk(output->bytes.fd))
        return report_write_error(output);
    int folder = open_in_folder_of(output->name, O_RDONLY);
    bool synced = (folder >= 0 ? reaches_disk(folder) : syncfs(output->bytes.fd) == 0) ||
                  report_write_error(output);
    if (folder >= 0)
        close(folder);
    return synced;
}

// The new bytes reach the disk first, or a power cut could take both the old and the new.
static bool replace_existing(output_file *output) {
    if (!removal_allows_replacing(output->name))
        return false;
    if (!output->sync && !reaches_disk(output->bytes.fd))
        return report_write_error(output);
    if ((output->kind == OUTPUT_UNNAMED && !take_temporary_name(output, link_unnamed)) ||
        rename(output->temporary_name, output->name) != 0)
        return message_errno(output->name);
    return sync_name(output);
}

static bool flush(const output_file *output) {
    int fd = output->bytes.fd;
    return (survives_close(fd) && (!output->sync || reaches_disk(fd))) ||
           report_write_error(output);
}

static bool publish(output_file *output, const input_file *model) {
    failure ending = sink_finish(&output->bytes);
    if (ending.code)
        return message_failure(output->name, ending);
    set_attributes(output, model);
    if (!flush(output))
        return false;
    if (take_free_name(output))
        return !output->sync || sync_name(output);
    if (errno != EEXIST)
        return report_write_error(output);
    return output->may_replace ? replace_existing(output) : refuse_existing(output);
}

bool output_commit(output_file *output, const input_file *model) {
    bool committed = output_is_new(output) ? publish(output, model) : flush(output);
    output_discard(output);
    return committed;
}

void output_discard(output_file *output) {
    if (output->kind != OUTPUT_INHERITED)
        close(output->bytes.fd);
    if (output->kind == OUTPUT_TEMPORARY)
        drop_temporary_name(output);
}
