/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between `cputrace tell` and the library. Both ends may be of any release.
 *
 * The library listens on the abstract Unix socket "cputrace/PID/RANDOM". Such
 * a socket leaves no file behind, and the random part keeps others from taking
 * the name first. Each end checks the other's credentials.
 *
 * A client sends one line. The reply is "ok LENGTH\n" and that many bytes, or
 * "error: REASON\n", and then the connection ends. In a line, double quotes
 * protect blanks, and make a glob of a word such as "json"; inside them \xNN
 * stands for that byte.
 *
 * A reset is taken back if its dump cannot be sent whole. A client that may fail
 * to store the dump puts "hold " before the line, which release 1.0 refuses. After
 * the reply it sends "commit\n"; any other line, or the end of the connection, takes
 * the reset back. Either is answered with "ok 0\n". A client that stays silent for
 * too long is dropped without an answer, and its reset stands.
 */
#ifndef LIBCPUTRACE_PROTOCOL_H
#define LIBCPUTRACE_PROTOCOL_H

#define TELL_SOCKET_PREFIX "cputrace/"
#define TELL_LINE_MAX 4096
#define TELL_HOLD "hold "
#define TELL_COMMIT "commit\n"
#define TELL_ROLLBACK "rollback\n"
#define TELL_OK "ok "
#define TELL_ERROR "error: "

#endif
