/* The containers of a report on several, and the outliers among them. */
#include "output/json/parts.h"
#include "output/writers.h"

static json_t *container_object(const struct standing *one)
{
    json_t *object = json_object();
    set_key(object, "name", string_value(one->name));
    set_key(object, "command", string_value(one->command));
    set_key(object, "process_count", number_value(one->process_count));
    set_key(object, "duration_ns", number_value(one->age));
    set_key(object, "resident_bytes", number_or_null(one->resident));
    set_key(object, "unreclaimable_bytes", number_or_null(one->held));
    set_key(object, "limit_bytes", number_or_null(one->limit));
    set_key(object, "needed_limit_bytes", number_or_null(one->needed_limit));
    set_key(object, "peer_count", number_value(one->peer_count));
    json_t *problems = json_array();
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (one->problems[kind] != NULL)
            json_array_append_new(problems, string_value(FINDING_KEYS[kind]));
    set_key(object, "problems", problems);
    return object;
}

json_t *fleet_value(const struct ranking *ranking)
{
    json_t *outliers = json_array();
    json_t *containers = json_array();
    for (size_t index = 0; index < ranking->all.count; index++) {
        const struct standing *one = &ranking->all.items[index];
        json_array_append_new(containers, container_object(one));
        if (one->outlier == NULL)
            continue;
        json_t *outlier = json_object();
        set_key(outlier, "container", string_value(one->name));
        set_key(outlier, "summary", string_value(one->outlier));
        set_key(outlier, "evidence", string_value(one->evidence));
        json_array_append_new(outliers, outlier);
    }
    json_t *object = json_object();
    set_key(object, "summary", string_value(ranking->summary));
    set_key(object, "outliers", outliers);
    set_key(object, "containers", containers);
    return object;
}

void fleet_add_findings(json_t *list, const struct findings *findings, const char *container)
{
    size_t problems = 0;
    while (json_is_true(json_object_get(json_array_get(list, problems), "problem")))
        problems++;
    for (size_t index = 0; index < findings->all.count; index++) {
        json_t *object = finding_object(&findings->all.items[index]);
        set_key(object, "container", string_value(container));
        json_array_insert_new(list, index < findings->problems ? problems++ : json_array_size(list),
                              object);
    }
}
