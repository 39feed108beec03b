# Compiler flags. CFLAGS, CPPFLAGS, LDFLAGS, LDLIBS and NVCCFLAGS are the user's; V=1 shows the commands.
CFLAGS ?= -O2 -g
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
LANGUAGE_FLAGS := -std=gnu11 -Wall -Wextra -Wshadow -fopenmp-simd -pthread -fno-math-errno
ALL_CFLAGS = $(LANGUAGE_FLAGS) -fstack-protector-strong $(CFLAGS)
ALL_LDLIBS = -Wl,--as-needed,-z,relro,-z,now $(LIBRARY_LDLIBS) $(CUDA_LDLIBS) -lm $(LDLIBS)

# For `gvctl doctor`, which holds the driver's version against it.
TOOLKIT_FLAG = -DGV_CUDA_TOOLKIT=$(or $(CUDA_TOOLKIT),0)

# A *.simd.c file is compiled once for each instruction set.
ISAS := generic $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
ISA_FLAGS_avx2 := -march=x86-64-v3
ISA_FLAGS_avx512 := -march=x86-64-v4
# Instrumenting every forced copy of the solver's mathematics takes many minutes, so sanitizer builds force none.
SIMD_CFLAGS := $(if $(SANITIZE),-Dalways_inline=unused,-O3) -fno-stack-protector -Wno-psabi

ifeq ($(CUDA),1)
# Machine code for Turing, Ampere (which Ada runs too) and Hopper, as far as this nvcc knows them. The driver
# compiles the last one's PTX for any later card.
ifndef CUDA_ARCHS
CUDA_ARCHS := $(or $(filter $(patsubst compute_%,%,$(shell $(NVCC) --list-gpu-arch)),75 80 90), \
    $(error $(NVCC) is missing or too old; CUDA=0 builds without it))
endif
CUDA_TOOLKIT := $(shell $(NVCC) --version | sed -n 's/.*release \([0-9]*\)\..*/\1000/p')
CUDA_ROOT := $(realpath $(dir $(realpath $(shell command -v $(NVCC))))..)
ALL_NVCCFLAGS = -O3 -std=c++17 -lineinfo $(foreach a,$(CUDA_ARCHS),-gencode arch=compute_$a,code=sm_$a) \
    -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS)) $(NVCCFLAGS)
ifneq ($(filter 11000 12000,$(CUDA_TOOLKIT)),)
ALL_NVCCFLAGS += -include config/nvcc-glib.h
endif
# NVIDIA's packages and conda's keep the runtime in different folders; Debian's is on the linker's own path.
CUDA_LDLIBS := $(addprefix -L,$(dir $(wildcard $(CUDA_ROOT)/lib64/libcudart_static.a \
    $(CUDA_ROOT)/lib/libcudart_static.a))) -lcudart_static -lstdc++ -ldl -lrt
endif
