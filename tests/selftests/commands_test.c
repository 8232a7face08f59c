// SPDX-License-Identifier: GPL-2.0
/* spoor list, mark and status, and which events the patterns of spoor record come to. */
#include <unistd.h>

#include "kselftest_harness.h"

#include "raw.h"
#include "recorder.h"
#include "tools/select/select.h"

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* Where a test's commands run. */
static const char *home(void)
{
	static const char *dir;

	dir = dir ?: scratch_dir();
	return dir;
}

/* Runs a command, and checks its status and that it says @part. */
static char *says(int expected, const char *command, const char *part)
{
	int status;
	char *output = run_output(&status, "cd %s && { %s; } 2>&1", home(), command);

	if (status != expected || !strstr(output, part))
		fail("%s: wanted status %d and '%s', got %d and: %.2000s", command, expected, part,
		     status, output);
	return output;
}

TEST(list_has_every_line_of_available_events)
{
	says(0,
	     "LC_ALL=C sort " TRACEFS
	     "/available_events >all && spoor list | cut -d ' ' -f 1 | diff all -",
	     "");
}

TEST(every_line_is_served)
{
	char *json = says(0, "spoor list --json", "\"path\": \"compiled\"");
	char *unserved = strstr(json, "\"path\": \"none\"");

	SKIP_WITHOUT(BRIDGE);
	if (unserved)
		fail("%.100s", unserved - 60);
	EXPECT_EQ(count_text(read_file(TRACEFS "/available_events", NULL), "\n"),
		  count_text(json, "\"path\": "));
	EXPECT_GT(count_text(json, "\"path\": \"bridged\""), 10);
}

TEST(list_shows_fields_and_calls)
{
	says(0, "spoor list --fields sched_switch",
	     " compiled\n    char prev_comm[16]\n    pid_t prev_pid\n");
	says(0, "spoor list sys_enter_newuname", " (-s uname)\n");
	says(0, "spoor list openat --fields", "\n    char filename[]\n");
	says(0, "spoor list --syscalls 'open*'", "\nopenat\n");
	says(0, "spoor list --contexts", "\nprocname\n");
	says(0,
	     "spoor list --json 'sched:*' '!sched_[a-r,t-z]*' | jq -c '.[] | select(.event == \"sched_switch\") | .fields[0]'",
	     "{\"name\":\"prev_comm\",\"type\":\"char\",\"size\":1,");
	says(1, "spoor list shed_switch", "did you mean 'sched:sched_switch'?");
	says(2, "spoor list --felds", "unknown or ambiguous option '--felds'");
	says(1, "spoor list >/dev/full", "No space left");
}

TEST(list_needs_no_mounted_tracefs)
{
	says(0,
	     "unshare -m sh -c 'umount " TRACEFS " && spoor list sched_switch && ! ls " TRACEFS
	     "/events'",
	     "sched:sched_switch\n");
}

/* Each option is a letter, a space and its value. Gives "name[*] " for each choice, or the error. */
#define CHOSEN(...) chosen((const char *[]){ __VA_ARGS__, NULL })

static const char *chosen(const char **options)
{
	static struct spoor_catalog *catalog;
	static struct spoor_error error;
	struct spoor_selection selection = {};
	struct spoor_choice *choices;
	char *names = " ";
	int count;

	catalog = catalog ?: spoor_catalog_open(MUST(spoor_open()), &error);
	for (; *options; options++) {
		int probe = **options == 'e' ? SPOOR_PROBE_TRACEPOINT : SPOOR_PROBE_SYSCALL;

		if (**options == 'f' ? spoor_selection_filter(&selection, *options + 2, &error) :
				       spoor_selection_add(&selection, probe, *options + 2, &error))
			return error.text;
	}
	count = spoor_selection_resolve(&selection, catalog, 0, &choices, &error);
	for (int i = 0; i < count; i++)
		if (choices[i].source->probe != SPOOR_PROBE_COMPAT_SYSCALL)
			names = format("%s%s%.*s ", names, choices[i].source->name,
				       (int)choices[i].filter.programs[0].nr_tests, "****");
	return count < 0 ? error.text : names;
}

TEST(patterns)
{
	EXPECT_STREQ(" sched:sched_switch ", CHOSEN("e sched_switch,sched:sched_switch"));
	EXPECT_STREQ(" sched:sched_wakeup ", CHOSEN("e sched_wakeup*", "e !*_new"));
	EXPECT_STREQ(" openat ", CHOSEN("e syscalls:sys_enter_openat"));
	EXPECT_STREQ(" uname ", CHOSEN("e sys_exit_newuname"));
	EXPECT_STREQ(" openat openat2 ", CHOSEN("e syscalls:sys_enter_openat*"));
	EXPECT_STREQ(" openat2 ", CHOSEN("s openat*,!openat"));
	EXPECT_FALSE(strstr(CHOSEN("e *"), "openat"));
	EXPECT_STREQ(" ", CHOSEN("e not_loaded_yet:*"));
}

TEST(misspelt_patterns)
{
	EXPECT_TRUE(strstr(CHOSEN("e sched_swtich"), "did you mean 'sched:sched_switch'?"));
	EXPECT_TRUE(strstr(CHOSEN("e irq:sched_switch"), "did you mean 'sched:sched_switch'?"));
	EXPECT_TRUE(strstr(CHOSEN("e shed:*"), "did you mean 'sched:*'?"));
	EXPECT_TRUE(strstr(CHOSEN("e sched:*,!sched_swich"), "did you mean"));
	EXPECT_TRUE(strstr(CHOSEN("e openat"), "did you mean '-s openat'?"));
	EXPECT_TRUE(strstr(CHOSEN("e *openat*"), "did you mean -s '*openat*'?"));
	EXPECT_TRUE(strstr(CHOSEN("s opneat"), "did you mean 'openat'?"));
	EXPECT_TRUE(strstr(CHOSEN("s sched_switch"), "did you mean '-e sched:sched_switch'?"));
	EXPECT_TRUE(strstr(CHOSEN("s zzz*"), "no system call matches 'zzz*'"));
}

TEST(which_filter_an_event_gets)
{
	EXPECT_STREQ(" openat* openat2 ", CHOSEN("s openat", "f dfd == 1", "s openat*"));
	EXPECT_STREQ(" openat openat2* ", CHOSEN("s openat*", "f dfd == 1", "s openat"));
	EXPECT_STREQ(" openat** ", CHOSEN("s openat", "f dfd == 1", "s openat", "f dfd == 2"));
	EXPECT_STREQ(" openat** ", CHOSEN("s openat", "f dfd == 1", "f mode == 2"));
	EXPECT_STREQ(" openat* openat2* ", CHOSEN("s openat*", "f mode == 1"));
	EXPECT_STREQ(" openat2* ", CHOSEN("s openat*", "f usize == 1"));
	EXPECT_TRUE(
		strstr(CHOSEN("s openat,openat2", "f usize == 1"), "openat: there is no field"));
	EXPECT_TRUE(strstr(CHOSEN("s openat*", "f mood == 1"), "there is no field 'mood'"));
	EXPECT_TRUE(strstr(CHOSEN("e sched:*", "f prev_pd == 1"), "Did you mean 'prev_pid'?"));
	says(0, "spoor record -o t -s 'openat*' -f 'usize == 1' -- true", "are left out: openat\n");
}

TEST(marks)
{
	pid_t recorder = recorder_start("-q -o %s/t -s sync", home());
	char *trace;

	says(0, "spoor mark two words && spoor mark -5 '\"%s\"' && spoor mark -- --help", "");
	says(0, "spoor mark $(printf %04000d 7)", "");
	says(1, "spoor mark $(printf %04001d 7)", "4001 bytes, and the limit is 4000");
	says(2, "spoor mark", "needs some text");
	says(1, "cp $(command -v spoor) /tmp/spoor && " AS_NOBODY "/tmp/spoor mark no",
	     "no permission");
	ASSERT_EQ(0, recorder_stop(recorder));

	trace = babeltrace(format("%s/t", home()));
	EXPECT_EQ(4, count_text(trace, " mark: "));
	EXPECT_EQ(1, count_text(trace, "text = \"two words\""));
	EXPECT_EQ(1, count_text(trace, "text = \"-5 \\\"%s\\\"\""));
	EXPECT_EQ(1, count_text(trace, "text = \"--help\""));
	EXPECT_EQ(1, count_text(trace, format("text = \"%04000d\"", 7)));
}

TEST(status_explains_permissions)
{
	says(0, "spoor status", "usable      yes");
	says(1, "cp $(command -v spoor) /tmp/spoor && " AS_NOBODY "/tmp/spoor status", "use sudo");
	says(1, "setpriv --bounding-set -sys_admin spoor status", "CAP_SYS_ADMIN on the host");
	says(1, "unshare -m sh -c 'mount -t tmpfs none /dev && spoor status'",
	     "mknod -m 600 /dev/spoor c 10 ");
}

TEST(status_judges_a_file)
{
	says(0, "spoor status $SPOOR_KO", "usable      yes");
	says(1, "LC_ALL=C sed 's/vermagic=./vermagic=0/' $SPOOR_KO >old.ko && spoor status old.ko",
	     "version mismatch: the module was built for kernel 0.");
	says(1, "spoor status /etc/passwd", "is not a module");
}

TEST(dispatch)
{
	says(0, "spoor --version", "spoor 0.");
	says(0, "spoor help record", "Usage: spoor record");
	says(0, "spoor print --help", "Usage: spoor print");
	says(2, "spoor recrod", "did you mean 'record'?");
	says(2, "spoor \"$(printf 'a\\033b')\"", "'a\\x1bb'");
	says(1, "cp $(command -v spoor) . && ./spoor print t", "needs the program spoor-read");
}

/* Last, since it unloads the module. */
TEST(a_missing_module_is_explained_or_loaded)
{
	says(0, "rmmod spoor", "");
	says(1, "spoor list", "not installed for this kernel");
	says(1, "spoor status", "not installed for this kernel");
	says(1, "spoor mark x", "the module is not loaded");

	/* An installation of our own, since depmod would take minutes over the real one. */
	says(0,
	     "mkdir -p modules/$(uname -r)/extra && cp $SPOOR_KO modules/*/extra && unshare -m sh -c 'mount --bind modules /lib/modules && depmod && spoor status && test ! -e /dev/spoor && spoor list sched_switch'",
	     "sched:sched_switch\n");
}

TEST_HARNESS_MAIN
