// Starts the GPU, shares out its memory among the workers, and deals with their failures.
#include "lib/pipeline/gpu_workers.h"

#include <pthread.h>
#include <stdatomic.h>

#include "lib/pipeline/queue.h"
#include "util/clock.h"

// This is left for the kernels' code and for other users of the card.
#define CARD_RESERVE MIB(128)
// This many plain bytes fill the card. A larger launch would only add latency.
#define LAUNCH_BYTES_MAX MIB(128)

// What the workers share.
typedef struct {
    queue *queue;
    const pipeline_config *config;
    size_t memory;     // on the device, for all of them
    atomic_uint count; // that have not retired
    atomic_uint next_number;
} crew;

typedef struct {
    size_t capacity;     // of each slot
    size_t launch_slots; // the most in one launch
    unsigned workers;    // that fit into the memory, which may be none
} memory_plan;

// The workers are numbered from 0. At the slow levels the memory holds only a few slots, so the
// first workers get one more each, for as long as it lasts.
static memory_plan plan_memory(const crew *all, unsigned number) {
    const task *what = &all->config->what;
    queue_shape shape = queue_get_shape(all->queue);
    // One share of the queue stays with the threads that read and write.
    size_t slots = MIN(shape.depth / (GPU_WORKERS_MAX + 1), LAUNCH_BYTES_MAX / shape.capacity);
    size_t wanted = slots = MAX(MIN(slots, LAUNCH_SLOTS_MAX), 1);
    while (slots > 1 &&
           GPU_WORKERS_MAX * gpu_worker_memory(what, shape.capacity, slots) > all->memory)
        slots--;
    size_t each = MAX(gpu_worker_memory(what, shape.capacity, slots), 1);
    size_t workers = MIN(all->memory / each, GPU_WORKERS_MAX);
    if (task_is_slow(what) && slots < wanted) {
        size_t extra = gpu_worker_memory(what, shape.capacity, slots + 1) - each;
        slots += workers * each + (number + 1) * extra <= all->memory;
    }
    return (memory_plan){shape.capacity, slots, (unsigned)workers};
}

static failure too_little_memory(const crew *all, memory_plan plan) {
    size_t needed = gpu_worker_memory(&all->config->what, plan.capacity, 1);
    if (all->config->memory && all->config->memory < needed)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
    return (failure){.code = STATUS_GPU_FULL, .needed = needed + CARD_RESERVE};
}

// A worker takes its memory with its first launch, so a small job does not pay for all four.
static void run_launch(const crew *all, memory_plan plan, gpu_worker **worker, launch *next) {
    const pipeline_config *config = all->config;
    bool sets_up = !*worker;
    if (sets_up)
        next->result = gpu_worker_open(worker, config->gpu_index, &config->what, plan.capacity,
                                       plan.launch_slots);
    if (next->result.code)
        return;
    batch *batches[LAUNCH_SLOTS_MAX];
    for (size_t i = 0; i < next->count; i++) {
        slot_pin(next->slots[i], config->gpu_index);
        batches[i] = &next->slots[i]->work;
    }
    double start = clock_seconds();
    next->result = gpu_worker_run(*worker, batches, next->count, &next->times);
    next->seconds = sets_up ? 0 : clock_seconds() - start;
}

// Retires this worker if more than `allowed` remain. The GPU is lost with the last one.
static bool retires(crew *all, unsigned allowed, failure why) {
    unsigned count = all->count;
    while (count > allowed && !atomic_compare_exchange_weak(&all->count, &count, count - 1))
        continue;
    if (count > allowed && count == 1)
        queue_lose_gpu(all->queue, why);
    return count > allowed;
}

// Returns true if the slots have grown, so that the memory must be planned anew. Another process
// may take the card's memory at any time, and then the workers that have theirs carry on.
static bool work_to_plan(crew *all, memory_plan plan) {
    gpu_worker *worker = NULL;
    launch next;
    bool goes_on;
    while ((goes_on = queue_take_launch(all->queue, plan.capacity, plan.launch_slots, &next)) &&
           next.count > 0) {
        run_launch(all, plan, &worker, &next);
        if (next.result.code == STATUS_GPU_FULL)
            retires(all, 0, next.result);
        else if (next.result.code)
            queue_lose_gpu(all->queue, next.result);
        queue_finish_launch(all->queue, &next);
        if (next.result.code)
            break;
    }
    gpu_worker_close(worker);
    return goes_on && !next.result.code;
}

static void *worker_main(void *argument) {
    crew *all = argument;
    unsigned number = all->next_number++;
    for (;;) {
        memory_plan plan = plan_memory(all, number);
        if (retires(all, plan.workers, too_little_memory(all, plan)) || !work_to_plan(all, plan))
            return NULL;
    }
}

// Returns the number of workers that fit.
static unsigned start_gpu(crew *all) {
    size_t free_memory;
    double start = clock_seconds();
    failure result = gpu_start(all->config->gpu_index, &free_memory);
    double seconds = clock_seconds() - start;
    size_t cap = all->config->memory ? all->config->memory : GPU_MEMORY_DEFAULT;
    all->memory = MIN(cap, free_memory - MIN(free_memory, CARD_RESERVE));
    memory_plan plan = result.code ? (memory_plan){0} : plan_memory(all, 0);
    if (!result.code && plan.workers == 0)
        result = too_little_memory(all, plan);
    queue_report_gpu_start(all->queue, result, seconds);
    return plan.workers;
}

// If a further thread cannot start, the others do its share.
void *gpu_workers_main(void *argument) {
    crew all = {argument, queue_config(argument), .count = 1};
    unsigned wanted = queue_await_gpu_need(all.queue) ? start_gpu(&all) : 0, started = 0;
    if (wanted == 0)
        return NULL;
    pthread_t threads[GPU_WORKERS_MAX - 1];
    for (unsigned i = 1; i < wanted; i++) {
        all.count++;
        if (pthread_create(&threads[started], NULL, worker_main, &all) == 0)
            started++;
        else
            all.count--;
    }
    worker_main(&all);
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return NULL;
}
