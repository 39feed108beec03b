/* gvctl manual: manual pages in roff, made from the tables of subcommands and settings. */
#include "options.h"
#include "print.h"
#include "schema/commands.h"
#include "schema/settings.h"

#include <stdio.h>

/* A line of text that roff will not read as markup, after a request such as ".B " or none. */
static void put_line(const char *request, const char *text) {
    printf("%s\\&", request);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character == '-')
            fputs("\\-", stdout);
        else if (character > '~' || strchr("\\\"'`~^", (int)character))
            printf("\\[u%04X]", character);
        else
            putchar(character == '\n' ? ' ' : (int)character);
    }
    putchar('\n');
}

static void put_item(const char *term, const char *meaning) {
    put_line(".TP\n.B ", term);
    put_line("", meaning);
}

static void put_options(const GOptionEntry *option) {
    for (; option && option->long_name; option++) {
        g_autofree char *flag = g_strconcat("--", option->long_name, nullptr);
        g_autofree char *term = g_strjoin(" ", flag, option->arg_description, nullptr);
        put_item(term, option->description);
    }
}

static void put_subcommand(const gv_subcommand *row) {
    g_autofree char *usage = gv_subcommand_usage(row);
    g_autofree char *sentence = g_strconcat(row->summary, ".", nullptr);
    put_item(usage, gv_subcommand_details(row) ? gv_subcommand_details(row) : sentence);
    if (!row->options)
        return;
    puts(".RS");
    put_options(row->options);
    puts(".RE");
}

static void put_head(const char *program, int section, const char *purpose) {
    printf(".TH %s %d \"\" \"gpuvision " GV_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n",
           program, section, program, purpose);
}

static void put_tail(const char *other_page) {
    puts(".SH EXIT STATUS\n0 when done, 1 after a failure, 2 for wrong usage or settings.\n"
         "Messages go to standard error.");
    printf(".SH SEE ALSO\n.BR %s\n", other_page);
}

static void put_gvctl(void) {
    put_head("gvctl", 1, "drive the gpuvisiond image correlation service");
    puts(".B gvctl\n[OPTION]... COMMAND [ARGUMENT]...\n.SH OPTIONS\nThese may stand before or after the "
         "command.");
    put_options(gv_output_options);
    put_options(gv_target_options);
    puts(".SH COMMANDS");
    for (int i = 0; gv_subcommand_at(i); i++)
        put_subcommand(gv_subcommand_at(i));
    puts(".SH ENVIRONMENT");
    for (const gv_variable *variable = gv_target_variables; variable->name; variable++) {
        g_autofree char *meaning = g_strdup_printf("The default for --%s.", variable->option);
        put_item(variable->name, meaning);
    }
    put_tail("gpuvisiond (8)");
}

static void put_settings(void) {
    g_autoptr(cJSON) rows = gv_settings_describe();
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        g_autofree char *facts = gv_format_setting(row);
        put_item(gv_json_string(row, "key", ""), gv_json_string(row, "help", ""));
        put_line(".br\n.I ", facts);
    }
}

static void put_requests(void) {
    for (const gv_command *const *command = gv_commands(); *command; command++) {
        put_item((*command)->name, (*command)->help);
        if (!(*command)->arguments)
            continue;
        puts(".RS");
        for (const gv_row *argument = (*command)->arguments; argument->key; argument++)
            put_item(argument->key, argument->help ? argument->help : "");
        puts(".RE");
    }
}

static void put_gpuvisiond(void) {
    put_head("gpuvisiond", 8, "live displacement and strain from a camera");
    puts(".B gpuvisiond\n[COMMAND ...] [\\-\\-config FILE] [\\-\\-set KEY=VALUE]...\n.SH DESCRIPTION");
    put_line(
        "",
        "Without a command, gpuvisiond is the service: it captures frames, measures each, publishes the "
        "results over ZeroMQ and takes control requests. With one, such as analyze, it works on files and "
        "exits; gpuvisiond --help lists those.");
    puts(".SH SETTINGS");
    put_line(
        "",
        "The file is JSON, and a dotted key is a path into it. VALUE is JSON, or a bare word for a string.");
    put_settings();
    puts(".SH CONTROL REQUESTS");
    put_line("",
             "Each is one JSON object from a ZeroMQ REQ socket, as in {\"cmd\": \"start\", \"count\": 4}.");
    put_requests();
    put_tail("gvctl (1)");
}

static bool run_manual(const gv_invocation *call, GError **error) {
    const char *program = call->count ? call->arguments[0] : "gvctl";
    if (g_str_equal(program, "gvctl"))
        put_gvctl();
    else if (g_str_equal(program, "gpuvisiond"))
        put_gpuvisiond();
    else
        return gv_fail_unknown(error, "program", program, GV_CHOICES("gvctl", "gpuvisiond"));
    return true;
}

const gv_subcommand gv_manual_subcommands[] = {{.name = "manual",
                                                .arguments = "[gvctl|gpuvisiond]",
                                                .max_arguments = 1,
                                                .summary = "Print a manual page, for `man -l -`",
                                                .run = run_manual},
                                               {0}};
