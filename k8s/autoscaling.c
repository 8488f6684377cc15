#include "k8s/autoscaling.h"

#include "engine/policy/settings.h"
#include "k8s/json.h"

#include <strings.h>

bool scale_replicas(const json_t *scale, int *replicas, struct error *err)
{
    if (!json_text_is(scale, "kind", "Scale") || !*json_metadata(scale, "resourceVersion"))
        return error_set(err, "the answer is not a Scale with a resourceVersion");
    /* At zero replicas the field is left out. */
    const json_t *field = json_object_get(json_object_get(scale, "spec"), "replicas");
    json_int_t count = json_integer_value(field);
    if ((field && !json_is_integer(field)) || count < 0 || count >= REPLICAS_LIMIT)
        return error_set(err, "spec.replicas is not a whole number from 0 to %d",
                         REPLICAS_LIMIT - 1);
    *replicas = (int)count;
    return true;
}

json_t *scale_patch(const json_t *scale, int replicas)
{
    return json_pack("{s:{s:s}, s:{s:i}}", "metadata", "resourceVersion",
                     json_metadata(scale, "resourceVersion"), "spec", "replicas", replicas);
}

json_t *hpa_index(const json_t *list, struct error *err)
{
    const json_t *items = json_object_get(list, "items");
    if (!json_text_is(list, "kind", "HorizontalPodAutoscalerList") || !json_is_array(items) ||
        *json_metadata(list, "continue")) {
        error_set(err, "the answer is not a whole HorizontalPodAutoscalerList");
        return NULL;
    }
    json_t *index = json_array();
    for (size_t i = 0; index && i < json_array_size(items); i++) {
        const json_t *hpa = json_array_get(items, i);
        const json_t *target = json_object_get(json_object_get(hpa, "spec"), "scaleTargetRef");
        json_t *entry = json_pack("{s:s, s:s, s:s}", "hpa", json_metadata(hpa, "name"), "kind",
                                  json_text(target, "kind"), "name", json_text(target, "name"));
        if (json_array_append_new(index, entry) != 0) {
            json_decref(index);
            index = NULL;
        }
    }
    if (!index)
        error_set(err, "out of memory");
    return index;
}

/* The reference's apiVersion is optional and often out of date, so it rules no HPA out. */
const char *hpa_of(const json_t *index, const char *kind, const char *name)
{
    for (size_t i = 0; i < json_array_size(index); i++) {
        const json_t *entry = json_array_get(index, i);
        if (json_text_is(entry, "name", name) && strcasecmp(json_text(entry, "kind"), kind) == 0)
            return json_text(entry, "hpa");
    }
    return NULL;
}
