# SPDX-License-Identifier: GPL-2.0
#
# Tests, checks and benchmarks; docs/testing.md describes them. Each installs what it lacks.

KERNEL ?= 6.1
ALL_KERNELS := 6.1 6.12 6.12-full 6.12-rt 7.x debug compat arm64 s390x

harness_env = B='$(B)' T='$(T)'
host_steps := host tap:ring-tests tap:read-tests

demo:
	@$(harness_env) tests/demo $(KERNEL)

test:
	@$(harness_env) T= tests/suite $(host_steps) guest:$(KERNEL)

test-all:
	@$(harness_env) T= SPOOR_LONG_TESTS=1 tests/suite $(host_steps) \
		$(ALL_KERNELS:%=guest:%) tap:ring-tests-deep make:package-test \
		make:fuzz make:fuzz-module make:load-rounds make:soak

selftests:
	@$(harness_env) tests/suite $(KERNEL:%=guest:%)

host-tests:
	@$(harness_env) tests/suite host

lint:
	@$(harness_env) tests/lint $(FILES)

format:
	@$(harness_env) tests/lint --format $(FILES)

bench:
	@$(harness_env) tests/bench/run $(BENCH)

.PHONY: demo test test-all selftests host-tests lint format bench

-include $(wildcard tests/*/*.mk)
