/* The HTTP side of remote write, remote read, /metrics and the health checks. A status of 4xx tells
 * a sender that trying again cannot help, and 5xx that it can. */
#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "exporter/exposition.h"
#include "exporter/process.h"
#include "exporter/query.h"
#include "exporter/state.h"
#include "proto/write.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <strings.h>

enum { REFUSAL_LOG_INTERVAL_MS = 10000 };
static const struct query_limits read_limits = {.bytes = 64 << 20, .work_ms = 5 * SECOND_MS};

/* A sender in the wrong repeats itself many times a second, so most refusals go unlogged. */
static int refuse(struct exporter *exporter, struct http_exchange *exchange, const char *component,
                  int status, const char *cause)
{
    int64_t steady_ms = clock_steady_ms();
    bool due = steady_ms >= exporter->refusal_log_due_ms;
    if (due)
        exporter->refusal_log_due_ms = steady_ms + REFUSAL_LOG_INTERVAL_MS;
    log_event(due ? LOG_WARN : LOG_DEBUG, component, "request refused", LOG_NUM("status", status),
              LOG_STR("cause", cause));
    return http_reply_line(exchange, status, cause);
}

static int status_of(enum decode_status failure)
{
    return failure == DECODE_NO_MEMORY ? 503 : 400;
}

static bool check_encoding(const struct http_exchange *exchange, struct error *err)
{
    const char *encoding = http_get_header(exchange, "Content-Encoding");
    return !*encoding || strcasecmp(encoding, "snappy") == 0 ||
           error_set(err, "Content-Encoding is \"%.100s\"; expected snappy", encoding);
}

static void free_reply(const void *data, size_t len, void *unused)
{
    (void)len;
    (void)unused;
    free((void *)data);
}

/* On success the reply owns the bytes. */
static bool hand_over(struct http_exchange *exchange, struct buffer body)
{
    return evbuffer_add_reference(exchange->reply, body.data, body.len, free_reply, NULL) == 0;
}

static void set_count(struct http_exchange *exchange, const char *header, size_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", count);
    http_set_header(exchange, header, digits);
}

/* What the fleet ignores counts too: Prometheus takes a success with all zeros for a failure. */
static void set_written(struct http_exchange *exchange, const struct write_request *written)
{
    set_count(exchange, "X-Prometheus-Remote-Write-Samples-Written", written->samples);
    set_count(exchange, "X-Prometheus-Remote-Write-Histograms-Written", written->histograms);
    set_count(exchange, "X-Prometheus-Remote-Write-Exemplars-Written", written->exemplars);
}

static int ingest(struct exporter *exporter, struct http_exchange *exchange,
                  struct write_request *request)
{
    exporter->written_ms = clock_wall_ms();
    if (!fleet_ingest(exporter->fleet, request->series, request->series_count,
                      exporter->written_ms))
        return refuse(exporter, exchange, "write", 503, "out of memory");
    set_written(exchange, request);
    if (!request->invalid.series)
        return 204;
    exporter->undecoded[SAMPLE_BAD_LABELS] += request->invalid.for_labels;
    exporter->undecoded[SAMPLE_BAD_VALUE] += request->invalid.for_values;
    error_wrap(&request->invalid.first, "%zu invalid series left out", request->invalid.series);
    return refuse(exporter, exchange, "write", 400, request->invalid.first.text);
}

static int on_write(void *context, struct http_exchange *exchange)
{
    struct exporter *exporter = context;
    struct write_request request = {0};
    enum write_version version;
    struct error err;
    set_written(exchange, &request);
    if (!write_version_of(http_get_header(exchange, "Content-Type"), &version, &err) ||
        !check_encoding(exchange, &err))
        return refuse(exporter, exchange, "write", 415, err.text);

    enum decode_status decoded = write_request_decode(exchange->body, version, &request, &err);
    int status = decoded == DECODE_OK
                     ? ingest(exporter, exchange, &request)
                     : refuse(exporter, exchange, "write", status_of(decoded), err.text);
    write_request_free(&request);
    return status;
}

static int answer_read(struct exporter *exporter, struct http_exchange *exchange,
                       const struct read_request *request)
{
    int64_t now_ms = clock_wall_ms();
    if (query_can_match(request))
        exporter_settle(exporter, now_ms);
    struct buffer plain = {0}, block = {0};
    struct error err;
    /* Prometheus merges what both replicas answer, so the standby answers from nothing. */
    struct registry nothing;
    registry_init(&nothing, exporter->registry.seed);
    enum decode_status status =
        query_answer(exporter_stands_by(exporter) ? &nothing : &exporter->registry, request,
                     read_limits, now_ms, &plain, &err);
    bool answered = status == DECODE_OK && block_deflate(buffer_text(plain), &block) &&
                    hand_over(exchange, block);
    free(plain.data);
    if (answered) {
        http_set_header(exchange, "Content-Type", "application/x-protobuf");
        http_set_header(exchange, "Content-Encoding", "snappy");
        return 200;
    }
    free(block.data);
    return status == DECODE_OK ? refuse(exporter, exchange, "read", 503, "out of memory")
                               : refuse(exporter, exchange, "read", status_of(status), err.text);
}

static int on_read(void *context, struct http_exchange *exchange)
{
    struct exporter *exporter = context;
    struct error err;
    if (!check_encoding(exchange, &err))
        return refuse(exporter, exchange, "read", 415, err.text);
    struct read_request request;
    enum decode_status decoded = read_request_decode(exchange->body, &request, &err);
    int status = decoded == DECODE_OK
                     ? answer_read(exporter, exchange, &request)
                     : refuse(exporter, exchange, "read", status_of(decoded), err.text);
    read_request_free(&request);
    return status;
}

static int on_metrics(void *context, struct http_exchange *exchange)
{
    struct exporter *exporter = context;
    struct scrape scrape = {&exporter->registry, .now_ms = clock_wall_ms(),
                            .only_self = exporter_stands_by(exporter)};
    exporter_settle(exporter, scrape.now_ms);
    process_measure(exporter->started_ms, scrape.process);
    scrape.tallies = http_server_tallies(exporter->server, &scrape.tally_count);
    struct buffer page = {0};
    if (!exposition_write(&scrape, &page) || !hand_over(exchange, page)) {
        free(page.data);
        return refuse(exporter, exchange, "metrics", 503, "out of memory");
    }
    http_set_header(exchange, "Content-Type", EXPOSITION_CONTENT_TYPE);
    return 200;
}

static int on_healthy(void *context, struct http_exchange *exchange)
{
    (void)context;
    return http_reply_line(exchange, 200, "Tidemark is healthy.");
}

/* Readiness cannot wait for data: a Service sends no samples to a pod that is not ready. */
static int on_ready(void *context, struct http_exchange *exchange)
{
    (void)context;
    return http_reply_line(exchange, 200, "Tidemark is ready.");
}

bool exporter_add_routes(struct exporter *exporter)
{
    static const struct http_route routes[] = {
        {HTTP_POST, "/api/v1/write", on_write, false}, {HTTP_POST, "/api/v1/read", on_read, false},
        {HTTP_GET, "/metrics", on_metrics, false},     {HTTP_GET, "/-/healthy", on_healthy, true},
        {HTTP_GET, "/-/ready", on_ready, true},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (!http_server_add_route(exporter->server, routes[i], exporter))
            return false;
    return true;
}
