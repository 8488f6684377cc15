#include "net/credentials.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 64 << 10 };

/* The next line that is not blank, without the space around it; empty at the end. */
static struct text next_secret(const char **rest)
{
    *rest += strspn(*rest, " \t\r\n");
    struct text line = {*rest, strcspn(*rest, "\r\n")};
    *rest += line.len;
    while (line.len && isspace((unsigned char)line.data[line.len - 1]))
        line.len--;
    return line;
}

static char *read_secrets(const char *path, const char **rest, struct error *err)
{
    char *file = file_read(path, MAX_FILE_BYTES, NULL, err);
    if (!file)
        return NULL;
    const char *probe = *rest = file + (strncmp(file, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    if (next_secret(&probe).len)
        return file;
    free(file);
    error_set(err, "%s: is empty", path);
    return NULL;
}

/* What follows the scheme in the header. Out of memory: NULL. */
static char *proof_of(const char *username, struct text secret)
{
    if (!username)
        return strndup(secret.data, secret.len);
    char *pair, *encoded = NULL;
    int len = asprintf(&pair, "%s:%.*s", username, TEXT_ARG(secret));
    if (len < 0)
        return NULL;
    encoded = malloc((size_t)len / 3 * 4 + 5);
    if (encoded)
        EVP_EncodeBlock((unsigned char *)encoded, (unsigned char *)pair, len);
    free(pair);
    return encoded;
}

/* Comparing digests hides the length too. */
static bool equal_in_constant_time(const char *a, const char *b)
{
    unsigned char first[SHA256_DIGEST_LENGTH], second[SHA256_DIGEST_LENGTH];
    return SHA256((const unsigned char *)a, strlen(a), first) &&
           SHA256((const unsigned char *)b, strlen(b), second) &&
           CRYPTO_memcmp(first, second, sizeof first) == 0;
}

static enum verdict judge_by_file(const char *path, const char *username, const char *given,
                                  struct error *err)
{
    const char *rest;
    char *file = read_secrets(path, &rest, err);
    if (!file)
        return VERDICT_UNKNOWN;
    bool matched = false;
    for (struct text secret; (secret = next_secret(&rest)).len;) {
        char *proof = proof_of(username, secret);
        matched |= proof && equal_in_constant_time(proof, given + strspn(given, " "));
        free(proof);
    }
    free(file);
    return matched ? VERDICT_ADMITTED : VERDICT_DENIED;
}

enum verdict credentials_judge(const struct credentials *credentials, const char *authorization,
                               struct error *err)
{
    if (credentials->bearer_token_file && strncasecmp(authorization, "Bearer ", 7) == 0)
        return judge_by_file(credentials->bearer_token_file, NULL, authorization + 7, err);
    if (credentials->password_file && strncasecmp(authorization, "Basic ", 6) == 0)
        return judge_by_file(credentials->password_file, credentials->username, authorization + 6,
                             err);
    return credentials_are_set(credentials) ? VERDICT_DENIED : VERDICT_ADMITTED;
}

bool credentials_check(const struct credentials *credentials, struct error *err)
{
    return credentials_judge(credentials, "Bearer ", err) != VERDICT_UNKNOWN &&
           credentials_judge(credentials, "Basic ", err) != VERDICT_UNKNOWN;
}

char *credentials_header(const struct credentials *credentials, struct error *err)
{
    bool bearer = credentials->bearer_token_file;
    const char *rest;
    char *file = read_secrets(bearer ? credentials->bearer_token_file : credentials->password_file,
                              &rest, err);
    if (!file)
        return NULL;
    char *proof = proof_of(bearer ? NULL : credentials->username, next_secret(&rest)), *header;
    if (!proof ||
        asprintf(&header, "Authorization: %s %s", bearer ? "Bearer" : "Basic", proof) < 0) {
        header = NULL;
        error_set(err, "out of memory");
    }
    free(proof);
    free(file);
    return header;
}
