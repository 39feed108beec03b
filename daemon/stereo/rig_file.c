#include "stereo/rig_file.h"

#include "base/whole_file.h"
#include "stereo/files/readers.h"

#include <string.h>

/* The last takes whatever is left. */
static const struct {
    const char *mark, *comment;
    gv_rig_reader *read;
} kinds[] = {
    {"opencv[-_](?:matrix|storage)|%YAML", "<!--.*?-->", gv_rig_from_opencv},
    {"\\A\\s*\\{", nullptr, gv_rig_from_json},
    {"<ParameterList", "<!--.*?-->", gv_rig_from_dice_xml},
    {"<camera\\s", "<!--.*?-->", gv_rig_from_vic3d},
    {"^cam0_fx", nullptr, gv_rig_from_named_values},
    {"\\A", "#[^\\n]*", gv_rig_from_dice_text},
};

static char *without(const char *text, const char *pattern) {
    g_autoptr(GRegex) regex =
        pattern ? g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, nullptr) : nullptr;
    char *rest = regex ? g_regex_replace_literal(regex, text, -1, 0, "", 0, nullptr) : nullptr;
    return rest ? rest : g_strdup(text);
}

static bool parse(const char *text, gv_rig *rig, GError **error) {
    size_t kind = 0;
    for (; kind + 1 < G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *mark = gv_rig_find(text, "(%s)", kinds[kind].mark);
        if (mark)
            break;
    }
    g_autofree char *bare = without(text, kinds[kind].comment);
    return kinds[kind].read(bare, rig, error);
}

/* Also makes exact a rotation that was written with few digits. */
static bool check_rig(gv_rig *rig, GError **error) {
    for (int i = 0; i < rig->count; i++)
        if (!(rig->cameras[i].lens.fx > 0 && rig->cameras[i].lens.fy > 0))
            return gv_fail(error, GV_ERROR_INVALID, "camera %d needs focal lengths above 0", i);
    if (rig->count == 1)
        return true;
    gv_mat given = rig->motion.rotation, exact = gv_axes_about(given.z, given.x);
    if (!(gv_norm(gv_minus(given.x, exact.x)) + gv_norm(gv_minus(given.y, exact.y)) +
              gv_norm(gv_minus(given.z, exact.z)) <
          1e-3))
        return gv_fail(error, GV_ERROR_INVALID, "the matrix between its cameras is not a rotation");
    rig->motion.rotation = exact;
    return gv_norm(rig->motion.shift) > 0 ||
           gv_fail(error, GV_ERROR_INVALID, "its translation is 0, which puts both cameras in one place");
}

bool gv_rig_parse(const char *text, gv_rig *rig, GError **error) {
    *rig = (gv_rig){};
    return parse(text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0), rig, error) &&
           check_rig(rig, error);
}

bool gv_rig_read(const char *path, gv_rig *rig, GError **error) {
    g_autoptr(GError) problem = nullptr;
    g_autoptr(GBytes) bytes = gv_file_read(path, &problem);
    if (!bytes)
        return gv_fail(error, GV_ERROR_INVALID, "%s", problem->message);
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = size > 0 ? g_strndup(data, size) : g_strdup("");
    if (g_str_has_prefix(text, "PK\3\4"))
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s: it is a zip archive; unpack it, and name the project's XML file", path);
    return gv_rig_parse(text, rig, &problem) ||
           gv_fail(error, GV_ERROR_INVALID, "%s: %s", path, problem->message);
}
