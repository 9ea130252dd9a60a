// Options, and the calls from memory to memory.
#include <string.h>

#include "test/library/support.h"

TEST(every_form_round_trips_with_one_context) {
    for (const char *const *const *form = all_forms; *form; form++) {
        const size_t sizes[] = {0, 1, KIB(10), KIB(64) + 1, large_size_for(form), 33};
        gcz_context *context = context_with(*form);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            test_context("form %td, %zu bytes", form - all_forms, sizes[i]);
            buffer plain = plain_sample(sizes[i]), packed = compressed(context, plain);
            check_restores(context, packed, plain);
            uint64_t stated;
            CHECK_OK(context, gcz_content_size(context, packed.bytes, packed.size, &stated));
            CHECK_EQUAL(stated, *form == all_forms[4] ? GCZ_SIZE_UNKNOWN : plain.size);
        }
        gcz_free(context);
        test_free_all();
    }
}

TEST(the_bound_holds_random_bytes) {
    buffer plain = {sample_make(SAMPLE_RANDOM, &(prng){1}, KIB(200)), KIB(200)};
    for (const char *const *const *form = all_forms; *form; form++) {
        gcz_context *context = context_with(*form);
        CHECK(compressed(context, plain).size > plain.size);
        CHECK(gcz_compress_bound(context, GIB(1)) < GIB(1) + GIB(1) / 50);
        CHECK_EQUAL(gcz_compress_bound(context, SIZE_MAX - 1), 0);
        gcz_free(context);
    }
}

TEST(sizes_of_joined_frames_add_up) {
    gcz_context *context = context_with(OPTIONS("format", "zstd"));
    buffer joined = room_for(KIB(64));
    joined.size = 0;
    for (size_t i = 0; i < 4; i++) {
        buffer packed = compressed(context, plain_sample(i % 2 * 1000));
        memcpy(joined.bytes + joined.size, packed.bytes, packed.size);
        joined.size += packed.size;
    }
    uint64_t stated;
    CHECK_OK(context, gcz_content_size(context, joined.bytes, joined.size, &stated));
    CHECK_EQUAL(stated, 2000);
    gcz_free(context);
}

TEST(a_short_output_is_reported_and_not_overrun) {
    gcz_context *context = context_with(NULL);
    for (size_t size = 100; size <= MIB(1); size += MIB(1) - 100) {
        buffer plain = plain_sample(size), packed = compressed(context, plain);
        gcz_job job = memory_job(GCZ_COMPRESS, plain, room_for(packed.size - 1));
        CHECK_EQUAL(gcz_run(context, &job), GCZ_OUTPUT_FULL);
        job = memory_job(GCZ_DECOMPRESS, packed, room_for(plain.size - 1));
        CHECK_EQUAL(gcz_run(context, &job), GCZ_OUTPUT_FULL);
        CHECK_EQUAL(gcz_decompress(context, packed.bytes, packed.size, NULL, 0, NULL),
                    GCZ_OUTPUT_FULL);
        check_error_has(context, "does not fit into 0 bytes");
        check_restores(context, packed, plain);
    }
    gcz_free(context);
}

static void check_refused(gcz_context *context, buffer packed, gcz_status expected,
                          const char *words) {
    gcz_job job = memory_job(GCZ_DECOMPRESS, packed, room_for(KIB(10)));
    CHECK_EQUAL(gcz_run(context, &job), expected);
    CHECK_EQUAL(job.status, expected);
    check_error_has(context, words);
}

TEST(bad_archives_are_told_apart) {
    gcz_context *context = context_with(NULL);
    buffer plain = plain_sample(KIB(10)), packed = compressed(context, plain);
    check_refused(context, (buffer){0}, GCZ_NOT_ARCHIVE, "empty");
    check_refused(context, (buffer){(uint8_t *)"\3757zXZ\0 and more", 15}, GCZ_FOREIGN, "xz");
    check_refused(context, (buffer){packed.bytes, packed.size - 1}, GCZ_TRUNCATED, "truncated");
    packed.bytes[packed.size / 2] ^= 1;
    check_refused(context, packed, GCZ_CORRUPT, "block 1");
    gcz_free(context);
}

TEST(damage_in_any_form_gives_a_status) {
    buffer plain = plain_sample(3000), restored = room_for(plain.size);
    prng random = {2};
    for (const char *const *const *form = all_forms; *form; form++) {
        gcz_context *context = context_with(*form);
        buffer packed = compressed(context, plain);
        unsigned refused = 0;
        for (unsigned i = 0; i < 100; i++) {
            buffer damaged = room_for(i % 4 ? packed.size : prng_below(&random, packed.size) + 1);
            memcpy(damaged.bytes, packed.bytes, damaged.size);
            damaged.bytes[prng_skewed(&random, damaged.size) - 1] ^= (uint8_t)(1 << i % 8);
            gcz_content_size(context, damaged.bytes, damaged.size, &(uint64_t){0});
            gcz_job job = memory_job(GCZ_DECOMPRESS, damaged, restored);
            gcz_status result = gcz_run(context, &job);
            CHECK(result <= GCZ_OK && !result == !*gcz_error(context));
            refused += result != GCZ_OK;
        }
        CHECK(refused >= 25);
        gcz_free(context);
    }
}

TEST(a_wrong_option_is_named_and_changes_nothing) {
    gcz_context *context = context_with(OPTIONS("format", "zstd"));
    CHECK_EQUAL(gcz_set(context, "speed", "1"), GCZ_BAD_OPTION);
    check_error_has(context, "unknown option: 'speed' is not one of block-size, codec");
    CHECK_EQUAL(gcz_set(context, NULL, NULL), GCZ_BAD_OPTION);
    CHECK_EQUAL(gcz_set(context, "level", "20"), GCZ_BAD_OPTION);
    check_error_has(context, "level: '20' is not a number from 1 to 19");
    CHECK_EQUAL(gcz_set(context, "format", "a\nb"), GCZ_BAD_OPTION);
    check_error_has(context, "format: 'a\\nb' is not one of");
    buffer plain = plain_sample(100), packed = compressed(context, plain);
    CHECK_BYTES(packed.bytes, "\x28\xB5\x2F\xFD", 4);

    CHECK_OK(context, gcz_set(context, "type", "f32"));
    CHECK_EQUAL(gcz_compress_bound(context, 1), 0);
    CHECK_EQUAL(gcz_compress(context, "", 0, NULL, 0, NULL), GCZ_BAD_OPTION);
    check_error_has(context, "type: --format=zstd cannot honour it");
    check_restores(context, packed, plain);
    CHECK_OK(context, gcz_set(context, "format", NULL));
    CHECK(memcmp(compressed(context, plain).bytes, packed.bytes, 4) != 0);
    gcz_free(context);
}

TEST(each_status_has_a_text_of_its_own) {
    for (gcz_status a = GCZ_FOREIGN - 1; a <= GCZ_NEEDS_OUTPUT; a++)
        for (gcz_status b = a + 1; b <= GCZ_NEEDS_OUTPUT; b++)
            CHECK(strcmp(gcz_status_text(a), gcz_status_text(b)) != 0);
    CHECK(strcmp(gcz_version(), GCZ_VERSION) == 0);
}
