// Asks the kernel for this process's share of the cores and the memory.
#include "util/usable.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/cgroup.h"
#include "util/portable.h"

static const cgroup_files own_cgroups = {"/proc/self/cgroup", "/sys/fs/cgroup"};

static unsigned affinity_cores(void) {
    cpu_set_t allowed[8]; // one set ends at 1,024 processors, and the kernel's limit is 8,192
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        return (unsigned)CPU_COUNT_S(sizeof allowed, allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned usable_cores(void) {
    unsigned allowed = affinity_cores();
    uint64_t quota = cgroup_cores(own_cgroups);
    return (unsigned)MIN(allowed, quota);
}

static uint64_t machine_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)getpagesize() : UINT64_MAX;
}

static uint64_t process_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

size_t usable_memory(void) {
    const uint64_t limits[] = {machine_memory(), cgroup_memory(own_cgroups),
                               process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)};
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        lowest = (size_t)MIN(lowest, limits[i]);
    return lowest;
}
