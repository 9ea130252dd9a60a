// The GPU's threads: starting it, how its memory is shared, and what if it fails.
#include "lib/pipeline/queue.h"
#include "util/clock.h"
#include "util/usable.h"

// Left for the kernels' code and for other users of the card.
#define CARD_RESERVE MIB(128)
// The queue may take half, and CUDA's own must fit in the rest, or a cgroup would kill gcz.
#define HOST_MEMORY_MIN MIB(512)
// Enough plain bytes to fill the card; more would only add latency.
#define LANE_BYTES_MAX MIB(128)
enum {
    LANE_SLOTS_MAX = 64
};

typedef struct {
    unsigned lanes; // 0 if not even one fits
    size_t slots;   // that each takes at once
} lane_plan;

typedef struct {
    gpu_lane *device;
    size_t capacity;
    slot *taken[LANE_SLOTS_MAX];
    size_t taken_count;
} lane;

static lane_plan plan_lanes(const pipeline *line) {
    const task *what = &line->config.what;
    // One share of the slots stays with the readers and writers.
    size_t slots =
        MIN(queue_slot_limit(line, true) / (LANES_MAX + 1), LANE_BYTES_MAX / line->capacity);
    slots = MAX(MIN(slots, LANE_SLOTS_MAX), 1);
    while (slots > 1 && LANES_MAX * gpu_lane_memory(what, line->capacity, slots) > line->gpu.memory)
        slots--;
    size_t lanes = line->gpu.memory / MAX(gpu_lane_memory(what, line->capacity, slots), 1);
    return (lane_plan){(unsigned)MIN(lanes, LANES_MAX), slots};
}

static failure too_little_memory(const pipeline *line) {
    size_t needed = gpu_lane_memory(&line->config.what, line->capacity, 1);
    if (line->config.memory && line->config.memory < needed)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
    return (failure){.code = STATUS_GPU_FULL, .needed = needed + CARD_RESERVE};
}

// From here on workers take every slot: to code it, or with DEVICE_GPU to fail it.
static void lose_gpu(pipeline *line, failure why) {
    if (line->gpu.state == GPU_GONE)
        return;
    bool out_of_memory = why.code == STATUS_GPU_FULL || why.code == STATUS_MEMORY_LIMIT;
    if (line->gpu.state == GPU_RUNNING && line->config.device == DEVICE_AUTO && !out_of_memory)
        line->stats.gpu_failure = why;
    line->gpu.state = GPU_GONE;
    line->gpu.why_gone = why;
}

static void take_slots(pipeline *line, lane *self, size_t most) {
    self->taken_count = 0;
    for (uint64_t at = line->unplaced; at < line->end && self->taken_count < most; at++) {
        slot *item = queue_at(line, at);
        if (item->state == SLOT_TO_CODE && sharing_gpu_takes(line, item)) {
            item->state = SLOT_BUSY;
            self->taken[self->taken_count++] = item;
        }
    }
}

// The capacity cannot change while this thread holds slots.
static failure run_slots(const pipeline *line, lane *self, size_t most, gpu_times *times) {
    if (!self->device) {
        self->capacity = line->capacity;
        failure result = gpu_lane_open(&self->device, line->config.gpu_index, &line->config.what,
                                       self->capacity, most);
        if (result.code)
            return result;
    }
    batch *batches[LANE_SLOTS_MAX];
    for (size_t i = 0; i < self->taken_count; i++) {
        slot_pin(line, self->taken[i]);
        batches[i] = &self->taken[i]->work;
    }
    return gpu_lane_run(self->device, batches, self->taken_count, times);
}

static void code_slots(pipeline *line, lane *self, size_t most) {
    gpu_times times = {0};
    bool is_warm = self->device;
    double start = clock_seconds();
    pthread_mutex_unlock(&line->lock);
    failure result = run_slots(line, self, most, &times);
    pthread_mutex_lock(&line->lock);
    if (is_warm)
        line->gpu.run_seconds = clock_seconds() - start;
    line->stats.gpu.copy_in += times.copy_in;
    line->stats.gpu.kernels += times.kernels;
    line->stats.gpu.copy_out += times.copy_out;
    if (result.code)
        lose_gpu(line, result);
    else
        sharing_overtake(line);
    for (size_t i = 0; i < self->taken_count; i++) {
        line->stats.gpu_blocks += result.code ? 0 : self->taken[i]->work.block_count;
        queue_advance(line, self->taken[i], result.code ? SLOT_TO_CODE : SLOT_TO_PLACE);
    }
}

static void close_lane(lane *self) {
    gpu_lane_close(self->device);
    self->device = NULL;
}

static void *lane_main(void *argument) {
    pipeline *line = argument;
    lane self = {0};
    pthread_mutex_lock(&line->lock);
    unsigned number = line->gpu.running++;
    while (!line->closing && line->gpu.state == GPU_RUNNING) {
        // An archive with larger blocks has come.
        if (self.capacity != line->capacity)
            close_lane(&self);
        lane_plan plan = plan_lanes(line);
        take_slots(line, &self, number < plan.lanes ? plan.slots : 0);
        if (plan.lanes == 0)
            lose_gpu(line, too_little_memory(line));
        else if (self.taken_count > 0)
            code_slots(line, &self, plan.slots);
        else
            pthread_cond_wait(&line->gpu.wake, &line->lock);
        workers_wake(line);
    }
    pthread_mutex_unlock(&line->lock);
    close_lane(&self);
    return NULL;
}

static failure add_thread(pipeline *line, void *(*body)(void *)) {
    int error = pthread_create(&line->gpu.threads[line->gpu.count], NULL, body, line);
    line->gpu.count += !error;
    return (failure){.code = error ? STATUS_NO_RESOURCES : STATUS_OK, .error_number = error};
}

static failure start_gpu(pipeline *line) {
    size_t free_memory;
    double start = clock_seconds();
    line->gpu.state = GPU_STARTING;
    pthread_cond_broadcast(&line->slot_retired); // more slots are allowed now
    pthread_mutex_unlock(&line->lock);
    failure result = gpu_start(line->config.gpu_index, &free_memory);
    pthread_mutex_lock(&line->lock);
    line->stats.gpu_start = clock_seconds() - start;
    if (result.code || line->closing)
        return result;
    size_t cap = line->config.memory ? line->config.memory : GPU_MEMORY_DEFAULT;
    line->gpu.memory = MIN(cap, free_memory - MIN(free_memory, CARD_RESERVE));
    if (plan_lanes(line).lanes == 0)
        return too_little_memory(line);
    for (unsigned i = 0; i < LANES_MAX && !result.code; i++)
        result = add_thread(line, lane_main);
    return result;
}

static void settle_start(pipeline *line, failure result) {
    if (line->config.device == DEVICE_GPU)
        line->gpu.why_not_started = result;
    if (result.code) {
        lose_gpu(line, result);
    } else {
        line->gpu.state = GPU_RUNNING;
        sharing_overtake(line);
    }
    workers_wake(line);
    pthread_cond_broadcast(&line->slot_retired);
}

static void *starter_main(void *argument) {
    pipeline *line = argument;
    pthread_mutex_lock(&line->lock);
    if (line->config.device == DEVICE_AUTO && usable_memory() < HOST_MEMORY_MIN)
        settle_start(line, (failure){.code = STATUS_MEMORY_LIMIT});
    else if (line->config.device == DEVICE_GPU || sharing_await_need(line))
        settle_start(line, start_gpu(line));
    pthread_mutex_unlock(&line->lock);
    return NULL;
}

void lanes_start(pipeline *line) {
    if (line->gpu.state != GPU_UNUSED)
        return;
    line->gpu.state = line->config.device == DEVICE_GPU ? GPU_STARTING : GPU_ON_CALL;
    failure result = add_thread(line, starter_main);
    if (result.code)
        settle_start(line, result);
}
