# SPDX-License-Identifier: GPL-2.0
#
# Guests that crash or hang, and what "spoor recover" makes of their memory.

CRASH_KERNELS ?= 6.1 7.x $(if $(SPOOR_LONG_TESTS),s390x)

crash-tests:
	@$(harness_env) tests/crash/run $(CRASH_KERNELS)

.PHONY: crash-tests
