/* Why a point, sector or gauge was or was not measured. The numbers are part of the wire and file formats. */
#pragma once

typedef enum {
    GV_STATUS_OK,
    GV_STATUS_MASKED,          /* outside the region, or too little of the subset is inside it */
    GV_STATUS_NO_TEXTURE,      /* the reference is flat or striped here */
    GV_STATUS_OUT_OF_VIEW,     /* the subset reaches past the image */
    GV_STATUS_NOT_CONVERGED,   /* the iteration limit came first */
    GV_STATUS_LOW_CORRELATION, /* the best fit does not match well enough */
    GV_STATUS_OUTLIER,         /* it disagrees with its neighbours, or none confirms it */
    GV_STATUS_COUNT
} gv_status;

/* Ends with NULL. */
static inline const char *const *gv_status_names(void) {
    static const char *const names[GV_STATUS_COUNT + 1] = {
        "ok", "masked", "no_texture", "out_of_view", "not_converged", "low_correlation", "outlier"};
    return names;
}

static inline const char *gv_status_name(int status) {
    return status >= 0 && status < GV_STATUS_COUNT ? gv_status_names()[status] : "unknown";
}
