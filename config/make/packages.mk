# Each target installs the groups of config/packages.txt that it needs, and no others. DEPS=0 installs nothing.
DEPS ?= 1
need = $(if $(filter 1,$(DEPS)),config/scripts/install-packages $1,true)
LIBRARIES := glib-2.0 gio-2.0 aravis-0.8 libzmq libcjson libsystemd libjpeg libtiff-4 libpng \
    libexif hdf5 libdeflate cairo

.PHONY: deps
deps: ## install the packages that building, testing and linting need
	@config/scripts/install-packages build test lint

# Make builds this file and then starts again, so the rest sees the compiler and libraries that it installed.
$(BUILD)/libraries.mk: config/packages.txt config/make/packages.mk
	@$(call need,build)
	@pkg-config --print-errors --exists $(LIBRARIES)
	@mkdir -p $(@D)
	@{ echo "LIBRARY_CPPFLAGS := $$(pkg-config --cflags-only-I $(LIBRARIES))"; \
	   echo "LIBRARY_LDLIBS := $$(pkg-config --libs $(LIBRARIES)) -lcivetweb"; } >$@

ifneq ($(COMPILES),)
include $(BUILD)/libraries.mk
endif

# Tools that Debian lacks come from PyPI: $(BUILD)/venv-NAME holds config/requirements-NAME.txt.
$(BUILD)/venv-%/ready: config/requirements-%.txt
	@$(call need,venv)
	@echo "Installing the Python packages of $< into $(@D)" >&2
	@$(PYTHON) -m venv --without-pip $(@D)
	@$(PYTHON) -m pip --python $(@D)/bin/python install --quiet --no-compile --disable-pip-version-check -r $<
	@touch $@

# Programs that Debian lacks come from conda-forge: $(BUILD)/conda-NAME holds config/conda-NAME.txt.
$(BUILD)/conda-%/ready: config/conda-%.txt
	@config/scripts/install-conda $< $(@D)
	@touch $@
