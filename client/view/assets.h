/* The page's files, built into the program. Static data; any thread. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* as in a request: "/main.js" */
    const char *start, *end;
} gv_asset;

/* NULL if the page has no such file. "/" is the page itself. */
const gv_asset *gv_asset_find(const char *path);
