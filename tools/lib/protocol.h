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
 */
#ifndef LIBCPUTRACE_PROTOCOL_H
#define LIBCPUTRACE_PROTOCOL_H

#define TELL_SOCKET_PREFIX "cputrace/"
#define TELL_LINE_MAX 4096
#define TELL_OK "ok "
#define TELL_ERROR "error: "

#endif
