/* The libraries' headers that most files read, compiled once: reading them takes nearly half of a small
 * file's time. Lint does without this, so each file still includes what it uses. */
#include <cJSON.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
