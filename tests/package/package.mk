# SPDX-License-Identifier: GPL-2.0

package-test:
	@$(harness_env) tests/package/run

.PHONY: package-test
