#include "net/connections.h"

#include "base/clock.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum { SWEEP_MS = 250, LIBEVENT_READ_BYTES = 4096, READ_AHEAD_BYTES = 256 << 10 };

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connections *owner;
    struct bufferevent *stream;
    struct evhttp_connection *http; /* NULL until the next turn of the loop */
    int64_t deadline_ms;            /* 0 between requests */
    size_t received, bytes;         /* of the present request; in memory */
    bool waiting, answering, proved, reading_ahead;
};

static struct key key_of(const struct bufferevent *stream)
{
    uintptr_t address = (uintptr_t)stream;
    return key_add((struct key){0}, (struct text){(const char *)&address, sizeof address});
}

static void look_soon(struct connections *connections)
{
    event_active(connections->soon, EV_TIMEOUT, 0);
}

/* evhttp moves a chunked body out of the input, and throws away one that is too large. */
static void weigh(struct connection *connection)
{
    struct connections *owner = connection->owner;
    size_t body = connection->received < owner->limits.request_bytes ? connection->received
                                                                     : owner->limits.request_bytes;
    size_t input = evbuffer_get_length(bufferevent_get_input(connection->stream));
    owner->bytes -= connection->bytes;
    connection->bytes = (input > body ? input : body) +
                        evbuffer_get_length(bufferevent_get_output(connection->stream));
    owner->bytes += connection->bytes;
    if (owner->bytes > owner->limits.total_bytes)
        look_soon(owner);
}

/* libevent 2.1 reads 4 KiB a turn, with three system calls. This takes what else has arrived. */
static void read_ahead(struct connection *connection, struct evbuffer *input)
{
    int descriptor = bufferevent_getfd(connection->stream), arrived;
    struct evbuffer_iovec space;
    if (connection->reading_ahead || bufferevent_openssl_get_ssl(connection->stream) ||
        ioctl(descriptor, FIONREAD, &arrived) != 0 || arrived <= 0)
        return;
    ssize_t len = arrived < READ_AHEAD_BYTES ? arrived : READ_AHEAD_BYTES;
    if (evbuffer_reserve_space(input, len, &space, 1) != 1 ||
        (len = recv(descriptor, space.iov_base, (size_t)len, 0)) <= 0)
        return;
    space.iov_len = (size_t)len;
    connection->reading_ahead = true;
    evbuffer_commit_space(input, &space, 1);
    connection->reading_ahead = false;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    if (change->n_added && !connection->deadline_ms)
        connection->deadline_ms = clock_steady_ms() + connection->owner->limits.request_ms;
    connection->received += change->n_added;
    weigh(connection);
    if (change->n_added == LIBEVENT_READ_BYTES)
        read_ahead(connection, input);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    struct evbuffer_iovec line;
    const size_t status_at = strlen("HTTP/1.1 ");
    if (change->n_added && !change->orig_size && !connection->answering &&
        evbuffer_peek(output, -1, NULL, &line, 1) > 0 && line.iov_len > status_at + 3) {
        int status = (int)strtol((const char *)line.iov_base + status_at, NULL, 10);
        if (status >= 400)
            connection->owner->on_refusal(connection->owner->context, status);
    }
    if (change->n_deleted && !evbuffer_get_length(output) && connection->answering) {
        connection->answering = false;
        bool next_begun =
            connection->received || evbuffer_get_length(bufferevent_get_input(connection->stream));
        connection->deadline_ms =
            next_begun ? clock_steady_ms() + connection->owner->limits.request_ms : 0;
    }
    weigh(connection);
}

static void forget(struct connection *connection)
{
    struct connections *owner = connection->owner;
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), on_output, connection);
    TAILQ_REMOVE(&owner->all, connection, link);
    table_remove(&owner->by_stream, key_of(connection->stream));
    owner->count--;
    owner->bytes -= connection->bytes;
    if (!connection->http)
        bufferevent_decref(connection->stream);
    free(connection);
}

static void on_close(struct evhttp_connection *http, void *connection)
{
    (void)http;
    forget(connection);
}

/* evhttp 2.1 has no word for a new connection, but makes it the argument of the stream's callbacks.
 */
static void adopt(struct connection *connection)
{
    void *http = NULL;
    bufferevent_getcb(connection->stream, NULL, NULL, NULL, &http);
    if (!http) {
        forget(connection);
        return;
    }
    connection->http = http;
    evhttp_connection_set_closecb(http, on_close, connection);
    bufferevent_decref(connection->stream);
}

static void drop(struct connection *connection, enum drop_cause cause)
{
    struct evhttp_connection *http = connection->http;
    connection->owner->dropped[cause]++;
    evhttp_connection_set_closecb(http, NULL, NULL);
    forget(connection);
    evhttp_connection_free(http);
}

/* For room, the one heard from least recently; for memory, the largest. Strangers go first, but a
 * newcomer must have the chance to prove itself. */
static struct connection *victim(const struct connections *connections, enum drop_cause cause)
{
    struct connection *chosen = NULL, *oldest = NULL, *one;
    size_t strangers = 0;
    TAILQ_FOREACH (one, &connections->all, link) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow TAILQ_REMOVE
        strangers += !one->proved;
        if (one->waiting || (cause == DROP_MEMORY && !one->bytes))
            continue;
        oldest = oldest ? oldest : one;
        if (!chosen || (chosen->proved && !one->proved) ||
            (cause == DROP_MEMORY && chosen->proved == one->proved && one->bytes > chosen->bytes))
            chosen = one;
    }
    return cause == DROP_TOO_MANY && strangers <= connections->limits.count / 10 + 1 ? oldest
                                                                                     : chosen;
}

static void on_sweep(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct connections *connections = context;
    int64_t now_ms = clock_steady_ms();
    for (struct connection *one = TAILQ_FIRST(&connections->all), *next; one; one = next) {
        next = TAILQ_NEXT(one, link);
        if (!one->http)
            adopt(one);
        else if (!one->waiting && one->deadline_ms && now_ms > one->deadline_ms)
            drop(one, DROP_TOO_SLOW);
    }
    struct connection *one;
    while (connections->count > connections->limits.count &&
           (one = victim(connections, DROP_TOO_MANY)))
        drop(one, DROP_TOO_MANY);
    while (connections->bytes > connections->limits.total_bytes &&
           (one = victim(connections, DROP_MEMORY)))
        drop(one, DROP_MEMORY);
}

bool connections_init(struct connections *connections, struct event_base *loop)
{
    TAILQ_INIT(&connections->all);
    connections->sweep = event_new(loop, -1, EV_PERSIST, on_sweep, connections);
    connections->soon = event_new(loop, -1, 0, on_sweep, connections);
    return connections->sweep && connections->soon &&
           event_add(connections->sweep, &(struct timeval){0, SWEEP_MS * 1000}) == 0;
}

void connections_free(struct connections *connections)
{
    for (struct connection *one = TAILQ_FIRST(&connections->all), *next; one; one = next) {
        next = TAILQ_NEXT(one, link);
        forget(one);
    }
    if (connections->sweep)
        event_free(connections->sweep);
    if (connections->soon)
        event_free(connections->soon);
    table_free(&connections->by_stream);
}

void connections_watch(struct connections *connections, struct bufferevent *stream)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection || !table_put(&connections->by_stream, key_of(stream), connection)) {
        free(connection);
        return;
    }
    *connection =
        (struct connection){.owner = connections,
                            .stream = stream,
                            .deadline_ms = clock_steady_ms() + connections->limits.request_ms};
    bufferevent_incref(stream);
    evbuffer_add_cb(bufferevent_get_input(stream), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(stream), on_output, connection);
    TAILQ_INSERT_TAIL(&connections->all, connection, link);
    connections->count++;
    look_soon(connections);
}

void connections_note_request(struct connections *connections, struct bufferevent *stream,
                              bool proved)
{
    struct connection *connection = table_get(&connections->by_stream, key_of(stream));
    if (!connection)
        return;
    connection->waiting = true;
    connection->proved |= proved;
}

void connections_note_answer(struct connections *connections, struct bufferevent *stream)
{
    struct connection *connection = table_get(&connections->by_stream, key_of(stream));
    if (!connection)
        return;
    connection->waiting = false;
    connection->answering = true;
    connection->received = 0;
    connection->deadline_ms = clock_steady_ms() + connections->limits.reply_ms;
    TAILQ_REMOVE(&connections->all, connection, link);
    TAILQ_INSERT_TAIL(&connections->all, connection, link);
}
