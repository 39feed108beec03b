/* What the page can ask of gvctl. The server admits a request before it gets here. Any thread. */
#pragma once

#include "target.h"
#include "view/http.h"
#include "view/reviewer.h"

typedef struct gv_api gv_api;

/* It lasts, as the target must, until the process exits. With a reviewer, it asks that and no daemon. */
gv_api *gv_api_new(const gv_target *target, gv_reviewer *reviewer);

/* Answers a call of this name; a failure is answered as the daemon's refusals are. */
void gv_api_answer(gv_api *api, const char *name, struct mg_connection *http);
