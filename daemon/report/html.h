/* Writes HTML into a string. Whatever a format's arguments hold stays text. Any thread. */
#pragma once

#include <glib.h>

void gv_html(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A table row of a label and a value. The format is text too. */
void gv_html_row(GString *page, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a value that the user can supply: if it is empty, the row names the setting instead. */
void gv_html_given_row(GString *page, const char *label, const char *value, const char *setting);
