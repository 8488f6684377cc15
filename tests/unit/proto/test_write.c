#include "base/array.h"
#include "proto/encode.h"
#include "proto/write.h"
#include "tests/unit/check.h"

#include <stdlib.h>

/* 2.0, written out: the symbols "", "__name__", "up", "job" and "a". */
#define SYMBOLS                                                                                    \
    "\x22\x00"                                                                                     \
    "\x22\x08__name__"                                                                             \
    "\x22\x02up"                                                                                   \
    "\x22\x03job"                                                                                  \
    "\x22\x01"                                                                                     \
    "a"
#define SAMPLE_1_AT_5 "\x12\x0b\x09\0\0\0\0\0\0\xf0\x3f\x10\x05"
#define SERIES(refs) "\x2a\x13\x0a\x04" refs SAMPLE_1_AT_5

static struct write_request request;
static struct error err;

static enum decode_status decode(struct text plain, enum write_version version)
{
    struct buffer block;
    write_request_free(&request);
    assert_true(block_deflate(plain, &block));
    enum decode_status status =
        write_request_decode(buffer_text(block), version, NULL, &request, &err);
    free(block.data);
    return status;
}

static int tear_down(void **state)
{
    (void)state;
    write_request_free(&request);
    return 0;
}

static struct buffer encode_example(void)
{
    struct label unsorted[] = {
        {TEXT("z"), TEXT("a\0b")}, {TEXT("empty"), TEXT("")}, {TEXT("__name__"), TEXT("up")}};
    struct sample samples[] = {{-1, 0}, {INT64_MAX, stale_marker()}};
    struct buffer plain = {0};
    assert_true(encode_series(&plain, (struct labels){unsorted, 3}, samples, 2));
    return plain;
}

static void version_1_is_sorted_and_keeps_every_bit(void **state)
{
    (void)state;
    struct buffer plain = encode_example();
    assert_int_equal(decode(buffer_text(plain), WRITE_V1), DECODE_OK);
    free(plain.data);
    assert_int_equal(request.series_count, 1);
    const struct time_series *series = request.series;
    assert_int_equal(series->labels.count, 2);
    assert_true(text_is(series->labels.items[0].value, "up"));
    assert_true(text_equal(series->labels.items[1].value, TEXT("a\0b")));
    assert_true(series->samples[0].time_ms == -1 && series->samples[1].time_ms == INT64_MAX);
    assert_true(is_stale_marker(series->samples[1].value));
}

static void version_2_takes_symbols_before_or_after_the_series(void **state)
{
    (void)state;
    const struct text bodies[] = {TEXT(SYMBOLS SERIES("\3\4\1\2")),
                                  TEXT(SERIES("\1\2\3\4") "\x78\x01" SYMBOLS)};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_int_equal(decode(bodies[i], WRITE_V2), DECODE_OK);
        assert_int_equal(request.samples, 1);
        assert_true(text_is(request.series->labels.items[1].name, "job"));
        assert_true(request.series->samples->value == 1 && request.series->samples->time_ms == 5);
    }
}

static void an_invalid_series_costs_the_others_nothing(void **state)
{
    (void)state;
#define AFTER_A_GOOD_ONE(refs) TEXT(SYMBOLS SERIES("\1\2\3\4") SERIES(refs))
    const struct {
        struct text body;
        const char *cause;
    } cases[] = {
        {AFTER_A_GOOD_ONE("\1\2\3\5"), "series 2: label reference 5 is outside the 5"},
        {AFTER_A_GOOD_ONE("\1\2\1\4"), "duplicate label \"__name__\""},
        {AFTER_A_GOOD_ONE("\1\0\3\4"), "no __name__"},
        {AFTER_A_GOOD_ONE("\1\2\0\4"), "empty label name"},
        {AFTER_A_GOOD_ONE("\1\2\x83\0"), "odd number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(decode(cases[i].body, WRITE_V2), DECODE_OK);
        assert_int_equal(request.series_count, 1);
        assert_int_equal(request.invalid.for_labels, 1);
        assert_contains(request.invalid.first.text, cases[i].cause);
    }
}

static void a_flood_of_empty_series_is_refused_before_it_is_decoded(void **state)
{
    (void)state;
    struct buffer plain = {0};
    for (int i = 0; i < 2000000; i++)
        assert_true(buffer_append(&plain, TEXT("\x0a\0")));
    assert_int_equal(decode(buffer_text(plain), WRITE_V1), DECODE_INVALID);
    free(plain.data);
    assert_contains(err.text, "too large");
    assert_int_equal(request.arena.held, 0);
}

static void damaged_bodies_are_refused_or_give_valid_series(void **state)
{
    (void)state;
    struct buffer v1 = encode_example();
    const struct text whole[] = {
        [WRITE_V1] = buffer_text(v1), [WRITE_V2] = TEXT(SYMBOLS SERIES("\1\2\3\4"))};
    uint64_t seed = 1;
    int refused = 0, taken = 0;
    for (int i = 0; i < 4000; i++) {
        enum write_version version = i % 2 ? WRITE_V2 : WRITE_V1;
        char bytes[128];
        size_t len = whole[version].len;
        memcpy(bytes, whole[version].data, len);
        for (int flips = 1 + i % 3; flips; flips--)
            bytes[(size_t)(random_uniform(&seed) * (double)len)] = (char)(seed >> 32);
        if (decode((struct text){bytes, len - (i % 7 == 0)}, version) != DECODE_OK) {
            refused++;
        } else if (request.series_count) {
            taken++;
            assert_true(labels_get(request.series->labels, TEXT("__name__")).len);
        }
    }
    free(v1.data);
    assert_true(refused > 100 && taken > 100);
}

static void the_content_type_picks_the_version(void **state)
{
    (void)state;
    enum write_version version;
    assert_true(write_version_of("", &version, &err) && version == WRITE_V1);
    assert_true(
        write_version_of("application/x-protobuf;proto=prometheus.WriteRequest", &version, &err) &&
        version == WRITE_V1);
    assert_true(
        write_version_of("Application/X-Protobuf; a=b; Proto=\"io.prometheus.write.v2.Request\"",
                         &version, &err) &&
        version == WRITE_V2);
    assert_false(write_version_of("application/x-protobuf;proto=", &version, &err));
    assert_false(write_version_of("application/json", &version, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_is_sorted_and_keeps_every_bit),
        cmocka_unit_test(version_2_takes_symbols_before_or_after_the_series),
        cmocka_unit_test(an_invalid_series_costs_the_others_nothing),
        cmocka_unit_test(a_flood_of_empty_series_is_refused_before_it_is_decoded),
        cmocka_unit_test(damaged_bodies_are_refused_or_give_valid_series),
        cmocka_unit_test(the_content_type_picks_the_version),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
