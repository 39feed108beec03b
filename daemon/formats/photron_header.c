#include "formats/photron_header.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static const struct {
    size_t offset;
    const char *label, *parent, *element;
} facts[] = {
    {offsetof(gv_photron_header, width), "\nImage Width : ", "imageDataInfo", "width"},
    {offsetof(gv_photron_header, height), "\nImage Height : ", "imageDataInfo", "height"},
    {offsetof(gv_photron_header, bits), "\nColor Bit : ", "imageDataInfo", "bit"},
    {offsetof(gv_photron_header, frames), "\nTotal Frame : ", "frameInfo", "totalFrame"},
    {offsetof(gv_photron_header, rate), "\nRecord Rate(fps) : ", "recordInfo", "recordRate"},
    {offsetof(gv_photron_header, step), "\nSave Step : ", "frameInfo", "skipFrame"},
};

static void take_text(GMarkupParseContext *context, const char *text, gsize length, void *header, GError **) {
    GSList *open = (GSList *)g_markup_parse_context_get_element_stack(context);
    guint depth = g_slist_length(open);
    g_autofree char *number = g_strndup(text, length);
    for (size_t i = 0; depth > 2 && i < G_N_ELEMENTS(facts); i++)
        if (g_str_equal(open->data, facts[i].element) &&
            g_str_equal(g_slist_nth_data(open, depth - 2), facts[i].parent))
            *(double *)((char *)header + facts[i].offset) = g_ascii_strtod(number, nullptr);
}

static bool read_xml(const char *start, size_t size, gv_photron_header *header, GError **error) {
    static const char closing[] = "</cih>";
    static const GMarkupParser parser = {.text = take_text};
    const char *end = memmem(start, size, closing, strlen(closing));
    g_autofree char *xml = g_utf8_make_valid(start, end ? end + strlen(closing) - start : (gssize)size);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, header, nullptr);
    return g_markup_parse_context_parse(context, xml, -1, error) &&
           g_markup_parse_context_end_parse(context, error);
}

bool gv_photron_header_read(const char *path, gv_photron_header *header, GError **error) {
    static const char opening[] = "<cih>";
    g_autofree char *bytes = nullptr;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    const char *xml = memmem(bytes, size, opening, strlen(opening));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        const char *line = xml ? nullptr : strstr(bytes, facts[i].label);
        *(double *)((char *)header + facts[i].offset) =
            line ? g_ascii_strtod(line + strlen(facts[i].label), nullptr) : NAN;
    }
    if (!xml || read_xml(xml, size - (size_t)(xml - bytes), header, error))
        return true;
    g_prefix_error(error, "%s is damaged: ", path);
    return false;
}
