# SPDX-License-Identifier: GPL-2.0
#
# The libraries that the tools need. The target recorder-libs prints those of recorder.a.

PKG_CONFIG ?= pkg-config

# libs_of MODULES, DEBIAN-PACKAGES
libs_of = $(or $(shell $(PKG_CONFIG) --libs $(if $(filter -static,$(LDFLAGS)),--static) $(1)), \
	$(error $(firstword $(1)) is missing; on Debian, install $(2) and pkgconf))

# Only x86's instructions are hard enough to need a decoder.
decoder_libs = $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-lZydis)
recorder_libs = $(call libs_of,libtraceevent,libtraceevent-dev) $(call libs_of,libbpf,libbpf-dev) \
	$(call libs_of,libdw zlib,libdw-dev libiberty-dev) -liberty $(decoder_libs) -lm
reader_libs = $(call libs_of,babeltrace2,libbabeltrace2-dev) \
	$(call libs_of,libkdumpfile libelf,libkdumpfile-dev) $(recorder_libs)

ifeq ($(MAKECMDGOALS),recorder-libs)
recorder-libs:
	@echo $(recorder_libs)
endif
