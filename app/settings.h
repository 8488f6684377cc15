/* The settings file. docs/settings.md describes every key. */
#pragma once
#include "base/yaml.h"
#include "engine/fleet/config.h"
#include "exporter/exporter.h"

struct settings {
    struct fleet_config fleet;
    struct exporter_config exporter;

    /* What the above borrow. */
    const char *timezone;
    struct zone *zone;
    yaml_document_t document;
    struct selector *selectors;
    size_t selector_count, selector_capacity;
};

/* A NULL path gives the defaults. Failure: NULL, and `err` names file, line, key and cause. */
struct settings *settings_load(const char *path, struct error *err);
struct settings *settings_parse(const char *name, const char *text, size_t len, struct error *err);
/* Takes NULL. */
void settings_destroy(struct settings *settings);

size_t settings_scaled_count(const struct settings *settings);
