/* The words in a file's name or a column's heading. Any thread. */
#pragma once

#include <glib.h>

/* A new list of the runs of letters, in lower case: "x_RefImage2" has x, ref and image. */
char **gv_words_of(const char *text);

/* `known` is words with a space between them. */
bool gv_word_among(const char *word, const char *known);
bool gv_words_have(char *const *words, const char *known);
