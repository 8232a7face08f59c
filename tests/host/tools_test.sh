#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tools' shared code, without a kernel and under the sanitizers: each program in tools/.

set -euo pipefail
out=$SPOOR_BUILD/sanitized
cflags="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
harness=$(tests/guest/kernel-source)/tools/testing/selftests
read -ra flags <<<"$cflags $(make -sf tools/libs.mk recorder-libs)"

tests/guest/umake amd64 -s B="$out" CFLAGS="$cflags" "$out/tools/recorder.a" >&2
status=0
for source in tests/host/tools/*.c; do
	program=$out/$(basename "$source" .c)
	cc -std=gnu11 -D_GNU_SOURCE -Wall -Werror -I. -Iabi -isystem "$harness" -o "$program" \
		"$source" "$out/tools/recorder.a" "${flags[@]}"
	"$program" || status=1
done
exit $status
