#include "options.h"

#include "print.h"

#include <stdio.h>
#include <stdlib.h>

static gboolean json, version;

const GOptionEntry gv_output_options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON, for scripts", nullptr},
    {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", nullptr},
    {0}};

static char *list_subcommands(void) {
    GString *text = g_string_new("Drives gpuvisiond, the live image correlation service.\n\nCommands:");
    const gv_subcommand *row;
    for (int i = 0; (row = gv_subcommand_at(i)); i++) {
        g_autofree char *usage = gv_subcommand_usage(row);
        g_string_append_printf(text, "\n  %-28s %s", usage, row->summary);
    }
    return g_string_free(text, false);
}

static GOptionContext *context_new(const char *usage, const char *summary, const GOptionEntry *own) {
    GOptionContext *context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    if (own)
        g_option_context_add_main_entries(context, own, nullptr);
    g_option_context_add_main_entries(context, gv_output_options, nullptr);
    g_option_context_add_main_entries(context, gv_target_options, nullptr);
    return context;
}

static bool parse(GOptionContext *context, char ***words, GError **error) {
    g_autoptr(GError) cause = nullptr;
    if (!g_option_context_parse_strv(context, words, &cause))
        return gv_fail(error, GV_ERROR_INVALID, "%s", cause->message);
    if (version) {
        puts("gvctl " GV_VERSION);
        exit(EXIT_SUCCESS);
    }
    return true;
}

/* Leaves the words from the subcommand's name on, after the program's. */
static bool parse_general(char ***words, GError **error) {
    g_autofree char *summary = list_subcommands();
    g_autoptr(GOptionContext) context = context_new("COMMAND ...", summary, nullptr);
    g_option_context_set_description(context, "`gvctl COMMAND --help` tells more about each.");
    g_option_context_set_strict_posix(context, true);
    if (!parse(context, words, error))
        return false;
    const char *command = (*words)[1];
    if (command && !g_str_equal(command, "help"))
        return true;
    if (command && (*words)[2]) {
        /* "help WORDS" is "WORDS --help". */
        guint count = g_strv_length(*words);
        g_free((*words)[1]);
        memmove(*words + 1, *words + 2, (count - 2) * sizeof **words);
        (*words)[count - 1] = g_strdup("--help");
        return true;
    }
    g_autofree char *help = g_option_context_get_help(context, true, nullptr);
    fputs(help, command ? stdout : stderr);
    if (command)
        exit(EXIT_SUCCESS);
    return gv_fail(error, GV_ERROR_INVALID, "no command was given");
}

/* GLib was told to leave unknown options alone, so that a negative number can be an argument. */
static bool collect_arguments(char *const *words, gv_invocation *call, GError **error) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    bool literal = false;
    for (; *words; words++) {
        const char *word = *words;
        if (!literal && g_str_equal(word, "--"))
            literal = true;
        else if (!literal && word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]) && word[1] != '.')
            return gv_fail(error, GV_ERROR_INVALID, "Unknown option %s", word);
        else
            g_strv_builder_add(arguments, word);
    }
    call->arguments = g_strv_builder_end(arguments);
    call->count = (int)g_strv_length(call->arguments);
    return true;
}

const gv_subcommand *gv_options_parse(char **argv, gv_invocation *call, GError **error) {
    g_auto(GStrv) words = g_strdupv(argv);
    bool parsed = parse_general(&words, error);
    call->json = json;
    int used;
    const gv_subcommand *row = parsed ? gv_subcommand_find(words + 1, &used, error) : nullptr;
    if (!row)
        return nullptr;

    g_autofree char *usage = gv_subcommand_usage(row);
    const char *details = gv_subcommand_details(row);
    g_autofree char *summary = gv_format_wrapped(details ? details : row->summary, 0);
    g_autoptr(GOptionContext) context = context_new(usage, summary, row->options);
    g_option_context_set_ignore_unknown_options(context, true);
    if (!parse(context, &words, error) || !collect_arguments(words + 1 + used, call, error))
        return nullptr;
    call->json = json;
    if (call->count >= row->min_arguments && call->count <= row->max_arguments)
        return row;
    gv_error_set(error, GV_ERROR_INVALID, "too %s arguments. Usage: gvctl %s",
                 call->count < row->min_arguments ? "few" : "many", usage);
    return nullptr;
}

bool gv_option_integer(const char *option, const char *text, int64_t min, int64_t max, int64_t *value,
                       GError **error) {
    return g_ascii_string_to_signed(text, 10, min, max, value, nullptr) ||
           gv_fail(error, GV_ERROR_INVALID, "--%s takes a whole number from %ld to %ld, not \"%s\"", option,
                   (long)min, (long)max, text);
}
