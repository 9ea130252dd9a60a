// Tests the scheduler's decisions, by telling it of events at made-up times.
#include "lib/pipeline/scheduler.h"

#include <math.h>

#include "test/unit/harness.h"

static const workload full_batch = {MIB(8), MIB(8), false};
static const pipeline_config encoding = {.what.params.codec = CODEC_LZSS};
static const pipeline_config decoding = {.what.decode = true};

static scheduler with_cores(const pipeline_config *config, unsigned cores) {
    scheduler self = scheduler_of(config);
    self.cores = cores;
    self.queue_depth = MAX(2 * cores + 2, 60);
    return self;
}

static scheduler for_file(const pipeline_config *config, unsigned cores, uint64_t size) {
    scheduler self = with_cores(config, cores);
    scheduler_announce(&self, size, false);
    return self;
}

static scheduler for_pipe(const pipeline_config *config, unsigned cores) {
    scheduler self = with_cores(config, cores);
    scheduler_announce(&self, 0, true);
    return self;
}

// Offers `count` batches to idle cores, and returns how many they take.
static unsigned offer(scheduler *self, unsigned count, double now) {
    unsigned taken = 0;
    while (taken < count && scheduler_cpu_takes(self, full_batch, 0, now))
        taken += scheduler_begin_on_cpu(self, full_batch, now);
    return taken;
}

// Reviews as the queue does, and returns the time at which the GPU starts, or INFINITY.
static double start_time(scheduler *self, double from, double until) {
    for (double now = from; now <= until;) {
        double next = scheduler_review(self, now);
        if (self->gpu == GPU_STARTING)
            return now;
        now = next;
    }
    return INFINITY;
}

// The trial runs at this rate, and cores take what they may. Returns the time at which it ends.
static double run_trial(scheduler *self, double core_rate, unsigned batches) {
    CHECK(scheduler_begin_trial(self, full_batch, 0));
    CHECK(!scheduler_begin_trial(self, full_batch, 0));
    unsigned taken = offer(self, batches, 0);
    CHECK_EQUAL(taken, MIN(batches, self->cores / 4));
    double ended_at = TRIAL_SIZE / core_rate;
    scheduler_end_trial(self, ended_at);
    offer(self, batches - taken, ended_at);
    return ended_at;
}

TEST(scheduler_starts_the_gpu_at_once_for_a_large_input_and_keeps_most_cores_idle) {
    scheduler self = for_file(&encoding, 16, GIB(1));
    double now = run_trial(&self, 50e6, 16);
    CHECK(start_time(&self, now, 1) < 0.05);
    CHECK_EQUAL(self.cores_coding, 4);
    CHECK_EQUAL(offer(&self, 12, 0.3), 0);
    CHECK_EQUAL(offer(&self, 12, 1), 12); // the start has dragged on
}

TEST(scheduler_is_not_misled_by_a_trial_on_easy_bytes) {
    scheduler self = for_file(&encoding, 16, GIB(4));
    double now = run_trial(&self, 5e9, 16);
    CHECK(start_time(&self, now, 1) < 0.04);
    CHECK_EQUAL(self.cores_coding, 4);
}

TEST(scheduler_believes_a_short_trial_only_as_far_as_the_batches_bear_it_out) {
    scheduler self = for_file(&encoding, 16, GIB(1));
    double now = run_trial(&self, TRIAL_SIZE / 0.012, 16); // by which a batch takes 0.18 s
    CHECK(isinf(start_time(&self, now, 0.035)));
    scheduler slow = self;
    scheduler_end_on_cpu(&self, full_batch, 0, 0.035);
    CHECK(isinf(start_time(&self, 0.035, 0.06)));
    CHECK(start_time(&slow, 0.035, 1) < 0.05);
}

TEST(scheduler_gives_a_small_input_to_all_cores) {
    scheduler self = for_file(&encoding, 16, MIB(256));
    double now = run_trial(&self, 60e6, 16);
    CHECK_EQUAL(self.cores_coding, 16);
    CHECK(isinf(start_time(&self, now, 0.14)));
    CHECK_EQUAL(scheduler_explain(&self), GPU_SKIPPED_SMALL);
}

TEST(scheduler_starts_the_gpu_for_one_block_only_if_a_core_is_slower) {
    scheduler quick = for_file(&encoding, 16, MIB(8)), slow = quick;
    CHECK(isinf(start_time(&quick, run_trial(&quick, 30e6, 1), 0.28)));
    scheduler alone = for_file(&encoding, 1, MIB(8)); // its one core starts after the trial
    CHECK(scheduler_begin_trial(&alone, full_batch, 0));
    CHECK(isinf(start_time(&alone, 0, 0.025)));
    CHECK(scheduler_begin_trial(&slow, full_batch, 0));
    CHECK(start_time(&slow, 0, 1) < 0.05); // long before such a trial ends
}

// For either input, the cores need longer than CUDA takes to start.
TEST(scheduler_counts_the_warming_up_only_of_the_buffers_that_an_input_needs) {
    scheduler small = for_file(&encoding, 16, MIB(16)), large = for_file(&encoding, 4, MIB(400));
    CHECK(start_time(&small, run_trial(&small, 18e6, 2), 0.1) < 0.04);
    CHECK(isinf(start_time(&large, run_trial(&large, 170e6, 4), 0.04)));
}

TEST(scheduler_starts_the_gpu_for_a_first_batch_that_outlasts_a_start) {
    scheduler self = for_file(&encoding, 16, MIB(4));
    workload half = {MIB(4), MIB(4), false};
    CHECK(!scheduler_begin_trial(&self, half, 0));
    CHECK(scheduler_begin_on_cpu(&self, half, 0));
    double started_at = start_time(&self, 0, 1);
    CHECK(started_at > 0.5 && started_at < 0.6);
}

TEST(scheduler_trusts_a_finished_batch_over_the_trial) {
    scheduler self = for_file(&encoding, 16, GIB(1));
    double now = run_trial(&self, 50e6, 16);
    scheduler_end_on_cpu(&self, full_batch, 0, now);
    CHECK_EQUAL(offer(&self, 13, now), 13);
    CHECK(isinf(start_time(&self, now, 0.04)));
}

// The first batch ends before the watch is long enough, and then `offered` batches are ready.
static double start_time_after_throttle(unsigned offered) {
    scheduler self = for_file(&encoding, 4, GIB(4));
    run_trial(&self, 500e6, 4);
    CHECK_EQUAL(self.cores_coding, 1);
    scheduler_end_on_cpu(&self, full_batch, 0, 0.016);
    CHECK_EQUAL(offer(&self, offered, 0.016), offered);
    return start_time(&self, 0.016, 0.032);
}

TEST(scheduler_does_not_take_throttled_cores_for_a_sign_of_slow_input) {
    CHECK(start_time_after_throttle(4) < 0.025);
    CHECK(isinf(start_time_after_throttle(1)));
}

// All the cores take a batch every `period` seconds, and need `seconds` for it.
static double start_time_at_pace(scheduler *self, double period, double seconds) {
    for (unsigned round = 0; round < 100; round++) {
        double now = round * period;
        unsigned taken = offer(self, self->cores, now);
        for (unsigned i = 0; i < taken; i++)
            scheduler_end_on_cpu(self, full_batch, now, now + seconds);
        if (start_time(self, now + period, now + period) < INFINITY)
            return now + period;
    }
    return INFINITY;
}

TEST(scheduler_leaves_the_gpu_alone_if_it_could_not_help) {
    scheduler fast = for_file(&decoding, 16, GIB(100)), starved = fast, busy = fast;
    CHECK(!scheduler_begin_trial(&fast, full_batch, 0));
    CHECK(isinf(start_time_at_pace(&fast, 0.005, 0.005)));
    CHECK_EQUAL(scheduler_explain(&fast), GPU_SKIPPED_CPU);
    CHECK(isinf(start_time_at_pace(&starved, 0.1, 0.03)));
    CHECK_EQUAL(scheduler_explain(&starved), GPU_SKIPPED_IO);
    CHECK(start_time_at_pace(&busy, 0.03, 0.03) < 0.05);
    CHECK_EQUAL(scheduler_explain(&busy), GPU_SKIPPED_LATE);
}

TEST(scheduler_expects_a_pipe_to_last_as_long_again) {
    scheduler self = for_pipe(&decoding, 2);
    double started_at = start_time_at_pace(&self, 0.05, 0.05);
    CHECK(started_at > 0.5 && started_at < 0.6);
}

// A pipe gives ten batches at once, and each takes one of four cores 0.14 s.
static double start_time_for_ten_batches(bool are_all) {
    scheduler self = for_pipe(&encoding, 4);
    for (int i = 1; i <= 10; i++)
        scheduler_note_piped(&self, MIB(8), are_all && i == 10);
    return start_time(&self, run_trial(&self, 60e6, 4), 0.1);
}

TEST(scheduler_expects_a_pipe_to_give_as_much_again_until_it_ends) {
    CHECK(start_time_for_ten_batches(false) < 0.07);
    CHECK(isinf(start_time_for_ten_batches(true)));
}

TEST(scheduler_counts_the_files_that_are_still_to_come) {
    pipeline_config many = {.what.decode = true, .job_count = 1000};
    scheduler self = for_file(&many, 2, MIB(8));
    CHECK(start_time_at_pace(&self, 0.03, 0.03) < 0.05);
}

static pipeline_config at_level(codec_id id, int level) {
    return (pipeline_config){.what.params = {.codec = id, .level = level}};
}

// When the GPU starts, if a core holds the only block for `seconds`.
static double start_time_for_block(pipeline_config config, size_t size, bool is_pipe,
                                   double seconds) {
    scheduler self = is_pipe ? for_pipe(&config, 192) : for_file(&config, 192, size);
    if (is_pipe)
        scheduler_note_piped(&self, size, true);
    workload only = {size, size, false};
    CHECK(scheduler_begin_on_cpu(&self, only, 0));
    return start_time(&self, 0, seconds);
}

TEST(scheduler_starts_the_gpu_for_a_few_megabytes_at_the_slow_levels) {
    for (int is_pipe = 0; is_pipe <= 1; is_pipe++) {
        CHECK(start_time_for_block(at_level(CODEC_LZSS, 19), MIB(1), is_pipe, 1) < 0.035);
        CHECK(start_time_for_block(at_level(CODEC_LZSS, 19), MIB(32), is_pipe, 1) < 0.045);
        CHECK(start_time_for_block(at_level(CODEC_ZSTD, 10), MIB(6), is_pipe, 1) < 0.035);
        CHECK(isinf(start_time_for_block(at_level(CODEC_LZSS, 13), MIB(1), is_pipe, 0.45)));
        CHECK(isinf(start_time_for_block(at_level(CODEC_LZSS, 10), MIB(2), is_pipe, 0.45)));
        CHECK(isinf(start_time_for_block(at_level(CODEC_SNAPPY, 19), MIB(3), is_pipe, 0.45)));
    }
}

TEST(scheduler_waits_for_a_batch_that_needs_a_search_at_the_slow_levels) {
    pipeline_config config = at_level(CODEC_LZSS, 19);
    scheduler self = for_file(&config, 16, MIB(16));
    CHECK(!scheduler_begin_trial(&self, full_batch, 0));
    CHECK_EQUAL(offer(&self, 1, 0), 1);
    CHECK(isinf(start_time(&self, 0, 0.025)));
    scheduler_end_on_cpu(&self, full_batch, 0, 0.025); // it was incompressible
    CHECK_EQUAL(offer(&self, 1, 0.025), 1);
    double started_at = start_time(&self, 0.025, 1);
    CHECK(started_at > 0.05 && started_at < 0.07);
}

TEST(scheduler_has_cores_help_only_a_weak_gpu_at_the_slow_levels) {
    pipeline_config config = at_level(CODEC_DEFLATE, 12);
    scheduler self = for_file(&config, 16, GIB(1));
    CHECK_EQUAL(offer(&self, 16, 0), 4);
    CHECK(start_time(&self, 0, 1) < 0.04);
    scheduler_end_on_cpu(&self, full_batch, 0, 0.05);
    self.gpu = GPU_RUNNING;
    scheduler weak = self;
    for (int i = 0; i < 4; i++) {
        scheduler_end_launch(&self, MIB(48), scheduler_begin_launch(&self, MIB(48)), 0.05);
        scheduler_end_launch(&weak, MIB(48), scheduler_begin_launch(&weak, MIB(48)), 1);
    }
    CHECK(scheduler_cpu_takes(&weak, full_batch, GIB(1), 1));
    CHECK(!scheduler_cpu_takes(&self, full_batch, GIB(1), 1));
    CHECK(scheduler_gpu_redoes(&self, full_batch, 0));
}

// A core takes a second for a batch, and the GPU is as fast as `worth` cores.
static scheduler beside_gpu(unsigned cores, double worth) {
    scheduler self = for_file(&encoding, cores, GIB(100));
    scheduler_begin_on_cpu(&self, full_batch, 0);
    self.gpu = GPU_RUNNING;
    CHECK(scheduler_gpu_redoes(&self, full_batch, 0));
    scheduler_end_on_cpu(&self, full_batch, 0, 1);
    CHECK(!scheduler_cpu_takes(&self, full_batch, GIB(100), 1)); // the GPU is not measured yet
    for (int i = 0; i < 4; i++)
        scheduler_end_launch(&self, MIB(48), scheduler_begin_launch(&self, MIB(48)), 6 / worth);
    return self;
}

TEST(scheduler_has_cores_take_what_a_modest_gpu_would_finish_later) {
    scheduler self = beside_gpu(64, 24);
    CHECK(!scheduler_cpu_takes(&self, full_batch, 22 * MIB(8), 2));
    CHECK(scheduler_cpu_takes(&self, full_batch, 24 * MIB(8), 2));
    scheduler_begin_launch(&self, 24 * MIB(8));
    CHECK_EQUAL(offer(&self, 64, 2), 64);
    CHECK(!scheduler_gpu_redoes(&self, full_batch, 2));
    CHECK(scheduler_gpu_redoes(&self, full_batch, 6)); // it holds up a full queue by now
}

// Plays ten seconds with a full queue, in steps of the time that the GPU needs for a batch. Returns
// how many batches the cores finish, none of which may be redone.
static unsigned batches_on_cores(unsigned cores, unsigned worth) {
    scheduler self = beside_gpu(cores, worth);
    unsigned *taken_at = test_alloc(sizeof *taken_at * worth), finished = 0;
    for (unsigned step = 0; step < 10 * worth; step++) {
        double now = 1 + (double)step / worth;
        unsigned *taken = &taken_at[step % worth];
        for (; *taken > 0; --*taken, finished++) {
            CHECK(!scheduler_gpu_redoes(&self, full_batch, 1));
            scheduler_end_on_cpu(&self, full_batch, now - 1, now);
        }
        size_t waiting = self.queue_depth - self.cores_coding, ahead = 0;
        for (size_t i = 0; i < waiting; i++) {
            if (self.cores_coding < cores && scheduler_cpu_takes(&self, full_batch, ahead, now))
                *taken += scheduler_begin_on_cpu(&self, full_batch, now);
            else
                ahead += MIB(8);
        }
        CHECK(ahead >= MIB(8)); // the GPU is not left without work
        scheduler_end_launch(&self, MIB(8), scheduler_begin_launch(&self, MIB(8)), 1.0 / worth);
    }
    return finished;
}

TEST(scheduler_keeps_64_cores_at_work_beside_a_card_that_is_worth_24) {
    CHECK_EQUAL(batches_on_cores(64, 24), 9 * 64);
    CHECK_EQUAL(batches_on_cores(16, 100), 0);
}

TEST(scheduler_keeps_cores_out_of_the_way_of_a_fast_gpu) {
    scheduler self = beside_gpu(16, 100);
    CHECK(!scheduler_cpu_takes(&self, full_batch, 59 * MIB(8), 2));
    CHECK(scheduler_gpu_redoes(&self, full_batch, 0));
    self.gpu = GPU_GONE;
    CHECK(scheduler_cpu_takes(&self, full_batch, 0, 2));
}

// How many cores code beside a GPU of 14 GB/s, if a batch takes them a fifth of its full queue.
static unsigned helpers_of_fast_gpu(unsigned cores) {
    scheduler self = for_file(&encoding, cores, GIB(100));
    scheduler_begin_on_cpu(&self, full_batch, 0);
    self.gpu = GPU_RUNNING;
    scheduler_end_on_cpu(&self, full_batch, 0, 0.007);
    for (int i = 0; i < 4; i++)
        scheduler_end_launch(&self, MIB(48), scheduler_begin_launch(&self, MIB(48)),
                             MIB(48) / 14e9);
    scheduler_begin_launch(&self, 40 * MIB(8));
    return offer(&self, cores, 1);
}

TEST(scheduler_keeps_enough_cores_free_to_feed_the_gpu) {
    CHECK_EQUAL(helpers_of_fast_gpu(4), 0);
    CHECK_EQUAL(helpers_of_fast_gpu(16), 12);
}

TEST(scheduler_leaves_small_batches_to_the_cpu_unless_the_gpu_was_asked_for) {
    workload small = {KIB(64), KIB(64), false}, cpu_only = {MIB(8), MIB(8), true};
    scheduler self = beside_gpu(16, 100);
    CHECK(!scheduler_gpu_takes(&self, small) && scheduler_cpu_takes(&self, small, 0, 2));
    pipeline_config on_gpu = {.what.decode = true, .device = DEVICE_GPU};
    self = for_file(&on_gpu, 16, GIB(1));
    CHECK(scheduler_gpu_takes(&self, small) && !scheduler_cpu_takes(&self, small, 0, 0));
    CHECK(!scheduler_gpu_takes(&self, cpu_only) && scheduler_cpu_takes(&self, cpu_only, 0, 0));
    CHECK_EQUAL(scheduler_explain(&self), GPU_NOT_SKIPPED);
}
