# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer, with the address and undefined-behaviour sanitizers, on every tests/fuzz/NAME_fuzz.c.
# Beside one may stand NAME.dict, and NAME.seeds, a script that writes inputs into its cwd.
#
#   make fuzz-short   a fixed number of runs from a fixed seed
#   make fuzz         FUZZ_SECONDS for each target, from FUZZ_SEED (0 picks one)

FUZZ_CC ?= clang
FUZZ_RUNS ?= 50000
FUZZ_SECONDS ?= 20
FUZZ_SEED ?= 1

fuzz_dir := $(B)/fuzz
fuzz_names := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
fuzz_sources := $(RECORDER_SOURCES) $(filter-out tools/decode/babeltrace% %/kdump.c, \
	$(filter tools/decode/% tools/stack/% tools/model/% tools/print/% tools/recover/%,$(READER_SOURCES)))
fuzz_cflags := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

$(fuzz_dir)/%.o: %.c | $(B)/tools/version.h $(B)/tools/constants.h
	@mkdir -p $(@D)
	$(FUZZ_CC) $(TOOLS_CFLAGS) $(traceevent_cflags) -w $(fuzz_cflags) -fsanitize=fuzzer-no-link \
		-c -o $@ $<

$(fuzz_dir)/tools.a: $(fuzz_sources:%.c=$(fuzz_dir)/%.o)
	rm -f $@
	$(AR) qcs $@ $^

$(fuzz_names:%=$(fuzz_dir)/%): $(fuzz_dir)/%: $(fuzz_dir)/tests/fuzz/%_fuzz.o $(fuzz_dir)/tools.a
	$(FUZZ_CC) $(fuzz_cflags) -fsanitize=fuzzer -pthread -o $@ $^ $(recorder_libs)

fuzz-short: $(fuzz_names:%=$(fuzz_dir)/%)
	tests/fuzz/run '-seed=1 -runs=$(FUZZ_RUNS)' $^

fuzz: $(fuzz_names:%=$(fuzz_dir)/%)
	tests/fuzz/run '-seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS)' $^

-include $(wildcard $(fuzz_dir)/*/*/*.d)

.PHONY: fuzz fuzz-short
