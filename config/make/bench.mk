# Benchmarks. The peers go into a virtual environment, unless BENCH_PYTHON names a Python that has them.
BENCH_PYTHON ?= $(BUILD)/venv-bench/bin/python

.PHONY: bench accuracy
bench: $(if $(filter $(BUILD)/%,$(BENCH_PYTHON)),$(BUILD)/venv-bench/ready) ## measure speed (ARGS="--quick solver/" picks rows)
	@$(call need,bench)
	@$(MAKE) $(PARALLEL) all $(filter $(BUILD)/tests/bench/%,$(TEST_PROGRAMS))
	@$(BENCH_PYTHON) tests/bench/run.py --build $(BUILD) $(ARGS)

accuracy: ## measure docs/accuracy.md again, on the public test images
	@$(call need,test)
	@$(MAKE) $(PARALLEL) all
	@GPUVISION_BUILD=$(BUILD) PYTHONPATH=tests/system $(PYTHON) tests/accuracy/write_page.py
