/* Which pixels of a template belong to a patch. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/kernels.h"

typedef struct {
    int x, y;
    gv_rectangle box;
    bool masked;         /* some pixels of the box do not belong */
    const int *bits;     /* NULL if all of `origin` belongs */
    gv_rectangle origin; /* the patch's box in the original reference */
    gv_warp to_origin;
} gv_shape;

GV_GROUP gv_shape gv_shape_whole(const gv_patch *patch) {
    gv_shape shape = {patch->x, patch->y, patch->box, false, nullptr, patch->box, {{0}}};
    return shape;
}

/* In a working reference, a patch that was cut, or that is carried pixel by pixel, keeps its material. */
GV_GROUP gv_shape gv_shape_of(const gv_track *track, int index) {
    const gv_patch *original = &track->patches[index];
    bool carried = track->working && track->description != GV_EULERIAN;
    const gv_patch *patch = carried ? &track->anchors[index].patch : original;
    gv_shape shape = gv_shape_whole(patch);
    shape.masked = patch->mask >= 0;
    shape.bits = original->mask >= 0 ? track->masks + original->mask : nullptr;
    shape.origin = original->box;
    if (carried && shape.masked)
        shape.to_origin = gv_warp_invert(gv_warp_load(track->bases, index, track->terms), GV_AFFINE_TERMS);
    return shape;
}

/* The columns that a vector of lanes covers from `left`; spare lanes repeat the last one. */
GV_GROUP gv_lane gv_shape_columns(const gv_rectangle *part, int left) {
    return gv_lane_min(gv_lane_ramp() + (float)left, gv_lane_all((float)(part->x + part->width - 1)));
}

GV_GROUP gv_ilane gv_shape_lanes_in_use(const gv_rectangle *part, int left) {
    return gv_lane_ramp() < (float)(part->x + part->width - left);
}

GV_GROUP gv_ilane gv_shape_holds(const gv_shape *shape, gv_lane x, float y) {
    const float *p = shape->to_origin.p;
    gv_lane column =
        gv_lane_floor(x + p[GV_UX] * x + (p[GV_U] + p[GV_UY] * y + 0.5F - (float)shape->origin.x));
    gv_lane row = gv_lane_floor(p[GV_VX] * x + (y + p[GV_V] + p[GV_VY] * y + 0.5F - (float)shape->origin.y));
    gv_ilane inside = (column >= 0.0F) & (row >= 0.0F) & (column < (float)shape->origin.width) &
                      (row < (float)shape->origin.height);
    if (!shape->bits)
        return inside;
    gv_ilane bit = gv_lane_to_int(gv_lane_select(inside, row, gv_lane_all(0))) * shape->origin.width +
                   gv_lane_to_int(gv_lane_select(inside, column, gv_lane_all(0)));
    gv_ilane word = gv_lane_to_bits(gv_lane_gather((const float *)shape->bits, bit >> 5));
    return inside & (((word >> (bit & 31)) & 1) != 0);
}

/* One of `tiles` parts of the box; some may be empty. */
GV_GROUP gv_rectangle gv_shape_tile(const gv_shape *shape, int tile, int tiles) {
    const gv_rectangle *box = &shape->box;
    int width = 32 * gv_div_up(gv_div_up(box->width, 32), tiles), across = gv_div_up(box->width, width);
    int height = gv_max(gv_div_up(box->height, tiles / across), 16);
    int left = tile % across * width, top = tile / across * height;
    gv_rectangle part = {box->x + left, box->y + top, gv_min(width, box->width - left),
                         gv_min(height, box->height - top)};
    if (part.height <= 0)
        part.width = part.height = 0;
    return part;
}

/* This member's part of a box, which may be empty. */
GV_GROUP gv_rectangle gv_team_share(gv_rectangle box) {
    int members = gv_team_size(), rank = gv_team_rank();
    if (members == 1)
        return box;
    int width = GV_LANES * gv_div_up(gv_div_up(box.width, GV_LANES), members),
        across = gv_div_up(box.width, width);
    int height = gv_div_up(box.height, members / across);
    gv_rectangle part = {box.x + rank % across * width, box.y + rank / across * height, width, height};
    part = gv_rectangle_meet(part, box);
    part.width = part.height > 0 ? part.width : 0;
    return part;
}

/* Gradients steer the steps but do not set where they end, so 8 bits of mantissa are enough. */
GV_GROUP gv_lane gv_gradient_pack(gv_lane x, gv_lane y) {
    gv_ilane high = (gv_lane_to_bits(x) + 0x8000) & ~0xffff, low = (gv_lane_to_bits(y) + 0x8000) >> 16;
    return gv_lane_from_bits(high | (low & 0xffff));
}

GV_GROUP gv_lane gv_gradient_along(gv_lane packed, int axis) {
    gv_ilane bits = gv_lane_to_bits(packed);
    return axis == 0 ? gv_lane_from_bits(bits & ~0xffff) : gv_lane_low_half(packed);
}

/* The partial sums of a tiled patch lie [patch][channel][value][tile], and whole vectors of tiles are read.
 */
GV_GROUP float *gv_partials(const gv_track *track, int index, int channel, int value, int values) {
    return track->partials + (((size_t)index * track->channels + channel) * values + value) * track->tiles;
}

GV_GROUP void gv_partials_store(const gv_track *track, int item, int channel, const float *sums, int values) {
    if (!gv_lane_leads())
        return;
    for (int value = 0; value < values; value++)
        gv_partials(track, item / track->tiles, channel, value, values)[item % track->tiles] = sums[value];
}

GV_GROUP void gv_partials_total(const gv_track *track, int index, int channel, float *sums, int values) {
    for (int value = 0; value < values; value++) {
        const float *tiles = gv_partials(track, index, channel, value, values);
        gv_lane sum = gv_lane_all(0);
        for (int tile = 0; tile < track->tiles; tile += GV_LANES)
            sum += gv_lane_load(tiles + tile);
        sums[value] = gv_lane_sum(sum);
    }
}
