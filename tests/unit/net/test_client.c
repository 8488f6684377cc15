#include "net/client.h"
#include "tests/unit/check.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdio.h>
#include <stdlib.h>

/* A client and a loopback server on one loop. */
struct bench {
    struct event_base *loop;
    struct evhttp *server;
    struct http_client *client;
    char url[64];
    struct http_request request;
    int answers;
    struct http_response response;
    char body[64], failure[256];
};

/* Echoes the body, except at the paths that stand for a fault. */
static void serve(struct evhttp_request *request, void *unused)
{
    (void)unused;
    const char *path = evhttp_request_get_uri(request);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    if (strcmp(path, "/silent") == 0)
        return;
    int status = strcmp(path, "/busy") == 0 ? 429 : strcmp(path, "/moved") == 0 ? 302 : 200;
    if (status == 429)
        evhttp_add_header(headers, "Retry-After", "7");
    if (status == 302)
        evhttp_add_header(headers, "Location", "/");
    evhttp_send_reply(request, status, "Any", evhttp_request_get_input_buffer(request));
}

static void record(void *context, const struct http_response *response)
{
    struct bench *bench = context;
    bench->answers++;
    bench->response = *response;
    assert_true(response->body.len < sizeof bench->body);
    memcpy(bench->body, response->body.data, response->body.len + 1);
    snprintf(bench->failure, sizeof bench->failure, "%s", response->failure);
    event_base_loopbreak(bench->loop);
}

static int set_up(void **state)
{
    struct error err;
    struct bench *bench = *state = calloc(1, sizeof *bench);
    if (!bench)
        return 1;
    bench->loop = event_base_new();
    bench->client = http_client_create(bench->loop, &err);
    bench->server = evhttp_new(bench->loop);
    evhttp_set_gencb(bench->server, serve, NULL);
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(bench->server, "127.0.0.1", 0);
    struct sockaddr_in address = {0};
    socklen_t len = sizeof address;
    getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &len);
    snprintf(bench->url, sizeof bench->url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    bench->request =
        (struct http_request){.method = "GET", .timeout_ms = 30000, .max_response_bytes = 16};
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    http_client_destroy(bench->client);
    evhttp_free(bench->server);
    event_base_free(bench->loop);
    free(bench);
    return 0;
}

static struct http_call *start(struct bench *bench, const char *path, struct error *err)
{
    char url[128];
    snprintf(url, sizeof url, "%s%s", bench->url, path);
    struct http_request request = bench->request;
    request.url = url;
    return http_send(bench->client, &request, record, bench, err);
}

static void exchange(struct bench *bench, const char *path)
{
    struct error err;
    assert_non_null(start(bench, path, &err));
    assert_int_equal(bench->answers, 0);
    event_base_dispatch(bench->loop);
    assert_int_equal(bench->answers, 1);
}

static void post(struct bench *bench, struct text body)
{
    bench->request.method = "POST";
    bench->request.body = body.data;
    bench->request.body_len = body.len;
    exchange(bench, "/");
}

static void binary_bodies_travel_whole(void **state)
{
    struct bench *bench = *state;
    post(bench, TEXT("sixteen\0bytes..."));
    assert_int_equal(bench->response.status, 200);
    assert_int_equal(bench->response.body.len, 16);
    assert_memory_equal(bench->body, "sixteen\0bytes...", 17);
}

static void an_oversized_response_names_the_limit(void **state)
{
    struct bench *bench = *state;
    post(bench, TEXT("seventeen bytes.."));
    assert_int_equal(bench->response.status, 0);
    assert_contains(bench->failure, "limit of 16 bytes");
}

static void retry_after_is_reported(void **state)
{
    struct bench *bench = *state;
    exchange(bench, "/busy");
    assert_int_equal(bench->response.status, 429);
    assert_int_equal(bench->response.retry_after_ms, 7000);
}

static void redirects_are_not_followed(void **state)
{
    struct bench *bench = *state;
    exchange(bench, "/moved");
    assert_int_equal(bench->response.status, 302);
}

static void silence_times_out(void **state)
{
    struct bench *bench = *state;
    bench->request.timeout_ms = 50;
    exchange(bench, "/silent");
    assert_int_equal(bench->response.status, 0);
    assert_true(bench->response.timed_out);
}

static void waiting_and_cancelled_calls_stay_out_of_the_way(void **state)
{
    struct bench *bench = *state;
    struct error err;
    assert_non_null(start(bench, "/silent", &err));
    http_cancel(start(bench, "/busy", &err));
    exchange(bench, "/");
    assert_int_equal(bench->response.status, 200);
}

static void bad_requests_are_refused_without_their_secrets(void **state)
{
    struct bench *bench = *state;
    struct error err;
    bench->request.headers = (const char *[]){"Authorization: secret\r\nOther: 1", NULL};
    assert_null(start(bench, "/", &err));
    assert_string_equal(err.text, "the header Authorization holds a line break");

    memcpy(bench->url, " ftp", 4);
    bench->request.url = bench->url + 1;
    assert_null(http_send(bench->client, &bench->request, record, bench, &err));
    assert_string_equal(err.text, "not a valid http or https URL");
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(binary_bodies_travel_whole),
        BENCH_TEST(an_oversized_response_names_the_limit),
        BENCH_TEST(retry_after_is_reported),
        BENCH_TEST(redirects_are_not_followed),
        BENCH_TEST(silence_times_out),
        BENCH_TEST(waiting_and_cancelled_calls_stay_out_of_the_way),
        BENCH_TEST(bad_requests_are_refused_without_their_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
