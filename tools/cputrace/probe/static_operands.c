// SPDX-License-Identifier: GPL-2.0
/* An operand is SIZE@PLACE, where a minus before the size means signed, and an f a float. */
#include "static_operands.h"

#include <inttypes.h>
#include <string.h>

#include "lang/operand.h"

#define ARM64_SP 31

/* One operand on its way from text. */
struct parser {
	const struct static_site *site;
	const struct elf_file *files[2];
	GElf_Ehdr header;
	struct cpt_span rest;
	struct cpt_operand operand;
	bool has_symbol;	/* whose address, as it was linked, is part of the offset */
};

static bool take(struct parser *parser, const char *text)
{
	cpt_span_skip_blanks(&parser->rest);
	return cpt_span_take(&parser->rest, text);
}

static bool take_number(struct parser *parser, u64 *number)
{
	struct cpt_span after = parser->rest;
	bool is_negative = cpt_span_take(&after, "-");
	u64 digits;

	if (!cpt_parse_number(cpt_span_take_word(&after), 0, &digits))
		return false;
	*number = is_negative ? -digits : digits;
	parser->rest = after;
	return true;
}

/* Notes the address of each symbol called @name in @address. False if they differ. */
static bool search_table(const struct elf_file *file, const char *table, struct cpt_span name,
			 uint64_t *address)
{
	GElf_Shdr header = {};
	Elf_Data *data = file->elf ? elf_getdata(elf_file_section(file, table, &header), NULL) :
				     NULL;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS ||
		    !cpt_span_is(name, elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: ""))
			continue;
		if (*address && *address != symbol.st_value)
			return false;
		*address = symbol.st_value;
	}
	return true;
}

static bool take_symbol(struct parser *parser)
{
	const char *start = parser->rest.text;
	uint64_t address = 0;
	struct cpt_span name;

	do
		cpt_span_take_word(&parser->rest);
	while (cpt_span_take(&parser->rest, "."));
	name = cpt_span_between(start, parser->rest.text);
	for (size_t i = 0; i < ARRAY_SIZE(parser->files); i++)
		if (!name.len || !search_table(parser->files[i], ".symtab", name, &address) ||
		    !search_table(parser->files[i], ".dynsym", name, &address))
			return false;
	if (!address || parser->has_symbol)
		return false;
	parser->has_symbol = true;
	parser->operand.offset += address;
	return true;
}

/* Numbers and at most one symbol, added up. */
static bool take_displacement(struct parser *parser)
{
	do {
		u64 number;

		if (take_number(parser, &number))
			parser->operand.offset += number;
		else if (!take_symbol(parser))
			return false;
	} while (take(parser, "+") || (parser->rest.len && *parser->rest.text == '-'));
	return true;
}

/* Gives the register's width in bytes, or 0. */
static unsigned int take_x86_register(struct parser *parser, u8 *id)
{
	static const char *const names[][4] = {
		{ "al", "ax", "eax", "rax" }, { "dl", "dx", "edx", "rdx" },
		{ "cl", "cx", "ecx", "rcx" }, { "bl", "bx", "ebx", "rbx" },
		{ "sil", "si", "esi", "rsi" }, { "dil", "di", "edi", "rdi" },
		{ "bpl", "bp", "ebp", "rbp" }, { "spl", "sp", "esp", "rsp" },
	};
	static const char *const high_bytes[] = { "ah", "dh", "ch", "bh" };
	static const char *const endings[] = { "b", "w", "d", "" };
	struct cpt_span word;

	if (!take(parser, "%"))
		return 0;
	word = cpt_span_take_word(&parser->rest);
	for (*id = 0; *id < 16; (*id)++) {
		for (size_t order = 0; order < ARRAY_SIZE(endings); order++) {
			char numbered[8];

			snprintf(numbered, sizeof(numbered), "r%d%s", *id, endings[order]);
			if (cpt_span_is(word, *id < 8 ? names[*id][order] : numbered))
				return 1 << order;
		}
		if (*id < ARRAY_SIZE(high_bytes) && cpt_span_is(word, high_bytes[*id])) {
			parser->operand.is_high_byte = true;
			return 1;
		}
	}
	return 0;
}

/* A register that is narrower than the operand holds all that there is of it. */
static bool fit_register(struct cpt_operand *operand, unsigned int width)
{
	operand->size = width < operand->size ? width : operand->size;
	return width;
}

/* What follows the parenthesis in DISPLACEMENT(BASE,INDEX,SCALE). */
static bool take_x86_address(struct parser *parser)
{
	struct cpt_operand *operand = &parser->operand;
	u64 scale = 1;

	/* Without a symbol, the distance would be from an instruction that does not exist. */
	if (take(parser, "%rip"))
		return parser->has_symbol && take(parser, ")");
	if (!take(parser, ",")) {
		if (take_x86_register(parser, &operand->base) != 8)
			return false;
		if (!take(parser, ","))
			return take(parser, ")");
	}
	if (take_x86_register(parser, &operand->index) != 8 ||
	    (take(parser, ",") && !take_number(parser, &scale)))
		return false;
	operand->scale = scale;
	return (scale == 1 || scale == 2 || scale == 4 || scale == 8) && take(parser, ")");
}

static bool take_x86_place(struct parser *parser)
{
	struct cpt_operand *operand = &parser->operand;

	if (take(parser, "$"))
		return take_displacement(parser);
	if (parser->rest.len && *parser->rest.text == '%')
		return fit_register(operand, take_x86_register(parser, &operand->base));
	operand->in_memory = true;
	if (take(parser, "("))
		return take_x86_address(parser);
	return take_displacement(parser) && (!take(parser, "(") || take_x86_address(parser));
}

/* Gives the register's width in bytes, or 0. */
static unsigned int take_arm64_register(struct parser *parser, u8 *id)
{
	unsigned int width = take(parser, "w") ? 4 : 8;
	u64 number = ARM64_SP;

	if (!take(parser, "sp")) {
		if (width == 8 && !take(parser, "x"))
			return 0;
		if (take(parser, "zr"))
			number = CPT_REGISTER_NONE;
		else if (!take_number(parser, &number) || number >= ARM64_SP)
			return 0;
	}
	*id = number;
	return width;
}

static bool take_arm64_number(struct parser *parser, u64 *number)
{
	take(parser, "#");
	return take_number(parser, number);
}

/* The place of a symbol within its page, to whose start the base register points. */
static bool take_arm64_page_offset(struct parser *parser)
{
	if (!take_displacement(parser))
		return false;
	parser->operand.offset &= 0xfff;
	parser->has_symbol = false;
	return true;
}

/* Memory is [BASE], [BASE, OFFSET], [BASE, :lo12:SYMBOL] or [BASE, INDEX, lsl SHIFT]. */
static bool take_arm64_place(struct parser *parser)
{
	struct cpt_operand *operand = &parser->operand;
	u64 shift = 0;

	if (take_arm64_number(parser, &operand->offset))
		return true;
	operand->in_memory = take(parser, "[");
	if (!operand->in_memory)
		return fit_register(operand, take_arm64_register(parser, &operand->base));
	if (take_arm64_register(parser, &operand->base) != 8)
		return false;
	if (!take(parser, ",") || take_arm64_number(parser, &operand->offset))
		return take(parser, "]");
	if (take(parser, ":lo12:"))
		return take_arm64_page_offset(parser) && take(parser, "]");
	if (take_arm64_register(parser, &operand->index) != 8 ||
	    (take(parser, ",") &&
	     (!take(parser, "lsl") || !take_arm64_number(parser, &shift) || shift > 3)))
		return false;
	operand->scale = 1 << shift;
	return take(parser, "]");
}

/* Where the loader chooses a file's address, its variables are found from the site. */
static bool relocate(struct parser *parser)
{
	struct cpt_operand *operand = &parser->operand;

	if (!parser->has_symbol || parser->header.e_type == ET_EXEC)
		return true;
	if (operand->base != CPT_REGISTER_NONE)
		return false;
	operand->base = CPT_REGISTER_PC;
	operand->offset -= parser->site->address;
	return true;
}

static bool parse_operand(struct parser *parser)
{
	struct cpt_operand *operand = &parser->operand;
	u64 size;

	parser->has_symbol = false;
	*operand = (struct cpt_operand){
		.base = CPT_REGISTER_NONE, .index = CPT_REGISTER_NONE, .scale = 1,
		.is_signed = take(parser, "-"),
	};
	if (!take_number(parser, &size) || (size != 1 && size != 2 && size != 4 && size != 8) ||
	    !take(parser, "@") || !gelf_getehdr(parser->files[0]->elf, &parser->header))
		return false;
	operand->size = size;
	if (parser->header.e_machine == EM_X86_64)
		return take_x86_place(parser) && !parser->rest.len && relocate(parser);
	return parser->header.e_machine == EM_AARCH64 && take_arm64_place(parser) &&
	       !parser->rest.len;
}

static void print_register(struct buffer *text, const char *before, unsigned int id)
{
	if (id == CPT_REGISTER_PC)
		buffer_printf(text, "%spc", before);
	else
		buffer_printf(text, "%sr%u", before, id);
}

static void print_operand(struct buffer *text, const struct cpt_operand *operand)
{
	bool has_base = operand->base != CPT_REGISTER_NONE;
	bool has_index = operand->index != CPT_REGISTER_NONE;

	buffer_printf(text, "%c%d@%s", operand->is_signed ? 's' : 'u', 8 * operand->size,
		      operand->in_memory ? "[" : "");
	if (has_base)
		print_register(text, "", operand->base);
	if (has_index) {
		print_register(text, has_base ? "+" : "", operand->index);
		buffer_printf(text, "*%d", operand->scale);
	}
	if (!has_base && !has_index)
		buffer_printf(text, "%" PRId64, (int64_t)operand->offset);
	else if (operand->offset)
		buffer_printf(text, "%+" PRId64, (int64_t)operand->offset);
	buffer_printf(text, "%s", operand->in_memory ? "]" : operand->is_high_byte ? ">>8" : "");
}

/* Blanks in brackets lie within an operand. */
static struct cpt_span take_operand(struct cpt_span *list)
{
	const char *start = list->text;

	for (int depth = 0; list->len && (depth > 0 || *list->text != ' '); cpt_span_skip(list, 1))
		depth += !!strchr("([", *list->text) - !!strchr(")]", *list->text);
	return cpt_span_between(start, list->text);
}

char *static_operands_plain(const struct static_site *site, const struct elf_file *file,
			    const struct elf_file *debug)
{
	struct parser parser = { .site = site, .files = { file, debug } };
	struct cpt_span list = cpt_span_of(site->operands);
	struct buffer text = {};

	cpt_span_skip_blanks(&list);
	for (int count = 0; list.len && count < CPT_ARGS_MAX; count++) {
		parser.rest = take_operand(&list);
		cpt_span_skip_blanks(&list);
		buffer_printf(&text, "%s", count ? "," : "");
		if (parse_operand(&parser))
			print_operand(&text, &parser.operand);
		else
			buffer_printf(&text, "?");
	}
	return text.data ?: xstrdup("");
}
