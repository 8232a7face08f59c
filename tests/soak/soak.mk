# SPDX-License-Identifier: GPL-2.0
#
# The tests that are too long for every change.

# On an emulated debug kernel, a recorder of every event takes minutes to start.
SOAK_KERNEL ?= 7.x
SOAK_SECONDS ?= 1200
SOAK_DEBUG_SECONDS ?= 120
SOAK_ROUNDS ?= 200
SOAK_SEEDS ?= 2 3
SOAK_SCALE ?= 2

soak_helpers := $(addprefix tests/selftests/lib/,busy.c clocksource.c decode.c ledger.c tally.c raw.c \
	recorder.c sample.c util.c)
soak_run = B='$(B)' tests/soak/run

$(B)/soak/%: tests/soak/%.c $(soak_helpers) $(wildcard tests/selftests/lib/*.h abi/*.h)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -pthread -Wall -Werror -I. -Itests/selftests/lib \
		-o $@ $(filter %.c,$^)

soak: $(B)/soak/soak
	$(soak_run) $(SOAK_KERNEL) soak $(SOAK_SECONDS)

soak-debug: $(B)/soak/soak
	$(soak_run) debug soak $(SOAK_DEBUG_SECONDS)

# A stock kernel counts whole pages; the debug kernel finds the smallest object, in few rounds.
load-rounds: $(B)/soak/rounds
	$(soak_run) 6.1 rounds $(SOAK_ROUNDS)
	$(soak_run) debug rounds 10

fuzz-module:
	for seed in $(SOAK_SEEDS); do \
		$(soak_run) debug fuzz $$seed $(SOAK_SCALE) || exit; \
	done

.PHONY: soak soak-debug load-rounds fuzz-module
