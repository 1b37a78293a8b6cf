/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTBENCH_STEPS_H
#define CTBENCH_STEPS_H

int step_through(void (*fire)(unsigned long keys));

#endif
