/* GV_SUMMING(a, b) before a loop lets the CPU add into those variables in any order, and so in vectors. */
#pragma once

#ifdef __CUDACC__
#define GV_SUMMING(...)
#else
#define GV_SUMMING_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define GV_SUMMING(...) GV_SUMMING_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#endif
