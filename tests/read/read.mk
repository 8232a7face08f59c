# SPDX-License-Identifier: GPL-2.0
#
# The reading commands, on the traces in tests/fixtures/. They need no kernel.

read_tests = PATH='$(abspath $(B))/tools':"$$PATH" /usr/bin/python3 -B tests/read/run.py

read-tests: tools
	@$(read_tests)

# What today's code records on each architecture is held to the same answers, here.
fresh-traces: tools
	@for machine in x86_64 aarch64 s390x; do \
		$(harness_env) tests/fixtures/record $$machine '$(B)/fresh' >&2 || exit; \
	done
	@SPOOR_FIXTURES='$(B)/fresh' $(read_tests) fixtures_test

.PHONY: read-tests fresh-traces
