# SPDX-License-Identifier: GPL-2.0
#
# libspoor and the spoor command. CC, AR, CFLAGS, CPPFLAGS, LDFLAGS and PKG_CONFIG are honoured.

CFLAGS ?= -O2 -g

include tools/libs.mk

TOOLS_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -I. -Iabi -I$(B)/tools \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wno-format-truncation -Wno-psabi -MMD -MP

# The commands that read traces are a program of their own, so that recording needs no libbabeltrace2.
READER_SOURCES := $(wildcard $(patsubst %,tools/%/*.c,decode stack model waits print report top explain export recover)) \
	$(patsubst %,tools/cmd/%.c,print report explain export watch top recover)
MAIN_SOURCES := tools/cmd/main.c tools/cmd/read_main.c
RECORDER_SOURCES := $(filter-out $(READER_SOURCES) $(MAIN_SOURCES),$(wildcard tools/*/*.c))

tools_objects = $(1:%.c=$(B)/%.o)
TOOLS_OBJS := $(call tools_objects,$(wildcard tools/*/*.c))

traceevent_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtraceevent))
babeltrace_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags babeltrace2))

tools: recorder $(B)/tools/spoor-read
recorder: $(B)/tools/spoor

$(TOOLS_OBJS): $(B)/%.o: %.c | $(B)/tools/version.h
	@mkdir -p $(@D)
	$(CC) $(TOOLS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(call tools_objects,$(wildcard tools/decode/babeltrace*.c)): TOOLS_CFLAGS += $(babeltrace_cflags)
$(B)/tools/catalog/printfmt.o: TOOLS_CFLAGS += $(traceevent_cflags)
$(B)/tools/common/html.o: $(B)/tools/page.css.h
$(B)/tools/catalog/syscall_names.o: $(B)/tools/constants.h

$(B)/tools/constants.h: $(addprefix tools/catalog/,system_headers.h constants.awk constants.list)
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(TOOLS_CFLAGS)) $(CPPFLAGS) $(CFLAGS) -E -dD -o $@.in $<
	awk -f tools/catalog/constants.awk tools/catalog/constants.list $@.in >$@.new
	mv $@.new $@

# The style sheet as a C string, without its licence line.
$(B)/tools/page.css.h: tools/common/page.css
	@mkdir -p $(@D)
	sed -e 1d -e 's/["\]/\\&/g' -e 's/.*/"&\\n"/' $< >$@

$(B)/tools/version.h: Makefile
	@mkdir -p $(@D)
	echo '#define SPOOR_VERSION "$(VERSION)"' >$@.new
	cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# These two are for programs in this tree. packaging/ builds the library that is installed.
$(B)/tools/recorder.a: $(call tools_objects,$(RECORDER_SOURCES))
$(B)/tools/reader.a: $(call tools_objects,$(READER_SOURCES))
$(B)/tools/recorder.a $(B)/tools/reader.a:
	rm -f $@
	$(AR) qcs $@ $^

$(B)/tools/spoor: $(B)/tools/cmd/main.o $(B)/tools/recorder.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(recorder_libs)

$(B)/tools/spoor-read: $(B)/tools/cmd/read_main.o $(B)/tools/reader.a $(B)/tools/recorder.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(reader_libs)

-include $(TOOLS_OBJS:.o=.d)

.PHONY: recorder
