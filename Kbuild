# SPDX-License-Identifier: GPL-2.0

# Said here, since the compiler would first say much else. Cleaning reads no configuration.
ifdef CONFIG_MODULES
ifndef CONFIG_64BIT
$(error spoor needs a 64-bit kernel: its rings load and store 64-bit words in one piece)
endif
ifndef CONFIG_EVENT_TRACING
$(error spoor needs a kernel with CONFIG_EVENT_TRACING)
endif
endif

# The event headers that are compiled in. The bridge serves all other tracepoints.
SPOOR_HEADERS ?= sched irq irq_vectors block timer workqueue net tcp sock kmem vmscan \
	writeback power signal task io_uring skb napi filemap ipi
SPOOR_VERSION ?= unknown

spoor-events := $(SPOOR_HEADERS:%=probes/tracepoint/events_%)
spoor-syscalls := $(addprefix probes/syscall/, argv.o describe.o fields.o source.o syscall.o \
	thread.o)

obj-m := spoor.o
spoor-y := lib/ringbuffer/ring.o
spoor-y += $(addprefix module/, main.o channel.o clock.o device.o filter.o glob.o hook.o ioctl.o \
	layout.o record.o scope.o scratch.o session.o source.o wakeup.o watch.o)
spoor-y += $(addprefix module/buffer/, buffer.o stream.o subbuf.o)
spoor-y += $(addprefix module/context/, context.o provider.o)
spoor-$(CONFIG_PERF_EVENTS) += module/context/counter.o
spoor-y += $(addprefix probes/, mark.o user_memory.o function/kprobe.o) $(spoor-syscalls)
spoor-$(CONFIG_KRETPROBES) += probes/function/switches.o
spoor-y += $(addprefix probes/tracepoint/, compiled.o format.o tracepoint.o)
spoor-y += $(spoor-events:=.o)

ccflags-y := -I$(src)
ifeq ($(CONFIG_BPF_EVENTS)$(if $(CONFIG_CFI_CLANG)$(CONFIG_CFI),cfi),y)
spoor-y += $(addprefix probes/tracepoint/, bridge.o perf_buffer.o subject.o warnings.o)
ccflags-y += -DHAVE_BRIDGE
endif
CFLAGS_module/main.o := -DSPOOR_VERSION='"$(SPOOR_VERSION)"'
CFLAGS_probes/tracepoint/compiled.o := -D'SPOOR_HEADERS(X)=$(patsubst %,X(%),$(SPOOR_HEADERS))'

# What differs between kernels is found in their headers, here, and never by version.
spoor-has = $(shell grep -qs '$(2)' $(srctree)/include/$(1) && echo -D$(3))
ccflags-y += $(call spoor-has,linux/tracepoint.h,tracepoint_is_faultable,HAVE_FAULTABLE_TRACEPOINTS)
ccflags-y += $(call spoor-has,linux/tracepoint.h,guard.srcu_fast,HAVE_PREEMPTIBLE_TRACEPOINTS)
ccflags-y += $(call spoor-has,trace/events/task.h,u64 clone_flags,HAVE_U64_CLONE_FLAGS)
ccflags-y += $(call spoor-has,trace/stages/stage6_event_callback.h,__assign_str.dst.[ ]src,HAVE_ASSIGN_STR_SOURCE)

# No probe may be traced by the function tracer, or be the target of its kprobes.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# Our empty trace/define_trace.h must hide the kernel's. Debug information for
# the events would double the time that they take to build.
LINUXINCLUDE := -I$(src)/probes/tracepoint/include $(LINUXINCLUDE)
$(foreach f,$(spoor-events),$(eval CFLAGS_$(f).o := -g0 -Wno-declaration-after-statement))

quiet_cmd_spoor_events = EVENTS  $@
      cmd_spoor_events = NM='$(NM)' OBJDUMP='$(OBJDUMP)' $(CONFIG_SHELL) $< $* $@ \
	$(objtree)/Module.symvers $(CC) $(filter-out -Wp$(comma)-MMD%,$(c_flags)) \
	$(KBUILD_CFLAGS_MODULE)

$(spoor-events:%=$(obj)/%.c): $(obj)/probes/tracepoint/events_%.c: \
		$(src)/probes/tracepoint/select-classes.sh $(src)/probes/tracepoint/expand.h \
		$(objtree)/Module.symvers
	$(call cmd,spoor_events)

clean-files += probes/tracepoint/events_*

# The system calls' numbers, names and prototypes come from the kernel's headers.
quiet_cmd_syscall_table = GEN     $@
      cmd_syscall_table = $(CPP) $(filter-out -Wp$(comma)-MMD%,$(c_flags)) -w -P -dD \
	-o $@.i -x c $< && $(AWK) -f $(word 2,$^) $@.i >$@ && rm $@.i

$(obj)/probes/syscall/table.h: $(src)/probes/syscall/table.in $(src)/probes/syscall/table.awk \
		$(objtree)/Module.symvers
	$(call cmd,syscall_table)

$(addprefix $(obj)/,$(spoor-syscalls)): $(obj)/probes/syscall/table.h

clean-files += probes/syscall/table.h
