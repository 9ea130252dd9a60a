// How the library behaves inside somebody else's process.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/library/support.h"

TEST(a_small_buffer_starts_no_thread) {
    buffer plain = plain_sample(KIB(100));
    long before = threads_started();
    for (const char *const *const *form = all_forms; *form; form++) {
        gcz_context *context = context_with(*form);
        check_restores(context, compressed(context, plain), plain);
        gcz_free(context);
    }
    CHECK_EQUAL(threads_started(), before);
}

typedef struct {
    buffer plain, packed, restored;
    gcz_context *context;
    gcz_status result;
} trip;

static trip trip_of(buffer plain, gcz_context *context) {
    return (trip){plain, room_for(plain.size + 1000), room_for(plain.size), context, GCZ_OK};
}

// It checks nothing itself, so any thread or process may call it.
static void *make_trip(void *argument) {
    trip *self = argument;
    size_t size;
    self->result = gcz_compress(self->context, self->plain.bytes, self->plain.size,
                                self->packed.bytes, self->packed.size, &size);
    if (!self->result)
        self->result = gcz_decompress(self->context, self->packed.bytes, size, self->restored.bytes,
                                      self->restored.size, NULL);
    if (!self->result && memcmp(self->restored.bytes, self->plain.bytes, self->plain.size) != 0)
        self->result = GCZ_NOT_VERIFIED;
    return NULL;
}

TEST(contexts_work_side_by_side) {
    buffer plain = plain_sample(MIB(1));
    trip trips[4];
    pthread_t threads[COUNT_OF(trips)];
    for (size_t i = 0; i < COUNT_OF(trips); i++) {
        trips[i] = trip_of(plain, context_with(all_forms[i]));
        CHECK_EQUAL(pthread_create(&threads[i], NULL, make_trip, &trips[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(trips); i++) {
        pthread_join(threads[i], NULL);
        CHECK_OK(trips[i].context, trips[i].result);
        gcz_free(trips[i].context);
    }
}

static int stop_at_second_call(void *user, uint64_t done) {
    (void)done;
    return ++*(int *)user >= 2;
}

static void check_cancels(gcz_context *context, gcz_job *job) {
    int calls = 0;
    gcz_watch(context, stop_at_second_call, &calls);
    gcz_status result =
        job->to.kind == GCZ_STREAM ? gcz_stream_begin(context, job) : gcz_run(context, job);
    if (!result)
        result = gcz_stream(context, &(gcz_buffers){0}, GCZ_FINISH);
    gcz_watch(context, NULL, NULL);
    CHECK_EQUAL(result, GCZ_CANCELLED);
    CHECK_EQUAL(calls, 2);
}

// With this trouble, a core never finishes a block unless it is told to give up.
TEST(a_watcher_cancels_slow_coding) {
    setenv("MOCK_GPU", "stalled-cpu", true);
    gcz_context *context = context_with(OPTIONS("level", "10", "device", "cpu"));
    gcz_job job = memory_job(GCZ_COMPRESS, room_for(SEVERAL_BATCHES), room_for(MIB(1)));
    check_cancels(context, &job);
    job.to.kind = GCZ_STREAM;
    check_cancels(context, &job);
    unsetenv("MOCK_GPU");
    buffer plain = plain_sample(1000);
    check_restores(context, compressed(context, plain), plain);
    gcz_free(context);
}

TEST(a_watcher_cancels_a_wait_for_a_pipe) {
    gcz_context *context = context_with(NULL);
    int silent[2];
    CHECK_EQUAL(pipe(silent), 0);
    for (gcz_action action = GCZ_COMPRESS; action <= GCZ_TEST; action++) {
        gcz_job job = memory_job(action, (buffer){0}, room_for(100));
        job.from = (gcz_input){.kind = GCZ_FD, .fd = silent[0]};
        check_cancels(context, &job);
    }
    gcz_free(context);
    close(silent[0]);
    close(silent[1]);
}

TEST(a_child_goes_on_with_its_parents_context) {
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
    SKIP("TSan allows no new thread after a fork");
#endif
#endif
    trip used = trip_of(plain_sample(SEVERAL_BATCHES), context_with(NULL));
    gcz_context *on_gpu = context_with(OPTIONS("device", "gpu"));
    CHECK_OK(on_gpu, gcz_prepare(on_gpu, GCZ_COMPRESS, 0, true));
    make_trip(&used);
    pid_t child = fork();
    if (child == 0) {
        make_trip(&used);
        gcz_free(used.context);
        _exit(used.result || gcz_prepare(on_gpu, GCZ_COMPRESS, 0, true) != GCZ_NO_GPU);
    }
    int outcome = -1;
    waitpid(child, &outcome, 0);
    CHECK_EQUAL(outcome, 0);
    make_trip(&used);
    CHECK_OK(used.context, used.result);
    gcz_free(used.context);
    gcz_free(on_gpu);
}

TEST(a_gpu_that_was_full_is_tried_again) {
    setenv("MOCK_GPU", "full", true);
    trip tried = trip_of(plain_sample(1000), context_with(OPTIONS("device", "gpu")));
    make_trip(&tried);
    unsetenv("MOCK_GPU");
    CHECK_EQUAL(tried.result, GCZ_NO_GPU);
    check_error_has(tried.context, "too full");
    make_trip(&tried);
    CHECK_OK(tried.context, tried.result);
    gcz_free(tried.context);
}

static gcz_status use_in_every_way(trip *self, const char *name, const char *value) {
    self->context = gcz_create();
    if (!self->context)
        return GCZ_NO_MEMORY;
    const char *const *options = OPTIONS(name, value, "level", "1", "threads", "2");
    for (; *options; options += 2)
        if (gcz_set(self->context, options[0], options[1]))
            return GCZ_NO_MEMORY;
    make_trip(self);
    gcz_job job = {.action = GCZ_COMPRESS, .from.kind = GCZ_STREAM, .to.kind = GCZ_STREAM};
    gcz_status result = self->result ? self->result : gcz_stream_begin(self->context, &job);
    gcz_buffers buffers = {self->plain.bytes, 1000, self->packed.bytes, self->packed.size};
    return result ? result : gcz_stream(self->context, &buffers, GCZ_FINISH);
}

// The library may do without a thread or a further slot, and then the work succeeds.
TEST(any_allocation_may_fail) {
    static const struct {
        const char *name, *value;
        size_t size;
    } cases[] = {{"codec", "snappy", MIB(1)},
                 {"long", "1M", KIB(70)},
                 {"format", "zstd", 2000},
                 {"format", "gzip", 2000},
                 {"format", "snappy-raw", 2000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trip tried = trip_of(plain_sample(cases[i].size), NULL);
        trip again = trip_of(plain_sample(100), NULL);
        long refusals = 0;
        for (long number = 1; number == 1 || allocation_has_failed(); number++) {
            test_context("%s, allocation %ld", cases[i].value, number);
            fail_allocation(number);
            gcz_status result = use_in_every_way(&tried, cases[i].name, cases[i].value);
            fail_allocation(0);
            CHECK(result == GCZ_OK || (result == GCZ_NO_MEMORY && allocation_has_failed()));
            refusals += result != GCZ_OK;
            if (tried.context) {
                again.context = tried.context;
                make_trip(&again);
                CHECK_OK(again.context, again.result);
            }
            gcz_free(tried.context);
        }
        CHECK(refusals > 10);
    }
}
