/* gvctl completion: a script for bash, made from the tables of subcommands and settings. */
#include "options.h"

#include <stdio.h>

static void put_flags(const GOptionEntry *option, bool only_with_values) {
    for (; option && option->long_name; option++)
        if (!only_with_values || option->arg != G_OPTION_ARG_NONE)
            printf(" --%s", option->long_name);
}

static void put_case(const gv_subcommand *row) {
    g_auto(GStrv) words = gv_completion_words(row->completion);
    g_autofree char *joined = g_strjoinv(" ", words);
    printf("    '%s '*) words='%s' files=%s options+='", row->name, joined,
           row->completion == GV_COMPLETE_FILES ? "yes" : "");
    put_flags(row->options, false);
    fputs("' valued+='", stdout);
    put_flags(row->options, true);
    puts("' ;;");
}

static bool run_completion(const gv_invocation *call, GError **error) {
    (void)call;
    (void)error;
    fputs("_gvctl() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    local i name typed= words= files= options='--help",
          stdout);
    put_flags(gv_output_options, false);
    put_flags(gv_target_options, false);
    fputs("' valued='", stdout);
    put_flags(gv_target_options, true);
    fputs("'\n    local names=(", stdout);
    for (int i = 0; gv_subcommand_at(i); i++)
        printf(" '%s'", gv_subcommand_at(i)->name);
    puts(" )\n"
         "    # Bash splits an option's value at = and :, so look for the first word that begins a command.\n"
         "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
         "        [[ $valued' = ' == *\" ${COMP_WORDS[i - 1]} \"* && ! $typed ]] && continue\n"
         "        [[ $typed || \" ${names[*]} \" == *\" ${COMP_WORDS[i]} \"* ]] && typed+=\"${COMP_WORDS[i]} "
         "\"\n"
         "    done\n"
         "    case $typed in");
    for (int i = 0; gv_subcommand_at(i); i++)
        put_case(gv_subcommand_at(i));
    puts("    *) for name in \"${names[@]}\"; do\n"
         "        [[ $name == \"$typed\"* ]] && name=${name#\"$typed\"} && words+=\" ${name%% *}\"\n"
         "    done ;;\n"
         "    esac\n"
         "    if [[ $valued' = ' == *\" $previous \"* || $current == = ]]; then words= files=yes\n"
         "    elif [[ $current == -* ]]; then words=$options files=\n"
         "    fi\n"
         "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n"
         "    [[ $files ]] && compopt -o default 2>/dev/null\n"
         "    [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null\n"
         "    return 0\n"
         "}\n"
         "complete -F _gvctl gvctl");
    return true;
}

const gv_subcommand gv_completion_subcommands[] = {
    {.name = "completion", .summary = "Print a completion script for bash", .run = run_completion}, {0}};
