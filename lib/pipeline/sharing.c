// --device=auto: whether the GPU is worth starting, and which engine a slot is for.
#include "lib/pipeline/queue.h"
#include "util/clock.h"

// About what it takes to start CUDA, to warm it up and to leave it.
static const double gpu_fixed_seconds = 0.5;
// Reading and the bus hold a GPU to about this many bytes a second.
static const double gpu_best_rate = 15e9;
// With idler threads than this, reading or writing sets the pace and a GPU cannot help.
static const double busy_share = 0.7;
// The first moments go to page faults, and after a lull the past says nothing.
static const double shortest_watch = 0.02, longest_idle_watch = 1.0;
// Beside busy cores CUDA takes twice as long to start, which costs more than they get done. So
// only one in HUSHED_SHARE codes meanwhile, unless the start drags on.
static const double longest_hush = 0.6;
enum {
    HUSHED_SHARE = 4
};
// Roughly what a core encodes in a second at each level, unless the data is noise or runs.
static const double core_rates[LEVEL_MAX] = {220e6, 200e6, 190e6, 120e6, 80e6,
                                             60e6,  28e6,  13e6,  10e6};

static bool suits_gpu(const slot *item) {
    return !item->work.cpu_only && batch_plain_size(&item->work) >= SMALL_BATCH;
}

bool sharing_gpu_takes(const pipeline *line, const slot *item) {
    if (line->config.device == DEVICE_GPU)
        return line->gpu.state != GPU_GONE && !item->work.cpu_only;
    return line->gpu.state == GPU_RUNNING && suits_gpu(item);
}

static bool is_hushed(const pipeline *line) {
    return line->gpu.state != GPU_GONE && line->watch.hushed_until > 0 &&
           line->watch.coding >= MAX(line->workers.coders_allowed / HUSHED_SHARE, 1) &&
           clock_seconds() < line->watch.hushed_until;
}

// Against the mean slot: a core is done with one of noise sooner than any run on the GPU.
static bool gpu_lags(const pipeline *line) {
    return line->gpu.run_seconds * (double)line->watch.slots_done > line->watch.busy_seconds;
}

// Output is in order, so beside a quick GPU a slot on the CPU would only hold up the queue.
bool sharing_cpu_takes(const pipeline *line, const slot *item) {
    if (!sharing_gpu_takes(line, item))
        return !suits_gpu(item) || !is_hushed(line);
    return line->config.device == DEVICE_AUTO && gpu_lags(line);
}

static void catch_up(pipeline *line) {
    double now = clock_seconds();
    line->watch.busy_seconds += (now - line->watch.seen_at) * line->watch.coding;
    line->watch.seen_at = now;
}

// Several files are taken to be as long as those so far.
static double bytes_left(const pipeline *line) {
    double jobs = (double)MAX(line->config.job_count, line->jobs_submitted);
    return (double)line->bytes_announced * jobs / (double)line->jobs_submitted -
           (double)line->bytes_begun;
}

// Whether the GPU beats a CPU that needs `seconds` more, at `rate`.
static bool gpu_beats(double seconds, double rate) {
    return rate < gpu_best_rate && seconds * (1 - rate / gpu_best_rate) > gpu_fixed_seconds;
}

// A guess before anything is known, since a watch would take a good part of the time at stake.
// However many cores there are, one alone codes the last slot.
static bool gpu_looks_needed(const pipeline *line, const slot *first) {
    const task *what = &line->config.what;
    if (what->decode || !codecs[what->params.codec].has_levels)
        return false;
    double core_rate = core_rates[what->params.level - 1];
    double rate = core_rate * line->workers.coders_allowed;
    double one_slot = (double)batch_plain_size(&first->work) / core_rate;
    return gpu_beats(bytes_left(line) / rate + one_slot, rate);
}

// Slots count as coded once they are begun. So the CPU is never underrated, and a long input gets
// its GPU before the first slot is done. A stream is expected to last as long again as it has.
static bool gpu_would_pay(const pipeline *line) {
    const cpu_watch *watch = &line->watch;
    double watched = watch->seen_at - watch->began_at;
    double busy = watch->busy_seconds / line->workers.coders_allowed;
    if (watched < shortest_watch)
        return false;
    if (watch->hushed_until > 0) // no slot has been quick enough to refute the guess
        return true;
    if (busy < busy_share * watched)
        return false;
    double left = busy * bytes_left(line) / (double)watch->source_bytes;
    if (line->has_stream)
        left = MAX(left, watched);
    const task *what = &line->config.what;
    bool plain_stays_there = what->only_checks || what->keywords;
    return gpu_beats(left,
                     (double)(plain_stays_there ? watch->source_bytes : watch->plain_bytes) / busy);
}

static void sleep_for(pipeline *line, double seconds) {
    double until = clock_seconds() + seconds;
    time_t whole = (time_t)until;
    struct timespec time = {whole, (long)((until - (double)whole) * 1e9)};
    pthread_cond_clockwait(&line->gpu.wake, &line->lock, CLOCK_MONOTONIC, &time);
}

bool sharing_await_need(pipeline *line) {
    cpu_watch *watch = &line->watch;
    while (!line->closing) {
        catch_up(line);
        if (watch->source_bytes > 0 && gpu_would_pay(line)) {
            watch->hushed_until = watch->seen_at + longest_hush;
            return true;
        }
        double watched = watch->seen_at - watch->began_at;
        if (watched > longest_idle_watch && watch->coding == 0)
            watch->source_bytes = 0;
        if (watch->source_bytes == 0)
            pthread_cond_wait(&line->gpu.wake, &line->lock);
        else
            sleep_for(line, MIN(MAX(watched / 8, shortest_watch / 2), longest_idle_watch));
    }
    return false;
}

void sharing_cpu_begins(pipeline *line, slot *item) {
    cpu_watch *watch = &line->watch;
    line->bytes_begun += item->part.read_size;
    item->on_cpu = line->config.device == DEVICE_AUTO && suits_gpu(item);
    if (!item->on_cpu)
        return;
    if (watch->source_bytes == 0) {
        double now = clock_seconds();
        *watch = (cpu_watch){.began_at = now, .seen_at = now};
        if (line->gpu.state <= GPU_ON_CALL && gpu_looks_needed(line, item))
            watch->hushed_until = now + longest_hush;
        lanes_start(line);
        pthread_cond_broadcast(&line->gpu.wake);
    }
    catch_up(line);
    watch->coding++;
    watch->source_bytes += MAX(item->part.read_size, 1);
    watch->plain_bytes += batch_plain_size(&item->work);
}

void sharing_cpu_ends(pipeline *line, slot *item, double seconds) {
    if (!item->on_cpu)
        return;
    item->on_cpu = false;
    catch_up(line);
    line->watch.coding--;
    line->watch.slots_done++;
    if (line->gpu.state == GPU_ON_CALL && seconds < shortest_watch)
        line->watch.hushed_until = 0;
}

// A core can take a second for a slot, and the GPU would spend that waiting behind it.
void sharing_overtake(pipeline *line) {
    if (line->config.what.decode || gpu_lags(line))
        return;
    for (uint64_t at = line->unplaced; at < line->end; at++) {
        const slot *item = queue_at(line, at);
        if (item->on_cpu && item->part.is_deferred)
            queue_overtake(line, at);
    }
}
