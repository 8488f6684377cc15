/* Bearer and basic authentication, for both ends. The files are read anew for each request, so they
 * may be replaced at any time. No error holds a secret. */
#pragma once
#include "base/error.h"

/* Any may be NULL; the last two go together. */
struct credentials {
    const char *bearer_token_file;
    const char *username, *password_file;
};

static inline bool credentials_are_set(const struct credentials *credentials)
{
    return credentials->bearer_token_file || credentials->password_file;
}

/* Whether each file can be read and holds a secret. */
bool credentials_check(const struct credentials *credentials, struct error *err);

enum verdict { VERDICT_ADMITTED, VERDICT_DENIED, VERDICT_UNKNOWN };

/* Each line of a file is a secret that is accepted. VERDICT_UNKNOWN: a file cannot be read. */
enum verdict credentials_judge(const struct credentials *credentials, const char *authorization,
                               struct error *err);

/* "Authorization: ..." with the first line's secret, for the caller to free. Failure: NULL. */
char *credentials_header(const struct credentials *credentials, struct error *err);
