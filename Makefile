# `make help` lists the targets. This file builds; everything else is in config/make/.
VERSION := 0.1.0
SANITIZE ?=
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(SANITIZE),0,$(if $(NVCC),1,0))
LAUNCHER ?= $(shell command -v ccache)
# Debian's Python packages belong to this interpreter, whatever comes first on the PATH.
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all test-programs clean help
# A sanitizer's runtime cannot be loaded into Python, so those builds test the library's code through C alone.
SHARED_LIBRARY := $(BUILD)/libgpuvision.so.0
all: $(BUILD)/gpuvisiond $(BUILD)/gvctl $(if $(SANITIZE),,$(SHARED_LIBRARY)) ## build the daemon, gvctl and the library
	@$(if $(filter 1,$(NATIVE)),rm -f,touch) $(BUILD)/portable

# Empty when the goals compile nothing. They then need no compiler, and leave the build folder as it is.
COMPILES := $(filter-out clean help deps uninstall,$(or $(MAKECMDGOALS),all))
include $(addprefix config/make/,packages.mk compilers.mk toolchain.mk)

find = $(sort $(shell find $1 -name '$2' 2>/dev/null))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(filter-out %.simd.c,$1)) \
    $(foreach isa,$(ISAS),$(patsubst %,$(BUILD)/obj/%.$(isa).o,$(filter %.simd.c,$1)))
# $(call stamp,NAME,TEXT) is a file that is rewritten when TEXT changes, for rules that depend on a variable.
stamp = $(BUILD)/stamps/$1$(if $(COMPILES),$(shell mkdir -p $(BUILD)/stamps; f=$(BUILD)/stamps/$1; \
    t='$(subst ','\'',$2)'; [ -e $$f ] && [ "$$(cat $$f)" = "$$t" ] || printf '%s' "$$t" >$$f))

CUDA_SOURCES := $(if $(filter 1,$(CUDA)),$(call find,cuda,*.cu),cuda/absent.c)
# The slowest come first, so that a parallel build does not end by waiting for one of them.
LIBRARY_OBJECTS := $(call objects,$(CUDA_SOURCES)) $(call objects,$(call find,daemon,*.simd.c)) \
    $(call objects,$(filter-out daemon/main.c %.simd.c,$(call find,daemon,*.c)))
CLIENT_OBJECTS := $(call objects,$(filter-out client/examples/%,$(call find,client,*.c)))
SUPPORT_OBJECTS := $(call objects,$(call find,tests/support,*.c))
# Every tests/*/{test,bench,tool}_*.c is a program, and so is every such .cu file in a CUDA build.
PROGRAM_SOURCES := $(wildcard $(foreach kind,test bench tool, \
    tests/*/$(kind)_*.c $(if $(filter 1,$(CUDA)),tests/*/$(kind)_*.cu)))
TEST_PROGRAMS := $(addprefix $(BUILD)/,$(basename $(filter-out tests/support/%,$(PROGRAM_SOURCES))))
TEST_LIBRARIES := $(BUILD)/libsupport.a $(BUILD)/libinternal.a

test-programs: $(TEST_PROGRAMS)

$(BUILD)/libinternal.a: $(LIBRARY_OBJECTS) $(call stamp,library,$(LIBRARY_OBJECTS))
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS) $(call stamp,support,$(SUPPORT_OBJECTS))
$(BUILD)/%.a:
	$(call say,AR)rm -f $@ && $(AR) rcsTP $@ $(filter %.o,$^)

LINK = $(call say,LINK)$(CC) $(ALL_CFLAGS) -pie $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(ALL_LDLIBS)
$(BUILD)/gpuvisiond: $(call objects,daemon/main.c) $(BUILD)/libinternal.a
	$(LINK)
$(BUILD)/gvctl: $(CLIENT_OBJECTS) $(BUILD)/libinternal.a $(call stamp,client,$(CLIENT_OBJECTS))
	$(LINK)
$(SHARED_LIBRARY): $(call objects,$(call find,daemon/library,*.c)) $(BUILD)/libinternal.a config/libgpuvision.map
	$(call say,LINK)$(CC) $(ALL_CFLAGS) -shared $(LDFLAGS) -Wl,-soname,$(@F),--version-script=config/libgpuvision.map \
	    -Wl,-z,defs,-z,nodelete -o $@ $(filter %.o %.a,$^) $(ALL_LDLIBS)
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.c.o $(TEST_LIBRARIES)
	$(LINK)
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.cu.o $(TEST_LIBRARIES)
	$(LINK)

C_STAMP := $(call stamp,cc,$(CC) $(CC_MAJOR) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(SIMD_CFLAGS))
COMPILE = $(call say,CC)$(LAUNCHER) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
$(BUILD)/precompiled.h.gch: config/precompiled.h $(C_STAMP)
	$(call say,CC)cp $< $(@D) && $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -x c-header -o $@ $(basename $@)
$(BUILD)/obj/%.c.o: %.c $(BUILD)/precompiled.h.gch
	$(COMPILE) -include $(BUILD)/precompiled.h
define isa_rule
$$(BUILD)/obj/%.c.$1.o: %.c $$(C_STAMP)
	$$(COMPILE) $$(SIMD_CFLAGS) -DGV_ISA=$1 $$(ISA_FLAGS_$1)
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))
# The assembler embeds the page, unseen by the compiler's dependency list and by ccache.
$(BUILD)/obj/client/view/assets.c.o: $(wildcard client/view/page/*)
$(BUILD)/obj/client/view/assets.c.o: LAUNCHER :=
$(BUILD)/obj/client/doctor/driver.c.o: $(call stamp,toolkit,$(TOOLKIT_FLAG))
$(BUILD)/obj/client/doctor/driver.c.o: private ALL_CPPFLAGS += $(TOOLKIT_FLAG)
$(BUILD)/obj/daemon/cpu/cpu_backend.c.o: $(call stamp,isas,$(ISA_MACROS))
$(BUILD)/obj/daemon/cpu/cpu_backend.c.o: private ALL_CPPFLAGS += $(ISA_MACROS)
ifeq ($(CUDA),1)
$(BUILD)/obj/%.cu.o: %.cu $(call stamp,nvcc,$(NVCC) $(ALL_CPPFLAGS) $(ALL_NVCCFLAGS) $(GENCODE))
	$(call say,NVCC)$(LAUNCHER) $(NVCC) $(ALL_CPPFLAGS) $(ALL_NVCCFLAGS) $(GENCODE) \
	    -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
endif

include $(addprefix config/make/,install.mk check.mk fuzz.mk bench.mk bundle.mk)
-include $(call find,$(BUILD)/obj,*.d)

clean: ## remove everything that was built
	rm -rf $(BUILD)

help:
	@sed -n 's/^\([a-z-]*\):.* ## /\1|/p' Makefile config/make/*.mk | awk -F'|' '{printf "  %-14s%s\n", $$1, $$2}'
