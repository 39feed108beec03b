/* Names of images in a table of text. Any thread. */
#pragma once

#include <glib.h>

/* Each gives a new string that is the same for one image: from its stem, or from a cell that may hold its
 * folder and ending too. */
char *gv_key_of_stem(const char *stem);
char *gv_key_of_listed_image(const char *cell);
