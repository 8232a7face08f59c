# SPDX-License-Identifier: GPL-2.0
#
# The reading commands, on the traces in tests/fixtures/. They need no kernel.

read_tests = PATH='$(abspath $(B))/tools:$(abspath $(B))/read':"$$PATH" /usr/bin/python3 -B tests/read/run.py

$(B)/read/oracle: tests/selftests/progs/oracle.c $(B)/tools/reader.a $(B)/tools/recorder.a
	@mkdir -p $(@D)
	$(CC) $(TOOLS_CFLAGS) $(CFLAGS) -o $@ $^ $(reader_libs)

read-tests: tools $(B)/read/oracle
	@$(read_tests) $(T)

# What today's code records on each architecture is held to the same answers, here.
fresh-traces: tools $(B)/read/oracle
	@for machine in x86_64 i686 aarch64 ppc64le s390x; do \
		$(harness_env) tests/fixtures/record $$machine '$(B)/fresh' >&2 || exit; \
	done
	@SPOOR_FIXTURES='$(B)/fresh' $(read_tests) fixtures_test oracle_test

.PHONY: read-tests fresh-traces
