// Opens, checks and closes inputs.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/file/internal.h"
#include "cmd/messages/message.h"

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
    size_t size = input->bytes.size;
    input->preloaded = malloc(size + 1);
    if (input->preloaded && pread(input->fd, input->preloaded, size + 1, 0) == (ssize_t)size)
        input->bytes = source_from_memory(input->preloaded, size);
}

static failure copy_all(source *from, sink *to) {
    static uint8_t buffer[KIB(64)]; // only the main thread opens inputs
    failure result = {0};
    for (size_t got = sizeof buffer; !result.code && got == sizeof buffer; to->position += got) {
        result = source_read(from, buffer, sizeof buffer, &got);
        if (!result.code)
            result = sink_write(to, to->position, buffer, got);
    }
    return result;
}

// --recover seeks in both directions, so a pipe is first copied into a temporary file.
static bool make_seekable(input_file *input) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    int fd = temporary_scratch_file(folder);
    if (fd < 0)
        return message_error(folder, "cannot hold a copy of the pipe: %s; set TMPDIR",
                             strerror(errno));
    sink copy = sink_from_new_file(fd, false);
    failure result = copy_all(&input->bytes, &copy);
    input->bytes = source_from_fd(fd);
    return !result.code ||
           message_failure(result.code == STATUS_WRITE_FAILED ? folder : input->name, result);
}

static bool prepare_source(input_file *input, const options *given) {
    source *bytes = &input->bytes;
    *bytes = input->is_stdin ? source_from_fd(input->fd)
                             : source_from_file(input->fd, &input->opened_as);
    if (given->recover && !bytes->seekable)
        return make_seekable(input);
    bytes->fills_bad_sectors = given->recover;
    if ((given->pipeline.what.decode || given->mode == MODE_COMPRESS) && !input->is_stdin &&
        bytes->seekable && bytes->size <= SMALL_FILE)
        preload(input);
    return true;
}

bool input_open(input_file *input, const char *path, const options *given) {
    bool is_stdin = strcmp(path, "-") == 0;
    *input =
        (input_file){.name = is_stdin ? STDIN_NAME : path, .is_stdin = is_stdin, .bytes.fd = -1};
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
bool input_kept_its_size(const input_file *input, byte_range range, uint64_t bytes_read) {
    struct stat now;
    if (!S_ISREG(input->opened_as.st_mode))
        return true;
    if (fstat(input->fd, &now) != 0)
        return message_errno(input->name);
    bool ended_early = range.start + bytes_read < MIN(range.end, input->bytes.size) &&
                       !same_time(now.st_ctim, input->opened_as.st_ctim);
    return (now.st_size == input->opened_as.st_size && !ended_early) ||
           message_error(input->name, "%s while it was read; the archive holds what was read",
                         now.st_size > input->opened_as.st_size ? "grew" : "shrank");
}

gcz_input input_for_job(const input_file *input) {
    const source *bytes = &input->bytes;
    return bytes->memory
               ? (gcz_input){.kind = GCZ_MEMORY, .bytes = bytes->memory, .size = bytes->size}
               : (gcz_input){.kind = GCZ_FD, .fd = bytes->fd};
}

void input_close(input_file *input) {
    if (input->is_stdin)
        source_release(&input->bytes);
    else
        close(input->fd);
    if (input->bytes.fd >= 0 && input->bytes.fd != input->fd)
        close(input->bytes.fd);
    free(input->preloaded);
}

bool file_is_reference(const struct stat *file, const options *given) {
    const char *path = given->pipeline.reference_path;
    struct stat named;
    return path && stat(path, &named) == 0 && same_file(file, &named);
}
