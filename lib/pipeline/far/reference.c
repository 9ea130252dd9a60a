// Opens the reference, and reads it once for its checksum and its anchors. Later it is read only
// where copies need it, so it may be larger than memory.
#include "lib/pipeline/far/reference.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define READ_STEP MIB(1)
#define CHANGED ((failure){.code = STATUS_REFERENCE_CHANGED})

enum {
    READERS_MAX = 16,
};

// A CRC would not do. Disk images and databases seal their pages with one, and all pages that are
// sealed so have the same CRC.
uint64_t page_hash(const uint8_t *page, size_t size, uint64_t number) {
    return XXH64(page, size, number);
}

static failure unreadable(int error_number) {
    return (failure){.code = STATUS_REFERENCE_UNREADABLE, .error_number = error_number};
}

// A writer can put the mtime back, but not the ctime.
static bool is_as_opened(const reference *self, const struct stat *now) {
    const struct stat *then = &self->opened_as;
    return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
           now->st_size == then->st_size && now->st_ctim.tv_sec == then->st_ctim.tv_sec &&
           now->st_ctim.tv_nsec == then->st_ctim.tv_nsec;
}

bool reference_is_current(const reference *self, const char *path) {
    struct stat now;
    return self->is_open && stat(path, &now) == 0 && is_as_opened(self, &now);
}

failure reference_check_unchanged(const reference *self) {
    struct stat now;
    bool is_same = !self->is_open || (fstat(self->file.fd, &now) == 0 && is_as_opened(self, &now));
    return is_same ? (failure){0} : CHANGED;
}

// O_NONBLOCK keeps a FIFO from holding up its own refusal.
failure reference_open(reference *self, const char *path) {
    reference_close(self);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return unreadable(errno);
    int error_number = fstat(fd, &self->opened_as) == 0 ? 0 : errno;
    mode_t type = self->opened_as.st_mode;
    if (!error_number && !S_ISREG(type) && !S_ISBLK(type))
        error_number = S_ISDIR(type) ? EISDIR : ESPIPE;
    if (error_number) {
        close(fd);
        return unreadable(error_number);
    }
    self->is_open = true;
    self->file = source_from_file(fd, &self->opened_as);
    self->id.size = self->file.size;
    return (failure){0};
}

static size_t page_checks_size(const reference *self) {
    return DIVIDE_UP(self->id.size, CHECKED_PAGE) * sizeof *self->page_checks;
}

void reference_close(reference *self) {
    if (self->is_open)
        close(self->file.fd);
    far_index_close(&self->index);
    free(self->page_checks);
    *self = (reference){0};
}

failure reference_get(const reference *self, uint64_t position, uint8_t *bytes, size_t size) {
    size_t got;
    failure result = source_read_at(&self->file, position, bytes, size, &got);
    return result.code ? unreadable(result.error_number) : got < size ? CHANGED : result;
}

// The threads take steps of the file in turn, and also add their anchors in turn.
typedef struct {
    reference *subject;
    pipeline *caller;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    uint64_t taken, added; // bytes
    failure result;
} reading;

static size_t reader_memory(void) {
    return READ_STEP + far_anchor_limit(READ_STEP) * sizeof(far_anchor);
}

static unsigned reader_count(const reference *self, unsigned threads) {
    return (unsigned)MIN(MIN(threads, READERS_MAX), DIVIDE_UP(self->id.size, 4 * READ_STEP));
}

size_t reference_index_memory(const reference *self, unsigned threads) {
    far_index planned = far_index_for_reference(self->id.size);
    return far_index_memory(&planned) + page_checks_size(self) +
           reader_count(self, threads) * reader_memory();
}

static uint64_t sum_of_pages(const reference *self, uint64_t at, const uint8_t *bytes,
                             size_t size) {
    uint64_t sum = 0;
    for (size_t done = 0; done < size; done += CHECKED_PAGE) {
        uint64_t number = (at + done) / CHECKED_PAGE;
        uint64_t hash = page_hash(bytes + done, MIN(size - done, CHECKED_PAGE), number);
        if (self->page_checks)
            self->page_checks[number] = (uint32_t)hash;
        sum += hash;
    }
    return sum;
}

// It starts and ends with the lock.
static void read_step(reading *shared, uint8_t *bytes) {
    reference *self = shared->subject;
    uint64_t at = shared->taken;
    uint32_t size = (uint32_t)MIN(READ_STEP, self->id.size - at);
    shared->taken += size;
    pthread_mutex_unlock(&shared->lock);
    failure result = pipeline_consult_watcher(shared->caller) ? reference_get(self, at, bytes, size)
                                                              : (failure){.code = STATUS_CANCELLED};
    far_anchor *anchors = (far_anchor *)(bytes + READ_STEP);
    bool indexes = self->page_checks && !result.code;
    uint64_t sum = result.code ? 0 : sum_of_pages(self, at, bytes, size);
    uint32_t count = indexes ? far_find_anchors(bytes, size, anchors) : 0;
    pthread_mutex_lock(&shared->lock);
    while (indexes && shared->added < at && !shared->result.code)
        pthread_cond_wait(&shared->turn_passed, &shared->lock);
    for (unsigned shard = 0; indexes && !shared->result.code && shard < FAR_SHARDS; shard++)
        far_index_add(&self->index, shard, at, self->id.size, anchors, count);
    shared->added += size;
    self->id.checksum += sum;
    if (result.code)
        shared->result = result;
    pthread_cond_broadcast(&shared->turn_passed);
}

static void *reader_main(void *argument) {
    reading *shared = argument;
    uint8_t *bytes = malloc(reader_memory());
    pthread_mutex_lock(&shared->lock);
    while (bytes && !shared->result.code && shared->taken < shared->subject->id.size)
        read_step(shared, bytes);
    pthread_mutex_unlock(&shared->lock);
    free(bytes);
    return NULL;
}

// If a thread cannot start, the others do its share.
static failure read_whole(reference *self, unsigned threads, pipeline *caller) {
    reading shared = {.subject = self,
                      .caller = caller,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .turn_passed = PTHREAD_COND_INITIALIZER};
    pthread_t others[READERS_MAX];
    unsigned started = 0;
    for (unsigned i = 1; i < reader_count(self, threads); i++)
        started += pthread_create(&others[started], NULL, reader_main, &shared) == 0;
    reader_main(&shared);
    for (unsigned i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    TRY(shared.result);
    return shared.taken < self->id.size ? NO_RESOURCES : reference_check_unchanged(self);
}

failure reference_read(reference *self, bool for_encoding, unsigned threads, pipeline *caller) {
    if (self->is_read)
        return (failure){0};
    failure result = {0};
    if (for_encoding && self->id.size > 0) {
        self->index = far_index_for_reference(self->id.size);
        self->page_checks = malloc(page_checks_size(self));
        if (!self->page_checks || !far_index_open(&self->index))
            result = NO_RESOURCES;
    }
    if (!result.code)
        result = read_whole(self, threads, caller);
    self->is_read = true;
    if (result.code)
        reference_close(self);
    return result;
}
