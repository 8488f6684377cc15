/* The sidecar: wires the server, the engine and the actuator to one event loop. */
#include "app/command.h"
#include "app/settings.h"
#include "app/trace_log.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "k8s/actuator.h"
#include "net/client.h"
#include "net/server.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/random.h>

struct options {
    const char *config, *listen, *kubeconfig;
    enum log_level log_level;
    enum log_format log_format;
};

static const char *const log_format_names[] = {"logfmt", "json", NULL};

#define AT(member) offsetof(struct options, member)

static const struct field option_fields[] = {
    {"config", FIELD_STRING, AT(config), .help = "FILE  settings; without, all is only observed"},
    {"listen", FIELD_STRING, AT(listen), .help = "HOST:PORT  (127.0.0.1:9201)"},
    {"kubeconfig", FIELD_STRING, AT(kubeconfig),
     .help = "FILE  credentials for scaling; in a pod, its service account by default"},
    {"log_level", FIELD_CHOICE, AT(log_level), .help = "LEVEL  debug, info, warn or error (info)",
     .choices = log_level_names},
    {"log_format", FIELD_CHOICE, AT(log_format), .help = "FORMAT  logfmt or json (logfmt)",
     .choices = log_format_names},
    {0},
};

struct sidecar {
    struct settings *settings;
    struct event_base *loop;
    struct event *events[3];
    struct http_server *server;
    struct http_client *client;
    struct exporter *exporter;
    struct fleet *fleet;
    struct kube_client *kube;
    struct actuator *actuator;
};

static void on_tick(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    fleet_tick(((struct sidecar *)context)->fleet, clock_wall_ms());
}

static void on_stop(evutil_socket_t signal_number, short what, void *context)
{
    (void)what;
    log_event(LOG_INFO, "server", "stopping", LOG_STR("signal", strsignal(signal_number)));
    event_base_loopbreak(((struct sidecar *)context)->loop);
}

static bool start_events(struct sidecar *sidecar, struct error *err)
{
    struct timeval tick = {0, FLEET_TICK_MS * 1000};
    sidecar->events[0] = event_new(sidecar->loop, -1, EV_PERSIST, on_tick, sidecar);
    sidecar->events[1] = evsignal_new(sidecar->loop, SIGTERM, on_stop, sidecar);
    sidecar->events[2] = evsignal_new(sidecar->loop, SIGINT, on_stop, sidecar);
    for (size_t i = 0; i < COUNT_OF(sidecar->events); i++)
        if (!sidecar->events[i] || event_add(sidecar->events[i], i ? NULL : &tick) != 0)
            return error_set(err, "cannot set up the event loop");
    return true;
}

static bool start_engine(struct sidecar *sidecar, struct error *err)
{
    struct key seed;
    if (getentropy(&seed, sizeof seed) != 0)
        return error_set(err, "cannot get random bytes: %s", strerror(errno));
    sidecar->exporter = exporter_create(sidecar->loop, sidecar->server, sidecar->client,
                                        &sidecar->settings->exporter, seed, err);
    if (!sidecar->exporter)
        return false;
    struct fleet_listener listener = exporter_listener(sidecar->exporter);
    listener.trace = trace_log;
    sidecar->fleet = fleet_create(&sidecar->settings->fleet, listener, seed);
    if (!sidecar->fleet)
        return error_set(err, "out of memory");
    exporter_attach(sidecar->exporter, sidecar->fleet);
    return true;
}

static bool start_actuator(struct sidecar *sidecar, const char *kubeconfig, struct error *err)
{
    if (!kubeconfig && !settings_scaled_count(sidecar->settings) &&
        sidecar->settings->fleet.defaults.mode == MODE_OBSERVE)
        return true;
    if (!kubeconfig && !kube_in_cluster())
        return error_set(err, "scale mode needs --kubeconfig, or to run in a pod");
    return (sidecar->kube = kube_client_create(sidecar->client, kubeconfig, err)) &&
           (sidecar->actuator = actuator_create(sidecar->loop, sidecar->kube, sidecar->fleet,
                                                sidecar->settings->fleet.period_ms, err));
}

static bool start(struct sidecar *sidecar, const struct options *options, struct error *err)
{
    return (sidecar->settings = settings_load(options->config, err)) &&
           ((sidecar->loop = event_base_new()) || error_set(err, "cannot make an event loop")) &&
           (sidecar->server = http_server_create(sidecar->loop, options->listen, err)) &&
           (sidecar->client = http_client_create(sidecar->loop, err)) &&
           start_engine(sidecar, err) && start_actuator(sidecar, options->kubeconfig, err) &&
           start_events(sidecar, err);
}

static void stop(struct sidecar *sidecar)
{
    for (size_t i = 0; i < COUNT_OF(sidecar->events); i++)
        if (sidecar->events[i])
            event_free(sidecar->events[i]);
    actuator_destroy(sidecar->actuator);
    kube_client_destroy(sidecar->kube);
    fleet_destroy(sidecar->fleet);
    exporter_destroy(sidecar->exporter);
    if (sidecar->client)
        http_client_destroy(sidecar->client);
    http_server_destroy(sidecar->server);
    if (sidecar->loop)
        event_base_free(sidecar->loop);
    settings_destroy(sidecar->settings);
}

static enum status serve(const struct command *command, int argc, char **argv)
{
    struct options options = {.listen = "127.0.0.1:9201", .log_level = LOG_INFO};
    struct flag_group flags[] = {{option_fields, &options}, {0}};
    enum status status;
    if (!command_parse(command, argc, argv, (struct arguments){.flags = flags}, &status))
        return status;
    log_configure(options.log_level, options.log_format);

    struct sidecar sidecar = {0};
    struct error err;
    if (start(&sidecar, &options, &err)) {
        log_event(LOG_INFO, "server", "listening",
                  LOG_STR("address", http_server_address(sidecar.server)),
                  LOG_STR("version", TIDEMARK_VERSION));
        status = event_base_dispatch(sidecar.loop) < 0 ? STATUS_FAILED : STATUS_OK;
    } else {
        log_event(LOG_ERROR, "error", "cannot start", LOG_STR("cause", err.text));
        status = STATUS_FAILED;
    }
    stop(&sidecar);
    return status;
}

const struct command serve_command = {
    "serve", "", "Runs the sidecar: takes remote write, publishes advice, and scales if told to.",
    serve};
