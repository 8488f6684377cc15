#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write(text_of_input(data, size), WRITE_V1);
    return 0;
}
