# SPDX-License-Identifier: GPL-2.0

perfetto-tests: tools
	@$(harness_env) tests/perfetto/run $(T)

.PHONY: perfetto-tests
