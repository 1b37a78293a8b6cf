// SPDX-License-Identifier: GPL-2.0
/* Which clock the scopes of an x86 machine use: the TSC, for as long as it can be trusted. */
#include <linux/suspend.h>

#include "clock.h"

#ifdef CONFIG_X86

/* Nothing announces an unstable TSC. The kernel's own watchdog looks as often. */
#define TSC_CHECK_INTERVAL (HZ / 2)

struct cpt_clock cpt_clock __read_mostly;
DEFINE_STATIC_KEY_FALSE(cpt_clock_is_monotonic);

/* Covers the count, and with it the notifier and the work. */
static DEFINE_MUTEX(clock_users_lock);
static unsigned int clock_users;

/* Covers the change of clocks. Taken under the lock above, and before the hotplug lock. */
static DEFINE_MUTEX(clock_change_lock);
static bool is_suspending;

u64 cpt_clock_read_monotonic(void)
{
	return mul_u64_u64_shr(ktime_get_mono_fast_ns(), cpt_clock.ticks_per_ns, CPT_CLOCK_SHIFT) +
	       cpt_clock.monotonic_offset;
}

static bool tsc_is_trusted(void)
{
	return tsc_khz && !check_tsc_unstable();
}

static void choose_clock(void)
{
	bool monotonic = is_suspending || !tsc_is_trusted();
	u64 lead;

	lockdep_assert_held(&clock_change_lock);
	if (monotonic == static_key_enabled(&cpt_clock_is_monotonic))
		return;
	local_irq_disable();
	lead = rdtsc() + cpt_clock.tsc_offset - cpt_clock_read_monotonic();
	local_irq_enable();
	if (monotonic) {
		cpt_clock.monotonic_offset += lead;
		static_branch_enable(&cpt_clock_is_monotonic);
	} else {
		cpt_clock.tsc_offset -= lead;
		static_branch_disable(&cpt_clock_is_monotonic);
	}
}

static void check_tsc(struct work_struct *work)
{
	bool is_trusted = tsc_is_trusted();

	mutex_lock(&clock_change_lock);
	choose_clock();
	mutex_unlock(&clock_change_lock);
	if (is_trusted)
		queue_delayed_work(system_power_efficient_wq, to_delayed_work(work),
				   TSC_CHECK_INTERVAL);
	else
		pr_warn(KBUILD_MODNAME ": the TSC is unstable, so scopes now use CLOCK_MONOTONIC; their times so far may be wrong\n");
}

static DECLARE_DELAYED_WORK(tsc_check, check_tsc);

/* In a suspend the TSC goes on counting or starts again from 0, depending on the machine. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&clock_change_lock);
	is_suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			event == PM_RESTORE_PREPARE;
	choose_clock();
	mutex_unlock(&clock_change_lock);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

static void start_clock(void)
{
	bool is_trusted = tsc_is_trusted();
	u64 khz = is_trusted ? tsc_khz : NSEC_PER_MSEC;

	mutex_lock(&clock_change_lock);
	cpt_clock.ns_per_tick = BIT_ULL(CPT_CLOCK_SHIFT) * NSEC_PER_MSEC / khz;
	cpt_clock.ticks_per_ns = BIT_ULL(CPT_CLOCK_SHIFT) * khz / NSEC_PER_MSEC;
	is_suspending = false;
	choose_clock();
	mutex_unlock(&clock_change_lock);
	register_pm_notifier(&power_notifier);
	if (is_trusted)
		queue_delayed_work(system_power_efficient_wq, &tsc_check, TSC_CHECK_INTERVAL);
}

void cpt_clock_get(void)
{
	mutex_lock(&clock_users_lock);
	if (!clock_users++)
		start_clock();
	mutex_unlock(&clock_users_lock);
}

void cpt_clock_put(void)
{
	mutex_lock(&clock_users_lock);
	if (!--clock_users) {
		cancel_delayed_work_sync(&tsc_check);
		unregister_pm_notifier(&power_notifier);
	}
	mutex_unlock(&clock_users_lock);
}

#endif
