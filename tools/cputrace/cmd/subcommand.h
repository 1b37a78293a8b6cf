/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each subcommand gets its own arguments, with "cputrace NAME" as argv[0], and
 * returns the exit status. A closed pipe fails the write without a message, and
 * main() then ends by SIGPIPE. Standard output is flushed and checked afterwards.
 */
#ifndef CPUTRACE_SUBCOMMAND_H
#define CPUTRACE_SUBCOMMAND_H

#include "options.h"

int cmd_ctl(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_dump(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_profile(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_stat(int argc, char **argv);
int cmd_tell(int argc, char **argv);
int cmd_top(int argc, char **argv);

#endif
