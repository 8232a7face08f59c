# SPDX-License-Identifier: GPL-2.0
#
# Installation and Debian packages; docs/install.md describes them.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/lib/systemd/system
INSTALL ?= install

SONAME := libspoor.so.1
library := $(B)/library
shared_library := $(library)/$(SONAME).$(VERSION)
library_calls = $(shell sed -n 's/^\t\t\(spoor_.*\);/\1/p' packaging/libspoor.map | sed 's/_sized//')
reader_manuals := $(patsubst %,man/spoor-%.1,print report explain export watch top recover)
module_source = $(DESTDIR)$(PREFIX)/src/spoor-$(VERSION)

# $(call put,MODE,FILES,DIRECTORY) and $(call fill_in,TEMPLATE,FILE), both below DESTDIR
put = $(if $(2),$(INSTALL) -D -m $(1) -t '$(DESTDIR)$(3)' $(2))
fill_in = sed -e 's|@PREFIX@|$(PREFIX)|g' -e 's|@LIBDIR@|$(LIBDIR)|g' \
	-e 's|@VERSION@|$(VERSION)|g' $(1) | $(INSTALL) -D -m 644 /dev/stdin '$(DESTDIR)$(2)'

library: $(shared_library) $(library)/libspoor.a

$(library)/spoor.o: tools/libspoor/spoor.c
	@mkdir -p $(@D)
	$(CC) $(TOOLS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -c -o $@ $<

$(library)/libspoor.a: $(library)/spoor.o
	$(AR) rcs $@ $<

$(shared_library): $(library)/spoor.o packaging/libspoor.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $< \
		-Wl,-soname,$(SONAME),--version-script,packaging/libspoor.map,--no-undefined

install: install-recorder install-reader install-library install-headers install-source \
		$(if $(wildcard $(KDIR)/Makefile),install-module)
	@test -e '$(KDIR)/Makefile' || echo 'There are no kernel headers in $(KDIR),' \
		'so no module was installed. Install them, then run "make install-dkms".' >&2
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then PATH=$$PATH:/sbin ldconfig; fi

install-recorder: recorder
	$(call put,755,$(B)/tools/spoor,$(PREFIX)/bin)
	$(call put,644,$(filter-out $(reader_manuals),$(wildcard man/*.1)),$(PREFIX)/share/man/man1)
	$(call put,644,$(wildcard man/*.7),$(PREFIX)/share/man/man7)
	$(call put,644,$(wildcard README.md COPYING),$(PREFIX)/share/doc/spoor)
	$(call put,644,$(wildcard docs/*),$(PREFIX)/share/doc/spoor/docs)
	$(call put,644,$(wildcard examples/*.c),$(PREFIX)/share/doc/spoor/examples)
	$(call fill_in,packaging/completion.sh,$(PREFIX)/share/bash-completion/completions/spoor)
	$(call fill_in,packaging/spoor.service.in,$(UNITDIR)/spoor.service)

install-reader: $(B)/tools/spoor-read
	$(call put,755,$<,$(PREFIX)/libexec/spoor)
	$(call put,644,$(reader_manuals),$(PREFIX)/share/man/man1)

install-library: $(shared_library)
	$(call put,644,$<,$(LIBDIR))
	ln -sf $(<F) '$(DESTDIR)$(LIBDIR)/$(SONAME)'

install-headers: $(library)/libspoor.a
	$(call put,644,$<,$(LIBDIR))
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libspoor.so'
	$(call put,644,tools/libspoor/spoor.h $(wildcard abi/*.h),$(PREFIX)/include/spoor)
	$(call fill_in,packaging/libspoor.pc.in,$(LIBDIR)/pkgconfig/libspoor.pc)
	$(call put,644,man/libspoor.3,$(PREFIX)/share/man/man3)
	for call in $(library_calls); do \
		ln -sf libspoor.3 '$(DESTDIR)$(PREFIX)'/share/man/man3/$$call.3 || exit; \
	done

# What "make module" needs, and nothing else.
install-source:
	rm -rf '$(module_source)'
	find Makefile Kbuild abi lib module probes -type f | while read -r file; do \
		$(INSTALL) -D -m $$(test -x $$file && echo 755 || echo 644) $$file \
			'$(module_source)'/$$file || exit; \
	done
	$(call fill_in,packaging/dkms.conf.in,$(PREFIX)/src/spoor-$(VERSION)/dkms.conf)

install-module: module
	packaging/install-module '$(B)/module/spoor.ko' '$(DESTDIR)'

# The source goes where DKMS reads it, whatever the prefix, so that DKMS keeps no older copy.
install-dkms:
	@PATH=$$PATH:/usr/sbin:/sbin; command -v dkms >/dev/null && [ "$$(id -u)" = 0 ] || \
		{ echo 'Install dkms, and run this as root.' >&2; exit 1; }
	$(MAKE) --no-print-directory install-source PREFIX=/usr DESTDIR=
	packaging/install-dkms $(VERSION) /usr/src/spoor-$(VERSION)

deb: tools library
	+B='$(B)' MAKE='$(MAKE)' packaging/deb/build $(VERSION)

-include $(library)/spoor.d

.PHONY: library install install-recorder install-reader install-library install-headers \
	install-source install-module install-dkms deb
