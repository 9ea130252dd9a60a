// Jobs: ranges, descriptors, overlapping work, and memory on a GPU.
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/library/support.h"

static buffer contents_of(int fd) {
    buffer all = room_for((size_t)lseek(fd, 0, SEEK_END));
    CHECK_EQUAL(pread(fd, all.bytes, all.size, 0), all.size);
    return all;
}

TEST(a_range_is_read_from_every_form) {
    buffer plain = plain_sample(KIB(256) + 500), part = room_for(1000);
    for (const char *const *const *form = all_forms; *form; form++) {
        gcz_context *context = context_with(*form);
        gcz_job job = memory_job(GCZ_DECOMPRESS, compressed(context, plain), part);
        job.flags = GCZ_RANGE;
        job.offset = KIB(64) - 500;
        job.length = 1000;
        CHECK_OK(context, gcz_run(context, &job));
        CHECK_BYTES(part.bytes, plain.bytes + job.offset, 1000);
        CHECK(strcmp(job.format, (*form)[1]) == 0);
        job.offset = KIB(256);
        job.length = UINT64_MAX;
        CHECK_OK(context, gcz_run(context, &job));
        CHECK_EQUAL(job.bytes_out, 500);
        gcz_free(context);
    }
}

static void count_in_order(gcz_job *job, const char *error, const char *remedy) {
    size_t *next = job->user;
    *next += !*error && !remedy && job->offset == *next;
}

TEST(overlapping_jobs_write_to_one_file_in_turn) {
    enum {
        JOBS = 9
    };
    buffer plain = plain_sample(JOBS * KIB(70));
    for (unsigned i = 0; i < 2; i++) {
        gcz_context *context = context_with(all_forms[i]);
        int fd = memfd_create("archive", 0);
        gcz_job jobs[JOBS];
        size_t ended = 0;
        for (size_t k = 0; k < JOBS; k++) {
            jobs[k] = memory_job(GCZ_COMPRESS, (buffer){plain.bytes + k * KIB(70), KIB(70)}, plain);
            jobs[k].to = (gcz_output){.kind = i ? GCZ_FD : GCZ_OWN_FILE, .fd = fd};
            jobs[k].flags = k + 1 < JOBS ? GCZ_LEAVE_OPEN : 0;
            jobs[k].offset = k;
            jobs[k].done = count_in_order;
            jobs[k].user = &ended;
            CHECK_OK(context, gcz_submit(context, &jobs[k]));
            if (k == JOBS / 2)
                gcz_wait(context);
        }
        gcz_wait(context);
        CHECK_EQUAL(ended, JOBS);
        check_restores(context, contents_of(fd), plain);
        gcz_free(context);
        close(fd);
    }
}

TEST(descriptors_are_used_from_their_offsets) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(MIB(1)), packed = compressed(context, plain);
    for (gcz_kind kind = GCZ_FD; kind <= GCZ_OWN_FILE; kind++) {
        int in = memfd_create("in", 0), out = memfd_create("out", 0);
        CHECK_EQUAL(pwrite(in, packed.bytes, packed.size, lseek(in, 7, SEEK_SET)), packed.size);
        CHECK_EQUAL(write(out, plain.bytes, KIB(32)), KIB(32));
        gcz_job job = {.action = GCZ_DECOMPRESS,
                       .flags = GCZ_SPARSE,
                       .from = {.kind = GCZ_FD, .fd = in},
                       .to = {.kind = kind, .fd = out}};
        CHECK_OK(context, gcz_run(context, &job));
        CHECK_EQUAL(lseek(in, 0, SEEK_CUR), 7 + packed.size);
        buffer written = contents_of(out);
        CHECK_EQUAL(written.size, KIB(32) + plain.size);
        CHECK_BYTES(written.bytes + KIB(32), plain.bytes, plain.size);
        close(in);
        CHECK_EQUAL(gcz_run(context, &job), GCZ_READ_FAILED);
        close(out);
    }
    gcz_free(context);
}

static void add_loss(gcz_job *job, uint64_t offset, uint64_t size, int maybe_more) {
    *(uint64_t *)job->user += offset + size + (uint64_t)maybe_more;
}

TEST(jobs_tell_of_losses_and_missing_parts) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(KIB(70)), packed = room_for(KIB(70));
    gcz_job job = memory_job(GCZ_COMPRESS, plain, packed);
    job.flags = GCZ_RANGE;
    job.length = KIB(69);
    CHECK_OK(context, gcz_run(context, &job));
    packed.size = job.bytes_out;
    packed.bytes[1000] ^= 1;
    uint64_t lost = 0;
    job = memory_job(GCZ_TEST, packed, (buffer){0});
    job.lost = add_loss;
    job.user = &lost;
    CHECK_OK(context, gcz_run(context, &job));
    CHECK_EQUAL(lost, KIB(64));
    CHECK_EQUAL(job.warnings, GCZ_PARTS_MISSING);
    gcz_free(context);
}

typedef struct {
    char error[256];
    const char *remedy;
} ending;

static void note_ending(gcz_job *job, const char *error, const char *remedy) {
    ending *noted = job->user;
    snprintf(noted->error, sizeof noted->error, "%s", error);
    noted->remedy = remedy;
}

static gcz_job test_archive(gcz_context *context, buffer packed, unsigned flags, ending *noted) {
    gcz_job job = memory_job(GCZ_TEST, packed, (buffer){0});
    job.flags = flags;
    job.done = note_ending;
    job.user = noted;
    gcz_run(context, &job);
    return job;
}

TEST(parts_add_up_across_jobs) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(3000), parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        gcz_job job = memory_job(GCZ_COMPRESS, plain, parts[i] = room_for(2000));
        job.flags = GCZ_RANGE;
        job.offset = 1000 * i;
        job.length = 1000;
        CHECK_OK(context, gcz_run(context, &job));
        parts[i].size = job.bytes_out;
    }
    ending noted;
    CHECK_EQUAL(test_archive(context, parts[0], GCZ_MORE_PARTS, &noted).warnings, 0);
    CHECK_EQUAL(test_archive(context, parts[2], 0, &noted).warnings, GCZ_PARTS_MISSING);
    CHECK(strstr(noted.error, "offset 2000 of the source, where 1000 is due"));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        CHECK_EQUAL(test_archive(context, parts[i], i < 2 ? GCZ_MORE_PARTS : 0, &noted).warnings,
                    0);
    gcz_free(context);
}

TEST(a_failed_job_has_a_remedy_and_counts_its_unchecked_bytes) {
    gcz_context *context = context_with(all_forms[4]);
    buffer plain = plain_sample(3000), packed = compressed(context, plain);
    packed.bytes[packed.size - 8] ^= 1; // the checksum, which follows all the data
    ending noted;
    gcz_job job = test_archive(context, packed, 0, &noted);
    CHECK_EQUAL(job.status, GCZ_CORRUPT);
    CHECK_EQUAL(job.bytes_unchecked, job.bytes_out);
    CHECK(strcmp(noted.error, gcz_error(context)) == 0 && noted.remedy == gcz_remedy(context));
    CHECK(strstr(noted.remedy, "use another copy"));
    compressed(context, plain);
    CHECK(!gcz_remedy(context));
    gcz_free(context);
}

static void *watch_progress(void *context) {
    gcz_stats stats;
    for (uint64_t seen = 0; seen < 3 * KIB(200); seen = stats.progress) {
        gcz_get_stats(context, &stats);
        if (stats.progress < seen)
            return context;
        usleep(100);
    }
    return NULL;
}

TEST(statistics_add_up_over_options_and_actions_for_any_thread) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(KIB(200)), packed;
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, watch_progress, context), 0);
    for (unsigned i = 0; i < 3; i++) {
        CHECK_OK(context, gcz_set(context, "threads", i % 2 ? "1" : "2"));
        packed = compressed(context, plain);
    }
    void *went_back;
    pthread_join(thread, &went_back);
    CHECK(!went_back);
    CHECK_OK(context,
             gcz_decompress(context, packed.bytes, packed.size, plain.bytes, plain.size, NULL));
    gcz_stats stats;
    gcz_get_stats(context, &stats);
    CHECK_EQUAL(stats.bytes_in, 3 * plain.size + packed.size);
    CHECK_EQUAL(stats.bytes_out, 3 * packed.size + plain.size);
    CHECK_EQUAL(stats.cpu_blocks, 4 * 4);
    CHECK_EQUAL(stats.threads, 2);
    CHECK(strcmp(stats.gpu_unused, "small_input") == 0 && strstr(stats.gpu_reason, "too small"));
    gcz_free(context);
}

TEST(every_format_has_a_suffix) {
    for (const char *const *const *form = all_forms; *form; form++) {
        const char *suffix, *format;
        for (size_t i = 0; (suffix = gcz_suffix(i, &format)) && strcmp(format, (*form)[1]) != 0;
             i++)
            continue;
        CHECK(suffix && suffix[0] == '.');
    }
    CHECK(strcmp(gcz_suffix(0, NULL), ".gcz") == 0 && !gcz_suffix(SIZE_MAX, NULL));
}

extern atomic_size_t mock_bytes_copied;

// Returns how many bytes went between the GPU and the host, apart from the engine's own copies.
static size_t run_counting_copies(gcz_context *context, gcz_job *job) {
    size_t before = mock_bytes_copied;
    CHECK_OK(context, gcz_run(context, job));
    return mock_bytes_copied - before;
}

static void check_gpu_memory(const char *const *options, bool stays_in, bool stays_out) {
    gcz_context *context = context_with(options);
    buffer plain = plain_sample(options ? KIB(300) : SEVERAL_BATCHES),
           expected = compressed(context, plain);
    buffer packed = room_for(expected.size), restored = room_for(plain.size);
    gcz_job job = memory_job(GCZ_COMPRESS, plain, packed);
    job.from.kind = GCZ_CUDA;
    CHECK_EQUAL(run_counting_copies(context, &job) < 100, stays_in);
    CHECK_BYTES(packed.bytes, expected.bytes, expected.size);
    job = memory_job(GCZ_DECOMPRESS, packed, restored);
    job.to.kind = GCZ_CUDA;
    CHECK_EQUAL(run_counting_copies(context, &job) == 0, stays_out);
    CHECK_BYTES(restored.bytes, plain.bytes, plain.size);

    buffer part = room_for(plain.size - 100);
    job.to.bytes = part.bytes;
    job.to.size = part.size;
    CHECK_EQUAL(gcz_run(context, &job), GCZ_OUTPUT_FULL);
    job.flags = GCZ_RANGE;
    job.offset = 100;
    job.length = part.size;
    CHECK_OK(context, gcz_run(context, &job));
    CHECK_BYTES(part.bytes, plain.bytes + 100, part.size);
    gcz_free(context);
    test_free_all();
}

TEST(plain_bytes_on_a_gpu_stay_there_unless_the_cpu_needs_them) {
    check_gpu_memory(NULL, true, true);
    check_gpu_memory(all_forms[4], true, false);
    check_gpu_memory(all_forms[5], true, true);
    check_gpu_memory(OPTIONS("format", "zstd"), false, false);
    check_gpu_memory(OPTIONS("verify", "yes"), false, true);
    check_gpu_memory(OPTIONS("device", "cpu"), false, false);
}

TEST(a_wrong_job_is_refused) {
    gcz_context *context = context_with(OPTIONS("format", "zstd"));
    gcz_job jobs[12], good = memory_job(GCZ_COMPRESS, plain_sample(10), room_for(100));
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = good;
    jobs[0].action = 0;
    jobs[1].from.kind = GCZ_OWN_FILE;
    jobs[2].to.kind = 0;
    jobs[3].to.kind = GCZ_STREAM;
    jobs[4].from.bytes = NULL;
    jobs[5].flags = 1 << 20;
    jobs[6].reserved[7] = 1;
    jobs[7].to = (gcz_output){.kind = GCZ_FD, .fd = -1};
    jobs[8].flags = GCZ_LEAVE_OPEN;
    jobs[9].from.bytes = (const char *)good.to.bytes + good.to.size - 1;
    jobs[10].to.bytes = (char *)good.from.bytes + good.from.size - 1;
    jobs[11].to = (gcz_output){.kind = GCZ_OWN_FILE, .fd = memfd_create("log", 0)};
    CHECK_EQUAL(fcntl(jobs[11].to.fd, F_SETFL, O_APPEND), 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        test_context("job %zu", i);
        CHECK_EQUAL(gcz_run(context, &jobs[i]), GCZ_BAD_CALL);
    }
    close(jobs[11].to.fd);
    CHECK_EQUAL(gcz_submit(context, NULL), GCZ_BAD_CALL);
    CHECK_EQUAL(gcz_stream_begin(context, &good), GCZ_BAD_CALL);

    jobs[8].to = (gcz_output){.kind = GCZ_FD, .fd = memfd_create("open", 0)};
    CHECK_OK(context, gcz_run(context, &jobs[8]));
    CHECK_EQUAL(jobs[8].warnings, GCZ_LEFT_OPEN);
    CHECK_EQUAL(gcz_run(context, &good), GCZ_BAD_CALL);
    check_error_has(context, "left its frame open");
    gcz_free(context);
    close(jobs[8].to.fd);
}
