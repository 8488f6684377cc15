#include "engine/fleet/directory.h"

#include "engine/fleet/series_model.h"
#include "engine/fleet/workload.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

/* Kubernetes' own limits. */
enum { LONGEST_KIND = 63, LONGEST_NAME = 253 };

struct kind_name {
    char data[LONGEST_KIND];
    size_t len;
};

static struct kind_name lower_case(struct text kind)
{
    struct kind_name name = {.len = kind.len < LONGEST_KIND ? kind.len : LONGEST_KIND};
    for (size_t i = 0; i < name.len; i++)
        name.data[i] = (char)tolower((unsigned char)kind.data[i]);
    return name;
}

static struct key name_key(const struct fleet *fleet, struct text namespace, struct text name)
{
    return key_add(key_add(fleet->seed, namespace), name);
}

struct key directory_key(const struct fleet *fleet, struct place place, struct owner owner)
{
    struct kind_name kind = lower_case(owner.kind);
    struct key key = key_add(name_key(fleet, place.namespace, owner.name), place.cluster);
    return key_add(key, (struct text){kind.data, kind.len});
}

static struct target *find_target(const struct fleet *fleet, struct text namespace,
                                  struct owner owner)
{
    struct target *target =
        table_get(&fleet->targets_by_name, name_key(fleet, namespace, owner.name));
    while (target && !(strlen(target->config->kind) == owner.kind.len &&
                       strncasecmp(target->config->kind, owner.kind.data, owner.kind.len) == 0))
        target = target->namesake;
    return target;
}

const struct workload_config *directory_config(const struct fleet *fleet, struct text namespace,
                                               struct owner owner)
{
    const struct target *target = find_target(fleet, namespace, owner);
    return target ? target->config : &fleet->config->defaults;
}

static struct owner owner_of_cut_name(const struct fleet *fleet, struct text namespace,
                                      struct text pod)
{
    for (size_t i = 0; i < fleet->config->workload_count; i++) {
        const struct workload_config *config = &fleet->config->workloads[i];
        if (is_cut_pod_name_of(pod, text_of(config->name)) && text_is(namespace, config->namespace))
            return (struct owner){text_of(config->kind), text_of(config->name), TEXT("")};
    }
    return NO_OWNER;
}

struct owner directory_settle(const struct fleet *fleet, struct place place, struct text pod,
                              struct ownership ownership)
{
    struct owner owner = ownership.owner;
    if (ownership.certain || find_target(fleet, place.namespace, owner))
        return owner;
    const struct target *namesake =
        table_get(&fleet->targets_by_name, name_key(fleet, place.namespace, owner.name));
    if (namesake)
        return (struct owner){text_of(namesake->config->kind), owner.name, owner.revision};
    struct owner cut = owner_of_cut_name(fleet, place.namespace, pod);
    return cut.name.len ? cut : owner;
}

static bool is_full(const struct fleet *fleet)
{
    return fleet->subjects_by_key.count >= (size_t)fleet->config->max_models;
}

/* Takes a subject that may be NULL, and frees it on failure. */
static bool enrol(struct fleet *fleet, struct subject *subject, struct key key,
                  struct labels labels)
{
    struct labels copy = labels_copy(labels);
    if (!subject || !copy.items || !table_put(&fleet->subjects_by_key, key, subject)) {
        labels_free(copy);
        free(subject);
        return false;
    }
    subject->key = key;
    subject->report.labels = copy;
    subject->next = fleet->subjects;
    fleet->subjects = subject;
    ++*(subject->report.kind == REPORT_WORKLOAD ? &fleet->stats.workloads
                                                : &fleet->stats.forecast_models);
    return true;
}

static bool is_name(struct text text)
{
    return text.len <= LONGEST_NAME && text_is_utf8(text);
}

enum admission directory_workload(struct fleet *fleet, struct place place, struct owner owner,
                                  struct workload **workload)
{
    struct key key = directory_key(fleet, place, owner);
    *workload = table_get(&fleet->subjects_by_key, key);
    if (*workload)
        return ADMITTED;
    if (!is_name(place.cluster) || !is_name(place.namespace) || !is_name(owner.name) ||
        !is_name(owner.kind) || owner.kind.len > LONGEST_KIND)
        return BADLY_NAMED;
    struct target *target = find_target(fleet, place.namespace, owner);
    /* Discovery must not crowd out a workload that the settings name. */
    bool reserved = target && (!target->workloads || !target->workloads->next_of_target);
    if (is_full(fleet) && !reserved)
        return PAST_LIMIT;

    struct kind_name kind = lower_case(owner.kind);
    struct label labels[] = {{TEXT("cluster"), place.cluster},
                             {TEXT("namespace"), place.namespace},
                             {TEXT("workload"), owner.name},
                             {TEXT("workload_type"), {kind.data, kind.len}}};
    size_t skipped = !place.cluster.len;
    struct workload *made = workload_create(fleet->config, target);
    if (!enrol(fleet, (struct subject *)made, key, (struct labels){labels + skipped, 4 - skipped}))
        return NO_MEMORY;
    made->place = (struct place){labels_get(made->subject.report.labels, TEXT("cluster")),
                                 labels_get(made->subject.report.labels, TEXT("namespace"))};
    if (target) {
        made->next_of_target = target->workloads;
        target->workloads = made;
    }
    *workload = made;
    return ADMITTED;
}

enum admission directory_series_model(struct fleet *fleet, const struct forecast_config *entry,
                                      struct labels source, struct subject **model)
{
    struct series_name name;
    if (!series_name_of(entry, source, &name))
        return BADLY_NAMED;
    struct labels labels = {name.labels, name.count};
    struct key key = key_add_labels(key_add(fleet->seed, TEXT("")), labels);
    *model = table_get(&fleet->subjects_by_key, key);
    if (*model)
        return ADMITTED;
    if (is_full(fleet))
        return PAST_LIMIT;
    *model = (struct subject *)series_model_create();
    return enrol(fleet, *model, key, labels) ? ADMITTED : NO_MEMORY;
}

void directory_remove(struct fleet *fleet, struct subject **link)
{
    struct subject *subject = *link;
    struct workload *workload = as_workload(subject);
    if (workload && workload->target) {
        struct workload **sibling = &workload->target->workloads;
        while (*sibling != workload)
            sibling = &(*sibling)->next_of_target;
        *sibling = workload->next_of_target;
    }
    --*(workload ? &fleet->stats.workloads : &fleet->stats.forecast_models);
    *link = subject->next;
    store_drop_all(&fleet->store, subject);
    table_remove(&fleet->subjects_by_key, subject->key);
    labels_free(subject->report.labels);
    free(subject);
}

static bool add_target(struct fleet *fleet, struct target *target)
{
    const struct workload_config *config = target->config;
    const char *cluster = fleet->config->cluster;
    struct place place = {text_of(cluster ? cluster : ""), text_of(config->namespace)};
    struct owner owner = {text_of(config->kind), text_of(config->name), TEXT("")};
    struct key key = name_key(fleet, place.namespace, owner.name);
    target->namesake = table_get(&fleet->targets_by_name, key);
    struct workload *workload;
    if (!table_put(&fleet->targets_by_name, key, target) ||
        directory_workload(fleet, place, owner, &workload) != ADMITTED)
        return false;
    workload->permanent = true;
    return true;
}

bool directory_init(struct fleet *fleet)
{
    size_t count = fleet->config->workload_count;
    fleet->targets = calloc(count + 1, sizeof *fleet->targets);
    bool ok = fleet->targets;
    for (size_t i = 0; ok && i < count; i++) {
        fleet->targets[i].config = &fleet->config->workloads[i];
        ok = add_target(fleet, &fleet->targets[i]);
    }
    return ok;
}

void directory_free(struct fleet *fleet)
{
    while (fleet->subjects)
        directory_remove(fleet, &fleet->subjects);
    table_free(&fleet->subjects_by_key);
    table_free(&fleet->targets_by_name);
    free(fleet->targets);
}
