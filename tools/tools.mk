# SPDX-License-Identifier: GPL-2.0
#
# libspoor and the spoor command. CC, AR, CFLAGS, CPPFLAGS, LDFLAGS and PKG_CONFIG are honoured.

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

TOOLS_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -I. -Iabi -I$(B)/tools \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wno-format-truncation -MMD -MP

tools_objects = $(patsubst %.c,$(B)/%.o,$(wildcard $(1)/*.c))
LIB_OBJS := $(call tools_objects,tools/lib)
COMMON_OBJS := $(call tools_objects,tools/common)
SPOOR_OBJS := $(call tools_objects,tools/spoor)

traceevent_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtraceevent))
traceevent_libs = $(or $(shell $(PKG_CONFIG) --libs libtraceevent), \
	$(error libtraceevent is missing; on Debian, install libtraceevent-dev and pkgconf))

tools: recorder
recorder: $(B)/tools/libspoor.a $(B)/tools/spoor

# The objects of tools/spoor/ cannot lie in a directory that has the program's own name.
SPOOR_OBJS := $(SPOOR_OBJS:$(B)/tools/spoor/%=$(B)/tools/commands/%)

define compile_tool
	@mkdir -p $(@D)
	$(CC) $(TOOLS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
endef

$(LIB_OBJS) $(COMMON_OBJS): $(B)/%.o: %.c | $(B)/tools/version.h
	$(compile_tool)

$(SPOOR_OBJS): $(B)/tools/commands/%.o: tools/spoor/%.c | $(B)/tools/version.h
	$(compile_tool)

$(B)/tools/lib/printfmt.o: TOOLS_CFLAGS += $(traceevent_cflags)

$(B)/tools/version.h: Makefile
	@mkdir -p $(@D)
	echo '#define SPOOR_VERSION "$(VERSION)"' >$@.new
	cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# For programs in this tree: it has the private parts too. packaging/ builds the installed one.
$(B)/tools/libspoor.a: $(LIB_OBJS) $(COMMON_OBJS)
	rm -f $@
	$(AR) rcs $@ $^

$(B)/tools/spoor: $(SPOOR_OBJS) $(B)/tools/libspoor.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(traceevent_libs) -lm

-include $(LIB_OBJS:.o=.d) $(COMMON_OBJS:.o=.d) $(SPOOR_OBJS:.o=.d)
-include tools/read/read.mk

.PHONY: recorder
