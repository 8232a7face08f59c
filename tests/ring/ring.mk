# SPDX-License-Identifier: GPL-2.0
#
# lib/ringbuffer, unchanged, in user space over the headers in shim/.

ring_out := $(B)/ring
ring_source := lib/ringbuffer/ring.c
ring_headers := module/clock.h \
	$(wildcard lib/ringbuffer/*.h abi/*.h tests/ring/*.h tests/ring/shim/*/*.h)
ring_cflags := -std=gnu11 -O2 -g -Wall -Werror -fno-strict-aliasing -pthread -I. -Itests/ring/shim
ring_link = $(CC) $(ring_cflags) -o $@ $(filter %.c %.o,$^)

$(ring_out)/%.o: tests/ring/%.c $(ring_headers)
	@mkdir -p $(@D)
	$(CC) $(ring_cflags) -DRING_MODEL -c -o $@ $<

$(ring_out)/model: $(addprefix $(ring_out)/,model.o explore.o audit.o) $(ring_source)
	$(ring_link) -DRING_MODEL

$(ring_out)/storm: $(addprefix $(ring_out)/,storm.o audit.o) $(ring_source)
	$(ring_link) -DRING_MODEL

$(addprefix $(ring_out)/,edges signals bench): $(ring_out)/%: \
		tests/ring/%.c tests/ring/audit.c $(ring_source) $(ring_headers)
	@mkdir -p $(@D)
	$(ring_link) $(if $(filter edges,$*),-fsanitize=undefined -fno-sanitize-recover=all \
		-fno-sanitize=alignment)

$(ring_out)/bench: ring_cflags += $(if $(filter x86_64,$(shell uname -m)),-DCONFIG_X86_64)

$(ring_out)/races: tests/ring/signals.c tests/ring/audit.c $(ring_source) $(ring_headers)
	@mkdir -p $(@D)
	$(ring_link) -fsanitize=thread

# ThreadSanitizer cannot live with the widest address randomisation, hence setarch.
ring-tests: $(addprefix $(ring_out)/,edges signals races storm model)
	@status=0; \
	$(ring_out)/edges || status=1; \
	$(ring_out)/signals || status=1; \
	setarch -R $(ring_out)/races || status=1; \
	$(ring_out)/storm || status=1; \
	$(ring_out)/model || status=1; \
	CC='$(CC)' RING_CFLAGS='$(ring_cflags)' tests/ring/breakages $(ring_out) || status=1; \
	exit $$status

ring-tests-deep: $(ring_out)/model
	@$< deep

bench-ring: $(ring_out)/bench
	@$<

.PHONY: ring-tests ring-tests-deep bench-ring
