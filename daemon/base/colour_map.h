/* Perceptually uniform colour scales. Any thread. */
#pragma once

#include <stdint.h>

/* export.colours. The first stands for a choice that is yet to be made, and draws as viridis. */
typedef enum {
    GV_COLOURS_AUTO,
    GV_COLOURS_VIRIDIS,
    GV_COLOURS_DIVERGING,
    GV_COLOURS_INFERNO,
    GV_COLOURS_GREY,
} gv_colours;

/* The colour at t, from 0 to 1; beyond them, and for NaN, that of an end. */
static inline void gv_colour_map(gv_colours map, double t, uint8_t rgb[3]) {
    /* Evenly spaced stops of viridis and inferno, by Smith, van der Walt and Firing (CC0), and of Moreland's
     * cool to warm. */
    enum { STEPS = 16 };
    static const uint8_t viridis[STEPS + 1][3] = {
        {68, 1, 84},    {72, 24, 106},  {71, 45, 123},  {66, 64, 134},  {59, 82, 139},  {51, 99, 141},
        {44, 114, 142}, {38, 130, 142}, {33, 145, 140}, {31, 160, 136}, {40, 174, 128}, {63, 188, 115},
        {94, 201, 98},  {132, 212, 75}, {173, 220, 48}, {216, 226, 25}, {253, 231, 37}};
    static const uint8_t inferno[STEPS + 1][3] = {
        {0, 0, 4},      {11, 7, 36},    {33, 12, 74},   {61, 9, 101},    {87, 16, 110},  {113, 25, 110},
        {138, 34, 106}, {163, 44, 97},  {188, 55, 84},  {210, 70, 68},   {228, 90, 49},  {241, 115, 29},
        {249, 142, 9},  {252, 172, 17}, {249, 203, 53}, {242, 234, 105}, {252, 255, 164}};
    static const uint8_t diverging[STEPS + 1][3] = {
        {59, 76, 192},   {77, 104, 215},  {98, 130, 234},  {119, 154, 247}, {141, 176, 254}, {163, 194, 255},
        {184, 208, 249}, {204, 217, 238}, {221, 221, 221}, {236, 211, 197}, {245, 196, 173}, {247, 177, 148},
        {244, 154, 123}, {236, 127, 99},  {222, 96, 77},   {203, 62, 56},   {180, 4, 38}};
    const uint8_t (*stops)[3] = map == GV_COLOURS_DIVERGING ? diverging
                                : map == GV_COLOURS_INFERNO ? inferno
                                                            : viridis;
    double position = t > 0 ? (t < 1 ? t : 1) * STEPS : 0;
    int below = position < STEPS ? (int)position : STEPS - 1;
    for (int i = 0; i < 3; i++) {
        double level = stops[below][i] + (position - below) * (stops[below + 1][i] - stops[below][i]);
        rgb[i] = (uint8_t)((map == GV_COLOURS_GREY ? 20 + 215 * position / STEPS : level) + 0.5);
    }
}
