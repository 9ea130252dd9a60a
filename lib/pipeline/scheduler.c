// The policy of --device=auto.
#include "lib/pipeline/scheduler.h"

#include <math.h>

#include "lib/pipeline/slot.h"

// These cannot be measured without starting the GPU. They are about the seconds that it takes to
// start CUDA and to leave it, and the bytes a second that reading and the bus let a GPU reach.
static const double gpu_start_seconds = 0.33, gpu_best_rate = 15e9;
// Buffers are allocated and pinned at their first use, so the first bytes take this much longer.
static const double gpu_warming_seconds = 0.17, gpu_warming_bytes = 256e6;
// The usual bytes a second at the slow levels: of a core at the first and at the last, and of a
// GPU.
static const double first_slow_rate = 8e6, last_slow_rate = 2.5e6, gpu_slow_rate = 1e9;
// Even there a core beats this rate on what needs no search, such as incompressible data. The GPU
// does not wait for longer than so many seconds to see whether it does.
static const double unsearched_rate = 300e6, longest_unsearched = 0.03;
// If the threads are busy for a smaller share of the time, reading or writing sets the pace.
static const double least_busy_share = 0.7;
// A watch shorter than this mostly sees page faults. So does this much of the trial.
static const double shortest_watch = 0.02, trial_setup_seconds = 0.001;
// After a pause this long, the past says nothing about what is to come.
static const double longest_pause = 1.0;
// CUDA takes twice as long to start beside busy cores, which costs more than they get done. So the
// CPU is throttled to one core in THROTTLE_DIVISOR meanwhile, unless the start drags on.
static const double longest_throttle = 0.6;
// It is throttled from the outset if the GPU would pay for batches that take a core this long.
static const double quick_batch_seconds = 0.03;
// Cores help a running GPU only if they finish a batch within this share of the time that the GPU
// needs for a full queue. Output is in order, so slower ones would hold the queue up.
static const double helpful_queue_share = 0.75;
// A core reads and writes about so many bytes a second for a GPU.
static const double feeding_rate = 3e9;
// The weight that a moving average keeps of its past, with each sample.
static const double pace_memory = 0.875;
enum {
    THROTTLE_DIVISOR = 4,
    TRIAL_INPUT_MIN = 16 * TRIAL_SIZE, // a smaller input is not worth the trial's time
    LAUNCHES_TO_MEASURE = 4,
};

scheduler scheduler_of(const pipeline_config *config) {
    const task *what = &config->what;
    bool has_kernels = what->decode || codecs[what->params.codec].gpu_encodes;
    gpu_state gpu = config->device == DEVICE_CPU || !has_kernels ? GPU_GONE
                    : config->device == DEVICE_GPU               ? GPU_STARTING
                                                                 : GPU_OFF;
    return (scheduler){.config = config, .gpu = gpu, .skip = has_kernels ? 0 : GPU_SKIPPED_CODEC};
}

void scheduler_announce(scheduler *self, uint64_t size, bool is_pipe) {
    self->jobs_announced++;
    self->bytes_announced += size;
    self->has_pipe |= is_pipe;
    self->pipe_goes_on = is_pipe;
}

void scheduler_note_piped(scheduler *self, uint64_t size, bool is_last) {
    self->bytes_announced += size;
    self->bytes_piped = is_last ? 0 : self->bytes_piped + size;
    self->pipe_goes_on = !is_last;
}

static bool suits_gpu(workload load) {
    return !load.cpu_only && load.plain_size >= SMALL_BATCH;
}

static void pace_add(pace *average, double seconds, size_t bytes) {
    average->seconds = average->seconds * pace_memory + seconds;
    average->bytes = average->bytes * pace_memory + (double)bytes;
    average->samples++;
}

static double pace_seconds(const pace *average, size_t bytes) {
    return (double)bytes * average->seconds / average->bytes;
}

// Before the GPU starts.

// Files that are still to be submitted are assumed to be as large as those so far. The size of a
// pipe is unknown, so it is assumed to hold as much again as it has given.
static double bytes_left(const scheduler *self) {
    double jobs = (double)MAX(self->config->job_count, self->jobs_announced);
    double all = (double)self->bytes_announced * jobs / (double)MAX(self->jobs_announced, 1);
    return MAX(all - (double)self->bytes_begun, 0) + (double)self->bytes_piped;
}

static bool awaits_first_batch(const scheduler *self) {
    return !self->config->what.decode && self->core_pace.samples == 0;
}

static double busy_seconds(const scheduler *self, double now) {
    return self->watch.busy_seconds + (now - self->watch.updated_at) * self->cores_coding;
}

static bool is_slow(const scheduler *self) {
    return task_is_slow(&self->config->what);
}

// The slow levels are spread evenly in time.
static double usual_slow_cost(const scheduler *self) {
    int first = LEVEL_FAST_MAX + 1;
    double share = (double)(self->config->what.params.level - first) / (LEVEL_MAX - first);
    return (1 - share) / first_slow_rate + share / last_slow_rate;
}

// For how long the cores have held their batches, in sum.
static double held_seconds(const scheduler *self, double now) {
    return self->cores_coding * now - self->sum_of_starts;
}

static bool cores_are_searching(const scheduler *self, double now) {
    double unsearched = (double)self->bytes_on_cores / unsearched_rate;
    return self->cores_coding > 0 &&
           held_seconds(self, now) > MIN(unsearched, self->cores_coding * longest_unsearched);
}

// One that goes on counts as ending now.
static double trial_seconds(const scheduler *self, double now) {
    return (self->trial == TRIAL_RUNNING ? now : self->trial_ended_at) - self->trial_began_at;
}

// The seconds for a byte by the trial, or 0 if there is none or a finished batch has replaced it.
static double trial_cost(const scheduler *self, double now) {
    if (self->trial == TRIAL_NOT_BEGUN || !awaits_first_batch(self))
        return 0;
    return (trial_seconds(self, now) - trial_setup_seconds) / TRIAL_SIZE;
}

// The seconds that a core takes for a byte of the source. Work counts as done as soon as it has
// begun, so this is a lower bound, which rises for as long as the work goes on. At the slow levels
// it would rise too late, so batches that prove to need a search get the usual cost.
static double core_cost(const scheduler *self, double now) {
    double cost = busy_seconds(self, now) / (double)MAX(self->watch.source_bytes, 1);
    if (is_slow(self) && cores_are_searching(self, now))
        return MAX(cost, usual_slow_cost(self));
    // Page faults can make a short trial take several times too long, and a needless start can
    // double the time of the job. So the batches must bear out half of what such a trial says.
    double believed = trial_seconds(self, now) < shortest_watch ? 2 * cost : INFINITY;
    return MAX(cost, MIN(trial_cost(self, now), believed));
}

// The bytes that cross the bus for each byte of the source.
static double bus_bytes(const scheduler *self) {
    const cpu_watch *watch = &self->watch;
    return task_returns_plain(&self->config->what) && watch->source_bytes > 0
               ? (double)watch->plain_bytes / (double)watch->source_bytes
               : 1;
}

// The share of the CPU's time that a GPU would need.
static double gpu_time_share(const scheduler *self, double cost) {
    return cost > 0 ? bus_bytes(self) * self->cores / cost / gpu_best_rate : INFINITY;
}

// A pipe is assumed to last as long again as it has. So is a first batch that has outlasted its
// estimate. How many bytes the GPU would get is unknown, so it counts as warming up in full.
static bool would_pay_if_as_long_again(const scheduler *self, double saved_share, double now) {
    return (self->pipe_goes_on || awaits_first_batch(self)) &&
           (now - self->watch.began_at) * saved_share > gpu_start_seconds + gpu_warming_seconds;
}

// The GPU would also redo the batches that the cores hold, and those alone may repay its start.
static bool gpu_would_pay_at_slow_level(const scheduler *self, double cost, double now) {
    double held = (double)self->bytes_on_cores, left = bytes_left(self);
    double seconds = MAX(held * cost - held_seconds(self, now), 0) / MAX(self->cores_coding, 1) +
                     left * cost / self->cores;
    return seconds > gpu_start_seconds + (held + left) / gpu_slow_rate ||
           (self->cores_coding > 0 && would_pay_if_as_long_again(self, 1, now));
}

// However many cores there are, the first batch takes one of them its whole time.
static bool gpu_would_pay(const scheduler *self, double cost, double now) {
    if (is_slow(self))
        return gpu_would_pay_at_slow_level(self, cost, now);
    double watched = now - self->watch.began_at;
    double first = (double)self->watch.first_size, left = bytes_left(self);
    // The cores that have no batch yet would code their first ones meanwhile.
    double waiting = awaits_first_batch(self) ? (double)self->cores - self->cores_coding : 0;
    double others = MAX(left - MAX(waiting, 0) * first, 0);
    double seconds = MAX(first * cost - watched, 0) + others * cost / self->cores;
    double saved_share = 1 - gpu_time_share(self, cost);
    double warming = gpu_warming_seconds * MIN(left * bus_bytes(self) / gpu_warming_bytes, 1);
    return seconds * saved_share > gpu_start_seconds + warming ||
           would_pay_if_as_long_again(self, saved_share, now);
}

// Returns GPU_NOT_SKIPPED if the GPU should start.
static gpu_skip judge(const scheduler *self, double now) {
    double cost = core_cost(self, now), watched = now - self->watch.began_at;
    if (watched < shortest_watch || !gpu_would_pay(self, cost, now)) {
        bool keeps_up = self->core_pace.samples > 0 && gpu_time_share(self, cost) >= 1;
        return keeps_up ? GPU_SKIPPED_CPU : GPU_SKIPPED_SMALL;
    }
    double available = watched * self->cores - self->watch.throttled_seconds;
    bool is_busy = busy_seconds(self, now) >= least_busy_share * available;
    return is_busy || awaits_first_batch(self) || is_slow(self) ? GPU_NOT_SKIPPED : GPU_SKIPPED_IO;
}

double scheduler_review(scheduler *self, double now) {
    if (!self->watch.is_on)
        return INFINITY;
    gpu_skip skip = judge(self, now);
    if (skip == GPU_NOT_SKIPPED) {
        self->gpu = GPU_STARTING;
        self->gpu_started_at = now;
        return now;
    }
    self->skip = MAX(self->skip, skip);
    double watched = now - self->watch.began_at;
    bool is_idle = self->cores_coding == 0 && self->trial != TRIAL_RUNNING;
    if (is_idle && watched > longest_pause) {
        self->watch.is_on = false;
        return INFINITY;
    }
    return now + MIN(MAX(watched, shortest_watch) / 8, longest_pause);
}

// A pipe that is too slow ever to fill a batch for the GPU sets the pace, however long it is.
gpu_skip scheduler_explain(const scheduler *self) {
    if (self->config->device != DEVICE_AUTO)
        return GPU_NOT_SKIPPED;
    if (self->gpu == GPU_STARTING || self->gpu == GPU_RUNNING)
        return GPU_SKIPPED_LATE;
    if (self->skip)
        return self->skip;
    return self->has_pipe && self->bytes_begun >= SMALL_BATCH ? GPU_SKIPPED_IO : GPU_SKIPPED_SMALL;
}

static void update_watch(scheduler *self, workload load, double now) {
    if (!self->watch.is_on)
        self->watch = (cpu_watch){true, now, now, .first_size = load.source_size};
    self->watch.busy_seconds = busy_seconds(self, now);
    self->watch.updated_at = now;
    self->skip = MAX(self->skip, GPU_SKIPPED_SMALL);
}

bool scheduler_begin_trial(scheduler *self, workload load, double now) {
    if (self->gpu != GPU_OFF || self->trial != TRIAL_NOT_BEGUN || !awaits_first_batch(self) ||
        is_slow(self) || !suits_gpu(load) ||
        MAX(bytes_left(self), (double)load.source_size) < TRIAL_INPUT_MIN)
        return false;
    update_watch(self, load, now);
    self->trial = TRIAL_RUNNING;
    self->trial_began_at = now;
    return true;
}

void scheduler_end_trial(scheduler *self, double now) {
    self->trial = TRIAL_ENDED;
    self->trial_ended_at = now;
}

bool scheduler_begin_on_cpu(scheduler *self, workload load, double now) {
    self->bytes_begun += load.source_size;
    if (load.cpu_only)
        self->skip = MAX(self->skip, GPU_SKIPPED_CODEC);
    if (self->gpu == GPU_GONE || !suits_gpu(load))
        return false;
    update_watch(self, load, now);
    self->cores_coding++;
    self->bytes_on_cores += load.plain_size;
    self->sum_of_starts += now;
    self->watch.source_bytes += MAX(load.source_size, 1);
    self->watch.plain_bytes += load.plain_size;
    return true;
}

void scheduler_drop_on_cpu(scheduler *self, workload load, double began_at, double now) {
    update_watch(self, load, now);
    self->cores_coding--;
    self->bytes_on_cores -= load.plain_size;
    self->sum_of_starts = self->cores_coding > 0 ? self->sum_of_starts - began_at : 0;
}

static unsigned unthrottled_cores(const scheduler *self) {
    return MAX(self->cores / THROTTLE_DIVISOR, 1);
}

// A core's work on a batch that the GPU redoes is lost, so the throttle comes as soon as a start is
// likely. The trial may have met easy bytes, which is why a very large input does not rely on it.
static bool is_throttled(const scheduler *self, double now) {
    if (self->gpu == GPU_STARTING)
        return now < self->gpu_started_at + longest_throttle;
    if (self->gpu != GPU_OFF || !self->watch.is_on || !awaits_first_batch(self))
        return false;
    double least_cost = is_slow(self) ? usual_slow_cost(self)
                                      : quick_batch_seconds / (double)self->watch.first_size;
    least_cost = MAX(least_cost, trial_cost(self, now));
    return self->trial == TRIAL_RUNNING ||
           gpu_would_pay(self, MAX(core_cost(self, now), least_cost), now);
}

// The throttle ends with the first batch. The cores that it held back were not waiting for input.
void scheduler_end_on_cpu(scheduler *self, workload load, double began_at, double now) {
    if (self->gpu == GPU_OFF && is_throttled(self, now))
        self->watch.throttled_seconds =
            (now - self->watch.began_at) * (self->cores - unthrottled_cores(self));
    scheduler_drop_on_cpu(self, load, began_at, now);
    pace_add(&self->core_pace, now - began_at, load.plain_size);
}

// While the GPU runs.

size_t scheduler_begin_launch(scheduler *self, size_t size) {
    return self->bytes_on_gpu += size;
}

// Launches overlap, so in the time that one takes, the GPU gets through all that it held.
void scheduler_end_launch(scheduler *self, size_t size, size_t backlog, double seconds) {
    self->bytes_on_gpu -= size;
    if (seconds > 0)
        pace_add(&self->gpu_pace, seconds, backlog);
}

static double full_queue_seconds(const scheduler *self, workload load) {
    return pace_seconds(&self->gpu_pace, self->queue_depth * load.plain_size);
}

// INFINITY if it is not known. At the slow levels the GPU may overtake all but the batches that
// need no search, so those that a core has finished can make it look too fast.
static double core_seconds(const scheduler *self, workload load) {
    bool is_measured = self->core_pace.samples > 0;
    double measured = is_measured ? pace_seconds(&self->core_pace, load.plain_size) : 0;
    if (is_slow(self))
        return MAX(measured, usual_slow_cost(self) * (double)load.plain_size);
    return is_measured ? measured : INFINITY;
}

static bool cores_help(const scheduler *self, workload load) {
    return self->gpu_pace.samples >= LAUNCHES_TO_MEASURE &&
           core_seconds(self, load) < helpful_queue_share * full_queue_seconds(self, load);
}

// Coding is worth far less than feeding the GPU, so it gets only the cores that are left over.
static bool has_spare_core(const scheduler *self) {
    double feeding = floor(self->gpu_pace.bytes / self->gpu_pace.seconds / feeding_rate);
    return self->cores_coding + feeding < self->cores;
}

// A small batch is left to the cores, unless it would have to wait for one that was overtaken.
bool scheduler_gpu_takes(const scheduler *self, workload load) {
    if (self->config->device == DEVICE_GPU)
        return self->gpu != GPU_GONE && !load.cpu_only;
    bool has_no_core = self->cores_overtaken > 0 && self->cores_overtaken >= self->cores;
    return self->gpu == GPU_RUNNING && (has_no_core ? !load.cpu_only : suits_gpu(load));
}

// Beside the GPU, a core takes a batch that is so far back that the GPU would finish it later.
bool scheduler_cpu_takes(const scheduler *self, workload load, size_t bytes_ahead, double now) {
    if (!scheduler_gpu_takes(self, load))
        return !suits_gpu(load) || self->cores_coding < unthrottled_cores(self) ||
               !is_throttled(self, now);
    size_t gpu_bytes = self->bytes_on_gpu + bytes_ahead + load.plain_size;
    return self->config->device == DEVICE_AUTO && cores_help(self, load) && has_spare_core(self) &&
           core_seconds(self, load) < pace_seconds(&self->gpu_pace, gpu_bytes);
}

// Decoding is quick enough to wait for.
bool scheduler_gpu_redoes(const scheduler *self, workload load, double seconds) {
    return self->gpu == GPU_RUNNING && !self->config->what.decode &&
           (!cores_help(self, load) || seconds > full_queue_seconds(self, load));
}
