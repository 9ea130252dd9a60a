// The GPU workers: threads that each code launches of batches on a CUDA stream of their own.
#pragma once

// The main function of the GPU's first thread, whose argument is the queue. It waits until the GPU
// is needed, starts it and the other workers, and returns when all of them have ended.
void *gpu_workers_main(void *argument);
