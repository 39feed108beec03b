# Compiler flags. CFLAGS, CPPFLAGS, LDFLAGS, LDLIBS and NVCCFLAGS are the user's; V=1 shows the commands.
CFLAGS ?= -O2 -g1
say = @mkdir -p $(@D)$(if $(V),$(newline), && echo '  $1 $(patsubst $(BUILD)/obj/%,%,$@)' && )
define newline


endef

SANITIZE_FLAGS_asan := -fsanitize=address,undefined -fno-sanitize-recover=undefined -fno-omit-frame-pointer
SANITIZE_FLAGS_tsan := -fsanitize=thread -Wno-tsan
SANITIZE_FLAGS_fuzz := $(SANITIZE_FLAGS_asan) -fsanitize=fuzzer-no-link -Wno-pass-failed -Wno-unknown-pragmas
ifneq ($(SANITIZE),)
CFLAGS := -O1 -g1 $(or $(SANITIZE_FLAGS_$(SANITIZE)),$(error SANITIZE is asan, tsan or fuzz))
endif

ALL_CPPFLAGS = -D_GNU_SOURCE -DGV_VERSION='"$(VERSION)"' -Idaemon -Icuda -Iclient -Itests \
    $(patsubst -I%,-isystem %,$(LIBRARY_CPPFLAGS)) $(CPPFLAGS)
# GCC 13 knows C23 only by this name. The error holds the words of each choice setting to its enum.
LANGUAGE_FLAGS := -std=gnu2x -Wall -Wextra -Wshadow -Werror=switch -fopenmp-simd -pthread -fno-math-errno
# The sanitizers make the same checks, and see less behind the C library's.
FORTIFY := -U_FORTIFY_SOURCE $(if $(SANITIZE)$(filter -O0,$(CFLAGS)),,-D_FORTIFY_SOURCE=3)
HARDENING := $(FORTIFY) -fstack-protector-strong -fstack-clash-protection -Werror=format-security
# GCC 16.2 turns `a < 0 ? min(1, c) : min(a, c)` into `min(max(a, 1), c)`, which is wrong at a = 0, wherever
# inlining leaves that shape. This leaves out the pass that does it; tests/unit/test_compiler.c holds the case.
WORKAROUNDS := $(if $(filter 16,$(CC_MAJOR)),-fno-ssa-phiopt)
# The same objects go into the programs and the shared library.
ALL_CFLAGS = -pipe -fPIC -fno-semantic-interposition $(LANGUAGE_FLAGS) $(HARDENING) $(WORKAROUNDS) $(CFLAGS)
ALL_LDLIBS = -static-libgcc -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack \
    $(LIBRARY_LDLIBS) $(CUDA_LDLIBS) -lm $(LDLIBS)

# For `gvctl doctor`, which holds the driver's version against it.
TOOLKIT_FLAG = -DGV_CUDA_TOOLKIT=$(if $(CUDA_MAJOR),$(CUDA_MAJOR)000,0)

# A *.simd.c file is compiled once for each instruction set.
ISAS := generic $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
# NATIVE=1 builds for this machine's processor and cards alone, in a third of the time.
ifeq ($(NATIVE),1)
PROCESSOR := $(shell $(CC) -march=native -dM -E -xc /dev/null | grep -oE '__(AVX512VL|AVX2)__')
ISAS := $(if $(filter __AVX512VL__,$(PROCESSOR)),avx512,$(if $(PROCESSOR),avx2,generic))
endif
ISA_MACROS := $(ISAS:%=-DGV_HAS_%)
ISA_FLAGS_avx2 := -march=x86-64-v3
ISA_FLAGS_avx512 := -march=x86-64-v4
# Instrumenting every forced copy of the solver's mathematics takes many minutes, so sanitizer builds force none.
SIMD_CFLAGS := $(if $(SANITIZE),-Dalways_inline=unused,-O3) -fno-stack-protector -Wno-psabi

ifeq ($(CUDA),1)
# Machine code for Turing, Ampere (which Ada runs too), Hopper and both Blackwells. The driver compiles the PTX for
# any later card.
ifeq ($(NATIVE),1)
CUDA_ARCHS ?= $(or $(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)), \
    $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | sort -nu)),75)
endif
CUDA_ARCHS ?= 75 80 90 100 120
CUDA_ARCHS := $(CUDA_ARCHS)
# Making PTX takes as long as making machine code from it, so all cards share the oldest one's. Only the matrix
# instructions of cuda/nearest have a form for Ampere and later.
gencode = $(foreach code,$(1:%=sm_%) $(if $(filter $(lastword $(CUDA_ARCHS)),$1),compute_$(firstword $1)), \
    -gencode arch=compute_$(firstword $1),code=$(code))
GENCODE = $(call gencode,$(CUDA_ARCHS))
$(BUILD)/obj/cuda/nearest/%: GENCODE = \
    $(call gencode,$(filter 75,$(CUDA_ARCHS))) $(call gencode,$(filter-out 75,$(CUDA_ARCHS)))
ALL_NVCCFLAGS = -O3 -std=c++20 -ccbin $(CUDA_HOST_CXX) -Xfatbin -compress-all \
    -Xcompiler -fstack-protector-strong,-fno-exceptions,-fPIC $(FORTIFY) $(NVCCFLAGS)
# NVIDIA's packages and conda's keep the runtime in different folders. The little of the C++ library that it needs
# is linked in, since the compiler's own copy may belong to no package.
CUDA_LDLIBS := $(addprefix -L,$(dir $(wildcard $(CUDA_ROOT)/lib64/libcudart_static.a \
    $(CUDA_ROOT)/lib/libcudart_static.a))) -lcudart_static -l:libstdc++.a -Wl,--exclude-libs,libstdc++.a -ldl -lrt
endif
