#include "net/tls.h"

#include "base/log.h"
#include "base/table.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/stat.h>

struct tls {
    struct tls_files files;
    SSL_CTX *context;
    struct key stamp; /* of the files, when they were last tried */
};

static struct key stamp_of(struct tls_files files)
{
    const char *paths[] = {files.cert_file, files.key_file, files.client_ca_file};
    struct key stamp = {0};
    for (size_t i = 0; i < 3; i++) {
        struct stat file = {0};
        if (paths[i])
            stat(paths[i], &file);
        int64_t facts[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                           file.st_ctim.tv_nsec};
        stamp = key_add(stamp, (struct text){(const char *)facts, sizeof facts});
    }
    return stamp;
}

static bool blame(const char *path, const char *what, struct error *err)
{
    unsigned long code = ERR_get_error();
    const char *cause = ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
                                                         : ERR_reason_error_string(code);
    ERR_clear_error();
    return error_set(err, "%s: cannot be used as %s: %s", path, what, cause ? cause : "not PEM");
}

/* A client without a certificate may connect, since the health checks have none. */
static bool ask_for_certificates(SSL_CTX *context, const char *path, struct error *err)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return SSL_CTX_load_verify_locations(context, path, NULL) == 1 ||
           blame(path, "an authority", err);
}

static SSL_CTX *load(struct tls_files files, struct error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context) {
        error_set(err, "out of memory");
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* A resumed session would come without the chain that tls_admits may need. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    /* Without one, OpenSSL would ask the terminal for the passphrase of a key. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if ((SSL_CTX_use_certificate_chain_file(context, files.cert_file) == 1 ||
         blame(files.cert_file, "a certificate", err)) &&
        ((SSL_CTX_use_PrivateKey_file(context, files.key_file, SSL_FILETYPE_PEM) == 1 &&
          SSL_CTX_check_private_key(context) == 1) ||
         blame(files.key_file, "the certificate's key", err)) &&
        (!files.client_ca_file || ask_for_certificates(context, files.client_ca_file, err)))
        return context;
    SSL_CTX_free(context);
    return NULL;
}

struct tls *tls_create(struct tls_files files, struct error *err)
{
    struct tls *tls = malloc(sizeof *tls);
    if (!tls) {
        error_set(err, "out of memory");
        return NULL;
    }
    *tls = (struct tls){files, NULL, stamp_of(files)};
    if ((tls->context = load(files, err)))
        return tls;
    free(tls);
    return NULL;
}

void tls_destroy(struct tls *tls)
{
    if (tls)
        SSL_CTX_free(tls->context);
    free(tls);
}

/* A certificate and its key are seldom replaced in one instant, so a failure keeps the old pair. */
static void refresh(struct tls *tls)
{
    struct key stamp = stamp_of(tls->files);
    if (key_equal(stamp, tls->stamp))
        return;
    tls->stamp = stamp;
    struct error err;
    SSL_CTX *context = load(tls->files, &err);
    if (!context) {
        log_event(LOG_WARN, "error", "keeping the old TLS files", LOG_STR("cause", err.text));
        return;
    }
    SSL_CTX_free(tls->context);
    tls->context = context;
    log_event(LOG_INFO, "server", "TLS files reloaded");
}

struct bufferevent *tls_accept(struct tls *tls, struct event_base *loop)
{
    refresh(tls);
    SSL *session = SSL_new(tls->context);
    return session ? bufferevent_openssl_socket_new(loop, -1, session, BUFFEREVENT_SSL_ACCEPTING,
                                                    BEV_OPT_CLOSE_ON_FREE)
                   : NULL;
}

static bool verify_again(SSL_CTX *context, SSL *session, X509 *certificate)
{
    X509_STORE_CTX *check = X509_STORE_CTX_new();
    bool valid = check &&
                 X509_STORE_CTX_init(check, SSL_CTX_get_cert_store(context), certificate,
                                     SSL_get_peer_cert_chain(session)) == 1 &&
                 X509_STORE_CTX_set_default(check, "ssl_client") == 1 &&
                 X509_verify_cert(check) == 1;
    X509_STORE_CTX_free(check);
    ERR_clear_error();
    return valid;
}

bool tls_admits(struct tls *tls, struct bufferevent *connection)
{
    SSL *session = bufferevent_openssl_get_ssl(connection);
    if (!session || !tls->files.client_ca_file)
        return session;
    refresh(tls);
    X509 *certificate = SSL_get0_peer_certificate(session);
    return certificate && (SSL_get_SSL_CTX(session) == tls->context
                               ? SSL_get_verify_result(session) == X509_V_OK
                               : verify_again(tls->context, session, certificate));
}
