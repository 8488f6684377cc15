#include "base/array.h"
#include "proto/histogram.h"
#include "tests/unit/check.h"

#define SPAN(first, buckets) (&(Pb__Span){.offset = (first), .length = (buckets)})
#define LIST(field, type, ...)                                                                     \
    .field = (type[]){__VA_ARGS__}, .n_##field = sizeof((type[]){__VA_ARGS__}) / sizeof(type)

static void assert_buckets(Pb__Histogram message, double total,
                           const struct histogram_bucket *expected, size_t count)
{
    struct arena arena = {.limit = 1 << 20};
    struct histogram_sample sample;
    struct error err;
    assert_true(histogram_convert(&message, &arena, &sample, &err));
    assert_true(sample.count == total);
    assert_int_equal(sample.bucket_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(sample.buckets[i].lower, expected[i].lower, 1e-12);
        assert_near(sample.buckets[i].upper, expected[i].upper, 1e-12);
        assert_true(sample.buckets[i].count == expected[i].count);
    }
    arena_free(&arena);
}

static void spans_and_deltas_become_ascending_buckets(void **state)
{
    (void)state;
    Pb__Histogram message = {.count_int = 21,
                             .zero_threshold = 0.25,
                             .zero_count_int = 1,
                             LIST(negative_spans, Pb__Span *, SPAN(1, 2)),
                             LIST(negative_deltas, int64_t, 2, 1),
                             LIST(positive_spans, Pb__Span *, SPAN(0, 2), SPAN(2, 1)),
                             LIST(positive_deltas, int64_t, 6, -1, -1)};
    const struct histogram_bucket expected[] = {{-4, -2, 3}, {-2, -1, 2}, {-0.25, 0.25, 1},
                                                {0.5, 1, 6}, {1, 2, 5},   {8, 16, 4}};
    assert_buckets(message, 21, expected, COUNT_OF(expected));
}

static void float_counts_are_not_deltas_and_the_schema_sets_the_width(void **state)
{
    (void)state;
    Pb__Histogram message = {.count_float = 2,
                             .schema = 1,
                             LIST(positive_spans, Pb__Span *, SPAN(1, 2)),
                             LIST(positive_counts, double, 1.5, 0.5)};
    assert_buckets(message, 2, (struct histogram_bucket[]){{1, M_SQRT2, 1.5}, {M_SQRT2, 2, 0.5}},
                   2);
}

static void custom_bounds_are_open_at_both_ends(void **state)
{
    (void)state;
    Pb__Histogram message = {.count_int = 3,
                             .schema = -53,
                             LIST(custom_bounds, double, 0.1),
                             LIST(positive_spans, Pb__Span *, SPAN(0, 2)),
                             LIST(positive_deltas, int64_t, 1, 1)};
    assert_buckets(message, 3, (struct histogram_bucket[]){{-INFINITY, 0.1, 1}, {0.1, INFINITY, 2}},
                   2);
}

static void a_stale_sum_is_a_stale_marker(void **state)
{
    (void)state;
    struct histogram_sample sample;
    assert_true(histogram_convert(&(Pb__Histogram){.sum = stale_marker()}, NULL, &sample, NULL));
    assert_true(is_stale_marker(sample.count));
}

static void invalid_histograms_name_their_cause(void **state)
{
    (void)state;
    const struct {
        Pb__Histogram message;
        const char *cause;
    } cases[] = {
        {{.schema = 99}, "schema 99"},
        {{LIST(positive_spans, Pb__Span *, SPAN(0, UINT32_MAX))}, "4294967295 buckets"},
        {{LIST(negative_spans, Pb__Span *, SPAN(0, 0), SPAN(-1, 0))}, "overlap"},
        {{LIST(positive_spans, Pb__Span *, SPAN(0, 2)), LIST(positive_deltas, int64_t, 1, -2)},
         "negative count"},
        {{.schema = -53, LIST(custom_bounds, double, 2, 1)}, "do not increase"},
        {{.schema = -53,
          LIST(positive_spans, Pb__Span *, SPAN(1, 1)),
          LIST(positive_deltas, int64_t, 1)},
         "more buckets than bounds"},
    };
    struct arena arena = {.limit = 1 << 20};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct histogram_sample sample;
        struct error err;
        assert_false(histogram_convert(&cases[i].message, &arena, &sample, &err));
        assert_contains(err.text, cases[i].cause);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_and_deltas_become_ascending_buckets),
        cmocka_unit_test(float_counts_are_not_deltas_and_the_schema_sets_the_width),
        cmocka_unit_test(custom_bounds_are_open_at_both_ends),
        cmocka_unit_test(a_stale_sum_is_a_stale_marker),
        cmocka_unit_test(invalid_histograms_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
