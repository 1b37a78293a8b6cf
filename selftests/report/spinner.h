/* SPDX-License-Identifier: GPL-2.0 */
/* What the workload calls in its shared library. */
#ifndef SELFTESTS_REPORT_SPINNER_H
#define SELFTESTS_REPORT_SPINNER_H

void library_spin(long rounds);

#endif
