#include "base/words.h"

#include <string.h>

char **gv_words_of(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GPtrArray *words = g_ptr_array_new();
    const char *start = nullptr;
    gunichar before = 0;
    for (const char *at = composed;; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (start &&
            (!g_unichar_isalpha(letter) || (g_unichar_islower(before) && g_unichar_isupper(letter)))) {
            g_ptr_array_add(words, g_utf8_strdown(start, at - start));
            start = nullptr;
        }
        if (!letter)
            break;
        if (!start && g_unichar_isalpha(letter))
            start = at;
        before = letter;
    }
    g_ptr_array_add(words, nullptr);
    return (char **)g_ptr_array_free(words, false);
}

bool gv_word_among(const char *word, const char *known) {
    size_t length = strlen(word);
    for (const char *at = known; *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == length && strncmp(at, word, length) == 0)
            return true;
    return false;
}

bool gv_words_have(char *const *words, const char *known) {
    for (; *words; words++)
        if (gv_word_among(*words, known))
            return true;
    return false;
}
