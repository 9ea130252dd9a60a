// --device=auto: whether the GPU is worth starting, and which engine a slot is for.
#include "cmd/stream/queue.h"
#include "util/clock.h"

// About what it takes to start CUDA, to warm it up and to leave it.
static const double gpu_fixed_seconds = 0.55;
// Reading and the bus hold a GPU to about this many plain bytes a second.
static const double gpu_best_rate = 15e9;
// With idler threads than this, reading or writing sets the pace and a GPU cannot help.
static const double busy_share = 0.7;
// The first moments go to page faults, and after a lull the past says nothing.
static const double shortest_watch = 0.02, longest_idle_watch = 1.0;

static bool suits_gpu(const slot *item) {
    return !item->work.cpu_only && batch_plain_size(&item->work) >= SMALL_BATCH;
}

bool sharing_gpu_takes(const pipeline *line, const slot *item) {
    if (line->config.device == DEVICE_GPU)
        return line->gpu.state != GPU_GONE && !item->work.cpu_only;
    return line->gpu.state == GPU_RUNNING && suits_gpu(item);
}

// Output is in order, so beside a quick GPU a slot on the CPU would only hold up the queue. A slot
// waits about one run for a lane, and is then coded in another.
bool sharing_cpu_takes(const pipeline *line, const slot *item) {
    bool gpu_lags = 2 * line->gpu.run_seconds > line->watch.batch_seconds;
    return !sharing_gpu_takes(line, item) || (line->config.device == DEVICE_AUTO && gpu_lags);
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

// Slots count as coded once they are begun. So the CPU is never underrated, and a long input gets
// its GPU before the first slot is done. A stream is expected to last as long again as it has.
static bool gpu_would_pay(const pipeline *line) {
    const cpu_watch *watch = &line->watch;
    double watched = watch->seen_at - watch->began_at;
    double busy = watch->busy_seconds / line->workers.coders_allowed;
    if (watched < shortest_watch || busy < busy_share * watched)
        return false;
    double left = busy * bytes_left(line) / (double)watch->source_bytes;
    if (line->has_stream)
        left = MAX(left, watched);
    double rate = (double)watch->plain_bytes / busy;
    return rate < gpu_best_rate && left * (1 - rate / gpu_best_rate) > gpu_fixed_seconds;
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
        if (watch->source_bytes > 0 && gpu_would_pay(line))
            return true;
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
    line->watch.batch_seconds = seconds;
}

// A core can take a second for a slot, and the GPU would spend that waiting behind it.
void sharing_gpu_joins(pipeline *line) {
    for (uint64_t at = line->unplaced; at < line->end && !line->config.what.decode; at++) {
        const slot *item = queue_at(line, at);
        if (item->on_cpu && item->part.is_deferred)
            queue_overtake(line, at);
    }
}
