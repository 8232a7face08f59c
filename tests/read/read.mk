# SPDX-License-Identifier: GPL-2.0
#
# The reading commands, on the traces in tests/fixtures/. They need no kernel.

read-tests: tools
	@PATH='$(abspath $(B))/tools':"$$PATH" /usr/bin/python3 -B tests/read/run.py

.PHONY: read-tests
