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
    uint64_t machine = machine_memory(), group = cgroup_memory(CGROUP_OWN_FILES),
             addresses = address_limit();
    return MIN(machine, MIN(group, addresses));
}

bool usable_addresses_are_limited(void) {
    return address_limit() != RLIM_INFINITY;
}
