# libFuzzer on each tests/fuzz/fuzz_NAME.c, from the seeds in tests/fuzz/seeds/NAME. The corpus grows in
# build/fuzz/corpus, and an input that fails is left in build/fuzz.
FUZZ_SECONDS ?= 30
FUZZ_NAMES = $(or $(ONLY),$(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz
fuzz: ## fuzz each parser for FUZZ_SECONDS (ONLY=name picks one)
	@$(call need,fuzz)
	@$(MAKE) $(PARALLEL) SANITIZE=fuzz CUDA=0 CC=clang-22 BUILD=$(FUZZ_BUILD) LDFLAGS=-fsanitize=fuzzer \
	    $(FUZZ_NAMES:%=$(FUZZ_BUILD)/tests/fuzz/fuzz_%)
	@for name in $(FUZZ_NAMES); do \
	    mkdir -p $(FUZZ_BUILD)/corpus/$$name; log=$(FUZZ_BUILD)/$$name.log; \
	    setarch $$(uname -m) -R $(FUZZ_BUILD)/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	        -malloc_limit_mb=8192 -artifact_prefix=$(FUZZ_BUILD)/$$name- $(FUZZ_BUILD)/corpus/$$name \
	        $$(find tests/fuzz/seeds -type d -name $$name) 2>$$log || { tail -n 60 $$log; exit 1; }; \
	    echo "$$name: $$(tail -n 1 $$log)"; \
	done

# No fuzz target reaches the solver, which is slow to compile with instrumentation.
ifeq ($(SANITIZE),fuzz)
$(BUILD)/obj/daemon/cpu/dic/%: SIMD_CFLAGS += -O0 -fno-sanitize=all
endif
