// Asks the kernel for this process's share of the memory.
#include "util/usable.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/cgroup.h"

// What glibc itself gives a thread where ulimit -s is unlimited.
#define SMALL_STACK MIB(2)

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

void usable_shrink_threads(void) {
    pthread_attr_t attributes;
    if (address_limit() == RLIM_INFINITY || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
}
