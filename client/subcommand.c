#include "subcommand.h"

#include "schema/commands.h"
#include "schema/settings.h"
#include "schema/topics.h"

#include <signal.h>
#include <stdatomic.h>

static const gv_subcommand *const lists[] = {
    gv_status_subcommands, gv_run_subcommands,    gv_settings_subcommands,   gv_watch_subcommands,
    gv_live_subcommands,   gv_view_subcommands,   gv_snap_subcommands,       gv_camera_subcommands,
    gv_check_subcommands,  gv_scale_subcommands,  gv_channel_subcommands,    gv_record_subcommands,
    gv_export_subcommands, gv_report_subcommands, gv_metrics_subcommands,    gv_keygen_subcommands,
    gv_doctor_subcommands, gv_manual_subcommands, gv_completion_subcommands,
};

const gv_subcommand *gv_subcommand_at(int index) {
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (const gv_subcommand *row = lists[list]; row->name; row++)
            if (index-- == 0)
                return row;
    return nullptr;
}

const gv_subcommand *gv_subcommand_find(char *const *words, int *used, GError **error) {
    const char *first = words[0];
    g_autofree char *group = g_strconcat(first, " ", nullptr);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) members = g_string_new(nullptr);
    const gv_subcommand *row;
    for (int i = 0; (row = gv_subcommand_at(i)); i++) {
        const char *member = g_str_has_prefix(row->name, group) ? row->name + strlen(first) + 1 : nullptr;
        *used = member ? 2 : 1;
        if (member ? g_strcmp0(member, words[1]) == 0 : g_strcmp0(row->name, first) == 0)
            return row;
        if (member)
            g_string_append_printf(members, "%s%s", members->len ? ", " : "", member);
        g_ptr_array_add(names, (char *)row->name);
    }
    g_ptr_array_add(names, nullptr);
    if (members->len)
        gv_error_set(error, GV_ERROR_INVALID, "%s is followed by one of: %s", first, members->str);
    else
        gv_fail_unknown(error, "command", first, (const char *const *)names->pdata);
    return nullptr;
}

const char *gv_subcommand_details(const gv_subcommand *subcommand) {
    if (subcommand->details)
        return subcommand->details;
    for (const gv_command *const *command = gv_commands(); *command; command++)
        if (g_str_equal((*command)->name, subcommand->name))
            return (*command)->help;
    return nullptr;
}

char *gv_subcommand_usage(const gv_subcommand *subcommand) {
    return g_strjoin(" ", subcommand->name, subcommand->arguments, nullptr);
}

char **gv_completion_words(gv_completion kind) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (kind == GV_COMPLETE_MEMORY_MODES)
        g_strv_builder_addv(words, (const char **)gv_settings_row("memory.mode")->choices);
    for (int topic = 0; kind == GV_COMPLETE_TOPICS && topic < GV_PUBLISHED_TOPICS; topic++)
        g_strv_builder_add(words, gv_topic_names[topic]);
    if (kind == GV_COMPLETE_KEYS || kind == GV_COMPLETE_ASSIGNMENTS)
        for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
            g_autofree char *word = g_strconcat((*row)->key, kind == GV_COMPLETE_KEYS ? "" : "=", nullptr);
            g_strv_builder_add(words, word);
        }
    return g_strv_builder_end(words);
}

static atomic_bool interrupted;

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = true;
}

void gv_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

bool gv_interrupted(void) {
    return interrupted;
}
