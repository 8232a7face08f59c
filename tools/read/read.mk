# SPDX-License-Identifier: GPL-2.0
#
# spoor-read, which "spoor print", "spoor report" and "spoor export" run.

READ_OBJS := $(call tools_objects,tools/read) $(call tools_objects,tools/read/report) \
	$(call tools_objects,tools/read/export)

babeltrace_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags babeltrace2))
babeltrace_libs = $(or $(shell $(PKG_CONFIG) --libs babeltrace2), \
	$(error libbabeltrace2 is missing; on Debian, install libbabeltrace2-dev and pkgconf))

tools: $(B)/tools/spoor-read

$(READ_OBJS): TOOLS_CFLAGS += $(babeltrace_cflags)
$(READ_OBJS): $(B)/%.o: %.c | $(B)/tools/version.h
	$(compile_tool)

$(B)/tools/read/report/html.o: $(B)/tools/page.css.h

# The style sheet as a C string, without its licence line.
$(B)/tools/page.css.h: tools/read/report/page.css
	@mkdir -p $(@D)
	sed -e 1d -e 's/["\]/\\&/g' -e 's/.*/"&\\n"/' $< >$@

$(B)/tools/spoor-read: $(READ_OBJS) $(COMMON_OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(babeltrace_libs) -lm

-include $(READ_OBJS:.o=.d)
