# Tests and lint.
JOBS ?= $(shell nproc)
# For a make within a recipe: every core, unless the user chose -j.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
SANITIZERS ?= asan tsan

.PHONY: test lint format lint-format lint-includes lint-c lint-simd lint-cuda lint-python lint-js lint-shell oldest
test: ## run the tests, plain and under sanitizers (ONLY=word picks files, SANITIZERS= leaves those out)
	@$(call need,test)
	@$(MAKE) $(PARALLEL) all test-programs
	@$(foreach s,$(SANITIZERS),$(MAKE) $(PARALLEL) SANITIZE=$s CUDA=0 BUILD=$(BUILD)/$s all test-programs &&) true
	@$(PYTHON) tests/run.py --build $(BUILD) --jobs $(JOBS) $(addprefix --sanitizer ,$(SANITIZERS)) $(ONLY)

# nvcc gets GCC 13 as its host compiler too. One card is enough to show that the sources compile.
OLDEST_TOOLS = $(abspath $(BUILD))/conda-gcc13/bin/$(shell uname -m)-conda-linux-gnu-
oldest: $(BUILD)/conda-gcc13/ready ## build with GCC 13, as GPU hosts do, and run the kernel tests
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/gcc13 CC='$(OLDEST_TOOLS)gcc --sysroot=/ -B/usr/lib/$(shell uname -m)-linux-gnu' CUDA_ARCHS=90 \
	    CUDA_HOST_CXX=$(OLDEST_TOOLS)g++ NVCCFLAGS='-Xcompiler --sysroot=/' CFLAGS='-O2 -Werror' all test-programs
	@$(PYTHON) tests/run.py --build $(BUILD)/gcc13 --jobs $(JOBS) kernels/ unit/

FILES ?= .ci Makefile client config cuda daemon systemd tests $(wildcard docs)
LINTED = $(shell find $(FILES) -name build -prune -o -type f -print)
C_FILES = $(filter %.c %.h %.cu %.cuh,$(LINTED))
PYTHON_FILES = $(filter %.py,$(LINTED))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -lE '^.!/bin/(ba)?sh' /dev/null $(LINTED))
SCRIPT_FILES = $(filter %.js,$(LINTED))
CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
LINT_TOOLS := $(BUILD)/venv-lint
TIDY_FLAGS = $(ALL_CPPFLAGS) -Idaemon/library -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000
C_TIDY_FLAGS = $(TOOLKIT_FLAG) $(ISA_MACROS) $(LANGUAGE_FLAGS) -Wno-psabi -Wno-unknown-pragmas -Wno-missing-field-initializers
SIMD_TIDY_FLAGS = $(C_TIDY_FLAGS) -DGV_ISA=$(lastword $(ISAS)) $(ISA_FLAGS_$(lastword $(ISAS)))
CUDA_TIDY_FLAGS = -x cuda -std=c++20 --cuda-host-only --cuda-path=$(CUDA_ROOT) -nocudalib -w \
    -isystem $(CUDA_ROOT)/include/cccl -idirafter $(BUILD)/absent-headers -include config/clang-cuda.h
# $(call tidy,TOOL,FILES,FLAGS)
tidy = $(if $2,printf '%s\n' $2 | xargs -P $(JOBS) -I{} $1 --quiet {} -- $(TIDY_FLAGS) $3)

lint: ## check format, static analysis and types (FILES="a.c folder" checks only those)
	@$(call need,lint)
	@$(MAKE) --silent --keep-going lint-format lint-includes lint-python lint-js lint-shell lint-c lint-simd \
	    $(if $(filter 1,$(CUDA)),lint-cuda)
	@echo "Lint passed."

lint-format:
	@$(if $(C_FILES),$(CLANG_FORMAT) --dry-run --Werror $(C_FILES))

lint-includes:
	@config/scripts/check-includes $(C_FILES)

lint-c:
	@$(call tidy,$(CLANG_TIDY),$(filter-out %.simd.c,$(filter %.c,$(LINTED))),$(C_TIDY_FLAGS))

lint-simd:
	@$(call tidy,$(CLANG_TIDY),$(filter %.simd.c,$(LINTED)),$(SIMD_TIDY_FLAGS))

# clang includes two headers that a toolkit may not have, and that we do not use.
lint-cuda:
	@mkdir -p $(BUILD)/absent-headers
	@touch $(addprefix $(BUILD)/absent-headers/,texture_fetch_functions.h curand_mtgp32_kernel.h)
	@$(call tidy,$(CLANG_TIDY),$(filter %.cu,$(LINTED)),$(CUDA_TIDY_FLAGS))

lint-python: $(if $(PYTHON_FILES),$(LINT_TOOLS)/ready)
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff format --quiet --check $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(LINT_TOOLS)/bin/mypy --no-error-summary $(TYPED_FILES))

lint-js: $(if $(SCRIPT_FILES),$(BUILD)/conda-lint/ready)
	@$(if $(SCRIPT_FILES),$(BUILD)/conda-lint/bin/biome lint --config-path=.biome.json --error-on-warnings $(SCRIPT_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

format: $(if $(PYTHON_FILES),$(LINT_TOOLS)/ready) ## reformat the sources (FILES as for lint)
	@$(call need,lint)
	@$(if $(C_FILES),$(CLANG_FORMAT) -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff check --quiet --select I --fix $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff format --quiet $(PYTHON_FILES))
