# Trying it out, installing it, the Debian package and the wheel.
PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),/etc,$(PREFIX)/etc)
# A shell leaves the ~ of PREFIX=~/.local to make, and units need absolute paths.
absolute = $(if $(filter /%,$1),$1,$(abspath $(patsubst ~%,$(HOME)%,$1)))
install_files = BUILD='$(BUILD)' VERSION=$(VERSION) DESTDIR='$1' PREFIX='$(call absolute,$2)' \
    SYSCONFDIR='$(call absolute,$3)' config/scripts/install-files

.PHONY: run install uninstall deb wheel
run: ## measure a simulated specimen live, until Ctrl-C (STEREO=1, ARGS="--set KEY=VALUE")
	@$(MAKE) $(PARALLEL) NATIVE=$(if $(wildcard $(BUILD)/portable),0,1) all
	@STEREO=$(STEREO) config/scripts/run-demo $(BUILD) $(ARGS)

install: all ## install under PREFIX (/usr/local) and DESTDIR
	@$(call install_files,$(DESTDIR),$(PREFIX),$(SYSCONFDIR)) install

uninstall: ## remove what install wrote, but for settings and recordings
	@$(call install_files,$(DESTDIR),$(PREFIX),$(SYSCONFDIR)) uninstall

deb: all ## write build/gpuvision_*.deb
	@$(call need,deb)
	@rm -rf $(BUILD)/deb $(BUILD)/gpuvision_*.deb
	@$(call install_files,$(BUILD)/deb,/usr,/etc) install >/dev/null
	@config/scripts/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

wheel: all ## write build/gpuvision-*.whl: the Python package with the library inside
	@$(call need,wheel)
	@rm -f $(BUILD)/gpuvision-*.whl
	@config/scripts/make-wheel $(BUILD) $(PYTHON) $(BUILD)
