// SPDX-License-Identifier: GPL-2.0
/* Lines, words and verbs. Builds in user space too. */
#include "command.h"
#include "option.h"

/* Step over one line and its LF, CRLF or CR, and give it without those or a byte order mark. */
struct cpt_span cpt_take_line(struct cpt_span *rest)
{
	struct cpt_span line;

	cpt_span_take(rest, "\xef\xbb\xbf");
	line = (struct cpt_span){ rest->text, 0 };
	while (line.len < rest->len && line.text[line.len] != '\n' && line.text[line.len] != '\r')
		line.len++;
	cpt_span_skip(rest, line.len);
	cpt_span_take(rest, "\r");
	cpt_span_take(rest, "\n");
	return line;
}

static int check_text(struct cpt_span line, struct cpt_error *error)
{
	struct cpt_span start = line;

	if (cpt_span_take(&start, "\xff\xfe") || cpt_span_take(&start, "\xfe\xff"))
		return cpt_refuse(error, -EINVAL, line.text,
				  "this text is UTF-16; save it as UTF-8");
	if (line.len > CPT_LINE_MAX)
		return cpt_refuse(error, -E2BIG, NULL,
				  "the line is too long: %zu bytes, and the limit is %d",
				  line.len, CPT_LINE_MAX);
	for (size_t i = 0; i < line.len; i++) {
		unsigned char c = line.text[i];

		if ((c < ' ' && c != '\t') || c == 0x7f)
			return cpt_refuse(error, -EINVAL, line.text + i,
					  "binary byte 0x%02x: commands are plain text", c);
	}
	return 0;
}

/* Gives 1 with a word, 0 at the end of the line or at a comment, or a negative errno. */
static int take_word(struct cpt_span *rest, struct cpt_span *word, struct cpt_error *error)
{
	const char *quote = NULL;

	cpt_span_skip_blanks(rest);
	*word = (struct cpt_span){ rest->text, 0 };
	if (!rest->len || *rest->text == '#')
		return 0;
	for (; rest->len && (quote || !cpt_is_blank(*rest->text)); word->len++) {
		if (*rest->text == '"')
			quote = quote ? NULL : rest->text;
		cpt_span_skip(rest, 1);
	}
	if (quote)
		return cpt_refuse(error, -EINVAL, quote, "this double quote is never closed");
	return 1;
}

static int expect_end(struct cpt_span rest, struct cpt_error *error)
{
	struct cpt_span word;
	int found = take_word(&rest, &word, error);

	if (found > 0)
		return cpt_refuse(error, -EINVAL, word.text,
				  "unexpected '%.*s': the command ends before it", CPT_QUOTE(word));
	return found;
}

/* Split BEGIN..END, but not at the ".." of a path. */
static void split_pair(struct cpt_span word, struct cpt_span source[2])
{
	bool quoted = false;

	word = cpt_span_bare(word);
	source[CPT_BEGIN] = word;
	for (size_t i = 0; i + 1 < word.len; i++) {
		quoted ^= word.text[i] == '"';
		if (quoted || word.text[i] != '.' || word.text[i + 1] != '.' ||
		    (i + 2 < word.len && word.text[i + 2] == '/'))
			continue;
		source[CPT_BEGIN].len = i;
		source[CPT_END] = (struct cpt_span){ word.text + i + 2, word.len - i - 2 };
		return;
	}
}

static int parse_source(struct cpt_request *request, struct cpt_span *rest,
			struct cpt_error *error)
{
	const struct cpt_span *end = &request->source[CPT_END];
	struct cpt_span word;
	int found = take_word(rest, &word, error);

	if (found < 0)
		return found;
	split_pair(word, request->source);
	if (!request->source[CPT_BEGIN].len || (end->text && !end->len))
		return cpt_refuse(error, -EINVAL, word.text, "a source is missing: write %s",
				  request->is_log ? "log SOURCE show=VALUE,..." :
				  request->is_scope ? "scope FUNCTION or scope BEGIN..END" :
						      "count SOURCE, as in count sched:sched_switch");
	if (end->text && !request->is_scope && !request->is_log)
		return cpt_refuse(error, -EINVAL, end->text - 2,
				  "count takes one source; a pair needs scope");
	return 0;
}

/* The filter has its own quotes, so it is not cut into words. */
static bool take_if(struct cpt_span *rest)
{
	struct cpt_span after = *rest;

	cpt_span_skip_blanks(&after);
	if (!cpt_span_is(cpt_span_take_word(&after), "if"))
		return false;
	cpt_span_skip_blanks(&after);
	*rest = after;
	return true;
}

/* Whether an operand in @text is one that only the end of a scope has. */
static bool names_end(struct cpt_span text)
{
	char before = ' ';

	while (text.len) {
		struct cpt_span word = cpt_span_take_word(&text);
		const char *closer = NULL;

		if (before == '$' ? cpt_span_is(word, "retval") :
		    before != '.' && before != '>' &&
		    (cpt_span_is(word, "time_ns") ||
		     (cpt_span_is(word, "end") && text.len && *text.text == '.')))
			return true;
		if (!text.len)
			break;
		before = *text.text;
		if (before == '"' || before == '\'')
			closer = memchr(text.text + 1, before, text.len - 1);
		cpt_span_skip(&text, closer ? closer + 1 - text.text : 1);
	}
	return false;
}

/* A function's name stands for its entry, unless the log asks about its whole call. */
static bool logs_scopes(const struct cpt_request *request)
{
	struct cpt_span source = request->source[CPT_BEGIN];
	bool asks = names_end(request->filter);

	if (request->source[CPT_END].text ||
	    (cpt_names_system_call(source) && !cpt_is_glob(source)) ||
	    cpt_span_take(&source, "anchor:") ||
	    cpt_span_is(source, "task:runq") || cpt_span_is(source, "task:offcpu") ||
	    cpt_span_is(source, "task:oncpu"))
		return true;
	for (int id = CPT_OPT_COUNTERS; id <= CPT_OPT_MAX_OPEN; id++)
		asks |= cpt_request_has(request, id);
	for (unsigned int i = 0; i < request->nr_keys; i++)
		asks |= names_end(request->keys[i].text);
	return asks && (!cpt_span_has(source, ":/") || cpt_span_take(&source, "kprobe:") ||
			cpt_span_take(&source, "uprobe:"));
}

static int parse_request(struct cpt_request *request, struct cpt_span rest,
			 struct cpt_error *error)
{
	const char *options, *end;
	struct cpt_span word;
	int err = parse_source(request, &rest, error);

	options = rest.text;
	end = options;
	while (!err) {
		if (take_if(&rest)) {
			request->filter = rest;
			end = rest.text + rest.len;
			break;
		}
		err = cpt_option_take_values(&rest, &word) ? 1 : take_word(&rest, &word, error);
		if (err <= 0)
			break;
		end = rest.text;
		err = cpt_option_parse(request, word, error);
	}
	request->after_source = cpt_span_between(options, end);
	if (err)
		return err;
	if (request->is_log)
		request->is_scope = logs_scopes(request);
	return cpt_options_check(request, error);
}

static int parse_glob(struct cpt_command *command, struct cpt_span rest, struct cpt_error *error)
{
	struct cpt_span word;
	int found = take_word(&rest, &word, error);

	if (!found && command->verb == CPT_VERB_REMOVE)
		return cpt_refuse(error, -EINVAL, word.text,
				  "remove needs a name or a glob; 'remove *' removes every event");
	if (found <= 0)
		return found;
	command->query.glob = cpt_span_bare(word);
	return expect_end(rest, error);
}

static int parse_dump(struct cpt_query *query, struct cpt_span rest, struct cpt_error *error)
{
	struct cpt_span word;
	int found;

	while ((found = take_word(&rest, &word, error)) > 0) {
		if (cpt_span_is(word, "json")) {
			query->json = true;
		} else if (cpt_span_is(word, "reset")) {
			query->reset = true;
		} else if (cpt_span_is(word, "open")) {
			query->open = true;
		} else if (!query->counter.text && cpt_span_take(&word, "counter=")) {
			query->counter = cpt_span_bare(word);
		} else if (!query->glob.text) {
			query->glob = cpt_span_bare(word);
		} else {
			return cpt_refuse(error, -EINVAL, word.text,
					  "unexpected '%.*s': write dump [json] [reset] [open] [GLOB] [counter=NAME]",
					  CPT_QUOTE(word));
		}
	}
	if (!found && query->open && query->reset)
		return cpt_refuse(error, -EINVAL, NULL,
				  "dump open leaves out the finished calls, which reset would then lose; give one of the two");
	if (query->counter.text && cpt_counter_named(query->counter) >= 0)
		query->counter = cpt_span_of(cpt_counter_name(cpt_counter_named(query->counter)));
	return found;
}

static int parse_session(struct cpt_command *command, struct cpt_span rest,
			 struct cpt_error *error)
{
	static const char *const words[] = {
		[CPT_SESSION_SHARED] = "shared", [CPT_SESSION_PRIVATE] = "private",
		[CPT_SESSION_RECEIPTS] = "receipts", [CPT_SESSION_HOLD] = "hold",
		[CPT_SESSION_COMMIT] = "commit", [CPT_SESSION_ROLLBACK] = "rollback",
		[CPT_SESSION_LOG] = "log", NULL,
	};
	struct cpt_span word;
	int found = take_word(&rest, &word, error);

	if (found < 0)
		return found;
	while (words[command->session_word] && !cpt_span_is(word, words[command->session_word]))
		command->session_word++;
	if (!words[command->session_word])
		return cpt_refuse(error, -EINVAL, word.text,
				  "session takes shared, private, receipts, hold, commit, rollback or log");
	if (command->session_word == CPT_SESSION_LOG) {
		cpt_span_skip_blanks(&rest);
		if (cpt_span_take(&rest, "json"))
			command->log_format = CPT_LOG_JSON;
		else if (cpt_span_take(&rest, "binary"))
			command->log_format = CPT_LOG_BINARY;
	}
	return expect_end(rest, error);
}

static enum cpt_verb verb_named(struct cpt_span word)
{
	static const struct {
		const char *name;
		enum cpt_verb verb;
	} verbs[] = {
		{ "count", CPT_VERB_ADD }, { "scope", CPT_VERB_ADD }, { "log", CPT_VERB_ADD },
		{ "remove", CPT_VERB_REMOVE },
		{ "start", CPT_VERB_START }, { "enable", CPT_VERB_START },
		{ "stop", CPT_VERB_STOP }, { "disable", CPT_VERB_STOP },
		{ "reset", CPT_VERB_RESET }, { "dump", CPT_VERB_DUMP },
		{ "session", CPT_VERB_SESSION }, { NULL, CPT_VERB_NONE },
	};
	size_t i = 0;

	while (verbs[i].name && !cpt_span_is(word, verbs[i].name))
		i++;
	return verbs[i].verb;
}

/* A request's values and filter are only found here: cpt_expr_parse() reads them. */
int cpt_command_parse(struct cpt_command *command, struct cpt_span line, struct cpt_error *error)
{
	struct cpt_span word;
	int err = check_text(line, error);

	memset(command, 0, sizeof(*command));
	if (err)
		return err;
	err = take_word(&line, &word, error);
	if (err <= 0)
		return err;

	command->verb = verb_named(word);
	switch (command->verb) {
	case CPT_VERB_NONE:
		return cpt_refuse(error, -EINVAL, word.text,
				  "unknown command '%.*s': there are count, scope, log, remove, start, stop, reset, dump and session",
				  CPT_QUOTE(word));
	case CPT_VERB_ADD:
		command->request.is_scope = cpt_span_is(word, "scope");
		command->request.is_log = cpt_span_is(word, "log");
		return parse_request(&command->request, line, error);
	case CPT_VERB_DUMP:
		return parse_dump(&command->query, line, error);
	case CPT_VERB_SESSION:
		return parse_session(command, line, error);
	default:
		return parse_glob(command, line, error);
	}
}
