# SPDX-License-Identifier: GPL-2.0

# Said here, since the compiler would first say much else. Cleaning reads no configuration.
ifdef CONFIG_MODULES
ifdef CONFIG_GENERIC_ATOMIC64
$(error spoor needs a processor with 64-bit atomic instructions: this kernel uses locks instead)
endif
ifndef CONFIG_EVENT_TRACING
$(error spoor needs a kernel with CONFIG_EVENT_TRACING)
endif
endif

# The event headers that are compiled in. The bridge serves all other tracepoints.
spoor-headers-y := alarmtimer capability cpuhp csd exceptions filemap fpu initcall ipi irq \
	irq_vectors kmem lock maple_tree mmap mmap_lock module notifier oom pagemap percpu power \
	readahead sched signal syscalls task timer timestamp tlb vmalloc vmscan workqueue writeback
spoor-headers-$(CONFIG_ATA) += libata
spoor-headers-$(CONFIG_BLK_DEV_NBD) += nbd
spoor-headers-$(CONFIG_BLOCK) += block
spoor-headers-$(CONFIG_CGROUPS) += cgroup
spoor-headers-$(CONFIG_CMA) += cma
spoor-headers-$(CONFIG_COMPACTION) += compaction
spoor-headers-$(CONFIG_DAMON) += damon
spoor-headers-$(CONFIG_DMA_SHARED_BUFFER) += dma_buf
spoor-headers-$(CONFIG_EXT4_FS) += ext4
spoor-headers-$(CONFIG_FILE_LOCKING) += filelock
spoor-headers-$(CONFIG_FSCACHE) += fscache
spoor-headers-$(CONFIG_FS_DAX) += fs_dax
spoor-headers-$(CONFIG_FS_VERITY) += fsverity
spoor-headers-$(CONFIG_GPIOLIB) += gpio
spoor-headers-$(CONFIG_HAS_DMA) += dma
spoor-headers-$(CONFIG_HUGETLBFS) += hugetlbfs
spoor-headers-$(CONFIG_HWMON) += hwmon
spoor-headers-$(CONFIG_HYPERV) += hyperv
spoor-headers-$(CONFIG_I2C) += i2c smbus
spoor-headers-$(CONFIG_INET) += fib tcp udp
spoor-headers-$(CONFIG_IOMMU_API) += iommu
spoor-headers-$(CONFIG_IO_URING) += io_uring
spoor-headers-$(CONFIG_JBD2) += jbd2
spoor-headers-$(CONFIG_KSM) += ksm
spoor-headers-$(CONFIG_KVM) += kvm
spoor-headers-$(CONFIG_MEMCG) += memcg
spoor-headers-$(CONFIG_MIGRATION) += migrate
spoor-headers-$(CONFIG_MPTCP) += mptcp
spoor-headers-$(CONFIG_NET) += napi neigh net qdisc skb sock xdp
spoor-headers-$(CONFIG_NETFS_SUPPORT) += netfs
spoor-headers-$(CONFIG_NET_9P) += 9p
spoor-headers-$(CONFIG_NET_DEVLINK) += devlink
spoor-headers-$(CONFIG_NET_HANDSHAKE) += handshake
spoor-headers-$(CONFIG_PAGE_POOL) += page_pool
spoor-headers-$(CONFIG_PM) += rpm
spoor-headers-$(CONFIG_PM_DEVFREQ) += devfreq
spoor-headers-$(CONFIG_PWM) += pwm
spoor-headers-$(CONFIG_REGULATOR) += regulator
spoor-headers-$(CONFIG_RSEQ) += rseq
spoor-headers-$(CONFIG_RTC_CLASS) += rtc
spoor-headers-$(CONFIG_SCHED_CLASS_EXT) += sched_ext
spoor-headers-$(CONFIG_SCSI) += scsi
spoor-headers-$(CONFIG_SPI) += spi
spoor-headers-$(CONFIG_SUNRPC) += sunrpc
spoor-headers-$(CONFIG_THERMAL) += thermal
spoor-headers-$(CONFIG_TRANSPARENT_HUGEPAGE) += huge_memory thp
spoor-headers-$(CONFIG_XEN_PV) += xen
SPOOR_HEADERS ?= $(spoor-headers-y) $(spoor-headers-m)
SPOOR_VERSION ?= unknown

# Not every kernel has every header.
spoor-header = $(abspath $(firstword $(wildcard $(srctree)/include/trace/events/$(1).h \
	$(srctree)/arch/$(SRCARCH)/include/asm/trace/$(1).h)))
spoor-found := $(foreach h,$(SPOOR_HEADERS),$(if $(call spoor-header,$(h)),$(h)))
ifneq ($(origin SPOOR_HEADERS),file)
$(foreach h,$(filter-out $(spoor-found),$(SPOOR_HEADERS)),$(warning this kernel has no event header $(h).h))
endif
spoor-events := $(spoor-found:%=probes/tracepoint/events_%)
spoor-syscalls := $(addprefix probes/syscall/, argv.o describe.o fields.o hooks.o roles.o \
	rules.o sockets.o source.o structures.o thread.o timed.o)

obj-m := spoor.o
spoor-y := lib/ringbuffer/ring.o
spoor-y += $(addprefix module/, main.o callout.o channel.o clock.o device.o dump.o exclusion.o \
	filter.o glob.o hook.o ioctl.o layout.o memory.o miss.o oops.o record.o registry.o reserve.o \
	scope.o scratch.o session.o source.o trigger.o wakeup.o watch.o)
spoor-y += $(addprefix module/buffer/, buffer.o stream.o subbuf.o)
spoor-y += $(addprefix module/context/, context.o provider.o stack.o)
spoor-$(CONFIG_PERF_EVENTS) += module/context/counter.o
spoor-y += $(addprefix probes/, mark.o sample.o thread_table.o user_memory.o wait.o)
spoor-y += $(addprefix probes/function/, fetch.o function.o kprobe.o uprobe.o) $(spoor-syscalls)
spoor-$(CONFIG_KRETPROBES) += $(addprefix probes/function/, switches.o vet.o)
spoor-y += $(addprefix probes/tracepoint/, compiled.o format.o tracepoint.o)
spoor-y += $(spoor-events:=.o)

ccflags-y := -I$(src)
# These two depend on the calling convention, so they are built only where that is known.
spoor-uprobe-arch := $(CONFIG_X86_64)$(CONFIG_ARM64)$(CONFIG_S390)
spoor-bridge-arch := $(spoor-uprobe-arch)$(CONFIG_X86_32)$(CONFIG_PPC64)
ifeq ($(CONFIG_BPF_EVENTS)$(spoor-bridge-arch)$(if $(CONFIG_CFI_CLANG)$(CONFIG_CFI),cfi),yy)
spoor-y += $(addprefix probes/tracepoint/, bridge.o perf_buffer.o subject.o warnings.o)
ccflags-y += -DHAVE_BRIDGE
endif
ifeq ($(CONFIG_UPROBES)$(spoor-uprobe-arch),yy)
spoor-y += $(addprefix probes/function/, call_table.o sites.o user_regs.o)
ccflags-y += -DHAVE_USER_FUNCTIONS
endif
CFLAGS_module/main.o := -DSPOOR_VERSION='"$(SPOOR_VERSION)"'
CFLAGS_module/device.o := $(CFLAGS_module/main.o)
CFLAGS_probes/tracepoint/compiled.o := -D'SPOOR_HEADERS(X)=$(patsubst %,X(%),$(spoor-found))'

# What differs between kernels is found in their headers, here, and never by version.
spoor-has = $(shell grep -qs '$(2)' $(srctree)/include/$(1) && echo -D$(3))
ccflags-y += $(call spoor-has,linux/tracepoint.h,tracepoint_is_faultable,HAVE_FAULTABLE_TRACEPOINTS)
ccflags-y += $(call spoor-has,linux/tracepoint.h,guard.srcu_fast,HAVE_PREEMPTIBLE_TRACEPOINTS)
ccflags-y += $(call spoor-has,linux/uprobes.h,uprobe_unregister_nosync,HAVE_UPROBE_HANDLES)
ccflags-y += $(call spoor-has,linux/uprobes.h,enum uprobe_filter_ctx,HAVE_UPROBE_FILTER_CONTEXT)
ccflags-y += $(call spoor-has,linux/uprobes.h,__u64 .data,HAVE_UPROBE_SESSIONS)
ccflags-y += $(call spoor-has,linux/fs.h,inode_get_mtime,HAVE_INODE_GET_MTIME)
ccflags-y += $(call spoor-has,linux/hrtimer.h,void hrtimer_setup.struct,HAVE_HRTIMER_SETUP)
ccflags-y += $(call spoor-has,linux/kmsg_dump.h,struct kmsg_dump_detail,HAVE_KMSG_DUMP_DETAIL)
ccflags-y += $(call spoor-has,linux/sched.h,sched_throttle_work,HAVE_TASK_THROTTLE)
ccflags-y += $(call spoor-has,trace/events/task.h,u64 clone_flags,HAVE_U64_CLONE_FLAGS)
ccflags-y += $(call spoor-has,trace/stages/stage6_event_callback.h,__assign_str.dst.[ ]src,HAVE_ASSIGN_STR_SOURCE)

# No probe may be traced by the function tracer, or be the target of its kprobes.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# Our empty trace/define_trace.h must hide the kernel's.
LINUXINCLUDE := -I$(src)/probes/tracepoint/include $(LINUXINCLUDE)

# Debug information would double the time that the events take to build. Every error is needed, as
# each names a class to leave out.
spoor-event-flags := -g0 -Wno-declaration-after-statement $(if $(CONFIG_CC_IS_CLANG),-ferror-limit=0)
$(foreach f,$(spoor-events),$(eval CFLAGS_$(f).o := $(spoor-event-flags)))

# Each header is compiled through select-classes.sh, which reads the object. LTO would yield bitcode.
$(foreach f,$(spoor-events),$(eval CFLAGS_REMOVE_$(f).o := $(CC_FLAGS_LTO)))
spoor-cc := $(CC)
spoor-select := $(src)/probes/tracepoint/select-classes.sh
$(spoor-events:%=$(obj)/%.o): private override CC = NM='$(NM)' OBJDUMP='$(OBJDUMP)' \
	$(CONFIG_SHELL) $(spoor-select) $(call spoor-header,$(@F:events_%.o=%)) $@ \
	$(objtree)/Module.symvers $(spoor-cc)

# The script fills these in.
$(spoor-events:%=$(obj)/%.c): $(spoor-select) $(src)/probes/tracepoint/expand.h \
		$(src)/probes/tracepoint/prelude.h $(objtree)/Module.symvers
	@: >$@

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
