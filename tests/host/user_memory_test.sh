#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The probes' reader of strings, over stand-in headers. No guest here has memory tags, with which a
# word can fault in the middle of a page.

set -e
cc -O2 -Wall -Werror -I. -Itests/host/user_memory -o "$SPOOR_BUILD/user_memory_test" \
	tests/host/user_memory/strings.c probes/user_memory.c
"$SPOOR_BUILD/user_memory_test"
