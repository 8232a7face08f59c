# SPDX-License-Identifier: GPL-2.0
#
# The tests that need a running kernel, in the layout of the kernel's selftests. Run this from the
# top of the tree, once the tools are built:
#
#   make -f tests/selftests/Makefile [B=build] [install INSTALL_PATH=DIR]
#   make -f tests/selftests/Makefile modules KDIR=HEADERS MODULES=DIR

B ?= build
INSTALL_PATH ?= $(B)/kselftest_install
MODULES ?= $(B)/test-modules
KDIR ?= /lib/modules/$(shell uname -r)/build

include tools/libs.mk

src := tests/selftests
out := $(B)/selftests
obj := $(B)/selftests-obj

tests := $(patsubst $(src)/%.c,$(out)/%,$(wildcard $(src)/*_test.c))
progs := $(patsubst $(src)/%.c,$(out)/%,$(wildcard $(src)/progs/*.c)) $(out)/progs/stacks_fp
helpers := $(patsubst $(src)/%.c,$(obj)/%.o,$(wildcard $(src)/lib/*.c))
copies := $(patsubst $(src)/%,$(out)/%,$(shell find $(src) -type f \
	! -name '*.[ch]' ! -name '*.cc' ! -name '*.go' \
	! -name '*.mk' ! -name Makefile ! -path '$(src)/modules/*'))

CFLAGS ?= -O2 -g
flags := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Wall -Werror -MMD -MP \
	-isystem $(obj)/harness -I$(src) -I$(src)/lib -Itools/libspoor -Iabi -I. $(CFLAGS)
libs = $(helpers) $(B)/tools/recorder.a $(recorder_libs)
prog_libs = $(B)/tools/recorder.a

# Programs for uprobes, on the machines where those see returns.
ifneq ($(MAKECMDGOALS),modules)
go_arch := $(patsubst x86_64-%,amd64,$(patsubst aarch64-%,arm64,$(shell $(CC) -dumpmachine)))
endif
ifneq ($(filter amd64 arm64,$(go_arch)),)
probed := $(addprefix $(out)/progs/,exceptions goroutines functions_O0 functions_bare)
endif
probed_cxx := $(patsubst cc,c++,$(patsubst %gcc,%g++,$(CC)))

all: $(tests) $(progs) $(probed) $(copies)

# The harness's time limit is meant for real processors, and cannot be set from outside.
$(obj)/harness/kselftest_harness.h: $(src)/Makefile
	mkdir -p $(@D)
	from=$$(tests/guest/kernel-source)/tools/testing/selftests && \
	cp "$$from/kselftest.h" $(@D) && \
	sed 's/^\(#define TEST_TIMEOUT_DEFAULT\) .*/\1 900/' "$$from/$(@F)" >$@

$(obj)/%.o: $(src)/%.c | $(obj)/harness/kselftest_harness.h
	mkdir -p $(@D)
	$(CC) $(flags) -c -o $@ $<

$(tests): $(out)/%: $(obj)/%.o $(helpers) $(B)/tools/recorder.a
	mkdir -p $(@D)
	$(CC) $(flags) $(LDFLAGS) -o $@ $< $(libs)

# The client of the released headers gets today's shared library, as it would be installed.
$(out)/released_test: $(out)/libspoor/libspoor.so.1
$(out)/released_test: private libs = $(obj)/lib/util.o $(out)/libspoor/libspoor.so.1 \
	-Wl,-rpath,'$$ORIGIN/libspoor'

$(out)/libspoor/libspoor.so.1: $(B)/tools/recorder.a packaging/libspoor.map
	$(MAKE) -f Makefile install-library B='$(obj)' DESTDIR='$(abspath $(out))' LIBDIR=/libspoor

$(progs): $(out)/%: $(obj)/%.o $(B)/tools/recorder.a
	mkdir -p $(@D)
	$(CC) $(flags) $(LDFLAGS) -o $@ $< $(prog_libs)

$(out)/progs/oracle: $(B)/tools/reader.a
$(out)/progs/oracle: private prog_libs = $(B)/tools/reader.a $(B)/tools/recorder.a $(reader_libs)

$(obj)/progs/stacks.o: flags += -g -fomit-frame-pointer

$(obj)/progs/stacks_fp.o: $(src)/progs/stacks.c
	mkdir -p $(@D)
	$(CC) $(flags) -g -fno-omit-frame-pointer -c -o $@ $<

$(obj)/progs/functions.o: flags += -O2 -g

$(out)/progs/functions_O0: $(src)/progs/functions.c
	mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O0 -gdwarf-4 -fno-pie -no-pie -pthread -o $@ $<

$(out)/progs/functions_bare: $(src)/progs/functions.c
	mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -s -rdynamic -pthread -o $@ $<

$(out)/progs/exceptions: $(src)/progs/exceptions.cc
	mkdir -p $(@D)
	$(probed_cxx) -O2 -g -Wall -Werror -pthread -static-libstdc++ -o $@ $<

$(out)/progs/goroutines: $(src)/progs/goroutines.go
	GOARCH=$(go_arch) GOCACHE=$(abspath $(obj))/go CGO_ENABLED=0 go build -o $@ $<

$(copies): $(out)/%: $(src)/%
	mkdir -p $(@D)
	cp $< $@

# Kbuild writes beside the sources, so it gets a copy of them.
module_sources := $(wildcard $(src)/modules/*)
modules: $(if $(module_sources),$(MODULES)/modules.order)

$(MODULES)/modules.order: $(module_sources) $(wildcard module/ioctl.[ch] abi/*.h)
	mkdir -p $(@D)
	echo 'ccflags-y := -I$$(src) -I$(CURDIR) -Werror' >$(@D)/Kbuild
	echo 'obj-m := $(notdir $(patsubst %.c,%.o,$(filter %.c,$(module_sources))))' >>$(@D)/Kbuild
	cp -p $(module_sources) $(@D)
	$(MAKE) -C $(KDIR) M=$(abspath $(@D)) modules
	touch $@

install: all
	mkdir -p $(INSTALL_PATH)
	cp -RT $(out) $(INSTALL_PATH)/spoor
	from=$$(tests/guest/kernel-source)/tools/testing/selftests && \
	cp -R "$$from/kselftest" "$$from/run_kselftest.sh" $(INSTALL_PATH)
	printf 'spoor:%s\n' $(notdir $(tests) $(filter %_test.sh,$(copies))) \
		>$(INSTALL_PATH)/kselftest-list.txt

-include $(wildcard $(obj)/*.d $(obj)/*/*.d)

.PHONY: all modules install
.DELETE_ON_ERROR:
