/* A control request, from its parts to a checked command and, for `set`, to new settings. */
#include "fuzz/fuzz.h"
#include "net/wire.h"
#include "schema/commands.h"
#include "schema/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static gv_settings *defaults;
    if (!defaults)
        defaults = gv_settings_defaults();
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) parts = gv_fuzz_parts(data, size);
    g_autoptr(gv_wire_message) request = gv_wire_parse(parts, 0, false, &error);
    bool accepted = request && gv_command_check(request->header, &error);
    for (int i = 0; accepted && i < request->arrays.count; i++)
        gv_fuzz_touch(request->arrays.items[i].data, gv_array_bytes(&request->arrays.items[i]));
    const cJSON *patch = accepted ? gv_json_at(request->header, "settings") : nullptr;
    g_autoptr(gv_settings) settings = patch ? gv_settings_patch(defaults, patch, &error) : nullptr;
    gv_fuzz_check_outcome(patch ? settings != nullptr : accepted, error);
    return 0;
}
