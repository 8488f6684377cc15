#include "base/table.h"
#include "tests/unit/check.h"

enum { KEYS = 500 };

static void it_agrees_with_an_array_when_keys_collide(void **state)
{
    (void)state;
    struct table table = {0};
    bool held[KEYS] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        size_t i = (size_t)(KEYS * random_uniform(&seed));
        struct key key = {UINT64_MAX - i % 7, i};
        assert_ptr_equal(table_get(&table, key), held[i] ? &held[i] : NULL);
        held[i] = random_uniform(&seed) < 0.6;
        if (held[i])
            assert_true(table_put(&table, key, &held[i]));
        else
            table_remove(&table, key);
    }
    table_free(&table);
}

static void the_bounds_of_a_keys_parts_count(void **state)
{
    (void)state;
    struct key seed = {1, 2};
    assert_false(key_equal(key_add(key_add(seed, TEXT("ab")), TEXT("c")),
                           key_add(key_add(seed, TEXT("a")), TEXT("bc"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array_when_keys_collide),
        cmocka_unit_test(the_bounds_of_a_keys_parts_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
