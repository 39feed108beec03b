BUILD ?= build
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
CUDA_ARCHS ?= 75 80 90
LAUNCHER ?= $(shell command -v ccache)

PACKAGES := glib-2.0 gio-2.0 aravis-0.8 libzmq libcjson libsystemd GraphicsMagick hdf5
CPPFLAGS += -D_GNU_SOURCE -Idaemon -Icuda -Iclient -Itests \
    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(PACKAGES)))
CFLAGS ?= -O2 -g
BASE_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -fopenmp -pthread -fno-math-errno
LDLIBS += -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lcivetweb -fopenmp -pthread -lm
NVCCFLAGS := -O3 -std=c++17 -lineinfo $(foreach a,$(CUDA_ARCHS),-gencode arch=compute_$a,code=sm_$a) \
    -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))

# A *.simd.c file is compiled once for each instruction set.
ISAS := generic $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_avx2 := -march=x86-64-v3
ISA_FLAGS_avx512 := -march=x86-64-v4

find = $(sort $(shell find $1 -name '$2' 2>/dev/null))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(filter-out %.simd.c,$1)) \
    $(foreach isa,$(ISAS),$(patsubst %,$(BUILD)/obj/%.$(isa).o,$(filter %.simd.c,$1)))

ifeq ($(CUDA),1)
CUDA_SOURCES := $(call find,cuda,*.cu)
LDLIBS += -L$(dir $(realpath $(NVCC)))../lib64 -lcudart_static -lstdc++ -ldl -lrt
else
CUDA_SOURCES := cuda/absent.c
endif

LIBRARY_OBJECTS := $(call objects,$(filter-out daemon/main.c,$(call find,daemon,*.c)) $(CUDA_SOURCES))
SUPPORT_OBJECTS := $(call objects,$(call find,tests/support,*.c))
# Every tests/*/{test,bench,tool}_*.c is a program.
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c tests/*/bench_*.c tests/*/tool_*.c))

.PHONY: all test-programs
.SECONDARY:
all: $(BUILD)/gpuvisiond $(BUILD)/gvctl
test-programs: $(TEST_PROGRAMS)

$(BUILD)/libgpuvision.a: $(LIBRARY_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a:
	@mkdir -p $(@D) && rm -f $@ && $(AR) rcsTP $@ $^

$(BUILD)/gpuvisiond: $(call objects,daemon/main.c) $(BUILD)/libgpuvision.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
$(BUILD)/gvctl: $(call objects,$(call find,client,*.c)) $(BUILD)/libgpuvision.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.c.o $(BUILD)/libsupport.a $(BUILD)/libgpuvision.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(LAUNCHER) $(CC) $(CPPFLAGS) $(BASE_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
$(BUILD)/obj/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(LAUNCHER) $(NVCC) $(CPPFLAGS) $(NVCCFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
define isa_rule
$$(BUILD)/obj/%.c.$1.o: %.c
	@mkdir -p $$(@D)
	$$(LAUNCHER) $$(CC) $$(CPPFLAGS) $$(BASE_CFLAGS) $$(CFLAGS) -O3 -Wno-psabi -DGV_ISA=$1 $$(ISA_FLAGS_$1) -MMD -MP -c -o $$@ $$<
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

MAKEFLAGS += --no-builtin-rules
-include $(call find,$(BUILD)/obj,*.d)
