# SPDX-License-Identifier: GPL-2.0
#
# make [module|tools]   build; KDIR= picks the kernel's headers, B= the output
# make install, deb     see docs/install.md
# make demo, test, ...  see docs/testing.md

VERSION := 0.1.0
B ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all module tools clean
all: module tools

# kbuild writes beside its sources, so it is given a tree of links to them.
module:
	@test -e '$(KDIR)/Makefile' || { \
		echo 'No kernel headers in $(KDIR).'; \
		echo 'Install linux-headers-$(shell uname -r), or name their directory with KDIR=.'; \
		exit 1; } >&2
	@mkdir -p '$(B)/module'
	@cp -Rsf $(foreach d,Kbuild abi lib module probes,'$(CURDIR)/$(d)') '$(B)/module'
	+@case "$$MAKEFLAGS" in *-j*) jobs= ;; *) jobs=-j$$(nproc) ;; esac; \
	$(MAKE) $$jobs -C '$(KDIR)' M='$(abspath $(B))/module' SPOOR_VERSION=$(VERSION) modules

clean:
	rm -rf '$(B)'

-include tools/tools.mk
-include packaging/install.mk
-include tests/tests.mk
