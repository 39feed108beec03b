/* `gpuvisiond manual`: the reference pages, in Markdown, from the tables that the daemon itself runs on. */
#include "program/program.h"
#include "schema/commands.h"
#include "schema/quantities.h"

#include <stdio.h>
#include <string.h>

static void append_words(GString *text, const cJSON *list, const char *quote) {
    for (const cJSON *word = list->child; word; word = word->next)
        g_string_append_printf(text, "%s%s%s%s", quote, word->valuestring, quote, word->next ? ", " : "");
}

static void append_values(GString *text, const cJSON *row) {
    const char *type = gv_json_string(row, "type", "");
    if (gv_json_at(row, "choices")) {
        g_string_append(text, strcmp(type, "choices") == 0 ? "list of " : "");
        append_words(text, gv_json_at(row, "choices"), "`");
    } else {
        g_string_append(text, type);
    }
    if (gv_json_at(row, "min"))
        g_string_append_printf(text, ", %.12g to %.12g", gv_json_number(row, "min", 0),
                               gv_json_number(row, "max", 0));
    if (gv_json_at(row, "unit"))
        g_string_append_printf(text, " (%s)", gv_json_string(row, "unit", ""));
    if (gv_json_at(row, "auto"))
        g_string_append(text, ", or `auto`");
}

static void append_row(GString *text, const cJSON *row, bool with_change) {
    const cJSON *initial = gv_json_at(row, "default");
    g_autofree char *printed = gv_json_print(initial);
    g_string_append_printf(text, "| `%s` | ", gv_json_string(row, "key", ""));
    append_values(text, row);
    if (gv_json_at(row, "required") || cJSON_IsNull(initial))
        g_string_append(text, gv_json_at(row, "required") ? " | required | " : " | not set | ");
    else
        g_string_append_printf(text, " | `%s` | ", printed);
    if (with_change && gv_json_at(row, "change"))
        append_words(text, gv_json_at(row, "change"), "");
    g_autoptr(GString) help = g_string_new(gv_json_string(row, "help", ""));
    g_string_replace(help, "|", "\\|", 0);
    g_string_append_printf(text, "%s%s |\n", with_change ? " | " : "", help->str);
}

static void append_settings(GString *text) {
    g_string_append(text,
                    "# Settings\n\n"
                    "Settings come from the defaults, then `--config FILE`, then each `--set KEY=VALUE`, and "
                    "later from `gvctl set`.\n"
                    "The file is JSON in UTF-8, without comments, and a dotted key is a path into it:\n\n"
                    "    {\"correlation\": {\"subset\": 41}, \"strain.window\": 7}\n\n"
                    "VALUE is JSON, or a bare word for a string. `null` unsets a setting whose default is "
                    "\"not set\". Relative paths start\n"
                    "from the daemon's working folder. SIGHUP (`systemctl reload`) reads the file and the "
                    "`--set` options again, and\n"
                    "applies what was edited since they were last read; all else stays as it is.\n\n"
                    "A change is made whole or not at all, between two frames, and keeps the reference. "
                    "\"Rebuilds\" names what it makes\n"
                    "anew: `source` and `ring` pause capture for a moment, `field` and `gauges` find the "
                    "specimen again from the reference,\n"
                    "and `restart` marks a setting that is fixed while the "
                    "daemon runs.\n\n"
                    "`gpuvisiond manual settings` prints this page.\n\n"
                    "| Key | Values | Default | Rebuilds | Meaning |\n|---|---|---|---|---|\n");
    g_autoptr(cJSON) rows = gv_settings_describe();
    for (const cJSON *row = rows->child; row; row = row->next)
        append_row(text, row, true);
}

static void append_commands(GString *text) {
    g_string_append(text, "# Control commands\n\n"
                          "A request is one JSON object, `{\"cmd\": NAME, ...}`, sent from a REQ socket; "
                          "[protocol.md](protocol.md) has the\n"
                          "format. `gpuvisiond manual commands` prints this page.\n");
    g_autoptr(cJSON) commands = gv_commands_describe();
    for (const cJSON *command = commands->child; command; command = command->next) {
        g_string_append_printf(text, "\n## %s\n\n%s\n", gv_json_string(command, "name", ""),
                               gv_json_string(command, "help", ""));
        const cJSON *arguments = gv_json_at(command, "arguments")->child;
        if (arguments)
            g_string_append(text, "\n| Argument | Values | Default | Meaning |\n|---|---|---|---|\n");
        for (; arguments; arguments = arguments->next)
            append_row(text, arguments, false);
        if (gv_json_at(command, "reply"))
            g_string_append_printf(text, "\nReply: %s\n", gv_json_string(command, "reply", ""));
    }
}

static void append_quantities(GString *text) {
    g_string_append(text,
                    "# Quantities\n\n"
                    "Every array that a result can hold, by topic. [protocol.md](protocol.md#results) says "
                    "when each is there, and\n"
                    "[method.md](method.md) how it is found. With a scale, some come in millimetres too.\n"
                    "`gpuvisiond manual quantities` prints this page.\n");
    for (const gv_quantity *row = gv_quantities; row->name; row++) {
        if (row == gv_quantities || row->result != row[-1].result)
            g_string_append_printf(
                text, "\n## %s\n\n| Array | Unit | With a scale | Meaning |\n|---|---|---|---|\n",
                gv_topic_names[gv_topic_of(row->result)]);
        g_autofree char *scaled = row->in_mm ? g_strdup_printf("`%s`", row->in_mm) : g_strdup("");
        g_autofree char *meaning = row->derivation ? g_strdup_printf("%s, with `%s` in `derive.quantities`",
                                                                     row->label, row->derivation)
                                                   : g_strdup(row->label);
        g_string_append_printf(text, "| `%s` | %s | %s | %s |\n", row->name, row->unit, scaled, meaning);
    }
}

int gv_manual_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GString) text = g_string_new(nullptr);
    if (argc == 2 && strcmp(argv[1], "settings") == 0)
        append_settings(text);
    else if (argc == 2 && strcmp(argv[1], "commands") == 0)
        append_commands(text);
    else if (argc == 2 && strcmp(argv[1], "quantities") == 0)
        append_quantities(text);
    else
        return gv_program_fail(
            &(GError){GV_ERROR, GV_ERROR_INVALID, "usage: gpuvisiond manual settings|commands|quantities"});
    return fputs(text->str, stdout) >= 0 && fflush(stdout) == 0 ? GV_EXIT_DONE : GV_EXIT_FAILED;
}
