# SPDX-License-Identifier: GPL-2.0
#
# Tests, checks and benchmarks; docs/testing.md describes them. Each installs what it lacks.

KERNEL ?= 6.1
JOBS ?= $(shell nproc)

harness_env = B='$(B)' T='$(T)'
host_steps := host tap:ring-tests tap:read-tests
# The longest first, so that steps that run at once end together.
all_steps := make:soak make:soak-debug guest:debug guest:7.x-debug make:package-test tap:ring-tests-deep \
	make:load-rounds make:fuzz-module guest:ppc64el guest:s390x guest:arm64 guest:686 guest:clang guest:6.12-rt guest:6.12-full \
	guest:6.12 guest:7.x guest:compat guest:6.1 $(host_steps) tap:fresh-traces \
	tap:crash-tests tap:unknown-arch tap:perfetto-tests make:fuzz

demo:
	@$(harness_env) tests/demo $(KERNEL)

test:
	@$(harness_env) T= JOBS='$(JOBS)' tests/suite guest:$(KERNEL):1of2 guest:$(KERNEL):2of2 \
		$(host_steps)

test-all:
	@$(harness_env) T= JOBS='$(JOBS)' SPOOR_LONG_TESTS=1 tests/suite $(all_steps)

selftests:
	@$(harness_env) tests/suite $(KERNEL:%=guest:%)

host-tests:
	@$(harness_env) tests/suite host

unknown-arch:
	@$(harness_env) tests/guest/run -k armhf -- $(CURDIR)/tests/selftests/unknown-arch

lint:
	@$(harness_env) tests/lint $(FILES)

format:
	@$(harness_env) tests/lint --format $(FILES)

bench:
	@$(harness_env) tests/bench/run $(BENCH)

.PHONY: demo test test-all selftests host-tests unknown-arch lint format bench

-include $(wildcard tests/*/*.mk)
