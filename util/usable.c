// Asks the kernel for this process's share of the memory.
#include "util/usable.h"

#include <sys/resource.h>
#include <unistd.h>

#include "util/cgroup.h"

static uint64_t machine_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)getpagesize() : UINT64_MAX;
}

static uint64_t address_limit(void) {
    struct rlimit addresses = {.rlim_cur = RLIM_INFINITY}, data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(addresses.rlim_cur, data.rlim_cur);
}

size_t usable_memory(void) {
    const uint64_t limits[] = {machine_memory(), cgroup_memory(CGROUP_OWN_FILES), address_limit()};
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        lowest = (size_t)MIN(lowest, limits[i]);
    return lowest;
}

bool usable_addresses_are_limited(void) {
    return address_limit() != RLIM_INFINITY;
}
