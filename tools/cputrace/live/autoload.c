// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "autoload.h"
#include "base/util.h"
#include "measure.h"

#define NOT_LOADED "the cputrace module is not loaded"
#define TRY_US 50000
#define TRIES_BEFORE_WARNING 20
#define TRIES_MAX 2400

bool module_is_loaded(void)
{
	return !access("/sys/module/cputrace", F_OK);
}

static bool module_is_changing(void)
{
	auto_string state = file_contents("/sys/module/cputrace/initstate");

	return state && !starts_with(state, "live");
}

int module_await_change(void)
{
	for (int tries = 1; module_is_changing(); tries++) {
		if (tries == TRIES_BEFORE_WARNING)
			print_warning("waiting for the cputrace module to finish unloading or loading");
		if (tries == TRIES_MAX || is_interrupted()) {
			print_error("the cputrace module is still being unloaded or loaded");
			print_cure("Many probes take long to remove. Try again when rmmod ends.");
			return -1;
		}
		usleep(TRY_US);
	}
	return 0;
}

/* Returns 0 or an errno. modprobe writes to @fd, in the C locale so its messages can be matched. */
static int spawn_modprobe(pid_t *child, int fd)
{
	static char *const argv[] = { "modprobe", "--use-blacklist", "cputrace", NULL };
	static char *const envp[] = { "LC_ALL=C", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	int err = posix_spawn_file_actions_init(&actions);

	if (err)
		return err;
	err = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO) ?:
	      posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO) ?:
	      posix_spawnp(child, argv[0], &actions, NULL, argv, envp);
	/* The PATH of cron jobs and of plain su has no sbin. */
	if (err == ENOENT)
		err = posix_spawn(child, "/sbin/modprobe", &actions, NULL, argv, envp);
	posix_spawn_file_actions_destroy(&actions);
	return err;
}

/* Returns 0 if modprobe ran, whatever its exit status; else an errno. */
static int run_modprobe(struct buffer *output)
{
	int ends[2], err;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	err = spawn_modprobe(&child, ends[1]);
	close(ends[1]);
	if (!err) {
		buffer_read_fd(output, ends[0]);
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
	close(ends[0]);
	return err;
}

static int explain_refusal(const char *output)
{
	struct utsname system = {};

	uname(&system);
	if (!*output) {
		print_error(NOT_LOADED ", and modprobe's configuration keeps it out");
		print_cure("Take it off the blacklist, or run 'sudo modprobe cputrace'.");
	} else if (strstr(output, "not found in directory")) {
		print_error(NOT_LOADED ", and it is not installed for Linux %s", system.release);
		print_cure("Install that kernel's headers, and run 'sudo dkms autoinstall' or");
		print_cure("'sudo make install'. Then 'sudo modprobe cputrace' works.");
	} else if (strstr(output, "Key was rejected") || strstr(output, "key not available")) {
		print_error(NOT_LOADED ": it is not signed with a key that the kernel trusts");
		print_cure("Under Secure Boot, enrol the key of DKMS and reboot:");
		print_cure("sudo mokutil --import /var/lib/dkms/mok.pub");
	} else {
		print_error(NOT_LOADED ", and %.*s", (int)strcspn(output, "\n"), output);
		if (strstr(output, "Operation not permitted"))
			print_cure("Loading needs CAP_SYS_MODULE, and under lockdown a signature.");
		else
			print_cure("'sudo dmesg | tail' has the kernel's reason.");
	}
	return -1;
}

int module_load(void)
{
	const char *setting = getenv("CPUTRACE_AUTOLOAD");
	bool forbidden = setting && !strcmp(setting, "0");
	auto_buffer output = {};
	int err;

	/* The real id counts too, since whoever started this program chose its PATH. */
	if (forbidden || getuid() || geteuid()) {
		print_error(NOT_LOADED ", and %s",
			    forbidden ? "CPUTRACE_AUTOLOAD is 0" : "only root can load it");
		print_cure("Load it with 'sudo modprobe cputrace' or 'sudo insmod cputrace.ko'.");
		return -1;
	}
	buffer_add(&output, "", 0);
	err = run_modprobe(&output);
	if (err) {
		print_error(NOT_LOADED ", and modprobe cannot be run: %s", strerror(err));
		print_cure("Install kmod; for a container, run 'modprobe cputrace' on its host.");
		return -1;
	}
	return module_is_loaded() ? 0 : explain_refusal(output.data);
}
