#include "output/html/data.h"

#include <stdlib.h>

#include "base/arith.h"
#include "model/sums.h"
#include "output/html/account.h"
#include "output/html/catalog.h"
#include "output/json/parts.h"
#include "tarn.h"

#define MAX_SITES 8192
#define MAX_LIST_ITEMS 4096
#define BUFFER_ROW_MAX_SIZE (7 * sizeof "18446744073709551615")

static size_t halved(size_t most, unsigned halvings)
{
    return max_size(most >> halvings, 2);
}

/* ---- The report's own JSON ---- */

/* Returns a copy with every list and string cut to a bound. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the report's own keys
static json_t *bounded(json_t *value, size_t most)
{
    if (json_is_string(value))
        return bounded_string_value(json_string_value(value));
    if (json_is_array(value)) {
        json_t *copy = json_array();
        for (size_t index = 0; index < min_size(json_array_size(value), most); index++)
            json_array_append_new(copy, bounded(json_array_get(value, index), most));
        return copy;
    }
    if (!json_is_object(value))
        return json_incref(value);
    json_t *copy = json_object();
    for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at))
        set_key(copy, json_object_iter_key(at), bounded(json_object_iter_value(at), most));
    return copy;
}

/* ---- Figures: rows of a number on the page and its figures ---- */

static json_t *keys_value(const char *const *keys, size_t count)
{
    json_t *list = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(list, string_value(keys[index]));
    return list;
}

static json_t *figures_value(const struct process_usages *process_usages,
                             const struct numbering *numbering)
{
    struct process_usage *sums = must_alloc(numbering->count + 1, sizeof *sums);
    for (size_t index = 0; index < process_usages->all.count; index++) {
        const struct process_usage *process_usage = &process_usages->all.items[index];
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            sums[numbering->on_page[process_usage->number]].of[figure] += process_usage->of[figure];
    }
    json_t *rows = json_array();
    for (size_t place = 0; place <= numbering->count; place++) {
        const uint64_t *of = sums[place].of;
        if ((of[FIGURE_GETS] | of[FIGURE_BUFFERS_AT_PEAK] | of[FIGURE_LIVE_BUFFERS]) == 0)
            continue;
        append_number(rows, place);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            append_number(rows, of[figure]);
    }
    free(sums);
    return rows;
}

/* ---- A timeline ---- */

static json_t *bands_value(const struct bin *bin)
{
    char digits[SERIES_BANDS / 4 + 1] = "";
    size_t length = 0;
    for (size_t digit = 0; digit < SERIES_BANDS / 4; digit++) {
        uint64_t bits = bin->bands[digit / 16] >> digit % 16 * 4 & 0xf;
        digits[digit] = "0123456789abcdef"[bits];
        length = bits != 0 ? digit + 1 : length;
    }
    return json_stringn(digits, length);
}

static void set_series(json_t *object, const struct series *series, bool with_bands)
{
    json_t *bins = json_array();
    json_t *bands = json_array();
    for (size_t index = 0; index < series->bins.count; index++) {
        const struct bin *bin = &series->bins.items[index];
        uint64_t row[] = {bin->low, bin->high, bin->footprint, bin->resident, bin->spilled_bytes};
        for (size_t column = 0; column < COUNT_OF(row); column++)
            append_number(bins, row[column]);
        if (with_bands)
            json_array_append_new(bands, bands_value(bin));
    }
    set_key(object, "bin_ns", number_value(UINT64_C(1) << series->time_shift));
    set_key(object, "bins", bins);
    set_key(object, "band_bytes", number_value(UINT64_C(1) << series->band_shift));
    set_key(object, "bands", bands);
}

static json_t *peak_snapshots_value(const struct timeline *timeline, const struct catalog *catalog)
{
    json_t *snapshots = json_array();
    for (size_t index = 0; index < timeline->snapshots.all.count; index++) {
        const struct peak_snapshot *snapshot = &timeline->snapshots.all.items[index];
        json_t *row = json_array();
        append_number(row, timeline->origin + snapshot->time);
        append_number(row, snapshot->live);
        for (size_t at = 0; at < snapshot->share_count; at++) {
            uint32_t site = catalog->sites.on_page[snapshot->shares[at].site];
            if (site == 0)
                continue;
            append_number(row, site);
            append_number(row, snapshot->shares[at].bytes);
        }
        json_array_append_new(snapshots, row);
    }
    return snapshots;
}

/* The rows' numbers as one text, with commas: as values they are slow to make and write. */
static json_t *buffers_value(const struct map *map, const struct catalog *catalog)
{
    size_t room = map->buffers.count * BUFFER_ROW_MAX_SIZE + 1;
    char *digits = must_alloc(room, 1);
    struct text rows = text_over(digits, room);
    uint64_t previous_end = 0;
    for (size_t index = 0; index < map->buffers.count; index++) {
        const struct lifetime *lifetime = &map->buffers.items[index];
        uint64_t row[] = {
            lifetime->end - previous_end,
            lifetime->end - lifetime->start,
            lifetime->size,
            lifetime->route != ROUTE_SPILL ? lifetime->offset / KIB : 0,
            catalog->sites.on_page[lifetime->site],
            catalog->types.on_page[lifetime->type],
            lifetime->route + (lifetime->how_ended == LIFETIME_CUT_OFF ? ROUTE_COUNT : 0U),
        };
        for (size_t column = 0; column < COUNT_OF(row); column++)
            text_add(&rows, ",%lu", row[column]);
        previous_end = lifetime->end;
    }
    json_t *value = json_string(digits + (rows.length != 0));
    free(digits);
    return value;
}

static void set_cycles(json_t *object, const struct cycles *cycles, size_t most)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < min_size(cycles->listed.count, most); index++) {
        const struct cycle *cycle = &cycles->listed.items[index];
        json_t *row = json_array();
        json_array_append_new(row, bounded_string_value(cycle->label != NULL ? cycle->label : ""));
        append_number(row, cycle->start);
        append_number(row, cycle->live_before);
        for (size_t figure = 0; figure < STAT_COUNT; figure++)
            append_number(row, cycle->stats.of[figure]);
        json_array_append_new(rows, row);
    }
    set_key(object, "cycles", rows);
    set_key(object, "warm_up", number_value(cycles->warm_up));
}

static json_t *timeline_value(const struct timeline *timeline, const struct catalog *catalog)
{
    json_t *object = json_object();
    set_key(object, "process_number", number_value(timeline->process_number));
    set_series(object, &timeline->series, timeline->map.left_out != 0);
    set_key(object, "moments", peak_snapshots_value(timeline, catalog));
    set_key(object, "buffers", buffers_value(&timeline->map, catalog));
    set_key(object, "buffers_left_out", number_value(timeline->map.left_out));
    set_key(object, "whole_from", number_value(timeline->map.whole_from));
    set_key(object, "sites", figures_value(&timeline->sites, &catalog->sites));
    set_key(object, "types", figures_value(&timeline->types, &catalog->types));
    return object;
}

/* Processes share the room for buffers equally, but one that needs less leaves it to the rest. */
static size_t buffers_each(const struct timelines *timelines, size_t room)
{
    for (size_t each = room;; each -= each / 8 + 1) {
        size_t needed = 0;
        for (size_t index = 0; index < timelines->all.count; index++)
            needed += min_size(timelines->all.items[index].map.buffers.count, each);
        if (needed <= room)
            return each;
    }
}

static void thin(struct timelines *timelines, unsigned halvings)
{
    size_t each = buffers_each(timelines, halved(MAP_MAX_BUFFERS, halvings));
    unsigned crowding = timelines->all.count > 4 ? 1 : 0;
    for (size_t index = 0; index < timelines->all.count; index++) {
        struct timeline *timeline = &timelines->all.items[index];
        map_thin(&timeline->map, each);
        series_thin(&timeline->series, halved(SERIES_MAX_BINS, halvings + crowding));
        peak_snapshots_thin(&timeline->snapshots,
                            halved(PEAK_SNAPSHOTS_MAX, halvings + 2 * crowding));
    }
}

/* Rows of a limit, its spills and their bytes; the knee comes last. */
static json_t *curve_value(const struct curve *curve)
{
    json_t *rows = json_array();
    for (size_t index = 0; index <= CURVE_POINTS; index++) {
        struct curve_point point = index < CURVE_POINTS ? curve->points[index] : curve->knee;
        append_number(rows, point.limit);
        append_number(rows, point.spills);
        append_number(rows, point.spilled_bytes);
    }
    json_t *object = json_object();
    set_key(object, "points", rows);
    set_key(object, "requested_bytes", number_value(curve->requested_bytes));
    set_key(object, "is_partial", json_boolean(curve->is_partial));
    return object;
}

char *data_text(const struct ranking *ranking, const struct model *model,
                struct timelines *timelines, const struct curve *curve, unsigned halvings)
{
    char *text = report_json_text(model);
    json_t *report = json_loads(text, 0, NULL);
    free(text);
    json_object_del(json_object_get(report, "cycles"), "list");
    json_object_del(report, "account");
    if (ranking != NULL)
        set_key(report, "fleet", fleet_value(ranking));
    size_t most = halved(MAX_LIST_ITEMS, halvings);
    json_t *data = json_object();
    set_key(data, "release", string_value(tarn_version()));
    set_key(data, "report", bounded(report, most));
    set_key(data, "process_count", number_value(model->processes.count));
    set_key(data, "curve", curve_value(curve));
    set_key(data, "largest_pid", number_value(model_largest(model)->header.pid));
    set_key(data, "figures", keys_value(FIGURE_KEYS, FIGURE_COUNT));
    set_key(data, "cycle_figures", keys_value(STAT_KEYS, STAT_COUNT));

    struct catalog catalog;
    catalog_make(&catalog, model, halved(MAX_SITES, halvings), data);
    set_key(data, "account",
            account_page_value(&model->account, &catalog, halved(PAGE_MAX_OWNERS, halvings),
                               halved(PAGE_MAX_POINTS, halvings)));
    set_key(data, "site_sums", figures_value(&timelines->site_sums, &catalog.sites));
    set_key(data, "type_sums", figures_value(&timelines->type_sums, &catalog.types));

    thin(timelines, halvings);
    json_t *list = json_array();
    for (size_t index = 0; index < timelines->all.count; index++) {
        const struct timeline *timeline = &timelines->all.items[index];
        json_t *process =
            json_array_get(json_object_get(report, "processes"), timeline->process_number);
        json_t *object = timeline_value(timeline, &catalog);
        set_key(object, "process", bounded(process, most));
        set_cycles(object, &model->processes.items[timeline->process_number].cycles,
                   halved(CYCLES_MAX_LISTED / timelines->all.count, halvings));
        json_array_append_new(list, object);
    }
    set_key(data, "timelines", list);

    text = json_dumps(data, JSON_COMPACT);
    if (text == NULL)
        out_of_memory();
    json_decref(data);
    json_decref(report);
    catalog_free(&catalog);
    return text;
}

char *data_text_of_account(const struct model *model, const char *title, json_t *notes)
{
    json_t *devices = devices_value(model);
    json_t *data = json_pack("{s{so} s{s[]} s[] s[] s[] s[] s{soso}}", "report", "devices",
                             bounded(devices, MAX_LIST_ITEMS), "curve", "points", "figures",
                             "site_sums", "type_sums", "timelines", "inspection", "title",
                             string_value(title), "notes", notes);
    json_decref(devices);
    set_key(data, "release", string_value(tarn_version()));
    struct catalog catalog;
    catalog_make(&catalog, model, MAX_SITES, data);
    set_key(data, "account",
            account_page_value(&model->account, &catalog, PAGE_MAX_OWNERS, PAGE_MAX_POINTS));
    char *text = json_dumps(data, JSON_COMPACT);
    if (text == NULL)
        out_of_memory();
    json_decref(data);
    catalog_free(&catalog);
    return text;
}
