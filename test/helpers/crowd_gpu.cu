// crowd-gpu MIB COMMAND...: runs the command while all but so many MiB of the first card are taken.
#include <cuda_runtime.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "util/portable.h"

namespace {

constexpr int OWN_FAILURE = 125; // as env and timeout have it

// Free memory need not be in one piece, so the pieces shrink.
bool take_all_but(size_t left) {
    size_t free_memory, total;
    for (size_t piece = GIB(64); piece >= MIB(2);) {
        if (cudaMemGetInfo(&free_memory, &total) != cudaSuccess)
            return false;
        void *memory;
        if (free_memory < left + piece || cudaMalloc(&memory, piece) != cudaSuccess)
            piece /= 2;
    }
    return free_memory < left + MIB(32);
}

} // namespace

int main(int argc, char **argv) {
    if (argc < 3 || !take_all_but(MIB(strtoul(argv[1], nullptr, 10)))) {
        fputs("crowd-gpu: cannot take the card's memory\n", stderr);
        return OWN_FAILURE;
    }
    pid_t child;
    int outcome;
    if (posix_spawnp(&child, argv[2], nullptr, nullptr, argv + 2, environ) != 0 ||
        waitpid(child, &outcome, 0) < 0)
        return OWN_FAILURE;
    return WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 128 + WTERMSIG(outcome);
}
