/* Asks NVIDIA's driver library directly, so that gvctl needs neither the toolkit nor the kernels. */
#include "doctor/doctor.h"

#include <dlfcn.h>

/* Values from the CUDA driver API. */
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, NO_DEVICE = 100, DRIVER_MISMATCH = 803 };
enum { NVIDIA_VENDOR = 0x10de, DISPLAY_CLASS = 0x03, OLDEST_CAPABILITY = 75 };

/* The toolkit that the daemon was built with, as CUDA numbers versions; 0 without one. */
constexpr int toolkit = GV_CUDA_TOOLKIT;

typedef struct {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*get)(int *device, int ordinal);
    int (*name)(char *name, int size, int device);
    int (*attribute)(int *value, int attribute, int device);
} driver_api;

static bool load_driver(driver_api *api) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return false;
    *api = (driver_api){dlsym(library, "cuInit"),           dlsym(library, "cuDriverGetVersion"),
                        dlsym(library, "cuDeviceGetCount"), dlsym(library, "cuDeviceGet"),
                        dlsym(library, "cuDeviceGetName"),  dlsym(library, "cuDeviceGetAttribute")};
    return api->init && api->version && api->count && api->get && api->name && api->attribute;
}

static bool card_is_fitted(void) {
    g_auto(GStrv) devices = gv_doctor_glob("/sys/bus/pci/devices/*");
    for (char **device = devices; *device; device++)
        if (gv_doctor_read_number(*device, "vendor", 0) == NVIDIA_VENDOR &&
            gv_doctor_read_number(*device, "class", 0) >> 16 == DISPLAY_CLASS)
            return true;
    return false;
}

static void check_version(const driver_api *api, cJSON *findings) {
    int version = 0;
    api->version(&version);
    int major = version / 1000, minor = version % 1000 / 10;
    if (!toolkit)
        gv_finding_add(findings, "driver", GV_FINDING_PROBLEM,
                       "install the CUDA toolkit, then build and install again with nvcc on the PATH",
                       "the driver offers CUDA %d.%d, but this build has no CUDA back end", major, minor);
    else if (major < toolkit / 1000)
        gv_finding_add(findings, "driver", GV_FINDING_PROBLEM,
                       "update the NVIDIA driver, or build again with a toolkit no newer than it",
                       "the driver offers CUDA %d.%d, and this build needs CUDA %d", major, minor,
                       toolkit / 1000);
    else
        gv_finding_add(findings, "driver", GV_FINDING_OK, nullptr, "the driver offers CUDA %d.%d", major,
                       minor);
}

static void check_card(const driver_api *api, int ordinal, cJSON *findings) {
    char name[128] = "";
    int device = 0, major = 0, minor = 0;
    api->get(&device, ordinal);
    api->name(name, sizeof name, device);
    api->attribute(&major, CAPABILITY_MAJOR, device);
    api->attribute(&minor, CAPABILITY_MINOR, device);
    gv_finding_add(
        findings, "gpu", major * 10 + minor < OLDEST_CAPABILITY ? GV_FINDING_ADVICE : GV_FINDING_OK,
        "this card is older than Turing (7.5): choose another with cuda.device, or set backend=cpu",
        "cuda.device=%d is %s, compute capability %d.%d", ordinal, name, major, minor);
}

static const char *fix_for(int status) {
    if (status == DRIVER_MISMATCH)
        return "reboot: the driver was updated, and the old kernel module is still loaded";
    if (status == NO_DEVICE && g_getenv("CUDA_VISIBLE_DEVICES"))
        return "unset CUDA_VISIBLE_DEVICES, which may be hiding the card";
    return "see what `nvidia-smi` says, then load the modules: sudo nvidia-modprobe -u -c 0";
}

void gv_doctor_check_driver(cJSON *findings) {
    driver_api api;
    bool loaded = load_driver(&api);
    int status = loaded ? api.init(0) : NO_DEVICE, count = 0;
    if (status == NO_DEVICE && !card_is_fitted()) {
        gv_finding_add(findings, "driver", GV_FINDING_OK, nullptr, "no NVIDIA GPU: the CPU back end is used");
    } else if (!loaded) {
        gv_finding_add(findings, "driver", GV_FINDING_PROBLEM,
                       "install it and reboot. Debian (non-free): sudo apt install nvidia-driver libcuda1; "
                       "Ubuntu: sudo ubuntu-drivers install",
                       "an NVIDIA card is fitted, but its driver (libcuda.so.1) is not installed");
    } else if (status != 0) {
        gv_finding_add(findings, "driver", GV_FINDING_PROBLEM, fix_for(status),
                       "the NVIDIA driver does not start (CUDA error %d)", status);
    } else {
        check_version(&api, findings);
        api.count(&count);
        for (int ordinal = 0; ordinal < count; ordinal++)
            check_card(&api, ordinal, findings);
    }
}
