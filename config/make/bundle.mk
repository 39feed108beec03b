# A relocatable folder of programs, tests, benchmarks and their libraries, for a GPU host with no packages.
BUNDLE_PROGRAMS ?= $(BUILD)/gpuvisiond $(BUILD)/gvctl $(SHARED_LIBRARY) $(TEST_PROGRAMS)
# The version of the host's Python, for which pyzmq is carried.
BUNDLE_PYTHON ?= 3.12
BUNDLE_SITE := $(BUILD)/site-$(BUNDLE_PYTHON)

.PHONY: bundle
bundle: $(BUNDLE_PROGRAMS) $(BUNDLE_SITE) ## pack programs, tests and benchmarks as build/bundle.tar.xz
	@$(call need,bundle)
	@config/scripts/make-bundle $(BUILD) $(BUNDLE_SITE) $(patsubst $(BUILD)/%,%,$(BUNDLE_PROGRAMS))

$(BUNDLE_SITE):
	@$(call need,bundle)
	@$(PYTHON) -m pip install --quiet --no-compile --disable-pip-version-check --root-user-action ignore \
	    --only-binary :all: --python-version $(BUNDLE_PYTHON) --platform manylinux_2_28_$(shell uname -m) \
	    --target $@ 'pyzmq>=26,<28'
