// Opens outputs, and refuses those that would destroy something.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"
#include "util/descriptor.h"

static bool is_special(mode_t type) {
    return S_ISFIFO(type) || S_ISCHR(type) || S_ISBLK(type) || S_ISSOCK(type);
}

bool output_refuse_existing(const output_file *output) {
    return message_error(output->name, "already exists; use -f to replace it");
}

// A terminal or a socket may be both, because reading it does not return what was written to it.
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
    descriptor_widen_pipe(fd);
    output->fd = fd;
    if (given->mode != MODE_COMPRESS || given->force || !isatty(fd))
        return true;
    output_discard(output);
    return message_error(output->name, "is a terminal; use -f to write compressed bytes to it");
}

static bool create_new(output_file *output) {
    return temporary_create(output) || message_errno(output->name);
}

// Finds the descriptor behind a link such as /dev/stdout, which must never be replaced.
static int inherited_descriptor(const struct stat *target) {
    struct stat inherited;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &inherited) == 0 && same_file(&inherited, target))
            return fd;
    return -1;
}

// A symbolic link is followed only if -o named it and it leads to a stream, as in -o /dev/stdout or
// -o >(command).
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
    return given->force ? create_new(output) : output_refuse_existing(output);
}

bool output_open(output_file *output, const char *path, const input_file *input,
                 const options *given) {
    *output = (output_file){.name = path ? path : STDOUT_NAME,
                            .may_replace = given->force,
                            .sync = given->sync,
                            .may_be_held = input && given->file_count >= GROUP_MIN &&
                                           descriptors_group_limit() >= GROUP_MIN};
    struct stat entry;
    if (path && lstat(path, &entry) != 0)
        return errno == ENOENT ? create_new(output) : message_errno(path);
    if ((path ? stat(path, &output->target) : fstat(STDOUT_FILENO, &output->target)) != 0)
        output->target = (struct stat){0};
    if (input && !output_differs_from(output, input))
        return false;
    if (file_is_reference(&output->target, given))
        return message_error(output->name, "is also the reference; choose another output");
    return path ? open_over_existing(output, entry.st_mode, given)
                : use_stream(output, OUTPUT_INHERITED, STDOUT_FILENO, given);
}
