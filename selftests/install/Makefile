# SPDX-License-Identifier: GPL-2.0
# The quick tests. "make test-install" at the top starts the slow one, which is ./run.

TEST_PROGS := destdir.sh kernels.sh places.sh verdicts.sh
TESTS_host := $(TEST_PROGS)

include ../common.mk
