# Which compilers are used. GCC 16 is the project's; GPU hosts have GCC 13 and CUDA 13.0, the oldest that will do.
OLDEST_GCC := 13
OLDEST_CUDA := 13
major = $(firstword $(subst ., ,$(shell $1 -dumpversion 2>/dev/null)))
# $(call at_least,A,B) is not empty if the number A is B or more.
at_least = $(shell [ "$1" -ge "$2" ] 2>/dev/null && echo yes)

ifeq ($(origin CC),default)
CC := $(if $(shell command -v gcc-16),gcc-16,gcc)
endif

ifneq ($(COMPILES),)
CC_MAJOR := $(call major,$(CC))
# The fuzzers are built by clang, whose numbers are higher.
ifeq ($(call at_least,$(CC_MAJOR),$(OLDEST_GCC)),)
$(error gpuvisiond is written in C23 and needs GCC 16, or at least GCC $(OLDEST_GCC), but $(CC) is \
    $(if $(CC_MAJOR),version $(CC_MAJOR),not installed). Name a newer one with CC=PATH; conda-forge has them)
endif

ifeq ($(CUDA),1)
CUDA_MAJOR := $(shell $(NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
ifeq ($(call at_least,$(CUDA_MAJOR),$(OLDEST_CUDA)),)
$(error The CUDA back end needs CUDA $(OLDEST_CUDA).0 or later, but $(NVCC) is \
    $(if $(CUDA_MAJOR),from CUDA $(CUDA_MAJOR),not there). Name a newer one with NVCC=PATH, or build without it: CUDA=0)
endif
CUDA_ROOT := $(realpath $(dir $(realpath $(shell command -v $(NVCC))))..)

# nvcc refuses a host compiler newer than itself: CUDA 13.0 takes up to GCC 15. Its own header has the limit.
NEWEST_HOST := $(or $(shell sed -n 's/^.if __GNUC__ > \([0-9]*\)$$/\1/p' \
    $(CUDA_ROOT)/include/crt/host_config.h 2>/dev/null),15)
ifndef CUDA_HOST_CXX
CUDA_HOST_CXX := $(firstword $(foreach cxx,$(CXX) g++-15 g++-14 g++-13 /usr/bin/g++, \
    $(if $(call at_least,$(NEWEST_HOST),$(call major,$(cxx))),$(shell command -v $(cxx)))))
endif
ifeq ($(CUDA_HOST_CXX),)
$(error nvcc needs a g++ no newer than $(NEWEST_HOST) beside it. Install one, name it with CUDA_HOST_CXX=PATH, or \
    build without the CUDA back end: CUDA=0)
endif
endif
endif
