// Tests the cap on tiers and the count of usable cores.
#include "util/cpu.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "test/unit/harness.h"

TEST(cpu_tier_can_be_capped_but_not_raised) {
    cpu_tier best = cpu_best_tier();
    for (cpu_tier limit = CPU_PORTABLE; limit <= CPU_AVX512; limit++) {
        cpu_limit_tier(limit);
        CHECK_EQUAL(cpu_best_tier(), MIN(best, limit));
    }
}

TEST(cpu_cores_follow_affinity) {
    cpu_set_t all, one;
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        SKIP("the affinity mask cannot be read");
    CHECK(cpu_usable_cores() >= 1 && cpu_usable_cores() <= (unsigned)CPU_COUNT(&all));
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    unsigned cores = cpu_usable_cores();
    CHECK(sched_setaffinity(0, sizeof all, &all) == 0);
    CHECK_EQUAL(cores, 1);
}

static char *join(const char *folder, const char *name) {
    char *path = test_alloc(strlen(folder) + strlen(name) + 2);
    sprintf(path, "%s/%s", folder, name);
    return path;
}

static void write_file(const char *root, const char *name, const char *text) {
    char *path = join(root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    CHECK(file);
    fputs(text, file);
    CHECK(fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

// The quota in a made-up tree of cgroups. `files` holds pairs of a name and a text, then NULL.
static unsigned quota_with(const char *memberships, const char *const *files) {
    const char *temporary = getenv("TMPDIR");
    char *root = mkdtemp(join(temporary ? temporary : "/tmp", "gcz-cgroup-XXXXXX"));
    CHECK(root);
    write_file(root, "memberships", memberships);
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    unsigned cores = cpu_quota_cores(join(root, "memberships"), root);
    CHECK(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    return cores;
}

#define QUOTA_WITH(memberships, ...) quota_with(memberships, (const char *[]){__VA_ARGS__, NULL})

TEST(cpu_quota_is_the_lowest_above_a_version_2_group) {
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "max 100000\n"), UINT_MAX);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "250000 100000\n"), 3);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "1000 100000\n"), 1);
    CHECK_EQUAL(
        QUOTA_WITH("0::/a/b\n", "a/cpu.max", "200000 100000\n", "a/b/cpu.max", "800000 100000\n"),
        2);
    CHECK_EQUAL(QUOTA_WITH("0::/path/on/the/host\n", "cpu.max", "400000 100000\n"), 4);
}

TEST(cpu_quota_comes_from_the_cpu_controller_in_version_1) {
    const char *quota = "cpu/a/cpu.cfs_quota_us", *period = "cpu/a/cpu.cfs_period_us";
    CHECK_EQUAL(QUOTA_WITH("5:memory:/\n4:cpu,cpuacct:/a\n", quota, "300\n", period, "100\n"), 3);
    CHECK_EQUAL(QUOTA_WITH("4:cpu,cpuacct:/a\n", quota, "-1\n", period, "100\n"), UINT_MAX);
    CHECK_EQUAL(QUOTA_WITH("4:cpuset:/a\n", quota, "300\n", period, "100\n"), UINT_MAX);
}

TEST(cpu_quota_ignores_files_that_make_no_sense) {
    CHECK_EQUAL(QUOTA_WITH("nonsense\n\n0:\n", "cpu.max", "100 100\n"), UINT_MAX);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "100 0\n"), UINT_MAX);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", ""), UINT_MAX);
}
