/* A perceptually uniform colour scale. Any thread. */
#pragma once

#include <stdint.h>

/* The colour at t, from 0 to 1; beyond them, and for NaN, that of an end. */
static inline void gv_colour_map(double t, uint8_t rgb[3]) {
    /* Evenly spaced stops of viridis, by Smith, van der Walt and Firing (CC0). */
    enum { STEPS = 16 };
    static const uint8_t stops[STEPS + 1][3] = {
        {68, 1, 84},    {72, 24, 106},  {71, 45, 123},  {66, 64, 134},  {59, 82, 139},  {51, 99, 141},
        {44, 114, 142}, {38, 130, 142}, {33, 145, 140}, {31, 160, 136}, {40, 174, 128}, {63, 188, 115},
        {94, 201, 98},  {132, 212, 75}, {173, 220, 48}, {216, 226, 25}, {253, 231, 37}};
    double position = t > 0 ? (t < 1 ? t : 1) * STEPS : 0;
    int below = position < STEPS ? (int)position : STEPS - 1;
    for (int i = 0; i < 3; i++)
        rgb[i] =
            (uint8_t)(stops[below][i] + (position - below) * (stops[below + 1][i] - stops[below][i]) + 0.5);
}
