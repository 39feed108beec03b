/* For clang-tidy alone: nvcc's built-in functions that clang's CUDA headers do not declare. */
#pragma once

template <class T> __device__ T __ldca(const T *from);
template <class T> __device__ T __ldcg(const T *from);
template <class T> __device__ T __ldcs(const T *from);
template <class T> __device__ T __ldcv(const T *from);
template <class T> __device__ void __stcg(T *to, T value);
template <class T> __device__ void __stcs(T *to, T value);
template <class T> __device__ void __stwt(T *to, T value);
