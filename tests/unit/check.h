/* What every unit test needs: cmocka, a few assertions and seeded random numbers. */
#pragma once
#include "base/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        double value_ = (value), low_ = (low), high_ = (high);                                     \
        if (!(value_ >= low_ && value_ <= high_))                                                  \
            fail_msg("%s is %.10g, outside %.10g to %.10g", #value, value_, low_, high_);          \
    } while (0)

#define assert_near(value, expected, tolerance)                                                    \
    assert_between(value, (expected) - (tolerance), (expected) + (tolerance))

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)
