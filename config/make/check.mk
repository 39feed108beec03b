# Tests and lint.
JOBS ?= $(shell nproc)
# For a make within a recipe: every core, unless the user chose -j.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
SANITIZERS ?= asan tsan

.PHONY: test lint format lint-format lint-tidy lint-python lint-shell
test: ## run the tests, plain and under sanitizers (ONLY=word picks files, SANITIZERS= leaves those out)
	@$(call need,test)
	@$(MAKE) $(PARALLEL) all test-programs
	@$(foreach s,$(SANITIZERS),$(MAKE) $(PARALLEL) SANITIZE=$s CUDA=0 BUILD=$(BUILD)/$s all test-programs &&) true
	@$(PYTHON) tests/run.py --build $(BUILD) --jobs $(JOBS) $(addprefix --sanitizer ,$(SANITIZERS)) $(ONLY)

FILES ?= .ci Makefile client config cuda daemon systemd tests $(wildcard docs)
LINTED = $(shell find $(FILES) -name build -prune -o -type f -print)
C_FILES = $(filter %.c %.h %.cu %.cuh,$(LINTED))
PYTHON_FILES = $(filter %.py,$(LINTED))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -lE '^.!/bin/(ba)?sh' /dev/null $(LINTED))
CLANG_FORMAT ?= $(shell command -v clang-format-14 || echo clang-format)
CLANG_TIDY ?= $(shell command -v clang-tidy-14 || echo clang-tidy)
LINT_TOOLS := $(BUILD)/venv-lint
TIDY_FLAGS = $(ALL_CPPFLAGS) $(TOOLKIT_FLAG) $(LANGUAGE_FLAGS) -Wno-psabi -Wno-missing-field-initializers \
    -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000
WIDEST_ISA := $(lastword $(ISAS))
tidy = $(if $1,printf '%s\n' $1 | xargs -P $(JOBS) -I{} $(CLANG_TIDY) --quiet {} -- $2)

lint: ## check format, static analysis and types (FILES="a.c folder" checks only those)
	@$(call need,lint)
	@$(MAKE) --silent --keep-going lint-format lint-python lint-shell lint-tidy
	@echo "Lint passed."

lint-format:
	@$(if $(C_FILES),$(CLANG_FORMAT) --dry-run --Werror $(C_FILES))

lint-tidy:
	@$(call tidy,$(filter-out %.simd.c,$(filter %.c,$(LINTED))),$(TIDY_FLAGS))
	@$(call tidy,$(filter %.simd.c,$(LINTED)),$(TIDY_FLAGS) -DGV_ISA=$(WIDEST_ISA) $(ISA_FLAGS_$(WIDEST_ISA)))

lint-python: $(if $(PYTHON_FILES),$(LINT_TOOLS)/ready)
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff format --quiet --check $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(LINT_TOOLS)/bin/mypy --no-error-summary $(TYPED_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

format: $(if $(PYTHON_FILES),$(LINT_TOOLS)/ready) ## reformat the sources (FILES as for lint)
	@$(call need,lint)
	@$(if $(C_FILES),$(CLANG_FORMAT) -i $(C_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff check --quiet --select I --fix $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(LINT_TOOLS)/bin/ruff format --quiet $(PYTHON_FILES))
