/* A test's fields as an MP4 movie, with its curve beside them. Main thread. */
#pragma once

#include "report/evaluation.h"

/* Refuses what would fail for any test. */
bool gv_test_movie_check(const gv_settings *settings, GError **error);

/* `progress` is told of each field, and ends the work by returning false. */
bool gv_test_movie_write(const gv_evaluation *test, const char *path,
                         bool (*progress)(int64_t done, int64_t total), GError **error);
