#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct settings *settings =
        settings_parse("fuzz.yaml", text_of_input(data, size).data, size, &err);
    if (!settings)
        return 0;
    struct fleet *fleet = fuzz_fleet(fuzz_settings());
    fuzz_feed(fleet);
    fleet_reconfigure(fleet, &settings->fleet, FUZZ_NOW_MS);
    fuzz_feed(fleet);
    fleet_destroy(fleet);
    settings_destroy(settings);
    return 0;
}
