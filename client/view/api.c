#include "view/api.h"

#include "base/colour_map.h"
#include "base/status.h"
#include "connection.h"
#include "lab/check.h"
#include "schema/quantities.h"
#include "schema/settings.h"
#include "view/journal.h"
#include "view/viewers.h"

struct gv_api {
    const gv_target *target;
    gv_reviewer *reviewer; /* or else the next two */
    gv_journal *journal;
    gv_viewers *viewers;
};

gv_api *gv_api_new(const gv_target *target, gv_reviewer *reviewer) {
    gv_api *api = g_new(gv_api, 1);
    *api = reviewer ? (gv_api){.reviewer = reviewer}
                    : (gv_api){target, nullptr, gv_journal_new(target), gv_viewers_new(target)};
    return api;
}

/* Takes the reply. False if there is none. */
static bool send_reply(struct mg_connection *http, cJSON *reply) {
    if (!reply)
        return false;
    gv_http_send_json(http, GV_HTTP_OK, reply);
    cJSON_Delete(reply);
    return true;
}

/* Each request has a connection of its own, so that a slow one keeps no other waiting. */
static bool answer_request(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    g_autoptr(gv_connection) daemon = gv_connection_new(api->target);
    return send_reply(http, gv_connection_ask(daemon, cJSON_Duplicate(body, true), error));
}

static bool answer_check(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    (void)body;
    g_autoptr(gv_connection) daemon = gv_connection_new(api->target);
    return send_reply(http, gv_check_run(daemon, GV_CHECK_FRAMES, error));
}

/* What the page shares with the rest of the program, and so does not spell out again. */
static bool answer_tables(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    (void)body;
    (void)error;
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddBoolToObject(reply, "review", api->reviewer != nullptr);
    cJSON *statuses = cJSON_AddArrayToObject(reply, "statuses");
    for (int status = 0; status < GV_STATUS_COUNT; status++)
        cJSON_AddItemToArray(statuses, cJSON_CreateString(gv_status_name(status)));
    cJSON *menu = cJSON_AddObjectToObject(reply, "quantities");
    for (const gv_quantity *row = gv_quantities; row->name; row++) {
        if (!(row->uses & GV_IN_MENU))
            continue;
        cJSON *entry = cJSON_AddObjectToObject(menu, row->name);
        cJSON_AddStringToObject(entry, "menu", row->label);
        cJSON_AddStringToObject(entry, "symbol", row->symbol);
        cJSON_AddStringToObject(entry, "kind", gv_quantity_kind_name(row->kind));
        cJSON_AddStringToObject(entry, "unit", row->unit);
        if (row->in_mm)
            cJSON_AddStringToObject(entry, "in_mm", row->in_mm);
        if (row->derivation)
            cJSON_AddStringToObject(entry, "derivation", row->derivation);
    }
    cJSON *maps = cJSON_AddObjectToObject(reply, "colours");
    const char *const *names = gv_settings_row("export.colours")->choices;
    for (gv_colours map = GV_COLOURS_VIRIDIS; names[map]; map++) {
        cJSON *colours = cJSON_AddArrayToObject(maps, names[map]);
        for (int i = 0; i <= UINT8_MAX; i++) {
            uint8_t rgb[3];
            gv_colour_map(map, (double)i / UINT8_MAX, rgb);
            cJSON_AddItemToArray(colours, cJSON_CreateIntArray((int[]){rgb[0], rgb[1], rgb[2]}, 3));
        }
    }
    return send_reply(http, reply);
}

static bool answer_journal(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    (void)error;
    double from = gv_json_number(body, "from", 0);
    g_autoptr(GString) text = gv_journal_read(api->journal, (int64_t)CLAMP(from, 0, 1e15));
    gv_http_send(http, GV_HTTP_OK, "application/json", text->str, text->len);
    return true;
}

static bool answer_preview(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    const char *id = gv_json_string(body, "id", "");
    g_autofree char *topic = g_strdup_printf("preview/%s;%s", gv_json_string(body, "view", ""), id);
    g_autoptr(GPtrArray) parts = gv_viewers_pull(api->viewers, id, topic, error);
    if (parts)
        gv_http_send_parts(http, parts);
    return parts != nullptr;
}

static bool answer_review(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    g_autoptr(GPtrArray) parts = gv_reviewer_ask(api->reviewer, body, error);
    if (parts && parts->len == 1)
        gv_http_send(http, GV_HTTP_OK, "application/json", g_bytes_get_data(parts->pdata[0], nullptr),
                     g_bytes_get_size(parts->pdata[0]));
    else if (parts)
        gv_http_send_parts(http, parts);
    return parts != nullptr;
}

/* Only what this review has saved, by its place in that list. */
static bool answer_download(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error) {
    g_autoptr(cJSON) request = gv_request_new("status");
    g_autoptr(GPtrArray) parts = gv_reviewer_ask(api->reviewer, request, error);
    if (!parts)
        return false;
    g_autoptr(cJSON) status =
        cJSON_ParseWithLength(g_bytes_get_data(parts->pdata[0], nullptr), g_bytes_get_size(parts->pdata[0]));
    const char *path = cJSON_GetStringValue(cJSON_GetArrayItem(
        gv_json_at(status, "review.saved"), (int)CLAMP(gv_json_number(body, "index", -1), -1, G_MAXINT)));
    if (!path)
        return gv_fail(error, GV_ERROR_INVALID, "no such file has been saved");
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (file)
        gv_http_send(http, GV_HTTP_OK, "application/octet-stream", g_mapped_file_get_contents(file),
                     g_mapped_file_get_length(file));
    return file != nullptr;
}

typedef bool answerer(gv_api *api, const cJSON *body, struct mg_connection *http, GError **error);

static bool dispatch(gv_api *api, const char *name, struct mg_connection *http, GError **error) {
    static const struct {
        const char *name;
        answerer *live, *review;
    } calls[] = {{"request", answer_request, answer_review},
                 {"tables", answer_tables, answer_tables},
                 {"check", .live = answer_check},
                 {"journal", .live = answer_journal},
                 {"preview", .live = answer_preview},
                 {"download", .review = answer_download}};
    g_autoptr(cJSON) body = gv_http_read_json(http, error);
    if (!body)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        answerer *answer = api->reviewer ? calls[i].review : calls[i].live;
        if (answer && g_str_equal(calls[i].name, name))
            return answer(api, body, http, error);
    }
    return gv_fail(error, GV_ERROR_INVALID, "there is no such call");
}

void gv_api_answer(gv_api *api, const char *name, struct mg_connection *http) {
    g_autoptr(GError) error = nullptr;
    if (!dispatch(api, name, http, &error))
        send_reply(http, gv_wire_refusal(error));
}
