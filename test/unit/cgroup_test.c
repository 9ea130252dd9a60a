// Tests the reading of cgroups' limits, in made-up trees.
#include "util/cgroup.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "test/unit/harness.h"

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

// The limit in a made-up tree of cgroups. `files` holds pairs of a name and a text, then NULL.
static uint64_t limit_with(uint64_t (*limit_of)(cgroup_files), const char *memberships,
                           const char *const *files) {
    const char *temporary = getenv("TMPDIR");
    char *root = mkdtemp(join(temporary ? temporary : "/tmp", "gcz-cgroup-XXXXXX"));
    CHECK(root);
    write_file(root, "memberships", memberships);
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    uint64_t limit = limit_of((cgroup_files){join(root, "memberships"), root});
    CHECK(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    return limit;
}

#define QUOTA_WITH(memberships, ...)                                                               \
    limit_with(cgroup_cores, memberships, (const char *[]){__VA_ARGS__, NULL})
#define MEMORY_WITH(memberships, ...)                                                              \
    limit_with(cgroup_memory, memberships, (const char *[]){__VA_ARGS__, NULL})

TEST(cgroup_quota_is_the_lowest_above_a_version_2_group) {
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "max 100000\n"), CGROUP_NO_LIMIT);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "250000 100000\n"), 3);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "1000 100000\n"), 1);
    CHECK_EQUAL(
        QUOTA_WITH("0::/a/b\n", "a/cpu.max", "200000 100000\n", "a/b/cpu.max", "800000 100000\n"),
        2);
    CHECK_EQUAL(QUOTA_WITH("0::/path/on/the/host\n", "cpu.max", "400000 100000\n"), 4);
}

TEST(cgroup_quota_comes_from_the_cpu_controller_in_version_1) {
    const char *quota = "cpu/a/cpu.cfs_quota_us", *period = "cpu/a/cpu.cfs_period_us";
    CHECK_EQUAL(QUOTA_WITH("5:memory:/\n4:cpu,cpuacct:/a\n", quota, "300\n", period, "100\n"), 3);
    CHECK_EQUAL(QUOTA_WITH("4:cpu,cpuacct:/a\n", quota, "-1\n", period, "100\n"), CGROUP_NO_LIMIT);
    CHECK_EQUAL(QUOTA_WITH("4:cpuset:/a\n", quota, "300\n", period, "100\n"), CGROUP_NO_LIMIT);
}

TEST(cgroup_quota_ignores_files_that_make_no_sense) {
    CHECK_EQUAL(QUOTA_WITH("nonsense\n\n0:\n", "cpu.max", "100 100\n"), CGROUP_NO_LIMIT);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", "100 0\n"), CGROUP_NO_LIMIT);
    CHECK_EQUAL(QUOTA_WITH("0::/\n", "cpu.max", ""), CGROUP_NO_LIMIT);
}

TEST(cgroup_memory_is_the_lowest_above_a_version_2_group) {
    CHECK_EQUAL(MEMORY_WITH("0::/\n", "memory.max", "max\n"), CGROUP_NO_LIMIT);
    CHECK_EQUAL(MEMORY_WITH("0::/\n", "memory.max", "8589934592\n"), GIB(8));
    CHECK_EQUAL(MEMORY_WITH("0::/\n", "memory.max", "max\n", "memory.high", "4096\n"), 4096);
    CHECK_EQUAL(MEMORY_WITH("0::/a/b\n", "a/memory.max", "4096\n", "a/b/memory.max", "8192\n"),
                4096);
    CHECK_EQUAL(MEMORY_WITH("0::/path/on/the/host\n", "memory.max", "4096\n"), 4096);
}

TEST(cgroup_memory_comes_from_the_memory_controller_in_version_1) {
    const char *limit = "memory/a/memory.limit_in_bytes";
    CHECK_EQUAL(MEMORY_WITH("5:cpu:/\n4:memory:/a/b\n0::/\n", limit, "4096\n"), 4096);
    CHECK_EQUAL(MEMORY_WITH("5:cpu:/a\n4:memory:/\n", limit, "4096\n"), CGROUP_NO_LIMIT);
}
