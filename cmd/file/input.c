// Opens, checks and closes inputs.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"
#include "util/descriptor.h"

// A file up to this size is read with one call. That saves calls for its end and for each header.
#define SMALL_FILE KIB(32)

static bool output_is_named_after(const input_file *input, const options *given) {
    bool writes = given->mode == MODE_COMPRESS || given->mode == MODE_DECOMPRESS;
    return writes && !input->is_stdin && !given->to_stdout && !given->output;
}

static bool check_input(input_file *input, const options *given) {
    if (fstat(input->fd, &input->opened_as) != 0)
        return message_errno(input->name);
    mode_t type = input->opened_as.st_mode;
    if (S_ISDIR(type))
        return message_error(input->name, "is a folder; use -r, or tar -I gcz");
    if (!S_ISREG(type) && output_is_named_after(input, given))
        return message_error(input->name, "not a regular file; name the output with -c or -o");
    bool takes_text = given->mode == MODE_COMPRESS || mode_looks_inside(given->mode);
    if (!takes_text && !given->force && S_ISCHR(type) && isatty(input->fd))
        return message_error(input->name, "is a terminal; use -f to read compressed bytes from it");
    return true;
}

static void preload(input_file *input) {
    size_t size = input->size;
    uint8_t *bytes = malloc(size + 1);
    if (bytes && pread(input->fd, bytes, size + 1, 0) == (ssize_t)size)
        input->preloaded = bytes;
    else
        free(bytes);
}

static bool write_all(int fd, const uint8_t *bytes, size_t size, uint64_t position) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, (off_t)(position + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

// --recover seeks in both directions, so a pipe is first copied into a temporary file.
static bool make_seekable(input_file *input) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    input->copy_fd = temporary_scratch_file(folder);
    if (input->copy_fd < 0)
        return message_error(folder, "cannot hold a copy of the pipe: %s; set TMPDIR",
                             strerror(errno));
    descriptor_widen_pipe(input->fd);
    static uint8_t buffer[KIB(64)]; // only the main thread opens inputs
    for (ssize_t got; (got = read(input->fd, buffer, sizeof buffer)) != 0;) {
        if (got < 0 && descriptor_retry(input->fd, POLLIN))
            continue;
        if (got < 0)
            return message_error(input->name, "cannot read: %s", strerror(errno));
        if (!write_all(input->copy_fd, buffer, (size_t)got, input->size))
            return message_write_failed(folder);
        input->size += (uint64_t)got;
    }
    return true;
}

static uint64_t size_ahead(const input_file *input) {
    uint64_t size = descriptor_size(input->fd, &input->opened_as);
    off_t start = input->is_stdin && size > 0 ? lseek(input->fd, 0, SEEK_CUR) : 0;
    return start < 0 ? 0 : size - MIN(size, (uint64_t)start);
}

static bool prepare_source(input_file *input, const options *given) {
    input->size = size_ahead(input);
    if (given->recover && input->size == 0)
        return make_seekable(input);
    bool reads_all = given->mode != MODE_LIST;
    if (reads_all && !input->is_stdin && input->size > 0 && input->size <= SMALL_FILE)
        preload(input);
    return true;
}

bool input_open(input_file *input, const char *path, const options *given) {
    bool is_stdin = strcmp(path, "-") == 0;
    *input =
        (input_file){.name = is_stdin ? STDIN_NAME : path, .is_stdin = is_stdin, .copy_fd = -1};
    // A FIFO that will be refused must not wait for a writer first.
    int waiting = output_is_named_after(input, given) ? O_NONBLOCK : 0;
    input->fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | waiting);
    if (input->fd < 0)
        return message_errno(path);
    if (check_input(input, given) && prepare_source(input, given))
        return true;
    input_close(input);
    return false;
}

// A file that cp is overwriting can end early and be back at its old size by now. Files in /sys
// also end before their stated size, which is harmless; their change time tells them apart.
bool input_kept_its_size(const input_file *input, const options *given, uint64_t bytes_read) {
    struct stat now;
    if (!S_ISREG(input->opened_as.st_mode))
        return true;
    if (fstat(input->fd, &now) != 0)
        return message_errno(input->name);
    uint64_t end = given->has_range ? MIN(given->range_end, input->size) : input->size;
    bool ended_early =
        given->range_start + bytes_read < end && !same_time(now.st_ctim, input->opened_as.st_ctim);
    return (now.st_size == input->opened_as.st_size && !ended_early) ||
           message_error(input->name, "%s while it was read; the archive holds what was read",
                         now.st_size > input->opened_as.st_size ? "grew" : "shrank");
}

gcz_input input_for_job(const input_file *input) {
    if (input->preloaded)
        return (gcz_input){.kind = GCZ_MEMORY, .bytes = input->preloaded, .size = input->size};
    return (gcz_input){.kind = GCZ_FD, .fd = input->copy_fd >= 0 ? input->copy_fd : input->fd};
}

void input_close(input_file *input) {
    if (!input->is_stdin)
        close(input->fd);
    if (input->copy_fd >= 0)
        close(input->copy_fd);
    free(input->preloaded);
}

bool file_is_reference(const struct stat *file, const options *given) {
    const char *path = given->reference;
    struct stat named;
    return path && stat(path, &named) == 0 && same_file(file, &named);
}
