// Reads a file of any kind into memory.
#include "cmd/reports/benchmark/method.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/messages/message.h"
#include "lib/private.h"

// Stops one byte past the limit, which shows that the file goes on.
static bool read_whole(sample *file, source *from) {
    size_t room = from->seekable ? from->size + 1 : MIB(1);
    for (;; room *= 2) {
        room = MIN(room, SAMPLE_SIZE_MAX + 1);
        uint8_t *grown = realloc(file->bytes, room + CODEC_READ_SLACK);
        if (!grown)
            return message_errno(file->name);
        file->bytes = grown;

        size_t got = 0;
        failure problem = source_read(from, file->bytes + file->size, room - file->size, &got);
        if (problem.error_number == EISDIR)
            return message_error(file->name, "is a folder; use -r");
        if (problem.code)
            return message_failure(file->name, message_cause(problem).text, NULL);
        file->size += got;
        if (file->size < room || file->size > SAMPLE_SIZE_MAX)
            return true;
    }
}

static bool settle_size(sample *file) {
    if (file->size == 0)
        return message_error(file->name, "is empty, so there is nothing to measure");
    if (file->size > SAMPLE_SIZE_MAX) {
        message_warning(file->name, "measuring only the first %zu GiB", SAMPLE_SIZE_MAX / GIB(1));
        file->size = SAMPLE_SIZE_MAX;
    }
    memset(file->bytes + file->size, 0, CODEC_READ_SLACK);
    return true;
}

bool sample_load(sample *file, const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    *file = (sample){.name = is_stdin ? STDIN_NAME : path};
    if (is_stdin && isatty(STDIN_FILENO))
        return message_error(file->name, "is a terminal; name the files to measure");
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return message_errno(path);

    source from = source_from_fd(fd);
    bool loaded = read_whole(file, &from) && settle_size(file);
    source_release(&from);
    if (!is_stdin)
        close(fd);
    if (!loaded)
        sample_free(file);
    return loaded;
}

void sample_free(sample *file) {
    free(file->bytes);
    file->bytes = NULL;
}

size_t sample_tiled_size(const sample *file, size_t wanted) {
    return file->size < BLOCK_SIZE_MIN ? file->size : MAX(file->size, wanted);
}
